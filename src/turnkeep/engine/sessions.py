"""What callers do with sessions."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID, uuid4, uuid5

from turnkeep.domain import clock
from turnkeep.domain.errors import NotFoundError
from turnkeep.domain.identity import Caller
from turnkeep.domain.outside import State
from turnkeep.domain.sessions import MAX_TITLE_CHARACTERS, NewSession, Session, SessionChanges, SessionFilter
from turnkeep.domain.workspaces import FileChange
from turnkeep.engine import branches, erasure
from turnkeep.engine.agents import check_model, check_variables, default_agent, setup_for
from turnkeep.engine.feed import Feed
from turnkeep.engine.files import Files, Mover
from turnkeep.engine.hooks import Hooks, Subject
from turnkeep.engine.retries import Retry
from turnkeep.engine.streams import Stream
from turnkeep.models.catalog import Models
from turnkeep.store import accounts, receipts, sessions, tree, turns
from turnkeep.store import journal as journals
from turnkeep.store.database import Database
from turnkeep.store.journal import Journal
from turnkeep.store.receipts import Idempotency
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction

# Other writes get their turn between two batches.
_DELETED_PER_WRITE = 50
_KEYED = UUID("6f1d3a52-0c0b-4f0e-9a57-2b1f6d7c8e41")
_INHERITED = (
    "source",
    "folder",
    "agent",
    "model",
    "reasoning_effort",
    "variables",
    "context",
    "scope",
    "plans",
    "has_attachments",
    "cursor",
    "ordinal",
)


class Moved(NamedTuple):
    session: Session
    files: Sequence[FileChange]


class Sessions:
    def __init__(self, database: Database, feed: Feed, models: Models, hooks: Hooks, files: Files) -> None:
        self._files = files
        self._database = database
        self._feed = feed
        self._models = models
        self._hooks = hooks

    async def create(
        self, caller: Caller, new: NewSession, key: str | None = None, *, transient: bool = False
    ) -> Session:
        """The same `key` gives the same session, for as long as that exists.

        A `transient` one is for a single request. It is in no list, and its maker has to `discard` it.
        """
        session_id = uuid4() if key is None else keyed_id(caller, key)
        # A retry is owed its session, whatever a hook would say now.
        if key is not None and self._hooks.exist("session_start"):
            with suppress(NotFoundError):
                return await self.get(caller, session_id)

        check_model(self._models, caller, new.model)
        if new.project_dir is not None:
            caller.require_no_end_user("work in a folder of the server")
        project_dir = (
            await self._files.project(caller, new.project_dir) if new.project_dir is not None else None
        )
        title = await self.admit(caller, session_id, new.title)
        return await self._database.write(
            partial(create, transient=transient) if key is None else _create_once,
            caller,
            session_id,
            new.model_copy(update={"title": title, "project_dir": project_dir}),
        )

    async def fork(
        self,
        caller: Caller,
        source_id: UUID,
        turn: UUID | int | None,
        *,
        before: bool,
        title: str | None,
        transient: bool = False,
        source: str | None = None,
        key: str | None = None,
    ) -> Session:
        """Copy a pointer. With no `turn`, the fork gets every turn that has ended.

        The same `key` gives the same fork for as long as that exists, whatever has become of its source.
        """
        session_id = uuid4() if key is None else uuid5(keyed_id(caller, key), str(source_id))
        # The fork keeps the receipt. It goes by the fork's id, so that no key of a send there can meet it.
        receipt = Retry(key and f"fork {session_id}").of(caller, repr((turn, before, title)))
        if receipt and (made := await self._database.read(_forked, caller, session_id, receipt)):
            return made

        if self._hooks.exist("session_start"):
            await self.get(caller, source_id)
        title = await self.admit(caller, session_id, title)
        own = {"transient": transient} | ({"source": source} if source else {})
        return await self._files.moving(
            caller,
            source_id,
            lambda mover: self._database.write(
                _fork, caller, source_id, session_id, turn, before, title, own, receipt, mover
            ),
        )

    async def admit(self, caller: Caller, session_id: UUID, title: str | None) -> str | None:
        """Ask the hooks whether a session may start, and with which title."""
        title = await self._hooks.run("session_start", Subject(caller.user_pk, session_id), title or "")
        return title[:MAX_TITLE_CHARACTERS] or None

    async def get(self, caller: Caller, session_id: UUID) -> Session:
        return (await self._database.read(sessions.get, caller, session_id)).view()

    async def state(self, caller: Caller, session_id: UUID) -> State | None:
        return await self._database.read(_state, caller, session_id)

    async def update(self, caller: Caller, session_id: UUID, changes: SessionChanges) -> Session:
        check_model(self._models, caller, changes.model)
        return await self._database.write(_update, caller, session_id, changes)

    async def rewind(self, caller: Caller, session_id: UUID, turn: UUID | int, *, before: bool) -> Moved:
        return await self._move(caller, session_id, partial(branches.rewind, name=turn, before=before))

    async def undo(self, caller: Caller, session_id: UUID) -> Moved:
        return await self._move(caller, session_id, branches.undo)

    async def redo(self, caller: Caller, session_id: UUID) -> Moved:
        return await self._move(caller, session_id, branches.redo)

    async def clear(self, caller: Caller, session_id: UUID) -> Moved:
        return await self._move(caller, session_id, branches.clear)

    async def delete(self, caller: Caller, session_ids: Collection[UUID]) -> int:
        """Delete all of these sessions, or none."""
        if self._hooks.exist("session_end"):
            await self._release(caller, [await self.get(caller, each) for each in dict.fromkeys(session_ids)])
        return await self._erase(caller, session_ids, strict=True)

    async def erase_history(self, caller: Caller, session_id: UUID) -> None:
        """Erase all that a deletion would, but keep the session's id and settings. A hook may refuse either."""
        await self._release(caller, [await self.get(caller, session_id)])
        await self._database.write(erasure.erase_history, caller, session_id)
        await self._files.wipe(caller, session_id)

    async def discard(self, caller: Caller, session_id: UUID) -> None:
        """Erase a session that was made for one request. No hook can keep it, and no cancellation."""
        await asyncio.shield(self._erase(caller, [session_id], strict=False))

    async def discard_leftovers(self, before: int | None = None) -> None:
        """All of them at a start, before any turn is taken up; or in a cluster, those last used `before`."""
        for owner, session_id in await self._database.read(sessions.transient, before):
            await self.discard(owner, session_id)

    async def delete_all(self, caller: Caller) -> int:
        deleted = 0
        while True:
            batch, _ = await self._database.read(
                sessions.recent, caller, SessionFilter(), limit=_DELETED_PER_WRITE, offset=0
            )
            await self._release(caller, [each.view() for each in batch])
            deleted += await self._erase(caller, [each.id for each in batch], strict=False)
            if len(batch) < _DELETED_PER_WRITE:
                return deleted

    async def follow(self, caller: Caller, session_id: UUID, *, after: int) -> Stream:
        stream = Stream(self._database, self._feed, caller, session_id)
        await stream.open(None, after=after)
        return stream

    async def _move(self, caller: Caller, session_id: UUID, move: Callable[[Journal, Mover], None]) -> Moved:
        return await self._files.moving(
            caller, session_id, lambda mover: self._database.write(_move, caller, session_id, move, mover)
        )

    async def _erase(self, caller: Caller, session_ids: Collection[UUID], *, strict: bool) -> int:
        deleted = await self._database.write(erasure.delete, caller, session_ids, strict=strict)
        await self._files.erase(caller, deleted)
        return len(deleted)

    async def _release(self, caller: Caller, ending: Sequence[Session]) -> None:
        for session in ending:
            await self._hooks.run("session_end", Subject(caller.user_pk, session.id), session.title or "")


