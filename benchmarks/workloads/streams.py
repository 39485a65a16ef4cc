"""How many answers a server can stream at once, at a real model's pace, before its clients would notice."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import psutil

from benchmarks.bench import Bench
from benchmarks.driver import Conversation, Timing, converse
from benchmarks.figures import Figure
from benchmarks.script import Script
from benchmarks.servers.contract import Server

SCRIPT = Script(words=200, pause=1 / 50)
_ARRIVAL_SECONDS = 1
_FIRST_TEXT_SECONDS = 1
_END_TIMES_IDEAL = 1.25
_FIRST_COUNT = 32
# The search ends when a count that was held and one that was not are this close.
_PRECISION = 1.1
_SMALL_STEP = 1.18
# One stall of the machine spoils a search, and its speed drifts. So the servers alternate, and the median counts.
_SEARCHES = 3
_OPENED_AT_ONCE = 8
_GLANCE_SECONDS = 0.02
_ALL_BUSY = 0.95
_HARMLESS_LATENESS = 0.1


@dataclass(frozen=True, slots=True)
class Trial:
    count: int
    first_text: float
    """Seconds, at the 99th percentile."""
    end: float
    """Of the slowest stream, in seconds."""
    ideal: float
    lateness: float
    """The most seconds that the driver fell behind, plus the most that the model did."""
    server_cores: float
    rig_cores: float
    """What the driver and the model used."""
    machine_busy: float

    @property
    def held(self) -> bool:
        return self._missed_by < 0

    @property
    def is_unfair(self) -> bool:
        """Whether it might have been held, had the driver and the model had a machine of their own."""
        was_late = self.lateness > max(self._missed_by, _HARMLESS_LATENESS)
        return not self.held and (was_late or self.machine_busy > _ALL_BUSY)

    @property
    def _missed_by(self) -> float:
        return max(self.first_text - _FIRST_TEXT_SECONDS, self.end - _END_TIMES_IDEAL * self.ideal)

    def __str__(self) -> str:
        return (
            f"{self.count:5} {'held  ' if self.held else 'missed'} "
            f"first text {self.first_text:.2f} s, end {self.end / self.ideal:.2f} times ideal; "
            f"cores: server {self.server_cores:.2f}, driver and model {self.rig_cores:.2f} "
            f"({self.lateness:.2f} s late), machine {self.machine_busy:.0%} busy"
        )


class Limit(NamedTuple):
    held: int
    """The highest count that was held."""
    missed: Trial
    """Of the lowest that was not."""


async def measure(bench: Bench) -> AsyncIterator[Figure]:
    async with bench.contenders(SCRIPT) as servers:
        for server in servers:
            await converse(server, "warm-up", sessions=_OPENED_AT_ONCE, turns=1)

        found: dict[str, list[Limit]] = {server.name: [] for server in servers}
        for _ in range(_SEARCHES):
            for server in servers:
                earlier = found[server.name]
                near = earlier[-1].held if earlier else 0
                earlier.append(await search(partial(_reported_trial, server), near=near))

    medians = {name: sorted(each, key=attrgetter("held"))[_SEARCHES // 2] for name, each in found.items()}
    counts = {name: limit.held for name, limit in medians.items()}
    hindered = [name for name, limit in medians.items() if limit.missed.is_unfair]
    note = f"{' and '.join(hindered)} may hold more streams: the driver and the model were late or short of cores."
    yield Figure("Streams held at 50 chunks/s", "", counts, at_least=7, note=note if hindered else None)


async def search(attempt: Callable[[int], Awaitable[Trial]], *, near: int = 0) -> Limit:
    """With a count that the limit is thought to be `near`, it starts there and takes small steps."""
    held, count = 0, near or _FIRST_COUNT
    while (latest := await attempt(count)).held:
        # Aim at one busy core. A server gets cheaper per stream as it fills, so this seldom overshoots by much.
        step = _SMALL_STEP if near else 1 / min(max(latest.server_cores, 0.15), 0.7)
        held, count = count, math.ceil(count * step)

    missed = latest
    while missed.count > max(held * _PRECISION, held + 1):
        lower = math.sqrt(held * missed.count) if held else missed.count / (_SMALL_STEP if near else 2)
        latest = await attempt(min(round(lower), missed.count - 1))
        held, missed = (latest.count, missed) if latest.held else (held, latest)
    return Limit(held, missed)


async def _reported_trial(server: Server, count: int) -> Trial:
    result = await trial(server, count)
    print(f"    {server.name:9}{result}", flush=True)
    return result


async def trial(server: Server, count: int, *, arrival: float = _ARRIVAL_SECONDS) -> Trial:
    conversations = await _open(server, count)
    model = server.model
    await model.lateness()
    psutil.cpu_percent()
    server_before, rig_before = server.cpu_seconds(), time.process_time() + model.process.cpu_seconds()
    began = time.perf_counter()

    async def arrive(number: int) -> Timing:
        await asyncio.sleep(began + arrival * number / count - time.perf_counter())
        return await conversations[number].take_turn()

    streams = asyncio.gather(*map(arrive, range(count)))
    own_lateness = await _lateness_until(streams)
    timings, seconds = await streams, time.perf_counter() - began

    return Trial(
        count,
        first_text=sorted(each.first_text for each in timings)[math.ceil(0.99 * count) - 1],
        end=max(each.end for each in timings),
        ideal=model.script.words * model.script.pause,
        machine_busy=psutil.cpu_percent() / 100,
        server_cores=(server.cpu_seconds() - server_before) / seconds,
        rig_cores=(time.process_time() + model.process.cpu_seconds() - rig_before) / seconds,
        lateness=own_lateness + await model.lateness(),
    )


async def _open(server: Server, count: int) -> list[Conversation]:
    few = asyncio.Semaphore(_OPENED_AT_ONCE)

    async def open_one(number: int) -> Conversation:
        async with few:
            return Conversation(server, await server.store_session(), f"stream {number}")

    return await asyncio.gather(*map(open_one, range(count)))


async def _lateness_until(work: asyncio.Future[list[Timing]]) -> float:
    """The longest that this process's loop has kept anything waiting."""
    worst = 0.0
    while not work.done():
        due = time.perf_counter() + _GLANCE_SECONDS
        await asyncio.sleep(_GLANCE_SECONDS)
        worst = max(worst, time.perf_counter() - due)
    return worst
