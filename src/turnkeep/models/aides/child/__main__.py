"""The calls that a local model's process takes. Each imports only the libraries that it needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turnkeep.models.aides.contract import Probe, Vectors
from turnkeep.models.aides.files import Source
from turnkeep.models.contract import ModelError
from turnkeep.workers import WorkerError, serve


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise WorkerError(error.code, error.message) from None


def fetch(source: Source) -> None:
    from turnkeep.models.aides.child import fetching

    with _reported():
        fetching.fetch(source)


def name_space(source: Source) -> str:
    return embed_query(source, "").space


def embed_passages(source: Source, texts: list[str]) -> Vectors:
    from turnkeep.models.aides.child import embedding

    with _reported():
        return embedding.load(source).passages(texts)


def embed_query(source: Source, text: str) -> Probe:
    from turnkeep.models.aides.child import embedding

    with _reported():
        return embedding.load(source).query(text)


def score(source: Source, query: str, texts: list[str]) -> Iterator[float]:
    from turnkeep.models.aides.child import reranking

    with _reported():
        yield from reranking.score(source, query, texts)


def transcribe(source: Source, path: str) -> Iterator[str]:
    from turnkeep.models.aides.child import whisper

    with _reported():
        yield from whisper.transcribe(source, Path(path))


if __name__ == "__main__":
    serve(fetch, name_space, embed_passages, embed_query, score, transcribe)
