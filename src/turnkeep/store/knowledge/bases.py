"""Queries on knowledge bases and their folders. Who may read and write a base is decided here."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import lru_cache
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Executable, and_, case, delete, func, insert, or_, select, update

from turnkeep.domain import clock
from turnkeep.domain.errors import ForbiddenError, NotFoundError
from turnkeep.domain.identity import Caller
from turnkeep.domain.knowledge import Counts, KnowledgeBase, KnowledgeFolder, NewBase, Sharing
from turnkeep.store.schema import users
from turnkeep.store.schema.knowledge import contents, documents, knowledge_bases, knowledge_folders
from turnkeep.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class BaseRecord:
    pk: int
    id: UUID
    tenant_pk: int
    owner_pk: int
    sharing: Sharing
    revision: int
    created_at: int
    name: str
    description: str

    @property
    def owner(self) -> Caller:
        return Caller(self.tenant_pk, self.owner_pk, "member")

    def can_write(self, caller: Caller) -> bool:
        return self.owner_pk == caller.user_pk or self.sharing == "write"


COLUMNS = knowledge_bases.c[tuple(field.name for field in fields(BaseRecord))]


def readable_by(caller: Caller) -> ColumnElement[bool]:
    return and_(
        knowledge_bases.c.tenant_pk == caller.tenant_pk,
        or_(knowledge_bases.c.owner_pk == caller.user_pk, knowledge_bases.c.sharing != "private"),
    )


def readable(transaction: Transaction, caller: Caller) -> list[BaseRecord]:
    return [BaseRecord(*row) for row in transaction.rows(_readable(caller))]


@lru_cache(maxsize=1024)
def _readable(caller: Caller) -> Executable:
    """Every search begins with it, and building a statement takes longer than running it."""
    return select(*COLUMNS).where(readable_by(caller)).order_by(knowledge_bases.c.pk)


def get(transaction: Transaction, caller: Caller, base_id: UUID, *, lock: bool = False) -> BaseRecord:
    query = select(*COLUMNS).where(readable_by(caller), knowledge_bases.c.id == base_id)
    row = transaction.row(query.with_for_update() if lock else query)
    if row is None:
        raise NotFoundError("knowledge_base", base_id)
    return BaseRecord(*row)


def to_write(transaction: Transaction, caller: Caller, base_id: UUID, *, lock: bool = True) -> BaseRecord:
    """Whoever changes a base's documents holds its lock."""
    base = get(transaction, caller, base_id, lock=lock)
    if not base.can_write(caller):
        raise ForbiddenError("read_only", f"The knowledge base {base.name} is shared only for reading.")
    return base


def to_manage(transaction: Transaction, caller: Caller, base_id: UUID) -> BaseRecord:
    base = get(transaction, caller, base_id, lock=True)
    if base.owner_pk != caller.user_pk:
        raise ForbiddenError("owner_only", f"Only the owner of the knowledge base {base.name} may do this.")
    return base


def add(transaction: Transaction, caller: Caller, new: NewBase) -> BaseRecord:
    owner = {"tenant_pk": caller.tenant_pk, "owner_pk": caller.user_pk}
    values = {"id": uuid4(), "revision": 0, "created_at": clock.now(), **owner, **new.model_dump()}
    (row,) = transaction.rows(insert(knowledge_bases).values(values).returning(*COLUMNS))
    return BaseRecord(*row)


def change(transaction: Transaction, base_pk: int, **values: object) -> None:
    """This also tells every search that the base has changed."""
    row = update(knowledge_bases).where(knowledge_bases.c.pk == base_pk)
    transaction.run(row.values(revision=knowledge_bases.c.revision + 1, **values))


def remove(transaction: Transaction, base: BaseRecord) -> None:
    transaction.run(delete(knowledge_bases).where(knowledge_bases.c.pk == base.pk))
    transaction.run(update(contents).where(contents.c.base_pk == base.pk).values(discarded=True))


def views(transaction: Transaction, caller: Caller, records: Collection[BaseRecord]) -> list[KnowledgeBase]:
    owners = select(users.c.pk, users.c.name).where(users.c.pk.in_({base.owner_pk for base in records}))
    names = {row[0]: row[1] for row in transaction.rows(owners)}
    tallies = counts(transaction, records)
    return [
        KnowledgeBase(
            id=base.id,
            name=base.name,
            description=base.description,
            sharing=base.sharing,
            owner=names[base.owner_pk],
            can_write=base.can_write(caller),
            counts=Counts(**tallies[base.pk]),
            created_at=clock.to_datetime(base.created_at),
        )
        for base in records
    ]


def counts(transaction: Transaction, records: Collection[BaseRecord]) -> defaultdict[int, Counter[str]]:
    bare = case((and_(contents.c.chunk_count > 0, contents.c.space.is_(None)), 1), else_=0)
    query = (
        select(documents.c.base_pk, contents.c.status, func.count(), func.sum(contents.c.chunk_count))
        .add_columns(func.sum(bare))
        .join_from(documents, contents)
        .where(documents.c.base_pk.in_([base.pk for base in records]))
        .group_by(documents.c.base_pk, contents.c.status)
    )
    tallies: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for base_pk, status, count, chunks, without_vectors in transaction.rows(query):
        tallies[base_pk].update({status: count, "chunks": chunks or 0, "without_vectors": without_vectors})
    return tallies


_FOLDERS = select(knowledge_folders.c.id, knowledge_bases.c.id, knowledge_folders.c.path).join_from(
    knowledge_folders, knowledge_bases
)


def within(column: ColumnElement[str], path: ColumnElement[str] | str) -> ColumnElement[bool]:
    """Whether a path is this folder's, or that of one inside it. LIKE would ignore case on SQLite."""
    return func.substr(column + "/", 1, func.length(path) + 1) == path + "/"


def folders(
    transaction: Transaction, caller: Caller, *conditions: ColumnElement[bool]
) -> list[KnowledgeFolder]:
    rows = transaction.rows(_FOLDERS.where(readable_by(caller), *conditions))
    found = [KnowledgeFolder(id=own, knowledge_base_id=base, path=path) for own, base, path in rows]
    return sorted(found, key=lambda folder: folder.path.split("/"))


def folders_of(transaction: Transaction, caller: Caller, base: BaseRecord) -> list[KnowledgeFolder]:
    return folders(transaction, caller, knowledge_folders.c.base_pk == base.pk)


def folders_by_id(transaction: Transaction, caller: Caller, ids: Collection[UUID]) -> list[KnowledgeFolder]:
    return folders(transaction, caller, knowledge_folders.c.id.in_(ids)) if ids else []


def make_folder(transaction: Transaction, base: BaseRecord, path: str) -> None:
    """With those that lead to it, unless they exist."""
    if not path:
        return
    names = path.split("/")
    paths = {"/".join(names[: depth + 1]) for depth in range(len(names))}
    there = select(knowledge_folders.c.path).where(
        knowledge_folders.c.base_pk == base.pk, knowledge_folders.c.path.in_(paths)
    )
    missing = paths.difference(each for (each,) in transaction.rows(there))
    transaction.run_each(
        insert(knowledge_folders), [{"id": uuid4(), "base_pk": base.pk, "path": each} for each in missing]
    )


def remove_folder(transaction: Transaction, base: BaseRecord, path: str) -> None:
    inside = within(knowledge_folders.c.path, path)
    transaction.run(delete(knowledge_folders).where(knowledge_folders.c.base_pk == base.pk, inside))
