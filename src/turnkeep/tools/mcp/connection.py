"""One connection to a server. A task of its own holds it, so that its failure cancels nobody else."""

import asyncio
import logging
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from typing import Any, TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from turnkeep.domain.mcp import McpServerFields
from turnkeep.domain.tools import MAX_RESULT_BYTES, Arguments
from turnkeep.domain.version import VERSION
from turnkeep.tools.mcp import warden

_MAX_PAGES = 100
_PROBE_SECONDS = 2
_CLOSE_SECONDS = 0.7
_TLS = httpx2.create_ssl_context()

# The SDK logs what it cannot parse, and a server may print anything.
for _name in ("mcp.client", "mcp.shared", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def http_client(**options: Any) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(verify=_TLS, timeout=httpx2.Timeout(30, read=None), **options)


class Connection:
    def __init__(
        self, fields: McpServerFields, auth: httpx2.Auth | None, on_new_tools: Callable[[], None]
    ) -> None:
        self._fields = fields
        self._auth = auth
        self._on_new_tools = on_new_tools
        self._client: Client | None = None
        self._failure: Exception = ConnectionError()
        self._settled = asyncio.Event()
        self._has_exited: Callable[[], bool] = lambda: False
        self._requests = 0
        self._in_doubt = False
        self._holder = asyncio.create_task(self._hold())
        self._holder.add_done_callback(lambda _: self._settled.set())

    async def opened(self) -> Exception | None:
        """Wait for the handshake, and return what went wrong with it."""
        await self._settled.wait()
        return None if self._client else self._failure

    async def is_usable(self) -> bool:
        if self._holder.done() or self._holder.cancelling() or self._has_exited():
            return False
        # A server that works on one request at a time would fail the probe while it is merely busy.
        if not self._in_doubt or self._requests:
            return True

        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self.tools(1)
        except Exception:
            return False
        self._in_doubt = False
        return True

    async def tools(self, most: int) -> list[types.Tool]:
        tools: list[types.Tool] = []
        cursor = None
        with self._request() as client:
            for _ in range(_MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                cursor = page.next_cursor
                if not cursor or len(tools) >= most:
                    break
        return tools[:most]

    async def call(self, name: str, arguments: Arguments, on_progress: ProgressFnT) -> types.CallToolResult:
        with self._request() as client:
            return await client.call_tool(name, arguments, progress_callback=on_progress)

    async def close(self) -> None:
        # The first time lets it say goodbye. The second is for a server that does not answer even that.
        for seconds in (_CLOSE_SECONDS, 0.1):
            self._holder.cancel()
            await asyncio.wait([self._holder], timeout=seconds)

    @contextmanager
    def _request(self) -> Iterator[Client]:
        if self._client is None:
            raise ConnectionClosedError(types.CONNECTION_CLOSED, "Connection closed")

        self._requests += 1
        try:
            yield self._client
        except (asyncio.CancelledError, ConnectionClosedError, SessionNotFoundError):
            self._in_doubt = True
            raise
        finally:
            self._requests -= 1

    async def _hold(self) -> None:
        try:
            async with (
                asyncio.timeout(self._fields.start_timeout) as starting,
                self._over_http() if self._fields.url else self._over_stdio() as streams,
                self._new_client(streams) as client,
            ):
                starting.reschedule(None)
                self._client = client
                self._settled.set()
                await self._watch(client)
        except Exception as error:
            self._failure = _first(error)
        finally:
            self._client = None

    def _new_client(self, streams: Any) -> Client:
        async def notice(message: object) -> None:
            if isinstance(message, types.ToolListChangedNotification):
                self._on_new_tools()

        return Client(
            nullcontext(streams),
            client_info=types.Implementation(name="Turnkeep", version=VERSION),
            message_handler=notice,
            cache=None,
            validate_tool_results=False,
        )

    async def _watch(self, client: Client) -> None:
        """Newer servers announce changes only when asked. Older ones cannot be asked, and do it anyway."""
        if (tools := client.server_capabilities.tools) and tools.list_changed:
            with suppress(Exception):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._on_new_tools()
        await asyncio.Future()

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        http = await asyncio.to_thread(http_client, headers=self._fields.headers, auth=self._auth)
        transport = streamable_http_client(
            str(self._fields.url),
            http_client=http,
            max_sse_event_size=MAX_RESULT_BYTES,
            keep_open_on_network_error=True,
        )
        async with http, transport as streams:
            yield streams

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        command = [str(self._fields.command), *self._fields.args]
        # On Windows the SDK puts the child in a job, which ends with this process.
        if sys.platform != "win32":
            command = [sys.executable, "-I", "-S", warden.__file__, *command]

        program = StdioServerParameters(command=command[0], args=command[1:], env=self._fields.env)
        async with stdio_client(program, errlog=cast(TextIO, subprocess.DEVNULL)) as streams:
            self._has_exited = lambda: not cast(Any, streams[0]).statistics().open_send_streams
            yield streams


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
