"""Work that waits for a thread, in the order of its coming unless it is urgent."""

from collections import deque
from queue import SimpleQueue
from typing import Generic, TypeVar

Job = TypeVar("Job")


class Backlog(Generic[Job]):
    def __init__(self) -> None:
        self._jobs: deque[Job] = deque()
        # One `True` for each job. A `PriorityQueue` would do for both, but its locking is written in Python.
        self._tickets: SimpleQueue[bool] = SimpleQueue()

    def add(self, job: Job, *, is_urgent: bool) -> None:
        if is_urgent:
            self._jobs.appendleft(job)
        else:
            self._jobs.append(job)
        self._tickets.put(True)

    def close(self) -> None:
        self._tickets.put(False)

    def take(self, most: int) -> list[Job]:
        """Wait for a job, and take those behind it too. None are returned once it is closed and empty."""
        batch: list[Job] = []
        while not batch or (len(batch) < most and not self._tickets.empty()):
            if not self._tickets.get():
                self.close()
                break
            batch.append(self._jobs.popleft())
        return batch