def keyed_id(caller: Caller, key: str) -> UUID:
    return uuid5(_KEYED, f"{caller.user_pk}:{key}")


def create(
    transaction: Transaction, caller: Caller, session_id: UUID, new: NewSession, *, transient: bool = False
) -> Session:
    fields = new.model_dump() | ({} if "agent" in new.model_fields_set else {"agent": None})
    session = SessionRecord.new(caller, session_id, transient=transient, **_columns(caller, fields))
    check_variables(transaction, session)
    sessions.add(transaction, session)
    return session.view()


def _create_once(transaction: Transaction, caller: Caller, session_id: UUID, new: NewSession) -> Session:
    accounts.lock_user(transaction, caller)
    with suppress(NotFoundError):
        return sessions.get(transaction, caller, session_id).view()
    return create(transaction, caller, session_id, new)


def _state(transaction: Transaction, caller: Caller, session_id: UUID) -> State | None:
    session = sessions.get(transaction, caller, session_id)
    return turns.state(transaction, session, tree.head(transaction, session))


def _columns(caller: Caller, fields: dict[str, Any]) -> dict[str, Any]:
    if "title" in fields:
        title = fields["title"] if fields["title"] and fields["title"].strip() else None
        fields |= {"title": title, "title_state": "given" if title else None}
    if "agent" in fields:
        fields["agent"] = fields["agent"] or default_agent(caller)
    return fields


