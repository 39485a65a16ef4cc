"""Calls functions in a child process, so that one which hangs, dies or hogs the CPU costs the server nothing.

A worker is a module whose `__main__` calls `serve`. Values cross as MessagePack, never as pickles: a worker may
have read a hostile file.
"""

import asyncio
import inspect
import math
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from typing import Any, BinaryIO, Literal, TypeVar, get_type_hints

import msgspec

Result = TypeVar("Result")

_IDLE_SECONDS = 120
_LENGTH_BYTES = 4
# About a tenth of a core that something else wants. With less, a busy machine would look like a hang.
_LOW_PRIORITY = 10
_NEEDED = (
    "PATH",
    "HOME",
    "USERPROFILE",
    "SYSTEMROOT",
    "TMP",
    "TEMP",
    "LANG",
    "LC_",
    "PYTHON",
    "LD_",
    "DYLD_",
    "TESSDATA",
)
_SWITCHES = {
    # ONNX Runtime reports to its maker unless this is set before it is loaded.
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Threads that spin while they wait take the CPU from those with work to do.
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


def bare_environment(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables for a process that reads users' files: no key, and no leave to download."""
    return {name: value for name, value in environ.items() if name.startswith(_NEEDED)} | {
        "HF_HUB_OFFLINE": "1"
    }


class WorkerError(Exception):
    """A function raises it to refuse. If the process fails, the code is `timed_out` or `crashed`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class _Order(msgspec.Struct, array_like=True):
    function: str
    arguments: list[Any]
    timeout: float


class _Report(msgspec.Struct, array_like=True):
    kind: Literal["item", "end", "error"]
    value: msgspec.Raw


class Worker:
    """Runs one call at a time. The process starts with the first, and again after it has died or idled."""

    def __init__(
        self, module: str, environ: Mapping[str, str], *, background: bool = False, lasting: bool = False
    ) -> None:
        """One in the `background` gives way to all else. A `lasting` one never idles out."""
        self._module = module
        self._environ = environ
        self._background = background
        self._lasting = lasting
        self._lock = asyncio.Lock()
        self._process: Process | None = None
        self._idling: asyncio.Task[None] | None = None

    async def call(self, function: str, *arguments: object, gives: type[Result], patience: float) -> Result:
        (result,) = [each async for each in self.stream(function, *arguments, gives=gives, patience=patience)]
        return result

    async def stream(
        self, function: str, *arguments: object, gives: type[Result], patience: float
    ) -> AsyncGenerator[Result, None]:
        """What a generator yields, with `patience` seconds for each item. To leave early ends the process."""
        async with self._lock:
            if self._idling:
                self._idling.cancel()
            report = None
            try:
                async with aclosing(self._exchange(_Order(function, list(arguments), patience))) as reports:
                    async for report in reports:
                        if report.kind == "item":
                            yield msgspec.msgpack.decode(report.value, type=gives)
                        elif report.kind == "error":
                            raise WorkerError(*msgspec.msgpack.decode(report.value))
            finally:
                if report is None or report.kind == "item":
                    await self._stop()
                elif not self._lasting:
                    self._idling = asyncio.create_task(self._idle())

    async def aclose(self) -> None:
        if self._idling:
            self._idling.cancel()
        await self._stop()

    async def _exchange(self, order: _Order) -> AsyncGenerator[_Report, None]:
        if self._process is None or self._process.returncode is not None:
            await self._stop()
            self._process = await self._start()
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None

        # If it has died already, the read tells.
        with suppress(RuntimeError, ConnectionError):
            process.stdin.write(_framed(order))
        while True:
            try:
                async with asyncio.timeout(order.timeout):
                    length = int.from_bytes(await process.stdout.readexactly(_LENGTH_BYTES))
                    report = msgspec.msgpack.decode(await process.stdout.readexactly(length), type=_Report)
            except TimeoutError:
                raise WorkerError("timed_out", f"It made no progress in {order.timeout:g} seconds.") from None
            except (asyncio.IncompleteReadError, msgspec.DecodeError):
                raise WorkerError("crashed", "Its process died, perhaps for lack of memory.") from None
            yield report
            if report.kind != "item":
                return

    async def _start(self) -> Process:
        # -P keeps the current folder off the import path.
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", self._module, *["--background"] * self._background),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env={**self._environ, **_SWITCHES},
        )

    async def _idle(self) -> None:
        await asyncio.sleep(_IDLE_SECONDS)
        await asyncio.shield(self._stop())

    async def _stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


def serve(*functions: Callable[..., object]) -> None:
    """The child's side. Arguments are given the types that each function's annotations name."""
    if sys.platform != "win32":
        # Ctrl-C is meant for the server. A session of its own would also get its own share of the CPU on Linux.
        os.setpgid(0, 0)
        os.nice(_LOW_PRIORITY if "--background" in sys.argv else 0)
    # What a library prints must not get among the reports.
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    named = {function.__name__: function for function in functions}
    while length := int.from_bytes(sys.stdin.buffer.read(_LENGTH_BYTES)):
        order = msgspec.msgpack.decode(sys.stdin.buffer.read(length), type=_Order)
        try:
            _carry_out(named[order.function], order, reports)
        except WorkerError as error:
            _report(reports, "error", [error.code, error.message])
        except Exception as error:
            # Its own words may quote a user's file.
            _report(reports, "error", ["crashed", f"It failed with {type(error).__name__}."])
        else:
            _report(reports, "end", None)


def _carry_out(function: Callable[..., object], order: _Order, reports: BinaryIO) -> None:
    hints = get_type_hints(function)
    names = inspect.signature(function).parameters
    values = [msgspec.convert(each, hints[name]) for name, each in zip(names, order.arguments, strict=False)]

    _end_after(order.timeout)
    result = function(*values)
    for item in result if inspect.isgenerator(result) else [result]:
        _report(reports, "item", item)
        _end_after(order.timeout)


def _report(reports: BinaryIO, kind: str, value: object) -> None:
    _end_after(0)
    reports.write(_framed((kind, value)))
    reports.flush()


def _end_after(seconds: float) -> None:
    """The server ends a call that hangs. This does it if the server has been killed."""
    if sys.platform != "win32":
        signal.alarm(math.ceil(seconds * 2))


def _framed(message: object) -> bytes:
    data = msgspec.msgpack.encode(message)
    return len(data).to_bytes(_LENGTH_BYTES) + data
