"""Catches what the engine and its model's process write to stderr, which would otherwise tear the screen."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from turnkeep.cli.terminal import note

_STDERR = 2


class Stderr:
    def __init__(self) -> None:
        self.lines: deque[str] = deque()
        """Whole lines that have not been shown yet."""
        self.progress = ""
        """The unfinished line, such as a bar that redraws itself."""
        self.on_change: Callable[[], None] = lambda: None

    def read(self, descriptor: int) -> None:
        rest = b""
        # A pseudo-terminal reports its end as an error.
        with suppress(OSError), open(descriptor, "rb", buffering=0) as source:
            while data := source.read(65536):
                *lines, rest = (rest + data).split(b"\n")
                self.lines.extend(filter(None, map(_last_drawn, lines)))
                self.progress = _last_drawn(rest)
                self.on_change()


def _last_drawn(line: bytes) -> str:
    return line.rstrip().rpartition(b"\r")[2].decode(errors="replace")


@contextmanager
def captured_stderr() -> Iterator[Stderr]:
    stderr = Stderr()
    if not os.isatty(_STDERR):
        yield stderr
        return

    reading, writing = _channel()
    terminal = os.dup(_STDERR)
    threading.Thread(target=stderr.read, args=[reading], name="stderr", daemon=True).start()
    os.dup2(writing, _STDERR)
    os.close(writing)
    try:
        yield stderr
    finally:
        os.dup2(terminal, _STDERR)
        os.close(terminal)
        while stderr.lines:
            note(stderr.lines.popleft())


def _channel() -> tuple[int, int]:
    """A pseudo-terminal where there is one, since a progress bar is drawn only on a terminal."""
    if sys.platform == "win32":
        return os.pipe()
    import termios

    reading, writing = os.openpty()
    termios.tcsetwinsize(writing, termios.tcgetwinsize(_STDERR))
    return reading, writing
