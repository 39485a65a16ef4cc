"""The commands that the engine runs itself. Those of the layers above come as handlers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from turnkeep.access.users import Users
from turnkeep.domain.commands import COMMANDS, DEFAULT, Outcome, TurnName
from turnkeep.domain.errors import ConflictError, InvalidError
from turnkeep.domain.sessions import NewSession, Session, SessionChanges, SessionFilter
from turnkeep.domain.text import shorten
from turnkeep.domain.turns import Turn, TurnOptions
from turnkeep.domain.users import UserChanges
from turnkeep.domain.version import VERSION
from turnkeep.engine.agents import Agents
from turnkeep.engine.commands.contract import Typing
from turnkeep.engine.context.service import Contexts
from turnkeep.engine.files import Files
from turnkeep.engine.finding import Finder
from turnkeep.engine.sending import Sender
from turnkeep.engine.sessions import Moved, Sessions
from turnkeep.engine.tools.planning import asks_first
from turnkeep.engine.turns import Turns

_LISTED = 10
_MODELS_LISTED = 40
_VERBS = {"added": "Restored", "modified": "Changed", "deleted": "Removed"}
_KEPT_BY_NEW = {
    "source",
    "folder",
    "project_dir",
    "agent",
    "model",
    "reasoning_effort",
    "variables",
    "context",
}


@dataclass(frozen=True, slots=True)
class Services:
    sessions: Sessions
    sender: Sender
    turns: Turns
    contexts: Contexts
    finder: Finder
    agents: Agents
    files: Files
    users: Users


class BuiltIn:
    """One method for each command of the table, under its name."""

    def __init__(self, services: Services, typing: Typing) -> None:
        self._services = services
        self._typing = typing
        self._caller = typing.caller
        self._current = typing.current

    async def stop(self) -> str:
        stopped = await self._services.turns.stop(*self._typing.here)
        return "Stopped." if stopped.items else "Nothing is running."

    async def undo(self) -> Outcome:
        taken = await self._services.turns.latest(*self._typing.here, 1)
        return _told(await self._services.sessions.undo(*self._typing.here), f"Took back {_rows(taken)}")

    async def redo(self) -> Outcome:
        return await self._moved(await self._services.sessions.redo(*self._typing.here))

    async def regenerate(self) -> Outcome:
        last = await self._last_turn()
        sent = await self._services.sender.resend(
            *self._typing.here, last.id, TurnOptions(), self._typing.retry
        )
        return Outcome(turn=sent.turn)

    async def compact(self) -> str:
        before = await self._services.contexts.report(*self._typing.here)
        await self._services.contexts.compact(*self._typing.here)
        after = await self._services.contexts.report(*self._typing.here)
        if before == after:
            return "There is nothing to compact."
        return f"Compacted the prompt from {before.tokens:,} to {after.tokens:,} tokens."

    async def clear(self) -> Outcome:
        moved = await self._services.sessions.clear(*self._typing.here)
        return _told(moved, "Cleared. /redo brings the history back.")

    async def new(self, title: str | None = None) -> Outcome:
        return Outcome(text="Started a new session.", session=await self._create(title=title))

    async def project(self, folder: str | None = None) -> Outcome:
        folder = folder or self._typing.session.folder
        if folder is None:
            raise InvalidError("invalid_command", "Name the folder: /project FOLDER.")
        if self._caller.is_operator:
            folder = await self._services.files.approve(self._caller, folder)

        session = await self._create(project_dir=folder)
        return Outcome(
            text=f"Started a new session in {folder}. Each change there asks first.", session=session
        )

    async def thread(self, prefix: str | None = None) -> Outcome:
        session = (
            await self._services.finder.session(self._caller, prefix) if prefix else self._typing.session
        )
        return Outcome(text=f"{session.title or 'Untitled'} ({session.id})", session=session)

    async def threads(self, keyword: str | None = None) -> str:
        wanted = SessionFilter(keyword=keyword, background=False)
        page = await self._services.finder.sessions(self._caller, wanted, previews=0, limit=_LISTED, offset=0)
        current = self._current.id if self._current else None
        rows = [
            f"{_mark(each.id == current)} {each.id.hex[:8]}  {each.title or 'Untitled'}"
            for each in page.items
        ]
        return "\n".join([*rows, f"{len(rows)} of {page.total}. Switch with /thread ID."])

    async def resume(self, turn: TurnName | None = None) -> Outcome | str:
        if turn is not None:
            return await self._moved(
                await self._services.sessions.rewind(*self._typing.here, turn, before=False)
            )

        history = await self._services.turns.latest(*self._typing.here, _LISTED)
        tips = await self._services.turns.branches(*self._typing.here, limit=_LISTED, offset=0)
        others = [tip for tip in tips.items if tip.id not in {each.id for each in history}]
        lists = {"This history:": history, "Other branches end at:": others}
        shown = [f"{heading}\n{_rows(turns)}" for heading, turns in lists.items() if turns]
        return (
            "\n".join([*shown, "Go on from one with /resume NUMBER."]) if shown else "There are no turns yet."
        )

    async def fork(self, turn: TurnName | None = None) -> Outcome:
        session = await self._services.sessions.fork(*self._typing.here, turn, before=False, title=None)
        return Outcome(text=f"Forked. /thread {self._typing.session.id.hex[:8]} goes back.", session=session)

    async def summarize(self) -> str:
        return (await self._services.contexts.summarize(*self._typing.here)).text

    async def suggest(self) -> str:
        return "\n".join(await self._services.contexts.suggest(*self._typing.here))

    async def agent(self, name: str | None = None) -> Outcome | str:
        if name is not None:
            return await self._set("agent", name)
        agents = await self._services.agents.all(self._caller)
        current = self._current.agent if self._current else None
        return "\n".join(
            f"{_mark(each.id == current)} {each.id}  {each.description}".rstrip() for each in agents
        )

    async def model(self, name: str | None = None) -> Outcome | str:
        if name is not None:
            return await self._set("model", name)
        default, *others = [each.id for each in await self._services.agents.models(self._caller)]
        current = await self._choice("model") or default
        names = list(dict.fromkeys([current, default, *others]))
        more = [f"  and {len(names) - _MODELS_LISTED} more"] if len(names) > _MODELS_LISTED else []
        return "\n".join([f"{_mark(each == current)} {each}" for each in names[:_MODELS_LISTED]] + more)

    async def effort(self, effort: str | None = None) -> Outcome | str:
        if effort is not None:
            return await self._set("reasoning_effort", effort)
        return f"Reasoning effort: {await self._choice('reasoning_effort') or DEFAULT}"

    async def reasoning(self, turn: TurnName | None = None) -> str:
        name = (await self._last_turn()).id if turn is None else turn
        return (
            await self._services.turns.reasoning(*self._typing.here, name) or "That turn shows no reasoning."
        )

    async def tools(self) -> str:
        session = self._typing.session
        rows = []
        for tool in await self._services.agents.tools(self._caller, session.agent):
            asks = " (asks first)" if asks_first(tool, session) else ""
            rows.append(f"{tool.name}{asks}: {shorten(tool.description, 80)}")
        rows += [f"{name} is off. {reason}" for name, reason in self._services.agents.tools_off.items()]
        return "\n".join(rows) or f"The agent {session.agent} has no tools."

    async def timezone(self, zone: str | None = None) -> str:
        users = self._services.users
        user = await (
            users.update(self._caller, UserChanges(timezone=zone)) if zone else users.me(self._caller)
        )
        return f"Time zone: {user.timezone or 'not set'}"

    async def debug(self) -> str:
        session, report = self._typing.session, await self._services.contexts.report(*self._typing.here)
        queued = await self._services.turns.queued(*self._typing.here)
        state = "at a gate" if session.waiting else "busy" if session.busy else "idle"
        sections = ", ".join(f"{section.name} {section.tokens:,}" for section in report.sections)
        return (
            f"Session: {session.id}, at cursor {session.cursor}\n"
            f"State: {state}, {len(queued)} queued\n"
            f"Agent: {session.agent}, on {report.model}\n"
            f"Next prompt: {report.tokens:,} tokens ({sections})\n"
            f"Window: {report.window:,} tokens, compacted at {report.compacts_at:,}"
        )

    async def help(self) -> str:
        return "\n".join(f"{command.usage:<24} {command.summary}" for command in COMMANDS.values())

    async def version(self) -> str:
        return f"Turnkeep {VERSION}"

    async def ping(self) -> str:
        return "Pong."

    async def quit(self) -> Outcome:
        return Outcome(text="The session is kept, and the server goes on.", action="quit")

    async def _create(self, **changes: str | None) -> Session:
        kept = self._current.model_dump(include=_KEPT_BY_NEW) if self._current else {}
        return await self._services.sessions.create(self._caller, NewSession(**kept | changes))

    async def _last_turn(self) -> Turn:
        latest = await self._services.turns.latest(*self._typing.here, 1)
        if not latest:
            raise ConflictError("empty_history", "This session has no turn yet.")
        return latest[0]

    async def _moved(self, moved: Moved) -> Outcome:
        latest = await self._services.turns.latest(*self._typing.here, 1)
        return _told(moved, f"Going on from {_rows(latest) or 'the start.'}")

    async def _choice(self, field: str) -> Any:
        if self._current is None:
            return None
        agent = await self._services.agents.get(self._caller, self._current.agent)
        return getattr(self._current, field) or getattr(agent, field)

    async def _set(self, field: str, value: str) -> Outcome:
        changes = SessionChanges.model_validate({field: None if value == DEFAULT else value})
        session = await self._services.sessions.update(*self._typing.here, changes)
        return Outcome(text=f"{field.replace('_', ' ').capitalize()}: {value}", session=session)


def _told(moved: Moved, heading: str) -> Outcome:
    """With the files that have changed. Those that the user had edited come first."""
    files = sorted(moved.files, key=lambda each: not each.edited_by_user)
    rows = [
        f"  {_VERBS[each.change]} {shorten(each.path, 200)}"
        + " (your version is saved)" * each.edited_by_user
        for each in files[:_LISTED]
    ]
    more = [f"  and {len(files) - _LISTED:,} more"] if len(files) > _LISTED else []
    return Outcome(text="\n".join([heading, *rows, *more]), session=moved.session)


def _mark(current: bool) -> str:
    return "*" if current else " "


def _rows(turns: Iterable[Turn]) -> str:
    return "\n".join(f"#{turn.ordinal} {shorten(turn.prompt, 60)}" for turn in turns)
