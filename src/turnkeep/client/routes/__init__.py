"""Every route of the API, as a method."""

from turnkeep.client.routes.agents import AgentRoutes
from turnkeep.client.routes.chat import ChatRoutes
from turnkeep.client.routes.sessions import SessionRoutes
from turnkeep.client.routes.turns import TurnRoutes


class Routes(SessionRoutes, TurnRoutes, ChatRoutes, AgentRoutes):
    pass
