"""Queries on watched folders."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, delete, insert, select, update

from turnkeep.domain.knowledge import Watch
from turnkeep.store.knowledge import bases
from turnkeep.store.knowledge import documents as document_store
from turnkeep.store.knowledge.bases import BaseRecord
from turnkeep.store.schema.knowledge import documents, knowledge_bases, watches
from turnkeep.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class WatchRecord:
    pk: int
    id: UUID
    by_operator: bool
    path: str
    folder: str
    paused: str | None
    base: BaseRecord

    def view(self) -> Watch:
        return Watch(
            id=self.id, knowledge_base_id=self.base.id, path=self.path, folder=self.folder, paused=self.paused
        )


_OWN = watches.c["pk", "id", "by_operator", "path", "folder", "paused"]


def _where(transaction: Transaction, *conditions: ColumnElement[bool]) -> list[WatchRecord]:
    query = select(*_OWN, *bases.COLUMNS).join_from(watches, knowledge_bases).order_by(watches.c.pk)
    return [
        WatchRecord(*row[: len(_OWN)], BaseRecord(*row[len(_OWN) :]))  # type: ignore[call-arg]
        for row in transaction.rows(query.where(*conditions))
    ]


def everyones(transaction: Transaction) -> list[WatchRecord]:
    """For the watcher, which acts for every owner."""
    return _where(transaction)


def of_base(transaction: Transaction, base: BaseRecord) -> list[WatchRecord]:
    return _where(transaction, watches.c.base_pk == base.pk)


def add(transaction: Transaction, base: BaseRecord, path: str, folder: str, *, by_operator: bool) -> None:
    values = {"id": uuid4(), "base_pk": base.pk, "path": path, "folder": folder, "by_operator": by_operator}
    transaction.run(insert(watches).values(values))


def set_paused(transaction: Transaction, watch: WatchRecord, reason: str | None) -> None:
    transaction.run(update(watches).where(watches.c.pk == watch.pk).values(paused=reason))


def remove(transaction: Transaction, watch: WatchRecord) -> None:
    transaction.run(delete(watches).where(watches.c.pk == watch.pk))


def stamps(transaction: Transaction, watch: WatchRecord) -> dict[str, str]:
    """Of the files that it has taken, by origin."""
    query = select(documents.c.origin, documents.c.stamp).where(documents.c.watch_pk == watch.pk)
    return {row[0]: row[1] for row in transaction.rows(query)}


def remove_documents(transaction: Transaction, watch: WatchRecord, origins: Collection[str]) -> None:
    document_store.remove_where(
        transaction, documents.c.watch_pk == watch.pk, documents.c.origin.in_(origins)
    )
