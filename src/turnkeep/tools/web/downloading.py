"""Downloads a page from a public address, as a stranger: with no proxy, cookie or credential."""

import asyncio
import re
from dataclasses import dataclass

import aiohttp
from yarl import URL

from turnkeep.domain.text import shorten
from turnkeep.domain.tools import ToolError
from turnkeep.domain.version import VERSION
from turnkeep.models.connection import read_body
from turnkeep.tools.web.addresses import NotPublicError, public_socket

MAX_PAGE_BYTES = 4 * 2**20
MAX_REDIRECTS = 5
USER_AGENT = f"Turnkeep/{VERSION}"

_REDIRECTS = {301, 302, 303, 307, 308}
_HEADERS = {"User-Agent": USER_AGENT, "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5"}
_TEXT_TYPE = re.compile(r"text/.+|application/(.+\+)?(json|xml|yaml|toml|javascript|x-ndjson|x-yaml|x-sh)")


@dataclass(frozen=True, slots=True)
class Download:
    url: URL
    """Where the redirects ended."""
    content_type: str
    body: bytes
    is_whole: bool


async def download(address: str, seconds: float) -> Download:
    url = _url(address)
    try:
        async with asyncio.timeout(seconds), _session() as session:
            for _ in range(MAX_REDIRECTS + 1):
                async with session.get(url, allow_redirects=False) as response:
                    if response.status not in _REDIRECTS or "Location" not in response.headers:
                        return await _read(response)
                    url = _url(response.headers["Location"], base=url)
    except TimeoutError:
        raise ToolError(f"{url.host} took more than {seconds:g} seconds.") from None
    except (aiohttp.ClientError, UnicodeError) as error:
        raise ToolError(_explain(error, url)) from None
    raise ToolError(f"The page redirects more than {MAX_REDIRECTS} times.")


def _session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=public_socket),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers=_HEADERS,
        timeout=aiohttp.ClientTimeout(),
        trust_env=False,
    )


def _url(address: str, base: URL | None = None) -> URL:
    subject = "The address" if base is None else "The page redirects to an address that"
    try:
        url = URL(address.strip()) if base is None else base.join(URL(address))
        host = url.host
    except ValueError:
        raise ToolError(f"{subject} is not a valid URL.") from None

    if url.scheme not in ("http", "https") or not host:
        raise ToolError(f"{subject} does not start with http:// or https:// and a host.")
    if url.user is not None or url.password is not None:
        raise ToolError(f"{subject} holds a user name or a password, which are never sent.")
    return url


async def _read(response: aiohttp.ClientResponse) -> Download:
    if response.status >= 300:
        raise ToolError(f"{response.url.host} answered with the status {response.status}.")
    if "Content-Type" in response.headers and not _TEXT_TYPE.fullmatch(response.content_type):
        raise ToolError(f"This is {shorten(response.content_type, 100)}. Only HTML and text can be read.")

    body = await read_body(response, MAX_PAGE_BYTES + 1)
    content_type = response.headers.get("Content-Type", "text/html")
    return Download(response.url, content_type, body[:MAX_PAGE_BYTES], len(body) <= MAX_PAGE_BYTES)


def _explain(error: Exception, url: URL) -> str:
    match error:
        case aiohttp.ClientConnectorError(os_error=NotPublicError()):
            return f"{url.host} is not a public address. Only public ones can be fetched."
        case aiohttp.InvalidURL() | UnicodeError():
            return f"{url.host} is not a valid host name or a public address in its standard form."
        case aiohttp.ClientConnectorDNSError():
            return f"The name {url.host} could not be found."
        case aiohttp.ClientSSLError():
            return f"{url.host} has no valid certificate, or does not speak HTTPS."
        case aiohttp.ClientConnectorError():
            return f"{url.host} cannot be reached."
        case _:
            return f"The answer of {url.host} was cut off or damaged."
