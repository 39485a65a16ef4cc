"""Requests and streams, tried again until the server answers."""

import asyncio
import json
import socket
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from yarl import URL

from chaos.errors import SurpriseError
from chaos.record import SECRETS, Json, Record

RETRY_SECONDS = 0.1

_AUTHORIZATION = {"Authorization": f"""Bearer {SECRETS["the owner's key"]}"""}
_BROKEN = (aiohttp.ClientError, ConnectionError)
_SMALL_BUFFER_BYTES = 2048


class GoneError(SurpriseError):
    """A stream's session is not there."""


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str
    body: Json | bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def data(self) -> bytes | None:
        return json.dumps(self.body).encode() if isinstance(self.body, dict) else self.body

    @property
    def all_headers(self) -> dict[str, str]:
        return {"Content-Type": "application/json", **_AUTHORIZATION, **self.headers}


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    data: bytes
    in_doubt: bool = False
    """An earlier try may have had its effect."""

    @property
    def json(self) -> Any:
        return json.loads(self.data)


class Wire:
    def __init__(self, url: str, record: Record, usual: aiohttp.ClientSession, narrow: aiohttp.ClientSession):
        self.record = record
        self.heard = 0
        """Counts answers and events, as a measure of the server's progress."""
        self._url = URL(f"{url}/api/v1")
        self._usual = usual
        self._narrow = narrow

    async def get(self, path: str) -> Any:
        return (await self.ask(Request("GET", path), 200)).json

    async def ask(self, request: Request, *allowed: int) -> Answer:
        in_doubt = False
        while not (answer := await self._ask_once(request, allowed)):
            in_doubt = True
            await asyncio.sleep(RETRY_SECONDS)
        return Answer(answer.status, answer.data, in_doubt)

    async def _ask_once(self, request: Request, allowed: Collection[int]) -> Answer | None:
        with suppress(*_BROKEN):
            async with self._open(self._usual, request) as response:
                return await self._answer(request, response, allowed)
        return None

    async def events(
        self, request: Request, *, after: int, narrow: bool = False
    ) -> AsyncGenerator[Json, None]:
        """For as long as one connection lasts. A `narrow` one soon makes the server wait for its reader."""
        headers = {"Accept": "text/event-stream", "Last-Event-ID": str(after)}
        with suppress(*_BROKEN):
            async with self._open(self._narrow if narrow else self._usual, request, headers) as response:
                if response.status != 200:
                    if await self._answer(request, response, [404]):
                        raise GoneError(f"{request.path} is gone.")
                    return

                rest = b""
                async for piece in response.content.iter_any():
                    *frames, rest = (rest + piece).split(b"\n\n")
                    for frame in frames:
                        self.record.inspect("a stream", frame)
                        if data := frame.partition(b"data: ")[2]:
                            self.heard += 1
                            yield json.loads(data)

    async def vanish(self, request: Request, *, share: float) -> None:
        """Send that share of the body, and hang up without reading."""
        data = request.data or b""
        headers = {"Host": self._url.authority, "Content-Length": len(data), **request.all_headers}
        lines = [f"{request.method} {self._url.path}{request.path} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        with suppress(OSError):
            _, writer = await asyncio.open_connection(self._url.host, self._url.port)
            writer.write("\r\n".join([*lines, "", ""]).encode() + data[: round(len(data) * share)])
            await asyncio.sleep(0.002)
            writer.transport.abort()

    @asynccontextmanager
    async def _open(
        self, http: aiohttp.ClientSession, request: Request, headers: Mapping[str, str] | None = None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url, headers = f"{self._url}{request.path}", {**request.all_headers, **(headers or {})}
        async with http.request(request.method, url, data=request.data, headers=headers) as response:
            yield response

    async def _answer(
        self, request: Request, response: aiohttp.ClientResponse, allowed: Collection[int]
    ) -> Answer | None:
        data = await response.read()
        self.record.inspect("an answer", data)
        if response.status == 503:
            self.record.tally["answers of 503"] += 1
            return None
        if response.status not in allowed:
            raise SurpriseError(f"{request.method} {request.path} got {response.status}: {data[:300]!r}")
        self.heard += 1
        return Answer(response.status, data)


@asynccontextmanager
async def connected(url: str, record: Record) -> AsyncIterator[Wire]:
    patient = aiohttp.ClientTimeout(total=None)
    narrow_sockets = aiohttp.TCPConnector(limit=0, force_close=True, socket_factory=_narrow_socket)
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=patient) as usual,
        aiohttp.ClientSession(connector=narrow_sockets, timeout=patient, read_bufsize=256) as narrow,
    ):
        yield Wire(url, record, usual, narrow)


def _narrow_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SMALL_BUFFER_BYTES)
    # The server's kernel drops a stuck reader without a word, so the reader has to ask.
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
    made.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
    return made
