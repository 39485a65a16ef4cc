"""Routes for gates."""

from typing import Unpack

from pydantic import JsonValue

from turnkeep.client.calls import Call, given
from turnkeep.client.routes.base import Id, Paging, Route, id_path
from turnkeep.domain.gates import Decision, Gate
from turnkeep.domain.shapes import Page


class GateRoutes:
    @Route
    @staticmethod
    def list_gates(session_id: Id | None = None, **paging: Unpack[Paging]) -> Call[Page[Gate]]:
        query = {"session_id": session_id and str(session_id), **paging}
        return Call("GET", "/gates", Page[Gate].model_validate_json, query=query)

    @Route
    @staticmethod
    def get_gate(gate_id: Id) -> Call[Gate]:
        return Call("GET", id_path("gates", gate_id), Gate.model_validate_json)

    @Route
    @staticmethod
    def answer_gate(
        gate_id: Id, decision: Decision | None = None, *, value: JsonValue = None, origin: str | None = None
    ) -> Call[Gate]:
        body = given(decision=decision, value=value, origin=origin)
        return Call("POST", id_path("gates", gate_id), Gate.model_validate_json, body)
