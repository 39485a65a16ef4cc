"""The tool that searches files, within a time that no pattern can stretch."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import regex
from pydantic import Field

from turnkeep.domain.text import storable
from turnkeep.domain.tools import ToolContext, ToolError
from turnkeep.domain.workspaces import Workspace
from turnkeep.sandbox import paths
from turnkeep.sandbox.walking import walk
from turnkeep.tools.functions import tool
from turnkeep.tools.workspace.reaching import workspace_of
from turnkeep.tools.workspace.text import TextFile

SEARCH_SECONDS = 10.0

_MAX_MATCHES = 100
_LINE_CHARACTERS = 200
_SKIPPED = (".git", "node_modules", ".venv", "__pycache__")
# Compiling has no timeout, and unrolls each counted repeat. Repeats within repeats multiply.
_MAX_UNROLLED = 100_000
_COUNTED = re.compile(r"\{(\d+)")
# In verbose mode a count can be spelled with spaces and comments.
_VERBOSE = re.compile(r"\(\?[\w-]*x")


@tool(read_only=True, files="reads")
def grep(context: ToolContext, pattern: Annotated[str, Field(max_length=1000)], path: str = ".") -> str:
    """Search files for a regular expression."""
    found: list[str] = []
    with workspace_of(context) as workspace:
        try:
            for match in _matches(workspace, path, _compile(pattern)):
                if len(found) == _MAX_MATCHES:
                    return "\n".join([*found, "[There are more matches. Narrow the pattern or the path.]"])
                found.append(match)
        except TimeoutError:
            found.append(
                f"[Stopped after {SEARCH_SECONDS:g} seconds. Simplify the pattern or narrow the path.]"
            )
    return "\n".join(found) or "Nothing matches."


def _compile(pattern: str) -> regex.Pattern[str]:
    if _VERBOSE.search(pattern):
        raise ToolError("The flag x is not supported.")
    if len(pattern) * math.prod(max(int(count), 1) for count in _COUNTED.findall(pattern)) > _MAX_UNROLLED:
        raise ToolError("The pattern's counts are too large. Use + or * in their place.")
    try:
        return regex.compile(pattern, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise ToolError(f"The pattern is not a regular expression: {error}.") from None


def _matches(workspace: Workspace, path: str, pattern: regex.Pattern[str]) -> Iterator[str]:
    deadline = time.monotonic() + SEARCH_SECONDS

    def seconds_left() -> float:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    for name, text in _texts(workspace, path):
        seconds_left()
        for number, ended_line in enumerate(text.removesuffix("\n").split("\n") if text else [], 1):
            line = ended_line.removesuffix("\r")
            # `concurrent` lets go of the interpreter, which the event loop needs meanwhile.
            if match := pattern.search(line, timeout=seconds_left(), concurrent=True):
                start = max(match.start() - _LINE_CHARACTERS // 2, 0) if len(line) > _LINE_CHARACTERS else 0
                yield storable(f"{name}:{number}:{line[start : start + _LINE_CHARACTERS]}")


def _texts(workspace: Workspace, path: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each file. In a folder, one that is not text counts as empty."""
    with suppress(paths.PathError), paths.open_file(workspace, path) as file:
        yield path, TextFile.read(file, path).text
        return

    def enter(parts: tuple[str, ...]) -> bool:
        return parts[-1] not in _SKIPPED and not paths.is_hidden(workspace, parts)

    for found in walk(workspace, path, enter):
        if not found.entry.is_file(follow_symlinks=False) or paths.is_hidden(workspace, found.parts):
            continue
        name, text = "/".join(found.parts), ""
        with (
            suppress(OSError, paths.PathError, ToolError),
            paths.open_regular(found.folder, found.entry.name, name) as file,
        ):
            text = TextFile.read(file, name).text
        yield name, text
