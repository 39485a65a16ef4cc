"""A stream of events as server-sent events."""

import asyncio
import logging
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends, Header, Query, Response
from starlette.types import Receive, Scope, Send

from turnkeep.domain.errors import TurnkeepError
from turnkeep.domain.events import Event
from turnkeep.engine.streams import Stream

MEDIA_TYPE = "text/event-stream"

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "Server-sent events. Each `id` is a cursor, and each `data` is one Event.",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ServerSentEvent"}}},
    }
}

_PIECE_CHARACTERS = 65_536
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]
# JSON may hold these bare, but many line readers take them for the end of a line.
_LINE_ENDS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}

logger = logging.getLogger(__name__)

LastEventId = Annotated[
    int | None, Header(ge=0, description="Resume after this cursor. It wins over `after`.")
]


async def _resume_point(
    after: Annotated[int, Query(ge=0, description="Send the events after this cursor.")] = 0,
    last_event_id: LastEventId = None,
) -> int:
    # A browser reconnects to the address that it began with, and adds the header.
    return after if last_event_id is None else last_event_id


After = Annotated[int, Depends(_resume_point)]


class EventResponse(Response):
    def __init__(self, stream: Stream, *, stall_timeout: float) -> None:
        super().__init__()
        self._stream = stream
        self._stall_timeout = stall_timeout

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Without this, a reader who resumes after a turn's end could not tell the close from a shutdown.
        over = [(b"turnkeep-stream", b"over")] if self._stream.is_over else []
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS + over})
        async with asyncio.TaskGroup() as tasks:
            watching = tasks.create_task(_disconnect(receive))
            sending = tasks.create_task(self._send_events(send))
            watching.add_done_callback(lambda _: sending.cancel())
            sending.add_done_callback(lambda _: watching.cancel())

    async def _send_events(self, send: Send) -> None:
        try:
            async for events in self._stream:
                for piece in _pieces(events):
                    await self._send(send, piece)
        except TurnkeepError:
            # The session is gone, or the database is. The client learns which when it resumes.
            pass
        except TimeoutError:
            logger.info("Dropped a reader that had stopped reading.")
            return
        await send({"type": "http.response.body"})

    async def _send(self, send: Send, body: bytes) -> None:
        async with asyncio.timeout(self._stall_timeout):
            await send({"type": "http.response.body", "body": body, "more_body": True})


async def _disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _pieces(events: list[Event]) -> Iterator[bytes]:
    """Small frames share a write. Large ones are encoded one by one, as the reader takes them."""
    text = "" if events else ": keep-alive\n\n"
    for event in events:
        if len(text) > _PIECE_CHARACTERS:
            yield _encode(text)
            text = ""
        text += f"id: {event.cursor}\ndata: {event.model_dump_json()}\n\n"
    yield _encode(text)


def _encode(text: str) -> bytes:
    if not text.isascii():
        for character, escape in _LINE_ENDS.items():
            text = text.replace(character, escape)
    return text.encode()
