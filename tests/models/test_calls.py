"""Retries, the idle timeout and the limit on calls at once."""

import asyncio
import time
from email.utils import formatdate

import pytest

from tests.support.calls import ask, failure, until
from tests.support.provider import Cut, Hold, Pause, Raw, Reason, Refuse, chunk


async def test_a_broken_answer_is_discarded_and_asked_for_again(open_models, provider):
    provider.script("Hel", Cut())
    provider.script(Refuse(503))
    provider.script("Hello")
    heard = await ask(open_models(model_retries=2))
    assert (heard.discarded, heard.text) == (["Hel", ""], "Hello")


@pytest.mark.parametrize(("status", "calls"), [(503, 3), (400, 1), (401, 1)])
async def test_only_passing_faults_are_retried_and_not_for_ever(open_models, provider, status, calls):
    provider.respond = lambda body: [Refuse(status)]
    await failure(open_models(model_retries=2))
    assert len(provider.requests) == calls


@pytest.mark.parametrize("steps", [[], [" \n"], [Reason("Hm")]], ids=["nothing", "blank", "only reasoning"])
async def test_an_empty_answer_is_a_fault(open_models, provider, steps):
    provider.script(*steps)
    assert (await ask(open_models(model_retries=1))).text == "You said: hi"


@pytest.mark.parametrize("headers", [{"Retry-After": "0.2"}, {"Retry-After": "999", "retry-after-ms": "200"}])
async def test_the_wait_that_a_provider_asks_for_is_kept(open_models, provider, headers):
    provider.script(Refuse(429, headers=headers))
    started = time.monotonic()
    await ask(open_models(model_retries=1))
    assert time.monotonic() - started >= 0.19


@pytest.mark.parametrize("as_date", [False, True])
async def test_a_wait_of_hours_fails_at_once(open_models, provider, as_date):
    wait = formatdate(time.time() + 7200, usegmt=True) if as_date else "7200"
    provider.script(Refuse(429, headers={"Retry-After": wait}))
    error = await failure(open_models(model_retries=3))
    assert (error.code, error.retry_after) == ("model_rate_limited", pytest.approx(7200, abs=60))
    assert "asks for a wait" in error.message


@pytest.mark.parametrize("wait", ["soon", "-5", "nan", "Thu, 01 Jan 1970 00:00:00 GMT"])
async def test_a_senseless_wait_does_not_stop_the_retry(open_models, provider, wait):
    provider.script(Refuse(429, headers={"Retry-After": wait}))
    assert (await ask(open_models(model_retries=1))).text == "You said: hi"


@pytest.mark.parametrize("filler", [b": keep-alive\n\n", chunk({"content": ""}), chunk({"tool_calls": [{}]})])
async def test_keep_alives_do_not_hold_off_the_idle_timeout(open_models, provider, filler):
    provider.script("Hel", *[Raw(filler), Pause(0.01)] * 10_000)
    assert (await failure(open_models(model_idle_timeout=0.1))).code == "model_timeout"
    await until(lambda: provider.active == 0)


async def test_a_server_that_never_answers_times_out(open_models, provider):
    provider.script(Hold())
    assert "TURNKEEP_MODEL_IDLE_TIMEOUT" in (await failure(open_models(model_idle_timeout=0.05))).message


async def test_progress_holds_off_the_idle_timeout_and_waiting_for_a_slot_is_not_idling(
    open_models, provider
):
    models = open_models(model_idle_timeout=1, model_concurrency=1)
    arguments = Raw(chunk({"tool_calls": [{"function": {"name": "look", "arguments": " "}}]}))
    provider.script(*[arguments, Pause(0.05)] * 24)
    slow, waiting = await asyncio.gather(ask(models), ask(models))
    assert (slow.reply.finish_reason, waiting.text) == ("tool_calls", "You said: hi")


async def test_cancelling_a_call_hangs_up_and_frees_its_slot(open_models, provider):
    models = open_models(model_concurrency=1)
    provider.script("Hel", hold := Hold())
    first = asyncio.create_task(ask(models))
    second = asyncio.create_task(ask(models))
    await until(hold.reached.is_set)

    await ask(models, model="deepseek:has-its-own-slots")
    assert len(provider.requests) == 2

    first.cancel()
    await until(hold.abandoned.is_set)
    assert (await second).text == "You said: hi"


async def test_a_call_that_backs_off_holds_no_slot(open_models, provider):
    models = open_models(model_concurrency=1, model_retries=1)
    provider.script(Refuse(429, headers={"Retry-After": "100"}))
    backing_off = asyncio.create_task(ask(models))
    await until(lambda: provider.requests)

    await ask(models)
    assert backing_off.cancel()


async def test_more_than_a_hundred_calls_stream_at_once(models, provider):
    hold = Hold()
    provider.respond = lambda body: ["Hel", hold, "lo"]
    answers = asyncio.gather(*(ask(models) for _ in range(120)))
    await until(lambda: provider.active == 120)
    hold.release()
    assert {heard.text for heard in await answers} == {"Hello"}
