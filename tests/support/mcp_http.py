"""The workshop over streamable HTTP, open or behind the SDK's own OAuth authorisation server."""

import secrets
import socket
import threading
import time

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    ProviderTokenVerifier,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.shared.auth import OAuthToken
from starlette.responses import Response

from tests.support.mcp_server import Workshop
from tests.support.servers import eventually


class Authority:
    """Signs in whoever asks. Each code and each refresh token works once."""

    def __init__(self, *, registers=True):
        self.registers = registers
        self.accepts_tokens = True
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued = []

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_urlsafe()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            scopes=[],
            expires_at=time.time() + 300,
            **params.model_dump(exclude={"state", "scopes"}),
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, _, code):
        return self.codes.get(code)

    async def exchange_authorization_code(self, _, code):
        return self._issue(self.codes.pop(code.code))

    async def load_refresh_token(self, _, token):
        return self.refresh.get(token)

    async def exchange_refresh_token(self, _, token, scopes):
        return self._issue(self.refresh.pop(token.token))

    async def load_access_token(self, token):
        return self.access.get(token) if self.accepts_tokens else None

    def _issue(self, grant):
        access, refresh = secrets.token_urlsafe(), secrets.token_urlsafe()
        fields = {"client_id": grant.client_id, "scopes": [], "resource": grant.resource}
        self.access[access] = AccessToken(token=access, **fields)
        self.refresh[refresh] = RefreshToken(token=refresh, **fields)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


class HttpWorkshop:
    """With `sessions` it speaks only the older protocol, in which a server remembers its clients."""

    def __init__(self, traces, authority=None, *, sessions=False):
        self.workshop = Workshop(traces)
        self.authority = authority
        self._sessions = sessions
        # While it is held, nobody else is given this port, even when the server is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self._port = self._reservation.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self._port}"
        self.url = f"{self.origin}/mcp"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._reservation.close()

    def start(self):
        self._app = self.workshop.server().streamable_http_app(**self._guard())
        config = uvicorn.Config(self._handle, port=self._port, interface="asgi3", log_config=None, ws="none")
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started)

    def stop(self):
        """Drops its connections, as a crash would."""
        self._server.should_exit = True
        while self._thread.is_alive():
            for connection in list(self._server.server_state.connections):
                connection.loop.call_soon_threadsafe(connection.transport.abort)
            self._thread.join(0.02)

    async def _handle(self, scope, receive, send):
        version = dict(scope.get("headers", ())).get(b"mcp-protocol-version", b"")
        app = Response(status_code=400) if self._sessions and version >= b"2026" else self._app
        await app(scope, receive, send)

    def _guard(self):
        if self.authority is None:
            return {}
        settings = AuthSettings(
            issuer_url=self.origin,
            resource_server_url=self.url,
            validate_token_resource=True,
            client_registration_options=ClientRegistrationOptions(enabled=self.authority.registers),
        )
        verifier = ProviderTokenVerifier(self.authority)
        return {"auth": settings, "auth_server_provider": self.authority, "token_verifier": verifier}
