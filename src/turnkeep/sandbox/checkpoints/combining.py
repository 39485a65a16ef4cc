"""Applying the differences between pairs of trees to another tree, as undo and redo do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from turnkeep.sandbox.checkpoints.objects import Batch, Objects
from turnkeep.sandbox.checkpoints.trees import (
    Change,
    Listing,
    Node,
    Tree,
    Trees,
    alike,
    is_leaf,
    join,
    subtree,
    write_listing,
)


@dataclass(frozen=True, slots=True)
class Combined:
    tree: Tree
    edited: frozenset[str]
    """Paths that change although they were not as the patches expected, or only because they were in the way."""


@dataclass(slots=True)
class _Edit:
    """What the patches, taken together, ask of one path and of those beneath it."""

    expected: Node | None = None
    wanted: Node | None = None
    patch: int = -1
    """The number of the last patch that touched this path."""
    folder_mode: int = 0o755
    """For bringing the folder back, if it is gone and something has to go into it."""
    children: dict[bytes, "_Edit"] = field(default_factory=dict)

    @property
    def applies(self) -> bool:
        return not alike(self.expected, self.wanted)

    def is_filled_after(self, patch: int) -> bool:
        return any(
            (child.applies and child.wanted is not None and child.patch > patch)
            or child.is_filled_after(patch)
            for child in self.children.values()
        )


def combine(
    objects: Objects, current: Tree | None, patches: Sequence[tuple[Tree | None, Tree | None]]
) -> Combined:
    trees = Trees(objects)
    top = _Edit()
    for number, (old, new) in enumerate(patches):
        _gather(trees, top, old, new, "", number)

    with objects.batch() as batch:
        tree = write_listing(batch, _apply(trees, batch, top, current, ""))

    edited = [change.path for change in trees.changes(current, tree) if _is_unexpected(top, change)]
    return Combined(tree, frozenset(edited))


def _gather(trees: Trees, folder: _Edit, old: Tree | None, new: Tree | None, path: str, patch: int) -> None:
    for each in trees.differences(old, new, path):
        edit = folder.children.setdefault(each.name, _Edit())
        if not alike(each.old, each.new):
            if edit.patch < 0:
                edit.expected = each.old
            edit.wanted, edit.patch = each.new, patch
        if each.new and each.new.kind == "folder":
            edit.folder_mode = each.new.mode
        _gather(trees, edit, subtree(each.old), subtree(each.new), each.path, patch)


def _apply(trees: Trees, batch: Batch, folder: _Edit, tree: Tree | None, path: str) -> Listing:
    listing = trees.listing(tree, path)
    for name, edit in folder.children.items():
        # What was skipped has not been saved, so nothing may take its place.
        if name in listing.skipped:
            continue
        if node := _outcome(trees, batch, edit, listing.nodes.pop(name, None), join(path, name)):
            listing.nodes[name] = node
    return listing


def _outcome(trees: Trees, batch: Batch, edit: _Edit, current: Node | None, path: str) -> Node | None:
    """Where a file and a folder claim one name, the later patch wins, and any patch wins over `current`."""
    if edit.applies and is_leaf(edit.wanted) and not edit.is_filled_after(edit.patch):
        return edit.wanted

    node = edit.wanted if edit.applies else current
    inner = _apply(trees, batch, edit, subtree(current), path)
    if not (inner.nodes or inner.skipped or subtree(node)):
        return node

    mode = next((each.mode for each in (node, current) if each and each.kind == "folder"), edit.folder_mode)
    return Node("folder", mode, 0, write_listing(batch, inner))


def _is_unexpected(top: _Edit, change: Change) -> bool:
    edit = top
    for name in os.fsencode(change.path).split(b"/"):
        edit = edit.children.get(name) or _Edit()
    return not alike(change.old, edit.expected) if edit.applies else change.old is not None
