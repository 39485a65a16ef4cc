"""Tells those who wait that something has changed, so that they look at the database again."""

import asyncio
from contextlib import suppress


class Bell:
    def __init__(self) -> None:
        self._next = asyncio.Event()

    def ring(self) -> None:
        self._next.set()
        self._next = asyncio.Event()

    def listen(self) -> asyncio.Event:
        """Take this before looking, and wait on it after, so that no ring in between is missed."""
        return self._next


async def wait(ring: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await ring.wait()
