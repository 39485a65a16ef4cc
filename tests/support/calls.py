"""Calls a model the way the engine does, and keeps what was heard."""

from turnkeep.domain.messages import UserMessage
from turnkeep.models.contract import Request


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


async def ask(models, *messages, model=None, **options):
    heard = Heard()
    request = Request(messages or [UserMessage("hi")], **options)
    heard.reply = await models.call(model or models.default, request, heard)
    return heard
