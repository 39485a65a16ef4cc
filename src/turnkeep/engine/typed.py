"""Decides whether something that a person typed belongs to a gate, and gives it to that gate if so."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

from turnkeep.access.vault import Vault
from turnkeep.domain.gates import GateAnswer, GateKind, bare_decision
from turnkeep.domain.identity import Caller
from turnkeep.engine import gating
from turnkeep.engine.gates import resolve
from turnkeep.store import gates, receipts, sessions, turns
from turnkeep.store.gates import GateRecord
from turnkeep.store.journal import Journal
from turnkeep.store.receipts import Idempotency
from turnkeep.store.turns import TurnRecord

TooLate = Literal["too late"]


@dataclass(frozen=True, slots=True)
class Typed:
    text: str
    idempotency: Idempotency | None
    chat: str | None
    """A credential is taken from any door. Approvals and questions are answered only from a chat."""
    for_gate: bool
    """If not, no gate takes it. It is still refused where it may be a secret whose gate has expired."""


def take(
    journal: Journal, vault: Vault, caller: Caller, typed: Typed, kinds: Container[GateKind]
) -> TurnRecord | TooLate | None:
    """The turn of the gate that took it, which is one of these kinds. None if it is an ordinary prompt."""
    transaction, session = journal.transaction, journal.session
    # A retry must neither become a prompt now, nor answer the next gate.
    if earlier := receipts.find(transaction, session, typed.idempotency):
        return turns.get(transaction, session, earlier["turn_pk"]) if earlier.get("turn_pk") else "too late"

    gating.expire_if_due(journal)
    gate = next((each for each in gates.open_in(transaction, session)[:1] if each.kind in kinds), None)
    given = _as_answer(gate, typed) if gate and typed.for_gate else None

    if (
        "credential" in kinds
        and session.late_secret
        and not (gate and given and _is_safe(gate, session.late_secret))
    ):
        sessions.change(transaction, session, late_secret=None)
        receipts.keep(transaction, session, typed.idempotency, {"turn_pk": None}, is_secret=True)
        return "too late"
    if gate is None or given is None:
        return None

    turn = resolve(journal, vault, caller, gate, given)
    receipts.keep(
        transaction, session, typed.idempotency, {"turn_pk": turn.pk}, is_secret=gate.kind == "credential"
    )
    return turn


def _as_answer(gate: GateRecord, typed: Typed) -> GateAnswer | None:
    if gate.kind == "credential":
        return GateAnswer(value=typed.text, origin=typed.chat or "api")
    if typed.chat and gate.kind == "question":
        return GateAnswer(value=typed.text, origin=typed.chat)
    if typed.chat and gate.kind == "approval" and (decision := bare_decision(typed.text)):
        return GateAnswer(decision=decision, origin=typed.chat)
    return None


def _is_safe(gate: GateRecord, late_secret: str) -> bool:
    """Whether this gate may have a message that could be the secret whose own gate has expired."""
    return gate.kind == "approval" or gate.details["secret"] == late_secret
