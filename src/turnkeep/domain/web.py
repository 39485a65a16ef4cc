"""Settings of the tools that reach the web."""

from typing import Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator

from turnkeep.domain.shapes import Input


class WebSettings(Input):
    fetch: bool = False
    """Give agents `web_fetch`, which reads public pages."""
    searxng_url: HttpUrl | None = Field(default=None, repr=False)
    """Give agents `web_search`, through the SearXNG at this address."""
    brave_key: SecretStr | None = None
    """Give agents `web_search`, through the Brave Search API with this key."""
    timeout: float = Field(default=30, gt=0, le=600)
    """Seconds that a download may take, with its redirects, or a search."""

    @field_validator("brave_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("a key is one line of ASCII characters")
        return SecretStr(text)

    @model_validator(mode="after")
    def _one_search_service(self) -> Self:
        if self.searxng_url and self.brave_key:
            raise ValueError("set searxng_url or brave_key, and not both")
        return self
