"""All that the engine knows of a session's files."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeVar
from uuid import UUID

from turnkeep.domain.identity import Caller
from turnkeep.domain.tools import FileUse
from turnkeep.domain.workspaces import FileChange, Grants, Workspace
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.turns import TurnRecord

Result = TypeVar("Result")

Patch = list[str | None]
"""Two checkpoints: from and to."""
WIPE: Patch = ["", ""]
"""In place of a restore: the session's own folder is to be erased."""
Recorder = Callable[[Journal, TurnRecord], None]


class Desk(Protocol):
    """The workspace for the length of some calls. Each recorder belongs in the write that its block makes."""

    workspace: Workspace | None

    def before(self) -> AbstractAsyncContextManager[Recorder]: ...

    def after(self) -> AbstractAsyncContextManager[Recorder]: ...


class Mover(Protocol):
    """Takes the files along, as part of the write that moves or copies a pointer."""

    @property
    def changes(self) -> Sequence[FileChange]:
        """What that does to them."""

    def carry(self, journal: Journal, step_pk: int | None) -> Patch | None:
        """To how they were at this step. Returns the way back."""

    def apply(self, journal: Journal, patch: Patch) -> None: ...

    def copy(self, source: SessionRecord, step_pk: int | None) -> Patch | None:
        """What a fork at this step has to restore."""


class Files(Protocol):
    def desk(
        self, session: SessionRecord, grants: Grants, use: FileUse | None
    ) -> AbstractAsyncContextManager[Desk]: ...

    async def moving(
        self, caller: Caller, session_id: UUID, write: Callable[[Mover], Awaitable[Result]]
    ) -> Result:
        """Make a write that may move files, and return once they have moved. It may be tried twice."""

    async def project(self, caller: Caller, folder: str) -> str:
        """The approved folder of exactly this name."""

    async def approve(self, caller: Caller, folder: str) -> str:
        """Approve a folder for an operator's own sessions, and return its real name."""

    async def erase(self, caller: Caller, session_ids: Collection[UUID]) -> None:
        """Remove from the disk all that only these deleted sessions reached."""

    async def wipe(self, caller: Caller, session_id: UUID) -> None:
        """The same for a session that stays, and whose history has been erased."""
