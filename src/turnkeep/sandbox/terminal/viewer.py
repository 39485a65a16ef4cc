"""One connection's share of a terminal: the output that it has yet to take, and why it is over."""

import asyncio
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Ending:
    code: str
    message: str
    exit_code: int | None = None
    """Given if the shell ended by itself."""


class Viewer:
    def __init__(self, recent: bytes) -> None:
        self.ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._unread = recent
        self._news = asyncio.Event()
        self._caught_up = asyncio.Event()

    async def read(self) -> bytes:
        """The next output, or nothing once all has been read and there is an `ending`."""
        while not self._unread and not self.ending.done():
            self._news.clear()
            await self._news.wait()
        data, self._unread = self._unread, b""
        self._caught_up.set()
        return data

    def show(self, data: bytes) -> None:
        self._unread += data
        self._news.set()

    async def catch_up(self) -> None:
        while self._unread and not self.ending.done():
            self._caught_up.clear()
            await self._caught_up.wait()

    def end(self, ending: Ending) -> None:
        if not self.ending.done():
            self.ending.set_result(ending)
        self._news.set()
        self._caught_up.set()
