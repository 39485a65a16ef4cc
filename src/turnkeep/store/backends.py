"""All that differs between SQLite and PostgreSQL."""

import importlib.util
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

import filelock
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError

from turnkeep.domain.errors import AlreadyServedError, SetupError

# How long a write waits for another program's lock. It is short so that a shutdown is never held up for long.
LOCK_WAIT_SECONDS = 2


class Backend(Protocol):
    name: str
    """Says which database this is, with no password."""
    engine: Engine
    writers: int
    writes_per_commit: int

    def begin(self, connection: Connection, *, write: bool) -> None:
        """Make the transaction that has just opened a writer, or a reader of one snapshot."""

    def migrating(self) -> AbstractContextManager[None]:
        """Wait until no other process changes the schema, and keep it so."""

    def serving(self) -> AbstractContextManager[None]:
        """Be the one process that runs turns, or raise `AlreadyServedError`. Its death frees the place."""

    def scrub(self, connection: Connection) -> None:
        """Rid the files of rows that were deleted, as far as this database allows."""


class Sqlite:
    """One writer, which puts every write that is waiting into one synced commit."""

    writers = 1
    writes_per_commit = 256

    def __init__(self, folder: Path) -> None:
        self._path = folder / "turnkeep.db"
        self.name = str(self._path)
        self.engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=NullPool, hide_parameters=True
        )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
        try:
            connection.executescript(
                """
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                PRAGMA fullfsync = ON;
                PRAGMA foreign_keys = ON;
                PRAGMA secure_delete = ON;
                PRAGMA temp_store = MEMORY;
                PRAGMA journal_size_limit = 8388608;
                """
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def begin(self, connection: Connection, *, write: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    @contextmanager
    def migrating(self) -> Iterator[None]:
        with self._lock("migrate.lock"):
            # SQLite gives its other files the mode of this one.
            if not self._path.exists():
                self._path.touch(mode=0o600)
            yield

    @contextmanager
    def serving(self) -> Iterator[None]:
        try:
            held = self._lock("server.lock").acquire(blocking=False)
        except filelock.Timeout:
            raise AlreadyServedError(
                f"Another Turnkeep process is using {self._path.parent}. "
                "Stop it first, or give this one its own --data-dir."
            ) from None
        with held:
            yield

    def _lock(self, name: str) -> filelock.BaseFileLock:
        return filelock.FileLock(self._path.with_name(name), mode=0o600, thread_local=False)

    def scrub(self, connection: Connection) -> None:
        # Deleting zeroes the pages, but the write-ahead log still holds their older versions.
        with connection.begin():
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()


class Postgres:
    """Several writers with a transaction for each write, so that none holds two sessions out of order."""

    writers = 4
    writes_per_commit = 1

    _MIGRATING, _SERVING = 0x7475726E_00000001, 0x7475726E_00000002

    def __init__(self, address: str) -> None:
        url = self._parse(address)
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            poolclass=NullPool,
            hide_parameters=True,
            connect_args={"connect_timeout": 5, "client_encoding": "utf8"},
        )

    @staticmethod
    def _parse(address: str) -> URL:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            url = None
        if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
            raise SetupError(
                "The database URL must look like postgresql://user:password@host/name. "
                "Leave it out to use SQLite."
            )
        if importlib.util.find_spec("psycopg") is None:
            raise SetupError("PostgreSQL needs a driver. Install Turnkeep with its `postgres` extra.")
        return url

    def begin(self, connection: Connection, *, write: bool) -> None:
        if write:
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    @contextmanager
    def migrating(self) -> Iterator[None]:
        with self._lock_holder() as connection:
            connection.execute(select(func.pg_advisory_lock(self._MIGRATING)))
            yield

    @contextmanager
    def serving(self) -> Iterator[None]:
        with self._lock_holder() as connection:
            if not connection.scalar(select(func.pg_try_advisory_lock(self._SERVING))):
                raise AlreadyServedError(f"Another Turnkeep server is using {self.name}. Stop it first.")
            yield

    @contextmanager
    def _lock_holder(self) -> Iterator[Connection]:
        connection = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            yield connection
        finally:
            # Dropping the connection frees its locks, and works even if the database went away meanwhile.
            connection.invalidate()
            connection.close()

    def scrub(self, connection: Connection) -> None:
        """Nothing to do: the database's own vacuum reclaims deleted rows."""
