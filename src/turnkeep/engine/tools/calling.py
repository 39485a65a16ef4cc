"""The step in which a message's tool calls are run, in order, until one has to wait at a gate."""

import asyncio
import json
import logging
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from uuid import uuid5

from turnkeep.access.vault import Vault
from turnkeep.domain.citations import Gathered, Retrieval
from turnkeep.domain.errors import TurnkeepError
from turnkeep.domain.gates import PAUSE
from turnkeep.domain.masking import Mask
from turnkeep.domain.messages import parse_arguments
from turnkeep.domain.text import clip, storable
from turnkeep.domain.tools import (
    MAX_RESULT_BYTES,
    GateNeededError,
    SecretRejectedError,
    ToolContext,
    ToolError,
)
from turnkeep.domain.transcript import Call
from turnkeep.engine import citing, gating
from turnkeep.engine.agents import Setup
from turnkeep.engine.beat import Beat, Pieces
from turnkeep.engine.files import Desk, Files, Recorder
from turnkeep.engine.foreign import contained, describe
from turnkeep.engine.hooks import Hooks, Subject
from turnkeep.engine.tools.desks import desk_for
from turnkeep.engine.tools.output import Output
from turnkeep.engine.tools.planning import Ask, Planner, Run, Settle
from turnkeep.engine.tools.toolbox import Toolbox
from turnkeep.store import accounts, secrets, takeovers, turns
from turnkeep.store import journal as journals
from turnkeep.store.accounts import Profile
from turnkeep.store.database import Database
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Attempt, Transaction
from turnkeep.store.turns import TurnRecord
from turnkeep.telemetry import Telemetry

