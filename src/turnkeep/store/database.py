"""Runs queries on worker threads, so that the event loop never waits for the disk."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError

from turnkeep.domain.errors import AlreadyServedError, SetupError, UnavailableError
from turnkeep.folder import DataFolder
from turnkeep.settings import Settings
from turnkeep.store.backends import Backend, backend_of
from turnkeep.store.backlog import Backlog
from turnkeep.store.journal import Change
from turnkeep.store.migrations import migrate
from turnkeep.store.transaction import Transaction

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_READERS = 4
_CHECK_SECONDS = 3
_UPKEEP_SECONDS = 1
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

    def __init__(self, backend: Backend, loop: asyncio.AbstractEventLoop) -> None:
        self.superseded: AlreadyServedError | None = None
        """Set if another server took the database while this one was cut off from it."""
        self.before_commit: Callable[[Transaction], None] | None = None
        """The last part of every write, on a database that commits them one by one."""
        self._backend = backend
        self._loop = loop
        self._listeners: list[Callable[[Change], None]] = []
        self._reads = Backlog[_Job]()
        self._writes = Backlog[_Job]()
        self._closed = threading.Event()
        self._scrub_owed = False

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

    async def write_next(self, work: Callable[[Transaction], Result]) -> Result:
        """As `write`, but ahead of the writes that wait."""
        return await self._submit(self._writes, work, is_urgent=True)

    async def check(self) -> None:
        """Raise `UnavailableError` unless the database answers soon."""
        try:
            await asyncio.wait_for(
                self.read(lambda transaction: transaction.value(select(1))), _CHECK_SECONDS
            )
        except TimeoutError:
            raise _unavailable() from None

    @contextmanager
    def working(self) -> Iterator[None]:
        """Run the threads. Entering and leaving both block."""
        jobs = [lambda: self._work(write=False)] * _READERS + [
            lambda: self._work(write=True)
        ] * self._backend.writers
        threads = [
            threading.Thread(target=job, name="database", daemon=True) for job in (*jobs, self._keep_up)
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._closed.set()
            self._reads.close()
            self._writes.close()
            # A thread that hangs on a database that has vanished must not keep the process alive.
            deadline = time.monotonic() + 1
            for thread in threads:
                thread.join(timeout=max(deadline - time.monotonic(), 0))

    def _submit(
        self, jobs: Backlog[_Job], work: Callable[[Transaction], Result], *, is_urgent: bool = False
    ) -> asyncio.Future[Result]:
        if self._closed.is_set():
            raise UnavailableError.shutting_down()
        job = _Job(work, self._loop.create_future())
        jobs.add(job, is_urgent=is_urgent)
        return job.future

    def _work(self, *, write: bool) -> None:
        jobs, most = (self._writes, self._backend.writes_per_commit) if write else (self._reads, 1)
        connection = None
        while batch := jobs.take(most):
            try:
                connection = connection or self._backend.engine.connect()
                if self._commit(connection, batch, write=write).erased:
                    self._scrub()
            except Exception as error:
                _fail(batch, error)

            # The loop may have closed while a job hung.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._deliver, batch)

        if connection is not None:
            connection.close()

    def _commit(self, connection: Connection, batch: list[_Job], *, write: bool) -> Transaction:
        try:
            transaction = self._backend.begin(connection, write=write)
            for job in batch:
                transaction.changes = job.changes
                with _savepoint(transaction, job) if len(batch) > 1 else nullcontext():
                    job.result = job.work(transaction)
            if write and self.before_commit:
                self.before_commit(transaction)
            connection.commit()
        except BaseException:
            connection.rollback()
            raise
        return transaction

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

    def _scrub(self) -> None:
        self._scrub_owed = False
        if not self._backend.scrub():
            self._scrub_owed = True

    def _keep_up(self) -> None:
        while not self._closed.wait(_UPKEEP_SECONDS):
            if self._scrub_owed:
                self._scrub()
            try:
                self._backend.keep_serving()
            except AlreadyServedError as error:
                self.superseded = error


@contextmanager
def _savepoint(transaction: Transaction, job: _Job) -> Iterator[None]:
    """Let one job fail without taking along the others in its commit."""
    transaction.command("SAVEPOINT job")
    try:
        yield
    except _OUTAGES:
        raise
    except Exception as error:
        job.error, job.changes = error, []
        transaction.command("ROLLBACK TO job")
    transaction.command("RELEASE job")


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
    """Open and migrate the database. Only one process, or the nodes of a cluster, may be `serving` it."""
    held = ExitStack()
    try:
        yield await asyncio.to_thread(_open, settings, asyncio.get_running_loop(), held, serving)
    finally:
        await asyncio.to_thread(held.close)


def _open(settings: Settings, loop: asyncio.AbstractEventLoop, held: ExitStack, serving: bool) -> Database:
    DataFolder(settings.data_dir).create()
    backend = backend_of(settings, is_node=settings.is_node)
    try:
        if serving:
            held.enter_context(backend.serving())
        migrate(backend)
    except DBAPIError as error:
        raise SetupError(f"Cannot open the database {backend.name}: {error.orig}") from None
    except OSError as error:
        raise SetupError(f"Cannot open the database {backend.name}: {error.strerror}.") from None

    database = Database(backend, loop)
    held.enter_context(database.working())
    return database
