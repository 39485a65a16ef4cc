"""Runs queries on worker threads, so that the event loop never waits for the disk."""

import asyncio
import logging
import queue
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError

from turnkeep.domain.errors import SetupError, UnavailableError
from turnkeep.folder import DataFolder
from turnkeep.settings import Settings
from turnkeep.store.backends import Backend, Postgres, Sqlite
from turnkeep.store.migrations import migrate
from turnkeep.store.transaction import Change, Transaction

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_READERS = 4
_OUTAGES = (OperationalError, InterfaceError, InternalError)

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _Job:
    work: Callable[[Transaction], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None
    changes: list[Change] = field(default_factory=list)


class Database:
    """`read` and `write` take a plain function of a `Transaction`, and run it whole or not at all."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._loop = asyncio.get_running_loop()
        self._listeners: list[Callable[[Change], None]] = []
        self._reads: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._writes: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._closed = False

    def listen(self, listener: Callable[[Change], None]) -> None:
        """Hear of each change to a session once it is committed, even if its writer no longer waits."""
        self._listeners.append(listener)

    async def read(
        self,
        work: Callable[Concatenate[Transaction, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run `work` on one snapshot of the database."""
        return await self._submit(self._reads, lambda transaction: work(transaction, *args, **kwargs))

    async def write(
        self,
        work: Callable[Concatenate[Transaction, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run `work` and return once it is synced to disk. Cancelling the wait does not cancel the write."""
        return await self._submit(self._writes, lambda transaction: work(transaction, *args, **kwargs))

    async def check(self) -> None:
        """Raise `UnavailableError` unless the database answers."""
        await self.read(lambda transaction: transaction.value(select(1)))

    def _submit(
        self, jobs: queue.SimpleQueue[_Job | None], work: Callable[[Transaction], Result]
    ) -> asyncio.Future[Result]:
        if self._closed:
            raise UnavailableError("shutting_down", "The server is shutting down. Try again in a moment.")
        job = _Job(work, self._loop.create_future())
        jobs.put(job)
        return job.future

    def _start(self) -> None:
        for write in [False] * _READERS + [True] * self._backend.writers:
            thread = threading.Thread(target=self._work, args=(write,), name="database", daemon=True)
            thread.start()
            self._threads.append(thread)

    def _stop(self) -> None:
        self._closed = True
        self._reads.put(None)
        self._writes.put(None)
        for thread in self._threads:
            # A thread that hangs on a database that has vanished must not keep the process alive.
            thread.join(timeout=1 / len(self._threads))

    def _work(self, write: bool) -> None:
        jobs, most = (self._writes, self._backend.writes_per_commit) if write else (self._reads, 1)
        connection = None
        while batch := _take(jobs, most):
            try:
                connection = connection or self._backend.engine.connect()
                self._commit(connection, batch, write=write)
            except Exception as error:
                _fail(batch, error)
            self._loop.call_soon_threadsafe(self._deliver, batch)

        if connection is not None:
            connection.close()

    def _commit(self, connection: Connection, batch: list[_Job], *, write: bool) -> None:
        with connection.begin():
            self._backend.begin(connection, write=write)
            for job in batch:
                with _savepoint(connection, job) if len(batch) > 1 else nullcontext():
                    transaction = Transaction(connection)
                    job.result = job.work(transaction)
                    job.changes = transaction.changes

        if any(change.erased for job in batch for change in job.changes):
            self._scrub(connection)

    def _scrub(self, connection: Connection) -> None:
        try:
            self._backend.scrub(connection)
        except _OUTAGES as error:
            logger.warning("Deleted rows may stay in the database's log for a while: %s", error.orig)

    def _deliver(self, batch: list[_Job]) -> None:
        for job in batch:
            if job.future.cancelled():
                pass
            elif job.error is not None:
                job.future.set_exception(job.error)
            else:
                job.future.set_result(job.result)

            for change in job.changes:
                for listener in self._listeners:
                    listener(change)


def _take(jobs: queue.SimpleQueue[_Job | None], most: int) -> list[_Job]:
    """Wait for a job, and take those behind it too. An empty batch means that the database has closed."""
    batch: list[_Job] = []
    while not batch or (len(batch) < most and not jobs.empty()):
        job = jobs.get()
        if job is None:
            jobs.put(None)
            break
        batch.append(job)
    return batch


@contextmanager
def _savepoint(connection: Connection, job: _Job) -> Iterator[None]:
    """Let one job fail without taking along the others in its commit."""
    connection.exec_driver_sql("SAVEPOINT job")
    try:
        yield
    except _OUTAGES:
        raise
    except Exception as error:
        job.error = error
        connection.exec_driver_sql("ROLLBACK TO job")
    connection.exec_driver_sql("RELEASE job")


def _fail(batch: list[_Job], error: Exception) -> None:
    if isinstance(error, _OUTAGES):
        logger.warning("The database is unavailable: %s", error.orig)

    for job in batch:
        job.changes = []
        job.error = _unavailable() if isinstance(error, _OUTAGES) else error


def _unavailable() -> UnavailableError:
    return UnavailableError(
        "storage_unavailable",
        "The database cannot be used now: it is locked, out of reach, or its disk is full. Try again later.",
    )


@asynccontextmanager
async def open_database(settings: Settings, *, serving: bool) -> AsyncIterator[Database]:
    """Open and migrate the database. Only one process at a time may open it for `serving`."""
    held = ExitStack()
    try:
        backend = await asyncio.to_thread(_prepare, settings, held, serving)
        database = Database(backend)
        held.callback(database._stop)
        await asyncio.to_thread(database._start)
        yield database
    finally:
        await asyncio.to_thread(held.close)


def _prepare(settings: Settings, held: ExitStack, serving: bool) -> Backend:
    DataFolder(settings.data_dir).create()
    url = settings.database_url
    backend = Postgres(url.get_secret_value()) if url else Sqlite(settings.data_dir)
    try:
        if serving:
            held.enter_context(backend.serving())
        migrate(backend)
    except DBAPIError as error:
        raise SetupError(f"Cannot open the database {backend.name}: {error.orig}") from None
    except OSError as error:
        raise SetupError(f"Cannot open the database {backend.name}: {error.strerror}.") from None
    return backend
