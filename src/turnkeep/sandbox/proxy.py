"""A sandbox's only way out: an HTTP proxy to the hosts that it was granted, and to no local one unasked."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from http import HTTPStatus
from typing import Self
from urllib.parse import urlsplit

from turnkeep.domain.addresses import is_public
from turnkeep.sandbox.waiting import end_tasks

Resolver = Callable[[str], Awaitable[Sequence[str]]]

_WEB_PORTS = (80, 443)
_MAX_CONNECTIONS = 64
_SETUP_SECONDS = 30
_CHUNK_BYTES = 2**16
_REPLACED_HEADERS = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")


class _RefusedError(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.response = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: text/plain; charset=utf-8\r\n"
            f"Content-Length: {len(message.encode()) + 1}\r\nConnection: close\r\n\r\n{message}\n"
        ).encode()


def is_listed(host: str, port: int, patterns: Sequence[str]) -> bool:
    """`*.example.com` covers the names below example.com. A pattern with no port covers 80 and 443."""
    host = host.lower().removesuffix(".")
    for pattern in patterns:
        name, _, only_port = pattern.lower().partition(":")
        named = host.endswith(name[1:]) if name.startswith("*.") else host == name
        if named and (str(port) == only_port if only_port else port in _WEB_PORTS):
            return True
    return False


def is_remote(address: str) -> bool:
    return is_public(address) and not is_own(address)


def is_own(address: str) -> bool:
    """This machine may have a public address too. Only its own can be bound."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind((address, 0))
    except OSError:
        return False
    return True


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class Proxy:
    def __init__(
        self,
        hosts: Callable[[], Awaitable[Sequence[str]]],
        local_hosts: Sequence[str] = (),
        resolve: Resolver = _resolve,
    ) -> None:
        """`hosts` is asked at each connection. Those that are also `local_hosts` may have any address."""
        self._hosts = hosts
        self._local_hosts = local_hosts
        self._resolve = resolve
        self._tasks: set[asyncio.Task[None]] = set()
        self._relays: dict[asyncio.StreamWriter, tuple[str, int]] = {}
        self._cuts = 0

    @classmethod
    def to(cls, hosts: Sequence[str]) -> Self | None:
        """For a list that does not change. With no hosts there is no proxy."""

        async def fixed() -> Sequence[str]:
            return hosts

        return cls(fixed) if hosts else None

    def serve(self, listener: socket.socket) -> None:
        """Answer on this socket, and close it, along with every connection, in `close`."""
        listener.setblocking(False)
        self._spawn(self._accept, listener)

    def cut_all_but(self, hosts: Sequence[str]) -> None:
        self._cuts += 1
        for writer, (host, port) in self._relays.items():
            if not is_listed(host, port, hosts):
                writer.transport.abort()

    async def close(self) -> None:
        await end_tasks(*self._tasks)

    def _spawn(
        self, use: Callable[[socket.socket], Awaitable[None]], owned: socket.socket
    ) -> asyncio.Future[None]:
        task = asyncio.ensure_future(use(owned))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: owned.close())
        return task

    async def _accept(self, listener: socket.socket) -> None:
        # Further connections wait in the kernel, where they cost the server no descriptor.
        room = asyncio.Semaphore(_MAX_CONNECTIONS)
        while await room.acquire():
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            self._spawn(self._answer, connection).add_done_callback(lambda _: room.release())

    async def _answer(self, connection: socket.socket) -> None:
        with suppress(OSError, EOFError, asyncio.LimitOverrunError):
            reader, writer = await asyncio.open_connection(sock=connection.dup())
            with closing(writer):
                try:
                    await self._relay(reader, writer)
                except _RefusedError as refusal:
                    writer.write(refusal.response)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        cuts = self._cuts
        async with asyncio.timeout(_SETUP_SECONDS):
            host, port, forwarded = _parse(await reader.readuntil(b"\r\n\r\n"))
            far_reader, far_writer = await self._connect(host, port)

        with closing(far_writer):
            self._relays[writer] = self._relays[far_writer] = host, port
            try:
                # A cut that came while it was connecting has missed it.
                if cuts != self._cuts:
                    await self._require_granted(host, port)
                if forwarded:
                    far_writer.write(forwarded)
                else:
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
            finally:
                del self._relays[writer], self._relays[far_writer]

    async def _require_granted(self, host: str, port: int) -> None:
        if not is_listed(host, port, await self._hosts()):
            raise _RefusedError(HTTPStatus.FORBIDDEN, f"This agent was not granted {host}, port {port}.")

    async def _connect(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        # Before DNS, since a name that is merely looked up already carries data out.
        await self._require_granted(host, port)
        try:
            addresses = await self._resolve(host)
        except (OSError, UnicodeError):
            raise _RefusedError(HTTPStatus.BAD_GATEWAY, f"The name {host} is not known.") from None

        may_be_local = is_listed(host, port, self._local_hosts)
        permitted = [address for address in addresses if may_be_local or is_remote(address)]
        if not permitted:
            raise _RefusedError(HTTPStatus.FORBIDDEN, f"{host} has a local or private address.")
        # By the address that was checked, so that DNS has no second say.
        for address in permitted:
            with suppress(OSError):
                return await asyncio.open_connection(address, port)
        raise _RefusedError(HTTPStatus.BAD_GATEWAY, f"{host} cannot be reached.")


def _parse(head: bytes) -> tuple[str, int, bytes | None]:
    """The host, the port, and the request to send there, which a tunnel does not have."""
    line, *headers = head.decode("latin-1").removesuffix("\r\n\r\n").split("\r\n")
    malformed = _RefusedError(HTTPStatus.BAD_REQUEST, "The proxy takes CONNECT, or a whole http:// address.")
    # Many servers end a line there too, and would see a header that was not looked at here.
    if any("\n" in each or "\r" in each for each in (line, *headers)):
        raise malformed
    try:
        method, target, version = line.split(" ")
        url = urlsplit(f"http://{target}" if method == "CONNECT" else target)
        port = url.port or 80
    except ValueError:
        raise malformed from None
    if url.scheme != "http" or not url.hostname or not (target.isascii() and target.isprintable()):
        raise malformed
    if method == "CONNECT":
        return url.hostname, port, None

    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [each for each in headers if each.partition(":")[0].strip().lower() not in _REPLACED_HEADERS]
    # One request to a connection, as the client's next one may be meant for another host.
    lines = [
        f"{method} {path} {version}",
        f"Host: {url.netloc.rpartition('@')[2]}",
        "Connection: close",
        *kept,
    ]
    return url.hostname, port, "\r\n".join([*lines, "", ""]).encode("latin-1")


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while (data := await reader.read(_CHUNK_BYTES)) and not writer.is_closing():
            writer.write(data)
            await writer.drain()
        if not writer.is_closing():
            writer.write_eof()
    except OSError:
        writer.close()
