"""Calls a model the way the engine does, and keeps what was heard."""

import asyncio

import pytest

from turnkeep.domain.messages import AssistantMessage, ToolResult, UserMessage
from turnkeep.models.contract import ModelError, Request


class Heard:
    def __init__(self):
        self.reasoning = ""
        self.text = ""
        self.times = 0
        self.discarded = []
        self.reply = None

    def hear(self, reasoning, text):
        self.reasoning += reasoning
        self.text += text
        self.times += 1

    async def restart(self):
        self.discarded.append(self.text)
        self.reasoning = self.text = ""

    def history(self):
        """The conversation once each of this answer's tool calls has returned."""
        calls = self.reply.tool_calls
        answer = AssistantMessage(self.text, self.reasoning, calls, self.reply.provider_state)
        return [UserMessage("hi"), answer, *(ToolResult(call.id, call.name, "done") for call in calls)]


async def ask(models, *messages, model=None, **options):
    heard = Heard()
    request = Request(messages or [UserMessage("hi")], **options)
    heard.reply = await models.call(model or models.default, request, heard)
    return heard


async def failure(models, *messages, **options):
    with pytest.raises(ModelError) as raised:
        await ask(models, *messages, **options)
    return raised.value


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():  # noqa: ASYNC110 - the condition changes in another thread
            await asyncio.sleep(0.005)
