"""What callers do with turns."""

from dataclasses import dataclass
from uuid import UUID

from turnkeep.domain.errors import NotFoundError, TurnkeepError
from turnkeep.domain.identity import Caller
from turnkeep.domain.sessions import DEFAULT_AGENT
from turnkeep.domain.shapes import Page
from turnkeep.domain.turns import NewTurn, Turn, TurnPage
from turnkeep.engine import lifecycle, queue
from turnkeep.engine.accept import Idempotency, accept, find_earlier
from turnkeep.engine.feed import Feed
from turnkeep.engine.streams import Stream
from turnkeep.models.catalog import Models
from turnkeep.store import journal as journals
from turnkeep.store import sessions, tree, turns, views
from turnkeep.store.database import Database
from turnkeep.store.journal import Journal
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord


@dataclass(frozen=True, slots=True)
class Sent:
    turn: Turn
    stream: Stream
    """The turn's events, from its first. It costs nothing if it is not read."""


class Turns:
    def __init__(self, database: Database, feed: Feed, models: Models) -> None:
        self._database = database
        self._feed = feed
        self._models = models

    async def send(
        self, caller: Caller, session_id: UUID, new: NewTurn, *, key: str | None = None, seen: int = 0
    ) -> Sent:
        """Store a prompt. A retry with the same `key` gets the same turn, and its events after `seen`."""
        stream = Stream(self._database, self._feed, caller, session_id)
        idempotency = Idempotency.of(caller, key, new.model_dump_json(exclude_defaults=True))
        try:
            self._check(caller, new)
        except TurnkeepError:
            # The rules may have changed since the first try, but a retry is still owed its turn.
            accepted = await self._database.read(find_earlier, caller, session_id, idempotency)
            if accepted is None:
                raise
        else:
            accepted = await self._database.write(accept, caller, session_id, new, idempotency)

        if accepted.after is None:
            await stream.open(accepted.turn.id, after=seen)
        else:
            stream.attach(accepted.turn.id, after=accepted.after)
        return Sent(accepted.turn, stream)

    def _check(self, caller: Caller, new: NewTurn) -> None:
        if new.agent not in (None, DEFAULT_AGENT):
            raise NotFoundError("agent", new.agent)
        if new.model is not None:
            self._models.check(new.model, operator=caller.role == "operator")

    async def get(self, caller: Caller, session_id: UUID, turn_id: UUID) -> Turn:
        return await self._database.read(_get, caller, session_id, turn_id)

    async def page(self, caller: Caller, session_id: UUID, *, limit: int, offset: int) -> TurnPage:
        return await self._database.read(_page, caller, session_id, limit, offset)

    async def follow(self, caller: Caller, session_id: UUID, turn_id: UUID, *, after: int) -> Stream:
        stream = Stream(self._database, self._feed, caller, session_id)
        await stream.open(turn_id, after=after)
        return stream

    async def stop(self, caller: Caller, session_id: UUID, turn_id: UUID | None = None) -> Page[Turn]:
        """Stop the live turn and the queue, and return what was stopped.

        Naming a turn makes a late stop harmless: one that has ended stops nothing, and one that is still
        queued stops alone.
        """
        return await self._database.write(_stop, caller, session_id, turn_id)


def _get(transaction: Transaction, caller: Caller, session_id: UUID, turn_id: UUID) -> Turn:
    session = sessions.get(transaction, caller, session_id)
    return views.turn_views(transaction, session, [tree.find(transaction, session, turn_id)])[0]


def _page(transaction: Transaction, caller: Caller, session_id: UUID, limit: int, offset: int) -> TurnPage:
    session = sessions.get(transaction, caller, session_id)
    records, total = tree.page(transaction, session, limit=limit, offset=offset)
    return TurnPage(items=views.turn_views(transaction, session, records), total=total, cursor=session.cursor)


def _stop(transaction: Transaction, caller: Caller, session_id: UUID, turn_id: UUID | None) -> Page[Turn]:
    with journals.for_caller(transaction, caller, session_id) as journal:
        named = tree.find(transaction, journal.session, turn_id) if turn_id else None
        stopped = _stop_named(journal, named)
    return Page[Turn](items=views.turn_views(transaction, journal.session, stopped), total=len(stopped))


def _stop_named(journal: Journal, named: TurnRecord | None) -> list[TurnRecord]:
    if journal.session.live_pk is None:
        return []

    live = turns.get(journal.transaction, journal.session, journal.session.live_pk)
    if named is None or named.pk == live.pk or (named.status == "merged" and named.host_pk == live.pk):
        return lifecycle.stop(journal, live)
    if named.status == "queued":
        queue.set_aside(journal, named, "stopped", host=live)
        return [named]
    return []
