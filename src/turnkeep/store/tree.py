"""History as a tree, read a page at a time however long it is.

A turn that starts gets a parent and a `depth`, counted from one. It also gets a shortcut, `skip_pk`, to the
ancestor whose depth is its own less the lowest set bit. Shortcuts reach any ancestor in O(log² n) steps.

A turn that ends without starting, merged or stopped, is an *aside*. It has no place in the tree. It is listed
after its *host*, the turn that was live at the time, and only in its own session. Each turn counts the asides
that it hosts and those that its session lists before it, so its place in the list is known without a scan.
"""

from bisect import bisect_left
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import (
    CTE,
    BigInteger,
    ColumnElement,
    FromClause,
    Select,
    bindparam,
    case,
    exists,
    func,
    literal,
    select,
)

from turnkeep.domain.errors import NotFoundError
from turnkeep.store import turns as turn_store
from turnkeep.store.schema import turns
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord

_NO_SESSION = 0

_first = bindparam("first", type_=BigInteger)
_last = bindparam("last", type_=BigInteger)


def _place(turn: FromClause) -> ColumnElement[int]:
    """A turn's index in the list of a session; for no session, among its ancestors alone."""
    own = turn.c.session_pk == bindparam("session", type_=BigInteger)
    return turn.c.depth - 1 + case((own, turn.c.asides_before), else_=0)


def _walk() -> CTE:
    """Go up from `start`: by shortcuts as far as place `last`, then parent by parent as far as `first`."""
    start, shortcut, step = (turns.alias(name) for name in ("start", "shortcut", "step"))
    walk = (
        select(start.c.pk, start.c.parent_pk, start.c.skip_pk, _place(start).label("place"))
        .where(start.c.pk == bindparam("start"))
        .cte("walk", recursive=True)
    )
    next_pk = case((_place(shortcut) >= _last, shortcut.c.pk), else_=walk.c.parent_pk)
    return walk.union_all(
        select(step.c.pk, step.c.parent_pk, step.c.skip_pk, _place(step))
        .select_from(walk.outerjoin(shortcut, shortcut.c.pk == walk.c.skip_pk))
        .join(step, step.c.pk == next_pk)
        .where(walk.c.place > _first)
    )


_WALK = _walk()
_PKS = select(_WALK.c.pk).where(_WALK.c.place <= _last)
_TURNS = turn_store.SELECT.where(turns.c.pk.in_(_PKS)).order_by(turns.c.depth)
_PAST = select(*turns.c["pk", "depth", "prompt", "error"]).where(turns.c.pk.in_(_PKS)).order_by(turns.c.depth)
_ASIDES = turn_store.SELECT.where(
    turns.c.session_pk == bindparam("session"), turns.c.host_pk.in_(bindparam("hosts", expanding=True))
).order_by(turns.c.ordinal)


class PastTurn(NamedTuple):
    """The little of a turn that a prompt needs."""

    pk: int
    depth: int
    prompt: str
    error: dict[str, str] | None


def find(transaction: Transaction, session: SessionRecord, name: UUID | int) -> TurnRecord:
    """A turn that the session reaches, by its id or its ordinal."""
    if isinstance(name, UUID):
        turn = turn_store.by_id(transaction, session, name)
    else:
        turn = turn_store.by_ordinal(transaction, session, name) or _inherited(transaction, session, name)

    if turn is None or not reaches(transaction, session, turn):
        raise NotFoundError("turn", name)
    return turn


def _inherited(transaction: Transaction, session: SessionRecord, ordinal: int) -> TurnRecord | None:
    if session.base_pk is None:
        return None
    base = turn_store.get(transaction, session, session.base_pk)

    def at(depth: int) -> TurnRecord:
        return ancestors(transaction, session, base, first=depth, last=depth)[0]

    # Ordinals rise with depth.
    turn = at(bisect_left(range(1, base.depth), ordinal, key=lambda depth: at(depth).ordinal) + 1)
    return turn if turn.ordinal == ordinal else None


def reaches(transaction: Transaction, session: SessionRecord, turn: TurnRecord) -> bool:
    return turn.session_pk == session.pk or leads_to(transaction, turn, session.base_pk)


def leads_to(transaction: Transaction, turn: TurnRecord, end_pk: int | None) -> bool:
    """Whether `turn` is the turn `end_pk`, or one of its ancestors."""
    return end_pk is not None and turn.has_started and _pk_at(transaction, end_pk, turn.depth) == turn.pk


def tips(
    transaction: Transaction, session: SessionRecord, *, limit: int, offset: int
) -> tuple[list[TurnRecord], int]:
    """The last turn of each of the session's branches, newest first, and how many there are."""
    child = turns.alias("child")
    own = select(turns.c.pk).where(turns.c.session_pk == session.pk, turns.c.depth > 0)
    is_tip = (
        turns.c.pk.in_(own.union_all(select(literal(session.base_pk or 0, BigInteger)))),
        ~exists().where(child.c.parent_pk == turns.c.pk, child.c.session_pk == session.pk),
    )
    query = turn_store.SELECT.where(*is_tip).order_by(turns.c.ordinal.desc()).limit(limit).offset(offset)
    records = [TurnRecord(*row) for row in transaction.rows(query, owner=session.owner_pk)]
    return records, transaction.value(select(func.count()).select_from(turns).where(*is_tip))


