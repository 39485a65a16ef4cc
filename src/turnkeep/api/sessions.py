"""Routes for sessions."""

from uuid import UUID

from fastapi import APIRouter, Response

from turnkeep.api import sse
from turnkeep.api.guard import Asker
from turnkeep.api.routing import DEFAULT_LIMIT, Limit, Offset, new_router
from turnkeep.domain.sessions import NewSession, Session, SessionChanges
from turnkeep.domain.shapes import Page
from turnkeep.engine.sessions import Sessions


def routes(sessions: Sessions, *, stall_timeout: float) -> APIRouter:
    router = new_router("Sessions")

    @router.post("/sessions", status_code=201)
    async def create_session(caller: Asker, new: NewSession | None = None) -> Session:
        return await sessions.create(caller, new or NewSession())

    @router.get("/sessions")
    async def list_sessions(caller: Asker, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Page[Session]:
        """The caller's sessions, the most recently used first."""
        return await sessions.page(caller, limit=limit, offset=offset)

    @router.get("/sessions/{session_id}")
    async def get_session(caller: Asker, session_id: UUID) -> Session:
        return await sessions.get(caller, session_id)

    @router.patch("/sessions/{session_id}")
    async def update_session(caller: Asker, session_id: UUID, changes: SessionChanges) -> Session:
        return await sessions.update(caller, session_id, changes)

    @router.delete("/sessions/{session_id}", status_code=204)
    async def delete_session(caller: Asker, session_id: UUID) -> None:
        """End its live turn, and erase it."""
        await sessions.delete(caller, session_id)

    @router.get("/sessions/{session_id}/events", response_class=Response, responses=sse.DOCUMENTED)
    async def follow_session(caller: Asker, session_id: UUID, after: sse.After) -> Response:
        """The session's events. The stream stays open."""
        stream = await sessions.follow(caller, session_id, after=after)
        return sse.EventResponse(stream, stall_timeout=stall_timeout)

    return router
