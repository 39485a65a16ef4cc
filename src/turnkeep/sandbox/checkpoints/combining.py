"""Applying the differences between pairs of trees to another tree, as undo and redo do."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from turnkeep.sandbox.checkpoints.objects import Batch, Objects
from turnkeep.sandbox.checkpoints.trees import (
    EMPTY,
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
    passed_over: Mapping[Tree, Set[str]]
    """Paths that were changed between two patches, by the tree that holds that version."""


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
    passed_over: dict[Tree, set[str]] = {}
    for number, (old, new) in enumerate(patches):
        for earlier, path in _gather(trees, top, old, new, "", number):
            passed_over.setdefault(patches[earlier][1] or EMPTY, set()).add(path)

    with objects.batch() as batch:
        tree = write_listing(batch, _apply(trees, batch, top, current, ""))

    edited = [change.path for change in trees.changes(current, tree) if _is_unexpected(top, change)]
    return Combined(tree, frozenset(edited), passed_over)


def baseline(objects: Objects, before: Tree, after: Tree) -> Tree:
    """`before`, unless something that was skipped has vanished since. Then also all that `after` added.

    One of those additions may be the vanished thing under a new name, which could not be put back.
    """
    trees = Trees(objects)

    def lost(old: Tree | None, new: Tree | None, path: str) -> bool:
        was, now = trees.listing(old, path), trees.listing(new, path)
        inner = [each for each in trees.differences(old, new, path) if subtree(each.old)]
        gone = was.skipped - now.skipped - now.nodes.keys()
        return bool(gone) or any(lost(subtree(each.old), subtree(each.new), each.path) for each in inner)

    def with_additions(batch: Batch, old: Tree | None, new: Tree | None, path: str) -> Tree:
        listing = trees.listing(old, path)
        for each in trees.differences(old, new, path):
            if each.old is None and each.new:
                listing.nodes[each.name] = each.new
            elif each.old and subtree(each.old) and subtree(each.new):
                inner = with_additions(batch, subtree(each.old), subtree(each.new), each.path)
                listing.nodes[each.name] = Node("folder", each.old.mode, 0, inner)
        return write_listing(batch, listing)

    if before == after or not lost(before, after, ""):
        return before
    with objects.batch() as batch:
        return with_additions(batch, before, after, "")


def _gather(
    trees: Trees, folder: _Edit, old: Tree | None, new: Tree | None, path: str, patch: int
) -> Iterator[tuple[int, str]]:
    """Yields each file that is not as an earlier patch left it, with that patch's number."""
    for each in trees.differences(old, new, path):
        edit = folder.children.setdefault(each.name, _Edit())
        if not alike(each.old, each.new):
            if edit.patch < 0:
                edit.expected = each.old
            elif is_leaf(edit.wanted) and not alike(edit.wanted, each.old):
                yield edit.patch, each.path
            edit.wanted, edit.patch = each.new, patch
        if each.new and each.new.kind == "folder":
            edit.folder_mode = each.new.mode
        yield from _gather(trees, edit, subtree(each.old), subtree(each.new), each.path, patch)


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
