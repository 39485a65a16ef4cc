"""The log: events in the lean form in which they are stored, and what can be read from them.

A cursor is a position, like an offset in a file. A delta takes as many positions as its text has code points,
and any other entry takes one. So neighbouring deltas can be merged, and split again at any cursor.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from turnkeep.domain.messages import AssistantMessage, Message, UserMessage

DELTAS = ("text.delta", "reasoning.delta")


class Entry(NamedTuple):
    cursor: int
    """The position at which this entry ends."""
    turn_pk: int | None
    type: str
    message: int | None
    """Counts a turn's messages, from one."""
    text: str | None
    data: Mapping[str, Any] | None

    @property
    def start(self) -> int:
        return self.cursor - width(self.type, self.text)

    def after(self, cursor: int) -> "Entry":
        """The part of this entry that a reader at `cursor` has not seen."""
        if self.text is None or cursor <= self.start:
            return self
        return self._replace(text=self.text[cursor - self.start :])

    def continues(self, other: "Entry") -> bool:
        return (
            self.type in DELTAS
            and (self.type, self.turn_pk, self.message) == (other.type, other.turn_pk, other.message)
            and self.start == other.cursor
        )


def width(kind: str, text: str | None) -> int:
    return len(text or "") if kind in DELTAS else 1


def merge_deltas(entries: Iterable[Entry], *, limit: int) -> list[Entry]:
    """Join neighbouring deltas of one message into runs of at most `limit` code points."""
    runs: list[list[Entry]] = []
    for entry in entries:
        if runs and entry.continues(runs[-1][-1]) and entry.cursor - runs[-1][0].start <= limit:
            runs[-1].append(entry)
        else:
            runs.append([entry])

    return [
        run[0] if len(run) == 1 else run[-1]._replace(text="".join(part.text or "" for part in run))
        for run in runs
    ]


def message_id(turn_id: UUID, number: int) -> UUID:
    """A message's public id. It is derived, so that no delta has to store one."""
    return UUID(int=turn_id.int ^ number)


@dataclass(slots=True)
class Written:
    """A message of the agent, whole or not."""

    number: int
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    finished: bool = False
    provider_state: str | None = None

    def message(self) -> AssistantMessage:
        return AssistantMessage("".join(self.text), "".join(self.reasoning), (), self.provider_state)


class Transcript:
    """What was said in one turn after its prompt, folded from its entries."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._parts: list[Written | UserMessage] = []
        self._written: dict[int, Written] = {}
        self.next_message = 1
        for entry in entries:
            self._take(entry)

    @property
    def messages(self) -> list[Message]:
        return [part.message() if isinstance(part, Written) else part for part in self._parts]

    @property
    def last(self) -> Written | None:
        """The last message that was not discarded."""
        return next(reversed(self._written.values()), None)

    @property
    def completion(self) -> str:
        return "".join(self.last.text) if self.last else ""

    def _take(self, entry: Entry) -> None:
        if entry.type == "input.injected":
            self._parts.append(UserMessage(entry.text or ""))
        if entry.message is None:
            return

        written = self._open(entry.message)
        match entry.type:
            case "text.delta":
                written.text.append(entry.text or "")
            case "reasoning.delta":
                written.reasoning.append(entry.text or "")
            case "message.finished":
                written.finished = True
                written.provider_state = entry.text
            case "message.discarded":
                self._parts.remove(self._written.pop(entry.message))

    def _open(self, number: int) -> Written:
        if number not in self._written:
            self._written[number] = Written(number)
            self._parts.append(self._written[number])
            self.next_message = number + 1
        return self._written[number]
