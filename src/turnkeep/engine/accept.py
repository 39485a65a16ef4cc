"""The write that turns a prompt into a stored turn. Every door's sends end here."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Literal
from uuid import UUID, uuid4

from turnkeep.access.vault import Vault
from turnkeep.domain import clock
from turnkeep.domain.errors import ConflictError
from turnkeep.domain.identity import Caller
from turnkeep.domain.masking import Mask
from turnkeep.domain.text import shorten
from turnkeep.domain.turns import Delivery, Turn
from turnkeep.engine import branches, lifecycle, queue
from turnkeep.engine.agents import setup_for
from turnkeep.engine.gates import take_typed
from turnkeep.store import events, sessions, turns, views
from turnkeep.store import journal as journals
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord

_TITLE_CHARACTERS = 60
# A shorter secret may be a word that a prompt holds by chance.
_TELLING_LENGTH = 8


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
    automated: bool = False
    chat: str | None = None
    """The chat that it was typed into, where a bare "yes" or an answer can go to a gate."""

    @property
    def is_typed(self) -> bool:
        return self.replaces is None and not self.automated


@dataclass(frozen=True, slots=True)
class Accepted:
    turn: Turn
    after: int | None
    """The cursor just before this write's first event. None if an earlier request had made the turn."""
    went_to_gate: bool = False
    """The message was no prompt: it answered a gate, and `turn` is the turn that had waited."""


@dataclass(frozen=True, slots=True)
class Unclaimed:
    """A message that neither a gate nor an earlier request has a claim on, with the user's secrets masked."""

    prompt: str | None


def accept(transaction: Transaction, caller: Caller, session_id: UUID, submission: Submission) -> Accepted:
    with journals.for_caller(transaction, caller, session_id) as journal:
        return _earlier(transaction, journal.session, submission.idempotency) or _admit(journal, submission)


def receive(
    transaction: Transaction,
    vault: Vault,
    caller: Caller,
    session_id: UUID,
    submission: Submission,
    *,
    admit: bool,
) -> Accepted | Unclaimed | Literal["too late"]:
    """All that comes before hooks. Where nothing else has to be asked, `admit` makes the turn in the same write."""
    with journals.for_caller(transaction, caller, session_id) as journal:
        # The retry of an earlier prompt is not a new message, so it is never taken for a credential.
        if found := _earlier(transaction, journal.session, submission.idempotency) or _to_gate(
            journal, vault, caller, submission
        ):
            return found

        own = [
            value
            for value in vault.values(transaction, caller.user_pk).values()
            if len(value) >= _TELLING_LENGTH
        ]
        prompt = submission.prompt and Mask(own)(submission.prompt)
        return _admit(journal, replace(submission, prompt=prompt)) if admit else Unclaimed(prompt)


def _to_gate(
    journal: Journal, vault: Vault, caller: Caller, submission: Submission
) -> Accepted | Literal["too late"] | None:
    if not submission.is_typed:
        return None

    after, key = journal.session.cursor, submission.idempotency.key if submission.idempotency else None
    turn = take_typed(journal, vault, caller, submission.prompt or "", key, submission.chat)
    if not isinstance(turn, TurnRecord):
        return turn
    shown = views.turn_view(journal.session, turn, journal.tidy(turn))
    return Accepted(shown, after if journal.session.cursor > after else None, went_to_gate=True)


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
        automated=submission.automated,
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
