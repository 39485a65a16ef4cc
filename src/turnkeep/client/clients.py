"""The two clients. They differ only in how they wait."""

import asyncio
import time
from collections.abc import AsyncGenerator, Generator
from contextlib import suppress
from typing import Any, Self, Unpack

import httpx2

from turnkeep.client.answers import Answer, AsyncAnswer
from turnkeep.client.calls import Call, Result, Retries, header_value
from turnkeep.client.errors import ApiError, ClientError
from turnkeep.client.follower import Follower
from turnkeep.client.routes import Routes
from turnkeep.client.routes.base import Id, SendOptions
from turnkeep.domain.events import Event
from turnkeep.domain.turns import Turn

_FAILURES = (ApiError, httpx2.TransportError)


def _host(url: str) -> str:
    with suppress(httpx2.InvalidURL):
        address = httpx2.URL(url)
        if address.scheme in ("http", "https") and address.host:
            return address.host
    raise ClientError("The server's address must look like http://127.0.0.1:8420.")


class _Base(Routes):
    def __init__(self, url: str, key: str | None, patience: float) -> None:
        host = _host(url)
        self._patience = patience
        self._reached = False
        self._options: dict[str, Any] = {
            "base_url": url,
            "headers": {"Authorization": f"Bearer {header_value('key', key)}"} if key else {},
            # A stream is never silent for longer than 15 seconds, so a longer silence is a dead connection.
            "timeout": httpx2.Timeout(45, connect=5),
            "limits": httpx2.Limits(max_connections=None, max_keepalive_connections=20),
            # A proxy named in the environment must not get the key of a server on this machine.
            "trust_env": host not in ("127.0.0.1", "::1", "localhost"),
        }

    def _retries(self) -> Retries:
        return Retries(self._patience, reached_before=self._reached)


class Client(_Base):
    """`patience` is how many seconds of one outage a request or a stream rides through."""

    def __init__(self, url: str, key: str | None = None, *, patience: float = 120) -> None:
        super().__init__(url, key, patience)
        self._http = httpx2.Client(**self._options)

    def ask(self, session_id: Id, prompt: str, **options: Unpack[SendOptions]) -> Answer:
        """Send a prompt and follow its answer."""
        return self.follow(self.send(session_id, prompt, **options))

    def follow(self, turn: Turn) -> Answer:
        return Answer(turn, self.events(turn.session_id, turn.id))

    def events(self, session_id: Id, turn_id: Id | None = None, *, after: int = 0) -> Generator[Event]:
        """A turn's events through its end, or a session's for ever. None is missed or repeated."""
        follower, retries = Follower(session_id, turn_id, after), self._retries()
        while not follower.done:
            try:
                with self._http.sse(follower.url, max_event_size=None) as source:
                    if not source.response.is_success:
                        source.response.read()
                        raise ApiError(source.response)
                    retries.succeeded()
                    for frame in source:
                        if event := follower.take(frame.id, frame.data):
                            yield event
                follower.closed(source.response)
            except _FAILURES as error:
                time.sleep(retries.pause_after(error, safe_twice=True))

    def call(self, call: Call[Result]) -> Result:
        retries = self._retries()
        while True:
            try:
                response = self._http.send(call.request(self._http))
                self._reached = True
                return call.result(response)
            except _FAILURES as error:
                time.sleep(retries.pause_after(error, safe_twice=call.is_safe_twice))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    """`Client`, for asyncio."""

    def __init__(self, url: str, key: str | None = None, *, patience: float = 120) -> None:
        super().__init__(url, key, patience)
        self._http = httpx2.AsyncClient(**self._options)

    async def ask(self, session_id: Id, prompt: str, **options: Unpack[SendOptions]) -> AsyncAnswer:
        return self.follow(await self.send(session_id, prompt, **options))

    def follow(self, turn: Turn) -> AsyncAnswer:
        return AsyncAnswer(turn, self.events(turn.session_id, turn.id))

    async def events(
        self, session_id: Id, turn_id: Id | None = None, *, after: int = 0
    ) -> AsyncGenerator[Event]:
        follower, retries = Follower(session_id, turn_id, after), self._retries()
        while not follower.done:
            try:
                async with self._http.sse(follower.url, max_event_size=None) as source:
                    if not source.response.is_success:
                        await source.response.aread()
                        raise ApiError(source.response)
                    retries.succeeded()
                    async for frame in source:
                        if event := follower.take(frame.id, frame.data):
                            yield event
                follower.closed(source.response)
            except _FAILURES as error:
                await asyncio.sleep(retries.pause_after(error, safe_twice=True))

    async def call(self, call: Call[Result]) -> Result:
        retries = self._retries()
        while True:
            try:
                response = await self._http.send(call.request(self._http))
                self._reached = True
                return call.result(response)
            except _FAILURES as error:
                await asyncio.sleep(retries.pause_after(error, safe_twice=call.is_safe_twice))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
