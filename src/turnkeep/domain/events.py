"""Events: everything that a client sees of a session, each addressed by a cursor."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, JsonValue

from turnkeep.domain.artifacts import Artifact
from turnkeep.domain.attachments import Attached
from turnkeep.domain.citations import Retrieval
from turnkeep.domain.gates import Gate
from turnkeep.domain.memory import Recollection
from turnkeep.domain.messages import CallStatus, FinishReason
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import Shape
from turnkeep.domain.turns import Turn

TurnChange = Literal["turn.queued", "turn.updated", "turn.started", "turn.ended"]
Move = Literal["rewind", "undo", "redo", "clear", "regenerate", "edit"]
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
    from_turn_id: UUID | None = None
    text: str
    attachment_ids: list[UUID] = Field(default_factory=list)


class _CallEvent(Shape):
    cursor: int
    turn_id: UUID
    call_id: str
    name: str


class ToolCalled(_CallEvent):
    """The model asked for a tool. This is stored before the tool runs."""

    type: Literal["tool.called"]
    message_id: UUID
    arguments: JsonValue
    """An object; or the text that the model wrote, if that is not one."""


class ToolStarted(_CallEvent):
    """The tool runs now. If it had started before, a crash cut that run: drop its output."""

    type: Literal["tool.started"]


class ToolOutput(_CallEvent):
    type: Literal["tool.output"]
    text: str


class ToolFinished(_CallEvent):
    type: Literal["tool.finished"]
    status: CallStatus
    result: str


class GateChanged(Shape):
    type: Literal["gate.opened", "gate.closed"]
    cursor: int
    turn_id: UUID
    gate: Gate


class ArtifactMade(Shape):
    """A file under `output/`. If the turn writes it again, the same artifact comes again."""

    type: Literal["artifact"]
    cursor: int
    turn_id: UUID
    artifact: Artifact


class SourcesFound(Retrieval):
    """Passages that the model is given. An answer cites one by its number, as [1]."""

    type: Literal["sources"]
    cursor: int
    turn_id: UUID


class AttachmentRead(Shape):
    type: Literal["attachment"]
    cursor: int
    turn_id: UUID
    attachment: Attached


class MemoryRecalled(Recollection):
    type: Literal["memory.recalled"]
    cursor: int
    turn_id: UUID


class NoteAdded(Shape):
    """A remark for people, such as that an image could not be seen."""

    type: Literal["note"]
    cursor: int
    turn_id: UUID
    text: str


class ContextCompacted(Shape):
    """Older turns left the model's prompt. The record is unchanged."""

    type: Literal["context.compacted"]
    cursor: int
    turn_id: UUID | None = None
    through_turn_id: UUID
    summarized: bool
    """False if no summary could be written, so that those turns are left out for now."""


class HistoryMoved(Shape):
    """The session's history is now another one. List its turns again."""

    type: Literal["history.moved"]
    cursor: int
    reason: Move
    head_turn_id: UUID | None
    """The last turn of the history."""


class SessionUpdated(Shape):
    type: Literal["session.updated"]
    cursor: int
    session: Session


Event = Annotated[
    TurnChanged
    | Delta
    | MessageFinished
    | MessageDiscarded
    | ToolCalled
    | ToolStarted
    | ToolOutput
    | ToolFinished
    | GateChanged
    | ArtifactMade
    | InputInjected
    | SourcesFound
    | AttachmentRead
    | MemoryRecalled
    | NoteAdded
    | ContextCompacted
    | HistoryMoved
    | SessionUpdated,
    Field(discriminator="type"),
]
