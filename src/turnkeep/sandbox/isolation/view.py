"""What a sandbox sees of the host's files, as arguments for bubblewrap."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from turnkeep.domain.sandbox import MEGABYTE, SandboxLimits
from turnkeep.sandbox.isolation.contract import Program, StartError
from turnkeep.sandbox.isolation.kernel import memory_file
from turnkeep.sandbox.paths import MOUNT_POINT

HOME = "/home/agent"
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
USER_ID = 1000

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# The rest of /etc has the host's secrets, which a sandbox of root's could read.
_SETTINGS = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "os-release", "fonts"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates"),
    *("mime.types", "protocols", "services", "terminfo", "inputrc"),
)
_OWN_SETTINGS = {
    "passwd": f"agent:x:{USER_ID}:{USER_ID}::{HOME}:/bin/sh\n",
    "group": f"agent:x:{USER_ID}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
}
_NEVER_GRANTED = ("/proc", "/sys", "/dev", "/run", MOUNT_POINT)


class View:
    """Gathers mounts in order, and keeps the descriptors that they name open until `stack` is closed."""

    def __init__(self, stack: ExitStack) -> None:
        self.arguments: list[str] = []
        self.descriptors: list[int] = []
        self._stack = stack

    def add(self, *arguments: object) -> None:
        self.arguments += map(str, arguments)

    def keep(self, descriptor: int) -> int:
        self._stack.callback(os.close, descriptor)
        self.descriptors.append(descriptor)
        return descriptor

    def data(self, content: bytes) -> int:
        """A descriptor to read this from, which is on no disk and no command line."""
        descriptor = self.keep(memory_file())
        os.pwrite(descriptor, content, 0)
        return descriptor

    def hide_folder(self, path: object) -> None:
        self.add("--perms", "0000", "--tmpfs", path, "--remount-ro", path)

    def hide_file(self, path: object) -> None:
        # Devices do not work on this mount, so that to open it is to be denied.
        self.add("--ro-bind", os.devnull, path)


def show_host(view: View, program: Program, limits: SandboxLimits, data_dir: Path) -> None:
    for folder in map(Path, _SYSTEM):
        if folder.is_symlink():
            view.add("--symlink", folder.readlink(), folder)
        elif folder.is_dir():
            view.add("--ro-bind", folder, folder)
            if data_dir.is_relative_to(folder) and data_dir.exists():
                view.hide_folder(data_dir)

    for name in _SETTINGS:
        view.add("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")
    for name, text in _OWN_SETTINGS.items():
        view.add("--file", view.data(text.encode()), f"/etc/{name}")

    view.add("--proc", "/proc", "--dev", "/dev")
    for path in ("/tmp", "/dev/shm", HOME):
        view.add("--size", limits.tmp_mb * MEGABYTE, "--tmpfs", path)

    for source, target in _granted(program.workspace.grants.mounts, data_dir):
        view.add("--ro-bind", source, target)
    for target, source in program.mounts.items():
        view.add("--ro-bind", source, target)
    for target, source in program.writable.items():
        view.add("--bind", source, target)

    root = view.keep(os.open(program.workspace.root, os.O_PATH | os.O_DIRECTORY))
    view.add(binding(program), root, MOUNT_POINT)


def binding(program: Program) -> str:
    """The option that mounts its workspace, or a folder of that."""
    return "--ro-bind-fd" if program.only_reads else "--bind-fd"


def seal(view: View) -> None:
    """What is left writable in memory has a size."""
    for path in ("/proc", "/dev", "/"):
        view.add("--remount-ro", path)


def _granted(mounts: Sequence[str], data_dir: Path) -> Iterator[tuple[Path, str]]:
    for mount in mounts:
        source = Path(os.path.realpath(mount))
        if not mount.startswith("/") or not source.exists():
            raise StartError(f"The agent's mount {mount} is not the absolute path of something that exists.")
        if source.is_relative_to(data_dir) or data_dir.is_relative_to(source):
            raise StartError(f"The agent's mount {mount} is refused, as it would show the server's data.")
        if any(source.is_relative_to(each) for each in _NEVER_GRANTED):
            raise StartError(f"The agent's mount {mount} is refused, as it would show the running system.")
        yield source, mount
