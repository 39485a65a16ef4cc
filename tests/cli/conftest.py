from contextlib import ExitStack

import pytest

from tests.support.servers import provider_environment
from tests.support.terminal import Terminal
from turnkeep.folder import DataFolder


@pytest.fixture
def database_url():
    """The commands are the same on both databases."""


@pytest.fixture
def terminal(tmp_path, provider):
    """Starts a command in a terminal, on the data folder of the `process` fixture."""
    with ExitStack() as stack:

        def start(*arguments, env=(), cwd=tmp_path):
            settings = {"TURNKEEP_DATA_DIR": str(tmp_path / "data"), "TURNKEEP_AUTO_TITLES": "false"}
            environment = provider_environment(provider) | settings | {"TURNKEEP_MODEL": "openai:scripted"}
            return stack.enter_context(Terminal(*arguments, env=environment | dict(env), cwd=cwd))

        yield start


@pytest.fixture
def announced(server):
    """A server in this process that commands find through its data folder, which is quicker than a process."""
    with DataFolder(server.data_dir).announcing(server.url):
        yield server


@pytest.fixture
def chat(terminal):
    """Starts a chat, and waits until it takes input."""
    return lambda *arguments, **options: terminal("chat", *arguments, **options).shows(
        "/help", without=["Starting"]
    )
