"""Copies the uploads and checkpoints that a snapshot names, out of a blob store that may be changing."""

from collections.abc import Callable
from typing import BinaryIO

import msgspec

from turnkeep.sandbox.checkpoints.trees import EMPTY, Listing
from turnkeep.sandbox.places import objects_of
from turnkeep.store import files, inventory
from turnkeep.store.depots import Depot
from turnkeep.store.transaction import Transaction


class StoredFiles:
    """It remembers what it has copied, so that a later snapshot costs only what is new."""

    def __init__(self, depot: Depot, keep: Callable[[str, BinaryIO], None]) -> None:
        self.copied: set[str] = set()
        self._depot = depot
        self._keep = keep
        self._whole_trees: set[str] = set()
        self._broken_trees: set[str] = set()
        self._missing: set[str] = set()

    def copy(self, transaction: Transaction) -> set[str]:
        """Returns the keys that are named and not there."""
        self._missing, self._broken_trees = set(), set()
        for key in inventory.blob_keys(transaction):
            self._file(key)

        for owner_pk in inventory.owners(transaction):
            objects = f"{objects_of(owner_pk)}/"
            trees, digests = files.reached(transaction, owner_pk)
            for tree in trees:
                self._tree(objects, tree)
            for digest in digests:
                self._file(objects + digest)
        return self._missing

    def _file(self, key: str) -> bool:
        if key not in self.copied and (file := self._open(key)):
            with file:
                self._copy(key, file)
        return key in self.copied

    def _tree(self, objects: str, tree: str) -> bool:
        """Says whether all of it was there."""
        key = objects + tree
        if tree == EMPTY or key in self._whole_trees:
            return True
        if key in self._broken_trees or (listing := self._listing(key)) is None:
            return False

        found = [
            self._tree(objects, node.digest) if node.kind == "folder" else self._file(objects + node.digest)
            for node in listing.nodes.values()
        ]
        (self._whole_trees if all(found) else self._broken_trees).add(key)
        return all(found)

    def _listing(self, key: str) -> Listing | None:
        if (file := self._open(key)) is None:
            return None
        with file:
            try:
                listing = msgspec.msgpack.decode(file.read(), type=Listing)
            except msgspec.DecodeError:
                self._missing.add(key)
                return None
            if key not in self.copied:
                self._copy(key, file)
        return listing

    def _open(self, key: str) -> BinaryIO | None:
        try:
            return self._depot.open(key)
        except FileNotFoundError:
            self._missing.add(key)
            return None

    def _copy(self, key: str, file: BinaryIO) -> None:
        self._keep(key, file)
        self.copied.add(key)
