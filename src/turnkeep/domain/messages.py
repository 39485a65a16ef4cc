"""A conversation as a model reads it, in no provider's dialect."""

import json
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from pydantic_core import from_json

ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh"]
FinishReason = Literal["stop", "length", "tool_calls", "content_filter"]
CallStatus = Literal["ok", "error", "denied", "interrupted"]


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    data: bytes


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be invalid."""


def parse_arguments(text: str) -> dict[str, Any] | str:
    """A call's arguments as an object, or as they were written if they are not one."""
    try:
        value = from_json(text, allow_inf_nan=False)
        # A number such as 1e999 is read as infinity, which is not JSON.
        json.dumps(value, allow_nan=False)
    except ValueError:
        return text
    return value if isinstance(value, dict) else text


@dataclass(frozen=True, slots=True)
class UserMessage:
    text: str
    images: tuple[Image, ...] = ()
    pictures: tuple[UUID, ...] = ()
    """Attachments that become `images` if the model sees."""


@dataclass(frozen=True, slots=True)
class AssistantMessage:
    text: str
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    provider_state: str | None = None
    """What the provider wants back with this message, such as a signature. Only its adapter reads it."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: str
    name: str
    text: str


Message = UserMessage | AssistantMessage | ToolResult


def sent_text(message: Message) -> str:
    """All the text of a message that a provider may be sent."""
    if not isinstance(message, AssistantMessage):
        return message.text
    return (
        message.text
        + message.reasoning
        + "".join(f"{call.name} {call.arguments}" for call in message.tool_calls)
    )


@dataclass(frozen=True, slots=True)
class Usage:
    tokens_in: int = 0
    tokens_out: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.tokens_in + other.tokens_in, self.tokens_out + other.tokens_out)
