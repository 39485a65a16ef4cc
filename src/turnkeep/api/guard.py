"""Stands before every route: names the request, finds out who asks, and lets no stack trace out."""

import asyncio
import logging
import re
from collections.abc import Collection
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit
from uuid import uuid4

from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnkeep.access.keys import Keys, digest
from turnkeep.access.logins import Logins
from turnkeep.api.errors import error_response
from turnkeep.domain.errors import TurnkeepError, UnauthorizedError, UnavailableError
from turnkeep.domain.identity import Caller

TOKEN_HEADER = "x-turnkeep-token"

_REQUEST_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_FORWARDING = re.compile(r"forwarded|^via$|-ip$|^x-original-|^x-envoy-|^cdn-loop$|^tailscale-")
_TICKETED = re.compile(r"/api/v1/(sessions/[^/]+/sandbox/terminal|socket)")
_PRIVATE = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]

logger = logging.getLogger(__name__)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["state"]["caller"]
    return caller


Asker = Annotated[Caller, Depends(_caller)]


class Guard:
    def __init__(
        self, app: ASGIApp, keys: Keys, logins: Logins, public: Collection[str], local_caller: Caller | None
    ) -> None:
        """`local_caller` is who a direct request from this machine is taken for, if it brings no key."""
        self._app = app
        self._keys = keys
        self._logins = logins
        self._public = public
        self._local_caller = local_caller

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A browser can send no header with a WebSocket, so those routes ask for a ticket themselves.
        if scope["type"] == "lifespan" or (
            scope["type"] == "websocket" and _TICKETED.fullmatch(scope["path"])
        ):
            await self._app(scope, receive, send)
            return

        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return

        headers = Headers(scope=scope)
        given = headers.get("x-request-id", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else str(uuid4())
        scope.setdefault("state", {}).update(request_id=request_id, key_digest=None)
        started = False

        async def send_named(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode()), *_PRIVATE]
            await send(message)

        try:
            if scope["path"] not in self._public:
                scope["state"]["caller"] = await self._identify(scope, headers)
            await self._app(scope, receive, send_named)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            refusal = _refusal(error, request_id)
            if not started:
                await error_response(scope, refusal)(scope, receive, send_named)

    async def _identify(self, scope: Scope, headers: Headers) -> Caller:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        key = token if scheme.lower() == "bearer" else headers.get("x-api-key", "")
        if key.strip():
            scope["state"]["key_digest"] = digest(key.strip())
            return await self._keys.identify(key.strip())

        if self._local_caller and _is_direct_and_local(scope, headers):
            return self._local_caller

        cookie = cookie_parser(headers.get("cookie", "")).get(cookie_name(headers))
        if cookie and is_same_origin(headers):
            caller, scope["state"]["key_digest"] = await self._logins.identify(
                cookie, headers.get(TOKEN_HEADER), changes=scope["method"] not in ("GET", "HEAD")
            )
            return caller
        raise UnauthorizedError(
            "missing_key", "Send a key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
        )


def cookie_name(headers: Headers) -> str:
    """Cookies know no ports, and two servers on one machine must not sign each other's users out."""
    port = headers.get("host", "").rpartition(":")[2]
    return f"turnkeep_{port}" if port.isascii() and port.isdecimal() else "turnkeep"


def is_same_origin(headers: Headers) -> bool:
    """Whether a request is free of any sign that another page set it off. Over plain HTTP there may be none."""
    if site := headers.get("sec-fetch-site"):
        return site in ("none", "same-origin")
    return all(origin.partition("://")[2] == headers.get("host") for origin in headers.getlist("origin"))


def _refusal(error: BaseException, request_id: str) -> TurnkeepError:
    if isinstance(error, TurnkeepError):
        return error
    # Only a shutdown cancels a request.
    if isinstance(error, asyncio.CancelledError):
        return UnavailableError.shutting_down()

    logger.exception("Request %s failed", request_id)
    return TurnkeepError("internal_error", "The server failed. Its log has the cause, under this request id.")


def _is_direct_and_local(scope: Scope, headers: Headers) -> bool:
    """Loopback is also reached through proxies, by web pages, and by foreign names that resolve to it."""
    peer = scope.get("client")
    host = headers.get("host", "")
    return (
        peer is not None
        and _is_loopback(peer[0])
        and _names_loopback(host)
        and not any(_FORWARDING.search(name) for name in headers)
        and all(origin == f"{scope['scheme']}://{host}" for origin in headers.getlist("origin"))
        and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    )


def _names_loopback(host: str) -> bool:
    try:
        address = urlsplit(f"//{host}")
    except ValueError:
        return False
    plain = address.netloc == host and address.username is None
    return plain and (address.hostname == "localhost" or _is_loopback(address.hostname or ""))


def _is_loopback(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
