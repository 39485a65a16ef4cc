"""The tool `web_search`, and the two services that can stand behind it."""

import html
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Protocol, TypeVar

import aiohttp
import msgspec
from pydantic import Field, SecretStr
from yarl import URL

from turnkeep.domain.text import shorten
from turnkeep.domain.tools import Tool, ToolError
from turnkeep.models.connection import read_body
from turnkeep.tools.functions import tool
from turnkeep.tools.web.downloading import USER_AGENT

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"

_MAX_REPLY_BYTES = 4 * 2**20

Reply = TypeVar("Reply")


class Hit(msgspec.Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class Service(Protocol):
    @property
    def name(self) -> str: ...

    async def search(self, query: str, count: int) -> list[Hit]: ...


def search_tool(service: Service, seconds: float) -> Tool:
    @tool(read_only=True, timeout=seconds)
    async def web_search(
        query: Annotated[str, Field(max_length=400, pattern=r"\S")],
        count: Annotated[int, Field(ge=1, le=20)] = 5,
    ) -> str:
        """Search the web. Gives the title, the address and an extract of each result."""
        try:
            hits = [hit for hit in await service.search(query, count) if hit.url]
        except aiohttp.ClientError as error:
            # The error's own words may quote the request, with its key or password.
            raise ToolError(
                f"{service.name} cannot be reached ({type(error).__name__}). "
                "The operator should check the [web] settings and the server's network."
            ) from None

        entries = [
            f"{number}. {shorten(hit.title or 'Untitled', 200)}\n{hit.url}\n{shorten(hit.content or '', 400)}"
            for number, hit in enumerate(hits[:count], 1)
        ]
        return "\n\n".join(entries) or "Nothing was found."

    return web_search


class _SearxngReply(msgspec.Struct):
    results: list[Hit]
    unresponsive_engines: list[tuple[str, str]] = []


@dataclass(frozen=True, slots=True)
class Searxng:
    url: str = field(repr=False)
    name = "SearXNG"

    async def search(self, query: str, count: int) -> list[Hit]:
        given = URL(self.url)
        endpoint = given.with_path(given.path.rstrip("/").removesuffix("/search") + "/search")
        status, body = await _get(endpoint.with_query(given.query).update_query(q=query, format="json"), {})
        if status == 403:
            raise ToolError(
                "SearXNG refuses JSON. The operator should add json to search.formats in settings.yml."
            )
        if status == 429:
            raise ToolError(
                "SearXNG's limiter refused. The operator should add this server to its pass_ip list."
            )
        if status != 200:
            raise ToolError(
                f"SearXNG answered with the status {status}. The operator should check searxng_url."
            )

        reply = _parse(body, _SearxngReply, "searxng_url does not answer as SearXNG does.")
        # SearXNG reports an outage of its engines as a search that found nothing.
        if reply.unresponsive_engines and not reply.results:
            faults = ", ".join(f"{engine} ({fault})" for engine, fault in reply.unresponsive_engines)
            raise ToolError(
                f"Nothing was found, but these of SearXNG's engines failed: {shorten(faults, 500)}."
            )
        return reply.results


class _BraveHit(msgspec.Struct):
    url: str
    title: str = ""
    description: str | None = None


class _BraveSection(msgspec.Struct):
    results: list[_BraveHit] = []


class _BraveReply(msgspec.Struct):
    web: _BraveSection | None = None


@dataclass(frozen=True, slots=True)
class Brave:
    key: SecretStr
    name = "Brave Search"

    async def search(self, query: str, count: int) -> list[Hit]:
        url = URL(BRAVE_URL).with_query(q=query, count=count, result_filter="web", text_decorations="false")
        status, body = await _get(url, {"X-Subscription-Token": self.key.get_secret_value()})
        if status in (401, 403) or (status == 422 and b"SUBSCRIPTION_TOKEN_INVALID" in body):
            raise ToolError("Brave Search refused the key. The operator should check brave_key and its plan.")
        if status == 422:
            raise ToolError("Brave Search refused the query. Use at most 50 words.")
        if status in (402, 429):
            raise ToolError("The Brave Search plan's rate or quota is used up. Try again later.")
        if status != 200:
            raise ToolError(f"Brave Search answered with the status {status}. Try again later.")

        section = (
            _parse(body, _BraveReply, "The answer of Brave Search cannot be read.").web or _BraveSection()
        )
        return [
            Hit(each.url, html.unescape(each.title), html.unescape(each.description or ""))
            for each in section.results
        ]


async def _get(url: URL, headers: Mapping[str, str]) -> tuple[int, bytes]:
    """A redirect is not followed, as it would take the key along."""
    headers = {"Accept": "application/json", "User-Agent": USER_AGENT, **headers}
    async with aiohttp.request("GET", url, headers=headers, allow_redirects=False) as response:
        return response.status, await read_body(response, _MAX_REPLY_BYTES)


def _parse(body: bytes, shape: type[Reply], complaint: str) -> Reply:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError:
        raise ToolError(complaint) from None
