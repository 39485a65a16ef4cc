"""A connection on which llama.cpp tells how its reading of a long prompt goes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from yarl import URL

from turnkeep.models.connection import Connection
from turnkeep.models.contract import Listener
from turnkeep.models.endpoint import Endpoint

_SECONDS_BETWEEN_LOOKS = 0.25


class WatchedConnection(Connection):
    """The wire skips llama.cpp's reports. But nothing else arrives meanwhile, so any bytes are progress."""

    def __init__(self, endpoint: Endpoint, listener: Listener) -> None:
        super().__init__(endpoint)
        self._listener = listener

    @asynccontextmanager
    async def send(self, url: URL, body: bytes | None = None) -> AsyncIterator[aiohttp.ClientResponse]:
        asking = body and b'{"return_progress":true,' + body.removeprefix(b"{")
        async with super().send(url, asking) as response:
            watching = asyncio.create_task(self._watch(response.content))
            try:
                yield response
            finally:
                watching.cancel()

    async def _watch(self, content: aiohttp.StreamReader) -> None:
        seen = 0
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            if content.total_bytes > seen:
                seen = content.total_bytes
                self._listener.hear("", "")
