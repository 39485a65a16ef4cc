"""One running desktop, from its start to its end, and the line to the driver inside it."""

import asyncio
import json
import logging
import re
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import JsonValue, ValidationError

from turnkeep.domain.desktop import HOST
from turnkeep.domain.errors import TurnkeepError
from turnkeep.domain.text import shorten, storable
from turnkeep.sandbox.desktop import states
from turnkeep.sandbox.desktop.messages import MAX_LINE_BYTES, MESSAGE, Downloaded, Reply, Wanted
from turnkeep.sandbox.isolation import Exit, StartError
from turnkeep.sandbox.proxy import Proxy
from turnkeep.sandbox.waiting import end_tasks
from turnkeep.store.bell import Bell

REPLY_SECONDS = 90
# For the browser to write its cookies out.
_CLOSING_SECONDS = 10
_CAUSE_CHARACTERS = 500
_LOOK_SECONDS = 1
_DOWNLOADS_WAITING = 1000

Launch = Callable[["Desktop", int], Awaitable[Exit]]
"""Runs the driver with this descriptor as its output, which is also its input."""

logger = logging.getLogger(__name__)


class Desktop:
    def __init__(self, folder: Path, launch: Launch, idle_seconds: float) -> None:
        self.folder = folder
        self.granted: Sequence[str] | None = None
        """The hosts of the turn that used it last, beside those that the session has approved."""
        self.wanted: list[str] = []
        self.downloads = asyncio.Queue[Downloaded](_DOWNLOADS_WAITING)
        self.notice: str | None = None
        """Why a person's last download was not saved."""
        self.proxy: Proxy | None = None
        self.is_lent = False
        self.bell = Bell()
        """Rings when its session's approvals or its takeover may have changed."""
        self._used_at = time.monotonic()
        self._loop = asyncio.get_running_loop()
        self.ending: asyncio.Future[TurnkeepError] = self._loop.create_future()
        self._idle_seconds = idle_seconds
        self._lock = asyncio.Lock()
        self._seat: asyncio.Future[TurnkeepError] | None = None
        self._last_words = ""
        self._writer: asyncio.StreamWriter
        # The driver's first reply says that it is ready.
        self._greeting = self._reply = self._expect_reply()
        self.life = asyncio.create_task(self._live(launch))

    @property
    def unused_seconds(self) -> float:
        return time.monotonic() - self._used_at

    @property
    def is_in_use(self) -> bool:
        return self._is_working or self._seat is not None

    @property
    def _is_working(self) -> bool:
        return self._lock.locked() or not self._reply.done()

    def touch(self) -> None:
        """For a person's input and the agent's work, and nothing else."""
        self._used_at = time.monotonic()

    async def ready(self) -> None:
        """Raises why it never will be."""
        await self._replied(self._greeting)

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """One at a time may ask, once the driver has finished even what a stopped turn began."""
        async with self._lock:
            await self._replied(self._reply)
            yield

    async def ask(self, action: str, **arguments: JsonValue) -> Reply:
        assert self._lock.locked()
        if not self.ending.done():
            self._reply = self._expect_reply()
            self._writer.write(json.dumps({"action": action, "arguments": arguments}).encode() + b"\n")
        return await self._replied(self._reply)

    async def lend(self, is_lent: bool) -> None:
        """Tell the driver whether a person has the browser."""
        if is_lent != self.is_lent:
            self.is_lent = is_lent
            await self.ask("lend" if is_lent else "take_back")

    def hosts(self, approved: Sequence[str]) -> list[str]:
        return [*(self.granted or ()), *approved]

    def keep_to(self, approved: Sequence[str]) -> None:
        """The browser keeps its connections open, also to a host that it may reach no more."""
        if self.proxy:
            self.proxy.cut_all_but(self.hosts(approved))

    @contextmanager
    def viewed(self, *, replace: bool) -> Iterator[asyncio.Future[TurnkeepError]]:
        """Gives what ends when another viewer takes the seat."""
        if self._seat and not replace:
            raise states.busy()
        if self._seat:
            self._seat.set_result(states.busy())
        self._seat = seat = self._loop.create_future()
        try:
            yield seat
        finally:
            if self._seat is seat:
                self._seat = None

    def settle(self, ending: TurnkeepError) -> None:
        if not self.ending.done():
            self.ending.set_result(ending)

    async def end(self, ending: TurnkeepError) -> None:
        """Returns once all of its processes are gone."""
        self.settle(ending)
        await asyncio.shield(self.life)

    def _expect_reply(self) -> asyncio.Future[Reply]:
        reply: asyncio.Future[Reply] = self._loop.create_future()
        deadline = self._loop.call_later(REPLY_SECONDS, self.settle, states.failed("It stopped answering."))
        reply.add_done_callback(lambda _: deadline.cancel())
        return reply

    async def _replied(self, reply: asyncio.Future[Reply]) -> Reply:
        either: list[asyncio.Future[Any]] = [reply, self.ending]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self.ending.done():
            raise self.ending.result()
        return reply.result()

    async def _live(self, launch: Launch) -> None:
        ours, theirs = socket.socketpair()
        reader, self._writer = await asyncio.open_unix_connection(sock=ours, limit=MAX_LINE_BYTES)
        with theirs, closing(self._writer):
            listening = asyncio.create_task(self._listen(reader))
            running = asyncio.create_task(self._run(launch, theirs, listening))
            expiring = asyncio.create_task(self._expire())
            try:
                await asyncio.shield(self.ending)
                with suppress(OSError):
                    self._writer.write_eof()
                await asyncio.wait([running], timeout=_CLOSING_SECONDS)
            finally:
                self._reply.cancel()
                await end_tasks(running, listening, expiring)

    async def _run(self, launch: Launch, theirs: socket.socket, listening: asyncio.Task[None]) -> None:
        try:
            ended = await launch(self, theirs.fileno())
            theirs.close()
            await listening
            self.settle(self._why(ended))
        except TurnkeepError as error:
            self.settle(error)
        except StartError as error:
            self.settle(states.failed(str(error)))
        except Exception:
            logger.exception("A desktop failed")
            self.settle(states.failed("See the server's log."))

    def _why(self, ended: Exit) -> TurnkeepError:
        if ended.exceeded:
            return states.failed(f"It was stopped, as {ended.exceeded}.")
        if ended.code:
            return states.failed(self._last_words or f"Exit code {ended.code}.")
        # A person chose Exit in its menu.
        return states.paused()

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        with suppress(OSError):
            try:
                async for line in reader:
                    self._hear(line)
                    # A driver that floods must not keep the loop.
                    await asyncio.sleep(0)
            except ValueError:
                self.settle(states.failed("It said more than it may."))

    def _hear(self, line: bytes) -> None:
        try:
            message = MESSAGE.validate_json(line)
        except ValidationError:
            said = storable(line[: 4 * _CAUSE_CHARACTERS].decode(errors="replace")).strip()
            self._last_words = shorten(said, _CAUSE_CHARACTERS) or self._last_words
            return

        if isinstance(message, Wanted):
            self.wanted = [host for host in message.hosts if re.fullmatch(HOST, host)]
        elif isinstance(message, Downloaded):
            with suppress(asyncio.QueueFull):
                self.downloads.put_nowait(message)
        elif not self._reply.done():
            self._reply.set_result(message)
            self.touch()

    async def _expire(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if self.unused_seconds >= self._idle_seconds and not self._is_working:
                break
        self.settle(states.paused())
