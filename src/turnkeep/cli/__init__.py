"""The `turnkeep` command. Each command imports what it needs when it runs, so that all start quickly."""

import sys
from typing import Annotated

import typer

from turnkeep import __version__
from turnkeep.cli import collecting
from turnkeep.cli.loading import LoadingGroup

_COMMANDS = {
    "serve": "serve:serve",
    "link": "link:link",
    "ask": "ask:ask",
    "chat": "chat:chat",
    "notices": "notices:notices",
    "sessions": "sessions:app",
    "knowledge": "knowledge:app",
    "memory": "memory:app",
    "skills": "skills:app",
    "routines": "routines:app",
    "jobs": "jobs:app",
    "workflows": "workflows:app",
    "keys": "keys:app",
    # With `users erase`, which that module adds.
    "users": "operations.erasing:users.app",
    "doctor": "operations.doctor:doctor",
    "backup": "operations.backups:backup",
    "restore": "operations.backups:restore",
    "move": "operations.backups:move",
}


class _Turnkeep(LoadingGroup):
    places = _COMMANDS


app = typer.Typer(cls=_Turnkeep, no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _turnkeep(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Conversations with AI agents that never lose a turn."""


def main() -> None:
    collecting.while_loading()
    try:
        app(prog_name="turnkeep")
    except Exception as error:
        _explain(error)
        sys.exit(1)


def _explain(error: Exception) -> None:
    """An error that was not foreseen keeps its traceback."""
    from turnkeep.cli.terminal import complain
    from turnkeep.client import ApiError, ClientError
    from turnkeep.domain.errors import SetupError, TurnkeepError

    if isinstance(error, ApiError) and error.status == 401:
        complain(
            "The server wants another key. "
            "Set TURNKEEP_API_KEY to a key of this server, or TURNKEEP_OWNER_KEY if it was started with that."
        )
    elif isinstance(error, SetupError | TurnkeepError | ClientError):
        complain(str(error))
    else:
        raise error
