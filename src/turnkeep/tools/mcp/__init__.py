"""Tools from MCP servers."""

from turnkeep.access.vault import Vault
from turnkeep.domain.agents import ToolChoices
from turnkeep.domain.identity import Caller
from turnkeep.engine.tools.toolbox import Offer
from turnkeep.store.database import Database


class McpServers:
    def __init__(self, database: Database, vault: Vault, address: str) -> None:
        self._database = database

    async def offer(self, owner: Caller, choices: ToolChoices) -> Offer:
        return Offer()

    async def check(self, caller: Caller, choices: ToolChoices) -> None:
        pass

    async def close(self) -> None:
        pass
