"""What a client does from opening a session to leaving it, as the seed decides."""

import asyncio
import shutil
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from random import Random
from typing import TypeVar

from chaos.clients.client import Client, Scene
from chaos.clients.reading import MANNERS
from chaos.clients.wire import Wire
from chaos.errors import SurpriseError
from chaos.record import Story
from chaos.script import Fault, Order

Choice = TypeVar("Choice")

_PATIENCE_SECONDS = 300
_OPERATIONS = {
    "send": 30,
    "inject": 10,
    "reject": 3,
    "retry": 8,
    "vanish": 5,
    "follow": 10,
    "stop": 8,
    "fork": 6,
    "rewind": 7,
    "schedule": 4,
    "upload": 2,
    "delete": 2,
}
_TOOLS = {"charge": 5, "mail": 4, "upsert": 2, "look": 3, "sign": 2, "write_file": 5}
if shutil.which("bwrap"):
    _TOOLS["shell"] = 1
_FAULTS: dict[Fault, int] = {"none": 40, "cut": 6, "stall": 2, "refuse": 2, "down": 1}
# The longest is stored in more than one row, and fills a slow reader's buffers.
_WORDS = {5: 20, 40: 20, 4000: 1}


@asynccontextmanager
async def telling(wire: Wire, name: str) -> AsyncIterator[Scene]:
    """A story that cannot go on says why in the record, and the run goes on without it."""
    story = Story(name)
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS), asyncio.TaskGroup() as tasks:
            yield Scene(wire, story, Random(f"{wire.record.seed} {name} timing"), tasks)
    except* TimeoutError as errors:
        waited_in = "".join(traceback.format_exception(errors.exceptions[0].__context__))
        story.trouble = f"It had not finished after {_PATIENCE_SECONDS} seconds.\n{waited_in}"
    except* SurpriseError as errors:
        story.trouble = str(errors.exceptions[0])
    wire.record.stories.append(story)


async def play(wire: Wire, name: str, *, keeps: float) -> None:
    """`keeps` is the share of sessions that are not deleted."""
    random = Random(f"{wire.record.seed} {name}")
    async with telling(wire, name) as scene:
        clients = [await Client.begin(scene)]
        operations = ["send", *(_weighted(random, _OPERATIONS) for _ in range(random.randint(3, 12)))]
        for number, operation in enumerate(operations):
            if clients:
                # With a seed of its own, so that what one operation finds does not change the next.
                await _act(clients, operation, f"{name}.{number}", Random(random.random()))
            await asyncio.sleep(random.choice([0, 0, 0.02, 0.1, 0.3]))

        for client in clients:
            await client.settle()
        for client in clients:
            if random.random() >= keeps:
                await client.delete()
            client.leave()


async def _act(clients: list[Client], operation: str, tag: str, random: Random) -> None:
    order = _order(tag, random)
    client = random.choice(clients)
    match operation:
        case "send" | "inject":
            how = random.choice(["once", "once", "twice", "waiting", "streaming", "streaming"])
            await client.send(order, "after" if operation == "send" else "inject", how=how)
        case "reject":
            await client.send(order, "reject")
        case "retry":
            await client.retry()
        case "vanish":
            await client.send_and_vanish(order, share=random.choice([0.5, 1, 1]))
        case "follow":
            client.follow(random.choice(MANNERS), one_turn=random.random() < 0.5)
        case "stop":
            await client.stop(named=random.random() < 0.5)
        case "fork":
            if random.random() < 0.7:
                await client.wait_until_idle()
            if fork := await client.fork(tag):
                clients.append(fork)
        case "rewind":
            if random.random() < 0.8:
                await client.wait_until_idle()
            await client.rewind()
        case "schedule":
            await client.schedule(order)
        case "upload":
            await client.send(order, attachment_ids=[await client.upload(tag)])
        case "delete":
            clients.remove(client)
            await client.delete()


def _order(tag: str, random: Random) -> Order:
    tools = tuple(_weighted(random, _TOOLS) for _ in range(random.choice([0, 0, 1, 2, 3])))
    return Order(tag, tools, _weighted(random, _WORDS), _weighted(random, _FAULTS))


def _weighted(random: Random, weights: dict[Choice, int]) -> Choice:
    return random.choices(list(weights), list(weights.values()))[0]
