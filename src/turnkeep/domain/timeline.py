"""A session as a chat shows it: the end of its history in full, as of one cursor."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from turnkeep.domain.artifacts import Artifact
from turnkeep.domain.gates import Gate
from turnkeep.domain.messages import FinishReason
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import Page, Shape
from turnkeep.domain.tools import ShownCall
from turnkeep.domain.turns import Turn


class TimelineCall(ShownCall):
    started: bool
    output: str
    """While it runs, the end of what it has shown."""


class TimelineMessage(Shape):
    type: Literal["message"] = "message"
    id: UUID
    text: str
    reasoning: str
    finish_reason: FinishReason | None
    calls: list[TimelineCall]


class TimelineText(Shape):
    type: Literal["injected", "note"]
    text: str


class TimelineItem(Shape):
    turn: Turn
    parts: list[Annotated[TimelineMessage | TimelineText, Field(discriminator="type")]]
    artifacts: list[Artifact]
    siblings: list[UUID]
    """The turns that have the same parent, itself among them, oldest first. Each begins a branch."""


class Timeline(Page[TimelineItem]):
    offset: int
    """The place of the first item in the whole list. Ask for those `before` it to go further back."""
    session: Session
    """Follow the events from its `cursor`."""
    gates: list[Gate]
