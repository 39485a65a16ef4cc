"""Where a session's files and checkpoints are on the disk, and the work that is done on them."""

import asyncio
import subprocess
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ParamSpec, TypeVar
from uuid import UUID
from weakref import WeakValueDictionary

from turnkeep.domain.errors import ConflictError
from turnkeep.domain.text import storable
from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.sandbox.checkpoints import CheckpointError, Checkpoints
from turnkeep.sandbox.locks import SharedLock
from turnkeep.sandbox.waiting import to_the_end
from turnkeep.store.sessions import SessionRecord

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class FilesError(ConflictError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            "checkpoint_failed", storable(f"The session's files could not be saved or restored. {cause}")
        )


async def on_disk(
    work: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    try:
        return await to_the_end(lambda: work(*args, **kwargs))
    except CheckpointError as error:
        raise FilesError(error) from None
    except OSError as error:
        # Its own words would name a path of the server's.
        raise FilesError(f"{error.strerror}.") from None


@dataclass(slots=True, weakref_slot=True)
class Occupancy:
    """Who works in a folder. Sessions that share a project share this."""

    lock: asyncio.Lock
    tool: tuple[int, str] | None = None
    """The session whose tool runs there now, and the checkpoint from before it began."""


@dataclass(frozen=True, slots=True)
class Place:
    session_id: UUID
    root: Path
    is_project: bool
    checkpoints: Checkpoints
    occupancy: Occupancy
    store_lock: SharedLock
    """Shared from the making of a checkpoint until the commit that names it, so that no sweep takes it between."""

    def workspace(self, grants: Grants) -> Workspace:
        return Workspace(self.session_id, self.root, self.is_project, grants)

    async def save(self) -> str:
        return await on_disk(
            self.checkpoints.save, self.root, project=self.is_project, name=str(self.session_id)
        )

    async def restore(self, old: str | None, new: str | None) -> None:
        await on_disk(self.checkpoints.restore, self.root, old, new, project=self.is_project)


class Places:
    def __init__(self, data_dir: Path) -> None:
        self._workspaces = data_dir / "workspaces"
        self._stores = data_dir / "checkpoints"
        self._occupancies: WeakValueDictionary[Path, Occupancy] = WeakValueDictionary()
        self.store_locks: defaultdict[int, SharedLock] = defaultdict(SharedLock)

    def of(self, session: SessionRecord) -> Place:
        root = Path(session.project_dir) if session.project_dir else self.own_folder(session.id)
        store = self.checkpoints(session.owner_pk)
        return Place(
            session.id,
            root,
            bool(session.project_dir),
            store,
            self.occupancy(root),
            self.store_locks[session.owner_pk],
        )

    def own_folder(self, session_id: UUID) -> Path:
        return self._workspaces / str(session_id)

    def checkpoints(self, owner_pk: int) -> Checkpoints:
        return Checkpoints(self._stores / str(owner_pk))

    def occupancy(self, root: Path) -> Occupancy:
        return self._occupancies.setdefault(root, Occupancy(asyncio.Lock()))

    # The rest block.

    def prepare(self) -> None:
        for folder in (self._workspaces, self._stores):
            folder.mkdir(mode=0o700, exist_ok=True)

    def sessions_with_folders(self) -> list[UUID]:
        found = []
        for folder in self._workspaces.iterdir():
            with suppress(ValueError):
                found.append(UUID(folder.name))
        return found

    def owners_with_checkpoints(self) -> set[int]:
        return {int(folder.name) for folder in self._stores.iterdir() if folder.name.isdecimal()}

    def remove_folder(self, session_id: UUID) -> None:
        # A program may have left folders that are closed, or deeper than Python can recurse.
        folder = self.own_folder(session_id)
        if folder.exists():
            for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
                subprocess.run([*command, folder], capture_output=True, check=False)
