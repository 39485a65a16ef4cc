"""Reading a list from the server, and picking from it by a name or a short id."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar
from uuid import UUID

from turnkeep.cli.terminal import note
from turnkeep.client import Client
from turnkeep.domain.errors import InvalidError, NotFoundError
from turnkeep.domain.routines import Routine
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import MAX_PAGE_SIZE, Item, Page
from turnkeep.domain.workflows import Workflow

SHORTEST_ID = 4
# Where an id is tried together with titles and folders, such as 2024, a short one would match by chance.
_SHORTEST_AMONG_NAMES = 6

Named = TypeVar("Named", Routine, Workflow)


def each_of(read_page: Callable[..., Page[Item]]) -> Iterator[Item]:
    """A page is read only when it is needed."""
    offset = 0
    while True:
        page = read_page(limit=MAX_PAGE_SIZE, offset=offset)
        yield from page.items
        offset += len(page.items)
        if not page.items or offset >= page.total:
            return


def every(read_page: Callable[..., Page[Item]]) -> list[Item]:
    return list(each_of(read_page))


def first(read_page: Callable[..., Page[Item]], limit: int) -> tuple[list[Item], int]:
    """That many, or with 0 all; and how many there are."""
    items: list[Item] = []
    while True:
        size = min(limit - len(items), MAX_PAGE_SIZE) if limit else MAX_PAGE_SIZE
        page = read_page(limit=size, offset=len(items))
        items += page.items
        if len(page.items) < size or len(items) == limit:
            return items, page.total


def mention_rest(shown: int, total: int) -> None:
    if shown < total:
        note(f"These are {shown:,} of {total:,}. --limit 0 lists all.")


def is_id(full: UUID, typed: str, shortest: int = _SHORTEST_AMONG_NAMES) -> bool:
    return len(typed) >= shortest and str(full).startswith(typed.lower())


def called(things: list[Named], name: str) -> list[Named]:
    return [each for each in things if each.name.casefold() == name.strip().casefold()]


def find(read_page: Callable[..., Page[Named]], typed: str, noun: str) -> Named:
    """By its name, or else by the start of its id."""
    things = every(read_page)
    found = called(things, typed) or [each for each in things if is_id(each.id, typed, SHORTEST_ID)]
    if not found:
        raise InvalidError("invalid_request", f"There is no {noun} {typed}. See: turnkeep {noun}s list")
    if len(found) > 1:
        ids = ", ".join(each.id.hex[:8] for each in found)
        raise InvalidError("ambiguous", f"Several {noun}s go by {typed}. Give one's id: {ids}.")
    return found[0]


def find_session(client: Client, typed: str) -> Session:
    """By its id, or by the start of that, for which a key needs the scope of commands."""
    with suppress(ValueError):
        return client.get_session(UUID(typed))
    session = client.run_command(f"/thread {typed}").session if typed.strip() else None
    if session is None:
        raise NotFoundError("session", "with an empty id")
    return session
