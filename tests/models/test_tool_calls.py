"""Tool calls come out whole and apart, however a server cuts and labels their pieces."""

import pytest

from tests.support.calls import ask, failure
from tests.support.provider import Call, Raw, chunk
from turnkeep.domain.messages import ToolCall

A, B = '{"a": 1}', '{"b": 2}'


def piece(name=None, arguments=None, **labels):
    return Raw(chunk({"tool_calls": [{**labels, "function": {"name": name, "arguments": arguments}}]}))


TWO_CALLS = {
    "no index": [piece("f", A[:3], id="x"), piece(None, A[3:]), piece("f", "", id="y"), piece(None, B)],
    "no index or id": [piece("f", A), piece("f", B)],
    "no index or id, name first": [piece("f"), piece(None, A), piece("f"), piece(None, B)],
    "index always 0": [piece("f", A, index=0, id="x"), piece("f", B, index=0, id="y")],
    "index always 0, no id": [piece("f", A, index=0), piece("f", B, index=0)],
    "one id for both": [piece("f", A, index=0, id="x"), piece("f", B, index=1, id="x")],
    "interleaved": [
        piece("f", A[:3], index=1, id="x"),
        piece("f", B[:3], index=2, id="y"),
        piece(None, A[3:], index=1),
        piece(None, B[3:], index=2),
    ],
    "interleaved by id": [
        piece("f", A[:3], id="x"),
        piece("f", B[:3], id="y"),
        piece(None, A[3:], id="x"),
        piece(None, B[3:], id="y"),
    ],
    "objects": [piece("f", {"a": 1}, index=0), piece("f", {"b": 2}, index=1)],
}
ONE_CALL = {
    "name on every piece": [piece("look", A[:3], index=0, id="x"), piece("look", A[3:], index=0, id="x")],
    "new id on every piece": [piece("look", A[:3], index=0, id="x"), piece("look", A[3:], index=0, id="y")],
    "empty labels": [piece("look", A[:3], index=0, id="x"), piece("", A[3:], index=0, id="")],
    "new index on every piece": [piece("look", A[:3], index=0), piece(None, A[3:], index=1)],
    "name in pieces": [piece("lo", index=0), piece("ok", index=0), piece(None, A, index=0)],
    "name last": [piece(None, A, index=0, id="x"), piece("look", index=0)],
    "placeholder first": [piece("look", "{}", index=0, id="x"), piece(None, A, index=0)],
    "repeated at the end": [piece("look", A, index=0, id="x"), piece("look", A, index=0, id="x")],
    "empty piece last": [piece("look", A, index=0), piece(index=1)],
}


@pytest.mark.parametrize("steps", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_two_calls_stay_apart(models, provider, steps):
    provider.script(*steps)
    reply = (await ask(models)).reply
    assert reply.finish_reason == "tool_calls"
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("f", A), ("f", B)]
    assert len({call.id for call in reply.tool_calls} - {""}) == 2


@pytest.mark.parametrize("steps", ONE_CALL.values(), ids=ONE_CALL)
async def test_one_call_stays_whole(models, provider, steps):
    provider.script(*steps)
    calls = (await ask(models)).reply.tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("look", A)]


async def test_a_nested_object_does_not_start_another_call(models, provider):
    provider.script(piece("f", '{"a": [{},'), piece(None, '{"b": 2}'), piece(None, "]}"))
    assert [call.arguments for call in (await ask(models)).reply.tool_calls] == ['{"a": [{},{"b": 2}]}']


async def test_arguments_are_storable_and_never_empty(models, provider):
    provider.script(Call("f", "", id="x"), Call("g", '{"a": "\x00\ud83d"}', id="y"))
    calls = (await ask(models)).reply.tool_calls
    assert calls == (ToolCall("x", "f", "{}"), ToolCall("y", "g", '{"a": "\ufffd\ufffd"}'))


async def test_an_id_from_earlier_in_the_conversation_is_not_used_again(models, provider):
    provider.respond = lambda body: [Call("f", id="call_0")]
    first = await ask(models)
    second = await ask(models, *first.history())
    assert first.reply.tool_calls[0].id == "call_0" != second.reply.tool_calls[0].id


async def test_a_call_with_no_name_is_the_providers_fault(models, provider):
    provider.script(piece(None, A, index=0))
    assert (await failure(models)).retryable
