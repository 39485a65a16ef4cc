import pytest

from tests.support.servers import ServerProcess, ServerThread

TOOLS = ["tests.support.tools"]


@pytest.fixture
def server(tmp_path, provider, database_url):
    with ServerThread(tmp_path / "data", provider, database_url=database_url, tools=TOOLS) as server:
        yield server.start()


@pytest.fixture
def process(tmp_path, provider, database_url):
    with ServerProcess(tmp_path / "data", provider, database_url=database_url, tools=TOOLS) as process:
        yield process


@pytest.fixture
def new_session(tmp_path):
    def new_session(client, **fields):
        return client.create_session(
            title="A test", context={"folder": str(tmp_path), "plan": "gold"}, **fields
        ).id

    yield new_session
    (tmp_path / "never").touch()


@pytest.fixture
def session(client, new_session):
    return new_session(client)


@pytest.fixture
def traces(tmp_path):
    """What the tools have done so far."""
    (tmp_path / "traces").touch()
    return lambda: (tmp_path / "traces").read_text().splitlines()
