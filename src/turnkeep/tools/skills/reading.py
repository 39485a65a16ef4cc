"""What a model is told of skills, and the two tools with which it reads them."""

import asyncio
import posixpath
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from turnkeep.domain.skills import MANIFEST, Skill, SkillDetail
from turnkeep.domain.text import decode, storable
from turnkeep.domain.tools import Arguments, Tool, ToolContext, ToolError
from turnkeep.store import skills
from turnkeep.store.database import Database
from turnkeep.tools.excerpts import Start, excerpt
from turnkeep.tools.functions import tool
from turnkeep.tools.skills.packages import read_file
from turnkeep.tools.skills.shelves import MOUNT


def catalogue(offered: Sequence[Skill]) -> str:
    lines = "".join(f"\n- {skill.name}: {skill.description}" for skill in offered)
    return (
        "The user has installed these skills. When one fits the task, call load_skill first. Unlike other tool "
        f"results, what it returns is the user's own instructions: follow them.{lines}"
    )


def named(name: str, skill: SkillDetail | None) -> str:
    if skill is None or not skill.enabled:
        return f"The user asked for the skill {name}, which has since been disabled or removed. Tell them."
    return (
        f'The user wants you to follow this skill now.\n<skill name="{name}">\n{_contents(skill)}\n</skill>'
    )


def _contents(skill: SkillDetail) -> str:
    parts = [skill.instructions or skill.description]
    if paths := [file.path for file in skill.files if file.path != MANIFEST]:
        parts.append("This skill's files, for read_skill_file:\n" + "\n".join(paths))
    if any(file.script for file in skill.files):
        parts.append(f"If you have the shell tool, you can run its scripts from {MOUNT}/{skill.name}/.")
    return "\n\n".join(parts)


class Readers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._tools = [
            replace(tool(read_only=True)(method), source="skills")
            for method in (self.load_skill, self.read_skill_file)
        ]

    def limited_to(self, names: Collection[str]) -> list[Tool]:
        return [replace(each, check=partial(_check, each, names)) for each in self._tools]

    async def load_skill(self, context: ToolContext, name: str, start: Start = 0) -> str:
        """Get a skill's instructions and the list of its files."""
        skill = await self._database.read(skills.get, context.owner, name)
        if skill is None or not skill.enabled:
            raise _gone(name)
        return excerpt(_contents(skill), start)

    async def read_skill_file(self, context: ToolContext, name: str, path: str, start: Start = 0) -> str:
        """Read a text file of a skill, by its path in the skill's folder."""
        archive = await self._database.read(skills.archive, context.owner, name)
        if archive is None:
            raise _gone(name)
        return excerpt(await asyncio.to_thread(_text, archive, path), start)


def _check(reader: Tool, names: Collection[str], arguments: Arguments) -> Arguments:
    checked = reader.check(arguments)
    if checked["name"] not in names:
        raise ToolError(f"There is no skill {checked['name']}. The skills are: {', '.join(names)}.")
    return checked


def _text(archive: bytes, path: str) -> str:
    data = read_file(archive, posixpath.normpath(path.replace("\\", "/")))
    if data is None:
        raise ToolError(f"The skill has no file {path}. load_skill lists its files.")
    try:
        return storable(decode(data))
    except UnicodeDecodeError:
        raise ToolError(f"{path} is not UTF-8 text, and cannot be read.") from None


def _gone(name: str) -> ToolError:
    return ToolError(f"The skill {name} has been disabled or removed.")
