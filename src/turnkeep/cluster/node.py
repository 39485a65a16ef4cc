"""Makes this server a node, and takes it out again in the order that hands its work on at once."""

import asyncio
import hashlib
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar
from uuid import UUID, uuid4

from sqlalchemy.exc import DBAPIError

from turnkeep.cluster.dispatch import NodeDispatcher
from turnkeep.cluster.hints import Hints
from turnkeep.cluster.locks import ClusterLocks
from turnkeep.cluster.membership import Membership
from turnkeep.cluster.news import Exchange, Follower
from turnkeep.cluster.placement import Placement
from turnkeep.domain import clock
from turnkeep.domain.errors import UnavailableError
from turnkeep.domain.version import VERSION
from turnkeep.engine.loops import keep_going
from turnkeep.engine.sessions import Sessions
from turnkeep.sandbox.waiting import end_tasks
from turnkeep.settings import Settings
from turnkeep.store import nodes
from turnkeep.store.backends import Postgres
from turnkeep.store.database import Database
from turnkeep.store.journal import Change
from turnkeep.store.nodes import NodeRecord
from turnkeep.store.transaction import Attempt, Transaction

Result = TypeVar("Result")

_TIDY_SECONDS = 60
# A session that was made for one request is left by a node that dies. No request lasts this long.
_LEFTOVER_SECONDS = 3600
_LEAVING_SECONDS = 1
_OWN_SETTINGS = {
    "data_dir",
    "cache_dir",
    "host",
    "port",
    "grpc_port",
    "metrics_port",
    "log_format",
    "log_level",
}

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Node:
    database: Database
    peers: Hints
    locks: ClusterLocks
    placement: Placement
    membership: Membership

    @asynccontextmanager
    async def dispatching(
        self, advance: Callable[[Attempt], Awaitable[None]], sessions: Sessions, followers: Sequence[Follower]
    ) -> AsyncIterator[None]:
        dispatcher = NodeDispatcher(self.membership.node.id, self.database, advance)
        news = Exchange(self.database, self.peers, [dispatcher, *followers])
        async with dispatcher.running(), _running(news.look):
            await asyncio.to_thread(self.placement.start, dispatcher.carry, asyncio.get_running_loop())
            try:
                async with _running(partial(self.locks.lead, "tidying", partial(self._tidy, sessions))):
                    yield
            finally:
                # First, or this node would take back the turns that it hands on.
                await asyncio.to_thread(self.placement.stop)

    def adopt(self, settings: Settings) -> None:
        self.membership.node = replace(self.membership.node, settings_mark=_settings_mark(settings))

    def before_commit(self, transaction: Transaction) -> None:
        nodes.pin(transaction, self.membership.node.id)
        for change in transaction.changes:
            if change.begun:
                self.placement.enqueue(transaction, change.begun)

    def on_change(self, change: Change) -> None:
        if change.begun:
            self.placement.wake()
            self.peers.tell("turns")

    async def _tidy(self, sessions: Sessions) -> None:
        while True:
            await sessions.discard_leftovers(clock.now() - _LEFTOVER_SECONDS * clock.SECOND)
            await _patiently(self.placement.tidy)
            await self._recover_the_forgotten()
            await asyncio.sleep(_TIDY_SECONDS)

    async def _recover_the_forgotten(self) -> None:
        """Nobody may have heard that a node left, as when it was the last. Its workflows would never end."""
        # In this order, since a node joins before it takes any.
        holders = await _patiently(self.placement.holders)
        if holders and (gone := holders - await self.database.read(nodes.members)):
            await _patiently(partial(self.placement.recover, list(gone)))


@asynccontextmanager
async def open_node(settings: Settings, database: Database) -> AsyncIterator[Node]:
    assert settings.database_url
    node_id, backend = uuid4(), Postgres(settings.database_url.get_secret_value(), is_node=True)
    backend.writers = 2
    aside, threads = Database(backend, asyncio.get_running_loop()), ExitStack()

    async with AsyncExitStack() as stack:
        stack.push_async_callback(asyncio.to_thread, threads.close)
        await asyncio.to_thread(threads.enter_context, aside.working())
        placement = await asyncio.to_thread(Placement, node_id, backend)

        def recover(node_ids: Sequence[UUID]) -> None:
            """Apart, since DBOS waits out an outage, and the heart has to go on beating."""
            stack.callback(asyncio.create_task(_patiently(lambda: placement.recover(node_ids))).cancel)

        peers = Hints(node_id, backend, aside)
        locks = ClusterLocks(node_id, database, peers)
        record = NodeRecord(
            node_id,
            f"{socket.gethostname()}:{settings.port}",
            VERSION,
            _key_mark(settings),
            _settings_mark(settings),
            {},
        )
        membership = Membership(record, aside, peers, locks, recover)
        node = Node(database, peers, locks, placement, membership)

        await membership.join()
        database.before_commit = node.before_commit
        database.listen(node.on_change)
        peers.listen("turns", lambda _: placement.wake())
        try:
            async with _running(membership.run, peers.send, peers.receive, locks.run):
                yield node
        finally:
            with suppress(UnavailableError, TimeoutError):
                await asyncio.wait_for(membership.leave(), _LEAVING_SECONDS)


@asynccontextmanager
async def _running(*work: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(keep_going("The cluster's upkeep", each)) for each in work]
    try:
        yield
    finally:
        await end_tasks(*tasks)


async def _patiently(work: Callable[[], Result]) -> Result | None:
    """What DBOS fails to do here is done by a later round, or by the dispatchers' sweeps."""
    try:
        return await asyncio.to_thread(work)
    except DBAPIError as error:
        logger.warning("The database is unavailable: %s", error.orig)
        return None


def _key_mark(settings: Settings) -> str:
    """Too short to help anyone who has the database to find a key."""
    keys = [each.get_secret_value() for each in (settings.secret_key, settings.owner_key) if each]
    return hashlib.sha256(repr(keys).encode()).hexdigest()[:4]


def _settings_mark(settings: Settings) -> str:
    """Secrets are masked in it."""
    return hashlib.sha256(settings.model_dump_json(exclude=_OWN_SETTINGS).encode()).hexdigest()[:12]
