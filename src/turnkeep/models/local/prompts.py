"""Makes a request fit for llama.cpp: text that stays text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from turnkeep.domain.messages import AssistantMessage, Message, ToolCall
from turnkeep.domain.text import storable
from turnkeep.models.contract import Request

_ZERO_WIDTH_SPACE = "\u200b"


class Escaper:
    """Keeps text from being read as the control tokens that mark who speaks.

    llama.cpp looks for them in the whole prompt, so `<|end_of_text|>` in a document would end its message.
    """

    def __init__(self, control_tokens: Sequence[str]) -> None:
        self._tokens_by_opening: dict[str, list[str]] = {}
        for token in control_tokens:
            self._tokens_by_opening.setdefault(token[:2], []).append(token)

    def text(self, text: str) -> str:
        for opening, tokens in self._tokens_by_opening.items():
            if opening in text:
                for token in tokens:
                    text = text.replace(token, token[0] + _ZERO_WIDTH_SPACE + token[1:])
        return text

    def request(self, request: Request) -> Request:
        return replace(
            request,
            instructions=self.text(request.instructions),
            messages=[self._message(message) for message in request.messages],
            tools=[
                replace(
                    tool, description=self.text(tool.description), parameters=self._value(tool.parameters)
                )
                for tool in request.tools
            ],
        )

    def _message(self, message: Message) -> Message:
        text = self.text(message.text)
        if isinstance(message, AssistantMessage):
            calls = tuple(map(self._call, message.tool_calls))
            return replace(message, text=text, reasoning=self.text(message.reasoning), tool_calls=calls)
        return replace(message, text=text)

    def _call(self, call: ToolCall) -> ToolCall:
        # llama.cpp decodes the arguments for the chat template, and fails the whole request if it cannot.
        try:
            arguments = json.dumps(
                self._value(json.loads(call.arguments)), ensure_ascii=False, allow_nan=False
            )
        except (ValueError, RecursionError):
            arguments = "{}"
        return replace(call, name=self.text(call.name), arguments=storable(arguments))

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self._value(key): self._value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._value(item) for item in value]
        return value
