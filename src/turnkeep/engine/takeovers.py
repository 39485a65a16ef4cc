"""A person takes a session's browser, which pauses the agent at its next tool call, and hands it back."""

from uuid import UUID

from turnkeep.access.vault import Vault
from turnkeep.domain.gates import GateAnswer
from turnkeep.domain.identity import Caller
from turnkeep.engine.gates import resolve
from turnkeep.store import gates, takeovers
from turnkeep.store import journal as journals
from turnkeep.store.transaction import Transaction

_DONE = GateAnswer(decision="approve", value="The user has handed the browser back. Read the page again.")


def take_over(transaction: Transaction, caller: Caller, session_id: UUID) -> None:
    with journals.for_caller(transaction, caller, session_id) as journal:
        takeovers.begin(transaction, journal.session)


def hand_back(transaction: Transaction, vault: Vault, caller: Caller, session_id: UUID) -> None:
    with journals.for_caller(transaction, caller, session_id) as journal:
        caller.require_cover(journal.session.clearance)
        takeovers.end(transaction, journal.session)
        for gate in gates.open_in(transaction, journal.session):
            if gate.view().hands_back:
                resolve(journal, vault, caller, gate, _DONE)
