"""Reads and writes the server's end of a program's pipe or terminal, on the event loop."""

import asyncio
import os
from collections.abc import Callable

_CHUNK_BYTES = 2**16


def read_now(descriptor: int) -> bytes:
    """What is there, which may be nothing. The descriptor must not block."""
    try:
        return os.read(descriptor, _CHUNK_BYTES)
    except BlockingIOError:
        return b""


async def read(descriptor: int) -> bytes:
    """Waits for data. There is no end of file, because the server keeps the program's end open too."""
    loop = asyncio.get_running_loop()
    while True:
        # Waiting first, even for data that is there, lets other tasks run during a flood.
        await _ready(descriptor, loop.add_reader, loop.remove_reader)
        if data := read_now(descriptor):
            return data


async def write(descriptor: int, data: bytes) -> None:
    loop = asyncio.get_running_loop()
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            await _ready(descriptor, loop.add_writer, loop.remove_writer)


async def _ready(
    descriptor: int, watch: Callable[[int, Callable[[], None]], None], unwatch: Callable[[int], object]
) -> None:
    ready = asyncio.Event()
    watch(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        unwatch(descriptor)
