"""Finds out how many tokens a remote model can really take."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from turnkeep.models.connection import Connection
from turnkeep.models.contract import ModelError
from turnkeep.models.output import token_count
from turnkeep.models.shared import Shared

DEFAULT_WINDOW = 128_000
DESKTOP_WINDOW = 4096
"""What Ollama and LM Studio give a model on an ordinary computer unless told otherwise."""

PROBE_SECONDS = 2.0
LOAD_SECONDS = 120.0
# A server that may cut a prompt silently is asked often, since its window changes with each restart.
DESKTOP_LIFETIME = 10.0
LIFETIME = 600.0
STATED_LIFETIME = 3600.0

_SMALLEST = 256
_LISTED_AS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")
_PUBLIC_NAME = re.compile(r"gpt-\d|o\d|chatgpt-|claude-|gemini-|grok-")
_STATED_LIMIT = re.compile(
    r"(?:maximum (?:context|prompt) length(?: is| of)?|context (?:size|length of only)|limit of"
    r"|tokens allowed|tokens >) \(?(\d{3,9})\b"
)


class Window:
    """The window of one model. Asking is cheap and never fails."""

    def __init__(self, connection: Connection, name: str, fixed: int | None) -> None:
        self._connection = connection
        self._endpoint = connection.endpoint
        self._name = name
        self._fixed = fixed
        self._reported: int | None = None
        self._stated = 0
        self._stated_until = 0.0
        self._desktop = self._endpoint.dialect == "ollama"
        self._expires_at = 0.0
        self._lookup = Shared(self._look_up)

    async def size(self) -> int:
        if self._fixed:
            return self._fixed
        if time.monotonic() >= self._expires_at:
            self._lookup.expire()
        size = await self._lookup.result()
        return min(size, self._stated) if time.monotonic() < self._stated_until else size

    def learn(self, error: ModelError) -> None:
        """A refusal often names the real window, and a server that was away may be back with another."""
        if error.code in ("context_overflow", "model_unreachable", "model_not_found"):
            self._expires_at = 0.0
        limit = _STATED_LIMIT.search(error.message) if error.code == "context_overflow" else None
        if limit and (size := _size(limit[1])):
            self._stated, self._stated_until = size, time.monotonic() + STATED_LIFETIME

    async def close(self) -> None:
        await self._lookup.cancel()

    async def _look_up(self) -> int:
        self._reported = await self._ask_server() or self._reported
        size = self._reported or await self._assume()
        self._expires_at = time.monotonic() + (DESKTOP_LIFETIME if self._desktop else LIFETIME)
        return size

    async def _assume(self) -> int:
        if self._desktop:
            return DESKTOP_WINDOW
        if self._endpoint.dialect == "compatible" and not _PUBLIC_NAME.match(self._name):
            return DEFAULT_WINDOW
        return await asyncio.to_thread(_published, self._endpoint.dialect, self._name) or DEFAULT_WINDOW

    async def _ask_server(self) -> int | None:
        match self._endpoint.dialect:
            case "ollama":
                return await self._ask_ollama(await self._probe("/api/ps"))
            case "openrouter":
                return self._listed(await self._probe("/models", beside=False))
            case "compatible":
                return await self._ask_unknown_server()
            case _:
                return None

    async def _ask_unknown_server(self) -> int | None:
        listing, ollama, llama_cpp, lm_studio = await asyncio.gather(
            self._probe("/models", beside=False),
            self._probe("/api/ps"),
            self._probe("/props", query={"model": self._name}),
            self._probe("/api/v0/models"),
        )
        # A busy Ollama may be slow with its own route, but its listing gives it away too.
        from_library = any(row.get("owned_by") == "library" for row in _rows(listing, "data"))
        if from_library or isinstance(_at(ollama, "models"), list):
            self._desktop = True
            return await self._ask_ollama(ollama)

        for row in _rows(lm_studio, "data"):
            if row.get("id") == self._name and "state" in row:
                self._desktop = True
                return _size(row.get("loaded_context_length"))
        return _size(_at(llama_cpp, "default_generation_settings", "n_ctx")) or self._listed(listing)

    async def _ask_ollama(self, running: object) -> int | None:
        model = {"model": self._name}
        if self._name.endswith("cloud") or self._endpoint.url.host == "ollama.com":
            facts = _at(await self._probe("/api/show", model), "model_info")
            return _size(_at(facts, f"{_at(facts, 'general.architecture')}.context_length"))
        if running is None:
            return None

        # Ollama picks the window as it loads a model, so load it now. The call would have to anyway.
        if not self._running(running) and await self._probe("/api/generate", model, seconds=LOAD_SECONDS):
            running = await self._probe("/api/ps")
        if size := _size(_at(self._running(running), "context_length")):
            return size

        parameters = _at(await self._probe("/api/show", model), "parameters")
        setting = re.search(r"num_ctx\s+(\d+)", str(parameters))
        return _size(setting[1]) if setting else None

    def _running(self, running: object) -> dict[str, Any] | None:
        names = (self._name.lower(), f"{self._name.lower()}:latest")
        return next((row for row in _rows(running, "models") if str(row.get("name")).lower() in names), None)

    def _listed(self, listing: object) -> int | None:
        rows = {str(row.get("id")): row for row in _rows(listing, "data")}
        # OpenRouter takes suffixes such as ":nitro" that it does not list.
        row = rows.get(self._name) or rows.get(self._name.rpartition(":")[0])
        figures = [_at(row, name) for name in _LISTED_AS]
        figures += [_at(row, "meta", "n_ctx"), _at(row, "top_provider", "context_length")]
        return min(filter(None, map(_size, figures)), default=None)

    async def _probe(
        self,
        path: str,
        body: dict[str, str] | None = None,
        *,
        query: dict[str, str] | None = None,
        beside: bool = True,
        seconds: float | None = None,
    ) -> Any:
        """Ask a route under the base URL, or one of the server's own that stand beside its /v1."""
        base = self._endpoint.url
        root = base.path.rstrip("/")
        url = base.with_path((root.removesuffix("/v1") if beside else root) + path, keep_query=True)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds or PROBE_SECONDS):
                return await self._connection.ask(url.update_query(query or {}), body)
        return None


def _published(dialect: str, name: str) -> int | None:
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(
            name, None, None if dialect == "compatible" else dialect, None
        )
    except LookupError:
        return None
    return model.context_window


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _rows(page: object, key: str) -> Iterator[dict[str, Any]]:
    rows = page if isinstance(page, list) else _at(page, key)
    return (row for row in (rows if isinstance(rows, list) else ()) if isinstance(row, dict))


def _size(value: object) -> int | None:
    size = token_count(value)
    return size if size >= _SMALLEST else None
