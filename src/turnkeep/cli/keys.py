"""`turnkeep keys`. It works on the database itself, so it needs no key and no running server."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from turnkeep.cli import options
from turnkeep.cli.terminal import note
from turnkeep.domain import clock
from turnkeep.domain.errors import SetupError
from turnkeep.domain.identity import DEFAULT_TENANT, Role
from turnkeep.folder import DataFolder
from turnkeep.settings import Settings, load_settings

if TYPE_CHECKING:
    from turnkeep.access.keys import Keys

Result = TypeVar("Result")

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke keys.")


@app.command()
def create(
    user: Annotated[str, typer.Option(metavar="NAME", help="Whose key it is. A new name makes a new user.")],
    tenant: Annotated[str, typer.Option(metavar="NAME", help="The user's tenant.")] = DEFAULT_TENANT,
    role: Annotated[Role, typer.Option(help="What the key may do.")] = "member",
    data_dir: options.DataDir = None,
    database_url: options.DatabaseUrl = None,
    config: options.Config = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    settings = load_settings(config, data_dir=data_dir, database_url=database_url)
    print(_with_keys(settings, lambda keys: keys.create(user, tenant=tenant, role=role)))


@app.command("list")
def list_(
    data_dir: options.DataDir = None, database_url: options.DatabaseUrl = None, config: options.Config = None
) -> None:
    """List the keys, one a line."""
    settings = load_settings(config, data_dir=data_dir, database_url=database_url)
    _require_database(settings)
    rows = [("ID", "TENANT", "USER", "ROLE", "CREATED", "STATE")]
    for key in _with_keys(settings, lambda keys: keys.all()):
        created = clock.to_datetime(key.created_at).astimezone().strftime("%Y-%m-%d %H:%M")
        rows.append(
            (str(key.id), key.tenant, key.user, key.role, created, "revoked" if key.revoked_at else "good")
        )

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(help="The key's id, its first eight characters, or the key itself.")],
    data_dir: options.DataDir = None,
    database_url: options.DatabaseUrl = None,
    config: options.Config = None,
) -> None:
    """Revoke a key. A running server refuses it from its next request on."""
    settings = load_settings(config, data_dir=data_dir, database_url=database_url)
    _require_database(settings)
    note(f"Revoked {_with_keys(settings, lambda keys: keys.revoke(key.strip()))}.")


def _require_database(settings: Settings) -> None:
    if not settings.database_url and not DataFolder(settings.data_dir).database.exists():
        raise SetupError(f"There is no Turnkeep database in {settings.data_dir}.")


def _with_keys(settings: Settings, work: Callable[["Keys"], Awaitable[Result]]) -> Result:
    from turnkeep.access.keys import Keys
    from turnkeep.store.database import open_database

    async def run() -> Result:
        async with open_database(settings, serving=False) as database:
            return await work(Keys(database))

    return asyncio.run(run())
