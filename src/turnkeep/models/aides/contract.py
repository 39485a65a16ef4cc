"""What is asked of the models that serve documents.

Every method is bounded in time, is safe to cancel, and fails only with `ModelError`. None retries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

QUERY_SECONDS = 10
QUERY_CHARACTERS = 2000
"""A query is cut to this length."""


@dataclass(frozen=True, slots=True)
class Vectors:
    space: str
    """Vectors can be compared only if this is the same."""
    data: bytes
    """Unit vectors of little-endian float16, one after another."""


@dataclass(frozen=True, slots=True)
class Probe:
    """A query's vector."""

    space: str
    data: bytes
    known: float
    """The share of the query's words that the vocabulary holds whole, or 1 where that says nothing."""


class Embedder(Protocol):
    async def space(self) -> str:
        """Get ready, which may take a download, and name the vector space."""

    async def passages(self, texts: Sequence[str]) -> Vectors: ...

    async def query(self, text: str) -> Probe:
        """Never waits behind passages, and fails soon if the model is not ready."""

    async def close(self) -> None: ...


class Reranker(Protocol):
    async def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers the query, from 0 to 1. Fails soon if the model is not ready."""

    async def close(self) -> None: ...


class Transcriber(Protocol):
    async def transcribe(self, path: Path, file_name: str) -> str:
        """What is said in a recording. Only `file_name` needs an extension."""

    async def close(self) -> None: ...
