"""Makes workspaces from an archive's entries.

Each entry is made by its last name alone, in a folder that was made here and is still held open. So no name and
no link, whatever the archive says, leads anywhere else.
"""

import os
import tarfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple
from uuid import UUID

from turnkeep.durability import Barrier
from turnkeep.operations.backups.archive import DamagedError
from turnkeep.sandbox.checkpoints import contents, limits
from turnkeep.sandbox.checkpoints.trees import MODE_BITS
from turnkeep.sandbox.paths import FOLDER_FLAGS
from turnkeep.sandbox.place import remove_folder

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW


class _Open(NamedTuple):
    entry: tarfile.TarInfo
    descriptor: int


class Unpacker:
    def __init__(self, folder: Path) -> None:
        """The folder is new, and stands for `workspaces/`."""
        folder.mkdir(mode=0o700)
        self._folder = folder
        self._open = [_Open(tarfile.TarInfo("workspaces"), os.open(folder, FOLDER_FLAGS))]
        self._barrier = Barrier()

    def add(self, entry: tarfile.TarInfo, content: Callable[[], IO[bytes]]) -> None:
        above, _, name = entry.name.rpartition("/")
        while len(self._open) > 1 and self._open[-1].entry.name != above:
            self._leave()

        is_top = len(self._open) == 1
        is_placed = self._open[-1].entry.name == above and len(self._open) <= limits.DEPTH + 2
        if not is_placed or name in ("", ".", "..") or (is_top and not (entry.isdir() and _is_id(name))):
            raise DamagedError(f"{entry.name!r} is out of place")
        if is_top:
            remove_folder(self._folder / name)
            # To be renamed later, it has to stay open to its owner.
            entry.mode |= 0o700

        try:
            self._make(self._open[-1].descriptor, name, entry, content)
        except FileExistsError:
            raise DamagedError(f"{entry.name!r} is in it twice") from None

    def finish(self) -> None:
        """All is on disk on return."""
        while len(self._open) > 1:
            self._leave()
        self._barrier.wait(self._open[0].descriptor)

    def close(self) -> None:
        while self._open:
            os.close(self._open.pop().descriptor)

    def _make(self, folder: int, name: str, entry: tarfile.TarInfo, content: Callable[[], IO[bytes]]) -> None:
        if entry.isdir():
            os.mkdir(name, 0o700, dir_fd=folder)
            self._open.append(_Open(entry, os.open(name, FOLDER_FLAGS, dir_fd=folder)))
        elif entry.issym():
            os.symlink(entry.linkname, name, dir_fd=folder)
        else:
            source, target = content(), os.open(name, _NEW_FILE, 0o600, dir_fd=folder)
            try:
                write_sparsely(source, target)
                self._stamp(target, entry)
            finally:
                os.close(target)

    def _leave(self) -> None:
        """A folder gets its mode last, since that may close it."""
        entry, descriptor = self._open.pop()
        try:
            self._stamp(descriptor, entry)
        finally:
            os.close(descriptor)

    def _stamp(self, descriptor: int, entry: tarfile.TarInfo) -> None:
        os.fchmod(descriptor, entry.mode & MODE_BITS)
        with suppress(OverflowError):
            os.utime(descriptor, (entry.mtime, entry.mtime))
        self._barrier.add(descriptor)


def write_sparsely(source: IO[bytes], target: int) -> None:
    while piece := source.read(contents.PIECE_BYTES):
        contents.write_or_skip(target, piece)


def _is_id(name: str) -> bool:
    with suppress(ValueError):
        return str(UUID(name)) == name
    return False
