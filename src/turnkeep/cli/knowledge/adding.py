"""Sends files and folders to a base, and follows them until they are indexed."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from turnkeep import scanning
from turnkeep.cli.files import read_file
from turnkeep.cli.knowledge.finding import documents_of, full_name
from turnkeep.cli.terminal import complain, counted, note
from turnkeep.client import ApiError, Client
from turnkeep.domain.errors import InvalidError, TurnkeepError
from turnkeep.domain.knowledge import KnowledgeBase

_LOOK_SECONDS = 0.3
_REFUSED_FILE = (409, 413, 422)


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    folder: str


def sources(paths: Sequence[Path], folder: str) -> list[Source]:
    """A folder keeps its name and its own folders in the base."""
    return [source for path in paths for source in _sources(path.expanduser(), folder)]


def _sources(path: Path, folder: str) -> Iterator[Source]:
    if path.is_file():
        yield Source(path.parent.resolve() / path.name, folder)
        return
    if not path.is_dir():
        raise InvalidError("invalid_request", f"There is no file or folder {path}.")

    root = path.resolve()
    try:
        listing = scanning.scan(root)
    except scanning.TooManyFilesError as error:
        raise InvalidError("invalid_request", f"{error} Add its parts one by one.") from None

    for closed in listing.closed:
        complain(f"{closed} cannot be read, and is left out.")
    if listing.others:
        note(f"{path}: leaving out {counted(listing.others, 'file')} of other kinds. Name one to add it.")
    for file in sorted(listing.files):
        yield Source(file, f"{folder}/{scanning.spelled(file.parent.relative_to(root.parent))}")


def add(client: Client, base: KnowledgeBase, files: Sequence[Source], tags: list[str], *, wait: bool) -> int:
    """Returns how many failed."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        sent = [_send(client, base, file, tags) for file in progress.track(files, description="Sending ")]
        if wait:
            _follow(client, base, len(files), progress)

    own = set(filter(None, sent))
    documents = [each for each in documents_of(client, [base]) if each.id in own]
    for document in documents:
        if document.error:
            complain(f"{full_name(document)}: {document.error.message}")
        elif document.unread_pages:
            pages = counted(len(document.unread_pages), "page")
            note(
                f"{full_name(document)}: {pages} without text could not be read. Tesseract on the server would."
            )

    failed = sum(each.status == "failed" for each in documents)
    state = "Added" if wait else "Sent"
    note(f"{state} {counted(len(documents) - failed, 'document')} to {base.name}.")
    if wait and (error := client.get_knowledge_status().embedder_error):
        note(f"Only keywords find them for now. {error}")
    return failed + sent.count(None)


def _send(client: Client, base: KnowledgeBase, source: Source, tags: list[str]) -> UUID | None:
    """Its path is its origin, so adding a folder again replaces what has changed."""
    origin = scanning.spelled(source.path)
    try:
        name, data = origin.rpartition("/")[2], read_file(source.path)
        return client.add_document(base.id, name, data, folder=source.folder, tags=tags, origin=origin).id
    except TurnkeepError as error:
        complain(error.message)
    except ApiError as error:
        if error.status not in _REFUSED_FILE:
            raise
        complain(f"{origin}: {error}")
    return None


def _follow(client: Client, base: KnowledgeBase, total: int, progress: Progress) -> None:
    task = progress.add_task("Indexing", total=total)
    while True:
        counts = client.get_knowledge_base(base.id).counts
        progress.update(task, completed=max(total - counts.pending - counts.processing, 0))
        if not counts.pending + counts.processing:
            return
        time.sleep(_LOOK_SECONDS)
