"""One session's folder and checkpoints, and the work that is done on them."""

import asyncio
import errno
import logging
import subprocess
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import ParamSpec, TypeVar
from uuid import UUID

from turnkeep.domain.errors import ConflictError, UnavailableError
from turnkeep.domain.text import storable
from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.sandbox.checkpoints import CheckpointError, Checkpoints
from turnkeep.sandbox.waiting import to_the_end
from turnkeep.store.locks import Locks

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_NO_ROOM = "The session's files cannot be saved or restored now: the disk is full. Try again later."

logger = logging.getLogger(__name__)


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
    except (CheckpointError, OSError) as error:
        # As with the database, a turn then waits for room, and a request may be sent again.
        if _is_for_lack_of_room(error):
            raise UnavailableError("storage_unavailable", _NO_ROOM) from None
        # The system's own words would name a path of the server's.
        raise FilesError(f"{error.strerror}." if isinstance(error, OSError) else error) from None


def _is_for_lack_of_room(error: Exception) -> bool:
    cause = error if isinstance(error, OSError) else error.__cause__
    return isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT)


@dataclass(slots=True, weakref_slot=True)
class Occupancy:
    """What goes on in a folder on this machine. Sessions that share a project share this."""

    tool: tuple[int, str] | None = None
    """The session whose tool runs there now, and the checkpoint from before it began."""
    comparing: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(frozen=True, slots=True)
class Place:
    session_id: UUID
    owner_pk: int
    root: Path
    is_project: bool
    checkpoints: Checkpoints
    occupancy: Occupancy
    locks: Locks
    disk_id: str
    """Tells this machine's folders from those of other nodes."""

    def workspace(self, grants: Grants) -> Workspace:
        return Workspace(self.session_id, self.root, self.is_project, grants)

    def occupied(self) -> AbstractAsyncContextManager[None]:
        """One tool, or one restore, at a time."""
        return self.locks.alone(f"folder {self.root if self.is_project else self.session_id}")

    def storing(self) -> AbstractAsyncContextManager[None]:
        """From the making of a checkpoint until the commit that names it, so that no sweep takes it between."""
        return self.locks.shared(store_lock(self.owner_pk))

    async def refresh(self) -> None:
        """Bring in what other nodes have changed."""

    async def save(self) -> str:
        return await on_disk(
            self.checkpoints.save, self.root, project=self.is_project, name=str(self.session_id)
        )

    async def restore(self, old: str | None, new: str | None) -> None:
        await on_disk(self.checkpoints.restore, self.root, old, new, project=self.is_project)

    async def wipe(self) -> None:
        """Erase the files of a session that stays."""
        await self.remove()

    async def remove(self) -> None:
        """Erase the session's own folder from this machine."""
        assert not self.is_project
        await on_disk(remove_folder, self.root)
        await on_disk(self.checkpoints.forget, str(self.session_id))


def store_lock(owner_pk: int) -> str:
    return f"checkpoints {owner_pk}"


def remove_folder(folder: Path) -> bool:
    """Says whether it is gone."""
    if not folder.exists():
        return True

    # A program may have left folders that are closed, or deeper than Python can recurse.
    subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True, check=False)
    is_gone = subprocess.run(["rm", "-rf", folder], capture_output=True, check=False).returncode == 0
    if not is_gone:
        logger.warning("The folder %s could not be removed.", folder)
    return is_gone
