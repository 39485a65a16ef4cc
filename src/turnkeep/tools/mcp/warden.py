"""Runs a stdio server, and ends it and all that it started once Turnkeep hangs up or dies.

It is run as a script, as the leader of a new process group. The server gets its stdin and stdout directly.
"""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

_GRACE_SECONDS = 0.2


def main(command: list[str]) -> None:
    try:
        # Unlike ignoring it, a handler is not passed on to the server.
        signal.signal(signal.SIGTERM, lambda *_: None)
        server = subprocess.Popen(command)
        threading.Thread(target=_end_when_left, args=(os.getppid(),), daemon=True).start()
        server.wait()
    finally:
        os.killpg(0, signal.SIGKILL)


def _end_when_left(parent: int) -> None:
    hangup = select.poll()
    hangup.register(sys.stdin, select.POLLHUP | getattr(select, "POLLRDHUP", 0))
    while not hangup.poll(1000) and os.getppid() == parent:
        pass

    for ending in (signal.SIGTERM, signal.SIGKILL):
        time.sleep(_GRACE_SECONDS)
        with suppress(OSError):
            os.killpg(0, ending)


if __name__ == "__main__":
    # In any other group, the signals above would reach processes that are not the server's.
    if os.getpgrp() != os.getpid():
        os.setsid()
    main(sys.argv[1:])
