"""What a server must offer to be measured, and what all of them share."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import aiohttp
import msgspec

from benchmarks import processes
from benchmarks.model import Model

Json = dict[str, Any]

_REQUEST_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Launch:
    command: list[str]
    ready_path: str
    environment: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    """Sent with every request."""


class Server(ABC):
    name: ClassVar[str]
    url: str
    process: processes.Process
    http: aiohttp.ClientSession

    def __init__(self, folder: Path, model: Model) -> None:
        self.model = model
        self.data = folder / "data"
        self.data.mkdir()
        self._log = folder / f"{self.name}.log"

    @abstractmethod
    def launch(self, port: int) -> Launch:
        """How to serve on this port of loopback, with all that is stored kept in `data`."""

    @abstractmethod
    async def open_session(self) -> str:
        """The id of a new session."""

    @abstractmethod
    def ask(self, session: str, prompt: str) -> AsyncIterator[str]:
        """Stream an answer's text. Raises `WrongAnswerError` unless the server reports it complete."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        port = processes.free_port()
        self.url = url = f"http://127.0.0.1:{port}"
        launch = self.launch(port)
        environment = {"OPENAI_BASE_URL": self.model.url, "OPENAI_API_KEY": "unused", **launch.environment}
        async with (
            processes.running(
                launch.command, environment, ready_url=url + launch.ready_path, log=self._log
            ) as self.process,
            aiohttp.ClientSession(
                url,
                headers=launch.headers,
                # Shorter than uvicorn's five seconds, so that no connection is closed under a request.
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3),
                timeout=aiohttp.ClientTimeout(total=_REQUEST_SECONDS),
                raise_for_status=self._check_status,
            ) as self.http,
        ):
            yield self

    def stored_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.data.rglob("*") if path.is_file())

    async def _check_status(self, response: aiohttp.ClientResponse) -> None:
        if not response.ok:
            body = await response.text()
            raise self.process.failure(f"answered {response.status} at {response.url.path}: {body:.300}")


async def read_events(response: aiohttp.ClientResponse) -> AsyncIterator[Json]:
    """The data of server-sent events that each hold one line of JSON."""
    async for line in response.content:
        if line.startswith(b"data:"):
            yield msgspec.json.decode(line.removeprefix(b"data:"))
