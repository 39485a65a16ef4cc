"""Queries across the tree of turns: the branches beside a turn, and the end of one."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import func, select

from turnkeep.store import tree
from turnkeep.store import turns as turn_store
from turnkeep.store.schema import turns
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord


def of(
    transaction: Transaction, session: SessionRecord, records: Sequence[TurnRecord]
) -> dict[int | None, list[UUID]]:
    """For each of these turns' parents, its children that the session reaches, oldest first."""
    parents = {turn.parent_pk for turn in records}
    child = select(turns.c.parent_pk, turns.c.ordinal, turns.c.id, turns.c.session_pk)
    rows = list(transaction.rows(child.where(turns.c.parent_pk.in_(parents - {None}))))
    if None in parents:
        rows += transaction.rows(child.where(turns.c.session_pk == session.pk, turns.c.depth == 1))

    found = {(parent, ordinal, own) for parent, ordinal, own, session_pk in rows if session_pk == session.pk}
    found |= {(turn.parent_pk, turn.ordinal, turn.id) for turn in records}
    # Where a fork has gone back into the turns that it inherited, the next of those is a branch too.
    first_own = next((turn for turn in records if turn.session_pk == session.pk), None)
    if session.base_pk and first_own:
        base = turn_store.get(transaction, session, session.base_pk)
        if base.depth >= first_own.depth:
            (left,) = tree.ancestors(transaction, session, base, first=first_own.depth, last=first_own.depth)
            found.add((left.parent_pk, left.ordinal, left.id))

    children: defaultdict[int | None, list[UUID]] = defaultdict(list)
    for parent, _, own in sorted(found, key=lambda each: each[1]):
        children[parent].append(own)
    return children


def newest_under(transaction: Transaction, session: SessionRecord, turn: TurnRecord) -> TurnRecord:
    """The latest of the turn and its descendants that the session reaches."""
    reached = turns.c.session_pk == session.pk
    if session.base_pk:
        reached |= turns.c.pk.in_(tree.ancestry(session.base_pk))
    under = select(turns.c.pk).where(turns.c.pk == turn.pk).cte("under", recursive=True)
    under = under.union_all(select(turns.c.pk).where(turns.c.parent_pk == under.c.pk, reached))
    return turn_store.get(transaction, session, transaction.value(select(func.max(under.c.pk))))
