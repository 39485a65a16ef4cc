"""Works a live turn to its end.

The next step is read from the database alone, so a first run and a recovery are the same code.
"""

import logging
from dataclasses import dataclass

from turnkeep.domain.errors import UnavailableError
from turnkeep.domain.turns import Failure, TurnOptions
from turnkeep.engine import lifecycle, prompt, queue
from turnkeep.engine.beat import Beat, Draft, Pieces
from turnkeep.models.catalog import Models
from turnkeep.models.contract import ModelError, Reply, Request
from turnkeep.store import events, sessions, tree, turns
from turnkeep.store import journal as journals
from turnkeep.store.database import Database
from turnkeep.store.journal import StaleAttemptError
from turnkeep.store.transaction import Attempt, Transaction
from turnkeep.store.turns import TurnRecord

_INSTRUCTIONS = "You are a helpful assistant."
_INTERNAL = Failure(code="internal_error", message="The turn failed on a fault in Turnkeep. See its log.")
_NO_TOOLS = Failure(code="unknown_tool", message="The model called a tool, but this agent has none.")

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Step:
    """All that the next model call needs."""

    turn: TurnRecord
    exchanges: list[prompt.Exchange]
    message: int


class Advance:
    def __init__(self, database: Database, models: Models, beat: Beat) -> None:
        self._database = database
        self._models = models
        self._beat = beat

    async def __call__(self, attempt: Attempt) -> None:
        try:
            await self._take_step(attempt)
        except (StaleAttemptError, UnavailableError):
            raise
        except Exception:
            logger.exception("A turn failed on an unexpected error")
            await self._database.write(_fail, attempt, _INTERNAL)

    async def _take_step(self, attempt: Attempt) -> None:
        while (step := await self._database.read(_next_step, attempt)) is None:
            await self._database.write(_inject, attempt)

        options = TurnOptions(**step.turn.options or {})
        name = options.model or self._models.default
        writing = _Writing(self._database, self._beat, Draft(self._beat, attempt, step.turn, step.message))
        try:
            messages = await prompt.fit(await self._models.get(name), _INSTRUCTIONS, step.exchanges)
            request = Request(messages, _INSTRUCTIONS, reasoning_effort=options.reasoning_effort)
            outcome: Reply | ModelError = await self._models.call(name, request, writing)
        except ModelError as error:
            outcome = error

        await self._database.write(_conclude, writing.draft, await writing.draft.settle(), name, outcome)


class _Writing:
    """Listens to a model call. Each retry writes a new message."""

    def __init__(self, database: Database, beat: Beat, draft: Draft) -> None:
        self._database = database
        self._beat = beat
        self.draft = draft

    def hear(self, reasoning: str, text: str) -> None:
        self.draft.hear(reasoning, text)

    async def restart(self) -> None:
        cut = self.draft
        await cut.settle()
        number = await self._database.write(_discard, cut)
        self.draft = Draft(self._beat, cut.attempt, cut.turn, number)


def _next_step(transaction: Transaction, attempt: Attempt) -> _Step | None:
    """None if a waiting prompt has to join the turn first."""
    session = sessions.held_by(transaction, [attempt]).get(attempt)
    if session is None:
        raise StaleAttemptError
    if any(turn.delivery == "inject" for turn in turns.queued(transaction, session)):
        return None

    turn = turns.get(transaction, session, attempt.turn_pk)
    history = [*tree.ancestors(transaction, session, turn, first=1, last=turn.depth - 1), turn]
    transcripts = events.transcripts(transaction, session, [each.pk for each in history])
    exchanges = [prompt.exchange(each, transcripts[each.pk]) for each in history]
    return _Step(turn, exchanges, transcripts[turn.pk].next_message)


def _inject(transaction: Transaction, attempt: Attempt) -> None:
    with journals.for_attempt(transaction, attempt) as journal:
        queue.inject(journal, turns.get(transaction, journal.session, attempt.turn_pk))


def _discard(transaction: Transaction, draft: Draft) -> int:
    with journals.for_attempt(transaction, draft.attempt) as journal:
        return lifecycle.discard_unfinished(journal, draft.turn).next_message


def _conclude(
    transaction: Transaction, draft: Draft, rest: Pieces, model: str, outcome: Reply | ModelError
) -> None:
    with journals.for_attempt(transaction, draft.attempt) as journal:
        turn = turns.get(transaction, journal.session, draft.attempt.turn_pk)
        draft.record(journal, rest)
        if isinstance(outcome, ModelError):
            lifecycle.finish(journal, turn, Failure(code=outcome.code, message=outcome.message), model=model)
            return

        journal.record(
            "message.finished",
            turn,
            message=draft.number,
            text=outcome.provider_state,
            data={"finish_reason": outcome.finish_reason},
        )
        lifecycle.finish(
            journal,
            turn,
            _NO_TOOLS if outcome.tool_calls else None,
            model=model,
            tokens_in=turn.tokens_in + outcome.usage.tokens_in,
            tokens_out=turn.tokens_out + outcome.usage.tokens_out,
        )


def _fail(transaction: Transaction, attempt: Attempt, failure: Failure) -> None:
    with journals.for_attempt(transaction, attempt) as journal:
        lifecycle.finish(journal, turns.get(transaction, journal.session, attempt.turn_pk), failure)
