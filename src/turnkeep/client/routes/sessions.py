"""Routes for sessions."""

from collections.abc import Sequence
from typing import Literal, Unpack

from turnkeep.client.calls import Call, given
from turnkeep.client.routes.base import (
    Id,
    Paging,
    Route,
    SessionFields,
    SessionQuery,
    nothing,
    once,
    session_path,
)
from turnkeep.domain.outside import SessionState
from turnkeep.domain.search import SearchHit
from turnkeep.domain.sessions import Deleted, ListedSession, Session
from turnkeep.domain.shapes import Page

_SESSION = Session.model_validate_json


class SessionChanges(SessionFields, total=False):
    pinned: bool
    always_allowed: list[str] | None


class SessionRoutes:
    @Route
    @staticmethod
    def create_session(
        *,
        source: str | None = None,
        project_dir: str | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[SessionFields],
    ) -> Call[Session]:
        body = given(source=source, project_dir=project_dir, **fields)
        return Call("POST", "/sessions", _SESSION, body, key=once(idempotency_key))

    @Route
    @staticmethod
    def list_sessions(**query: Unpack[SessionQuery]) -> Call[Page[ListedSession]]:
        return Call("GET", "/sessions", Page[ListedSession].model_validate_json, query=query)

    @Route
    @staticmethod
    def search(query: str, **paging: Unpack[Paging]) -> Call[Page[SearchHit]]:
        return Call("GET", "/search", Page[SearchHit].model_validate_json, query={"query": query, **paging})

    @Route
    @staticmethod
    def get_session(session_id: Id) -> Call[Session]:
        return Call("GET", session_path(session_id), _SESSION)

    @Route
    @staticmethod
    def get_session_state(session_id: Id) -> Call[SessionState]:
        return Call("GET", f"{session_path(session_id)}/state", SessionState.model_validate_json)

    @Route
    @staticmethod
    def update_session(session_id: Id, **changes: Unpack[SessionChanges]) -> Call[Session]:
        """Change the fields that are given. None clears one."""
        return Call("PATCH", session_path(session_id), _SESSION, changes, repeatable=True)

    @Route
    @staticmethod
    def delete_session(session_id: Id) -> Call[None]:
        return Call("DELETE", session_path(session_id), nothing, slow=True)

    @Route
    @staticmethod
    def delete_sessions(ids: Sequence[Id]) -> Call[Deleted]:
        return Call("POST", "/sessions/delete", Deleted.model_validate_json, {"ids": list(ids)}, slow=True)

    @Route
    @staticmethod
    def delete_all_sessions() -> Call[Deleted]:
        return Call("POST", "/sessions/delete", Deleted.model_validate_json, {"all": True}, slow=True)

    @Route
    @staticmethod
    def fork(
        session_id: Id,
        turn_id: Id,
        *,
        before: bool = False,
        title: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Session]:
        return Call(
            "POST",
            f"{session_path(session_id)}/fork",
            _SESSION,
            given(turn_id=turn_id, before=before, title=title),
            key=once(idempotency_key),
            slow=True,
        )

    @Route
    @staticmethod
    def rewind(session_id: Id, turn_id: Id, *, before: bool = False) -> Call[Session]:
        return Call(
            "POST",
            f"{session_path(session_id)}/rewind",
            _SESSION,
            {"turn_id": turn_id, "before": before},
            slow=True,
        )

    @Route
    @staticmethod
    def undo(session_id: Id) -> Call[Session]:
        return Call("POST", f"{session_path(session_id)}/undo", _SESSION, slow=True)

    @Route
    @staticmethod
    def redo(session_id: Id) -> Call[Session]:
        return Call("POST", f"{session_path(session_id)}/redo", _SESSION, slow=True)

    @Route
    @staticmethod
    def clear(session_id: Id) -> Call[Session]:
        return Call("POST", f"{session_path(session_id)}/clear", _SESSION)

    @Route
    @staticmethod
    def export_session(session_id: Id, form: Literal["json", "markdown"] = "json") -> Call[str]:
        return Call(
            "GET", f"{session_path(session_id)}/export", bytes.decode, query={"format": form}, slow=True
        )

    @Route
    @staticmethod
    def import_session(file: bytes) -> Call[Session]:
        """The same file twice makes one session."""
        return Call("POST", "/sessions/import", _SESSION, file=file, repeatable=True, slow=True)
