import os

import pytest

from tests.support.aides import Aides
from tests.support.hub import Hub


@pytest.fixture
def aides():
    with Aides() as aides:
        yield aides


@pytest.fixture
def hub():
    with Hub() as hub:
        yield hub


@pytest.fixture
async def make(aides, hub, tmp_path):
    """Calls a factory with variables that lead to `aides` and `hub`, and closes what it made."""
    usual = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "OPENAI_BASE_URL": aides.url,
        "OPENAI_API_KEY": aides.key,
        "HF_ENDPOINT": hub.origin,
        "HF_HOME": str(tmp_path / "hub-home"),
        "no_proxy": "127.0.0.1",
    }
    made = []

    def make(factory, name="openai:small", environ=None, **options):
        made.append(factory(name, usual | (environ or {}), tmp_path / "cache", **options))
        return made[-1]

    yield make
    for each in made:
        await each.close()
