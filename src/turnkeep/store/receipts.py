"""Queries on receipts: what became of a keyed request that made no turn, such as a command or a gate's answer."""

from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from turnkeep.domain.errors import ConflictError
from turnkeep.store.schema import receipts
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction


class Idempotency(NamedTuple):
    """A key and the request that it came with, as digests."""

    key: bytes
    request: bytes

    def check(self, earlier_request: bytes | None) -> None:
        """Nothing is kept of a request that held a secret, so any retry of one passes."""
        if earlier_request not in (None, self.request):
            raise ConflictError(
                "idempotency_conflict",
                "This Idempotency-Key was already used with another body. Use a new key for a new message.",
            )


_THIS = (receipts.c.session_pk == bindparam("session"), receipts.c.key_digest == bindparam("digest"))
_FIND = select(receipts.c.request_digest, receipts.c.outcome).where(*_THIS)
_DELETE = delete(receipts).where(*_THIS)
_INSERT = insert(receipts)


def find(
    transaction: Transaction, session: SessionRecord, idempotency: Idempotency | None
) -> dict[str, Any] | None:
    row = transaction.row(_FIND, session=session.pk, digest=idempotency.key) if idempotency else None
    if idempotency is None or row is None:
        return None
    idempotency.check(row[0])
    return dict(row[1])


def keep(
    transaction: Transaction,
    session: SessionRecord,
    idempotency: Idempotency | None,
    outcome: dict[str, Any] | None,
    *,
    is_secret: bool = False,
) -> None:
    """With no outcome, the key is free again."""
    if idempotency is None:
        return
    transaction.run(_DELETE, session=session.pk, digest=idempotency.key)
    if outcome is not None:
        place = {"tenant_pk": session.tenant_pk, "owner_pk": session.owner_pk, "session_pk": session.pk}
        request = None if is_secret else idempotency.request
        transaction.run(_INSERT, **place, key_digest=idempotency.key, request_digest=request, outcome=outcome)
