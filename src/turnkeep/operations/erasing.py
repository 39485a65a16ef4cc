"""Erases one user. The account goes last, so that whatever cuts this short, the same call finishes it."""

import asyncio
import errno
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from sqlalchemy.exc import IntegrityError

from turnkeep.domain.errors import ForbiddenError, UnavailableError
from turnkeep.domain.identity import Caller, outranks
from turnkeep.engine import erasure
from turnkeep.knowledge.ingestion.storeroom import Storeroom
from turnkeep.sandbox.place import remove_folder
from turnkeep.sandbox.places import orphans_in
from turnkeep.sandbox.waiting import uninterrupted
from turnkeep.sandbox.workspaces import Workspaces
from turnkeep.store import accounts, audit, inventory, possessions
from turnkeep.store.accounts import UserRecord
from turnkeep.store.database import Database
from turnkeep.store.depots import Depot
from turnkeep.store.schema import users
from turnkeep.store.transaction import Transaction

_SESSIONS_PER_WRITE = 50
_ROWS_PER_WRITE = 500
_TRIES = 3
_TIDY_SECONDS = 60
# The folders of the data folder that have one inside for each user.
_BY_OWNER = ("checkpoints", "checkpoint-cache", "skills")
_BY_SESSION = ("workspaces", "desktops")


@dataclass(frozen=True, slots=True)
class Eraser:
    database: Database
    depot: Depot
    workspaces: Workspaces
    storeroom: Storeroom
    data_dir: Path

    async def erase(self, caller: Caller, user_id: UUID) -> None:
        # Whoever erases themselves loses their key, and with it their request.
        await uninterrupted(self._erase(caller, user_id))

    async def follow_others(self) -> None:
        """For ever: rid this node's disk of the users whom other nodes have erased."""
        while True:
            with suppress(UnavailableError, OSError):
                found = await asyncio.to_thread(self._owners_on_disk)
                for owner_pk in found - set(await self.database.read(inventory.owners)) if found else ():
                    for folder in self._folders_of(owner_pk):
                        await asyncio.to_thread(remove_folder, folder)
            await asyncio.sleep(_TIDY_SECONDS)

    async def _erase(self, caller: Caller, user_id: UUID) -> None:
        user = await self.database.write(_begin, caller, user_id)
        for _ in range(_TRIES):
            try:
                for end_user in await self.database.read(possessions.end_users, user.caller):
                    await self._empty(caller, end_user)
                    await self.database.write(possessions.remove_user, end_user)
                await self._empty(caller, user.caller)
                await self.database.write(_finish, caller, user)
            except IntegrityError:
                # A request that had been let in before has stored something since.
                continue
            except OSError as error:
                raise _unfinished(f"their files cannot be erased: {error.strerror}") from None
            return
        raise _unfinished("something keeps writing in their name")

    async def _empty(self, caller: Caller, user: Caller) -> None:
        database = self.database
        await database.write(possessions.shut_out, user)
        while ids := await database.read(possessions.some_sessions, user, _SESSIONS_PER_WRITE):
            await database.write(erasure.delete, user, ids, strict=False)
            await self.workspaces.erase(user, ids)

        await database.write(possessions.discard_knowledge, user)
        await self.storeroom.sweep()
        await database.write(possessions.forget_mcp_servers, user)
        # Or an admin could refill their tenant's budget by making users and erasing them.
        if caller.role != "operator":
            await database.write(possessions.pass_on_spending, user, caller)
        for table in possessions.OWNED:
            while rows := await database.read(possessions.some_rows, table, user, _ROWS_PER_WRITE):
                await database.write(possessions.remove_rows, table, rows)

        # An earlier try may have deleted a session and not its folder, which no longer says whose it was.
        orphans = [
            parent / str(session_id)
            for parent in (self.data_dir / name for name in _BY_SESSION)
            for session_id in await orphans_in(parent, database)
        ]
        await asyncio.to_thread(self._remove_stored, user.user_pk, orphans)

    # The rest block.

    def _remove_stored(self, owner_pk: int, orphans: list[Path]) -> None:
        """All that can go does, even if something stays."""
        self.depot.remove(self.depot.under(f"checkpoints/{owner_pk}"))
        stuck = [each for each in (*orphans, *self._folders_of(owner_pk)) if not remove_folder(each)]
        if stuck:
            raise OSError(errno.EIO, "a folder cannot be removed, which the server's log names")

    def _folders_of(self, owner_pk: int) -> list[Path]:
        return [self.data_dir / name / str(owner_pk) for name in _BY_OWNER]

    def _owners_on_disk(self) -> set[int]:
        names = (each.name for name in _BY_OWNER for each in self.data_dir.glob(f"{name}/*"))
        return {int(name) for name in names if name.isdecimal()}


def _begin(transaction: Transaction, caller: Caller, user_id: UUID) -> UserRecord:
    user = accounts.managed(transaction, caller, user_id)
    if user.is_owner:
        raise ForbiddenError("owner_stays", "The owner cannot be erased.")
    if not outranks(caller.role, user.role):
        caller.require_operator("erase an admin or an operator")

    possessions.shut_out(transaction, user.caller)
    return user


def _finish(transaction: Transaction, caller: Caller, user: UserRecord) -> None:
    accounts.lock_user(transaction, user.caller)
    # Another call may have been quicker.
    if accounts.find(transaction, users.c.pk == user.pk):
        audit.record(transaction, caller, "user.erased", user.tenant_pk, user.id)
        possessions.remove_user(transaction, user.caller)


def _unfinished(cause: str) -> UnavailableError:
    return UnavailableError(
        "erasure_unfinished", f"The user is shut out but not yet erased, as {cause}. Send this again."
    )
