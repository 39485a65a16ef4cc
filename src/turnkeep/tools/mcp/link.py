"""One user's use of one server: what it last listed, and calls over a connection that is replaced as needed."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from time import monotonic

from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import CallToolResult

from turnkeep.domain.tools import Arguments, GateNeededError, ToolError
from turnkeep.engine.foreign import describe
from turnkeep.tools.mcp import catalog, results
from turnkeep.tools.mcp.connection import Connection
from turnkeep.tools.mcp.definitions import Definition
from turnkeep.tools.mcp.sign_in import SignIn

FRESH_SECONDS = 60
RETRY_SECONDS = 10

# How long a step waits for a new list when it has an earlier one, or an earlier failure, to go on with.
_PATIENCE_SECONDS = 2

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Listing:
    entries: Sequence[catalog.Entry] = ()
    offers_sign_in: bool = False
    failure: str | None = None


class Link:
    def __init__(self, definition: Definition, sign_in: SignIn | None) -> None:
        self._name = definition.name
        self._fields = definition.fields
        self._sign_in = sign_in
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()
        self._listing: Listing | None = None
        self._stale_at = 0.0
        self._refresh: asyncio.Task[None] | None = None
        self._wait_until = 0.0

    async def listing(self) -> Listing:
        if monotonic() >= self._stale_at and (self._refresh is None or self._refresh.done()):
            self._refresh = asyncio.create_task(self._list_anew())
            self._wait_until = monotonic() + _PATIENCE_SECONDS

        if self._refresh and not self._refresh.done():
            can_go_on = self._listing and not self._listing.offers_sign_in
            await asyncio.wait(
                [self._refresh], timeout=max(self._wait_until - monotonic(), 0) if can_go_on else None
            )
        return self._listing or Listing(failure=f"The MCP server {self._name} was closed.")

    async def call(self, name: str, arguments: Arguments, output: Callable[[str], None]) -> str:
        async def show(progress: float, total: float | None, message: str | None) -> None:
            output(self._masked(results.progress_line(progress, total, message)))

        async def send() -> CallToolResult:
            async with self._connected() as connection:
                return await connection.call(name, arguments, show)

        async with self._signed_in():
            try:
                result = await send()
            except SessionNotFoundError:
                # The server turned it away unread, as it does after a restart.
                result = await send()

        text = await asyncio.to_thread(lambda: self._masked(results.as_text(result)))
        if result.is_error:
            raise ToolError(text)
        return text

    async def sign_in(self) -> None:
        async with self._signed_in():
            await self._entries()

    async def close(self) -> None:
        if self._refresh:
            self._refresh.cancel()
        if self._connection:
            await self._connection.close()

    async def _list_anew(self) -> None:
        # Set first, so that a change which is announced meanwhile is not lost.
        self._stale_at = monotonic() + FRESH_SECONDS
        try:
            async with asyncio.timeout(self._fields.start_timeout):
                self._listing = await self._list()
        except Exception as error:
            self._listing = Listing(failure=self._unavailable(error))
            self._stale_at = monotonic() + RETRY_SECONDS
        if self._listing.offers_sign_in:
            self._forget_listing()

    async def _list(self) -> Listing:
        with suppress(AuthorizationRequiredError):
            return Listing(await self._entries())

        # A call that waited at a gate is about to run, and has to find its tool, whichever that is.
        with suppress(AuthorizationRequiredError, ToolError):
            if self._sign_in and await self._sign_in.finish(keep_reply=True):
                return Listing(await self._entries(), offers_sign_in=True)
        return Listing(offers_sign_in=True)

    async def _entries(self) -> list[catalog.Entry]:
        async with self._connected() as connection:
            listed = await connection.tools(catalog.MAX_TOOLS)
        return await asyncio.to_thread(catalog.entries, self._name, listed)

    def _forget_listing(self) -> None:
        self._stale_at = 0

    @asynccontextmanager
    async def _signed_in(self) -> AsyncIterator[None]:
        """Take up a sign-in that the user has just made, ask for one that is needed, and word any failure."""
        just_signed_in = bool(self._sign_in and await self._sign_in.finish())
        if just_signed_in:
            self._forget_listing()

        try:
            yield
        except AuthorizationRequiredError as error:
            if just_signed_in or self._sign_in is None:
                raise ToolError(f"The MCP server {self._name} does not accept the user's sign-in.") from None
            raise GateNeededError(await self._sign_in.begin(error.challenge)) from None
        except OAuthError as error:
            raise ToolError(f"The sign-in to {self._name} cannot be used now ({error.reason}).") from None
        except _NoConnectionError as error:
            self._forget_listing()
            raise ToolError(f"{self._unavailable(error)} The call was not sent.") from None
        except ConnectionClosedError:
            message = f"The MCP server {self._name} went away during the call, and its outcome is unknown."
            raise ToolError(f"{message} Check before you try it again.") from None
        except MCPError as error:
            raise ToolError(self._masked(f"The MCP server {self._name} answered: {error.message}")) from None

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Connection]:
        async with self._connecting:
            if self._connection and not await self._connection.is_usable():
                await self._connection.close()
                self._connection = None
            if self._connection is None:
                auth = self._sign_in.auth if self._sign_in else None
                self._connection = Connection(self._fields, auth, self._forget_listing)
            connection = self._connection

        if error := await connection.opened():
            raise error if isinstance(error, OAuthError) else _NoConnectionError(error)
        yield connection

    def _unavailable(self, error: Exception) -> str:
        """The error's own words may hold an address or a secret."""
        cause = error.cause if isinstance(error, _NoConnectionError) else error
        logger.warning("The MCP server %s is unavailable: %s.", self._name, describe(cause))
        if isinstance(cause, TimeoutError):
            return f"The MCP server {self._name} did not answer in {self._fields.start_timeout:g} seconds."
        return f"The MCP server {self._name} has exited, is out of reach, or refuses to list its tools."

    def _masked(self, text: str) -> str:
        return self._sign_in.masked(text) if self._sign_in else text


class _NoConnectionError(Exception):
    def __init__(self, cause: Exception) -> None:
        self.cause = cause
