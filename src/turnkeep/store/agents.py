"""Queries on agents. Each belongs to the user who made it."""

from sqlalchemy import bindparam, delete, insert, select, update

from turnkeep.domain.agents import Agent
from turnkeep.domain.identity import Caller
from turnkeep.store.schema import agents
from turnkeep.store.transaction import Transaction

_OWNED = agents.c.owner_pk == bindparam("owner")
_NAMED = (_OWNED, agents.c.id == bindparam("agent"))
_ALL = select(agents.c.id, agents.c.definition).where(_OWNED).order_by(agents.c.id)
_ONE = select(agents.c.definition).where(*_NAMED)


def get(transaction: Transaction, owner_pk: int, agent_id: str) -> Agent | None:
    definition = transaction.value(_ONE, owner=owner_pk, agent=agent_id)
    return None if definition is None else Agent(id=agent_id, **definition)


def all_of(transaction: Transaction, caller: Caller) -> list[Agent]:
    return [Agent(id=name, **definition) for name, definition in transaction.rows(_ALL, owner=caller.user_pk)]


def save(transaction: Transaction, caller: Caller, agent: Agent) -> None:
    definition = agent.model_dump(mode="json", exclude={"id"})
    if not transaction.run(
        update(agents).where(*_NAMED), owner=caller.user_pk, agent=agent.id, definition=definition
    ):
        owner = {"tenant_pk": caller.tenant_pk, "owner_pk": caller.user_pk}
        transaction.run(insert(agents), **owner, id=agent.id, definition=definition)


def remove(transaction: Transaction, caller: Caller, agent_id: str) -> None:
    transaction.run(delete(agents).where(*_NAMED), owner=caller.user_pk, agent=agent_id)
