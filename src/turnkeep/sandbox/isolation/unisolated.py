"""The back end that isolates nothing: programs run as the server's user, and can do all that it can."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from turnkeep.domain.sandbox import MEGABYTE, SandboxLimits
from turnkeep.sandbox.isolation.contract import Program, Started
from turnkeep.sandbox.isolation.tether import exit_code, tethered

_INHERITED = ("PATH", "HOME", "USER", "LANG", "TMPDIR")
_ULIMIT_BLOCK_BYTES = 512


class Unisolated:
    isolated = False

    def __init__(self, limits: SandboxLimits) -> None:
        self._limits = limits

    @contextmanager
    def start(self, program: Program) -> Iterator[Started]:
        assert program.command is not None
        blocks = self._limits.file_mb * MEGABYTE // _ULIMIT_BLOCK_BYTES if program.may_write else 0
        # A limit that the system does not have, or has lower already, is left as it is.
        limited = (
            f"{{ ulimit -f {blocks}; ulimit -d {self._limits.memory_mb * 1024}; ulimit -c 0; }} 2>/dev/null; "
            'exec "$@"'
        )
        arguments = ["/bin/sh", "-c", limited, "sh", shutil.which("bash") or "/bin/sh", "-c", program.command]
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        with tethered(arguments, program, {**environment, **program.secrets}) as process:
            yield Started(partial(exit_code, process))
