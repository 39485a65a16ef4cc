"""One remote provider at work: its connections, and the models that share them."""

import asyncio
from contextlib import suppress

from turnkeep.models.chat_completions import ChatCompletions
from turnkeep.models.connection import Connection
from turnkeep.models.contract import Model
from turnkeep.models.endpoint import Endpoint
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

    async def names(self) -> list[str]:
        """The models that the provider lists, or none if it does not answer in time."""
        match self._endpoint.dialect:
            case "anthropic":
                url = self._endpoint.route("/v1/models").update_query(limit=1000)
            case "google":
                url = self._endpoint.route("/v1beta/models").update_query(pageSize=1000)
            case _:
                url = self._endpoint.route("/models")

        with suppress(TimeoutError):
            async with asyncio.timeout(LISTING_SECONDS):
                match await self._connection.ask(url):
                    case {"data": list(rows)} | {"models": list(rows)} | list(rows):
                        return [name for row in rows if (name := _name_in(row))]
        return []

    async def close(self) -> None:
        await self._connection.close()
        if self._sdk:
            await self._sdk.close()


def _name_in(row: object) -> str | None:
    match row:
        case {"id": str(name)}:
            return name
        case {"name": str(name), "supportedGenerationMethods": list(uses)} if "generateContent" in uses:
            return name.removeprefix("models/")
        case _:
            return None
