"""Where sessions' files and checkpoints are on this machine."""

from contextlib import suppress
from pathlib import Path
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

from turnkeep.durability import make_private_folder
from turnkeep.sandbox.checkpoints import Checkpoints, Mirror
from turnkeep.sandbox.copies import Copy
from turnkeep.sandbox.place import Occupancy, Place, on_disk
from turnkeep.store import possessions
from turnkeep.store.database import Database
from turnkeep.store.ground import Ground
from turnkeep.store.sessions import SessionRecord

_SESSIONS_PER_READ = 500


class Places:
    def __init__(self, ground: Ground, data_dir: Path, *, are_copies: bool) -> None:
        """It blocks. Folders `are_copies` if the checkpoints are kept outside the data folder."""
        self.are_copies = are_copies
        self._ground = ground
        self._workspaces = data_dir / "workspaces"
        self._stores = data_dir / ("checkpoint-cache" if are_copies else "checkpoints")
        self._occupancies: WeakValueDictionary[Path, Occupancy] = WeakValueDictionary()
        for folder in (self._workspaces, self._stores):
            make_private_folder(folder)
        self.disk_id = _disk_id(data_dir / "disk.id") if are_copies else ""

    def of(self, session: SessionRecord) -> Place:
        return self.at(session.owner_pk, session.id, session.project_dir)

    def at(self, owner_pk: int, session_id: UUID, project_dir: str | None = None) -> Place:
        root = Path(project_dir) if project_dir else self.own_folder(session_id)
        occupancy, store = self._occupancies.setdefault(root, Occupancy()), self.checkpoints(owner_pk)
        parts = (
            session_id,
            owner_pk,
            root,
            bool(project_dir),
            store,
            occupancy,
            self._ground.locks,
            self.disk_id,
        )
        return Copy(*parts, self._ground.database) if self.are_copies else Place(*parts)

    def own_folder(self, session_id: UUID) -> Path:
        return self._workspaces / str(session_id)

    def checkpoints(self, owner_pk: int) -> Checkpoints:
        mirror = Mirror(self._ground.depot, objects_of(owner_pk)) if self.are_copies else None
        return Checkpoints(self._stores / str(owner_pk), mirror)

    # The rest block.

    def sessions_with_folders(self) -> list[UUID]:
        return _sessions_in(self._workspaces)

    def owners_with_checkpoints(self) -> set[int]:
        """On this machine."""
        return {int(folder.name) for folder in self._stores.iterdir() if folder.name.isdecimal()}


async def orphans_in(parent: Path, database: Database) -> list[UUID]:
    """The sessions that are gone, and still have a folder there."""
    found = await on_disk(_sessions_in, parent)
    batches = [
        found[start : start + _SESSIONS_PER_READ] for start in range(0, len(found), _SESSIONS_PER_READ)
    ]
    return [each for batch in batches for each in await database.read(possessions.unknown_sessions, batch)]


def _sessions_in(parent: Path) -> list[UUID]:
    """Those that have a folder there. It blocks."""
    found = []
    for folder in parent.glob("*"):
        with suppress(ValueError):
            found.append(UUID(folder.name))
    return found


def objects_of(owner_pk: int) -> str:
    """Their prefix in the depot."""
    return f"checkpoints/{owner_pk}/objects"


def _disk_id(path: Path) -> str:
    if not (path.exists() and path.read_text()):
        path.touch(mode=0o600)
        path.write_text(uuid4().hex)
    return path.read_text()
