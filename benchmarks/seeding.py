"""Fills a Turnkeep database through the engine's own writes, since HTTP would take too long.

No other part of the benchmarks knows Turnkeep's insides.
"""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID, uuid4

from benchmarks.script import Script, prompt
from turnkeep.access.owner import ensure_owner
from turnkeep.domain.identity import Caller
from turnkeep.domain.sessions import NewSession
from turnkeep.engine import lifecycle
from turnkeep.engine.accept import Submission, admit_turn
from turnkeep.engine.retries import Retry
from turnkeep.engine.sessions import create
from turnkeep.folder import DataFolder
from turnkeep.settings import Settings
from turnkeep.store import journal as journals
from turnkeep.store import turns as turn_store
from turnkeep.store.database import open_database
from turnkeep.store.transaction import Transaction

_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class SeededTurn:
    id: str
    answer: str
    after: int
    """The cursor just before its first event."""


@dataclass(frozen=True, slots=True)
class Seeded:
    sessions: int
    session: str
    """The one session that has turns."""
    turns: list[SeededTurn]


async def seed(data: Path, script: Script, *, sessions: int, turns: int) -> Seeded:
    # Unvalidated, because validation would read the environment, which may name someone's real database.
    settings = Settings.model_construct(data_dir=data)
    async with open_database(settings, serving=True) as database:
        owner = await ensure_owner(database, DataFolder(data), None)
        for first in range(1, sessions, _AT_ONCE):
            titles = (prompt("title", number) for number in range(first, min(first + _AT_ONCE, sessions)))
            await asyncio.gather(
                *(database.write(create, owner, uuid4(), NewSession(title=title)) for title in titles)
            )

        session = await database.write(create, owner, uuid4(), NewSession(title="A long conversation"))
        written = await database.write(_converse, owner, session.id, script, turns)
    return Seeded(sessions, str(session.id), written)


def _converse(
    transaction: Transaction, owner: Caller, session: UUID, script: Script, turns: int
) -> list[SeededTurn]:
    questions = (prompt("seed", number) for number in range(turns))
    return [_add_turn(transaction, owner, session, each, script.answer([each])) for each in questions]


def _add_turn(
    transaction: Transaction, owner: Caller, session: UUID, question: str, answer: str
) -> SeededTurn:
    idempotency = Retry(str(uuid4())).of(owner, question)
    with journals.for_caller(transaction, owner, session) as journal:
        accepted = admit_turn(journal, Submission(question, {}, idempotency))
        assert journal.session.live_pk is not None
        turn = turn_store.get(transaction, journal.session, journal.session.live_pk)
        journal.record("text.delta", turn, message=1, text=answer)
        journal.record("message.finished", turn, message=1, data={"finish_reason": "stop"})
        lifecycle.finish(journal, turn)

    # Nothing listens, and keeping every event until the commit would only fill memory.
    transaction.changes.clear()
    return SeededTurn(str(turn.id), answer, accepted.after or 0)
