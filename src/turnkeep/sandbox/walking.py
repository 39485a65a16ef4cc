"""Goes through everything in a workspace without following a link. Every function blocks."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from turnkeep.domain.sandbox import MEGABYTE, SandboxLimits
from turnkeep.domain.workspaces import Workspace
from turnkeep.sandbox.paths import FOLDER_FLAGS, MAX_DEPTH, open_folder

_BLOCK_BYTES = 512
# An empty file takes no block, but a disk has only so many files.
_LEAST_BYTES = 1024


@dataclass(frozen=True, slots=True)
class Found:
    folder: int
    """The descriptor of the folder that holds it, open until the walk goes on."""
    parts: tuple[str, ...]
    entry: os.DirEntry[str]
    closed: bool = False
    """It is a folder that was to be entered, and is unreadable or too deep."""


def walk(workspace: Workspace, path: str, enter: Callable[[tuple[str, ...]], bool]) -> Iterator[Found]:
    """In the order of names, with each folder before what it holds."""
    with open_folder(workspace, path) as (folder, parts):
        yield from _walk(folder, parts, enter)


def _walk(folder: int, above: tuple[str, ...], enter: Callable[[tuple[str, ...]], bool]) -> Iterator[Found]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)

    for entry in entries:
        parts = (*above, entry.name)
        if not entry.is_dir(follow_symlinks=False) or not enter(parts):
            yield Found(folder, parts, entry)
            continue
        try:
            inner = os.open(entry.name, FOLDER_FLAGS, dir_fd=folder)
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                yield Found(folder, parts, entry, closed=True)
            continue

        try:
            closed = len(parts) >= MAX_DEPTH or not os.access(".", os.X_OK, dir_fd=inner)
            yield Found(folder, parts, entry, closed)
            if not closed:
                yield from _walk(inner, parts, enter)
        finally:
            os.close(inner)


def why_full(workspace: Workspace, limits: SandboxLimits) -> str | None:
    """Why a workspace may not grow, if so. A project is as large as its owner likes."""
    if workspace.is_project:
        return None

    room = limits.workspace_mb * MEGABYTE
    for found in walk(workspace, ".", lambda _: True):
        if found.closed:
            return (
                f"The workspace cannot be measured, as {'/'.join(found.parts)} is unreadable or too deep. "
                "Nothing can be written until that is mended."
            )
        with suppress(FileNotFoundError):
            room -= max(found.entry.stat(follow_symlinks=False).st_blocks * _BLOCK_BYTES, _LEAST_BYTES)
        if room < 0:
            return (
                f"The workspace is over its limit of {limits.workspace_mb} MB. "
                "Nothing can be written until files are deleted."
            )
    return None
