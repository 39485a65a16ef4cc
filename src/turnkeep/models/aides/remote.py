"""The embedder, reranker and transcriber that a service runs."""

import asyncio
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import aiohttp
import msgspec

from turnkeep.domain.text import storable
from turnkeep.models.aides.contract import QUERY_CHARACTERS, QUERY_SECONDS, Probe, Vectors
from turnkeep.models.aides.numbers import pack, probability, unsound
from turnkeep.models.aides.service import Service
from turnkeep.models.contract import ModelError

PASSAGES_SECONDS = 120
RERANK_SECONDS = 30
AUDIO_SECONDS = 120
AUDIO_SECONDS_PER_MIB = 120


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Embeddings(msgspec.Struct):
    data: list[_Embedding]


class _Rank(msgspec.Struct):
    relevance_score: float
    index: int


class _Ranks(msgspec.Struct):
    results: list[_Rank]


class _Transcript(msgspec.Struct):
    text: str


_Row = TypeVar("_Row", _Embedding, _Rank)


class _Remote:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._model = service.model

    async def close(self) -> None:
        await self._service.close()

    def _in_order(self, rows: list[_Row], count: int) -> list[_Row]:
        # Some services leave out an index of 0, and some every index.
        placed = {place if row.index is None else row.index: row for place, row in enumerate(rows)}
        if len(rows) != count or placed.keys() != set(range(count)):
            raise unsound(self._model, f"{len(rows)} results that do not match the {count} texts")
        return [placed[place] for place in range(count)]


class RemoteEmbedder(_Remote):
    _latest_space: str | None = None

    async def space(self) -> str:
        return self._latest_space or (await self._embed(["Hello."], PASSAGES_SECONDS)).space

    async def passages(self, texts: Sequence[str]) -> Vectors:
        return await self._embed(texts, PASSAGES_SECONDS) if texts else Vectors(await self.space(), b"")

    async def query(self, text: str) -> Probe:
        vectors = await self._embed([text[:QUERY_CHARACTERS]], QUERY_SECONDS)
        return Probe(vectors.space, vectors.data, known=1.0)

    async def _embed(self, texts: Sequence[str], patience: float) -> Vectors:
        body = {"model": self._model, "input": list(map(_sendable, texts))}
        reply = await self._service.post("/embeddings", body, gives=_Embeddings, patience=patience)

        vectors = [row.embedding for row in self._in_order(reply.data, len(texts))]
        data = await asyncio.to_thread(pack, vectors, self._model)
        self._latest_space = (
            f"{self._model} at {self._service.endpoint.address}, {len(vectors[0])} dimensions"
        )
        return Vectors(self._latest_space, data)


class RemoteReranker(_Remote):
    _gives_logits = False

    async def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        documents = list(map(_sendable, texts))
        body = {"model": self._model, "query": _sendable(query[:QUERY_CHARACTERS]), "documents": documents}
        reply = await self._service.post("/rerank", body, gives=_Ranks, patience=RERANK_SECONDS)

        scores = [row.relevance_score for row in self._in_order(reply.results, len(texts))]
        # llama.cpp gives logits. That is remembered, since all of a later reply's may lie between 0 and 1.
        self._gives_logits = self._gives_logits or not all(0 <= round(score, 3) <= 1 for score in scores)
        if self._gives_logits:
            return [probability(score, self._model) for score in scores]
        return [min(max(score, 0.0), 1.0) for score in scores]


class RemoteTranscriber(_Remote):
    async def transcribe(self, path: Path, file_name: str) -> str:
        try:
            audio = await asyncio.to_thread(path.read_bytes)
        except OSError as error:
            raise ModelError("model_refused", f"The recording cannot be read: {error.strerror}.") from None

        # A service tells the format by the extension, and has no need of the rest of the name.
        extension = re.search(r"\.[a-z0-9]{1,8}\Z", file_name.lower())
        form = aiohttp.FormData({"model": self._model, "response_format": "json"})
        form.add_field("file", io.BytesIO(audio), filename=f"audio{extension[0] if extension else ''}")

        # It shows no progress, so a longer recording is given more time.
        patience = AUDIO_SECONDS + AUDIO_SECONDS_PER_MIB * len(audio) / 2**20
        reply = await self._service.post("/audio/transcriptions", form, gives=_Transcript, patience=patience)
        return storable(reply.text).strip()


def _sendable(text: str) -> str:
    """One empty text would have the whole request refused."""
    return storable(text) or " "
