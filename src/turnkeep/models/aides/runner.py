"""Runs a local model in a child process, and turns the process's failures into a model's."""

import asyncio
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from turnkeep.models.aides.files import Source
from turnkeep.models.contract import ModelError, ModelErrorCode
from turnkeep.workers import Worker, WorkerError

Result = TypeVar("Result")


class Runner:
    """One call at a time. A caller that is cancelled ends the process, unless that is a lasting one."""

    def __init__(
        self, source: Source, environ: Mapping[str, str], *, background: bool = False, lasting: bool = False
    ) -> None:
        self._source = source
        self._lasting = lasting
        self._worker = Worker("turnkeep.models.aides.child", environ, background=background, lasting=lasting)
        self._turn = asyncio.Lock()
        self._call: asyncio.Task[Any] | None = None
        self._is_closed = False

    async def run(
        self, function: str, *arguments: object, gives: type[Result], patience: float
    ) -> list[Result]:
        """All that the function gives or yields, with `patience` seconds for each item."""
        await self._turn.acquire()
        call = asyncio.create_task(self._gather(function, arguments, gives, patience))
        self._call = call
        call.add_done_callback(self._end_turn)
        try:
            await asyncio.wait([call])
        finally:
            if not self._lasting:
                call.cancel()

        if call.cancelled():
            raise self._shut_down()
        return call.result()

    async def rest(self) -> None:
        """End the process between calls. The next starts another."""
        async with self._turn:
            await self._worker.aclose()

    async def close(self) -> None:
        self._is_closed = True
        if self._call and not self._call.done():
            if not self._call.cancelling():
                self._call.cancel()
            await asyncio.wait([self._call])
        await self.rest()

    async def _gather(
        self, function: str, arguments: tuple[object, ...], gives: type[Result], patience: float
    ) -> list[Result]:
        if self._is_closed:
            raise self._shut_down()

        items = self._worker.stream(function, self._source, *arguments, gives=gives, patience=patience)
        try:
            return [item async for item in items]
        except WorkerError as error:
            raise self._explain(error) from None
        except OSError as error:
            message = f"The process for {self._source.label} cannot be started: {error.strerror}."
            raise ModelError("model_unavailable", message) from None

    def _end_turn(self, call: asyncio.Task[Any]) -> None:
        self._turn.release()
        if not call.cancelled():
            # Its caller may have left, and then asyncio would log the failure as unseen.
            call.exception()

    def _explain(self, error: WorkerError) -> ModelError:
        if error.code not in ("timed_out", "crashed"):
            return ModelError(cast(ModelErrorCode, error.code), error.message)
        message = f"{self._source.label} stopped. {error.message} If that recurs, choose a smaller model."
        return ModelError("model_timeout" if error.code == "timed_out" else "model_unavailable", message)

    def _shut_down(self) -> ModelError:
        return ModelError("model_unavailable", f"{self._source.label} has been shut down.")
