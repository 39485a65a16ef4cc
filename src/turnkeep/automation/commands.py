"""The commands for work in the background. Each method has the name of its command."""

import re
from dataclasses import dataclass
from typing import get_args

from pydantic import ValidationError

from turnkeep.automation.inbox import Inbox
from turnkeep.automation.jobs.service import Jobs
from turnkeep.automation.plans import Plans
from turnkeep.automation.routines.service import Routines
from turnkeep.domain.commands import COMMANDS, Outcome
from turnkeep.domain.errors import ConflictError, InvalidError
from turnkeep.domain.jobs import Job, JobFilter, Mode, NewJob
from turnkeep.domain.plans import Plan
from turnkeep.domain.shapes import MAX_PAGE_SIZE
from turnkeep.engine.commands import Handler, Typing

_LISTED = 10
_JOB = re.compile(
    rf"(?:(?P<mode>{'|'.join(get_args(Mode))})\s+(?=@))?(?P<agents>(?:@\S+\s*)*)(?P<task>.*)", re.DOTALL
)


@dataclass(frozen=True, slots=True)
class AutomationCommands:
    jobs: Jobs
    routine_service: Routines
    plans: Plans
    inbox: Inbox

    @property
    def handlers(self) -> dict[str, Handler]:
        return {
            name: getattr(self, name)
            for name in ("job", "status", "cancel", "routines", "heartbeat", "plan", "expected")
        }

    async def job(self, typing: Typing, text: str) -> str:
        match = _JOB.fullmatch(text)
        assert match
        agents = [each.removeprefix("@") for each in match["agents"].split()] or [None]
        tasks = [{"prompt": match["task"], "agent": agent} for agent in agents]
        session_id = typing.current and typing.current.id
        try:
            new = NewJob.model_validate({"tasks": tasks, "mode": match["mode"], "session_id": session_id})
        except ValidationError as error:
            raise _misuse("job", f"{error.errors()[0]['msg']}.") from None

        job = await self.jobs.start(
            typing.caller, new, typing.retry.key and f"{session_id} {typing.retry.key}"
        )
        return f"Started job {_short(job)}. You will hear when it ends; /status {_short(job)} shows how far it is."

    async def status(self, typing: Typing, prefix: str) -> str:
        if not prefix:
            # A heartbeat's runs alone would soon push a job that is still open off the list.
            pages = [
                await self.jobs.page(typing.caller, JobFilter(open=is_open), limit=_LISTED, offset=0)
                for is_open in (True, False)
            ]
            return (
                "\n".join(_row(job) for page in pages for job in page.items)
                or "There are no jobs. Start one with /job TASK."
            )

        job = await self.jobs.find(typing.caller, prefix)
        steps = [
            f"  {step.id}: {step.status}"
            + (f" (/thread {step.session_id.hex[:8]})" if step.session_id else "")
            for step in job.steps
        ]
        return "\n".join([_row(job), *steps, *([f"\n{job.result}"] if job.result else [])])

    async def cancel(self, typing: Typing, prefix: str) -> str:
        if not prefix:
            raise _misuse("cancel", "/status lists the jobs, and /stop stops an answer.")
        job = await self.jobs.find(typing.caller, prefix)
        if job.ended_at:
            return f"Job {_short(job)} has ended already: it is {job.status}."
        await self.jobs.cancel(typing.caller, job.id)
        return f"Cancelled job {_short(job)}."

    async def routines(self, typing: Typing, _: str) -> str:
        rows, zone = [], await self.routine_service.zone(typing.caller)
        for each in (await self.routine_service.page(typing.caller, limit=MAX_PAGE_SIZE, offset=0)).items:
            at = each.next_fire_at
            when = f"next at {at.astimezone(zone):%Y-%m-%d %H:%M} {zone}" if at else each.trigger.type
            rows.append(f"{each.id.hex[:8]}  {each.name} ({'paused' if each.paused else when})")
        return "\n".join(rows) or "There are no routines. Ask the agent for one."

    async def heartbeat(self, typing: Typing, _: str) -> str:
        routine_id = await self.routine_service.heartbeat(typing.caller)
        if routine_id is None:
            raise ConflictError(
                "no_heartbeat", "You have no heartbeat. Ask the agent for one, with your checklist."
            )
        job = await self.routine_service.run(typing.caller, routine_id, typing.retry.key)
        return f"Checking now, as job {_short(job)}. You will hear only if something needs attention."

    async def plan(self, typing: Typing, text: str) -> Outcome | str:
        word, rest = [*text.split(maxsplit=1), "", ""][:2]
        match word.lower(), rest:
            case "" | "status", "":
                plans = typing.session.plans
                return _plan(plans[-1]) if plans else "There is no plan here. Begin one with /plan GOAL."
            case "list", "":
                sessions = await self.plans.sessions(typing.caller)
                rows = [
                    f"{each.id.hex[:8]}  {_plan(plan)}" for each in sessions for plan in reversed(each.plans)
                ]
                return "\n".join(rows) or "There are no plans yet."
            case "drop", "":
                return Outcome(text="Dropped the plan.", session=await self.plans.drop(*typing.here))
            case "approve", "":
                return Outcome(turn=await self.plans.approve(*typing.here, typing.retry))
            case "revise", "":
                raise _misuse("plan", "Say what to change.")
            case "revise", _:
                return Outcome(turn=await self.plans.revise(*typing.here, rest, typing.retry))
        turn = await self.plans.begin(*typing.here, text, typing.retry)
        return Outcome(text="Planning: the agent can only read until you /plan approve.", turn=turn)

    async def expected(self, typing: Typing, text: str) -> str:
        if not text:
            raise _misuse("expected", "Say what you had expected.")
        await self.inbox.complain(*typing.here, text, typing.retry.key)
        return "Noted, together with the last turns."


def _misuse(command: str, hint: str) -> InvalidError:
    return InvalidError("invalid_command", f"Write it as {COMMANDS[command].usage}. {hint}")


def _short(job: Job) -> str:
    return job.id.hex[:8]


def _row(job: Job) -> str:
    return f"{_short(job)}  {job.status:<9}  {job.title}"


def _plan(plan: Plan) -> str:
    return f"{plan.status}: {plan.goal}" + (f" (revision {plan.revisions})" if plan.revisions else "")
