"""Routes for sessions, and for moving about their history."""

from uuid import UUID

from fastapi import APIRouter, Response

from turnkeep.api import sse
from turnkeep.api.routing import IdempotencyKey, new_router
from turnkeep.domain.outside import SessionState
from turnkeep.domain.sessions import Deleted, Deletion, Fork, NewSession, Rewind, Session, SessionChanges
from turnkeep.engine.sessions import Sessions
from turnkeep.http.guard import Asker


def routes(sessions: Sessions, *, stall_timeout: float) -> APIRouter:
    router = new_router("Sessions")

    @router.post("/sessions", status_code=201)
    async def create_session(
        caller: Asker, new: NewSession | None = None, idempotency_key: IdempotencyKey = None
    ) -> Session:
        return await sessions.create(caller, new or NewSession(), idempotency_key)

    @router.get("/sessions/{session_id}")
    async def get_session(caller: Asker, session_id: UUID) -> Session:
        return await sessions.get(caller, session_id)

    @router.get("/sessions/{session_id}/state")
    async def get_session_state(caller: Asker, session_id: UUID) -> SessionState:
        return SessionState(state=await sessions.state(caller, session_id))

    @router.patch("/sessions/{session_id}")
    async def update_session(caller: Asker, session_id: UUID, changes: SessionChanges) -> Session:
        return await sessions.update(caller, session_id, changes)

    @router.delete("/sessions/{session_id}", status_code=204)
    async def delete_session(caller: Asker, session_id: UUID) -> None:
        """End its live turn, and erase all of it that no fork reaches."""
        await sessions.delete(caller, [session_id])

    @router.post("/sessions/delete")
    async def delete_sessions(caller: Asker, deletion: Deletion) -> Deleted:
        """Delete several sessions, or all of the caller's. If an id is unknown, none is deleted."""
        if deletion.ids is None:
            return Deleted(deleted=await sessions.delete_all(caller))
        return Deleted(deleted=await sessions.delete(caller, deletion.ids))

    @router.get("/sessions/{session_id}/events", response_class=Response, responses=sse.DOCUMENTED)
    async def follow_session(caller: Asker, session_id: UUID, after: sse.After) -> Response:
        """The session's events. The stream stays open."""
        stream = await sessions.follow(caller, session_id, after=after)
        return sse.EventResponse(stream, stall_timeout=stall_timeout)

    @router.post("/sessions/{session_id}/fork", status_code=201)
    async def fork_session(
        caller: Asker, session_id: UUID, fork: Fork, idempotency_key: IdempotencyKey = None
    ) -> Session:
        """A new session with the history through a turn. It outlives this one."""
        return await sessions.fork(
            caller, session_id, fork.turn_id, before=fork.before, title=fork.title, key=idempotency_key
        )

    @router.post("/sessions/{session_id}/rewind")
    async def rewind_session(caller: Asker, session_id: UUID, rewind: Rewind) -> Session:
        """Go on from any earlier turn, on whichever branch."""
        return (await sessions.rewind(caller, session_id, rewind.turn_id, before=rewind.before)).session

    @router.post("/sessions/{session_id}/undo")
    async def undo(caller: Asker, session_id: UUID) -> Session:
        """Take back the last turn."""
        return (await sessions.undo(caller, session_id)).session

    @router.post("/sessions/{session_id}/redo")
    async def redo(caller: Asker, session_id: UUID) -> Session:
        """Take back the last undo, rewind or clear, unless a prompt has been sent since."""
        return (await sessions.redo(caller, session_id)).session

    @router.post("/sessions/{session_id}/clear")
    async def clear(caller: Asker, session_id: UUID) -> Session:
        """Go back to before the first turn. Nothing is erased."""
        return (await sessions.clear(caller, session_id)).session

    return router
