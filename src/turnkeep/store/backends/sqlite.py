"""SQLite, in a file of the data folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import filelock
from sqlalchemy import Connection, NullPool, create_engine

from turnkeep.domain.errors import AlreadyServedError
from turnkeep.store.backends.contract import LOCK_WAIT_SECONDS
from turnkeep.store.prepared import SqliteTransaction
from turnkeep.store.transaction import Transaction


class Sqlite:
    """One writer, which puts the writes that are waiting into one synced commit."""

    writers = 1
    # None of them is answered before the last has run.
    writes_per_commit = 32

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = str(self._path)
        self.engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=NullPool, hide_parameters=True
        )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
        try:
            # Each table and index takes a page even while it is empty, so pages are half the usual size.
            connection.executescript(
                """
                PRAGMA page_size = 2048;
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

    def begin(self, connection: Connection, *, write: bool) -> Transaction:
        connection.begin()
        transaction = SqliteTransaction(connection)
        transaction.command("BEGIN IMMEDIATE" if write else "BEGIN")
        return transaction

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

    def keep_serving(self) -> None:
        """A lock on a file lasts as long as the process."""

    def scrub(self) -> bool:
        # Deleting zeroes the pages, but the write-ahead log still holds their older versions. Emptying it waits
        # for readers and holds up writers meanwhile, so it soon gives way to a long reader, such as a backup.
        with suppress(sqlite3.Error), closing(self._connect()) as connection:
            connection.execute("PRAGMA busy_timeout = 100")
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not busy
        return False
