"""What a chat-completions provider wants back with a message that it wrote."""

import json
from typing import Any, Literal

import msgspec

from turnkeep.models.endpoint import Endpoint

ReasoningField = Literal["reasoning_content", "reasoning"]


class State(msgspec.Struct, omit_defaults=True):
    source: str
    reasoning_field: ReasoningField = "reasoning_content"
    reasoning_details: list[dict[str, Any]] = []
    extra_content: dict[str, Any] = {}
    """By call id. Gemini keeps its thought signatures there."""

    def dump(self) -> str | None:
        # Escaped to ASCII, the text can be stored whatever it holds.
        return None if self == State(self.source) else json.dumps(msgspec.to_builtins(self))

    @classmethod
    def load(cls, text: str | None, source: str) -> "State":
        """A signature is good only with whoever made it, so state from elsewhere counts as none."""
        try:
            state = msgspec.json.decode(text, type=cls) if text else None
        except ValueError:
            state = None
        return state if state and state.source == source else cls(source)


def source_of(endpoint: Endpoint, model: str) -> str:
    return f"{endpoint.dialect}:{model}"
