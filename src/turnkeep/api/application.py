"""Puts the routes behind the guard, and describes them as OpenAPI."""

from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, FastAPI
from pydantic import TypeAdapter

from turnkeep.access.keys import Keys
from turnkeep.access.logins import Logins
from turnkeep.api.errors import handle_errors
from turnkeep.api.guard import Guard
from turnkeep.api.pages import Pages
from turnkeep.domain.events import Event
from turnkeep.domain.identity import Caller
from turnkeep.domain.sockets import ClientFrame, ServerFrame
from turnkeep.domain.version import VERSION

_HEALTH_PREFIXES = ("/health", "/api/v1/health")
_PUBLIC = {"/openapi.json", "/api/v1/oauth/callback", "/api/v1/sign-in"} | {
    f"{prefix}/{name}" for prefix in _HEALTH_PREFIXES for name in ("live", "ready")
}
_UNSEEN: dict[str, Any] = {"Event": Event, "ServerFrame": ServerFrame, "ClientFrame": ClientFrame}


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Add what FastAPI cannot see: the guard's keys, the events inside a stream, and a socket's frames."""
        document = super().openapi()
        content = {
            "contentMediaType": "application/json",
            "contentSchema": {"$ref": "#/components/schemas/Event"},
        }
        frame = {
            "type": "object",
            "properties": {"id": {"type": "string"}, "data": {"type": "string", **content}},
        }

        components = document["components"]
        components["schemas"]["ServerSentEvent"] = frame
        for name, shape in _UNSEEN.items():
            schema = TypeAdapter(shape).json_schema(
                mode="serialization", ref_template="#/components/schemas/{model}"
            )
            components["schemas"] = schema.pop("$defs") | components["schemas"] | {name: schema}
        components["securitySchemes"] = {
            "bearer": {"type": "http", "scheme": "bearer"},
            "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
        }
        document["security"] = [{"bearer": []}, {"header": []}]
        return document


def build_application(
    routers: Iterable[APIRouter], health: APIRouter, keys: Keys, logins: Logins, local_caller: Caller | None
) -> FastAPI:
    app = _Application(
        title="Turnkeep",
        summary="Conversations with AI agents that never lose a turn.",
        version=VERSION,
        # FastAPI's own pages load scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    for router in routers:
        app.include_router(router)
    for prefix in _HEALTH_PREFIXES:
        app.include_router(health, prefix=prefix, include_in_schema=prefix == "/health")

    handle_errors(app)
    app.add_middleware(Guard, keys=keys, logins=logins, public=_PUBLIC, local_caller=local_caller)
    app.add_middleware(Pages)
    return app
