"""Puts the routes behind the guard, and describes them as OpenAPI."""

from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, FastAPI
from pydantic import TypeAdapter

from turnkeep.access.keys import Keys
from turnkeep.api.errors import handle_errors
from turnkeep.api.guard import Guard
from turnkeep.domain.events import Event
from turnkeep.domain.identity import Caller
from turnkeep.domain.version import VERSION

_HEALTH_PREFIXES = ("/health", "/api/v1/health")
_PUBLIC = {"/openapi.json", "/api/v1/oauth/callback"} | {
    f"{prefix}/{name}" for prefix in _HEALTH_PREFIXES for name in ("live", "ready")
}


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Add what FastAPI cannot see: the guard's keys, and the events inside a stream."""
        document = super().openapi()
        event = TypeAdapter(Event).json_schema(
            mode="serialization", ref_template="#/components/schemas/{model}"
        )
        content = {
            "contentMediaType": "application/json",
            "contentSchema": {"$ref": "#/components/schemas/Event"},
        }
        frame = {
            "type": "object",
            "properties": {"id": {"type": "string"}, "data": {"type": "string", **content}},
        }

        components = document["components"]
        components["schemas"] = event.pop("$defs") | components["schemas"]
        components["schemas"] |= {"Event": event, "ServerSentEvent": frame}
        components["securitySchemes"] = {
            "bearer": {"type": "http", "scheme": "bearer"},
            "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
        }
        document["security"] = [{"bearer": []}, {"header": []}]
        return document


def build_application(
    routers: Iterable[APIRouter], health: APIRouter, keys: Keys, local_caller: Caller | None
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
    app.add_middleware(Guard, keys=keys, public=_PUBLIC, local_caller=local_caller)
    return app
