"""The write that turns a prompt into a stored turn. Every door's sends end here."""

import hashlib
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from turnkeep.domain import clock
from turnkeep.domain.errors import ConflictError
from turnkeep.domain.identity import Caller
from turnkeep.domain.text import shorten
from turnkeep.domain.turns import Delivery, Turn
from turnkeep.engine import branches, lifecycle, queue
from turnkeep.engine.agents import setup_for
from turnkeep.store import events, sessions, turns, views
from turnkeep.store import journal as journals
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord

_TITLE_CHARACTERS = 60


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
class Submission:
    prompt: str | None
    """None to send the replaced turn's prompt again."""
    options: dict[str, Any]
    idempotency: Idempotency | None = None
    delivery: Delivery = "after"
    expected_turn_id: UUID | None = None
    replaces: UUID | None = None
    """A turn to branch off before."""


@dataclass(frozen=True, slots=True)
class Accepted:
    turn: Turn
    after: int | None
    """The cursor just before this write's first event. None if an earlier request had made the turn."""


def accept(transaction: Transaction, caller: Caller, session_id: UUID, submission: Submission) -> Accepted:
    with journals.for_caller(transaction, caller, session_id) as journal:
        return _earlier(transaction, journal.session, submission.idempotency) or _admit(journal, submission)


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


def _admit(journal: Journal, submission: Submission) -> Accepted:
    transaction, session = journal.transaction, journal.session
    after = session.cursor
    prompt, options = _branch_off(journal, submission)
    _check_may_wait(journal, submission)
    # An agent that is gone, or that lacks a variable, is refused now, while the sender can still hear of it.
    setup_for(transaction, session, options)

    idempotency = submission.idempotency
    turn = TurnRecord(
        pk=0,
        id=uuid4(),
        session_pk=session.pk,
        ordinal=0,
        created_at=clock.now(),
        prompt=prompt,
        delivery=submission.delivery,
        options=options or None,
        idempotency_digest=idempotency.key if idempotency else None,
        request_digest=idempotency.request if idempotency else None,
    )
    queue.add(journal, turn)
    sessions.change(transaction, session, updated_at=turn.created_at, redo=None)
    if session.live_pk is None:
        lifecycle.start(journal, turn)

    if session.title is None:
        sessions.change(
            transaction, session, title=shorten(prompt, _TITLE_CHARACTERS), title_state="provisional"
        )
        journal.record_session()
    return Accepted(views.turn_view(session, turn), after)


def _branch_off(journal: Journal, submission: Submission) -> tuple[str, dict[str, Any]]:
    """Go back to before the turn that is replaced, if one is. Returns the prompt and options to go on with."""
    if submission.replaces is None:
        return submission.prompt or "", submission.options

    transaction, session = journal.transaction, journal.session
    old = branches.started_turn(transaction, session, submission.replaces)
    branches.require_idle(session)
    branches.go_to(
        journal, branches.point_at(session, old, before=True), "edit" if submission.prompt else "regenerate"
    )

    injected = events.transcript(transaction, session, old.pk).injected
    return submission.prompt or "\n".join([old.prompt, *injected]), (old.options or {}) | submission.options


def _check_may_wait(journal: Journal, submission: Submission) -> None:
    session = journal.session
    if submission.delivery == "reject":
        branches.require_idle(session)
    if submission.expected_turn_id is None or session.live_pk is None:
        return

    live = turns.get(journal.transaction, session, session.live_pk)
    if live.id != submission.expected_turn_id:
        raise ConflictError(
            "turn_mismatch", "Another turn than the expected one is live.", {"live_turn_id": str(live.id)}
        )


def _digest(text: str, *, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()
