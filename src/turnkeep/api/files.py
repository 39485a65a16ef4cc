"""Routes for a session's files, and for the folders that sessions may work in."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Query, Response

from turnkeep.api.routing import DEFAULT_LIMIT, Limit, Offset, new_router
from turnkeep.domain.sessions import Folder
from turnkeep.domain.shapes import Input, Page
from turnkeep.domain.workspaces import FileInfo, Project, RewindPreview, SavedEdits
from turnkeep.http.downloads import DOCUMENTED, Download
from turnkeep.http.guard import Asker
from turnkeep.sandbox.explorer import FileExplorer
from turnkeep.sandbox.projects import Projects


class NewProject(Input):
    path: Folder


def routes(explorer: FileExplorer, projects: Projects) -> APIRouter:
    router = new_router("Files")

    @router.get("/sessions/{session_id}/files")
    async def list_files(
        caller: Asker, session_id: UUID, path: Folder = "", limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
    ) -> Page[FileInfo]:
        """One folder of the workspace."""
        return Page[FileInfo].of(await explorer.folder(caller, session_id, path), limit=limit, offset=offset)

    @router.get("/sessions/{session_id}/files/{path:path}", **DOCUMENTED)
    async def get_file(caller: Asker, session_id: UUID, path: Folder) -> Response:
        return Download(await explorer.file(caller, session_id, path), path)

    @router.get("/sessions/{session_id}/rewind-preview")
    async def preview_rewind(
        caller: Asker,
        session_id: UUID,
        turn_id: Annotated[UUID | None, Query(description="Without it, the preview is of an undo.")] = None,
        before: bool = False,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
    ) -> RewindPreview:
        """The files that a rewind would change."""
        return await explorer.preview(caller, session_id, turn_id, before=before, limit=limit, offset=offset)

    @router.get("/sessions/{session_id}/saved-edits")
    async def list_saved_edits(
        caller: Asker, session_id: UUID, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
    ) -> Page[SavedEdits]:
        """The user's own edits that a rewind replaced, newest first."""
        return Page[SavedEdits].of(await explorer.saves(caller, session_id), limit=limit, offset=offset)

    @router.get("/sessions/{session_id}/saved-edits/{number}/{path:path}", **DOCUMENTED)
    async def get_saved_file(
        caller: Asker, session_id: UUID, number: Annotated[int, Path(ge=1, lt=2**31)], path: Folder
    ) -> Response:
        return Download(await explorer.saved_file(caller, session_id, number, path), path)

    @router.get("/projects")
    async def list_projects(caller: Asker, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Page[Project]:
        """The folders that the caller may give as a session's `project_dir`."""
        return Page[Project].of(await projects.all(caller), limit=limit, offset=offset)

    @router.post("/projects", status_code=201)
    async def approve_project(caller: Asker, new: NewProject) -> Project:
        """An operator approves a folder for their own sessions."""
        return await projects.approve(caller, new.path)

    @router.delete("/projects", status_code=204)
    async def withdraw_project(caller: Asker, path: Folder) -> None:
        """Sessions that are bound to it can no longer reach its files."""
        await projects.withdraw(caller, path)

    return router
