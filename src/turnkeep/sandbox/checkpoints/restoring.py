"""Carrying out the plan of a restore, in such a way that doing it again finishes one that was cut short.

All new content is first written to a staging folder, so what is likely to fail does so before anything changes.
Each step then looks at the disk, and acts only on a state that the old tree or an earlier attempt explains.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from turnkeep.durability import Barrier
from turnkeep.sandbox.checkpoints import contents
from turnkeep.sandbox.checkpoints.descriptors import entering
from turnkeep.sandbox.checkpoints.errors import CheckpointError, blaming
from turnkeep.sandbox.checkpoints.objects import Objects
from turnkeep.sandbox.checkpoints.plans import Step, arrivals, holds, occupant
from turnkeep.sandbox.checkpoints.trees import MODE_BITS, Node, is_leaf, subtree


def restore(objects: Objects, root: int, steps: list[Step], staging_name: str) -> None:
    barrier = Barrier()
    with _staging(root, staging_name, needed=any(arrivals(steps))) as staging:
        restorer = _Restorer(objects, staging, os.fstat(root), barrier)
        for path, node in arrivals(steps):
            with blaming(path, "restored"):
                restorer.stage(path, node)
        barrier.wait(root)
        restorer.take(root, steps)

    barrier.add(root)
    barrier.wait(root)


@contextmanager
def _staging(root: int, name: str, *, needed: bool) -> Iterator[int]:
    """It is inside the workspace, because a rename cannot cross file systems."""
    if not needed:
        yield root
        return

    _remove_staging(root, name)
    os.mkdir(name, 0o700, dir_fd=root)
    try:
        with entering(root, name, writing=True) as staging:
            yield staging
    finally:
        _remove_staging(root, name)


def _remove_staging(root: int, name: str) -> None:
    """Not with `shutil.rmtree`, which in some versions of Python waits forever on a FIFO of that name."""
    _remove_special(root, name)
    with suppress(FileNotFoundError):
        with entering(root, name, writing=True) as staging:
            for staged in os.listdir(staging):  # noqa: PTH208 (a descriptor)
                os.unlink(staged, dir_fd=staging)
        os.rmdir(name, dir_fd=root)


class _Restorer:
    def __init__(self, objects: Objects, staging: int, root: os.stat_result, barrier: Barrier) -> None:
        self._objects = objects
        self._staging = staging
        self._root = root
        self._barrier = barrier
        self._staged: dict[str, str] = {}

    def stage(self, path: str, node: Node) -> None:
        name = self._staged[path] = str(len(self._staged))
        with self._objects.open(node.digest) as source:
            if node.kind == "link":
                target = source.read()
                os.symlink(target, name, dir_fd=self._staging)
                digest = contents.digest_of(target)
            else:
                digest = self._stage_file(source.fileno(), name, node)

        if digest != node.digest:
            raise CheckpointError.at(path, "restored", "its saved copy is damaged")
        self._hand_over(self._staging, name)

    def take(self, folder: int, steps: list[Step]) -> None:
        for step in steps:
            with blaming(step.path, "restored"):
                self._take(folder, step)

    def _stage_file(self, source: int, name: str, node: Node) -> str:
        target = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=self._staging)
        try:
            digest = contents.copy(source, node.size, target)
            os.fchmod(target, node.mode & MODE_BITS)
            self._barrier.add(target)
        finally:
            os.close(target)
        return digest

    def _take(self, folder: int, step: Step) -> None:
        status = occupant(folder, step.name)
        if not status:
            # Between a file and a folder the name is free for a moment. Otherwise, the user has deleted it.
            if not step.old or is_leaf(step.old) != is_leaf(step.new):
                self._create(folder, step)
        elif stat.S_ISDIR(status.st_mode):
            if subtree(step.new):
                self._update_folder(folder, step, status.st_mode & MODE_BITS)
            elif subtree(step.old) and self._remove_folder(folder, step):
                self._create(folder, step)
        elif holds(folder, step.name, status, step.old):
            if not is_leaf(step.new):
                os.unlink(step.name, dir_fd=folder)
            self._create(folder, step)

    def _create(self, folder: int, step: Step) -> None:
        if not step.new:
            return
        if is_leaf(step.new):
            # Never written in place, not even for a new mode: the file may be a hard link to one outside.
            os.rename(self._staged[step.path], step.name, src_dir_fd=self._staging, dst_dir_fd=folder)
            return

        _remove_special(folder, step.name)
        os.mkdir(step.name, stat.S_IRWXU, dir_fd=folder)
        self._update_folder(folder, step, stat.S_IRWXU)

    def _update_folder(self, parent: int, step: Step, mode: int) -> None:
        if not subtree(step.old) and mode == stat.S_IRWXU:
            self._hand_over(parent, step.name)
        with entering(parent, step.name, writing=True) as folder:
            self.take(folder, step.steps)
            # A second descriptor outlives the loan of permissions, whose end would undo the new mode.
            kept = os.dup(folder)
        try:
            if step.new and _is_ours(mode, step) and os.fstat(kept).st_mode & MODE_BITS != step.new.mode:
                os.fchmod(kept, step.new.mode & MODE_BITS)
            self._barrier.add(kept)
        finally:
            os.close(kept)

    def _remove_folder(self, parent: int, step: Step) -> bool:
        """It stays if it holds anything that the old tree does not."""
        with entering(parent, step.name, writing=True) as folder:
            self.take(folder, step.steps)
            names = os.listdir(folder)  # noqa: PTH208 (a descriptor)
            if any(occupant(folder, name) for name in names):
                self._barrier.add(folder)
                return False
            for name in names:
                _remove_special(folder, name)

        try:
            os.rmdir(step.name, dir_fd=parent)
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                raise
            return False
        return True

    def _hand_over(self, folder: int, name: str | bytes) -> None:
        """A server that runs as root must not take a project's files from their owner."""
        if os.geteuid() == 0 != self._root.st_uid:
            os.chown(name, self._root.st_uid, self._root.st_gid, dir_fd=folder, follow_symlinks=False)


def _is_ours(mode: int, step: Step) -> bool:
    """Whether a folder's mode is a saved one, perhaps with permissions that a killed attempt had lent."""
    saved = [node.mode for node in (step.old, step.new) if node and node.kind == "folder"]
    if not step.keeps_folder:
        saved.append(stat.S_IRWXU)
    return any(mode in (each, each | 0o400, each | 0o500, each | 0o700) for each in saved)


def _remove_special(folder: int, name: str | bytes) -> None:
    if not occupant(folder, name):
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)
