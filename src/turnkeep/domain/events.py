"""Events: everything that a client sees of a session, each addressed by a cursor."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from turnkeep.domain.messages import FinishReason
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import Shape
from turnkeep.domain.turns import Turn

TurnChange = Literal["turn.queued", "turn.updated", "turn.started", "turn.ended"]
DeltaKind = Literal["text.delta", "reasoning.delta"]


class TurnChanged(Shape):
    """A turn as it stood at this cursor. Each turn ends exactly once."""

    type: TurnChange
    cursor: int
    turn_id: UUID
    turn: Turn


class Delta(Shape):
    """More of a message. It moves the cursor on by the code points of its text."""

    type: DeltaKind
    cursor: int
    turn_id: UUID
    message_id: UUID
    text: str


class MessageFinished(Shape):
    """The message is whole, and no crash takes it back."""

    type: Literal["message.finished"]
    cursor: int
    turn_id: UUID
    message_id: UUID
    finish_reason: FinishReason


class MessageDiscarded(Shape):
    """A crash or a broken model stream cut this message. Drop its text; a new one follows."""

    type: Literal["message.discarded"]
    cursor: int
    turn_id: UUID
    message_id: UUID


class InputInjected(Shape):
    """A waiting prompt joined the live turn."""

    type: Literal["input.injected"]
    cursor: int
    turn_id: UUID
    from_turn_id: UUID
    text: str


class SessionUpdated(Shape):
    type: Literal["session.updated"]
    cursor: int
    session: Session


Event = Annotated[
    TurnChanged | Delta | MessageFinished | MessageDiscarded | InputInjected | SessionUpdated,
    Field(discriminator="type"),
]
