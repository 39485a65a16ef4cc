"""Queries on a cluster's nodes, their locks and their claims. They are for PostgreSQL alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any
from uuid import UUID

from sqlalchemy import BigInteger, bindparam, cast, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from turnkeep.domain import clock
from turnkeep.domain.errors import UnavailableError
from turnkeep.store.locks import ALONE
from turnkeep.store.peers import News
from turnkeep.store.schema import sessions
from turnkeep.store.schema.cluster import claims, holds, nodes
from turnkeep.store.transaction import Attempt, Transaction

SILENCE_SECONDS = 5
"""After so long without a heartbeat, a node is given up."""

# Nodes' own clocks may differ by more than a node may be silent.
_NOW = cast(func.extract("epoch", func.clock_timestamp()) * clock.SECOND, BigInteger)


@dataclass(frozen=True, slots=True)
class NodeRecord:
    id: UUID
    host: str
    version: str
    key_mark: str
    settings_mark: str
    report: dict[str, Any]
    """What only this node knows, and any may be asked for."""
    started_at: int = 0
    seen_at: int = 0


_ALL = select(*nodes.c[tuple(field.name for field in fields(NodeRecord))]).order_by(nodes.c.started_at)
_IS_SILENT = nodes.c.seen_at < _NOW - SILENCE_SECONDS * clock.SECOND
_THIS = nodes.c.id == bindparam("node")
_PIN = select(nodes.c.id).where(_THIS).with_for_update(read=True, key_share=True)


def heard_from(transaction: Transaction) -> list[NodeRecord]:
    return [NodeRecord(*row) for row in transaction.rows(_ALL.where(~_IS_SILENT))]


def members(transaction: Transaction) -> set[UUID]:
    """All that have neither left nor been given up."""
    return {each for (each,) in transaction.rows(select(nodes.c.id))}


def add(transaction: Transaction, node: NodeRecord) -> None:
    values = {field.name: getattr(node, field.name) for field in fields(node)}
    transaction.run(
        insert(nodes).values(values | {"started_at": _NOW, "seen_at": _NOW}).on_conflict_do_nothing()
    )


def beat(transaction: Transaction, node: NodeRecord) -> bool:
    """False if the node has been given up."""
    news = {"seen_at": _NOW, "report": node.report, "settings_mark": node.settings_mark}
    return transaction.run(update(nodes).where(_THIS).values(news), node=node.id) > 0


def pin(transaction: Transaction, node_id: UUID) -> None:
    """Keep the node from being given up until this write is over, or raise if it has been."""
    if transaction.row(_PIN, node=node_id) is None:
        raise cut_off()


def cut_off() -> UnavailableError:
    return UnavailableError(
        "node_cut_off", "This node has lost touch with the others. Try again in a moment."
    )


def remove(transaction: Transaction, node_id: UUID) -> None:
    transaction.run(delete(nodes).where(_THIS), node=node_id)


def remove_silent(transaction: Transaction) -> list[UUID]:
    """One that is frozen in the middle of a write is left for the next time, when the database has cut it off."""
    silent = select(nodes.c.id).where(_IS_SILENT).with_for_update(skip_locked=True)
    return [
        each
        for (each,) in transaction.rows(delete(nodes).where(nodes.c.id.in_(silent)).returning(nodes.c.id))
    ]


def take_turns(transaction: Transaction, name: str) -> None:
    """Wait for every other write that has given this name."""
    transaction.rows(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def notify(transaction: Transaction, channel: str, payloads: Collection[str]) -> None:
    for payload in payloads:
        transaction.rows(select(func.pg_notify(channel, payload)))


def line_up(transaction: Transaction, node_id: UUID, hold_id: UUID, name: str, most: int) -> bool:
    """Ask for a lock. Returns whether it is granted at once."""
    pin(transaction, node_id)
    take_turns(transaction, name)
    transaction.run(insert(holds), id=hold_id, node_id=node_id, name=name, most=most)
    return hold_id in granted(transaction, [name])


def granted(transaction: Transaction, names: Collection[str]) -> set[UUID]:
    """By the same rule as `Locks`."""
    line: Mapping[str, Any] = {"partition_by": holds.c.name, "order_by": holds.c.pk}
    place, is_unopposed = func.row_number().over(**line), func.min(holds.c.most).over(**line) != ALONE
    room = func.first_value(holds.c.most).over(partition_by=holds.c.name, order_by=holds.c.pk.desc())
    fits = (place == 1) | (is_unopposed & ((room == ALONE) | (place <= room)))
    places = select(holds.c.id, fits.label("fits")).where(holds.c.name.in_(names)).subquery()
    return {each for (each,) in transaction.rows(select(places.c.id).where(places.c.fits))}


def release(
    transaction: Transaction, node_id: UUID, hold_ids: Collection[UUID], names: Collection[str]
) -> bool:
    """Returns whether anyone is still in one of these lines."""
    pin(transaction, node_id)
    transaction.run(delete(holds).where(holds.c.id.in_(hold_ids)))
    return bool(transaction.value(select(exists().where(holds.c.name.in_(names)))))


def claimant(transaction: Transaction, attempt: Attempt) -> UUID | None:
    query = select(claims.c.node_id).filter_by(session_pk=attempt.session_pk, fence=attempt.fence)
    node_id: UUID | None = transaction.value(query)
    return node_id


def claim(transaction: Transaction, attempt: Attempt, node_id: UUID) -> None:
    values = {"fence": attempt.fence, "node_id": node_id}
    statement = insert(claims).values(session_pk=attempt.session_pk, **values)
    transaction.run(statement.on_conflict_do_update(index_elements=[claims.c.session_pk], set_=values))


def claims_of_the_living(
    transaction: Transaction, session_pks: Collection[int]
) -> dict[tuple[int, int], UUID]:
    """By session and fence."""
    query = select(*claims.c["session_pk", "fence", "node_id"]).where(
        claims.c.session_pk.in_(session_pks), claims.c.node_id.in_(select(nodes.c.id))
    )
    return {(pk, fence): node_id for pk, fence, node_id in transaction.rows(query)}


def news_of(transaction: Transaction, session_ids: Collection[UUID]) -> list[News]:
    query = select(*sessions.c["id", "tenant_pk", "owner_pk", "cursor", "fence"])
    found = [News(*row) for row in transaction.rows(query.where(sessions.c.id.in_(session_ids)))]
    return found + [
        News(each, erased=True) for each in set(session_ids) - {news.session_id for news in found}
    ]
