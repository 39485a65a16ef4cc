"""What callers see of a session's files: as they are, as a rewind would leave them, and as they were saved."""

from typing import BinaryIO
from uuid import UUID

from turnkeep.domain.errors import NotFoundError
from turnkeep.domain.identity import Caller
from turnkeep.domain.text import storable
from turnkeep.domain.workspaces import FileChange, FileInfo, RewindPreview, SavedEdits
from turnkeep.engine import branches
from turnkeep.sandbox import paths
from turnkeep.sandbox.moves import Wish
from turnkeep.sandbox.place import on_disk
from turnkeep.sandbox.places import Places
from turnkeep.sandbox.workspaces import Workspaces
from turnkeep.store import files, sessions
from turnkeep.store.database import Database
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction

_SKIPPED_IN_A_PROJECT = (
    "In a project, ignored files, private files such as .env, and .git are not checkpointed. "
    "What a tool did to them is not taken back."
)


class FileExplorer:
    def __init__(self, database: Database, places: Places, workspaces: Workspaces) -> None:
        self._database = database
        self._places = places
        self._workspaces = workspaces

    async def folder(self, caller: Caller, session_id: UUID, path: str) -> list[FileInfo]:
        workspace = await self._workspaces.open(caller, session_id, create=False)
        if not path.strip("/.") and not await on_disk(workspace.root.exists):
            return []
        try:
            items = await on_disk(paths.list_folder, workspace, path or ".")
        except paths.PathError:
            raise NotFoundError("folder", storable(path)) from None
        return [
            FileInfo(name=storable(each.name), kind=each.kind, size=each.size, modified_at=each.modified_at)
            for each in items
        ]

    async def file(self, caller: Caller, session_id: UUID, path: str) -> BinaryIO:
        workspace = await self._workspaces.open(caller, session_id, create=False)
        try:
            return await on_disk(paths.open_file, workspace, path)
        except paths.PathError:
            raise NotFoundError("file", storable(path)) from None

    async def preview(
        self, caller: Caller, session_id: UUID, turn_id: UUID | None, *, before: bool, limit: int, offset: int
    ) -> RewindPreview:
        """With no turn, of an undo."""
        session, step_pk = await self._database.read(_goal, caller, session_id, turn_id, before)
        changes: list[FileChange] = []
        if step_pk != session.step_pk:
            async with self._workspaces.planning(caller, session_id, Wish(step_pk, moves=False)) as plan:
                changes = plan.changes

        note = _SKIPPED_IN_A_PROJECT if session.project_dir else None
        return RewindPreview(items=changes[offset:][:limit], total=len(changes), note=note)

    async def saves(self, caller: Caller, session_id: UUID) -> list[SavedEdits]:
        return await self._database.read(
            lambda each: files.saved(each, sessions.get(each, caller, session_id))
        )

    async def saved_file(self, caller: Caller, session_id: UUID, number: int, path: str) -> BinaryIO:
        tree = await self._database.read(
            lambda each: files.saved_checkpoint(each, sessions.get(each, caller, session_id), number)
        )
        checkpoints = self._places.checkpoints(caller.user_pk)
        node = await on_disk(checkpoints.find, tree, path)
        if node is None or node.kind != "file":
            raise NotFoundError("file", storable(path))
        return await on_disk(checkpoints.open, node.digest)


def _goal(
    transaction: Transaction, caller: Caller, session_id: UUID, turn_id: UUID | None, before: bool
) -> tuple[SessionRecord, int | None]:
    session = sessions.get(transaction, caller, session_id)
    if turn_id is None:
        return session, branches.before_last(transaction, session).step_pk
    return session, branches.point_at(
        session, branches.started_turn(transaction, session, turn_id), before=before
    ).step_pk
