"""The server CPU that a turn costs while many sessions stream at once."""

import asyncio
from collections.abc import AsyncIterator

from benchmarks.bench import Bench
from benchmarks.driver import converse
from benchmarks.figures import Figure
from benchmarks.script import Script

_SESSIONS = 32
_CHUNKS = 200
# Work that a server puts off until after its answer counts. Its idling through the others' rounds does not.
_AFTERMATH_SECONDS = 1


async def measure(bench: Bench) -> AsyncIterator[Figure]:
    unpaced = await _milliseconds_per_turn(bench, Script(_CHUNKS), rounds=6, turns=4)
    yield Figure("CPU per turn", "ms", unpaced, at_most=0.1)

    # Chunks that come one at a time cannot share a read or a commit, which is how a real model sends them.
    paced = await _milliseconds_per_turn(bench, Script(_CHUNKS, pause=1 / 50), rounds=1, turns=2)
    yield Figure("CPU per turn at 50 chunks/s", "ms", paced, at_most=None)


async def _milliseconds_per_turn(
    bench: Bench, script: Script, *, rounds: int, turns: int
) -> dict[str, float]:
    async with bench.contenders(script) as servers:
        for server in servers:
            # Only a second turn has a history, and so runs all that is measured.
            await converse(server, "warm-up", sessions=_SESSIONS, turns=2)

        spent = {server.name: 0.0 for server in servers}
        for number in range(rounds):
            for server in servers:
                before = server.cpu_seconds()
                await converse(server, f"round {number}", sessions=_SESSIONS, turns=turns)
                await asyncio.sleep(_AFTERMATH_SECONDS)
                spent[server.name] += server.cpu_seconds() - before

    return {name: 1000 * seconds / (rounds * _SESSIONS * turns) for name, seconds in spent.items()}