_SIDE_BY_SIDE = 8
_NOBODY_TO_ASK = (
    "The call did not run. It needs a person's answer, and this conversation is not stored for one to see."
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Errand:
    """The calls of one message that have no result yet."""

    attempt: Attempt
    session: SessionRecord
    turn: TurnRecord
    setup: Setup
    calls: list[Call]


class Runner:
    def __init__(
        self,
        database: Database,
        beat: Beat,
        toolbox: Toolbox,
        hooks: Hooks,
        vault: Vault,
        files: Files,
        telemetry: Telemetry,
    ) -> None:
        self._telemetry = telemetry
        self._files = files
        self._database = database
        self._beat = beat
        self._toolbox = toolbox
        self._hooks = hooks
        self._vault = vault

    async def work_through(self, errand: Errand) -> bool:
        """Returns whether the turn now waits at a gate."""
        session = errand.session
        kit = await self._toolbox.kit(session.owner, errand.setup.choices)
        known = await self._database.read(self._vault.values, session.owner_pk)
        subject = Subject(session.owner_pk, session.id, errand.turn.id)
        planner = Planner(self._hooks, subject, session, kit, known, errand.setup.mandate.rights.approved)

        together: list[Run] = []
        for index, call in enumerate(errand.calls):
            plan = await planner.plan(call)
            if isinstance(plan, Run) and plan.tool.read_only and len(together) < _SIDE_BY_SIDE:
                together.append(plan)
                continue
            if await self._run(errand, together):
                return True
            together = []

            if isinstance(plan, Settle):
                await self._database.write(_settle, errand, plan)
            elif isinstance(plan, Ask):
                asks = await _with_its_like(planner, plan, errand.calls[index + 1 :])
                return await self._database.write(_wait, errand, asks)
            elif plan.tool.read_only:
                together = [plan]
            elif await self._run(errand, [plan]):
                return True
        return await self._run(errand, together)

    async def _run(self, errand: Errand, runs: Sequence[Run]) -> bool:
        if not runs:
            return False

        # Only calls that read run together, so any one that uses files speaks for all.
        use = next((run.tool.files for run in runs if run.tool.files), None)
        async with desk_for(self._database, self._files, errand.session, errand.setup, use) as desk:
            # From this commit on, a crash leaves these calls' outcome unknown.
            async with desk.before() as checkpoint:
                started = await self._database.write(self._start, errand, runs, checkpoint)
            if started is None:
                return True
            asks = [
                ask for ask in await _all([self._run_one(errand, run, desk, *started) for run in runs]) if ask
            ]

        # Calls that ran side by side only read, so those that wanted a gate too can simply run again.
        return bool(asks) and await self._database.write(_wait, errand, asks[:1])

    def _start(
        self, transaction: Transaction, errand: Errand, runs: Sequence[Run], checkpoint: Recorder
    ) -> tuple[Profile, dict[str, str]] | None:
        """None if the turn is paused instead."""
        with journals.for_attempt(transaction, errand.attempt) as journal:
            if _pause_if_taken_over(journal, errand, runs[0]):
                return None

            checkpoint(journal, errand.turn)
            for run in runs:
                request = run.call.request
                changed = (
                    None if run.arguments == parse_arguments(request.arguments) else json.dumps(run.arguments)
                )
                journal.record(
                    "tool.started",
                    errand.turn,
                    text=changed,
                    data={"call_id": request.id, "name": request.name},
                )
        owner_pk = errand.session.owner_pk
        return accounts.profile(transaction, owner_pk), self._vault.values(transaction, owner_pk)

    async def _run_one(
        self, errand: Errand, run: Run, desk: Desk, profile: Profile, known: dict[str, str]
    ) -> Ask | None:
        mask = await asyncio.to_thread(self._vault.mask, known.values())
        output = Output(self._beat, errand.attempt, errand.turn, run.call.request, mask)
        context = ToolContext(
            tenant=profile.tenant,
            user=profile.user,
            timezone=profile.timezone,
            session_id=errand.session.id,
            turn_id=errand.turn.id,
            call_id=uuid5(errand.turn.id, run.call.request.id),
            context=errand.session.context or {},
            secrets={name: known[name] for name in run.tool.secrets if name in known},
            output=output.write,
            cite=lambda gathered: self._database.write(_cite, errand, run.call.request.id, gathered),
            owner=errand.session.owner,
            mandate=errand.setup.mandate,
            workspace=desk.workspace if run.tool.files else None,
        )
        # The names of other tools are not the operator's to choose.
        label = (
            run.tool.name if run.tool.source in ("built-in", "python") else run.tool.source.partition(":")[0]
        )
        with self._telemetry.tool_call(run.tool.name, str(context.call_id), label=label) as record:
            try:
                outcome, rejected = await _invoke(run, context, output)
            except GateNeededError as needed:
                record.outcome = "waiting"
                await output.settle()
                return Ask(run.call, run.arguments, needed.request)
            record.outcome = outcome.status

        result = await asyncio.to_thread(_presentable, outcome.result, mask)
        settled = Settle(run.call, outcome.status, result)
        rest = await output.settle()
        async with desk.after() as checkpoint:
            await self._database.write(_finish, errand, output, rest, settled, rejected, checkpoint)
        return None


async def _all(calls: Sequence[Coroutine[None, None, Ask | None]]) -> list[Ask | None]:
    """However it ends, every call has unwound by then, so none is still at work on the files."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(call) for call in calls]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


async def _invoke(run: Run, context: ToolContext, output: Output) -> tuple[Settle, str | None]:
    """How the call came out, and the name of a secret that it found to be wrong."""
    assert run.tool.run is not None
    deadline, whole = asyncio.timeout(run.tool.timeout), False
    try:
        async with deadline:
            result = await contained(run.tool.run(run.arguments, context))
        whole = True
    except GateNeededError:
        raise
    except ToolError as error:
        rejected = (
            error.name if isinstance(error, SecretRejectedError) and error.name in run.tool.secrets else None
        )
        return Settle(run.call, "error", str(error)), rejected
    except Exception as error:
        if isinstance(error, TurnkeepError) and error.status < 500:
            return Settle(run.call, "error", error.message), None
        if deadline.expired():
            late = f"The call timed out after {run.tool.timeout:g} seconds, and its outcome is unknown."
            return Settle(run.call, "interrupted", late), None
        logger.warning("The tool %s failed: %s.", run.tool.name, describe(error))
        return Settle(run.call, "error", f"{type(error).__name__}: {error}"), None
    finally:
        output.close(whole=whole)
    return Settle(run.call, "ok", output.text if result is None else result), None


def _presentable(result: str, mask: Mask) -> str:
    # Masking comes first, since a cut could leave half of a secret that no longer matches.
    return clip(mask(storable(result)), MAX_RESULT_BYTES)


async def _with_its_like(planner: Planner, first: Ask, later: Sequence[Call]) -> list[Ask]:
    """A client is given a row of calls to its own tools all at once. A person gets one gate at a time."""
    asks = [first]
    for call in later:
        tool = planner.kit.tools.get(call.request.name)
        if first.request.kind != "result" or tool is None or tool.source != "client":
            break
        plan = await planner.plan(call)
        if not isinstance(plan, Ask) or plan.request.kind != "result":
            break
        asks.append(plan)
    return asks


def _settle(transaction: Transaction, errand: Errand, plan: Settle) -> None:
    with journals.for_attempt(transaction, errand.attempt) as journal:
        request = plan.call.request
        journal.record_result(errand.turn, request.id, request.name, plan.status, storable(plan.result))


def _cite(transaction: Transaction, errand: Errand, call_id: str, gathered: Gathered) -> Retrieval:
    with journals.for_attempt(transaction, errand.attempt) as journal:
        return citing.record(journal, errand.turn, gathered, call_id)


def _finish(
    transaction: Transaction,
    errand: Errand,
    output: Output,
    rest: Pieces,
    outcome: Settle,
    rejected: str | None,
    checkpoint: Recorder,
) -> None:
    with journals.for_attempt(transaction, errand.attempt) as journal:
        output.record(journal, rest)
        request = outcome.call.request
        journal.record_result(errand.turn, request.id, request.name, outcome.status, outcome.result)
        checkpoint(journal, errand.turn)
        turns.change(transaction, errand.turn, crashes=0)
        if rejected:
            secrets.remove(transaction, errand.session.owner_pk, rejected)


def _wait(transaction: Transaction, errand: Errand, asks: Sequence[Ask]) -> bool:
    """Returns whether the turn now waits."""
    timeout = None if asks[0].request.kind == "jobs" else errand.setup.agent.gate_timeout
    if asks[0].request.kind == "result":
        timeout = errand.setup.options.result_timeout or timeout
    elif errand.session.transient:
        _settle(transaction, errand, Settle(asks[0].call, "denied", _NOBODY_TO_ASK))
        return False

    with journals.for_attempt(transaction, errand.attempt) as journal:
        # Behind these two, tasks or a client go to work. All other gates wait for the person anyway.
        sets_others_to_work = asks[0].request.kind in ("jobs", "result")
        if not (sets_others_to_work and _pause_if_taken_over(journal, errand, asks[0])):
            _open_gates(journal, errand, asks, timeout)
    return True


def _pause_if_taken_over(journal: Journal, errand: Errand, held: Run | Ask) -> bool:
    """Returns whether it did. That is decided under the lock which handing back takes too."""
    if is_taken := takeovers.is_on(journal.transaction, journal.session):
        _open_gates(journal, errand, [Ask(held.call, held.arguments, PAUSE)], None)
    return is_taken


def _open_gates(journal: Journal, errand: Errand, asks: Sequence[Ask], timeout: float | None) -> None:
    turn = turns.get(journal.transaction, journal.session, errand.turn.pk)
    for ask in asks:
        gating.open_gate(journal, turn, ask.call, ask.arguments, ask.request, timeout)
    gating.wait(journal, turn)
