"""An answer as it arrives: its events to loop over, and the text that they add up to."""

from collections.abc import AsyncIterator, Iterator
from uuid import UUID

from turnkeep.domain.events import Delta, Event, MessageDiscarded, TurnChanged
from turnkeep.domain.turns import Turn


class _Progress:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        """The turn as last seen. If it was merged, this becomes the turn that took it in."""
        self._messages: dict[UUID, list[str]] = {}

    @property
    def text(self) -> str:
        """What to show now. It starts over if a message is discarded, and ends as the stored completion."""
        if self.turn.latency_ms is not None:
            return self.turn.completion
        return "".join(next(reversed(self._messages.values()), []))

    def _take(self, event: Event) -> Event:
        if isinstance(event, TurnChanged):
            self.turn = event.turn
        elif isinstance(event, Delta) and event.type == "text.delta":
            self._messages.setdefault(event.message_id, []).append(event.text)
        elif isinstance(event, MessageDiscarded):
            self._messages.pop(event.message_id, None)
        return event


class Answer(_Progress):
    def __init__(self, turn: Turn, events: Iterator[Event]) -> None:
        super().__init__(turn)
        self._events = events

    def __iter__(self) -> Iterator[Event]:
        return map(self._take, self._events)

    def wait(self) -> Turn:
        """Read to the end, and return the ended turn."""
        for _ in self:
            pass
        return self.turn


class AsyncAnswer(_Progress):
    def __init__(self, turn: Turn, events: AsyncIterator[Event]) -> None:
        super().__init__(turn)
        self._events = events

    def __aiter__(self) -> "AsyncAnswer":
        return self

    async def __anext__(self) -> Event:
        return self._take(await anext(self._events))

    async def wait(self) -> Turn:
        """Read to the end, and return the ended turn."""
        async for _ in self:
            pass
        return self.turn
