"""`turnkeep sessions`."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import TypeAdapter

from turnkeep.cli import options
from turnkeep.cli.connection import connect_to_manage
from turnkeep.cli.paging import find_session, first, mention_rest
from turnkeep.cli.terminal import complain, counted, harmless, note, write_json
from turnkeep.client import ApiError, Client
from turnkeep.domain.errors import InvalidError
from turnkeep.domain.jobs import BACKGROUND_SOURCES
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import MAX_PAGE_SIZE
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
    background: Annotated[
        bool,
        typer.Option("--background", help="Those of jobs, workflows and routines, in place of the others."),
    ] = False,
    limit: options.Limit = 50,
    as_json: options.Json = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """List sessions: pinned ones first, and then the most recently used."""
    folder = str(Path.cwd()) if here else None
    with connect_to_manage(config, data_dir) as client:
        read = partial(client.list_sessions, keyword=keyword, source=source, agent=agent, folder=folder)
        sessions, total = first(partial(read, background=background or source in BACKGROUND_SOURCES), limit)

    if as_json:
        write_json(TypeAdapter(list[Session]).dump_json([*sessions], indent=2).decode() + "\n")
    elif sessions:
        from turnkeep.cli.listings import print_sessions

        print_sessions(sessions)
    else:
        is_narrowed = keyword or here or source or agent or background
        note("There is no such session." if is_narrowed else "There are no sessions.")
    mention_rest(len(sessions), total)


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
        session = find_session(client, session_id)
        archive = Archive.model_validate_json(client.export_session(session.id))
    print_history(session, archive, last)


@app.command()
def delete(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="The sessions' ids.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Delete every session of yours.")] = False,
    yes: options.Yes = False,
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
        text = client.export_session(find_session(client, session_id).id, form)

    if output:
        _save(output, text, replace=force)
        note(f"Wrote {output}.")
    elif form == "json":
        write_json(text)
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


def _delete_named(client: Client, prefixes: list[str]) -> int:
    """All are looked up first, so that a mistyped id deletes nothing."""
    ids = list({find_session(client, prefix).id for prefix in prefixes})
    batches = (ids[start : start + MAX_PAGE_SIZE] for start in range(0, len(ids), MAX_PAGE_SIZE))
    return sum(client.delete_sessions(batch).deleted for batch in batches)


def _delete_all(client: Client, *, ask: bool) -> int:
    if ask and (total := client.list_sessions(limit=1).total):
        typer.confirm(f"Erase {counted(total, 'session')} for good?", abort=True, err=True)
    return client.delete_all_sessions().deleted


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
