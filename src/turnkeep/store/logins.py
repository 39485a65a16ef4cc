"""Queries on browsers' logins. A login stands for the key that made it, and ends with that key."""

from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from turnkeep.domain import clock
from turnkeep.store.schema.accounts import logins
from turnkeep.store.transaction import Transaction


class LoginRecord(NamedTuple):
    digest: bytes
    token_digest: bytes
    key_digest: bytes
    expires_at: int


_FIND = select(*logins.c[LoginRecord._fields]).where(
    logins.c.digest == bindparam("cookie"), logins.c.expires_at > bindparam("now")
)


def find(transaction: Transaction, digest: bytes) -> LoginRecord | None:
    row = transaction.row(_FIND, cookie=digest, now=clock.now())
    return LoginRecord(*row) if row else None


def add(transaction: Transaction, login: LoginRecord) -> None:
    transaction.run(delete(logins).where(logins.c.expires_at <= clock.now()))
    transaction.run(insert(logins).values(login._asdict()))


def remove(transaction: Transaction, digest: bytes) -> None:
    transaction.run(delete(logins).where(logins.c.digest == digest))