def head(transaction: Transaction, session: SessionRecord) -> TurnRecord | None:
    return turn_store.get(transaction, session, session.head_pk) if session.head_pk else None


def latest(transaction: Transaction, session: SessionRecord, count: int) -> list[TurnRecord]:
    """The last `count` turns of the current history, oldest first."""
    last = head(transaction, session) if count else None
    if last is None:
        return []
    return [
        *ancestors(transaction, session, last, first=max(last.depth - count + 1, 1), last=last.depth - 1),
        last,
    ]


def place_under(transaction: Transaction, parent: TurnRecord | None, turn: TurnRecord) -> dict[str, object]:
    """The columns that make `turn` a child of `parent`."""
    if parent is None:
        return {"depth": 1}

    depth = parent.depth + 1
    same_session = parent.session_pk == turn.session_pk
    return {
        "parent_pk": parent.pk,
        "depth": depth,
        "skip_pk": _ancestor_at(transaction, parent, shortcut_depth(depth)),
        "asides_before": parent.asides_before + parent.asides if same_session else 0,
    }


def ancestry(turn_pk: int) -> Select[int]:
    """A query for a turn and all of its ancestors."""
    turn = turns.alias()
    line = select(turn.c.pk, turn.c.parent_pk).where(turn.c.pk == turn_pk).cte(recursive=True, nesting=True)
    line = line.union_all(select(turn.c.pk, turn.c.parent_pk).where(turn.c.pk == line.c.parent_pk))
    return select(line.c.pk)


def shortcut_depth(depth: int) -> int:
    return depth & (depth - 1)


def past(transaction: Transaction, turn: TurnRecord, *, first: int, last: int) -> list[PastTurn]:
    """As `ancestors`, but much lighter."""
    if last < first:
        return []
    rows = transaction.rows(_PAST, session=_NO_SESSION, start=turn.pk, first=first - 1, last=last - 1)
    return [PastTurn(*row) for row in rows]


def ancestors(
    transaction: Transaction, session: SessionRecord, turn: TurnRecord, *, first: int, last: int
) -> list[TurnRecord]:
    """The turns on the way to `turn` whose depth is from `first` to `last`, oldest first."""
    if last < first:
        return []
    rows = transaction.rows(
        _TURNS, owner=session.owner_pk, session=_NO_SESSION, start=turn.pk, first=first - 1, last=last - 1
    )
    return [TurnRecord(*row) for row in rows]


def page(
    transaction: Transaction, session: SessionRecord, latest: TurnRecord | None, *, limit: int, offset: int
) -> tuple[list[TurnRecord], int]:
    """Part of a list, and its full length. It is the history through `latest`; if that is live, the queue too."""
    length = listed_through(session, latest) if latest else 0
    queue = turn_store.queued(transaction, session) if latest and latest.pk == session.live_pk else []

    found = _history_page(transaction, session, latest, limit, offset) if latest and offset < length else []
    return (found + queue[max(offset - length, 0) :])[:limit], length + len(queue)


def _history_page(
    transaction: Transaction, session: SessionRecord, latest: TurnRecord, limit: int, offset: int
) -> list[TurnRecord]:
    scope = {"owner": session.owner_pk, "session": session.pk}
    rows = transaction.rows(_TURNS, **scope, start=latest.pk, first=offset, last=offset + limit - 1)
    started = [TurnRecord(*row) for row in rows]

    listed = {turn.pk: [turn] for turn in started}
    if hosts := [turn.pk for turn in started if turn.asides]:
        for row in transaction.rows(_ASIDES, **scope, hosts=hosts):
            aside = TurnRecord(*row)
            listed[aside.host_pk or 0].append(aside)

    # The page may begin among the asides of its first turn.
    first_place = listed_through(session, started[0]) - len(listed[started[0].pk])
    return [turn for group in listed.values() for turn in group][offset - first_place :]


def listed_through(session: SessionRecord, turn: TurnRecord) -> int:
    """How many turns the session lists up to this one, its asides included."""
    return turn.depth + (turn.asides_before + turn.asides if turn.session_pk == session.pk else 0)


def _ancestor_at(transaction: Transaction, turn: TurnRecord, depth: int) -> int | None:
    if depth == 0:
        return None
    return turn.pk if depth == turn.depth else _pk_at(transaction, turn.pk, depth)


def _pk_at(transaction: Transaction, start_pk: int, depth: int) -> int | None:
    pk: int | None = transaction.value(
        _PKS, session=_NO_SESSION, start=start_pk, first=depth - 1, last=depth - 1
    )
    return pk
