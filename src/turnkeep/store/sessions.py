"""Queries on sessions. Each names an owner, and the record that it returns is the way to all the rest."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from uuid import UUID

from sqlalchemy import bindparam, delete, insert, select, update

from turnkeep.domain import clock
from turnkeep.domain.errors import NotFoundError
from turnkeep.domain.identity import Caller
from turnkeep.domain.sessions import Session
from turnkeep.store.schema import sessions, users
from turnkeep.store.transaction import Attempt, Transaction


@dataclass(slots=True)
class SessionRecord:
    pk: int
    id: UUID
    tenant_pk: int
    owner_pk: int
    created_at: int
    updated_at: int
    agent: str
    title: str | None = None
    description: str | None = None
    cursor: int = 0
    ordinal: int = 0
    fence: int = 0
    head_pk: int | None = None
    live_pk: int | None = None
    queued: int = 0

    @property
    def attempt(self) -> Attempt | None:
        """The only attempt that may write now."""
        if self.live_pk is None:
            return None
        return Attempt(self.owner_pk, self.pk, self.live_pk, self.fence)

    def view(self) -> Session:
        return Session(
            id=self.id,
            title=self.title,
            description=self.description,
            agent=self.agent,
            busy=self.live_pk is not None,
            cursor=self.cursor,
            created_at=clock.to_datetime(self.created_at),
            updated_at=clock.to_datetime(self.updated_at),
        )


_COLUMNS = [field.name for field in fields(SessionRecord)]
_PROGRESS = ("cursor", "ordinal", "fence", "head_pk", "live_pk", "queued")

_SELECT = select(*sessions.c[tuple(_COLUMNS)])
_OWNED = _SELECT.where(sessions.c.owner_pk == bindparam("owner"))
_BY_ID = _OWNED.where(sessions.c.id == bindparam("session"))
_BY_ID_LOCKED = _BY_ID.with_for_update()
_BY_PKS = _SELECT.where(sessions.c.pk.in_(bindparam("sessions", expanding=True))).order_by(sessions.c.pk)
_BY_PKS_LOCKED = _BY_PKS.with_for_update()
_RECENT = (
    _OWNED.order_by(sessions.c.updated_at.desc(), sessions.c.pk.desc())
    .limit(bindparam("limit"))
    .offset(bindparam("offset"))
)
_INSERT = insert(sessions).returning(sessions.c.pk)
_UPDATE = update(sessions).where(sessions.c.pk == bindparam("session"))
_DELETE = delete(sessions).where(sessions.c.pk == bindparam("session"))
_COUNT = select(users.c.session_count).where(users.c.pk == bindparam("owner"))
_ADD_TO_COUNT = (
    update(users)
    .where(users.c.pk == bindparam("owner"))
    .values(session_count=users.c.session_count + bindparam("added"))
)


def get(transaction: Transaction, caller: Caller, session_id: UUID, *, lock: bool = False) -> SessionRecord:
    row = transaction.row(_BY_ID_LOCKED if lock else _BY_ID, owner=caller.user_pk, session=session_id)
    if row is None:
        raise NotFoundError("session", session_id)
    return SessionRecord(*row)


def held_by(
    transaction: Transaction, attempts: Collection[Attempt], *, lock: bool = False
) -> dict[Attempt, SessionRecord]:
    """The sessions of those attempts that are still good. They are locked in order, which avoids deadlock."""
    wanted = set(attempts)
    query = _BY_PKS_LOCKED if lock else _BY_PKS
    rows = transaction.rows(query, sessions=[attempt.session_pk for attempt in wanted])
    records = (SessionRecord(*row) for row in rows)
    return {attempt: record for record in records if (attempt := record.attempt) and attempt in wanted}


def recent(transaction: Transaction, caller: Caller, *, limit: int, offset: int) -> list[SessionRecord]:
    rows = transaction.rows(_RECENT, owner=caller.user_pk, limit=limit, offset=offset)
    return [SessionRecord(*row) for row in rows]


def count(transaction: Transaction, caller: Caller) -> int:
    return int(transaction.value(_COUNT, owner=caller.user_pk))


def add(transaction: Transaction, session: SessionRecord) -> None:
    transaction.run(_ADD_TO_COUNT, owner=session.owner_pk, added=1)
    session.pk = transaction.value(_INSERT, **{name: getattr(session, name) for name in _COLUMNS[1:]})


def save_progress(transaction: Transaction, records: Iterable[SessionRecord]) -> None:
    values = [{"session": each.pk} | {name: getattr(each, name) for name in _PROGRESS} for each in records]
    transaction.run_each(_UPDATE, values)


def change(transaction: Transaction, session: SessionRecord, **values: object) -> None:
    for name, value in values.items():
        setattr(session, name, value)
    transaction.run(_UPDATE, session=session.pk, **values)


def remove(transaction: Transaction, session: SessionRecord) -> None:
    transaction.run(_ADD_TO_COUNT, owner=session.owner_pk, added=-1)
    transaction.run(_DELETE, session=session.pk)
