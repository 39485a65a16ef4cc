"""The stat caches: what each workspace looked like at its last save, so that unchanged files are not read."""

import os
import zlib
from collections.abc import Callable, Set
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from turnkeep.durability import make_private_folder, sync_folder
from turnkeep.sandbox.checkpoints.contents import digest_of
from turnkeep.sandbox.checkpoints.trees import Tree

Stamp = tuple[int, int, int, int, int]
MODE, SIZE, CHANGED = 0, 1, 2
stamp_of: Callable[[os.stat_result], Stamp] = attrgetter(
    "st_mode", "st_size", "st_ctime_ns", "st_mtime_ns", "st_ino"
)
"""Any edit moves the ctime, which no program can put back."""

_SECOND = 10**9


def is_settled(stamp: Stamp, now: int) -> bool:
    """Whether an edit after `now` is sure to get another stamp. Within one tick of the clock, it is not."""
    counts_whole_seconds = stamp[CHANGED] % _SECOND == 0
    return stamp[CHANGED] < now - (3 * _SECOND if counts_whole_seconds else _SECOND // 10)


class Sight(NamedTuple):
    """One folder as it was seen, packed so that comparing it takes no loop over its files."""

    rules: str
    names: bytes
    stamps: bytes
    skipped: bytes
    """A folder's name has a slash after it, since rules tell folders from files."""

    def known_stamps(self) -> dict[str, Stamp | None]:
        return dict(zip(unpack_names(self.names), _stamps.decode(self.stamps), strict=True))


class Memory(msgspec.Struct, array_like=True):
    sight: Sight
    tree: Tree
    folders: dict[bytes, "Memory"]


_stamps = msgspec.msgpack.Decoder(list[Stamp | None])
_memories = msgspec.msgpack.Decoder(Memory)


def pack_names(names: list[str]) -> bytes:
    return os.fsencode("\0".join(names))


def unpack_names(packed: bytes) -> list[str]:
    return os.fsdecode(packed).split("\0") if packed else []


class Caches:
    """They are never synced. One that a crash has torn fails its checksum, and the files are read again."""

    def __init__(self, store: Path) -> None:
        self._folder = store / "caches"

    def load(self, name: str) -> Memory | None:
        return _read(self._path(name))

    def store(self, name: str, memory: Memory) -> None:
        content = msgspec.msgpack.encode(memory)
        make_private_folder(self._folder)
        # Overwritten in place: ext4 answers truncating to nothing, or renaming over a file, with a flush.
        with os.fdopen(os.open(self._path(name), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(_checksum(content) + content)
            file.truncate()

    def forget(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def keep_only(self, trees: Set[Tree]) -> None:
        """A cache vouches for nothing beyond its own tree."""
        if not self._folder.exists():
            return

        for path in self._folder.iterdir():
            memory = _read(path)
            if not memory or memory.tree not in trees:
                path.unlink()
                continue
            # Or else a power cut could bring back an older version, which vouches for another tree.
            with path.open("rb") as file:
                os.fsync(file)
        sync_folder(self._folder)

    def _path(self, name: str) -> Path:
        return self._folder / digest_of(os.fsencode(name))


def _read(path: Path) -> Memory | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        stored = path.read_bytes()
        checksum, content = stored[:4], stored[4:]
        if checksum == _checksum(content):
            return _memories.decode(content)
    return None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
