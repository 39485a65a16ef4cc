"""Memory: short notes about a user, which outlast a session."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import StringConstraints

from turnkeep.domain.shapes import Cleaned, Input, Shape

MAX_NOTES = 5000
MAX_PINNED = 20
MAX_NOTE_CHARACTERS = 1000

NoteText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NOTE_CHARACTERS), Cleaned
]
Author = Literal["user", "agent"]


class Memory(Shape):
    id: UUID
    text: str
    pinned: bool
    author: Author
    created_at: datetime


class NewMemory(Input):
    text: NoteText
    pinned: bool = False
    """A pinned note is recalled in every turn."""


class MemoryChanges(Input):
    pinned: bool


class Recalled(Shape):
    id: UUID
    text: str
    reason: str
    """Why it was recalled, in a sentence."""


class Recollection(Shape):
    """The notes that a turn's model was given."""

    memories: list[Recalled]
