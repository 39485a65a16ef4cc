"""The one shape in which every error is answered."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import Scope

from turnkeep.domain.errors import InvalidError, TurnkeepError
from turnkeep.domain.shapes import ErrorBody
from turnkeep.domain.text import storable

_FAULTS_SHOWN = 10
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def error_response(scope: Scope, error: TurnkeepError) -> Response:
    return _respond(scope, error.status, error.code, error.message, error.details, _HEADERS.get(error.status))


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(TurnkeepError)
    async def refused(request: Request, error: TurnkeepError) -> Response:
        return error_response(request.scope, error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        # The input is not repeated: it may be huge, or secret.
        faults = [
            {"field": _field(fault["loc"]), "problem": storable(fault["msg"])}
            for fault in error.errors()[:_FAULTS_SHOWN]
        ]
        message = "; ".join(f"{fault['field']}: {fault['problem']}" for fault in faults)
        return error_response(
            request.scope, InvalidError("invalid_request", f"{message}.", {"fields": faults})
        )

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        status = HTTPStatus(error.status_code)
        message = f"{status.phrase}: {request.method} {request.scope['path'][:200]}. See /openapi.json."
        return _respond(request.scope, status, status.name.lower(), message, None, error.headers)


def _field(location: tuple[str | int, ...]) -> str:
    return storable(".".join(map(str, location[1:] or location)))[:200]


def _respond(
    scope: Scope,
    status: int,
    code: str,
    message: str,
    details: Mapping[str, object] | None,
    headers: Mapping[str, str] | None,
) -> Response:
    body = ErrorBody(
        error=storable(message),
        code=status,
        error_code=code,
        details=dict(details) if details else None,
        request_id=scope["state"]["request_id"],
    )
    return Response(body.model_dump_json(exclude_none=True), status, headers, media_type="application/json")
