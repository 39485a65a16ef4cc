"""One remote provider at work: its connections, and the models that share them."""

import asyncio
from contextlib import suppress

import aiohttp
import msgspec
from yarl import URL

from turnkeep.models.chat_completions import ChatCompletions
from turnkeep.models.connection import Connection, read_body
from turnkeep.models.contract import Model
from turnkeep.models.endpoint import Endpoint
from turnkeep.models.failures import Complaint, explain, unreachable
from turnkeep.models.limits import MAX_PIECE_BYTES
from turnkeep.models.sdk import Sdk, SdkModel

LISTING_SECONDS = 3


class Remote:
    def __init__(self, endpoint: Endpoint, context_window: int | None) -> None:
        self._endpoint = endpoint
        self._context_window = context_window
        self._connection = Connection(endpoint)
        self._sdk = Sdk(endpoint) if endpoint.dialect in ("anthropic", "google") else None

    def model(self, name: str) -> Model:
        if self._sdk:
            return SdkModel(self._sdk, self._connection, name, self._context_window)
        return ChatCompletions(
            self._endpoint, name, context_window=self._context_window, connection=self._connection
        )

    async def names(self, seconds: float | None = None) -> list[str]:
        """The models that the provider lists."""
        endpoint = self._endpoint
        try:
            async with (
                asyncio.timeout(seconds or LISTING_SECONDS),
                self._connection.send(self._listing_url()) as response,
            ):
                body = await read_body(response, MAX_PIECE_BYTES)
        except (aiohttp.ClientError, OSError) as error:
            raise unreachable(endpoint, error) from None

        if response.status == 200:
            with suppress(ValueError, RecursionError):
                match msgspec.json.decode(body):
                    case {"data": list(rows)} | {"models": list(rows)} | list(rows):
                        return [name for row in rows if (name := _name_in(row))]
                    case {"data": None}:
                        return []

        complaint = Complaint.read(response.status, body, response.headers)
        if response.status == 200 or complaint.code == "model_not_found":
            # No model was named, so it is the API that is not there, whatever the page says.
            complaint = Complaint(404, "", headers=complaint.headers)
        raise explain(complaint, endpoint, "the list of models")

    async def close(self) -> None:
        await self._connection.close()
        if self._sdk:
            await self._sdk.close()

    def _listing_url(self) -> URL:
        match self._endpoint.dialect:
            case "anthropic":
                return self._endpoint.route("/v1/models").update_query(limit=1000)
            case "google":
                return self._endpoint.route("/v1beta/models").update_query(pageSize=1000)
            case _:
                return self._endpoint.route("/models")


def _name_in(row: object) -> str | None:
    match row:
        case {"id": str(name)}:
            return name
        case {"name": str(name), "supportedGenerationMethods": list(uses)} if "generateContent" in uses:
            return name.removeprefix("models/")
        case _:
            return None
