"""Gives every running turn a task in this process, and takes it away when its attempt is voided."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress

from turnkeep.domain.errors import UnavailableError
from turnkeep.engine import lifecycle
from turnkeep.store import turns
from turnkeep.store.database import Database
from turnkeep.store.journal import StaleAttemptError
from turnkeep.store.transaction import Attempt, Change

_SWEEP_SECONDS = 1

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, database: Database, advance: Callable[[Attempt], Awaitable[None]]) -> None:
        self._database = database
        self._advance = advance
        self._attempts: dict[int, tuple[Attempt, asyncio.Task[None]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._inherited: set[Attempt] = set()
        self._open = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Take up at once what the last process left, and put down all that runs on the way out."""
        self._open = True
        self._database.listen(self._on_change)
        self._inherited = set(await self._database.read(turns.running_attempts))
        await self._take_up(self._inherited)

        self._spawn(self._sweep())
        try:
            yield
        finally:
            await self._put_down()

    def _on_change(self, change: Change) -> None:
        if held := self._attempts.get(change.session_pk):
            attempt, task = held
            # Writers on several threads may report out of order.
            if attempt.fence >= change.fence:
                return
            del self._attempts[change.session_pk]
            task.cancel()

        if change.begun and self._open:
            self._attempts[change.session_pk] = (change.begun, self._spawn(self._work(change.begun)))

    def _spawn(self, work: Awaitable[None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _work(self, attempt: Attempt) -> None:
        try:
            await self._advance(attempt)
        except StaleAttemptError:
            pass
        except UnavailableError:
            logger.warning("A turn could not be stored. It goes on when the database is back.")
        finally:
            if self._holds(attempt):
                del self._attempts[attempt.session_pk]

    def _holds(self, attempt: Attempt) -> bool:
        held = self._attempts.get(attempt.session_pk)
        return held is not None and held[0] == attempt

    async def _sweep(self) -> None:
        """Take up turns that an outage of the database left with no task."""
        suspects: set[Attempt] = set()
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            with suppress(UnavailableError):
                running = await self._database.read(turns.running_attempts)
                idle = {attempt for attempt in running if not self._holds(attempt)}
                # Seen once, a turn may only be ahead of the news of its commit.
                orphans, suspects = idle & suspects, idle
                await self._take_up(orphans)

    async def _take_up(self, attempts: Iterable[Attempt]) -> None:
        # One write each, so that a turn which cannot be taken up holds back no other.
        writes = [
            self._database.write(lifecycle.take_up, attempt, after_restart=attempt in self._inherited)
            for attempt in attempts
        ]
        for outcome in await asyncio.gather(*writes, return_exceptions=True):
            if isinstance(outcome, Exception) and not isinstance(outcome, UnavailableError):
                logger.error("A turn could not be taken up", exc_info=outcome)

    async def _put_down(self) -> None:
        self._open = False
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

        with suppress(UnavailableError):
            await self._database.write(lifecycle.release_all)
