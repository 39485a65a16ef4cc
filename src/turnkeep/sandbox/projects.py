"""Project folders: the only folders of the host that a session may work in."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from turnkeep.domain.errors import ForbiddenError, InvalidError, NotFoundError, SetupError
from turnkeep.domain.identity import Caller
from turnkeep.domain.workspaces import Project
from turnkeep.store import files
from turnkeep.store.database import Database


class Projects:
    def __init__(self, database: Database, data_dir: Path, for_everyone: Sequence[Path]) -> None:
        """This looks at the folders, so it blocks."""
        self._database = database
        self._data_dir = data_dir.resolve()
        self.on_withdraw: list[Callable[[Caller, Path], Awaitable[None]]] = []
        try:
            self._shared = {str(name): self._usable(name) for name in for_everyone}
        except InvalidError as error:
            raise SetupError(f"A folder in `projects` cannot be used. {error.message}") from None

    async def all(self, caller: Caller) -> list[Project]:
        own = await self._database.read(files.own_projects, caller.user_pk)
        shared = set(self._shared.values())
        return [Project(path=path, shared=path in shared) for path in sorted(shared.union(own))]

    async def approve(self, caller: Caller, folder: str) -> Project:
        """For the operator's own sessions. Only the settings open a folder to everyone."""
        caller.require_operator("approve a project folder")
        path = await asyncio.to_thread(self._usable, Path(folder))
        await self._database.write(files.add_project, caller, path)
        return Project(path=path, shared=path in self._shared.values())

    async def withdraw(self, caller: Caller, folder: str) -> None:
        if not await self._database.write(files.remove_project, caller, str(Path(folder))):
            raise NotFoundError("project", folder)
        for end in self.on_withdraw:
            await end(caller, Path(folder))

    async def find(self, caller: Caller, folder: str) -> str:
        """The name is compared as it is written. Following it would let a link decide what is approved."""
        name = str(Path(folder))
        path = self._shared.get(name, name)
        if path not in {project.path for project in await self.all(caller)}:
            message = (
                f"{folder} is not an approved project folder. An operator has to approve exactly this one."
            )
            raise ForbiddenError("project_not_approved", message)
        if await asyncio.to_thread(self._usable, Path(path)) != path:
            raise ForbiddenError(
                "project_not_approved", f"{folder} now leads to another folder than was approved."
            )
        return path

    def _usable(self, folder: Path) -> str:
        try:
            real = folder.resolve(strict=True)
        except (OSError, RuntimeError):
            real = None
        if real is None or not folder.is_absolute() or not real.is_dir():
            raise InvalidError("invalid_project", f"{folder} is not the full path of a folder on the server.")
        if (
            real.is_relative_to(self._data_dir)
            or self._data_dir.is_relative_to(real)
            or Path.home().is_relative_to(real)
        ):
            raise InvalidError(
                "invalid_project",
                f"{folder} overlaps Turnkeep's data or is a home folder. Choose a narrower one.",
            )
        return str(real)
