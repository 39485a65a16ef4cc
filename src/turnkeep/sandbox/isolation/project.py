"""The mounts that hide a project's private files, and keep programs from setting what its owner's Git runs."""

import os
import stat
from contextlib import ExitStack, suppress
from pathlib import Path

from turnkeep.sandbox.isolation.contract import Program, StartError
from turnkeep.sandbox.isolation.view import View, binding
from turnkeep.sandbox.paths import MOUNT_POINT, is_git, is_hidden, open_folder
from turnkeep.sandbox.walking import Found, walk

Parts = tuple[str, ...]

# Published packages: most of a project's files, with certificates that programs need and no keys of its own.
_PACKAGES = ("node_modules", "site-packages")
# Each of these makes Git take its settings from elsewhere. No mount can keep a file from being made.
_REDIRECTIONS = ("commondir", "config.worktree")
_READ_ONLY = ("hooks", "config", "modules", "worktrees", *_REDIRECTIONS)
_MAX_PROTECTED = 300


def protect(view: View, stack: ExitStack, program: Program, data_dir: Path) -> None:
    """`stack` is to be closed after the program has ended."""
    _Protection(view, stack, program, data_dir).apply()


class _Protection:
    def __init__(self, view: View, stack: ExitStack, program: Program, data_dir: Path) -> None:
        self._view = view
        self._stack = stack
        self._workspace = program.workspace
        self._binding = binding(program)
        root = program.workspace.root.resolve()
        self._data = data_dir.relative_to(root).parts if data_dir.is_relative_to(root) else None
        self._pinned: set[Parts] = set()

    def apply(self) -> None:
        protected = 0
        for found in walk(self._workspace, ".", self._is_searched):
            if is_git(found.entry.name):
                self._protect_git(found)
            elif found.closed or self._is_secret(found.parts) or _is_socket(found):
                self._hide(found)
            else:
                continue

            protected += 1
            if protected > _MAX_PROTECTED:
                raise StartError(
                    f"The project has more than {_MAX_PROTECTED} private files and repositories to protect. "
                    "An operator can reveal the files that hold no keys."
                )

    def _is_secret(self, parts: Parts) -> bool:
        return parts == self._data or is_hidden(self._workspace, parts)

    def _is_searched(self, parts: Parts) -> bool:
        return not (is_git(parts[-1]) or parts[-1] in _PACKAGES or self._is_secret(parts))

    def _hide(self, found: Found) -> None:
        # A link holds nothing itself, and its target is judged by its own name.
        if found.entry.is_symlink():
            return
        self._pin(found.parts[:-1])
        hide = self._view.hide_folder if found.entry.is_dir() else self._view.hide_file
        hide(_inside(found.parts))

    def _protect_git(self, found: Found) -> None:
        if found.entry.is_symlink():
            raise StartError(f"{'/'.join(found.parts)} is a link, which cannot be kept from being replaced.")

        self._pin(found.parts[:-1])
        if not found.entry.is_dir():
            self._bind("--ro-bind-fd", found.folder, found.parts)
            return

        with open_folder(self._workspace, "/".join(found.parts)) as (git, _):
            with os.scandir(git) as entries:
                is_link = {entry.name: entry.is_symlink() for entry in entries if entry.name in _READ_ONLY}
            # Only what exists can be mounted on, and a link cannot.
            if any(is_link.values()) or not {"hooks", "config"} <= is_link.keys():
                self._bind("--ro-bind-fd", found.folder, found.parts)
                return

            self._pin(found.parts)
            for name in is_link:
                self._bind("--ro-bind-fd", git, (*found.parts, name))

            kept = os.dup(git)
            self._stack.callback(os.close, kept)
            self._stack.callback(_remove, kept, [name for name in _REDIRECTIONS if name not in is_link])

    def _pin(self, parts: Parts) -> None:
        """A folder that is a mount cannot be renamed, so that what is protected stays where it was found."""
        if not parts or parts in self._pinned:
            return
        self._pin(parts[:-1])
        self._pinned.add(parts)
        with open_folder(self._workspace, "/".join(parts[:-1])) as (parent, _):
            self._bind(self._binding, parent, parts)

    def _bind(self, option: str, parent: int, parts: Parts) -> None:
        # By descriptor, since a name could have become a link to the host's files by the time it is mounted.
        descriptor = self._view.keep(os.open(parts[-1], os.O_PATH | os.O_NOFOLLOW, dir_fd=parent))
        if stat.S_ISLNK(os.fstat(descriptor).st_mode):
            raise StartError("The project changed while the sandbox was being made. Try again.")
        self._view.add(option, descriptor, _inside(parts))


def _is_socket(found: Found) -> bool:
    entry = found.entry
    if entry.is_symlink() or entry.is_file() or entry.is_dir():
        return False
    return stat.S_ISSOCK(entry.stat().st_mode)


def _remove(folder: int, names: list[str]) -> None:
    with suppress(OSError):
        # The program may have taken away the right to delete here.
        mode = stat.S_IMODE(os.fstat(folder).st_mode)
        if mode & stat.S_IRWXU != stat.S_IRWXU:
            os.fchmod(folder, mode | stat.S_IRWXU)
    for name in names:
        with suppress(FileNotFoundError, IsADirectoryError):
            os.unlink(name, dir_fd=folder)


def _inside(parts: Parts) -> str:
    return "/".join((MOUNT_POINT, *parts))
