"""Has DBOS place each attempt on some node. This is all that Turnkeep knows of DBOS.

The queue only says who is to try. Whether an attempt is still good is for the session's fence to say, so a
workflow that runs twice, or late, does no harm.
"""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import astuple
from uuid import UUID

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, error

from turnkeep.store.backends import FROZEN_SECONDS, Postgres
from turnkeep.store.transaction import Attempt, Transaction

_NAME = "turnkeep"
_SCHEMA = "turnkeep_dbos"
_QUEUE = "turns"
_WORKFLOW = "attempt"
# Left to itself, DBOS takes a hash of the code, and a new release would never run what an old one had queued.
_VERSION = "1"
_DELETED_AT_ONCE = 1000

Carry = Callable[[Attempt], Coroutine[None, None, None]]


class Placement:
    """DBOS is one to a process, and so is this. Its plain methods block, apart from `wake`."""

    def __init__(self, node_id: UUID, backend: Postgres) -> None:
        self._node_id = node_id
        self._backend = backend
        self._url = backend.url.render_as_string(hide_password=False)
        self._is_running = False
        # With a handler of its own in place, DBOS adds none, and its lines go to the server's log.
        logging.getLogger("dbos").addHandler(logging.NullHandler())
        logging.getLogger("dbos").setLevel(logging.WARNING)
        logging.getLogger("dbos").addFilter(_is_worth_logging)

        with backend.migrating():
            DBOS.migrate(self._url, schema=_SCHEMA)
        self._client = DBOSClient(
            system_database_engine=backend.engine,
            dbos_system_schema=_SCHEMA,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_NAME,
            lazy=True,
        )

    def enqueue(self, transaction: Transaction, attempt: Attempt) -> None:
        """As part of the write that begins the attempt."""
        self._client.enqueue_in_transaction(
            transaction.connection,
            {"workflow_name": _WORKFLOW, "queue_name": _QUEUE, "app_version": _VERSION},
            *map(str, astuple(attempt)),
        )

    def start(self, carry: Carry, loop: asyncio.AbstractEventLoop) -> None:
        """On a thread, or else DBOS would take over the event loop's own threads."""

        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        async def attempt(owner_pk: str, session_pk: str, session_id: str, turn_pk: str, fence: str) -> None:
            work = carry(Attempt(int(owner_pk), int(session_pk), UUID(session_id), int(turn_pk), int(fence)))
            # A turn is no part of the workflow, so it does not inherit its context.
            await asyncio.wrap_future(contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop))

        DBOS(
            config={
                "name": _NAME,
                "system_database_url": self._url,
                "dbos_system_schema": _SCHEMA,
                "application_version": _VERSION,
                "executor_id": str(self._node_id),
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 4,
                "sys_db_idle_transaction_timeout_sec": FROZEN_SECONDS,
                "run_migrations": False,
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        DBOS.launch()
        self._is_running = True
        DBOS.register_queue(_QUEUE)

    def stop(self) -> None:
        self._is_running = False
        # It would complain of each workflow that is cut short, though their turns are handed on.
        logging.getLogger("dbos").setLevel(logging.CRITICAL)
        DBOS.destroy(destroy_registry=True)

    def wake(self) -> None:
        """Without this, a start waits for the next poll, up to a second."""
        if self._is_running:
            DBOS.wake_queue(_QUEUE)

    def recover(self, node_ids: Sequence[UUID]) -> None:
        if self._is_running:
            DBOS.recover_workflows([*map(str, node_ids)])
            self.wake()

    def holders(self) -> set[UUID]:
        """The nodes that have taken a workflow from the queue, and not ended it."""
        begun = self._client.list_workflows(status="PENDING", load_input=False, load_output=False)
        return {UUID(each.executor_id) for each in begun}

    def tidy(self) -> None:
        """DBOS keeps every workflow that has ended."""
        # By the client, which outlasts a `stop` that comes meanwhile.
        while ended := self._client.list_workflows(
            status=["SUCCESS", "ERROR", "CANCELLED"],
            limit=_DELETED_AT_ONCE,
            load_input=False,
            load_output=False,
        ):
            self._client.delete_workflows([each.workflow_id for each in ended])


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A node that thaws may find that others have finished its workflow, and tidied it away."""
    return not (record.exc_info and isinstance(record.exc_info[1], error.DBOSNonExistentWorkflowError))
