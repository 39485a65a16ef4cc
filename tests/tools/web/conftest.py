import pytest
from aiohttp import web

from tests.support.loopback import Loopback
from tests.support.provider import Call
from tests.support.reading import call_once


class Site(Loopback):
    """Answers each path with its handler, and keeps the requests."""

    def __init__(self):
        self.pages, self.requests = {}, []

    def serve(self, path, body=b"", content_type="text/html", status=200, **headers):
        async def answer(_):
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            data = body.encode() if isinstance(body, str) else body
            return web.Response(body=data, status=status, headers={"Content-Type": content_type, **named})

        self.pages[path] = answer
        return self.origin + path

    async def handle(self, request):
        self.requests.append(request)
        page = self.pages.get(request.path)
        return await page(request) if page else web.Response(status=404)


@pytest.fixture
def database_url():
    """The web tools keep nothing in the database."""


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other_site():
    with Site() as site:
        yield site


@pytest.fixture
def use(client, provider):
    """Has the model make one call in a new session, and returns that call."""

    def use(name, **arguments):
        session = client.create_session(title="A test").id
        turn = call_once(client, session, provider, Call(name, arguments)).turn
        assert turn.completion == "Done"
        return turn.tool_calls[0]

    return use
