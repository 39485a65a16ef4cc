"""What a running tool shows, masked and stored on the beat."""

import asyncio
import threading

from turnkeep.domain.masking import Mask, MaskedStream
from turnkeep.domain.messages import ToolCall
from turnkeep.domain.text import storable
from turnkeep.engine.beat import Beat, Flow, Pieces
from turnkeep.store.journal import Journal
from turnkeep.store.transaction import Attempt
from turnkeep.store.turns import TurnRecord

MAX_OUTPUT_CHARACTERS = 2_000_000

_CUT = f"\n[The output passed {MAX_OUTPUT_CHARACTERS:,} characters. The rest is not kept.]"


class Output(Flow):
    def __init__(self, beat: Beat, attempt: Attempt, turn: TurnRecord, call: ToolCall, mask: Mask) -> None:
        super().__init__(beat, attempt, turn, held=False)
        self._call = call
        self._masked = MaskedStream(mask)
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._written: list[str] = []
        self._shown: list[str] = []
        self._room = MAX_OUTPUT_CHARACTERS
        self._closed = False

    @property
    def text(self) -> str:
        return "".join(self._shown)

    def write(self, text: str) -> None:
        """Safe on any thread. After the call has ended, it does nothing."""
        if not isinstance(text, str):
            raise TypeError("A tool's output is text.")
        with self._lock:
            if self._closed or self._room <= 0:
                return
            if not self._written:
                self._loop.call_soon_threadsafe(self._pass_on)
            self._written.append(text[: self._room])
            self._room -= len(text)

    def close(self, *, whole: bool) -> None:
        """What was held back is shown only if the output is `whole`: otherwise it may be half of a secret."""
        with self._lock:
            self._closed = True
        self._pass_on()
        self._show(_CUT if self._room <= 0 else self._masked.end() if whole else "")

    def record(self, journal: Journal, pieces: Pieces) -> None:
        named = {"call_id": self._call.id, "name": self._call.name}
        for kind, parts in pieces:
            journal.record(kind, self.turn, text="".join(parts), data=named)

    def _pass_on(self) -> None:
        with self._lock:
            written, self._written = self._written, []
        self._show(self._masked.feed(storable("".join(written))))

    def _show(self, text: str) -> None:
        if text:
            self._shown.append(text)
            self._add("tool.output", text)
