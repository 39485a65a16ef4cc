"""Lists the documents under a folder, for `turnkeep knowledge add` and for watches. It blocks."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from turnkeep.domain.formats import DOCUMENTS, extension
from turnkeep.domain.workspaces import is_private

MAX_FILES = 200_000
MAX_DEPTH = 30

_LEFT_OUT = ("node_modules", "__pycache__", "__MACOSX", "$RECYCLE.BIN")


class TooManyFilesError(Exception):
    pass


@dataclass(slots=True)
class Listing:
    files: dict[Path, os.stat_result] = field(default_factory=dict)
    closed: list[Path] = field(default_factory=list)
    """Folders and files that could not be looked at."""
    others: int = 0
    """Files of other kinds."""


def scan(root: Path) -> Listing:
    """Links are not followed, and hidden files, keys and Office's lock files are left out."""
    listing, waiting = Listing(), [(root, 0)]
    while waiting:
        folder, depth = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            listing.closed.append(folder)
            continue

        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name in _LEFT_OUT:
                continue
            if not entry.is_dir(follow_symlinks=False):
                _note(listing, entry)
            elif depth < MAX_DEPTH:
                waiting.append((Path(entry.path), depth + 1))
            else:
                listing.closed.append(Path(entry.path))
    return listing


def _note(listing: Listing, entry: os.DirEntry[str]) -> None:
    if (
        extension(entry.name) not in DOCUMENTS
        or not entry.is_file(follow_symlinks=False)
        or is_private(entry.name)
    ):
        listing.others += 1
        return
    try:
        listing.files[Path(entry.path)] = entry.stat(follow_symlinks=False)
    except OSError:
        listing.closed.append(Path(entry.path))
    if len(listing.files) > MAX_FILES:
        raise TooManyFilesError(f"The folder holds more than {MAX_FILES:,} documents.")


def spelled(path: Path) -> str:
    """Bytes of a name that are not UTF-8 are spelled out, so that it can be stored and stays distinct."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 0xFF:X}", path.as_posix())
