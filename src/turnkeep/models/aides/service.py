"""One model behind an OpenAI-compatible service: posts to it, and explains its failures."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import TypeVar

import aiohttp
import msgspec
from yarl import URL

from turnkeep.models.connection import Connection, read_body
from turnkeep.models.contract import ModelError
from turnkeep.models.endpoint import Endpoint
from turnkeep.models.failures import Complaint, broken, explain, unreachable
from turnkeep.models.limits import MAX_PIECE_BYTES, check_piece

Result = TypeVar("Result")
Body = Mapping[str, object] | aiohttp.FormData


class _Connection(Connection):
    def post(self, url: URL, body: Body) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        if isinstance(body, aiohttp.FormData):
            return self._open().post(url, data=body, allow_redirects=False)
        return self.send(url, msgspec.json.encode(body))


class Service:
    def __init__(self, model: str, find_endpoint: Callable[[], Endpoint]) -> None:
        """The endpoint is found at the first call, so that a missing key fails that and not the start."""
        self.model = model
        self._find_endpoint = find_endpoint
        self._connection: _Connection | None = None
        self._is_closed = False

    @cached_property
    def endpoint(self) -> Endpoint:
        return self._find_endpoint()

    async def post(self, path: str, body: Body, *, gives: type[Result], patience: float) -> Result:
        # Causes are dropped, because aiohttp's errors carry the request's headers.
        try:
            async with asyncio.timeout(patience):
                content = await self._exchange(path, body)
            return msgspec.json.decode(content, type=gives)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientPayloadError):
            raise broken(self.endpoint) from None
        except aiohttp.ClientError as error:
            raise unreachable(self.endpoint, error) from None
        except TimeoutError:
            message = f"{self.model} at {self.endpoint.address} gave no answer in {patience:.0f} seconds."
            raise ModelError("model_timeout", message) from None
        except (ValueError, RecursionError):
            raise self._unreadable(path, content) from None

    async def close(self) -> None:
        self._is_closed = True
        if self._connection:
            await self._connection.close()

    async def _exchange(self, path: str, body: Body) -> bytes:
        if self._is_closed:
            raise ModelError("model_unavailable", f"{self.model} has been shut down.")
        self._connection = self._connection or _Connection(self.endpoint)

        async with self._connection.post(self.endpoint.route(path), body) as response:
            content = await read_body(response, MAX_PIECE_BYTES + 1)
        check_piece(len(content))
        if response.status >= 300:
            raise self._explain(Complaint.read(response.status, content, response.headers))
        return content

    def _unreadable(self, path: str, content: bytes) -> ModelError:
        # Some gateways report a failure with status 200.
        if b'"error"' in content[:100]:
            return self._explain(Complaint.read(None, content))
        message = f"{self.endpoint.address} did not answer as {path} should. Check the address and the model."
        return ModelError("model_unusable", message)

    def _explain(self, complaint: Complaint) -> ModelError:
        """The usual advice on these two is about conversations."""
        who = self.endpoint.label
        match complaint.code:
            case "context_overflow":
                advice = f"{who} finds the input too large for {self.model}. Choose a model that takes more."
            case "model_rate_limited":
                advice = f"{who} is limiting requests for {self.model}. Try again later."
            case _:
                return explain(complaint, self.endpoint, self.model)
        return ModelError(complaint.code, advice, retry_after=complaint.retry_after)
