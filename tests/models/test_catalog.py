"""Which names stand for a model, who may use them, and what is kept for each."""

import asyncio
import subprocess
import sys

import pytest

from tests.support.calls import ask, failure, until
from tests.support.provider import Hold
from turnkeep.domain.errors import ForbiddenError, InvalidError, SetupError
from turnkeep.models import catalog, remote
from turnkeep.models.shared import Shared


@pytest.mark.parametrize(
    "name", ["gpt-5", "openai:", "openai: a", "nowhere:a", "openai:a\x00", "openai:\ud83d"]
)
async def test_a_bad_name_is_refused_everywhere(open_models, name):
    with pytest.raises(SetupError):
        open_models(name)
    with pytest.raises(InvalidError):
        open_models().check(name, operator=True)
    assert (await failure(open_models(), model=name)).code == "model_not_found"


@pytest.mark.parametrize(
    ("default", "patterns", "allowed", "refused"),
    [
        ("openai:a", [], "openai:b", "deepseek:a"),
        ("local:a", [], "local:a", "local:/etc/passwd"),
        ("local:a", ["ollama:qwen*"], "ollama:qwen3:8b", "ollama:gemma3"),
        ("local:a", ["anthropic:a[1m]"], "anthropic:a[1m]", "anthropic:b"),
    ],
)
async def test_a_member_names_only_what_the_operator_opened(open_models, default, patterns, allowed, refused):
    models = open_models(default, models=patterns)
    models.check(allowed, operator=False)
    models.check(refused, operator=True)
    with pytest.raises(ForbiddenError) as raised:
        models.check(refused, operator=False)
    assert raised.value.code == "model_not_allowed"


async def test_available_lists_what_a_member_may_pick(open_models, provider):
    provider.pages["/v1/models"] = {"data": [{"id": "qwen3"}, {"id": "gemma3"}, {"id": ""}, 7]}
    models = open_models(models=["deepseek:chat", "ollama:qwen*"])
    expected = ["openai:scripted", "deepseek:chat", "ollama:qwen3", "openai:gemma3", "openai:qwen3"]
    assert await models.available() == expected


async def test_a_key_in_the_environment_sends_nothing_by_itself(open_models, provider):
    assert await open_models("local:a", models=["*"]).available() == ["local:a"]
    assert provider.visits == []


async def test_a_provider_that_hangs_or_lacks_a_key_is_left_out(open_models, provider, monkeypatch):
    monkeypatch.setattr(remote, "LISTING_SECONDS", 0.05)
    provider.pages["/v1/models"] = Hold()
    assert await open_models(models=["anthropic:*"]).available() == ["openai:scripted"]


async def test_made_up_names_push_out_old_models_without_disturbing_their_calls(models, provider):
    provider.script("Hel", hold := Hold(), "lo")
    first = await models.get(models.default)
    assert await models.get(models.default) is first
    running = asyncio.create_task(ask(models))
    await until(hold.reached.is_set)

    for number in range(catalog.REMOTE_MODELS_KEPT):
        await models.get(f"openai:made-up-{number}")
    assert await models.get(models.default) is not first
    hold.release()
    assert (await running).text == "Hello"


async def test_a_local_model_that_cannot_load_fails_each_time_it_is_asked_for(models, tmp_path):
    for _ in range(2):
        assert (await failure(models, model=f"local:{tmp_path}/missing.gguf")).code == "model_not_found"


async def test_shared_work_outlives_a_cancelled_caller_and_is_tried_again_after_a_failure():
    outcomes = asyncio.Queue()

    async def work():
        return 1 / await outcomes.get()

    shared = Shared(work)
    leaving, staying = asyncio.create_task(shared.result()), asyncio.create_task(shared.result())
    await asyncio.sleep(0)
    leaving.cancel()
    for divisor in (0, 2, 4):
        outcomes.put_nowait(divisor)

    with pytest.raises(ZeroDivisionError):
        await staying
    assert [await shared.result(), await shared.result()] == [0.5, 0.5]


def test_the_catalog_imports_no_heavy_library():
    script = "import sys, turnkeep.models.catalog; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic_ai", "anthropic", "genai_prices", "xllamacpp", "numpy"} & set(loaded)
