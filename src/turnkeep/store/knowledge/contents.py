"""Queries on contents: the queue of ingestion, and the erasing of what nothing names any more.

Background work acts for every owner, so these queries name none. What they read goes to no caller.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import bindparam, delete, exists, insert, or_, select, text, update

from turnkeep.domain.identity import Caller
from turnkeep.domain.knowledge import DocumentStatus
from turnkeep.store.knowledge import bases
from turnkeep.store.schema.knowledge import chunks, contents, documents, memories, vectors
from turnkeep.store.transaction import Transaction

_PKS_PER_STATEMENT = 1000
_ERASED_PER_WRITE = 500


class DiscardedError(Exception):
    """Its document was deleted or replaced, so nothing more is to be stored for it."""


@dataclass(frozen=True, slots=True)
class ContentRecord:
    pk: int
    tenant_pk: int
    owner_pk: int
    base_pk: int | None
    status: DocumentStatus
    size: int
    chunk_count: int | None
    page_count: int | None
    redacted: bool
    space: str | None
    digest: str | None
    picture: str | None
    file_name: str | None
    title: str
    unread_pages: list[int] | None
    error: dict[str, str] | None


COLUMNS = contents.c[tuple(field.name for field in fields(ContentRecord))]
# A partial index is only used if the query spells out its condition.
UNREAD = text("contents.chunk_count IS NULL AND contents.status != 'failed'")
_WITHOUT_VECTORS = text("contents.chunk_count > 0 AND contents.space IS NULL")
_AWAITING_VECTORS = text("contents.chunk_count > 0 AND contents.status = 'processing'")
_KEPT = select(*COLUMNS).where(~contents.c.discarded).order_by(contents.c.pk)
_NEWEST = _KEPT.order_by(None).order_by(contents.c.pk.desc())
_TITLES = select(contents.c.pk, contents.c.title).where(contents.c.pk.in_(bindparam("pks", expanding=True)))


def add(transaction: Transaction, owner: Caller, **values: Any) -> int:
    own = {"tenant_pk": owner.tenant_pk, "owner_pk": owner.user_pk, "discarded": False, "redacted": False}
    statement = insert(contents).values({"status": "pending"} | own | values)
    return int(transaction.value(statement.returning(contents.c.pk)))


def change(transaction: Transaction, content: ContentRecord, /, **values: object) -> None:
    """With no values, it only holds the content until the commit."""
    if content.base_pk and values.keys() & {"chunk_count", "space"}:
        bases.change(transaction, content.base_pk)
    row = update(contents).where(contents.c.pk == content.pk, ~contents.c.discarded)
    if not transaction.run(row.values(discarded=False, **values)):
        raise DiscardedError


def same(
    transaction: Transaction, base_pk: int, digest: str, file_name: str | None, title: str
) -> int | None:
    # Adding nothing keeps the planner on the index of digests.
    named = (contents.c.digest == digest, contents.c.file_name == file_name, contents.c.title == title)
    row = transaction.row(_KEPT.where(contents.c.base_pk + 0 == base_pk, *named).limit(1))
    return ContentRecord(*row).pk if row else None


def titles(transaction: Transaction, pks: Collection[int]) -> dict[int, str]:
    """As they are indexed. The caller has reached these contents through a document or a note."""
    return {row[0]: row[1] for row in transaction.rows(_TITLES, pks=list(pks))}


def next_unread(
    transaction: Transaction, taken: Collection[int], *, attachment: bool, newest: bool
) -> ContentRecord | None:
    # Adding nothing keeps the planner on the index of the unread.
    lane = (contents.c.base_pk + 0).is_(None) if attachment else contents.c.base_pk.is_not(None)
    row = transaction.row(
        (_NEWEST if newest else _KEPT).where(UNREAD, lane, contents.c.pk.not_in(taken)).limit(1)
    )
    return ContentRecord(*row) if row else None


def without_vectors(transaction: Transaction, most: int, *, newest: bool) -> list[ContentRecord]:
    """Attachments and notes go ahead of any base's documents, and the newest of them first."""
    waiting = (_NEWEST if newest else _KEPT).where(_WITHOUT_VECTORS).limit(most)
    awaited = _NEWEST.where(_WITHOUT_VECTORS, contents.c.base_pk.is_(None)).limit(most)
    return [ContentRecord(*row) for row in transaction.rows(awaited) or transaction.rows(waiting)]


def any_searchable(transaction: Transaction, *, without_vectors: bool) -> bool:
    wanted = _WITHOUT_VECTORS if without_vectors else contents.c.chunk_count > 0
    return transaction.row(_KEPT.where(wanted).limit(1)) is not None


def any_awaiting_vectors(transaction: Transaction) -> bool:
    return transaction.row(select(contents.c.pk).where(_AWAITING_VECTORS).limit(1)) is not None


def leave_other_spaces(transaction: Transaction, space: str) -> None:
    transaction.run(update(contents).where(contents.c.space != space).values(space=None))


def ready_without_vectors(transaction: Transaction) -> None:
    transaction.run(update(contents).where(_AWAITING_VECTORS).values(status="ready"))


def discard_unused(transaction: Transaction, pks: Sequence[int]) -> None:
    named = [exists().where(table.c.content_pk == contents.c.pk) for table in (documents, memories)]
    unused = update(contents).where(~or_(*named)).values(discarded=True).returning(contents.c.base_pk)
    changed: set[int] = set()
    for start in range(0, len(pks), _PKS_PER_STATEMENT):
        rows = transaction.rows(unused.where(contents.c.pk.in_(pks[start : start + _PKS_PER_STATEMENT])))
        changed.update(base_pk for (base_pk,) in rows if base_pk)
    for base_pk in changed:
        bases.change(transaction, base_pk)


def discarded(transaction: Transaction, most: int) -> list[ContentRecord]:
    rows = transaction.rows(select(*COLUMNS).where(text("contents.discarded")).limit(most))
    return [ContentRecord(*row) for row in rows]


def erase_some(transaction: Transaction, pks: Sequence[int]) -> None:
    """A large one loses only its last chunks, so that no write takes long. Call it until all are gone."""
    room = _ERASED_PER_WRITE
    for pk in pks:
        erased = trim(transaction, pk, room)
        if erased == room:
            break
        room -= erased
        transaction.run(delete(contents).where(contents.c.pk == pk))
    transaction.erased = True


def trim(transaction: Transaction, pk: int, most: int = _ERASED_PER_WRITE) -> int:
    """Delete a content's last chunks, and return how many those were."""
    own = chunks.c.content_pk == pk
    last = transaction.value(select(chunks.c.ordinal).where(own).order_by(chunks.c.ordinal.desc()).limit(1))
    if last is None:
        return 0
    transaction.run(delete(vectors).where(vectors.c.content_pk == pk, vectors.c.first > last - most))
    return transaction.run(delete(chunks).where(own, chunks.c.ordinal > last - most))


def unneeded_blobs(transaction: Transaction, blobs: Collection[tuple[int, str]]) -> set[tuple[int, str]]:
    """Of these tenants' digests, those that no content names, or only discarded ones."""
    digests, unneeded = {digest for _, digest in blobs}, set(blobs)
    for column in (contents.c.digest, contents.c.picture):
        query = select(contents.c.tenant_pk, column).where(column.in_(digests), ~contents.c.discarded)
        unneeded -= {(tenant_pk, digest) for tenant_pk, digest in transaction.rows(query)}
    return unneeded
