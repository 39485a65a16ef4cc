import pytest

from tests.support.hub import Hub
from tests.support.tiny_model import write_gguf


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return write_gguf(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny_bytes(tiny):
    return tiny.read_bytes()


@pytest.fixture
def hub(monkeypatch, tmp_path_factory):
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.origin)
        monkeypatch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub-home")))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        yield hub
