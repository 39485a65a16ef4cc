import pytest

from tests.support.provider import Provider
from tests.support.servers import ServerThread


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "turnkeep.toml"
    path.write_text('# Our settings\nmodel = "openai:scripted"  # cheap\nmodel_retries = 0\n')
    return path


@pytest.fixture
def server(tmp_path, provider, config):
    """One whose model is chosen by its file, and not by a flag."""
    with ServerThread(tmp_path / "data", provider, config=config, model=None) as server:
        yield server.start()


@pytest.fixture
def edit(client):
    return lambda **patch: client.update_config(patch, etag=client.get_config().etag)


@pytest.fixture
def other():
    """A second model service, which no variable names."""
    with Provider() as other:
        other.key = "sk-other-51c8e0d7a2b94f63"
        other.setting = {"kind": "openai", "base_url": other.url, "key": other.key}
        yield other
