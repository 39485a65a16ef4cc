"""Routes for agents, personas and models."""

from typing import Unpack

from turnkeep.client.calls import Call, given
from turnkeep.client.routes.base import (
    AgentOptions,
    Paging,
    Route,
    agent_path,
    nothing,
)
from turnkeep.domain.agents import Agent, ModelChoice, Persona
from turnkeep.domain.shapes import Page


class AgentRoutes:
    @Route
    @staticmethod
    def create_agent(
        agent_id: str, *, persona: str | None = None, **fields: Unpack[AgentOptions]
    ) -> Call[Agent]:
        return Call(
            "POST", "/agents", Agent.model_validate_json, given(id=agent_id, persona=persona, **fields)
        )

    @Route
    @staticmethod
    def list_agents(**paging: Unpack[Paging]) -> Call[Page[Agent]]:
        return Call("GET", "/agents", Page[Agent].model_validate_json, query=paging)

    @Route
    @staticmethod
    def get_agent(agent_id: str) -> Call[Agent]:
        return Call("GET", agent_path(agent_id), Agent.model_validate_json)

    @Route
    @staticmethod
    def update_agent(agent_id: str, **fields: Unpack[AgentOptions]) -> Call[Agent]:
        return Call("PATCH", agent_path(agent_id), Agent.model_validate_json, fields, repeatable=True)

    @Route
    @staticmethod
    def delete_agent(agent_id: str) -> Call[None]:
        return Call("DELETE", agent_path(agent_id), nothing)

    @Route
    @staticmethod
    def list_personas() -> Call[Page[Persona]]:
        return Call("GET", "/personas", Page[Persona].model_validate_json)

    @Route
    @staticmethod
    def list_models(**paging: Unpack[Paging]) -> Call[Page[ModelChoice]]:
        return Call("GET", "/models", Page[ModelChoice].model_validate_json, query=paging)
