"""What keeps checkpoints, restores and sweeps from getting in each other's way."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import TypeVar

Result = TypeVar("Result")


class SharedLock:
    """Many may share it, or one may have it alone."""

    def __init__(self) -> None:
        self._entry = asyncio.Lock()
        self._sharers = 0
        self._empty = asyncio.Event()
        self._empty.set()

    @asynccontextmanager
    async def shared(self) -> AsyncIterator[None]:
        async with self._entry:
            self._sharers += 1
            self._empty.clear()
        try:
            yield
        finally:
            self._sharers -= 1
            if not self._sharers:
                self._empty.set()

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        async with self._entry:
            await self._empty.wait()
            yield


async def to_the_end(work: Awaitable[Result]) -> Result:
    """Hold a cancellation back until the work is done. A thread goes on regardless, and its lock must too."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        if not task.cancelled():
            task.exception()
        raise
