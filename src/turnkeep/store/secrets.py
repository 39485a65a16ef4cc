"""Queries on users' secrets, which are encrypted before they get here."""

from sqlalchemy import bindparam, delete, insert, select

from turnkeep.domain import clock
from turnkeep.domain.identity import Caller
from turnkeep.domain.users import SecretInfo
from turnkeep.store import accounts
from turnkeep.store.schema import secrets
from turnkeep.store.transaction import Transaction

_OWNED = secrets.c.owner_pk == bindparam("owner")
_SEALED = select(secrets.c.name, secrets.c.sealed).where(_OWNED)
_LISTED = select(secrets.c.name, secrets.c.updated_at).where(_OWNED).order_by(secrets.c.name)
_DELETE = delete(secrets).where(_OWNED, secrets.c.name == bindparam("secret"))


def sealed(transaction: Transaction, owner_pk: int) -> list[tuple[str, bytes]]:
    return [(name, data) for name, data in transaction.rows(_SEALED, owner=owner_pk)]


def listed(transaction: Transaction, caller: Caller) -> list[SecretInfo]:
    rows = transaction.rows(_LISTED, owner=caller.user_pk)
    return [SecretInfo(name=name, updated_at=clock.to_datetime(updated_at)) for name, updated_at in rows]


def save(transaction: Transaction, caller: Caller, name: str, data: bytes) -> None:
    accounts.lock_user(transaction, caller)
    remove(transaction, caller.user_pk, name)
    owner = {"tenant_pk": caller.tenant_pk, "owner_pk": caller.user_pk}
    transaction.run(insert(secrets), **owner, name=name, sealed=data, updated_at=clock.now())


def remove(transaction: Transaction, owner_pk: int, name: str) -> bool:
    return transaction.run(_DELETE, owner=owner_pk, secret=name) > 0
