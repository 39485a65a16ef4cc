"""Slow work that several callers wait for together."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class Shared(Generic[Result]):
    """Runs its work once for all who ask. A caller that is cancelled leaves it running for the others."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, Result]]) -> None:
        self._work = work
        self._task: asyncio.Task[Result] | None = None

    async def result(self) -> Result:
        if self._task is None:
            self._task = asyncio.create_task(self._work())
            self._task.add_done_callback(self._forget_failure)

        task = self._task
        if not task.done():
            await asyncio.wait([task])
        return task.result()

    def expire(self) -> None:
        """Have the next caller do finished work again."""
        if self._task and self._task.done():
            self._task = None

    async def cancel(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])

    def _forget_failure(self, task: asyncio.Task[Result]) -> None:
        if (task.cancelled() or task.exception()) and self._task is task:
            self._task = None
