"""Skills."""

from turnkeep.domain.agents import ToolChoices
from turnkeep.domain.identity import Caller
from turnkeep.engine.tools.toolbox import Offer
from turnkeep.store.database import Database


class Skills:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def offer(self, owner: Caller, choices: ToolChoices) -> Offer:
        return Offer()

    async def check(self, caller: Caller, choices: ToolChoices) -> None:
        pass
