"""Queries on summaries, which stand in for old turns in a prompt."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import bindparam, insert, select

from turnkeep.store.schema import summaries
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction


class SummaryRecord(NamedTuple):
    turn_pk: int
    depth: int
    covered_depth: int
    text: str


NO_SUMMARY = SummaryRecord(0, 0, 0, "")

_BY_PK = select(*summaries.c[SummaryRecord._fields]).where(
    summaries.c.owner_pk == bindparam("owner"), summaries.c.pk == bindparam("summary")
)
_INSERT = insert(summaries).returning(summaries.c.pk)


def get(transaction: Transaction, session: SessionRecord, pk: int | None) -> SummaryRecord:
    row = transaction.row(_BY_PK, owner=session.owner_pk, summary=pk) if pk else None
    return SummaryRecord(*row) if row else NO_SUMMARY


def get_many(
    transaction: Transaction, session: SessionRecord, pks: Collection[int]
) -> dict[int, SummaryRecord]:
    return {pk: get(transaction, session, pk) for pk in sorted(pks)}


def add(transaction: Transaction, session: SessionRecord, summary: SummaryRecord) -> int:
    owner = {"tenant_pk": session.tenant_pk, "owner_pk": session.owner_pk}
    return int(transaction.value(_INSERT, **owner, **summary._asdict()))
