"""Keeps a bounded number of links to MCP servers, and offers tools that call through them.

No two users share a link, since a server may remember what it was told on a connection.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import NamedTuple

from turnkeep.access.vault import Vault
from turnkeep.domain.errors import UnavailableError, UpstreamError
from turnkeep.domain.identity import Caller
from turnkeep.domain.tools import Arguments, Tool, ToolContext
from turnkeep.store.database import Database
from turnkeep.tools.mcp import catalog
from turnkeep.tools.mcp.definitions import Definition
from turnkeep.tools.mcp.grants import Grants
from turnkeep.tools.mcp.link import Link
from turnkeep.tools.mcp.sign_in import SignIn

MAX_IDLE_LINKS = 32
IDLE_SECONDS = 600

_SWEEP_SECONDS = 30


class _Key(NamedTuple):
    tenant_pk: int
    server: str
    user_pk: int
    revision: bytes


@dataclass(slots=True)
class _Entry:
    link: Link
    borrowers: int = 0
    last_used: float = 0
    retired: bool = False


class Pool:
    def __init__(self, database: Database, vault: Vault, callback: str) -> None:
        self._database = database
        self._vault = vault
        self._callback = callback
        self._entries: dict[_Key, _Entry] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._closed = False
        self._sweeper = asyncio.create_task(self._sweep())

    async def tools(self, owner: Caller, definition: Definition) -> list[Tool]:
        with self._borrowed(owner, definition) as link:
            listing = await link.listing()
        if listing.failure:
            raise UpstreamError("mcp_server_unavailable", listing.failure)

        tools = [
            catalog.tool(definition, entry, partial(self._call, definition, entry.remote_name))
            for entry in listing.entries
        ]
        if listing.offers_sign_in:
            tools.append(catalog.sign_in_tool(definition, partial(self._sign_in, definition)))
        return tools

    def retire(self, caller: Caller, server: str) -> None:
        """Close everyone's link to this server, as soon as its calls have ended."""
        for key, entry in self._entries.items():
            entry.retired |= (key.tenant_pk, key.server) == (caller.tenant_pk, server)
        self._trim()

    async def close(self) -> None:
        self._closed = True
        self._sweeper.cancel()
        for key in list(self._entries):
            self._drop(key)
        await asyncio.gather(*self._closing)

    async def _call(
        self, definition: Definition, name: str, arguments: Arguments, context: ToolContext
    ) -> str:
        with self._borrowed(context.owner, definition) as link:
            return await link.call(name, arguments, context.output)

    async def _sign_in(self, definition: Definition, _: Arguments, context: ToolContext) -> str:
        with self._borrowed(context.owner, definition) as link:
            await link.sign_in()
        return f"The user is signed in to {definition.name}, and its tools can be used."

    @contextmanager
    def _borrowed(self, owner: Caller, definition: Definition) -> Iterator[Link]:
        if self._closed:
            raise UnavailableError.shutting_down()

        key = _Key(owner.tenant_pk, definition.name, owner.user_pk, definition.revision)
        if key not in self._entries:
            grants = Grants(self._database, self._vault, owner, definition.name)
            sign_in = SignIn(definition, grants, self._callback) if definition.fields.may_sign_in else None
            self._entries[key] = _Entry(Link(definition, sign_in))

        entry = self._entries[key]
        entry.borrowers += 1
        try:
            yield entry.link
        finally:
            entry.borrowers -= 1
            entry.last_used = monotonic()
            self._trim()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            self._trim()

    def _trim(self) -> None:
        idle = [(key, entry) for key, entry in self._entries.items() if not entry.borrowers]
        idle.sort(key=lambda pair: pair[1].last_used, reverse=True)
        for rank, (key, entry) in enumerate(idle):
            if entry.retired or rank >= MAX_IDLE_LINKS or monotonic() - entry.last_used > IDLE_SECONDS:
                self._drop(key)

    def _drop(self, key: _Key) -> None:
        closing = asyncio.create_task(self._entries.pop(key).link.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
