"""What a prompt holds, measured in a model's tokens."""

from typing import Annotated, Literal

from pydantic import Field

from turnkeep.domain.shapes import Cleaned, Input, Name, Shape


class PlainMessage(Input):
    role: Literal["system", "user", "assistant", "tool"]
    content: Annotated[str, Cleaned]


class Section(Shape):
    name: Literal["instructions", "tools", "summary", "history"]
    tokens: int
    messages: list[PlainMessage]


class ContextReport(Shape):
    """What the next prompt holds, before the new message is added."""

    model: str
    window: int
    """The tokens that the model takes, for the prompt and the answer together."""
    compacts_at: int
    """A prompt of more tokens than this is compacted first."""
    tokens: int
    sections: list[Section]


class FitRequest(Input):
    messages: list[PlainMessage]
    budget: Annotated[int, Field(ge=1)] | None = None
    """In tokens. Without it, what the model's window leaves for a prompt."""
    model: Name | None = None
    """Whose tokens to count. Without it, the default model's."""


class Fitted(Shape):
    messages: list[PlainMessage]
    """The system messages, and the newest exchanges that fit."""
    tokens: int
    dropped: int


class Summary(Shape):
    text: str
