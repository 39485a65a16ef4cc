"""The second half of a save: storing whatever the survey found that the cache cannot vouch for."""

import os
import stat
import time
from contextlib import suppress

import msgspec

from turnkeep.sandbox.checkpoints.caches import (
    MODE,
    SIZE,
    Memory,
    Stamp,
    is_settled,
    pack_names,
    stamp_of,
    unpack_names,
)
from turnkeep.sandbox.checkpoints.contents import ShortFileError, digest_of_file
from turnkeep.sandbox.checkpoints.descriptors import entering, reading
from turnkeep.sandbox.checkpoints.errors import RaceError, blaming
from turnkeep.sandbox.checkpoints.ignoring import Rules
from turnkeep.sandbox.checkpoints.objects import Batch
from turnkeep.sandbox.checkpoints.surveying import Survey, Surveyor, changing, unless_gone
from turnkeep.sandbox.checkpoints.trees import LINK_MODE, MODE_BITS, Listing, Node, Trees, join, write_listing

_ATTEMPTS = 4


def save(trees: Trees, batch: Batch, root: int, memory: Memory | None, *, project: bool) -> Memory:
    rules = Rules() if project else None
    for _ in range(_ATTEMPTS - 1):
        with suppress(RaceError):
            return _Attempt(trees, batch).run(root, rules, memory)
    return _Attempt(trees, batch).run(root, rules, memory)


class _Attempt:
    def __init__(self, trees: Trees, batch: Batch) -> None:
        self._trees = trees
        self._batch = batch
        self._surveyor = Surveyor()
        self._started = time.time_ns()

    def run(self, root: int, rules: Rules | None, memory: Memory | None) -> Memory:
        survey = self._surveyor.survey(root, "", rules, memory)
        return survey if isinstance(survey, Memory) else self._save_folder(root, survey)

    def _save_folder(self, folder: int, survey: Survey) -> Memory:
        known_stamps = survey.memory.sight.known_stamps() if survey.memory else {}
        known_nodes = self._trees.listing(survey.memory.tree if survey.memory else None, survey.path).nodes

        listing = Listing(
            skipped={os.fsencode(name.rstrip("/")) for name in unpack_names(survey.sight.skipped)}
        )
        folders: dict[bytes, Memory] = {}
        # A name whose stamp is None was seen, but will be read again next time.
        stamps: dict[str, Stamp | None] = {}
        for name, stamp in zip(survey.names, survey.stamps, strict=True):
            key = os.fsencode(name)
            if stat.S_ISDIR(stamp[MODE]):
                if memory := self._save_inner(folder, name, survey.folders.get(name)):
                    listing.nodes[key] = Node("folder", stamp[MODE] & MODE_BITS, 0, memory.tree)
                    folders[key], stamps[name] = memory, stamp
            elif known_stamps.get(name) == stamp and key in known_nodes:
                listing.nodes[key], stamps[name] = known_nodes[key], stamp
            else:
                node, stamps[name] = self._save_leaf(folder, name, join(survey.path, name), stamp)
                if node:
                    listing.nodes[key] = node

        packed = msgspec.msgpack.encode(list(stamps.values()))
        with blaming(survey.path, "saved"):
            tree = write_listing(self._batch, listing)
        return Memory(survey.sight._replace(names=pack_names(list(stamps)), stamps=packed), tree, folders)

    def _save_inner(self, folder: int, name: str, survey: Survey | Memory | None) -> Memory | None:
        if not isinstance(survey, Survey):
            return survey

        with unless_gone(survey.path), entering(folder, name) as inner:
            return self._save_folder(inner, survey)
        return None

    def _save_leaf(self, folder: int, name: str, path: str, stamp: Stamp) -> tuple[Node | None, Stamp | None]:
        """Returns the stamp too, if it can be relied on to stand for the node."""
        node = None
        with unless_gone(path):
            if stat.S_ISREG(stamp[MODE]):
                with reading(folder, name) as file, blaming(path, "saved"):
                    node = self._save_file(file, path, stamp)
                    status = os.fstat(file)
            else:
                if stat.S_ISLNK(stamp[MODE]):
                    node = self._save_link(os.readlink(os.fsencode(name), dir_fd=folder), path)
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)

            if stamp_of(status) == stamp and is_settled(stamp, self._started):
                return node, stamp
        return node, None

    def _save_link(self, target: bytes, path: str) -> Node:
        with blaming(path, "saved"):
            return Node("link", LINK_MODE, len(target), self._batch.add(target))

    def _save_file(self, file: int, path: str, surveyed: Stamp) -> Node:
        status = os.fstat(file)
        size = status.st_size
        self._surveyor.count_file(path, size, counted=surveyed[SIZE])

        with suppress(ShortFileError):
            digest = digest_of_file(file, size)
            is_stored = digest in self._batch and stamp_of(os.fstat(file)) == stamp_of(status)
            # Two readings that agree are a state that the file had, even if it is a log that has grown since.
            if is_stored or self._batch.add_file(file, size, digest):
                return Node("file", status.st_mode & MODE_BITS, size, digest)
        raise changing(path)
