"""MCP servers as a source of tools."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from turnkeep.access.vault import Vault
from turnkeep.domain.agents import ToolChoices
from turnkeep.domain.errors import InvalidError, TurnkeepError
from turnkeep.domain.identity import Caller
from turnkeep.domain.mcp import CALLBACK_PATH, McpServer, McpServerFields, NewMcpServer
from turnkeep.domain.tools import Tool, ToolInfo
from turnkeep.engine.tools.toolbox import Offer
from turnkeep.store.database import Database
from turnkeep.tools.mcp.definitions import Definition, Definitions, readable, view

if TYPE_CHECKING:
    from turnkeep.tools.mcp.pool import Pool


class McpServers:
    def __init__(self, database: Database, vault: Vault, address: str) -> None:
        """`address` is where a browser reaches this server."""
        self._database = database
        self._vault = vault
        self._callback = f"{address.rstrip('/')}/api/v1{CALLBACK_PATH}"
        self._definitions = Definitions(database, vault)
        self._pool: Pool | None = None

    async def offer(self, owner: Caller, choices: ToolChoices) -> Offer:
        if not choices.mcp_servers:
            return Offer()

        found = await self._definitions.all(owner)
        offers = await asyncio.gather(
            *(self._offer(owner, found, name) for name in sorted(choices.mcp_servers))
        )
        return Offer(
            [tool for offer in offers for tool in offer.tools],
            "\n".join(offer.instructions for offer in offers if offer.instructions),
        )

    async def check(self, caller: Caller, choices: ToolChoices) -> None:
        if not choices.mcp_servers:
            return

        found = await self._definitions.all(caller)
        if unknown := next((name for name in choices.mcp_servers if name not in found), None):
            message = f"There is no MCP server {unknown}. GET /api/v1/mcp-servers lists them."
            raise InvalidError("unknown_mcp_server", message)

    async def add(self, caller: Caller, new: NewMcpServer) -> McpServer:
        return view(caller, new.name, await self._definitions.add(caller, new))

    async def all(self, caller: Caller) -> list[McpServer]:
        return [view(caller, name, each) for name, each in (await self._definitions.all(caller)).items()]

    async def get(self, caller: Caller, name: str) -> McpServer:
        return view(caller, name, readable(await self._definitions.all(caller), name))

    async def update(self, caller: Caller, name: str, changes: McpServerFields) -> McpServer:
        definition = await self._definitions.update(caller, name, changes)
        self._retire(caller, name)
        return view(caller, name, definition)

    async def remove(self, caller: Caller, name: str) -> None:
        await self._definitions.remove(caller, name)
        self._retire(caller, name)

    async def tools(self, caller: Caller, name: str) -> list[ToolInfo]:
        tools = await self._tools(caller, readable(await self._definitions.all(caller), name))
        return [ToolInfo.model_validate(tool, from_attributes=True) for tool in tools]

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()

    async def _offer(self, owner: Caller, found: dict[str, Definition | None], name: str) -> Offer:
        try:
            return Offer(await self._tools(owner, readable(found, name)))
        except TurnkeepError:
            return Offer(
                instructions=f"The MCP server {name} is unavailable, so its tools are missing for now. "
                "Tell the user if they are needed."
            )

    async def _tools(self, owner: Caller, definition: Definition) -> list[Tool]:
        if self._pool is None:
            # The SDK takes about a second to import, and many installations never need it.
            module = await asyncio.to_thread(import_module, "turnkeep.tools.mcp.pool")
            self._pool = self._pool or module.Pool(self._database, self._vault, self._callback)
        return await self._pool.tools(owner, definition)

    def _retire(self, caller: Caller, name: str) -> None:
        if self._pool:
            self._pool.retire(caller, name)
