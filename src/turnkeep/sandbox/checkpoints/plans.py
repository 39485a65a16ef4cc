"""The plan of a restore, and the checks that find out beforehand whether it is bound to fail."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from turnkeep.sandbox.checkpoints.contents import ShortFileError, digest_of, digest_of_file
from turnkeep.sandbox.checkpoints.descriptors import entering, is_special, reading, status_of
from turnkeep.sandbox.checkpoints.errors import CheckpointError, blaming
from turnkeep.sandbox.checkpoints.ignoring import is_off_limits
from turnkeep.sandbox.checkpoints.objects import Objects
from turnkeep.sandbox.checkpoints.trees import MODE_BITS, Node, Tree, Trees, alike, is_leaf, join, subtree


@dataclass(frozen=True, slots=True)
class Step:
    """What is to become of one name in a folder."""

    name: bytes
    path: str
    old: Node | None
    new: Node | None
    steps: list["Step"]

    @property
    def keeps_folder(self) -> bool:
        return bool(subtree(self.old) and subtree(self.new))


def plan(trees: Trees, old: Tree | None, new: Tree | None, *, project: bool, path: str = "") -> list[Step]:
    steps = [
        Step(*each, plan(trees, subtree(each.old), subtree(each.new), project=project, path=each.path))
        for each in trees.differences(old, new, path)
        if not (project and is_off_limits(os.fsdecode(each.name)))
    ]
    needed = [step for step in steps if step.steps or not alike(step.old, step.new)]
    # Removals go first, for file systems on which `readme` and `README` are one name.
    return sorted(needed, key=lambda step: step.new is not None)


def arrivals(steps: list[Step]) -> Iterator[tuple[str, Node]]:
    """The files and links to be written."""
    for step in steps:
        if step.new and is_leaf(step.new):
            yield step.path, step.new
        yield from arrivals(step.steps)


def occupant(folder: int, name: str | bytes) -> os.stat_result | None:
    status = status_of(folder, name)
    return None if not status or is_special(status.st_mode) else status


def holds(folder: int, name: bytes, status: os.stat_result, node: Node | None) -> bool:
    """Whether the name stands for this file or link."""
    if not node or node.kind == "folder" or node.size != status.st_size:
        return False
    if node.kind == "link":
        return stat.S_ISLNK(status.st_mode) and digest_of(os.readlink(name, dir_fd=folder)) == node.digest
    # A killed attempt may have been lent the permission to read it.
    modes = (node.mode, node.mode | stat.S_IRUSR)
    if not stat.S_ISREG(status.st_mode) or status.st_mode & MODE_BITS not in modes:
        return False

    try:
        with reading(folder, name) as file:
            return digest_of_file(file, node.size) == node.digest and os.fstat(file).st_size == node.size
    except (ShortFileError, FileNotFoundError):
        return False


def check_room(objects: Objects, root: Path, steps: list[Step]) -> None:
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    if existing != root and not os.access(existing, os.W_OK | os.X_OK):
        raise CheckpointError.at("", "restored", "its folder may not be created")

    disk = os.statvfs(existing)
    blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
    for path, node in arrivals(steps):
        with blaming(path, "restored"):
            blocks -= -(-objects.room_for(node.digest) // disk.f_frsize)
        if blocks < 0:
            raise CheckpointError.at(path, "restored", "there is not enough room on the disk")


def check_access(root: int, steps: list[Step]) -> None:
    # New files are staged in the top folder, wherever they are going.
    if any(arrivals(steps)) and not _is_writable(root):
        raise CheckpointError.at("", "restored", "its folder may not be written to")

    device = os.fstat(root).st_dev
    for folder, step, status in _walk(root, steps):
        with blaming(step.path, "restored"):
            if cause := _refusal(folder, step, status, device):
                raise CheckpointError.at(step.path, "restored", cause)


def check_way(root: int, steps: list[Step]) -> None:
    """Raises if something that the old tree does not hold stands where the new one needs room."""
    for folder, step, status in _walk(root, steps):
        if not status or not step.new:
            continue

        with blaming(step.path, "restored"):
            if unsaved := _obstacle(folder, step, status):
                subject = "what is there now" if unsaved == step.path else repr(unsaved)
                raise CheckpointError.at(step.path, "restored", f"{subject} is in the way and is not saved")


def _walk(folder: int, steps: list[Step]) -> Iterator[tuple[int, Step, os.stat_result | None]]:
    for step in steps:
        with blaming(step.path, "restored"):
            status = occupant(folder, step.name)
            yield folder, step, status
            if step.steps and status and stat.S_ISDIR(status.st_mode):
                with entering(folder, step.name) as inner:
                    yield from _walk(inner, step.steps)


def _refusal(folder: int, step: Step, status: os.stat_result | None, device: int) -> str | None:
    user, around = os.geteuid(), os.fstat(folder)
    if around.st_dev != device:
        return "it is on another file system"

    is_foreign = status is not None and user not in (0, status.st_uid)
    if step.keeps_folder:
        return "it belongs to another user" if is_foreign and not alike(step.old, step.new) else None
    if not _is_writable(folder):
        return "its folder may not be written to"
    if is_foreign and around.st_mode & stat.S_ISVTX and around.st_uid != user:
        return "it belongs to another user"
    return None


def _is_writable(folder: int) -> bool:
    if os.access(".", os.W_OK | os.X_OK, dir_fd=folder):
        return True

    status = os.fstat(folder)
    can_be_lent = status.st_uid == os.geteuid() != 0 and not status.st_mode & stat.S_IWUSR
    return can_be_lent and not os.fstatvfs(folder).f_flag & os.ST_RDONLY


def _obstacle(folder: int, step: Step, status: os.stat_result) -> str | None:
    if stat.S_ISDIR(status.st_mode):
        return _leftover(folder, step) if is_leaf(step.new) else None
    if step.old or holds(folder, step.name, status, step.new):
        return None

    # If it is not listed, the name found is another spelling of it, which the restore removes first.
    return step.path if os.fsdecode(step.name) in os.listdir(folder) else None


def _leftover(parent: int, step: Step) -> str | None:
    """A path that would keep this folder from being removed."""
    if not subtree(step.old):
        return step.path

    removed = {os.fsdecode(each.name): each for each in step.steps}
    with entering(parent, step.name) as folder:
        for name in sorted(os.listdir(folder)):  # noqa: PTH208 (a descriptor)
            if not (status := occupant(folder, name)):
                continue
            if name not in removed:
                return join(step.path, name)
            if stat.S_ISDIR(status.st_mode) and (path := _leftover(folder, removed[name])):
                return path
    return None
