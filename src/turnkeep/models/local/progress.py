"""Shows slow work on stderr: a bar in a terminal, a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Self

from tqdm import tqdm

from turnkeep.domain.models import Stage
from turnkeep.models.local.reports import Working

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_REPORTS = 0.2

watchers: list[Callable[[Working], None]] = []
"""Who else in this process is told."""

# tqdm's own lock is a system semaphore, which a killed process would leave behind.
tqdm.set_lock(threading.RLock())


class Progress:
    """Counts bytes. It has as much of tqdm's interface as the hub's client needs."""

    def __init__(self, stage: Stage, subject: str, *, total: int, done: int = 0) -> None:
        title = f"{stage.capitalize()} {subject}"
        self._stage = stage
        self._title = title
        self._total = total
        self._done = done
        self._last_line_at = self._last_report_at = time.monotonic()
        # Left to find the height itself, tqdm hides the bar in a terminal that reports no size.
        self._bar = tqdm(
            desc=title, total=total, initial=done, unit="B", unit_scale=True, nrows=24, disable=None
        )

    def __enter__(self) -> Self:
        self._write_line()
        self._report()
        return self

    def update(self, count: int) -> None:
        self._done += count
        self._bar.update(count)
        if self._done >= self._total or time.monotonic() - self._last_line_at > _SECONDS_BETWEEN_LINES:
            self._write_line()
        if self._done >= self._total or time.monotonic() - self._last_report_at > _SECONDS_BETWEEN_REPORTS:
            self._report()

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def _report(self) -> None:
        self._last_report_at = time.monotonic()
        for watcher in watchers:
            watcher(Working(self._stage, self._done, self._total))

    def _write_line(self) -> None:
        if self._bar.disable:
            self._last_line_at = time.monotonic()
            share = self._done * 100 // self._total
            print(f"{self._title}: {share}% of {format_size(self._total)}", file=sys.stderr)


def format_size(count: int) -> str:
    return tqdm.format_sizeof(count, suffix="B")
