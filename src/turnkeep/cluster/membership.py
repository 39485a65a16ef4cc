"""A node's heartbeat. It gives up nodes that are silent, and brings this one back if it was given up itself."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from turnkeep.cluster.hints import Hints
from turnkeep.cluster.locks import ClusterLocks
from turnkeep.domain.errors import SetupError, UnavailableError
from turnkeep.store import nodes
from turnkeep.store.database import Database
from turnkeep.store.nodes import NodeRecord
from turnkeep.store.transaction import Transaction

_BEAT_SECONDS = 1
_LONGEST_GAP_SECONDS = 3

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Membership:
    node: NodeRecord
    aside: Database
    """Connections of its own, so that a busy node is not taken for a dead one."""
    hints: Hints
    locks: ClusterLocks
    recover: Callable[[Sequence[UUID]], None]
    """Hands on the turns of nodes that were given up."""

    async def join(self) -> None:
        self.hints.listen("left", lambda node_id: self.recover([UUID(node_id)]))
        self.hints.others = await self.aside.write(_join, self.node)
        if any(other.settings_mark != self.node.settings_mark for other in self.hints.others):
            logger.warning("This node's settings differ from another's. They should be the same on all.")

    async def leave(self) -> None:
        await self.aside.write(nodes.remove, self.node.id)
        # It may have taken a turn from the queue just as it stopped.
        await self.hints.tell_now("left", str(self.node.id))

    async def run(self) -> None:
        # After an outage every node has been silent, so none judges the others until they have had time to speak.
        in_touch_since = last_beat = time.monotonic()
        while True:
            lapse = asyncio.get_running_loop().call_later(_LONGEST_GAP_SECONDS, self.locks.step_down)
            with suppress(UnavailableError):
                is_member = await self._beat()
                lapse.cancel()
                if time.monotonic() - last_beat > _LONGEST_GAP_SECONDS or not is_member:
                    in_touch_since = time.monotonic()
                last_beat = time.monotonic()
                if last_beat - in_touch_since >= nodes.SILENCE_SECONDS:
                    await self._give_up_the_silent()
            await asyncio.sleep(_BEAT_SECONDS)

    async def _beat(self) -> bool:
        node = replace(self.node, report=self.hints.own_report())
        is_member, self.hints.others = await self.aside.write(_beat, node)
        # It can write nothing until it is back, and comes back only when nothing believes that it has a lock.
        if not is_member and self.locks.lose_all():
            logger.warning("The other nodes had given this one up. It joins them again.")
            await self.aside.write(nodes.add, node)
        return is_member

    async def _give_up_the_silent(self) -> None:
        if silent := await self.aside.write(nodes.remove_silent):
            logger.warning("Gave up %d silent node(s). Their turns go on elsewhere.", len(silent))
            self.recover(silent)


def _join(transaction: Transaction, node: NodeRecord) -> list[NodeRecord]:
    nodes.take_turns(transaction, "joining")
    others = nodes.heard_from(transaction)
    if any(other.key_mark != node.key_mark for other in others):
        raise SetupError(
            "The other nodes have another TURNKEEP_SECRET_KEY or TURNKEEP_OWNER_KEY. Use theirs."
        )
    nodes.add(transaction, node)
    return others


def _beat(transaction: Transaction, node: NodeRecord) -> tuple[bool, list[NodeRecord]]:
    is_member = nodes.beat(transaction, node)
    return is_member, [each for each in nodes.heard_from(transaction) if each.id != node.id]