def _update(transaction: Transaction, caller: Caller, session_id: UUID, changes: SessionChanges) -> Session:
    with journals.for_caller(transaction, caller, session_id) as journal:
        values = _columns(caller, changes.model_dump(exclude_unset=True))
        # Pinning is not a use of the session, so unpinning puts it back where it was.
        used_at = clock.now() if values.keys() - {"pinned"} else journal.session.updated_at
        sessions.change(transaction, journal.session, updated_at=used_at, **values)

        if "variables" in values:
            check_variables(transaction, journal.session)
        elif "agent" in values:
            setup_for(transaction, journal.session)
        return journal.record_session()


def _move(
    transaction: Transaction,
    caller: Caller,
    session_id: UUID,
    move: Callable[[Journal, Mover], None],
    mover: Mover,
) -> Moved:
    with journals.for_caller(transaction, caller, session_id) as journal:
        move(journal, mover)
    return Moved(journal.session.view(), mover.changes)


def _forked(
    transaction: Transaction, caller: Caller, session_id: UUID, receipt: Idempotency
) -> Session | None:
    """What an earlier try has made. It raises if that try asked for something else."""
    with suppress(NotFoundError):
        fork = sessions.get(transaction, caller, session_id)
        receipts.find(transaction, fork, receipt)
        return fork.view()
    return None


def _fork(
    transaction: Transaction,
    caller: Caller,
    source_id: UUID,
    session_id: UUID,
    name: UUID | int | None,
    before: bool,
    title: str | None,
    own: Mapping[str, object],
    receipt: Idempotency | None,
    mover: Mover,
) -> Session:
    # The lock keeps a deletion of the source from erasing the turns before the fork holds them.
    source = sessions.get(transaction, caller, source_id, lock=True)
    if receipt and (made := _forked(transaction, caller, session_id, receipt)):
        return made

    if name is not None:
        turn = branches.started_turn(transaction, source, name)
        point = branches.point_at(source, turn, before=before)
    elif head := tree.head(transaction, source):
        point = branches.point_at(source, head, before=head.ended_at is None)
    else:
        point = branches.here(source)

    fields = {name: getattr(source, name) for name in _INHERITED} | _columns(caller, {"title": title, **own})
    # An automatic title tells of the source's history, so a fork that has none of it starts without.
    if not title and (point.head_pk or source.title_state == "given"):
        fields |= {"title": source.title, "title_state": source.title_state}

    fork = SessionRecord.new(
        caller, session_id, **fields, **point._asdict(), base_pk=point.head_pk, description=source.description
    )
    fork.last_turn = turns.get(transaction, source, point.head_pk).ordinal if point.head_pk else 0
    fork.restore = mover.copy(source, point.step_pk)
    sessions.add(transaction, fork)
    receipts.keep(transaction, fork, receipt, {})
    return fork.view()
