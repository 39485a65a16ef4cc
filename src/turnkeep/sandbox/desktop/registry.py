"""The desktops of this server: one to a session, a few to a user, each with a folder that outlasts it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from uuid import UUID

from turnkeep.domain.errors import TooManyError, TurnkeepError, UnavailableError
from turnkeep.domain.identity import Caller
from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.durability import make_private_folder
from turnkeep.sandbox.desktop import parcels, reach, states, watching
from turnkeep.sandbox.desktop.desktop import Desktop
from turnkeep.sandbox.desktop.folder import MOUNT_POINT
from turnkeep.sandbox.desktop.installation import Absent, Installation
from turnkeep.sandbox.desktop.states import NotRunningError
from turnkeep.sandbox.isolation import Exit, Program, run
from turnkeep.sandbox.place import on_disk, remove_folder
from turnkeep.sandbox.places import orphans_in
from turnkeep.sandbox.proxy import Proxy
from turnkeep.sandbox.waiting import end_tasks
from turnkeep.settings import Settings
from turnkeep.store.database import Database
from turnkeep.store.journal import Change

# A desktop that was used more lately than this is not shut down to make room for another.
_RECENT_SECONDS = 60
_FAILURES_KEPT = 1000


@dataclass(slots=True)
class _Running:
    owner: Caller
    desktop: Desktop
    root: Path | None = None


class Registry:
    def __init__(
        self,
        settings: Settings,
        installation: Installation | Absent,
        database: Database,
        open_workspace: Callable[[Caller, UUID], Awaitable[Workspace]],
    ) -> None:
        self._settings = settings.desktop
        self._limits = settings.sandbox_limits
        self._folders = settings.data_dir / "desktops"
        self._installation = installation
        self._database = database
        self._open_workspace = open_workspace
        self._running: dict[UUID, _Running] = {}
        self._failures: dict[UUID, NotRunningError] = {}
        self._erasing = asyncio.Lock()
        self._closed = False
        if isinstance(installation, Installation):
            database.listen(self._on_change)

    async def find(self, session_id: UUID) -> Desktop:
        """The caller has been seen to own the session. Raises why its desktop does not run."""
        self._installed()
        if (running := self._running.get(session_id)) and not running.desktop.ending.done():
            return running.desktop
        if running and isinstance(ending := running.desktop.ending.result(), NotRunningError):
            raise ending
        if session_id in self._failures:
            raise self._failures[session_id].with_traceback(None)
        raise states.paused() if await on_disk(self._folder(session_id).exists) else states.not_started()

    async def start(self, owner: Caller, session_id: UUID) -> Desktop:
        """The session's desktop, which may not be ready yet."""
        installation = self._installed()
        # Each wait begins the checks again, so that two callers cannot both start one.
        while in_the_way := self._running.get(session_id) or self._crowding(owner):
            if in_the_way is self._running.get(session_id) and not in_the_way.desktop.ending.done():
                return in_the_way.desktop
            await in_the_way.desktop.end(states.paused())
        if self._closed:
            raise UnavailableError.shutting_down()

        launch = partial(self._launch, installation, owner, session_id)
        desktop = Desktop(self._folder(session_id), launch, self._settings.idle_seconds)
        self._running[session_id] = _Running(owner, desktop)
        self._failures.pop(session_id, None)
        desktop.life.add_done_callback(lambda _: self._on_end(session_id, desktop))
        return desktop

    async def erase(self, session_id: UUID) -> None:
        """End it, and forget its profile."""
        while running := self._running.get(session_id):
            await running.desktop.end(states.not_started())
        self._failures.pop(session_id, None)
        async with self._erasing:
            await on_disk(remove_folder, self._folder(session_id))

    async def end_in(self, caller: Caller, folder: Path) -> None:
        for each in list(self._running.values()):
            if (each.owner.user_pk, each.root) == (caller.user_pk, folder):
                await each.desktop.end(states.paused())

    async def tidy(self) -> None:
        """Erase the folders of sessions whose deletion a crash has cut short."""
        for session_id in await orphans_in(self._folders, self._database):
            await self.erase(session_id)

    async def close(self) -> None:
        self._closed = True
        ending = UnavailableError.shutting_down()
        await asyncio.gather(*(each.desktop.end(ending) for each in self._running.values()))

    def _installed(self) -> Installation:
        if isinstance(self._installation, Absent):
            raise NotRunningError(self._installation.state, self._installation.reason)
        return self._installation

    def _folder(self, session_id: UUID) -> Path:
        return self._folders / str(session_id)

    def _crowding(self, owner: Caller) -> _Running | None:
        """The one that has to go before this user can have another."""
        own = [each for each in self._running.values() if each.owner.user_pk == owner.user_pk]
        if len(own) < self._settings.per_user:
            return None

        for each in sorted(own, key=lambda each: -each.desktop.unused_seconds):
            is_needed = each.desktop.is_in_use or each.desktop.unused_seconds < _RECENT_SECONDS
            if each.desktop.ending.done() or not is_needed:
                return each
        raise TooManyError(
            "too_many_desktops",
            f"You may have {len(own)} browsers at once, and all are in use. Try again in a minute.",
            retry_after=_RECENT_SECONDS,
        )

    def _on_change(self, change: Change) -> None:
        if (running := self._running.get(change.session.id)) and watching.may_concern_a_desktop(change):
            running.desktop.bell.ring()

    def _on_end(self, session_id: UUID, desktop: Desktop) -> None:
        del self._running[session_id]
        ending = desktop.ending.result() if desktop.ending.done() else None
        if isinstance(ending, NotRunningError) and ending.state == "failed":
            self._failures[session_id] = ending
        if len(self._failures) > _FAILURES_KEPT:
            del self._failures[next(iter(self._failures))]

    async def _launch(
        self, installation: Installation, owner: Caller, session_id: UUID, desktop: Desktop, line: int
    ) -> Exit:
        # It is listed by now. So a deletion either ends it, or has come first and is found out here.
        workspace = await self._open_workspace(owner, session_id)
        self._running[session_id].root = workspace.root
        if desktop.granted is None:
            desktop.granted = workspace.grants.hosts
        # A start that follows a reset must not have its new profile erased under it.
        async with self._erasing:
            await on_disk(make_private_folder, desktop.folder)

        standing = partial(self._database.read, reach.standing, owner, session_id, self._settings.approvers)
        desktop.proxy = Proxy(partial(_hosts, desktop, standing), self._settings.local_hosts)
        program = Program(
            replace(workspace, grants=Grants()),
            installation.command,
            line,
            mounts=installation.mounts,
            writable={MOUNT_POINT: desktop.folder},
            proxy=desktop.proxy,
            only_reads=True,
        )
        profile = replace(program.workspace, is_project=False, root=desktop.folder)
        following = asyncio.create_task(watching.follow(desktop, standing))
        measuring = asyncio.create_task(watching.keep_small(desktop, profile, self._limits))
        saving = asyncio.create_task(parcels.keep_downloads(desktop, workspace, self._limits))
        try:
            return await run(installation.isolation, program)
        finally:
            await end_tasks(following, measuring, saving)


async def _hosts(desktop: Desktop, standing: Callable[[], Awaitable[reach.Standing]]) -> list[str]:
    try:
        return desktop.hosts((await standing()).approved)
    except TurnkeepError:
        return []
