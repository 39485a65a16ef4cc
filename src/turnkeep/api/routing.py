"""What all routes share: limits on a JSON body, paging, and how errors are documented."""

import json
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute

from turnkeep.domain.errors import BadRequestError, TooLargeError, UnsupportedMediaError
from turnkeep.domain.shapes import MAX_PAGE_SIZE, ErrorBody

MAX_JSON_BYTES = 2 * 1024 * 1024
MAX_JSON_DEPTH = 64
DEFAULT_LIMIT = 50

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]
Offset = Annotated[int, Query(ge=0, le=2**31)]


def new_router(tag: str) -> APIRouter:
    error = {"model": ErrorBody, "description": "An error"}
    return APIRouter(prefix="/api/v1", tags=[tag], route_class=_Route, responses={"4XX": error, "5XX": error})


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request, await _read(request)))

        return handle_json


class _JsonRequest(Request):
    """Parsed before FastAPI asks for it, because FastAPI gives every fault in a body the same vague answer."""

    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._bytes = body
        self._value = _parse(body, request.headers.get("content-type", "")) if body else None

    async def body(self) -> bytes:
        return self._bytes

    async def json(self) -> Any:
        return self._value


async def _read(request: Request) -> bytes:
    declared = int(request.headers.get("content-length", 0))
    body = bytearray()
    if declared <= MAX_JSON_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_JSON_BYTES:
                break

    if max(declared, len(body)) > MAX_JSON_BYTES:
        raise TooLargeError("body_too_large", "A JSON body may be at most 2 MiB.")
    return bytes(body)


def _parse(body: bytes, content_type: str) -> object:
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise UnsupportedMediaError(
            "not_json", "Send the body as JSON, with `Content-Type: application/json`."
        )

    too_deep = BadRequestError("json_too_deep", f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep.")
    try:
        value = json.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadRequestError("invalid_json", f"The body is not valid JSON: {error}.") from None

    if _is_too_deep(value):
        raise too_deep
    return value


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_JSON_DEPTH):
        parents = [each.values() if isinstance(each, dict) else each for each in level if _is_nested(each)]
        level = [child for children in parents for child in children]
        if not level:
            return False
    return any(map(_is_nested, level))


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)
