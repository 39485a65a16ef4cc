"""A model's window is the one that its server really runs it with."""

import asyncio

import pytest

from tests.support.calls import failure
from tests.support.provider import Hold, Provider, Whole
from turnkeep.domain.messages import UserMessage
from turnkeep.models import windows


class Ollama(Provider):
    """Lists a model's window only once it is loaded."""

    def __init__(self):
        super().__init__()
        self.loads_with = {"context_length": 8192}
        self.pages |= {
            "/api/ps": {"models": []},
            "/api/generate": {"done": True, "done_reason": "load"},
            "/api/show": {"model_info": {"general.architecture": "qwen3", "qwen3.context_length": 262144}},
        }

    async def handle(self, request):
        if request.path == "/api/generate":
            self.pages["/api/ps"] = {"models": [{"name": "qwen3:latest", **self.loads_with}]}
        return await super().handle(request)


async def window(models):
    return await (await models.get(models.default)).context_window()


def listing(**fields):
    return {"data": [{"id": "other", "max_model_len": 999}, {"id": "a/b", **fields}]}


@pytest.mark.parametrize(
    ("model", "pages"),
    [
        ("openai:a/b", {"/v1/models": listing(max_model_len=6000)}),
        ("openai:a/b", {"/v1/models": listing(meta={"n_ctx": 6000, "n_ctx_train": 40960})}),
        ("openai:a/b", {"/props": {"default_generation_settings": {"n_ctx": 6000}}}),
        (
            "openai:a/b",
            {"/api/v0/models": listing(state="loaded", loaded_context_length=6000, max_context_length=9000)},
        ),
        (
            "openrouter:a/b:nitro",
            {"/v1/models": listing(context_length=9000, top_provider={"context_length": 6000})},
        ),
    ],
    ids=["vllm", "llama.cpp listing", "llama.cpp props", "lm studio", "openrouter"],
)
async def test_a_server_is_asked_for_its_window(open_models, provider, model, pages):
    provider.pages |= pages
    assert await window(open_models(model)) == 6000


async def test_the_setting_wins_and_nothing_is_asked(open_models, provider):
    assert await window(open_models(context_window=2000)) == 2000
    assert provider.visits == []


async def test_a_public_model_has_its_published_window(open_models):
    assert await window(open_models("openai:gpt-4")) == 8192


@pytest.mark.parametrize(
    "page",
    [Hold(), Whole("<html>"), Whole("{}", 500), {"data": 3, "models": "x"}, listing(max_model_len=0), [None]],
    ids=["hangs", "html", "fails", "wrong types", "zero", "list"],
)
async def test_a_useless_probe_gives_the_default_and_is_not_repeated(
    open_models, provider, monkeypatch, page
):
    monkeypatch.setattr(windows, "PROBE_SECONDS", 0.2)
    provider.pages = dict.fromkeys(["/v1/models", "/api/ps", "/props", "/api/v0/models"], page)
    models = open_models("openai:a/b")
    assert await asyncio.gather(window(models), window(models)) == [windows.DEFAULT_WINDOW] * 2
    await window(models)
    assert len(provider.visits) <= len(provider.pages)


async def test_an_overflow_teaches_the_real_window(models, provider):
    provider.window = 1000
    assert await window(models) == windows.DEFAULT_WINDOW
    assert (await failure(models, UserMessage("word " * 1000))).code == "context_overflow"
    assert await window(models) == 1000


class TestOllama:
    @pytest.fixture
    def provider(self):
        with Ollama() as ollama:
            yield ollama

    @pytest.mark.parametrize("model", ["ollama:qwen3", "openai:qwen3"])
    async def test_the_window_is_the_loaded_one_and_not_the_trained_one(self, open_models, model):
        assert await window(open_models(model)) == 8192

    async def test_a_restart_with_a_smaller_window_is_noticed(self, open_models, provider, monkeypatch):
        monkeypatch.setattr(windows, "DESKTOP_LIFETIME", 0)
        models = open_models("ollama:qwen3")
        await window(models)
        provider.pages["/api/ps"], provider.loads_with = {"models": []}, {"context_length": 2048}
        assert await window(models) == 2048

    @pytest.mark.parametrize(("parameters", "size"), [("top_k 20\nnum_ctx   16384", 16384), ("", 4096)])
    async def test_an_old_release_is_judged_by_its_modelfile(self, open_models, provider, parameters, size):
        provider.loads_with = {}
        provider.pages["/api/show"]["parameters"] = parameters
        assert await window(open_models("ollama:qwen3")) == size

    async def test_one_that_will_not_say_is_taken_to_have_a_small_window(self, open_models, provider):
        provider.pages = {"/v1/models": {"data": [{"id": "qwen3:latest", "owned_by": "library"}]}}
        assert await window(open_models("openai:qwen3")) == 4096

    async def test_a_cloud_model_has_its_whole_window(self, open_models):
        assert await window(open_models("ollama:qwen3:cloud")) == 262144
