"""The embedder, reranker and transcriber that run on this machine, as the server sees them."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path

from turnkeep.domain.text import storable
from turnkeep.models.aides.contract import QUERY_CHARACTERS, QUERY_SECONDS, Probe, Vectors
from turnkeep.models.aides.download import Download
from turnkeep.models.aides.files import Source
from turnkeep.models.aides.runner import Runner
from turnkeep.models.contract import ModelError
from turnkeep.workers import bare_environment

RERANK_SECONDS = 30
# For one step, which may begin with loading the model. In the background, it may also be short of CPU.
_STEP_SECONDS = 120
_BACKGROUND_STEP_SECONDS = 600


class LocalEmbedder:
    def __init__(self, source: Source, environ: Mapping[str, str]) -> None:
        self._source = source
        self._download = Download(source, environ)
        self._queries = Runner(source, bare_environment(environ), lasting=True)
        self._passages = Runner(source, bare_environment(environ), background=True)

    async def space(self) -> str:
        await self._download.wait()
        (space,) = await self._queries.run("name_space", gives=str, patience=_STEP_SECONDS)
        return space

    async def passages(self, texts: Sequence[str]) -> Vectors:
        await self._download.wait()
        (vectors,) = await self._passages.run(
            "embed_passages", list(map(storable, texts)), gives=Vectors, patience=_BACKGROUND_STEP_SECONDS
        )
        return vectors

    async def query(self, text: str) -> Probe:
        await self._download.require()
        async with _within(QUERY_SECONDS, self._source):
            (probe,) = await self._queries.run("embed_query", _cut(text), gives=Probe, patience=_STEP_SECONDS)
        return probe

    async def close(self) -> None:
        await asyncio.gather(self._download.close(), self._queries.close(), self._passages.close())


class LocalReranker:
    def __init__(self, source: Source, environ: Mapping[str, str]) -> None:
        self._source = source
        self._download = Download(source, environ)
        self._runner = Runner(source, bare_environment(environ), lasting=True)

    async def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        await self._download.require()
        async with _within(RERANK_SECONDS, self._source):
            return await self._runner.run(
                "score", _cut(query), list(map(storable, texts)), gives=float, patience=_STEP_SECONDS
            )

    async def close(self) -> None:
        await asyncio.gather(self._download.close(), self._runner.close())


class LocalTranscriber:
    def __init__(self, source: Source, environ: Mapping[str, str]) -> None:
        self._download = Download(source, environ)
        self._runner = Runner(source, bare_environment(environ), background=True)

    async def transcribe(self, path: Path, file_name: str) -> str:
        if not await asyncio.to_thread(find_spec, "faster_whisper"):
            message = 'Local transcription needs an extra. In the clone, run: pip install ".[whisper]"'
            raise ModelError("model_unusable", message)

        await self._download.wait()
        pieces = await self._runner.run("transcribe", str(path), gives=str, patience=_BACKGROUND_STEP_SECONDS)
        return storable("".join(pieces)).strip()

    async def close(self) -> None:
        await asyncio.gather(self._download.close(), self._runner.close())


@asynccontextmanager
async def _within(seconds: float, source: Source) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        message = (
            f"{source.label} gave no answer in {seconds:g} seconds. If that recurs, choose a smaller model."
        )
        raise ModelError("model_timeout", message) from None


def _cut(query: str) -> str:
    return storable(query[:QUERY_CHARACTERS])
