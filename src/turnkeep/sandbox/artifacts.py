"""What callers do with artifacts."""

from typing import BinaryIO
from uuid import UUID

from turnkeep.domain.artifacts import Artifact, ArtifactFilter
from turnkeep.domain.identity import Caller
from turnkeep.domain.shapes import Page
from turnkeep.engine.finding import homes
from turnkeep.sandbox.places import Places, on_disk
from turnkeep.store import artifacts, sessions, tree
from turnkeep.store.artifacts import ArtifactRecord
from turnkeep.store.database import Database
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction


class Artifacts:
    def __init__(self, database: Database, places: Places) -> None:
        self._database = database
        self._places = places

    async def page(
        self,
        caller: Caller,
        wanted: ArtifactFilter,
        session_id: UUID | None = None,
        turn_id: UUID | None = None,
        *,
        limit: int,
        offset: int,
    ) -> Page[Artifact]:
        return await self._database.read(_page, caller, wanted, session_id, turn_id, limit, offset)

    async def get(self, caller: Caller, artifact_id: UUID) -> Artifact:
        artifact, session = await self._database.read(_find, caller, artifact_id)
        return artifact.view(session.id)

    async def open(self, caller: Caller, artifact_id: UUID) -> tuple[str, BinaryIO]:
        artifact = await self._database.read(artifacts.get, caller, artifact_id)
        return artifact.path, await on_disk(self._places.checkpoints(caller.user_pk).open, artifact.digest)

    async def delete(self, caller: Caller, artifact_id: UUID, *, all_versions: bool) -> None:
        await self._database.write(_delete, caller, artifact_id, all_versions)


def _page(
    transaction: Transaction,
    caller: Caller,
    wanted: ArtifactFilter,
    session_id: UUID | None,
    turn_id: UUID | None,
    limit: int,
    offset: int,
) -> Page[Artifact]:
    session = sessions.get(transaction, caller, session_id) if session_id else None
    turn = tree.find(transaction, session, turn_id) if session and turn_id else None
    found, total = artifacts.page(transaction, caller, wanted, session, turn, limit=limit, offset=offset)

    shown_in = (
        [session] * len(found)
        if session
        else homes(transaction, caller, [(each.session_pk, each.turn_pk) for each in found])
    )
    return Page[Artifact](
        items=[each.view(home.id) for each, home in zip(found, shown_in, strict=True)], total=total
    )


def _find(
    transaction: Transaction, caller: Caller, artifact_id: UUID
) -> tuple[ArtifactRecord, SessionRecord]:
    artifact = artifacts.get(transaction, caller, artifact_id)
    return artifact, homes(transaction, caller, [(artifact.session_pk, artifact.turn_pk)])[0]


def _delete(transaction: Transaction, caller: Caller, artifact_id: UUID, all_versions: bool) -> None:
    artifacts.remove(
        transaction, caller, artifacts.get(transaction, caller, artifact_id), all_versions=all_versions
    )
