"""Stores the text of every message and tool that is running, with one commit for all of them."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import partial

from turnkeep.domain.messages import FinishReason, ToolCall
from turnkeep.engine import muting
from turnkeep.store import journal as journals
from turnkeep.store.database import Database
from turnkeep.store.journal import Journal
from turnkeep.store.transaction import Attempt, Transaction
from turnkeep.store.turns import TurnRecord

_SHORTEST_BEAT = 0.05
_LONGEST_BEAT = 0.4
# Under load the beat slows, so that storing text takes about this share of the time.
_BUSY_SHARE = 0.25
# From this many flows on, waking for each chunk costs more than all the rest of their work.
_CROWD = 8
# A large crowd slows the beat too, which leaves time for the first words of those who join it.
_SECONDS_PER_FLOW = 0.0005
_READING_SECONDS = 0.002

Pieces = list[tuple[str, list[str]]]


class Flow(ABC):
    """Text that arrives in pieces while a turn runs."""

    def __init__(self, beat: "Beat", attempt: Attempt, turn: TurnRecord, *, held: bool) -> None:
        """One that is `held` is not stored on the beat, but only by whoever takes its pieces."""
        self.attempt = attempt
        self.turn = turn
        self.held = held
        self._beat = beat
        self._pieces: Pieces = []
        self._kinds_heard: set[str] = set()
        self._in_flight: asyncio.Event | None = None
        self._lost: Exception | None = None

    @abstractmethod
    def record(self, journal: Journal, pieces: Pieces) -> None: ...

    async def settle(self) -> Pieces:
        """Leave the beat, and return what it has not stored, for the caller's own next write."""
        pieces = self._take()
        if self._in_flight is not None:
            await self._in_flight.wait()

        if self._lost is not None:
            raise self._lost
        return pieces

    def _add(self, kind: str, text: str) -> None:
        if self._pieces and self._pieces[-1][0] == kind:
            self._pieces[-1][1].append(text)
            return

        self._pieces.append((kind, [text]))
        if not self.held:
            self._beat.expect(self, at_once=kind not in self._kinds_heard)
        self._kinds_heard.add(kind)

    def _take(self) -> Pieces:
        pieces, self._pieces = self._pieces, []
        return pieces


class Draft(Flow):
    """One message, as a model writes it."""

    def __init__(self, beat: "Beat", attempt: Attempt, turn: TurnRecord, number: int, *, held: bool) -> None:
        super().__init__(beat, attempt, turn, held=held)
        self.number = number

    def hear(self, reasoning: str, text: str) -> None:
        # Going on after a lost piece would leave a gap in the message.
        if self._lost is not None:
            raise self._lost
        if reasoning:
            self._add("reasoning.delta", reasoning)
        if text:
            self._add("text.delta", text)

    def rest(self, source: asyncio.BaseTransport) -> None:
        """Once its first words are on their way, nothing that comes is of use before the next beat."""
        if self._kinds_heard:
            self._beat.rest(source)

    def start_over(self, number: int) -> None:
        self.number = number
        self._kinds_heard.clear()

    def unstored(self, kind: str) -> str:
        return "".join(part for each, parts in self._pieces if each == kind for part in parts)

    def record(self, journal: Journal, pieces: Pieces) -> None:
        for kind, parts in pieces:
            journal.record(kind, self.turn, message=self.number, text="".join(parts))

    def finish(
        self, journal: Journal, reason: FinishReason, calls: Iterable[ToolCall] = (), state: str | None = None
    ) -> None:
        journal.record(
            "message.finished", self.turn, message=self.number, text=state, data={"finish_reason": reason}
        )
        for call in calls:
            named = {"call_id": call.id, "name": call.name}
            journal.record("tool.called", self.turn, message=self.number, text=call.arguments, data=named)


class Beat:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._gathering: set[Flow] = set()
        self._due: set[Flow] = set()
        self._wake = asyncio.Event()
        self._interval = _SHORTEST_BEAT
        self._is_planned = False
        self._flows = 0
        self._resting: list[asyncio.BaseTransport] = []

    def expect(self, flow: Flow, *, at_once: bool) -> None:
        """Store the flow's new text on the next beat, or at once: someone is waiting for a first word."""
        if at_once:
            self._due.add(flow)
            self._wake.set()
            return

        self._gathering.add(flow)
        self._plan()

    def rest(self, source: asyncio.BaseTransport) -> None:
        """In a crowd, leave a connection unread until just before the next beat.

        Not otherwise, since the end of its message may then be heard of a beat late.
        """
        if self._flows >= _CROWD and muting.CAN_MUTE:
            muting.mute(source)
            self._resting.append(source)
            self._plan()

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            due, self._due = self._due, set()
            if batch := {flow: pieces for flow in due if not flow._lost and (pieces := flow._take())}:
                await self._flush(batch)

    def _plan(self) -> None:
        if not self._is_planned:
            self._is_planned = True
            seconds = min(max(self._interval, self._flows * _SECONDS_PER_FLOW), _LONGEST_BEAT)
            asyncio.get_running_loop().call_later(seconds, self._read)

    def _read(self) -> None:
        resting, self._resting = self._resting, []
        asyncio.get_running_loop().call_later(_READING_SECONDS if resting else 0, self._tick)
        for source in resting:
            muting.unmute(source)

    def _tick(self) -> None:
        self._is_planned, self._flows = False, len(self._gathering)
        if self._resting or self._flows >= _CROWD:
            self._plan()

        self._due |= self._gathering
        self._gathering = set()
        self._wake.set()

    async def _flush(self, batch: Mapping[Flow, Pieces]) -> None:
        done = asyncio.Event()
        for flow in batch:
            flow._in_flight = done

        began = time.monotonic()
        try:
            # Or in a rush of prompts, the first answer's first word would wait for the last prompt.
            await self._database.write_next(partial(_store, batch=batch))
        except Exception as error:
            for flow in batch:
                flow._lost = error
        finally:
            done.set()

        # A slow commit slows the beat at once. Quick ones, such as those of first words, only ease it back.
        wanted = (time.monotonic() - began) / _BUSY_SHARE
        self._interval = min(max(wanted, self._interval * 0.9, _SHORTEST_BEAT), _LONGEST_BEAT)


def _store(transaction: Transaction, batch: Mapping[Flow, Pieces]) -> None:
    with journals.for_attempts(transaction, [flow.attempt for flow in batch]) as held:
        for flow, pieces in batch.items():
            if journal := held.get(flow.attempt):
                flow.record(journal, pieces)
