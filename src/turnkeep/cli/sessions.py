"""`turnkeep sessions`."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import TypeAdapter

from turnkeep.cli import options
from turnkeep.cli.connection import connect_to_manage
from turnkeep.cli.terminal import complain, counted, harmless, note
from turnkeep.client import ApiError, Client
from turnkeep.domain.errors import InvalidError, NotFoundError
from turnkeep.domain.sessions import ListedSession, Session
from turnkeep.domain.shapes import MAX_PAGE_SIZE, Page
from turnkeep.domain.text import shorten

Id = Annotated[str, typer.Argument(metavar="ID", help="The session's id, or its first characters.")]
Format = Literal["markdown", "json"]

app = typer.Typer(no_args_is_help=True, help="List, show, delete, export and import sessions.")


@app.command("list")
def list_(
    keyword: Annotated[str | None, typer.Argument(help="Words of the title or description.")] = None,
    here: Annotated[bool, typer.Option("--here", help="Only those of the current folder.")] = False,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Such as terminal or api.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's.")] = None,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="The most to list; 0 for all.")] = 50,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """List sessions: pinned ones first, and then the most recently used."""
    folder = str(Path.cwd()) if here else None
    with connect_to_manage(config, data_dir) as client:
        read = partial(client.list_sessions, keyword=keyword, source=source, agent=agent, folder=folder)
        sessions, total = _all_pages(read, limit)

    if as_json:
        _print_json(TypeAdapter(list[Session]).dump_json([*sessions], indent=2).decode() + "\n")
    elif sessions:
        from turnkeep.cli.listings import print_sessions

        print_sessions(sessions)
    else:
        note("There is no such session." if keyword or here or source or agent else "There are no sessions.")
    if len(sessions) < total:
        note(f"These are {len(sessions):,} of {total:,}. --limit 0 lists all.")


@app.command()
def show(
    session_id: Id,
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the last N turns.")] = None,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Print a session's current history."""
    from turnkeep.cli.listings import print_history
    from turnkeep.domain.archive import Archive

    with connect_to_manage(config, data_dir) as client:
        session = _find(client, session_id)
        archive = Archive.model_validate_json(client.export_session(session.id))
    print_history(session, archive, last)


@app.command()
def delete(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="The sessions' ids.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Delete every session of yours.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Erase sessions for good."""
    if bool(ids) == everything:
        raise InvalidError("invalid_request", "Give either the ids of sessions or --all.")
    if everything and not yes and not sys.stdin.isatty():
        raise InvalidError("invalid_request", "Deleting every session cannot be undone. Add --yes to do it.")

    with connect_to_manage(config, data_dir) as client:
        deleted = _delete_named(client, ids) if ids else _delete_all(client, ask=not yes)
    note(f"Deleted {counted(deleted, 'session')}.")


@app.command()
def export(
    session_id: Id,
    form: Annotated[
        Format | None, typer.Option("--format", help="Markdown, unless the file's name ends in .json.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="In place of stdout.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Write a session out: as Markdown to read, or as JSON that holds everything and can be imported."""
    form = form or ("json" if output and output.suffix.lower() == ".json" else "markdown")
    with connect_to_manage(config, data_dir) as client:
        text = client.export_session(_find(client, session_id).id, form)

    if output:
        _save(output, text, replace=force)
        note(f"Wrote {output}.")
    elif form == "json":
        _print_json(text)
    else:
        sys.stdout.buffer.write(harmless(text).encode())


@app.command("import")
def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", readable=False, help="Files, or folders of .json files."),
    ],
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Import Turnkeep's JSON exports and termcode's session files. The same file twice makes one session."""
    failures = 0
    with connect_to_manage(config, data_dir) as client:
        for path in _files(paths):
            try:
                session = client.import_session(_read(path))
            except (ApiError, InvalidError) as error:
                if error.status == 401:
                    raise
                complain(f"{path}: {error}")
                failures += 1
            else:
                print(harmless(f"{session.id}  {shorten(session.title or 'Untitled', 60)}"), flush=True)

    if failures:
        complain(f"{counted(failures, 'file')} could not be imported.")
        raise typer.Exit(1)


def _find(client: Client, prefix: str) -> Session:
    session = client.run_command(f"/thread {prefix}").session if prefix.strip() else None
    if session is None:
        raise NotFoundError("session", "with an empty id")
    return session


def _all_pages(read: Callable[..., Page[ListedSession]], limit: int) -> tuple[list[ListedSession], int]:
    sessions: list[ListedSession] = []
    while True:
        size = min(limit - len(sessions), MAX_PAGE_SIZE) if limit else MAX_PAGE_SIZE
        page = read(limit=size, offset=len(sessions))
        sessions += page.items
        if len(page.items) < size or len(sessions) == limit:
            return sessions, page.total


def _delete_named(client: Client, prefixes: list[str]) -> int:
    """All are looked up first, so that a mistyped id deletes nothing."""
    ids = list({_find(client, prefix).id for prefix in prefixes})
    batches = (ids[start : start + MAX_PAGE_SIZE] for start in range(0, len(ids), MAX_PAGE_SIZE))
    return sum(client.delete_sessions(batch).deleted for batch in batches)


def _delete_all(client: Client, *, ask: bool) -> int:
    if ask and (total := client.list_sessions(limit=1).total):
        typer.confirm(f"Erase {counted(total, 'session')} for good?", abort=True, err=True)
    return client.delete_all_sessions().deleted


def _print_json(text: str) -> None:
    """JSON leaves some control characters as they are. Escaped, they mean the same and cannot act."""
    escapes = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}
    sys.stdout.buffer.write(text.translate(escapes).encode())


def _save(path: Path, text: str, *, replace: bool) -> None:
    try:
        if replace and path.is_file():
            path.chmod(0o600)
        with open(
            path, "wb" if replace else "xb", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(text.encode())
    except FileExistsError:
        raise InvalidError("invalid_request", f"{path} exists. Add --force to replace it.") from None
    except OSError as error:
        raise InvalidError("invalid_request", f"Cannot write {path}: {error.strerror}.") from None


def _files(paths: list[Path]) -> Iterator[Path]:
    """A folder with no file to import stands for itself, so that it is reported."""
    for path in paths:
        # Hidden files are left out, as archives from macOS hold a `._NAME.json` beside each file.
        found = sorted(each for each in path.rglob("[!.]*.[jJ][sS][oO][nN]") if not each.is_dir())
        yield from found or [path]


def _read(path: Path) -> bytes:
    from turnkeep.domain.archive import MAX_ARCHIVE_BYTES

    try:
        if path.is_dir():
            raise InvalidError("invalid_archive", "The folder holds no .json file.")
        with path.open("rb") as file:
            data = file.read(MAX_ARCHIVE_BYTES + 1)
    except OSError as error:
        raise InvalidError("invalid_archive", f"{error.strerror}.") from None

    if len(data) > MAX_ARCHIVE_BYTES:
        raise InvalidError("invalid_archive", f"The file is over {MAX_ARCHIVE_BYTES // 2**20} MiB.")
    return data
