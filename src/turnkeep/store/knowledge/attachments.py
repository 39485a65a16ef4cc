"""Queries on attachments. One is uploaded to a session, and then also belongs to the turns that it came with."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import ColumnElement, and_, exists, insert, literal, or_, select, update

from turnkeep.domain.errors import NotFoundError
from turnkeep.store import tree
from turnkeep.store.knowledge import documents as document_store
from turnkeep.store.knowledge.contents import ContentRecord
from turnkeep.store.knowledge.documents import DocumentRecord
from turnkeep.store.schema import events, sessions, turns
from turnkeep.store.schema.base import Pk
from turnkeep.store.schema.knowledge import documents, turn_attachments
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction

_BLANKED = "(This result quoted an attachment that has been deleted.)"


def _of_owner(session: SessionRecord) -> ColumnElement[bool]:
    return and_(documents.c.owner_pk == session.owner_pk, documents.c.session_pk.is_not(None))


def _in_history(turn_pk: int) -> ColumnElement[bool]:
    linked = select(turn_attachments.c.document_pk).where(
        turn_attachments.c.turn_pk.in_(tree.ancestry(turn_pk))
    )
    return documents.c.pk.in_(linked)


def _reached_by(session: SessionRecord) -> ColumnElement[bool]:
    own = documents.c.session_pk == session.pk
    return and_(_of_owner(session), or_(own, _in_history(session.base_pk)) if session.base_pk else own)


def reached(
    transaction: Transaction, session: SessionRecord, ids: Collection[UUID] | None = None
) -> list[DocumentRecord]:
    """The session's own and, for a fork, those of the turns that it inherited."""
    among = [] if ids is None else [documents.c.id.in_(ids)]
    return document_store.where(transaction, _reached_by(session), *among)


def require(transaction: Transaction, session: SessionRecord, ids: Collection[UUID]) -> list[DocumentRecord]:
    found = reached(transaction, session, ids)
    if unknown := set(ids).difference(each.id for each in found):
        raise NotFoundError("attachment", min(unknown))
    return found


def in_history(transaction: Transaction, session: SessionRecord, turn_pk: int) -> list[DocumentRecord]:
    """Those that came with this turn or one before it. A rewind leaves the later ones behind."""
    if not session.has_attachments:
        return []
    return document_store.where(transaction, _of_owner(session), _in_history(turn_pk))


def session_of(transaction: Transaction, content: ContentRecord) -> UUID:
    query = select(sessions.c.id).join_from(documents, sessions, sessions.c.pk == documents.c.session_pk)
    session_id: UUID | None = transaction.value(query.where(documents.c.content_pk == content.pk))
    if session_id is None:
        raise NotFoundError("session", "for this attachment")
    return session_id


def link(transaction: Transaction, session: SessionRecord, turn_pk: int, ids: Collection[str]) -> None:
    if not ids:
        return
    linked = exists().where(
        turn_attachments.c.turn_pk == turn_pk, turn_attachments.c.document_pk == documents.c.pk
    )
    new = select(literal(turn_pk, Pk), documents.c.pk).where(
        _reached_by(session), documents.c.id.in_(map(UUID, ids)), ~linked
    )
    transaction.run(insert(turn_attachments).from_select(["turn_pk", "document_pk"], new))


def remove(transaction: Transaction, attachment: DocumentRecord) -> None:
    """What turns quoted of it is blanked, so that no later prompt holds it."""
    quoting = select(events.c.session_pk, events.c.turn_pk, events.c.cursor, events.c.data).where(
        events.c.owner_pk == attachment.content.owner_pk,
        events.c.type == "sources",
        _after_its_turns(attachment),
    )
    for session_pk, turn_pk, cursor, data in transaction.rows(quoting):
        kept = [
            source | {"text": "", "context": ""} if source["document_id"] == str(attachment.id) else source
            for source in data["sources"]
        ]
        if kept != data["sources"]:
            entry = update(events).where(events.c.session_pk == session_pk, events.c.cursor == cursor)
            transaction.run(entry.values(data=data | {"sources": kept}))
            if data.get("call_id"):
                _blank_result(transaction, turn_pk, data["call_id"])
    document_store.remove(transaction, attachment)


def _blank_result(transaction: Transaction, turn_pk: int, call_id: str) -> None:
    of_turn = and_(events.c.turn_pk == turn_pk, events.c.type == "tool.finished")
    for cursor, data in transaction.rows(select(events.c.cursor, events.c.data).where(of_turn)):
        if data["call_id"] == call_id:
            transaction.run(
                update(events).where(of_turn, events.c.cursor == cursor).values(text=_BLANKED, whole=None)
            )


def _after_its_turns(attachment: DocumentRecord) -> ColumnElement[bool]:
    first = select(turn_attachments.c.turn_pk.label("pk")).where(
        turn_attachments.c.document_pk == attachment.pk
    )
    later = first.cte("later", recursive=True)
    later = later.union(select(turns.c.pk).where(turns.c.parent_pk == later.c.pk))
    return events.c.turn_pk.in_(select(later.c.pk))


def remove_unreached(transaction: Transaction, session: SessionRecord) -> None:
    """After a session's deletion: the owner's attachments that have neither a session nor a turn left."""
    document_store.remove_where(
        transaction,
        _of_owner(session),
        ~exists().where(sessions.c.pk == documents.c.session_pk),
        ~exists().where(turn_attachments.c.document_pk == documents.c.pk),
    )
