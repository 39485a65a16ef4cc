"""A session: one conversation, with an owner and a pointer to its latest turn."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import StringConstraints

from turnkeep.domain.shapes import Cleaned, Input, Name, Shape

DEFAULT_AGENT = "assistant"

Title = Annotated[str, StringConstraints(max_length=500), Cleaned]
Description = Annotated[str, StringConstraints(max_length=10_000), Cleaned]


class Session(Shape):
    id: UUID
    title: str | None
    description: str | None
    agent: str
    busy: bool
    """Whether a turn is live."""
    cursor: int
    """The cursor of the session's latest event."""
    created_at: datetime
    updated_at: datetime
    """When it was last sent a prompt or changed."""


class NewSession(Input):
    title: Title | None = None
    description: Description | None = None
    agent: Name | None = None


class SessionChanges(Input):
    """A field that is left out stays as it is; null clears it."""

    title: Title | None = None
    description: Description | None = None
