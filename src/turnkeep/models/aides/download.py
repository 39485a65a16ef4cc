"""The one download of a local model: indexing waits for it, and a search does not."""

import asyncio
import logging
import os
import time
from collections.abc import Mapping

from turnkeep.models.aides.files import Source, is_folder
from turnkeep.models.aides.runner import Runner
from turnkeep.models.contract import ModelError

logger = logging.getLogger(__name__)

GRACE_SECONDS = 3
RETRY_SECONDS = 30
# The hub's client gives up sooner on a connection that stalls. The next try goes on where this one ended.
_LONGEST_SECONDS = 3600


class Download:
    def __init__(self, source: Source, environ: Mapping[str, str]) -> None:
        self._source = source
        self._runner = Runner(source, environ)
        self._attempt: asyncio.Task[None] | None = None
        self._began_at = 0.0
        self._failure: ModelError | None = None
        self._is_done = is_folder(source.name)

    async def wait(self) -> None:
        """Return once the files are there."""
        if not await self._is_there():
            await asyncio.wait([self._begin()])
            self._check()

    async def require(self) -> None:
        """Return if the files are there, or arrive in a download's first moments. Otherwise it goes on."""
        if await self._is_there():
            return
        if not self._failure:
            attempt = self._begin()
            await asyncio.wait([attempt], timeout=max(self._began_at + GRACE_SECONDS - time.monotonic(), 0))
        elif time.monotonic() > self._began_at + RETRY_SECONDS:
            self._begin()
        self._check()

    async def close(self) -> None:
        await self._runner.close()
        if self._attempt:
            await asyncio.wait([self._attempt])

    async def _is_there(self) -> bool:
        if not self._is_done and await asyncio.to_thread(os.path.isdir, self._source.folder):
            self._is_done = True
        return self._is_done

    def _begin(self) -> asyncio.Task[None]:
        if self._attempt is None or self._attempt.done():
            self._began_at = time.monotonic()
            self._attempt = asyncio.create_task(self._fetch())
        return self._attempt

    async def _fetch(self) -> None:
        logger.info("Downloading %s to %s.", self._source.name, self._source.folder)
        try:
            await self._runner.run("fetch", gives=type(None), patience=_LONGEST_SECONDS)
            self._is_done = True
        except ModelError as error:
            self._failure = error
        await self._runner.rest()

    def _check(self) -> None:
        if self._is_done:
            return
        if self._failure:
            raise ModelError(self._failure.code, self._failure.message)
        raise ModelError(
            "model_unavailable", f"{self._source.label} is still being downloaded. Try again soon."
        )
