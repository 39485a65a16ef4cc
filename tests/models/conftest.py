import socket

import pytest

from turnkeep.models import calls
from turnkeep.models.catalog import Models
from turnkeep.settings import Settings


@pytest.fixture
def closed_port():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
async def open_models(provider, monkeypatch, tmp_path):
    """Makes catalogs in which every chat-completions prefix leads to `provider`. Retries are off."""
    monkeypatch.setattr(calls, "FIRST_BACKOFF_SECONDS", 0.001)
    opened = []

    def open_models(model="openai:scripted", environ=None, **settings):
        variables = {}
        for name in ("OPENAI", "OLLAMA", "OPENROUTER", "DEEPSEEK"):
            variables |= {f"{name}_BASE_URL": provider.url, f"{name}_API_KEY": provider.key or ""}
        settings = {
            "model": model,
            "model_retries": 0,
            "data_dir": tmp_path,
            "cache_dir": tmp_path,
        } | settings
        opened.append(Models(Settings.model_construct(**settings), variables | (environ or {})))
        return opened[-1]

    yield open_models
    for models in opened:
        await models.close()


@pytest.fixture
def models(open_models):
    return open_models()
