"""What all routes share: limits on a JSON body, paging, and how errors are documented."""

import json
import math
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.routing import APIRoute

from turnkeep.domain.errors import BadRequestError, TooLargeError, UnsupportedMediaError
from turnkeep.domain.shapes import MAX_PAGE_SIZE, ErrorBody

MAX_JSON_BYTES = 2 * 1024 * 1024
MAX_JSON_DEPTH = 64
# Checking a value costs far more than parsing it, and happens on the event loop.
MAX_JSON_VALUES = 10_000
DEFAULT_LIMIT = 50

Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=255, description="The same key and body always give the same turn."),
]


def new_router(tag: str) -> APIRouter:
    error = {"model": ErrorBody, "description": "An error"}
    return APIRouter(prefix="/api/v1", tags=[tag], route_class=_Route, responses={"4XX": error, "5XX": error})


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request, await read_body(request, MAX_JSON_BYTES)))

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


async def read_body(request: Request, limit: int) -> bytes:
    declared = int(request.headers.get("content-length", 0))
    body = bytearray()
    if declared <= limit:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                break

    if max(declared, len(body)) > limit:
        raise TooLargeError("body_too_large", f"The body may be at most {limit // 2**20} MiB.")
    return bytes(body)


def _parse(body: bytes, content_type: str) -> object:
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise UnsupportedMediaError(
            "not_json", "Send the body as JSON, with `Content-Type: application/json`."
        )

    try:
        value = json.loads(body, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise BadRequestError("invalid_json", f"The body is not valid JSON: {error}.") from None

    _check_shape(value)
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _check_shape(value: object) -> None:
    level, values = [value], 1
    for _ in range(MAX_JSON_DEPTH):
        parents = [
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        ]
        values += sum(map(len, parents))
        if values > MAX_JSON_VALUES:
            raise TooLargeError("json_too_wide", f"The JSON holds more than {MAX_JSON_VALUES:,} values.")
        level = [child for children in parents for child in children]
        if not level:
            return

    if any(isinstance(each, dict | list) for each in level):
        raise _too_deep()


def _too_deep() -> BadRequestError:
    return BadRequestError("json_too_deep", f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep.")
