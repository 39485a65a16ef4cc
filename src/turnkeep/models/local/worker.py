"""Starts and ends the process that runs llama.cpp.

It is a process, not a thread, because xllamacpp holds the GIL for the whole of a load, cannot be interrupted,
and aborts on some damaged files. A process can also be ended at once, whatever it is doing.
"""

import asyncio
import os
import re
import signal
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Self

import msgspec

from turnkeep.models.contract import ModelError
from turnkeep.models.limits import MAX_PIECE_BYTES
from turnkeep.models.local.reports import Failed, Order, Ready, Working

_SWITCHES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
}
# Threads that spin while they wait starve one another as soon as anything else needs a core.
_DEFAULTS = {"OMP_WAIT_POLICY": "passive"}
_LOG_PREFIX = re.compile(r"^[\d.]+ E ")


class Worker:
    def __init__(self, process: Process, order: Order) -> None:
        self._process = process
        self._order = order
        self.working: Working | None = Working("loading")
        """What it does, until it is ready."""

    @classmethod
    async def start(cls, order: Order) -> Self:
        process = await asyncio.create_subprocess_exec(
            # -P keeps the current folder off the import path.
            *(sys.executable, "-P", "-m", "turnkeep.models.local", msgspec.json.encode(order).decode()),
            stdin=PIPE,
            stdout=PIPE,
            limit=MAX_PIECE_BYTES,
            env={**_DEFAULTS, **os.environ, **_SWITCHES},
            # Ctrl-C in a terminal is meant for the server.
            start_new_session=True,
        )
        return cls(process, order)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    async def ready(self) -> Ready:
        """Wait for the model to be fetched and loaded."""
        assert self._process.stdout is not None
        log = bytearray()
        async for line in self._process.stdout:
            try:
                report = msgspec.json.decode(line, type=Working | Ready | Failed)
            except (msgspec.DecodeError, UnicodeDecodeError):
                log += line
                continue

            match report:
                case Working():
                    self.working = report
                case Ready():
                    self.working = None
                    return report
                case Failed():
                    raise ModelError(report.code, report.message)
        raise self._explain_exit(await self._process.wait(), log.decode(errors="replace"))

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        assert self._process.stdin is not None
        self._process.stdin.close()
        await self._process.wait()

    def _explain_exit(self, status: int, log: str) -> ModelError:
        name = self._order.name
        if status == -9:
            return ModelError(
                "model_unavailable",
                f"The process for {name} was killed, most likely for lack of memory. "
                "Choose a smaller model, or lower TURNKEEP_CONTEXT_WINDOW.",
            )

        complaints = [_LOG_PREFIX.sub("", line) for line in log.splitlines() if line.strip()]
        if not complaints:
            cause = signal.strsignal(-status) if status < 0 else "see the server's log"
            return ModelError("model_unusable", f"The process for {name} ended before it was ready: {cause}.")
        return ModelError(
            "model_unusable",
            f"llama.cpp cannot load {name}: {complaints[0][:300]}. If the file is incomplete or damaged, "
            "download it again; if memory ran out, lower TURNKEEP_CONTEXT_WINDOW.",
        )
