"""GGUF files, and the process that runs them."""

import asyncio
import signal

import aiohttp
import pytest

from tests.support.calls import Heard
from tests.support.local_models import answer, failure, host, is_running, prepared, until, worker_of
from tests.support.tiny_model import WINDOW, write_gguf
from turnkeep.domain.messages import AssistantMessage, Image, UserMessage
from turnkeep.models.contract import ModelError, Request

PICTURE = UserMessage("What is this?", (Image("image/png", b"\x89PNG"),))


@pytest.fixture
async def model(tiny, tmp_path):
    async with prepared(tiny, tmp_path) as model:
        yield model


@pytest.mark.parametrize(("asked", "allocated"), [(None, WINDOW), (1000, 1024), (WINDOW * 4, WINDOW)])
async def test_the_window_is_the_one_really_allocated(tiny, tmp_path, asked, allocated):
    async with prepared(tiny, tmp_path, asked) as model:
        assert await model.context_window() == allocated

        with pytest.raises(ModelError) as raised:
            await answer(model, "x" * allocated)
        assert raised.value.code == "context_overflow"

        reply = (await answer(model, "x" * (allocated - 100))).reply
        assert reply.finish_reason == "length"
        assert reply.usage.tokens_in + reply.usage.tokens_out <= allocated


async def test_a_small_model_that_never_stops_is_stopped_unless_more_is_asked_for(model):
    reply = (await answer(model, "hi")).reply
    assert (reply.finish_reason, reply.usage.tokens_out) == ("length", 2048)

    assert (await answer(model, "hi", max_output_tokens=2100)).reply.usage.tokens_out == 2100


@pytest.mark.parametrize("prompt_size", [1, 500_000], ids=["while writing", "while reading the prompt"])
async def test_cancelling_frees_the_model_from_a_call_that_would_outlast_the_test(tmp_path, prompt_size):
    window = 2**19
    path = await asyncio.to_thread(write_gguf, tmp_path, max_position_embeddings=window)
    endless = Request([UserMessage("x" * prompt_size)], max_output_tokens=window)
    heard = Heard()

    async with prepared(path, tmp_path, window) as model:
        call = asyncio.create_task(model.complete(endless, heard))
        await until(lambda: heard.times)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call

        assert (await answer(model, "hi", max_output_tokens=5)).text


async def test_an_image_is_refused_wherever_it_stands(model):
    assert not await model.sees()
    for messages in ([PICTURE], [PICTURE, AssistantMessage("A cat."), "hi"]):
        with pytest.raises(ModelError, match="cannot see images") as raised:
            await answer(model, *messages)
        assert (raised.value.code, raised.value.retryable) == ("model_blind", False)


async def test_llama_cpp_is_closed_to_other_accounts_and_web_pages(model, tiny):
    worker = await worker_of(tiny)
    (listener,) = [
        each for each in await asyncio.to_thread(worker.net_connections) if each.status == "LISTEN"
    ]
    assert listener.laddr.ip == "127.0.0.1"

    routes = [("GET", path) for path in ("/", "/index.html", "/props", "/slots", "/v1/models")]
    routes += [("POST", path) for path in ("/v1/chat/completions", "/completion", "/tokenize")]
    async with aiohttp.ClientSession(f"http://127.0.0.1:{listener.laddr.port}") as stranger:
        for method, path in routes:
            async with stranger.request(method, path, headers={"Origin": "https://page.example"}) as response:
                assert response.status in (401, 404), path
                assert not response.headers.get("Access-Control-Allow-Origin")


async def test_a_worker_that_was_killed_is_replaced(model, tiny):
    worker = await worker_of(tiny)
    worker.kill()
    await until(lambda: not worker.is_running())
    await asyncio.sleep(0.1)

    assert (await answer(model, "hi", max_output_tokens=5)).text


async def test_signals_meant_for_the_server_do_not_stop_the_worker(model, tiny):
    worker = await worker_of(tiny)
    worker.send_signal(signal.SIGINT)
    worker.send_signal(signal.SIGTERM)

    assert (await answer(model, "hi", max_output_tokens=5)).text
    assert await worker_of(tiny) == worker


async def test_the_worker_does_not_outlive_a_killed_server(tiny, tmp_path):
    async with host(tiny, tmp_path) as server:
        assert await server.stdout.readline() == b"ready\n"
        worker = await worker_of(tiny, server.pid)

    await until(lambda: not is_running(worker))


@pytest.mark.parametrize("name", ["models/missing.gguf", "/missing/model", "granite", "../owner/name"])
async def test_a_missing_file_is_not_looked_for_on_the_hub(hub, tmp_path, name):
    error = await failure(name, tmp_path)

    assert error.code == "model_not_found"
    assert "There is no file" in error.message
    assert hub.requests == []


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        pytest.param(lambda _: b"<html>Sign in</html>", "is not a GGUF file", id="a web page"),
        pytest.param(lambda whole: whole[:500], "incomplete or damaged", id="cut in its header"),
        pytest.param(lambda whole: whole[:-5000], "corrupted or incomplete", id="cut in its weights"),
        pytest.param(
            lambda whole: whole.replace(b"llama", b"other"), "unknown model architecture", id="too new"
        ),
        pytest.param(
            lambda whole: whole.replace(b"block_count\4\0\0\0\1\0", b"block_count\4\0\0\0\xff\xff"),
            "cannot load",
            id="fails an assertion",
        ),
    ],
)
async def test_a_bad_file_is_an_error_and_not_a_crash(tiny_bytes, tmp_path, capfd, damage, words):
    path = tmp_path / "bad.gguf"
    await asyncio.to_thread(path.write_bytes, damage(tiny_bytes))

    error = await failure(path, tmp_path)

    assert words in error.message
    assert not error.retryable
    assert await asyncio.to_thread(capfd.readouterr) == ("", "")


async def test_a_retry_after_closing_starts_no_new_worker(model):
    await model.close()

    with pytest.raises(ModelError, match="shut down"):
        await answer(model, "hi")
