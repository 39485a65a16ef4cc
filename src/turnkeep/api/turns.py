"""Routes for turns."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Header, Query, Request, Response

from turnkeep.api import sse
from turnkeep.api.guard import Asker
from turnkeep.api.routing import DEFAULT_LIMIT, Limit, Offset, new_router
from turnkeep.domain.shapes import Input, Page
from turnkeep.domain.turns import NewTurn, Turn, TurnPage
from turnkeep.engine.turns import Sent, Turns

IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=255, description="The same key and body always give the same turn."),
]
Wait = Annotated[bool, Query(description="Answer once the turn has ended.")]

_SENT: dict[int | str, dict[str, Any]] = {
    200: {**sse.DOCUMENTED[200], "model": Turn, "description": "The ended turn, or its events."}
}


class Stop(Input):
    turn_id: UUID | None = None
    """Stop only if this turn is live or queued, so that a late stop cannot hit the next one."""


def routes(turns: Turns, *, stall_timeout: float) -> APIRouter:
    router = new_router("Turns")

    async def answer(request: Request, sent: Sent, *, wait: bool) -> Response:
        if sse.MEDIA_TYPE in request.headers.get("accept", ""):
            return sse.EventResponse(sent.stream, stall_timeout=stall_timeout)
        turn, status = (await sent.stream.outcome(), 200) if wait else (sent.turn, 202)
        return Response(turn.model_dump_json(), status, media_type="application/json")

    @router.post("/sessions/{session_id}/turns", status_code=202, response_model=Turn, responses=_SENT)
    async def send_turn(
        request: Request,
        caller: Asker,
        session_id: UUID,
        new: NewTurn,
        wait: Wait = False,
        idempotency_key: IdempotencyKey = None,
        last_event_id: sse.LastEventId = None,
    ) -> Response:
        """Store a prompt, and then acknowledge it. With `Accept: text/event-stream`, stream its events."""
        seen = 0 if wait else last_event_id or 0
        sent = await turns.send(caller, session_id, new, key=idempotency_key, seen=seen)
        return await answer(request, sent, wait=wait)

    @router.get("/sessions/{session_id}/turns")
    async def list_turns(
        caller: Asker, session_id: UUID, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
    ) -> TurnPage:
        """The current history, oldest first, and then the queued turns."""
        return await turns.page(caller, session_id, limit=limit, offset=offset)

    @router.get("/sessions/{session_id}/turns/{turn_id}")
    async def get_turn(caller: Asker, session_id: UUID, turn_id: UUID) -> Turn:
        return await turns.get(caller, session_id, turn_id)

    @router.get(
        "/sessions/{session_id}/turns/{turn_id}/events", response_class=Response, responses=sse.DOCUMENTED
    )
    async def follow_turn(caller: Asker, session_id: UUID, turn_id: UUID, after: sse.After) -> Response:
        """The turn's events, and those of the turn that takes it in. The stream closes after `turn.ended`."""
        stream = await turns.follow(caller, session_id, turn_id, after=after)
        return sse.EventResponse(stream, stall_timeout=stall_timeout)

    @router.post("/sessions/{session_id}/stop")
    async def stop_session(caller: Asker, session_id: UUID, stop: Stop | None = None) -> Page[Turn]:
        """Stop the live turn and the queued ones, and list them. The partial answer is kept."""
        return await turns.stop(caller, session_id, stop.turn_id if stop else None)

    return router
