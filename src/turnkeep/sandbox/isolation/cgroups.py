"""Limits a sandbox's memory and processes as a whole, where the server may make cgroups below its own."""

import logging
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from turnkeep.domain.sandbox import MEGABYTE, SandboxLimits

_CONTROLLERS = ("memory", "pids")
_SERVER_LEAF = "turnkeep-server"

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Group:
    """One sandbox's cgroups, by controller. In version 2 they are all the same folder."""

    folders: Mapping[str, Path]

    def add(self, pid: int) -> None:
        for folder in set(self.folders.values()):
            (folder / "cgroup.procs").write_text(str(pid))

    def ran_out_of_memory(self) -> bool:
        return any(
            self._count("memory", file, "oom_kill") for file in ("memory.events", "memory.oom_control")
        )

    def ran_out_of_processes(self) -> bool:
        return self._count("pids", "pids.events", "max") > 0

    def _count(self, controller: str, file: str, name: str) -> int:
        try:
            lines = (self.folders[controller] / file).read_text().splitlines()
        except (KeyError, FileNotFoundError):
            return 0
        return int(dict(line.split() for line in lines).get(name, 0))


def find_parents(process: Path = Path("/proc/self")) -> dict[str, Path]:
    """For each controller that the server may use, the folder in which to make cgroups."""
    try:
        own = _own_cgroups(process)
    except OSError:
        return {}

    parents = {name: own[name] for name in _CONTROLLERS if name in own}
    if not parents and "" in own:
        with suppress(OSError):
            parents = _delegated(own[""])
    return {name: folder for name, folder in parents.items() if os.access(folder, os.W_OK)}


@contextmanager
def new_group(parents: Mapping[str, Path], limits: SandboxLimits) -> Iterator[Group]:
    name = f"turnkeep-{secrets.token_hex(8)}"
    folders = {controller: parent / name for controller, parent in parents.items()}
    memory = limits.memory_mb * MEGABYTE
    # A cgroup has the files of its own version and controllers, and those for swap only if swap is counted.
    settings = {
        "memory.max": memory,
        "memory.swap.max": 0,
        "memory.limit_in_bytes": memory,
        "memory.memsw.limit_in_bytes": memory,
        "pids.max": limits.processes,
    }
    with ExitStack() as stack:
        for folder in set(folders.values()):
            folder.mkdir()
            stack.callback(_remove, folder)
            for file, value in settings.items():
                if (folder / file).exists():
                    (folder / file).write_text(str(value))
        yield Group(folders)


def _own_cgroups(process: Path) -> dict[str, Path]:
    """The folders of a process's cgroups, by controller. That of version 2 goes by the empty name."""
    lines = [line.split(":", 2) for line in (process / "cgroup").read_text().splitlines()]
    paths = {name: PurePosixPath(path) for _, names, path in lines for name in names.split(",")}

    folders = {}
    for mount in (process / "mountinfo").read_text(errors="replace").splitlines():
        _, _, _, root, mount_point, *_, kind, _, options = mount.split(" ")
        for name in {"cgroup": options.split(","), "cgroup2": [""]}.get(kind, []):
            if name in paths and paths[name].is_relative_to(root) and ".." not in paths[name].parts:
                folders[name] = Path(mount_point, paths[name].relative_to(root))
    return folders


def _delegated(own: Path) -> dict[str, Path]:
    """In version 2 a cgroup has either processes or limited children, so the server moves into a child."""
    parent = own.parent if own.name == _SERVER_LEAF else own
    offered = [name for name in (parent / "cgroup.controllers").read_text().split() if name in _CONTROLLERS]
    if not offered:
        return {}

    if parent == own:
        # A cgroup that holds other processes is someone else's to arrange.
        if (own / "cgroup.procs").read_text().split() != [str(os.getpid())]:
            return {}
        (own / _SERVER_LEAF).mkdir(exist_ok=True)
        (own / _SERVER_LEAF / "cgroup.procs").write_text(str(os.getpid()))
    (parent / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in offered))
    return dict.fromkeys(offered, parent)


def _remove(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError as error:
        logger.warning("The cgroup %s could not be removed: %s.", folder, error.strerror)
