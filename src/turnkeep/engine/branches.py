"""Moving a session's head about the tree of turns. Nothing is copied, and nothing is lost."""

from typing import NamedTuple
from uuid import UUID

from turnkeep.domain import clock
from turnkeep.domain.errors import ConflictError
from turnkeep.domain.events import Move
from turnkeep.store import sessions, tree, turns
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord

MAX_REDO_STEPS = 1000


class Point(NamedTuple):
    """A place in the tree: the last turn of a history, and the summary that its prompts begin with."""

    head_pk: int | None
    summary_pk: int | None


def require_idle(session: SessionRecord) -> None:
    if session.live_pk is not None:
        raise ConflictError("session_busy", "A turn is live in this session. Wait for it to end, or stop it.")


def started_turn(transaction: Transaction, session: SessionRecord, name: UUID | int) -> TurnRecord:
    turn = tree.find(transaction, session, name)
    if not turn.has_started:
        message = (
            f"Turn {turn.ordinal} is {turn.status} and has never run, so it has no place in the history."
        )
        raise ConflictError("turn_not_started", message)
    return turn


def point_at(session: SessionRecord, turn: TurnRecord, *, before: bool) -> Point:
    # A turn's summary covers only its ancestors, so it is good both before the turn and after it.
    if before:
        return Point(turn.parent_pk, turn.summary_pk)
    if turn.ended_at is None:
        raise ConflictError("turn_not_ended", f"Turn {turn.ordinal} has not ended. Wait for it, or stop it.")
    return Point(turn.pk, session.summary_pk if turn.pk == session.head_pk else turn.summary_pk)


def rewind(journal: Journal, name: UUID | int, *, before: bool) -> None:
    turn = started_turn(journal.transaction, journal.session, name)
    require_idle(journal.session)
    go_to(journal, point_at(journal.session, turn, before=before), "rewind")


def undo(journal: Journal) -> None:
    require_idle(journal.session)
    head = tree.head(journal.transaction, journal.session)
    if head is None:
        raise ConflictError("nothing_to_undo", "There is no turn to take back.")
    go_to(journal, point_at(journal.session, head, before=True), "undo")


def clear(journal: Journal) -> None:
    require_idle(journal.session)
    go_to(journal, Point(None, None), "clear")


def redo(journal: Journal) -> None:
    require_idle(journal.session)
    if not journal.session.redo:
        raise ConflictError("nothing_to_redo", "There is nothing to redo.")
    *earlier, last = journal.session.redo
    _move(journal, Point(*last), "redo", earlier)


def go_to(journal: Journal, point: Point, reason: Move) -> None:
    """Move an idle session's head, and leave a way back."""
    session = journal.session
    if point.head_pk != session.head_pk:
        way_back = [*(session.redo or ()), [session.head_pk, session.summary_pk]]
        _move(journal, point, reason, way_back[-MAX_REDO_STEPS:])


def _move(journal: Journal, point: Point, reason: Move, redo: list[list[int | None]]) -> None:
    transaction, session = journal.transaction, journal.session
    sessions.change(transaction, session, **point._asdict(), redo=redo or None, updated_at=clock.now())
    head = turns.get(transaction, session, point.head_pk) if point.head_pk else None
    journal.record("history.moved", data={"reason": reason, "head_turn_id": str(head.id) if head else None})
