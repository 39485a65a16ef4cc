"""Saved trees: one listing per folder, which names its files and its folders' listings by digest."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from turnkeep.sandbox.checkpoints.contents import digest_of
from turnkeep.sandbox.checkpoints.errors import CheckpointError, blaming
from turnkeep.sandbox.checkpoints.objects import Batch, Objects

Tree = str
"""The digest of the top folder's listing."""

MODE_BITS = 0o1777
"""All but setuid and setgid."""
LINK_MODE = 0o777


class Node(msgspec.Struct, frozen=True, array_like=True, gc=False):
    kind: Literal["file", "link", "folder"]
    mode: int
    size: int
    """Zero for a folder."""
    digest: str
    """Of a file's content, a link's target or a folder's listing."""


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    old: Node | None
    new: Node | None


class Listing(msgspec.Struct, array_like=True):
    """Names are bytes, since they need not be text."""

    nodes: dict[bytes, Node] = {}
    skipped: set[bytes] = set()
    """What was there but was not looked at. Not knowing its state is different from knowing it to be absent."""

    def encode(self) -> bytes:
        nodes = {name: self.nodes[name] for name in sorted(self.nodes)}
        return msgspec.msgpack.encode((nodes, sorted(self.skipped)))


class Difference(NamedTuple):
    """An entry of a folder that differs between two trees, in itself or in what it holds."""

    name: bytes
    path: str
    old: Node | None
    new: Node | None


EMPTY: Tree = digest_of(Listing().encode())
_decoder = msgspec.msgpack.Decoder(Listing)


def subtree(node: Node | None) -> Tree | None:
    return node.digest if node and node.kind == "folder" else None


def is_leaf(node: Node | None) -> bool:
    return node is not None and node.kind != "folder"


def alike(one: Node | None, other: Node | None) -> bool:
    """Whether a path has the same state in both. What a folder holds is the state of other paths."""
    if one and other and one.kind == other.kind == "folder":
        return one.mode == other.mode
    return one == other


def join(folder: str, name: str | bytes) -> str:
    return f"{folder}/{os.fsdecode(name)}" if folder else os.fsdecode(name)


def write_listing(batch: Batch, listing: Listing) -> Tree:
    # The empty one is never stored, so a workspace without files costs nothing.
    return batch.add(listing.encode()) if listing.nodes or listing.skipped else EMPTY


class Trees:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects

    def listing(self, tree: Tree | None, path: str = "") -> Listing:
        if tree is None or tree == EMPTY:
            return Listing()

        with blaming(path, "read"), self._objects.open(tree) as file:
            content = file.read()
        if digest_of(content) != tree:
            raise CheckpointError.at(path, "read", "its saved copy is damaged")
        try:
            return _decoder.decode(content)
        except msgspec.DecodeError:
            raise CheckpointError.at(path, "read", "what was saved is not a folder") from None

    def find(self, tree: Tree | None, path: str) -> Node | None:
        node, walked = None, ""
        for name in path.split("/"):
            node = self.listing(tree, walked).nodes.get(os.fsencode(name))
            tree, walked = subtree(node), join(walked, name)
        return node

    def differences(self, old: Tree | None, new: Tree | None, path: str) -> list[Difference]:
        """Within one folder. A name that either side skipped is not known to differ."""
        if old == new:
            return []

        before, after = self.listing(old, path), self.listing(new, path)
        names = {name for name, _ in before.nodes.items() ^ after.nodes.items()}
        return [
            Difference(name, join(path, name), before.nodes.get(name), after.nodes.get(name))
            for name in sorted(names - before.skipped - after.skipped)
        ]

    def changes(
        self, old: Tree | None, new: Tree | None, under: str = "", path: str = ""
    ) -> Iterator[Change]:
        first, _, rest = under.partition("/")
        for each in self.differences(old, new, path):
            if first and each.name != os.fsencode(first):
                continue
            if not rest and not alike(each.old, each.new):
                yield Change(each.path, each.old, each.new)
            yield from self.changes(subtree(each.old), subtree(each.new), rest, each.path)

    def reach(self, trees: Iterable[Tree]) -> tuple[set[Tree], set[str]]:
        """The listings and the contents that these trees are made of."""
        listings: set[Tree] = set()
        blobs: set[str] = set()
        waiting = set(trees)
        while waiting:
            listings.add(tree := waiting.pop())
            for node in self.listing(tree).nodes.values():
                if node.kind != "folder":
                    blobs.add(node.digest)
                elif node.digest not in listings:
                    waiting.add(node.digest)
        return listings - {EMPTY}, blobs
