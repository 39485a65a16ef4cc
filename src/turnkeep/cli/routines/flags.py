"""The flags that `create` and `edit` share, and the trigger and options that they stand for."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Option

from turnkeep.cli.paging import find_session
from turnkeep.client import Client
from turnkeep.client.routes.routines import RoutineOptions, Trigger
from turnkeep.domain.errors import InvalidError
from turnkeep.domain.routines import ReplyTo, Routine

KINDS = "--cron, --at, --heartbeat, --on-message, --on-event, --webhook or --manual"

# By flag, the kinds of trigger that it refines.
_REFINES = {
    "timezone": ("cron", "once", "heartbeat"),
    "every": ("heartbeat",),
    "quiet": ("heartbeat",),
    "consume": ("message",),
}


def _when(help_: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=help_, rich_help_panel="What sets it off", **more)


@dataclass(frozen=True, slots=True)
class Flags:
    """None is a flag that was not given. An empty text clears what its flag sets."""

    cron: Annotated[str | None, _when('A schedule, such as "0 8 * * 1-5".', metavar="LINE")] = None
    at: Annotated[str | None, _when('Once, as in "2030-05-17 08:00".', metavar="TIME")] = None
    timezone: Annotated[str | None, _when("Such as Europe/Berlin. Yours unless given.", metavar="ZONE")] = (
        None
    )
    heartbeat: Annotated[bool, _when("Go through the prompt as a checklist.", "--heartbeat")] = False
    every: Annotated[int | None, _when("Between heartbeats. 30 unless given.", metavar="MINUTES", min=1)] = (
        None
    )
    quiet: Annotated[str | None, _when("No heartbeat then, as in 22:00-07:00.", metavar="HOURS")] = None
    on_message: Annotated[str | None, _when("A message of yours that matches.", metavar="REGEX")] = None
    consume: Annotated[bool | None, _when("That message gets no other answer.")] = None
    on_event: Annotated[str | None, _when("A system event, such as job.failed.", metavar="NAME")] = None
    webhook: Annotated[bool, _when("A signed request. Its secret is printed once.", "--webhook")] = False
    manual: Annotated[bool, _when("Only `turnkeep routines run`.", "--manual")] = False

    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Or else the prompt's first words.")
    ] = None
    agent: Annotated[str | None, Option(metavar="ID", help="Who answers.")] = None
    session: Annotated[str | None, Option(metavar="ID", help="Run in this session, and not in new ones.")] = (
        None
    )
    project: Annotated[str | None, Option(metavar="DIR", help="An approved folder to work in.")] = None
    reply_to: Annotated[ReplyTo | None, Option(help="Where its reply goes. The inbox unless given.")] = None
    approve: Annotated[
        list[str] | None, Option(metavar="TOOL", help="A tool that needs no approval. Give it once for each.")
    ] = None
    cooldown: Annotated[
        int | None, Option(min=0, metavar="SECONDS", help="Ignore the trigger for so long after a run.")
    ] = None
    max_concurrent: Annotated[
        int | None, Option(min=1, metavar="N", help="Runs at once. 1 unless given.")
    ] = None

    def options(self, client: Client) -> RoutineOptions:
        given = {
            "name": self.name,
            "agent": self.agent,
            "session_id": self.session and find_session(client, self.session).id,
            "project_dir": self.project and str(Path(self.project).expanduser().resolve()),
            "reply_to": self.reply_to,
            "approved": self.approve and list(filter(None, self.approve)),
            "cooldown_seconds": self.cooldown,
            "max_concurrent": self.max_concurrent,
        }
        return cast(RoutineOptions, _cleared(given))

    def trigger(self, old: Routine | None = None) -> Trigger | None:
        """None if no flag speaks of it. The rest stays as in the `old` routine, if its kind is the same."""
        named = {
            "cron": self.cron is not None,
            "once": self.at is not None,
            "heartbeat": self.heartbeat,
            "message": self.on_message is not None,
            "event": self.on_event is not None,
            "webhook": self.webhook,
            "manual": self.manual,
        }
        kinds = [kind for kind, is_named in named.items() if is_named]
        refining = [flag for flag in _REFINES if getattr(self, flag) is not None]
        if len(kinds) > 1 or not (kinds or old):
            raise _misuse(f"Say what sets it off, with one of {KINDS}.")
        if not (kinds or refining):
            return None

        kept = old.trigger.model_dump(mode="json") if old else {}
        kind = kinds[0] if kinds else kept["type"]
        if strays := [flag for flag in refining if kind not in _REFINES[flag]]:
            raise _misuse(f"--{strays[0]} means nothing to a trigger of the kind {kind}.")
        return cast(Trigger, (kept if kept.get("type") == kind else {"type": kind}) | self._fields(kind))

    def _fields(self, kind: str) -> dict[str, object]:
        if kind == "once":
            return {"at": _moment(self.at, self.timezone)}

        start, _, end = (self.quiet or "").replace("–", "-").partition("-")
        given = {
            "cron": self.cron,
            "timezone": self.timezone,
            "every_minutes": self.every,
            "quiet_from": self.quiet and _time_of_day(start),
            "quiet_until": self.quiet and _time_of_day(end),
            "pattern": self.on_message,
            "consume": self.consume,
            "event": self.on_event,
        }
        return _cleared(given)


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each field of `Flags` as an option, in place of the command's first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Flags).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        command(Flags(**{name: given.pop(name) for name in shared}), **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run


def _cleared(given: dict[str, Any]) -> dict[str, object]:
    return {name: None if value == "" else value for name, value in given.items() if value is not None}


def _moment(text: str | None, zone: str | None) -> datetime:
    if text is None:
        raise _misuse("Give --at too, for the time in that zone.")
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise _misuse(f'{text} is no date and time. Write it as in "2030-05-17 08:00".') from None
    if not zone:
        return moment
    if moment.tzinfo:
        raise _misuse("Give the time an offset or a --timezone, not both.")

    from turnkeep.access.users import find_zone

    return moment.replace(tzinfo=find_zone(zone))


def _time_of_day(text: str) -> str:
    hours, _, minutes = text.strip().partition(":")
    if not (hours.isdecimal() and len(hours) <= 2 and (len(minutes) == 2 or not minutes)):
        raise _misuse("Write the quiet hours as in 22:00-07:00.")
    return f"{hours:0>2}:{minutes or '00'}"


def _misuse(message: str) -> InvalidError:
    return InvalidError("invalid_request", message)
