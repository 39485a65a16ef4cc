"""The back end that isolates programs with bubblewrap, in namespaces of their own."""

import json
import os
import resource
import select
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from turnkeep.domain.sandbox import MEGABYTE, SandboxLimits
from turnkeep.sandbox.isolation import kernel, project
from turnkeep.sandbox.isolation.cgroups import Group, new_group
from turnkeep.sandbox.isolation.contract import Program, Started, StartError
from turnkeep.sandbox.isolation.tether import exit_code, tethered
from turnkeep.sandbox.isolation.view import HOME, PATH, USER_ID, View, seal, show_host
from turnkeep.sandbox.paths import MOUNT_POINT

_PROXY_PORT = 3128
_SETUP_SECONDS = 30

_APART = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent"),
    *("--uid", USER_ID, "--gid", USER_ID, "--hostname", "sandbox", "--chdir", MOUNT_POINT, "--as-pid-1"),
)
# When the first process ends, the kernel kills all the others. It ignores signals, so it is not the command.
_FIRST_PROCESS = ("/bin/sh", "-c", '"$@"; exit', "sh")
# This limit is set from the inside, because bubblewrap itself writes a few files.
_NO_WRITING = ("/bin/sh", "-c", 'ulimit -f 0 && exec "$@"', "sh")
# Root owns the host's /dev/null and its like, and an owner needs no capability to change a mode.
_DEVICES_READ_ONLY = (
    *("unshare", "--map-root-user", "--mount"),
    *("/bin/sh", "-c", 'mount -o remount,bind,ro /dev && exec "$@"', "sh"),
)


class Bubblewrap:
    isolated = True

    def __init__(
        self, executable: str, limits: SandboxLimits, data_dir: Path, cgroups: Mapping[str, Path]
    ) -> None:
        self._launcher = [*(_DEVICES_READ_ONLY if os.geteuid() == 0 else ()), executable]
        self._limits = limits
        self._data_dir = data_dir.resolve()
        self._cgroups = cgroups
        self._shell = shutil.which("bash", path=PATH) or "/bin/sh"

    @contextmanager
    def start(self, program: Program) -> Iterator[Started]:
        with ExitStack() as stack:
            group = stack.enter_context(new_group(self._cgroups, self._limits))
            reports, reporting = os.pipe()
            held, release = os.pipe()
            report = stack.enter_context(os.fdopen(reports, "rb"))
            stack.callback(os.close, release)

            with ExitStack() as passed:
                view = View(passed)
                view.add(*_APART, "--info-fd", view.keep(reporting), "--block-fd", view.keep(held))
                self._furnish(view, stack, program)
                options = view.data(b"".join(os.fsencode(each) + b"\0" for each in view.arguments))
                process = stack.enter_context(
                    tethered(
                        [*self._launcher, "--args", str(options), *_FIRST_PROCESS, *self._command(program)],
                        program,
                        {"PATH": PATH},
                        descriptors=view.descriptors,
                        leftovers=list(set(group.folders.values())),
                    )
                )

            # The sandbox's first process is held until it has its limits. If bubblewrap fails, it prints why.
            pid, proxy = json.loads(report.read() or "{}").get("child-pid"), None
            if pid is None:
                yield Started(partial(exit_code, process))
                return

            with suppress(ProcessLookupError, BrokenPipeError):
                stack.callback(_end, kernel.open_process(pid), process)
                self._confine(pid, group)
                if program.proxy:
                    proxy = stack.enter_context(_listen_inside(pid))
                os.write(release, b".")
            yield Started(partial(exit_code, process), partial(self._exceeded, pid, group), proxy)

    def _furnish(self, view: View, stack: ExitStack, program: Program) -> None:
        show_host(view, program, self._limits, self._data_dir)
        if program.workspace.is_project:
            project.protect(view, stack, program, self._data_dir)
        seal(view)

        view.add("--clearenv")
        for name, value in _environment(program).items():
            view.add("--setenv", name, value)
        # It ends an argument, so that the rest would be read as options.
        if any("\0" in each for each in view.arguments):
            raise StartError("A secret or a mount has a NUL character in it.")

    def _command(self, program: Program) -> list[str]:
        shell = [*(() if program.may_write else _NO_WRITING), self._shell]
        return ["setsid", "-c", *shell, "-i"] if program.command is None else [*shell, "-c", program.command]

    def _confine(self, pid: int, group: Group) -> None:
        group.add(pid)
        most = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: self._limits.file_mb * MEGABYTE}
        if "memory" not in group.folders:
            # Not the address space, of which Node, Go and Java reserve far more than they use.
            most[resource.RLIMIT_DATA] = self._limits.memory_mb * MEGABYTE
        if "pids" not in group.folders:
            most[resource.RLIMIT_NPROC] = self._limits.processes

        for kind, wanted in most.items():
            _, allowed = resource.getrlimit(kind)
            limit = wanted if allowed == resource.RLIM_INFINITY else min(wanted, allowed)
            resource.prlimit(pid, kind, (limit, limit))

    def _exceeded(self, pid: int, group: Group) -> str | None:
        if group.ran_out_of_memory():
            return f"it used more than {self._limits.memory_mb} MB of memory"
        # The resource limit on processes does not hold for root, and does not tell when it is reached.
        crowded = "pids" not in group.folders and _count_processes(pid) >= self._limits.processes
        if crowded or group.ran_out_of_processes():
            return f"it reached the limit of {self._limits.processes} processes"
        return None


def _environment(program: Program) -> dict[str, str]:
    grants = program.workspace.grants
    toolchains = [f"{mount}/bin" for mount in grants.mounts if Path(mount, "bin").is_dir()]
    environment = {
        "PATH": ":".join([*toolchains, PATH]),
        "HOME": HOME,
        "USER": "agent",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color" if program.command is None else "dumb",
    }
    if program.proxy:
        names = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
        environment |= dict.fromkeys(names, f"http://127.0.0.1:{_PROXY_PORT}")
        environment |= dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost,127.0.0.1,::1")
    return {**program.secrets, **environment}


def _listen_inside(pid: int) -> socket.socket:
    script = Path(__file__).with_name("listener.py")
    ours, theirs = socket.socketpair()
    with ours, theirs:
        command = [sys.executable, "-I", "-S", str(script), str(pid), str(_PROXY_PORT)]
        result = subprocess.run(command, stdin=theirs.fileno(), capture_output=True, timeout=_SETUP_SECONDS)
        if result.returncode != 0:
            raise StartError("The sandbox could not be given its proxy.")
        _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
    return socket.socket(fileno=descriptors[0])


def _count_processes(pid: int) -> int:
    sandbox = Path(f"/proc/{pid}/root/proc")
    try:
        # Until the sandbox is made, this is still the host's.
        if sandbox.samefile("/proc"):
            return 0
        return sum(each.name.isdigit() for each in sandbox.iterdir())
    except OSError:
        return 0


def _end(first: int, process: subprocess.Popen[bytes]) -> None:
    """The first process is reported dead only after the kernel has ended every other in its namespace."""
    with suppress(ProcessLookupError):
        kernel.kill_process(first)
    death = select.poll()
    death.register(first, select.POLLIN)
    death.poll()
    os.close(first)

    # Bubblewrap reaps it. In a container there may be no other process that would.
    with suppress(subprocess.TimeoutExpired):
        process.wait(timeout=1)
