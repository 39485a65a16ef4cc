"""What is sent to a chat-completions server, and how that bends to one that objects."""

import pytest

from tests.support.calls import ask, failure
from tests.support.provider import Call, Raw, Reason, Refuse, chunk
from turnkeep.domain.messages import AssistantMessage, Image, UserMessage
from turnkeep.models.contract import ToolSpec

LOOK = ToolSpec("look", "Looks.", {"type": "object", "properties": {}})
PICTURE = UserMessage("What is it?", (Image("image/png", b"png"),))


async def test_a_prompt_of_three_lines_with_a_tab_is_sent_unchanged(models, provider):
    prompt = " one\n\ttwo\r\nthree 你好 "
    await ask(models, UserMessage(prompt), instructions="Be brief.", tools=[LOOK], max_output_tokens=50)
    function = {"name": "look", "description": "Looks.", "parameters": LOOK.parameters}
    assert provider.requests == [
        {
            "model": "scripted",
            "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": prompt}],
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_tokens": 50,
            "tools": [{"type": "function", "function": function}],
        }
    ]


async def test_a_large_image_is_sent_as_a_data_url(models, provider):
    await ask(models, UserMessage("", (Image("image/png", b"png" * 1_000_000),)))
    [part] = provider.requests[0]["messages"][0]["content"]
    assert part["image_url"]["url"] == "data:image/png;base64," + "cG5n" * 1_000_000


@pytest.mark.parametrize(
    ("model", "effort", "name", "value"),
    [
        ("openai:a", "high", "reasoning_effort", "high"),
        ("openrouter:a", "low", "reasoning", {"effort": "low"}),
        ("deepseek:a", "none", "thinking", {"type": "disabled"}),
        ("ollama:a", "xhigh", "reasoning_effort", "high"),
    ],
)
async def test_effort_is_sent_in_each_providers_words(models, provider, model, effort, name, value):
    await ask(models, model=model, reasoning_effort=effort)
    assert provider.requests[0][name] == value


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_goes_back_with_its_call_after_a_restart(open_models, provider, field):
    provider.script(Raw(chunk({field: "I should look."})), Call("look"))
    first = await ask(open_models())
    await ask(open_models(), *first.history())
    assert provider.requests[1]["messages"][1][field] == "I should look."


async def test_deepseek_gets_reasoning_with_every_answer(models, provider):
    await ask(models, UserMessage("a"), AssistantMessage("b"), UserMessage("c"), model="deepseek:a")
    assert provider.requests[0]["messages"][1]["reasoning_content"] == ""


async def test_signatures_go_back_whole_and_only_to_the_model_that_made_them(models, provider):
    block = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "sealed"}
    details = [
        block | {"text": "I "},
        block | {"text": "see"},
        block | {"text": "", "signature": "s"},
        sealed,
    ]
    signed = {"function": {"name": "look"}, "extra_content": {"google": {"thought_signature": "t"}}}
    provider.script(
        *(Raw(chunk({"reasoning_details": [detail]})) for detail in details),
        Raw(chunk({"tool_calls": [signed]})),
    )
    history = (await ask(models)).history()

    await ask(models, *history)
    await ask(models, *history, model="openai:other")
    same, other = (request["messages"][1] for request in provider.requests[1:])
    assert same["reasoning_details"] == [block | {"text": "I see", "signature": "s"}, sealed]
    assert same["tool_calls"][0]["extra_content"] == signed["extra_content"]
    assert "reasoning_details" not in other
    assert "extra_content" not in other["tool_calls"][0]


async def test_a_call_with_broken_arguments_does_not_poison_the_history(models, provider):
    provider.script(Call("look", '{"path": '))
    first = await ask(models)
    await ask(models, *first.history())
    assert first.reply.tool_calls[0].arguments == '{"path":'
    assert provider.requests[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    ("name", "objection"),
    [
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("reasoning_effort", "Unsupported parameter: 'reasoning_effort' is not supported with this model."),
        ("reasoning_effort", '"gemma3" does not support thinking'),
        ("max_tokens", "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        ("tools", "gemma3:latest does not support tools"),
        ("reasoning_content", "messages.1: property 'reasoning_content' is unsupported"),
    ],
)
async def test_what_a_server_objects_to_is_left_out_from_then_on(models, provider, name, objection):
    provider.script(Reason("Hm"), Call("look"))
    history = [*(await ask(models)).history(), PICTURE]
    provider.requests.clear()
    provider.respond = lambda body: [Refuse(400, objection) if f"'{name}'" in str(body) else "Fine."]

    for _ in range(2):
        heard = await ask(models, *history, tools=[LOOK], reasoning_effort="low", max_output_tokens=9)
        assert heard.text == "Fine."
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    "refusal",
    [
        Refuse(400, "messages[3]: unknown variant `image_url`, expected `text`"),
        Refuse(404, "No endpoints found that support image input"),
        Refuse(500, "image input is not supported - hint: you may need to provide the mmproj"),
    ],
)
async def test_a_model_that_refuses_an_image_is_known_to_be_blind_from_then_on(models, provider, refusal):
    model = await models.get(models.default)
    assert await model.sees()

    provider.script(refusal)
    assert (await failure(models, PICTURE)).code == "model_blind"
    assert not await model.sees()
    assert (await failure(models, PICTURE, reasoning_effort="low")).code == "model_blind"
    assert len(provider.requests) == 1
    assert (await ask(models)).text


@pytest.mark.parametrize(
    ("message", "objection"),
    [
        (PICTURE, "This model does not support image format bmp"),
        (UserMessage("hi"), "This model does not support images"),
    ],
)
async def test_other_refusals_do_not_make_a_model_blind(models, provider, message, objection):
    provider.script(Refuse(400, objection))
    assert (await failure(models, message)).code == "model_refused"
    assert await (await models.get(models.default)).sees()


async def test_a_server_that_wants_reasoning_on_every_answer_gets_it(models, provider):
    provider.script(
        Refuse(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    )
    await ask(models, UserMessage("a"), AssistantMessage("b", "Hm"), UserMessage("c"))
    assert provider.requests[1]["messages"][1]["reasoning_content"] == "Hm"


async def test_an_adjustment_that_does_not_help_is_not_kept(models, provider):
    for _ in range(2):
        provider.script(Refuse(400, "Bad request near stream_options"))
    assert (await failure(models)).code == "model_refused"
    await ask(models)
    assert ["stream_options" in request for request in provider.requests] == [True, False, True]
