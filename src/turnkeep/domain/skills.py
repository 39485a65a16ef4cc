"""A skill: a folder with instructions in a SKILL.md, which an agent loads when a task calls for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from turnkeep.domain.shapes import Input, Shape

MANIFEST = "SKILL.md"
SKILL_NAME = r"^[a-z0-9]+(-[a-z0-9]+)*$"

MAX_NAME_CHARACTERS = 64
MAX_ZIP_BYTES = 16 * 2**20
MAX_UNPACKED_BYTES = 32 * 2**20
MAX_FILES = 500
MAX_SKILLS = 100
MAX_STORED_BYTES = 256 * 2**20
MAX_NAMED_SKILLS = 10
VERSIONS_KEPT = 5

_LEFT_OUT = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".venv", "__pycache__", ".env"}

SkillName = Annotated[str, StringConstraints(pattern=SKILL_NAME, max_length=MAX_NAME_CHARACTERS)]


def is_left_out(name: str) -> bool:
    """Whether a file or folder of this name is no part of a skill: a system's litter, or its author's secrets."""
    return name in _LEFT_OUT or name.startswith("._")


class SkillFile(Shape):
    path: str
    size: int
    executable: bool
    script: bool
    """Whether it looks like a program."""
    sha256: str


@dataclass(frozen=True, slots=True)
class Package:
    """A skill that has passed every check."""

    name: str
    description: str
    instructions: str
    files: Sequence[SkillFile]
    digest: str
    """Of the files' paths, contents and executable bits, however they were zipped."""
    archive: bytes = field(repr=False)
    """A zip of Turnkeep's own making, with exactly `files`."""


class Skill(Shape):
    name: str
    description: str
    enabled: bool
    version: int
    """The version in use."""
    installed_at: datetime


class SkillVersion(Shape):
    version: int
    installed_at: datetime


class SkillDetail(Skill):
    instructions: str
    files: list[SkillFile]
    digest: str
    versions: list[SkillVersion]
    """Those that are kept, oldest first."""


class Replacement(Shape):
    """How a zip differs from the version in use."""

    version: int
    added: list[str]
    changed: list[str]
    removed: list[str]


class SkillPreview(Shape):
    name: str
    description: str
    instructions: str
    files: list[SkillFile]
    replaces: Replacement | None
    confirmation: str
    """Installs these very files in place of that very version, and nothing else."""


class SkillChanges(Input):
    enabled: bool


class Rollback(Input):
    version: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    """Any version that is kept. Null means the one before that in use."""
