"""One unit of work on the database, and what it tells the rest of the server once it is committed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Executable

from turnkeep.domain.events import Event

Row = Sequence[Any]


@dataclass(frozen=True, slots=True)
class Attempt:
    """The right to work on a live turn. It lasts until the session's fence moves."""

    owner_pk: int
    session_pk: int
    turn_pk: int
    fence: int


@dataclass(frozen=True, slots=True)
class Change:
    """What one write did to one session."""

    session_pk: int
    session_id: UUID
    after: int
    """The session's cursor before the write."""
    events: Sequence[Event]
    fence: int
    begun: Attempt | None
    erased: bool


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.changes: list[Change] = []

    def rows(self, query: Executable, /, **parameters: object) -> Sequence[Row]:
        return self._connection.execute(query, parameters).all()

    def row(self, query: Executable, /, **parameters: object) -> Row | None:
        return self._connection.execute(query, parameters).first()

    def value(self, query: Executable, /, **parameters: object) -> Any:
        return self._connection.scalar(query, parameters)

    def run(self, statement: Executable, /, **parameters: object) -> int:
        """Returns the number of rows that it changed."""
        return self._connection.execute(statement, parameters).rowcount

    def run_each(self, statement: Executable, parameters: Sequence[Mapping[str, object]]) -> None:
        if parameters:
            self._connection.execute(statement, parameters)
