"""A failure has the right code, says what to fix and holds no secret."""

import json
import traceback
from base64 import b64encode

import pytest

from tests.support.calls import ask, failure
from tests.support.provider import Provider, Refuse, Whole
from turnkeep.models.contract import ModelError
from turnkeep.models.providers import PROVIDERS


async def test_a_wrong_key_names_its_variable_and_is_not_echoed(open_models):
    error = await failure(open_models(environ={"OPENAI_API_KEY": "sk-wrong-0123456789"}))
    assert error.code == "model_unauthorized"
    assert "OPENAI_API_KEY" in error.message
    assert "0123456789" not in "".join(traceback.format_exception(error))


async def test_a_key_that_is_echoed_where_the_quote_ends_does_not_leak_its_start(models, provider):
    provider.script(Refuse(400, "a" * 385 + provider.key))
    assert provider.key[:10] not in (await failure(models)).message


async def test_a_server_of_ones_own_needs_no_key(open_models, provider):
    models = open_models(environ={"OPENAI_API_KEY": ""})
    assert "Set OPENAI_API_KEY" in (await failure(models)).message

    provider.key = None
    await ask(models)
    assert "Authorization" not in provider.visits[-1][1]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OPENAI_API_KEY", "sk-a\nb"),
        ("OPENAI_API_KEY", "sk-…"),
        ("OPENAI_BASE_URL", "localhost:8000"),
        ("OPENAI_BASE_URL", "http://[bad"),
    ],
)
async def test_a_mistyped_variable_is_named(open_models, variable, value):
    assert variable in (await failure(open_models(environ={variable: value}))).message


async def test_credentials_in_the_address_are_sent_but_never_shown(open_models, provider):
    address = f"http://ann:hunter%402@127.0.0.1:{provider.port}/v1?token=query-secret"
    error = await failure(open_models(environ={"OPENAI_BASE_URL": address}))
    login = b64encode(b"ann:hunter@2").decode()
    assert provider.visits[0][1]["Authorization"] == f"Basic {login}"
    assert login not in error.message


@pytest.mark.parametrize(("model", "advice"), [("openai:a", "OPENAI_BASE_URL"), ("ollama:a", "ollama serve")])
async def test_an_unreachable_server_is_named_without_its_password(open_models, closed_port, model, advice):
    address = f"http://ann:hunter2@127.0.0.1:{closed_port}/v1"
    error = await failure(open_models(model, {"OPENAI_BASE_URL": address, "OLLAMA_BASE_URL": address}))
    assert error.code == "model_unreachable"
    assert f"http://127.0.0.1:{closed_port}/v1" in error.message
    assert advice in error.message
    assert "hunter2" not in error.message


async def test_a_missing_ollama_model_says_how_to_pull_it(models, provider):
    provider.script(Refuse(404, "model 'qwen3:8b' not found"))
    assert "`ollama pull qwen3:8b`" in (await failure(models, model="ollama:qwen3:8b")).message


async def test_a_base_url_without_v1_is_told_from_a_missing_model(open_models, provider):
    error = await failure(open_models(environ={"OPENAI_BASE_URL": provider.origin}))
    assert "Check OPENAI_BASE_URL. It usually ends in /v1." in error.message


async def test_a_redirect_is_not_followed(models, provider):
    with Provider() as elsewhere:
        provider.script(Whole("", 307, headers={"Location": f"{elsewhere.url}/chat/completions?key=abc"}))
        error = await failure(models)
        assert elsewhere.visits == []
    assert f"redirects to {elsewhere.url}/chat/completions," in error.message
    assert not error.retryable


@pytest.mark.parametrize(("status", "words"), [(502, "It said: Bad Gateway"), (200, "is a web page")])
async def test_a_web_page_is_not_poured_into_the_message(models, provider, status, words):
    provider.script(Whole("<html><title>Bad Gateway</title>" + "<p>x</p>" * 50_000, status, "text/html"))
    error = await failure(models)
    assert words in error.message
    assert "<" not in error.message


@pytest.mark.parametrize(
    "wording",
    [
        "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
        "Your input exceeds the context window of this model.",
        "prompt is too long: 213462 tokens > 200000 maximum",
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
        "Please reduce the length of the messages or completion.",
        "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "Input is too long for requested model.",
        "Input tokens exceed the configured limit of 272000 tokens.",
        "Your request exceeded model token limit: 262144",
        "invalid params, context window exceeds limit",
    ],
)
async def test_overflow_is_known_in_every_wording(models, provider, wording):
    provider.script(Refuse(400, wording))
    assert (await failure(models)).code == "context_overflow"


@pytest.mark.parametrize(
    ("status", "body", "code"),
    [
        (429, {"error": {"message": "Too many tokens per minute"}}, "model_rate_limited"),
        (429, {"error": {"message": "Over quota", "code": "insufficient_quota"}}, "model_out_of_credit"),
        (402, {"error": "Insufficient Balance"}, "model_out_of_credit"),
        (400, [{"error": {"message": "API key not valid."}}], "model_unauthorized"),
        (400, {"error": {"message": "a/b is not a valid model ID"}}, "model_not_found"),
        (403, {"error": {"message": "Your input was flagged"}}, "model_refused"),
        (422, {"detail": [{"loc": ["body", "x"], "msg": "Field required"}]}, "model_refused"),
        (413, None, "context_overflow"),
        (504, "", "model_timeout"),
        (529, {"message": "Overloaded \x00\ud83d"}, "model_unavailable"),
        (200, {"error": {"message": "No such model", "code": 404}}, "model_not_found"),
        (200, {"status": "ok"}, "model_unavailable"),
    ],
)
async def test_each_refusal_gets_its_code(models, provider, status, body, code):
    provider.script(Whole(json.dumps(body), status))
    error = await failure(models)
    assert error.code == code
    assert error.message.isprintable()


async def test_a_remote_server_is_reached_through_the_proxy(open_models, provider):
    proxy = f"http://ann:pw@127.0.0.1:{provider.port}"
    heard = await ask(
        open_models(environ={"OPENAI_BASE_URL": "http://models.invalid/v1", "HTTP_PROXY": proxy})
    )
    headers = provider.visits[0][1]
    assert heard.text == "You said: hi"
    assert (headers["Host"], headers["Proxy-Authorization"]) == ("models.invalid", "Basic YW5uOnB3")


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]", "gpu.corp.invalid"])
def test_loopback_and_no_proxy_hosts_skip_the_proxy(host):
    environ = {
        "OPENAI_BASE_URL": f"http://{host}/v1",
        "http_proxy": "proxy:3128",
        "NO_PROXY": ".corp.invalid",
    }
    assert PROVIDERS["openai"].endpoint(environ).proxy is None


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("0.0.0.0", "http://localhost:11434/v1"),
        (":8080", "http://localhost:8080/v1"),
        ("gpu:8080", "http://gpu:8080/v1"),
        ("https://gpu/v1/", "https://gpu/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, address):
    assert PROVIDERS["ollama"].endpoint({"OLLAMA_HOST": host}).address == address


@pytest.mark.parametrize("prefix", sorted(PROVIDERS.keys() - {"ollama"}))
def test_a_hosted_provider_without_a_key_says_which_to_set(prefix):
    with pytest.raises(ModelError, match=f"Set {prefix.upper()}_API_KEY"):
        PROVIDERS[prefix].endpoint({})
