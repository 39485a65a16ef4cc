"""Opening what is in a workspace, one name at a time and never through a link.

A program may have taken its owner's permissions from a file or folder. They are then lent for as long as
needed, because otherwise one `chmod` would end every checkpoint of a server that does not run as root.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Name = str | bytes | Path

WRONG_KIND = frozenset({errno.ELOOP, errno.ENOTDIR, errno.ENXIO, errno.EOPNOTSUPP, errno.EINVAL})
"""What the system answers when a name now stands for another kind of thing."""

# Without O_NONBLOCK, opening a FIFO waits for a writer.
_READING = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


def status_of(folder: int | None, name: Name) -> os.stat_result | None:
    try:
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        return None


def is_special(mode: int) -> bool:
    """FIFOs, sockets and devices hold no content, so they count as absent."""
    return stat.S_IFMT(mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)


@contextmanager
def reading(folder: int, name: Name) -> Iterator[int]:
    descriptor = _open(folder, name, _READING)
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def entering(parent: int | None, name: Name, *, writing: bool = False) -> Iterator[int]:
    descriptor = _open(parent, name, _READING | os.O_DIRECTORY)
    try:
        with _lending(descriptor, stat.S_IRWXU if writing else stat.S_IRUSR | stat.S_IXUSR):
            yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _lending(folder: int, needed: int) -> Iterator[None]:
    status = os.fstat(folder)
    mode = stat.S_IMODE(status.st_mode)
    if mode & needed == needed or os.geteuid() == 0 or os.geteuid() != status.st_uid:
        yield
        return

    os.fchmod(folder, mode | needed)
    try:
        yield
    finally:
        # A mode that someone set meanwhile stays.
        if stat.S_IMODE(os.fstat(folder).st_mode) == mode | needed:
            os.fchmod(folder, mode)


def _open(folder: int | None, name: Name, flags: int) -> int:
    try:
        return os.open(name, flags, dir_fd=folder)
    except PermissionError as refusal:
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        mode = stat.S_IMODE(status.st_mode)
        # The other name of a hard link may be outside the workspace.
        is_shared = stat.S_ISREG(status.st_mode) and status.st_nlink > 1
        if is_shared or status.st_uid != os.geteuid():
            raise
        try:
            os.chmod(name, mode | stat.S_IRUSR, dir_fd=folder, follow_symlinks=False)
        except (NotImplementedError, ValueError):
            # It has become a link, or this system could only change the mode by following one.
            raise refusal from None

    descriptor = os.open(name, flags, dir_fd=folder)
    if os.path.samestat(status, os.fstat(descriptor)):
        os.fchmod(descriptor, mode)
    return descriptor
