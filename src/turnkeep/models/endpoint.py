"""Where a provider is, how to get in, and how to speak of it without giving a secret away."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from yarl import URL

Dialect = Literal["compatible", "openai", "ollama", "openrouter", "deepseek", "anthropic", "google"]

_SHORT_SECRET = 8


@dataclass(frozen=True)
class Endpoint:
    label: str
    """What messages call the provider."""
    base_url: str = field(repr=False)
    key: str | None = field(default=None, repr=False)
    dialect: Dialect = "compatible"
    proxy: str | None = field(default=None, repr=False)
    url_variable: str | None = None
    key_variable: str | None = None

    @cached_property
    def url(self) -> URL:
        """The base URL without its user and password, which travel in a header."""
        return URL(self.base_url).with_user(None)

    @property
    def address(self) -> str:
        """The base URL as it may be shown."""
        return str(self.url.with_query(None)).rstrip("/")

    @property
    def authorization(self) -> str | None:
        if self.login:
            return f"Basic {self.login}"
        return f"Bearer {self.key}" if self.key else None

    def route(self, path: str) -> URL:
        return self.url.with_path(self.url.path.rstrip("/") + path, keep_query=True)

    def redact(self, text: str) -> str:
        """Blank our secrets in text that a provider or a library wrote."""
        base = URL(self.base_url)
        secrets = [self.key, self.login, *base.query.values()]
        for url in (base, URL(self.proxy or "")):
            secrets += [url.user, url.raw_user, url.password, url.raw_password]

        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            # A placeholder key such as "x" must not eat the letters of other words.
            edge = r"\b" if len(secret) < _SHORT_SECRET and secret.isalnum() else ""
            text = re.sub(edge + re.escape(secret) + edge, "***", text)
        return text

    @property
    def login(self) -> str | None:
        """The base URL's user and password, as basic authentication writes them."""
        url = URL(self.base_url)
        if url.user is None and url.password is None:
            return None
        return b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
