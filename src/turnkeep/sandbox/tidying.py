"""Erases the folders and checkpoints that nothing names any more, on this machine and in the depot."""

import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from uuid import UUID

from turnkeep.domain.errors import NotFoundError, TurnkeepError
from turnkeep.sandbox.place import on_disk, remove_folder, store_lock
from turnkeep.sandbox.places import Places, objects_of
from turnkeep.store import bell, copies, files
from turnkeep.store.ground import Ground
from turnkeep.store.journal import Change

_ROUND_SECONDS = 600

logger = logging.getLogger(__name__)


class Tidier:
    def __init__(self, ground: Ground, places: Places) -> None:
        self.on_erase: list[Callable[[UUID], Awaitable[None]]] = []
        """Each ends whatever else may still write to a folder that is being erased."""
        self._database, self._depot, self._locks, self._peers = ground
        self._places = places
        self._hinted_sessions: set[str] = set()
        self._hinted_owners: set[str] = set()
        self._bell = bell.Bell()
        self._without_files: set[UUID] = set()
        self._peers.listen("folder erased", partial(self._on_hint, self._hinted_sessions))
        self._peers.listen("checkpoints erased", partial(self._on_hint, self._hinted_owners))
        if places.are_copies:
            self._database.listen(self._on_change)

    async def erase(self, owner_pk: int, session_ids: Collection[UUID]) -> None:
        bare = self._without_files.intersection(session_ids)
        self._without_files -= bare
        with logged():
            for session_id in session_ids:
                self.announce(session_id)
                if session_id in bare and not await on_disk(self._places.own_folder(session_id).exists):
                    continue
                await self.end_others(session_id)
                place = self._places.at(owner_pk, session_id)
                # Another deletion's sweep would fail on a cache that vanishes under it.
                async with place.occupied(), place.storing(), place.occupancy.comparing:
                    await place.remove()
            if not bare.issuperset(session_ids):
                await self.sweep(owner_pk)

    def announce(self, session_id: UUID) -> None:
        self._peers.tell("folder erased", str(session_id))

    async def end_others(self, session_id: UUID) -> None:
        for end in self.on_erase:
            await end(session_id)

    async def sweep(self, owner_pk: int, *, depot_too: bool = True) -> None:
        depot_too &= self._places.are_copies
        if not depot_too and owner_pk not in await on_disk(self._places.owners_with_checkpoints):
            return

        async with self._locks.alone(store_lock(owner_pk)):
            # Listed first, so that a node which freezes here cannot take what is stored after it was given up.
            stored = await on_disk(self._depot.under, objects_of(owner_pk)) if depot_too else []
            trees, blobs = await self._database.read(files.reached, owner_pk)
            reached = await on_disk(self._places.checkpoints(owner_pk).sweep, trees, blobs)
            if unreached := [key for key in stored if key.rpartition("/")[2] not in reached]:
                await self._locks.confirm()
                await on_disk(self._depot.remove, unreached)
                self._peers.tell("checkpoints erased", str(owner_pk))

    async def tidy_all(self, *, depot_too: bool = True) -> None:
        with logged():
            for session_id in await on_disk(self._places.sessions_with_folders):
                await self._tidy_folder(session_id)
            for owner_pk in await on_disk(self._places.owners_with_checkpoints):
                await self.sweep(owner_pk, depot_too=depot_too)

    async def follow_others(self) -> None:
        """For ever: erase this machine's copies of what other nodes have erased, whether or not they say so."""
        while True:
            round_ends = time.monotonic() + _ROUND_SECONDS
            while time.monotonic() < round_ends:
                ring = self._bell.listen()
                await self._follow_hints()
                await bell.wait(ring, round_ends - time.monotonic())
            await self.tidy_all(depot_too=False)

    def _on_change(self, change: Change) -> None:
        """A sweep of the depot is dear, and most chats have no files."""
        session = change.session
        if change.erased and not (
            session.has_files or session.project_dir or session.base_pk or session.restore
        ):
            self._without_files.add(session.id)

    def _on_hint(self, hinted: set[str], detail: str) -> None:
        hinted.add(detail)
        self._bell.ring()

    async def _follow_hints(self) -> None:
        while self._hinted_sessions:
            session_id = UUID(self._hinted_sessions.pop())
            with logged():
                if await on_disk(self._places.own_folder(session_id).exists):
                    await self._tidy_folder(session_id)
                else:
                    await self.end_others(session_id)
        while self._hinted_owners:
            with logged():
                await self.sweep(int(self._hinted_owners.pop()), depot_too=False)

    async def _tidy_folder(self, session_id: UUID) -> None:
        try:
            standing = await self._database.read(copies.standing, session_id, self._places.disk_id)
        except NotFoundError:
            await self.end_others(session_id)
            await on_disk(remove_folder, self._places.own_folder(session_id))
            return

        if standing.is_void:
            await self.end_others(session_id)
        # A save erases a copy that is void, and gives a head to a folder from before there was a depot.
        if self._places.are_copies and standing.base is None:
            place = self._places.at(standing.owner_pk, session_id)
            with logged():
                async with place.storing():
                    await place.save()


@contextmanager
def logged() -> Iterator[None]:
    try:
        yield
    except TurnkeepError as error:
        logger.warning("Some files are left for the next start to tidy (%s).", error.code)
