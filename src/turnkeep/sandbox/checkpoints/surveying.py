"""The first half of a save: looking at every name in a workspace, without reading any content."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from stat import S_ISDIR

import msgspec

from turnkeep.sandbox.checkpoints import limits
from turnkeep.sandbox.checkpoints.caches import (
    MODE,
    SIZE,
    Memory,
    Sight,
    Stamp,
    pack_names,
    stamp_of,
    unpack_names,
)
from turnkeep.sandbox.checkpoints.descriptors import WRONG_KIND, entering, status_of
from turnkeep.sandbox.checkpoints.errors import CheckpointError, RaceError, cause_of
from turnkeep.sandbox.checkpoints.ignoring import Rules
from turnkeep.sandbox.checkpoints.trees import join

_REMEDY = ". Remove it in the session's terminal or, in a project, add it to .gitignore"


@dataclass(frozen=True, slots=True)
class Survey:
    """A folder that differs from what the cache remembers. For one that does not, the memory stands in."""

    path: str
    names: list[str]
    stamps: list[Stamp]
    sight: Sight
    folders: dict[str, "Survey | Memory"]
    memory: Memory | None


def changing(path: str) -> RaceError:
    return RaceError.at(path, "saved", "a running program keeps changing it")


@contextmanager
def unless_gone(path: str) -> Iterator[None]:
    """For work on something that was listed a moment ago. If it has been deleted since, that is no fault."""
    try:
        yield
    except OSError as error:
        if error.errno in WRONG_KIND:
            raise changing(path) from error
        if not isinstance(error, FileNotFoundError):
            raise CheckpointError.at(path, "saved", cause_of(error)) from error


class Surveyor:
    def __init__(self) -> None:
        self._entries = 0
        self._bytes = 0
        self._ignore_seconds = 0.0

    def survey(self, folder: int, path: str, rules: Rules | None, memory: Memory | None) -> Survey | Memory:
        names = os.listdir(folder)
        self._count_entries(path, len(names))
        names.sort()
        names, stamps = _stamp_all(folder, names)

        skipped: list[str] = []
        if rules:
            rules = rules.within(folder, path, names)
            skipped = self._skipped(path, names, stamps, rules, memory)
        if skipped:
            names, stamps = _without({name.removesuffix("/") for name in skipped}, names, stamps)
        self._count_sizes(path, names, stamps)

        remembered = memory.folders if memory else {}
        folders = {}
        for name in [name for name, stamp in zip(names, stamps, strict=True) if S_ISDIR(stamp[MODE])]:
            inner_path = join(path, name)
            if inner_path.count("/") >= limits.DEPTH:
                raise CheckpointError.at(
                    inner_path, "saved", f"it lies more than {limits.DEPTH} folders deep{_REMEDY}"
                )
            with unless_gone(inner_path), entering(folder, name) as inner:
                folders[name] = self.survey(inner, inner_path, rules, remembered.get(os.fsencode(name)))

        fingerprint = rules.fingerprint if rules else ""
        sight = Sight(fingerprint, pack_names(names), msgspec.msgpack.encode(stamps), pack_names(skipped))
        unchanged = sum(isinstance(each, Memory) for each in folders.values())
        if memory and memory.sight == sight and unchanged == len(folders) == len(remembered):
            return memory
        return Survey(path, names, stamps, sight, folders, memory)

    def count_file(self, path: str, size: int, *, counted: int = 0) -> None:
        self._bytes += size - counted
        if size > limits.FILE_BYTES:
            raise CheckpointError.at(path, "saved", f"it has more than {limits.FILE_BYTES:,} bytes{_REMEDY}")
        if self._bytes > limits.TOTAL_BYTES:
            cause = f"with it the workspace has more than {limits.TOTAL_BYTES:,} bytes{_REMEDY}"
            raise CheckpointError.at(path, "saved", cause)

    def _count_sizes(self, path: str, names: list[str], stamps: list[Stamp]) -> None:
        total = sum([stamp[SIZE] for stamp in stamps])
        if total <= min(limits.FILE_BYTES, limits.TOTAL_BYTES - self._bytes):
            self._bytes += total
            return

        for name, stamp in zip(names, stamps, strict=True):
            self.count_file(join(path, name), stamp[SIZE])

    def _count_entries(self, path: str, count: int) -> None:
        self._entries += count
        if self._entries > limits.ENTRIES:
            cause = f"a checkpoint holds at most {limits.ENTRIES:,} files and folders{_REMEDY}"
            raise CheckpointError.at(path, "saved", cause)

    def _skipped(
        self, path: str, names: list[str], stamps: list[Stamp], rules: Rules, memory: Memory | None
    ) -> list[str]:
        """Matching is slow, so under the same rules only new names are matched."""
        labels = {
            name + "/" if S_ISDIR(stamp[MODE]) else name for name, stamp in zip(names, stamps, strict=True)
        }
        skipped = set()
        if memory and memory.sight.rules == rules.fingerprint:
            folders = set(map(os.fsdecode, memory.folders))
            files = set(unpack_names(memory.sight.names)) - folders
            skipped = labels.intersection(unpack_names(memory.sight.skipped))
            labels = labels.difference(files, skipped, [name + "/" for name in folders])

        for label in labels:
            started = time.thread_time()
            if rules.skips(path, label.removesuffix("/"), is_folder=label.endswith("/")):
                skipped.add(label)
            self._ignore_seconds += time.thread_time() - started
            if self._ignore_seconds > limits.IGNORE_SECONDS:
                raise CheckpointError.at(path, "saved", "the rules for ignoring files take too long to match")
        return sorted(skipped)


def _stamp_all(folder: int, names: list[str]) -> tuple[list[str], list[Stamp]]:
    try:
        # Most of the time of a save is spent on this line.
        return names, [stamp_of(os.stat(name, dir_fd=folder, follow_symlinks=False)) for name in names]
    except FileNotFoundError:
        found = {name: stamp_of(status) for name in names if (status := status_of(folder, name))}
        return list(found), list(found.values())


def _without(skipped: set[str], names: list[str], stamps: list[Stamp]) -> tuple[list[str], list[Stamp]]:
    kept = {name: stamp for name, stamp in zip(names, stamps, strict=True) if name not in skipped}
    return list(kept), list(kept.values())
