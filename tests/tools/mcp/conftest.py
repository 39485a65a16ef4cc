import sys
from contextlib import ExitStack

import pytest

from tests.support import mcp_server
from tests.support.mcp_http import HttpWorkshop
from tests.support.provider import Call
from tests.support.reading import call_once


@pytest.fixture
def database_url(request):
    """SQLite, unless a test asks for "postgres"."""
    return request.getfixturevalue("postgres_url") if getattr(request, "param", None) == "postgres" else None


@pytest.fixture
def stdio(tmp_path):
    """The fields that add the workshop as a program."""
    return {"command": sys.executable, "args": ["-P", mcp_server.__file__, str(tmp_path / "traces")]}


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            HttpWorkshop(tmp_path / "traces", *arguments, **options)
        )


@pytest.fixture
def shop(serve, client):
    """The workshop over HTTP, added as `shop` and trusted."""
    shop = serve()
    client.add_mcp_server("shop", url=shop.url, trusted=True)
    return shop


@pytest.fixture
def ask(provider, new_session):
    """Have the model call one of the shop's tools in a new session. Returns the answer, ended or at a gate."""

    def ask(client, tool, **arguments):
        call = Call(f"shop_{tool}", arguments)
        return call_once(client, new_session(client), provider, call, mcp_servers=["shop"])

    return ask


@pytest.fixture
def use(ask):
    """The same, for a call that needs no gate. Returns the call with its result."""

    def use(client, tool, **arguments):
        turn = ask(client, tool, **arguments).turn
        assert turn.status == "completed"
        return turn.tool_calls[0]

    return use
