"""The frames of the WebSocket on which a client follows its sessions."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from turnkeep.domain.events import Event
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import Input, Shape

FollowId = Annotated[int, Field(ge=0, lt=2**53)]


class Follow(Input):
    type: Literal["follow"]
    id: FollowId
    """The client's own number for it, which comes back with each of its frames."""
    session_id: UUID
    after: Annotated[int, Field(ge=0, lt=2**63)] = 0


class Unfollow(Input):
    type: Literal["unfollow"]
    id: FollowId


class SocketPing(Input):
    type: Literal["ping"]


class Events(Shape):
    type: Literal["events"] = "events"
    id: int
    events: list[Event]


class SessionsChanged(Shape):
    """Any of the user's sessions that has begun or ended a turn, come to wait, been renamed or been deleted."""

    type: Literal["sessions"] = "sessions"
    changed: list[Session]
    deleted: list[UUID]


class SocketError(Shape):
    type: Literal["error"] = "error"
    id: int | None = None
    """The follow that has ended with it."""
    error: str
    error_code: str


class Signal(Shape):
    type: Literal["ready", "pong"]


ClientFrame = Annotated[Follow | Unfollow | SocketPing, Field(discriminator="type")]
ServerFrame = Annotated[Events | SessionsChanged | SocketError | Signal, Field(discriminator="type")]
