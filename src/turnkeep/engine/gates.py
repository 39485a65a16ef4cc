"""Answering gates: by their own route, by a typed message, by an OAuth redirect, and by the clock."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Literal
from uuid import UUID

from turnkeep.access.keys import digest
from turnkeep.access.vault import Vault
from turnkeep.domain.errors import ConflictError, ForbiddenError, InvalidError, NotFoundError, TurnkeepError
from turnkeep.domain.gates import DIRECT_ORIGINS, Gate, GateAnswer, bare_decision
from turnkeep.domain.identity import Caller
from turnkeep.domain.shapes import Page
from turnkeep.domain.text import storable
from turnkeep.engine import gating
from turnkeep.store import gates, sessions, turns
from turnkeep.store import journal as journals
from turnkeep.store.database import Database
from turnkeep.store.gates import GateRecord, Whereabouts
from turnkeep.store.journal import Journal
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord

_SWEEP_SECONDS = 1


class Gates:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    async def page(self, caller: Caller, session_id: UUID | None, *, limit: int, offset: int) -> Page[Gate]:
        """The open ones, oldest first."""
        return await self._database.read(_page, caller, session_id, limit, offset)

    async def get(self, caller: Caller, gate_id: UUID) -> Gate:
        return (await self._database.read(gates.get, caller, gate_id)).view()

    async def answer(self, caller: Caller, gate_id: UUID, given: GateAnswer) -> Gate:
        gate, was_open = await self._database.write(self._answer, caller, gate_id, given)
        if not was_open:
            raise ConflictError(
                "gate_closed", f"This gate is closed: it was {gate.status}.", {"status": gate.status}
            )
        return gate

    async def supply(self, token: str, value: str) -> None:
        """Give a credential to the open gate that was made with this token."""
        found = await self._database.read(gates.by_token, digest(token))
        if found is None:
            raise NotFoundError("gate", "that waits for this")
        await self.answer(found.owner, found.gate_id, GateAnswer(value=value))

    async def cancel_credential(self, caller: Caller, session_id: UUID) -> None:
        await self._database.write(_cancel_credential, caller, session_id)

    async def expire(self, cares_for: Callable[[UUID], bool]) -> None:
        """Close each gate when its time is up, for ever."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            with suppress(TurnkeepError):
                due = [
                    each for each in await self._database.read(gates.overdue) if cares_for(each.session_id)
                ]
                await asyncio.gather(
                    *(self._database.write(_expire, each) for each in due), return_exceptions=True
                )

    def _answer(
        self, transaction: Transaction, caller: Caller, gate_id: UUID, given: GateAnswer
    ) -> tuple[Gate, bool]:
        with journals.for_caller(
            transaction, caller, gates.get(transaction, caller, gate_id).session_id
        ) as journal:
            gating.expire_if_due(journal)
            # Read again under the lock, so that of two answers only one finds it open.
            gate = gates.get(transaction, caller, gate_id)
            if was_open := gate.status == "open":
                resolve(journal, self._vault, caller, gate, given)
        return gate.view(), was_open


def resolve(
    journal: Journal, vault: Vault, caller: Caller, gate: GateRecord, given: GateAnswer
) -> TurnRecord:
    transaction, session = journal.transaction, journal.session
    if given.origin not in (*DIRECT_ORIGINS, session.source):
        raise ForbiddenError(
            "unknown_origin", "A gate is answered directly, or from the chat where its session began."
        )

    text = _as_text(given.value)
    mask = vault.mask(vault.values(transaction, caller.user_pk).values())
    if given.decision == "deny":
        # What comes with the refusal of a credential may be the credential, sent by mistake.
        reason = f" Their reason: {mask(text)}" if text.strip() and gate.kind != "credential" else ""
        return gating.close(journal, gate, "denied", ("denied", f"The user declined.{reason}"))

    if gate.kind == "approval":
        if given.decision is None:
            raise InvalidError("decision_needed", "An approval needs a `decision`: approve, always or deny.")
        if given.decision == "always":
            sessions.change(
                transaction, session, always_allowed=sorted({*(session.always_allowed or ()), gate.tool})
            )
        return gating.close(journal, gate, "approved")

    if given.value is None or given.decision == "always":
        raise InvalidError("value_needed", f"This gate is a {gate.kind}. Give its `value`, or deny it.")
    if gate.kind == "credential":
        vault.put(transaction, caller, gate.details["secret"], text)
        return gating.close(journal, gate, "answered")
    return gating.close(journal, gate, "answered", ("ok", mask(text)))


def take_typed(
    journal: Journal, vault: Vault, caller: Caller, text: str, key: bytes | None, chat: str | None
) -> TurnRecord | Literal["too late"] | None:
    """Give what a person typed to the gate that waits for it, if one does, and return the gate's turn.

    A credential is taken from any door. Approvals and questions are answered only from a `chat`.
    """
    transaction, session = journal.transaction, journal.session
    gating.expire_if_due(journal)
    gate = next(iter(gates.open_in(transaction, session)), None)
    given = _typed_answer(gate, text, chat) if gate else None
    last = session.typed_answer or {}

    # A retry of the last such message must not become a prompt now. Only its key is kept, and nothing of its text.
    if key and last.get("key") == key.hex():
        return turns.get(transaction, session, last["turn"]) if last["turn"] else "too late"

    if gate and given:
        turn = resolve(journal, vault, caller, gate, given)
    elif last.get("late"):
        turn = None
    else:
        return None
    sessions.change(transaction, session, typed_answer={"key": key and key.hex(), "turn": turn and turn.pk})
    return turn or "too late"


def _typed_answer(gate: GateRecord, text: str, chat: str | None) -> GateAnswer | None:
    if gate.kind == "credential":
        return GateAnswer(value=text, origin=chat or "api")
    if chat and gate.kind == "question":
        return GateAnswer(value=text, origin=chat)
    if chat and gate.kind == "approval" and (decision := bare_decision(text)):
        return GateAnswer(decision=decision, origin=chat)
    return None


def _as_text(value: object) -> str:
    return storable(
        "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )


def _page(
    transaction: Transaction, caller: Caller, session_id: UUID | None, limit: int, offset: int
) -> Page[Gate]:
    if session_id is not None:
        found = gates.open_in(transaction, sessions.get(transaction, caller, session_id))
        return Page[Gate].of([gate.view() for gate in found], limit=limit, offset=offset)

    found, total = gates.open_page(transaction, caller, limit=limit, offset=offset)
    return Page[Gate](items=[gate.view() for gate in found], total=total)


def _cancel_credential(transaction: Transaction, caller: Caller, session_id: UUID) -> None:
    with journals.for_caller(transaction, caller, session_id) as journal:
        for gate in gates.open_in(transaction, journal.session):
            if gate.kind == "credential":
                gating.close(journal, gate, "cancelled", ("denied", "The user did not give the credential."))


def _expire(transaction: Transaction, gate: Whereabouts) -> None:
    with journals.for_caller(transaction, gate.owner, gate.session_id) as journal:
        gating.expire_if_due(journal)
