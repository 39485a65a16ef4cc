"""Starts a process group that cannot outlive the server, however the server dies."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from turnkeep.sandbox.isolation.contract import Program

# The command waits for a line, which is sent only once it is watched. If the server dies first, it never runs.
_HELD = 'read -r _ && exec "$@"'
# The server holds the other end of this one's input, and never writes to it.
_WATCH = 'read -r _; kill -9 "-$1"; shift; [ $# = 0 ] || { sleep 1; rmdir "$@"; }'


@contextmanager
def tethered(
    arguments: Sequence[str],
    program: Program,
    environment: Mapping[str, str],
    *,
    descriptors: Sequence[int] = (),
    leftovers: Sequence[Path] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    """`leftovers` are empty folders to remove if the server does not live to do it."""
    keyboard = "&1" if program.command is None else "/dev/null"
    with (
        subprocess.Popen(
            ["/bin/sh", "-c", f"{_HELD} <{keyboard}", "sh", *arguments],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=program.output,
            stderr=program.output,
            cwd=program.workspace.root,
            env=environment,
            pass_fds=descriptors,
            start_new_session=True,
        ) as process,
        subprocess.Popen(
            ["/bin/sh", "-c", _WATCH, "sh", str(process.pid), *leftovers],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        ) as watcher,
    ):
        try:
            assert process.stdin is not None
            process.stdin.write(b"\n")
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            watcher.kill()


def exit_code(process: subprocess.Popen[bytes]) -> int:
    code = process.wait()
    return code if code >= 0 else 128 - code
