"""`turnkeep knowledge`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from turnkeep import scanning
from turnkeep.cli import options
from turnkeep.cli.connection import connect_to_manage
from turnkeep.cli.knowledge.finding import DEFAULT_BASE, documents_of, find_base, full_name, look_for_base
from turnkeep.cli.paging import every, is_id
from turnkeep.cli.terminal import confirm, counted, note, show
from turnkeep.client import Client
from turnkeep.domain.errors import InvalidError
from turnkeep.domain.knowledge import Document, KnowledgeBase, Watch
from turnkeep.domain.text import shorten

Base = Annotated[
    str, typer.Option("--base", "-b", metavar="NAME", help="The knowledge base. It is made if need be.")
]
Within = Annotated[str | None, typer.Option("--base", "-b", metavar="NAME", help="Only this knowledge base.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="A tag. Give it once for each.")]

_EXCERPT_CHARACTERS = 400

app = typer.Typer(no_args_is_help=True, help="Add, list, search and remove documents.")


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", readable=False, help="Files or folders.")],
    base: Base = DEFAULT_BASE,
    folder: Annotated[str, typer.Option(metavar="PATH", help="The base's folder to put them in.")] = "",
    tags: Tags = None,
    wait: Annotated[bool, typer.Option(help="Wait until they are indexed.")] = True,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Add files, or all the documents in folders. A file that was added before is replaced if it has changed."""
    from turnkeep.cli.knowledge import adding

    files = adding.sources(paths, folder)
    if not files:
        raise InvalidError("invalid_request", "There is no document to add.")
    with connect_to_manage(config, data_dir) as client:
        failed = adding.add(client, _ensure(client, base), files, tags or [], wait=wait)
    if failed:
        raise typer.Exit(1)


@app.command()
def watch(
    path: Annotated[Path, typer.Argument(metavar="PATH", readable=False, help="A folder on the server.")],
    base: Base = DEFAULT_BASE,
    stop: Annotated[bool, typer.Option("--stop", help="End the watch. Its documents stay.")] = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Keep a base in step with a folder, whenever the server runs."""
    root = path.expanduser().resolve()
    with connect_to_manage(config, data_dir) as client:
        if not stop:
            found = _ensure(client, base)
            note(f"{found.name} follows {client.create_watch(found.id, str(root), folder=root.name).path}.")
            return

        found = find_base(client, base)
        own = next((each for each in _watches(client, found) if each.path == str(root)), None)
        if own is None:
            raise InvalidError("invalid_request", f"{found.name} does not watch {root}.")
        client.delete_watch(found.id, own.id)
    note(f"{found.name} no longer follows {root}.")


@app.command("list")
def list_(base: Within = None, data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """List the knowledge bases with their documents."""
    with connect_to_manage(config, data_dir) as client:
        bases = _within(client, base)
        for each in bases:
            show(_heading(each))
            for watched in _watches(client, each):
                show(f"  watches {watched.path}" + (f" (paused: {watched.paused})" if watched.paused else ""))
            show(*map(_line, documents_of(client, [each])))
    if not bases:
        note("There are no documents. Add some with: turnkeep knowledge add PATH")


@app.command()
def search(
    query: Annotated[
        list[str], typer.Argument(metavar="QUERY", help='Words in "quotes" must match exactly.')
    ],
    base: Within = None,
    tags: Tags = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=200, help="How many passages.")] = 5,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Print the passages that match best."""
    with connect_to_manage(config, data_dir) as client:
        ids = [find_base(client, base).id] if base else []
        findings = client.search_knowledge(
            " ".join(query), knowledge_base_ids=ids, tags=tags or [], match_count=count
        )

    for notice in findings.notices:
        note(notice)
    if not findings.found:
        note("Nothing seems to be about that." + " These are the nearest passages." * bool(findings.items))
    for hit in findings.items:
        page = f", page {hit.page}" if hit.page else ""
        heading = f"{hit.document_id.hex[:8]}  {hit.score:.2f}  {shorten(hit.title, 200)}{page}"
        show(heading, f"    {shorten(hit.text, _EXCERPT_CHARACTERS)}", "")


@app.command()
def remove(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="A document's id, title or path, or a folder of them."),
    ] = None,
    base: Within = None,
    yes: options.Yes = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Remove documents; or, with only --base, a whole base. The files that they came from are left alone."""
    if not (name or base):
        raise InvalidError("invalid_request", "Name a document, or a base with --base.")

    with connect_to_manage(config, data_dir) as client:
        bases = _within(client, base)
        if not name:
            confirm(f"Remove {_heading(bases[0])}?", given=yes)
            client.delete_knowledge_base(bases[0].id)
            note(f"Removed {bases[0].name}.")
            return

        origin = scanning.spelled(Path(name).expanduser().resolve())
        named = [each for each in documents_of(client, bases) if _is_named(each, name, origin)]
        if not named:
            raise InvalidError(
                "invalid_request", f"There is no document {name}. See: turnkeep knowledge list"
            )
        if len(named) > 1:
            show(*map(_line, named))
            confirm(f"Remove these {len(named):,} documents?", given=yes)
        for document in named:
            client.delete_document(document.id)
    note(f"Removed {full_name(named[0]) if len(named) == 1 else counted(len(named), 'document')}.")


def _ensure(client: Client, name: str) -> KnowledgeBase:
    return look_for_base(client, name) or client.create_knowledge_base(name)


def _within(client: Client, name: str | None) -> list[KnowledgeBase]:
    return [find_base(client, name)] if name else every(client.list_knowledge_bases)


def _watches(client: Client, base: KnowledgeBase) -> list[Watch]:
    return every(partial(client.list_watches, base.id))


def _is_named(document: Document, name: str, origin: str) -> bool:
    is_under = f"{full_name(document)}/".startswith(f"{name.rstrip('/')}/")
    is_from = f"{document.origin}/".startswith(f"{origin}/")
    return is_id(document.id, name) or name == document.title or is_under or is_from


def _heading(base: KnowledgeBase) -> str:
    counts = base.counts
    states = [
        f"{count:,} {name}"
        for name in ("ready", "processing", "pending", "failed")
        if (count := getattr(counts, name))
    ]
    shared = "" if base.access == "owner" else f", shared by {base.owner}"
    return f"{base.name} ({base.id.hex[:8]}{shared}): {', '.join(states) or 'empty'}"


def _line(document: Document) -> str:
    tags = "".join(f" #{tag}" for tag in document.tags)
    error = f" ({document.error.message})" if document.error else ""
    return f"  {document.id.hex[:8]}  {document.status:<10}  {shorten(full_name(document), 300)}{tags}{error}"
