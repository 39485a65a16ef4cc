"""Reading a whole list from the server, and picking from it by a short id."""

from collections.abc import Callable
from uuid import UUID

from turnkeep.domain.shapes import MAX_PAGE_SIZE, Item, Page

_SHORTEST_ID = 6


def every(read_page: Callable[..., Page[Item]]) -> list[Item]:
    items: list[Item] = []
    while True:
        page = read_page(limit=MAX_PAGE_SIZE, offset=len(items))
        items += page.items
        if not page.items or len(items) >= page.total:
            return items


def is_id(full: UUID, typed: str) -> bool:
    return len(typed) >= _SHORTEST_ID and str(full).startswith(typed.lower())
