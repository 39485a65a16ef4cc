"""One shell on a pseudo-terminal, from its start to its end."""

import asyncio
import logging
import os
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from turnkeep.sandbox import descriptors
from turnkeep.sandbox.isolation import Isolation, Program, StartError, run
from turnkeep.sandbox.terminal.viewer import Ending, Viewer
from turnkeep.sandbox.waiting import end_tasks

_RECENT_BYTES = 2**17
# With no viewer to hold it back, a flood would have the server read at full speed.
_UNWATCHED_PAUSE_SECONDS = 0.01

logger = logging.getLogger(__name__)


class Terminal:
    def __init__(self, isolation: Isolation, program: Callable[[int], Program], idle_seconds: float) -> None:
        """Starts the shell. `program` is given the terminal's descriptor."""
        self._ours, self._theirs = os.openpty()
        os.set_blocking(self._ours, False)
        termios.tcsetwinsize(self._ours, (24, 80))
        self._idle_seconds = idle_seconds
        self._used_at = time.monotonic()
        self._recent = bytearray()
        self._keys = asyncio.Queue[bytes](1)
        self._viewer: Viewer | None = None
        self._ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self.life = asyncio.create_task(self._live(isolation, program(self._theirs)))

    @contextmanager
    def viewed(self) -> Iterator[Viewer]:
        """The viewer starts with the recent output, and takes the place of any other."""
        if self._viewer:
            self._viewer.end(Ending("terminal_taken_over", "The terminal was opened somewhere else."))
        self._viewer = viewer = Viewer(bytes(self._recent))
        self._used_at = time.monotonic()
        if self.life.done():
            viewer.end(self._ending.result())
        try:
            yield viewer
        finally:
            viewer.end(Ending("detached", "The connection has closed."))
            if self._viewer is viewer:
                self._viewer = None

    async def type(self, keys: bytes) -> None:
        self._used_at = time.monotonic()
        await self._keys.put(keys)

    def resize(self, columns: int, rows: int) -> None:
        if not self._ending.done():
            termios.tcsetwinsize(self._ours, (rows, columns))

    def announce(self, text: str) -> None:
        self._show(f"{text}\r\n".encode(errors="replace"))

    async def end(self, ending: Ending) -> None:
        """Returns once all of its processes are gone."""
        self._settle(ending)
        await asyncio.shield(self.life)

    def _settle(self, ending: Ending) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    async def _live(self, isolation: Isolation, program: Program) -> None:
        work = (self._run(isolation, program), self._pass_output(), self._pass_keys(), self._expire())
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await asyncio.shield(self._ending)
        finally:
            await end_tasks(*tasks)
            while data := descriptors.read_now(self._ours):
                self._show(data)
            os.close(self._ours)
            os.close(self._theirs)
        if self._viewer:
            self._viewer.end(self._ending.result())

    async def _run(self, isolation: Isolation, program: Program) -> None:
        try:
            ended = await run(isolation, program)
        except StartError as error:
            self._settle(Ending("terminal_failed", str(error)))
            return
        except Exception:
            logger.exception("A terminal failed")
            self._settle(Ending("terminal_failed", "The terminal failed. The server's log has the cause."))
            return

        if ended.exceeded:
            self._settle(Ending("limit_exceeded", f"The terminal was stopped: {ended.exceeded}."))
        else:
            self._settle(Ending("exited", "The shell has ended.", ended.code))

    async def _pass_output(self) -> None:
        while True:
            self._show(await descriptors.read(self._ours))
            if self._viewer:
                # Until then nothing more is read, so that a slow viewer slows the program.
                await self._viewer.catch_up()
                self._used_at = time.monotonic()
            else:
                await asyncio.sleep(_UNWATCHED_PAUSE_SECONDS)

    def _show(self, data: bytes) -> None:
        self._recent += data
        del self._recent[:-_RECENT_BYTES]
        if self._viewer:
            self._viewer.show(data)

    async def _pass_keys(self) -> None:
        while True:
            await descriptors.write(self._ours, await self._keys.get())

    async def _expire(self) -> None:
        while True:
            left = self._used_at + self._idle_seconds - time.monotonic()
            if left <= 0:
                break
            await asyncio.sleep(left)
        self._settle(Ending("terminal_idle", f"The terminal was idle for {self._idle_seconds:g} seconds."))
