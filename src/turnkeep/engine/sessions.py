"""What callers do with sessions."""

from uuid import UUID, uuid4

from turnkeep.domain import clock
from turnkeep.domain.errors import NotFoundError
from turnkeep.domain.identity import Caller
from turnkeep.domain.sessions import DEFAULT_AGENT, NewSession, Session, SessionChanges
from turnkeep.domain.shapes import Page
from turnkeep.engine import lifecycle
from turnkeep.engine.feed import Feed
from turnkeep.engine.streams import Stream
from turnkeep.store import events, sessions, turns
from turnkeep.store import journal as journals
from turnkeep.store.database import Database
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction


class Sessions:
    def __init__(self, database: Database, feed: Feed) -> None:
        self._database = database
        self._feed = feed

    async def create(self, caller: Caller, new: NewSession) -> Session:
        if new.agent not in (None, DEFAULT_AGENT):
            raise NotFoundError("agent", new.agent)
        return await self._database.write(create, caller, new)

    async def get(self, caller: Caller, session_id: UUID) -> Session:
        return (await self._database.read(sessions.get, caller, session_id)).view()

    async def page(self, caller: Caller, *, limit: int, offset: int) -> Page[Session]:
        return await self._database.read(_page, caller, limit, offset)

    async def update(self, caller: Caller, session_id: UUID, changes: SessionChanges) -> Session:
        return await self._database.write(_update, caller, session_id, changes)

    async def delete(self, caller: Caller, session_id: UUID) -> None:
        await self._database.write(_delete, caller, session_id)

    async def follow(self, caller: Caller, session_id: UUID, *, after: int) -> Stream:
        stream = Stream(self._database, self._feed, caller, session_id)
        await stream.open(None, after=after)
        return stream


def create(transaction: Transaction, caller: Caller, new: NewSession) -> Session:
    now = clock.now()
    session = SessionRecord(
        pk=0,
        id=uuid4(),
        tenant_pk=caller.tenant_pk,
        owner_pk=caller.user_pk,
        created_at=now,
        updated_at=now,
        agent=new.agent or DEFAULT_AGENT,
        title=new.title,
        description=new.description,
    )
    sessions.add(transaction, session)
    return session.view()


def _page(transaction: Transaction, caller: Caller, limit: int, offset: int) -> Page[Session]:
    records = sessions.recent(transaction, caller, limit=limit, offset=offset)
    return Page[Session](items=[each.view() for each in records], total=sessions.count(transaction, caller))


def _update(transaction: Transaction, caller: Caller, session_id: UUID, changes: SessionChanges) -> Session:
    with journals.for_caller(transaction, caller, session_id) as journal:
        values = changes.model_dump(exclude_unset=True)
        sessions.change(transaction, journal.session, updated_at=clock.now(), **values)
        return journal.record_session()


def _delete(transaction: Transaction, caller: Caller, session_id: UUID) -> None:
    with journals.for_caller(transaction, caller, session_id) as journal:
        session = journal.session
        if session.live_pk is not None:
            lifecycle.stop(journal, turns.get(transaction, session, session.live_pk))

        journal.erased = True
        events.remove_outside_turns(transaction, session)
        turns.remove_own(transaction, session)
        sessions.remove(transaction, session)
