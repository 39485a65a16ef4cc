"""The write that turns a prompt into a stored turn. Every door's sends end here."""

import hashlib
from dataclasses import dataclass
from uuid import UUID, uuid4

from turnkeep.domain import clock
from turnkeep.domain.errors import ConflictError
from turnkeep.domain.identity import Caller
from turnkeep.domain.turns import NewTurn, Turn
from turnkeep.engine import lifecycle, queue
from turnkeep.store import journal as journals
from turnkeep.store import sessions, turns, views
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord


@dataclass(frozen=True, slots=True)
class Idempotency:
    """A key and the request that it came with, as digests."""

    key: bytes
    request: bytes

    @classmethod
    def of(cls, caller: Caller, key: str | None, request: str) -> "Idempotency | None":
        if key is None:
            return None
        return cls(_digest(f"{caller.user_pk}:{key}", size=16), _digest(request, size=8))


@dataclass(frozen=True, slots=True)
class Accepted:
    turn: Turn
    after: int | None
    """The cursor just before the turn's first event. None if an earlier request had made the turn."""


def accept(
    transaction: Transaction, caller: Caller, session_id: UUID, new: NewTurn, idempotency: Idempotency | None
) -> Accepted:
    with journals.for_caller(transaction, caller, session_id) as journal:
        return _earlier(transaction, journal.session, idempotency) or _admit(journal, new, idempotency)


def find_earlier(
    transaction: Transaction, caller: Caller, session_id: UUID, idempotency: Idempotency | None
) -> Accepted | None:
    return _earlier(transaction, sessions.get(transaction, caller, session_id), idempotency)


def _earlier(
    transaction: Transaction, session: SessionRecord, idempotency: Idempotency | None
) -> Accepted | None:
    if idempotency is None:
        return None
    turn = turns.by_idempotency(transaction, session, idempotency.key)
    if turn is None:
        return None

    if turn.request_digest != idempotency.request:
        raise ConflictError(
            "idempotency_conflict",
            "This Idempotency-Key was already used with another body. Use a new key for a new prompt.",
        )
    return Accepted(views.turn_views(transaction, session, [turn])[0], after=None)


def _admit(journal: Journal, new: NewTurn, idempotency: Idempotency | None) -> Accepted:
    session = journal.session
    if session.live_pk is not None:
        _check_may_wait(journal, session.live_pk, new)

    after = session.cursor
    turn = TurnRecord(
        pk=0,
        id=uuid4(),
        session_pk=session.pk,
        ordinal=0,
        created_at=clock.now(),
        prompt=new.prompt,
        delivery=new.delivery,
        options=new.options.model_dump(mode="json", exclude_none=True) or None,
        idempotency_digest=idempotency.key if idempotency else None,
        request_digest=idempotency.request if idempotency else None,
    )
    queue.add(journal, turn)
    sessions.change(journal.transaction, session, updated_at=turn.created_at)

    if session.live_pk is None:
        lifecycle.start(journal, turn)
    return Accepted(views.turn_view(session, turn), after)


def _check_may_wait(journal: Journal, live_pk: int, new: NewTurn) -> None:
    if new.delivery == "reject":
        raise ConflictError("session_busy", "A turn is live in this session. Wait for it to end, or stop it.")
    if new.expected_turn_id is None:
        return

    live = turns.get(journal.transaction, journal.session, live_pk)
    if live.id != new.expected_turn_id:
        raise ConflictError(
            "turn_mismatch", "Another turn than the expected one is live.", {"live_turn_id": str(live.id)}
        )


def _digest(text: str, *, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()
