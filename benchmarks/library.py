"""Makes up documents, and fills a knowledge base with their chunks and random vectors through the store."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from turnkeep.access.owner import ensure_owner
from turnkeep.domain.identity import Caller
from turnkeep.domain.knowledge import NewBase
from turnkeep.folder import DataFolder
from turnkeep.knowledge.search import terms
from turnkeep.settings import Settings
from turnkeep.store.database import open_database
from turnkeep.store.knowledge import bases, chunks, contents, documents
from turnkeep.store.knowledge.chunks import ChunkRecord
from turnkeep.store.transaction import Transaction

DIMENSIONS = 384

_VOCABULARY = 100_000
_WORDS_PER_CHUNK = 170
_CHUNKS_PER_DOCUMENT = 50
_DOCUMENTS_PER_WRITE = 100
_COMMON = list(dict.fromkeys(Path(__file__).with_name("words.txt").read_text(encoding="utf-8").split()))


class Prose:
    """Words by Zipf's law, so that a query has words which most chunks hold, as a real one has."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.words = np.array([*_COMMON, *(f"term{rank}" for rank in range(len(_COMMON), _VOCABULARY))])
        self._cumulative = np.cumsum(1 / np.arange(1, _VOCABULARY + 1))

    def ranks(self, *shape: int) -> np.ndarray:
        return self._cumulative.searchsorted(self.random.random(shape) * self._cumulative[-1])

    def text(self, words: int) -> str:
        return " ".join(self.words[self.ranks(words)])

    def query(self) -> str:
        return " ".join([*self.random.choice(_COMMON[:20], 4), *self.random.choice(_COMMON, 4), self.text(2)])


def unit_vectors(random: np.random.Generator, count: int) -> np.ndarray:
    vectors = random.standard_normal((count, DIMENSIONS), np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


async def fill(data: Path, space: str, size: int) -> None:
    prose = Prose(0)
    hashes = np.array([terms.spellings(str(word), [terms.ENGLISH])[0] for word in prose.words], np.uint32)
    # Unvalidated, because validation would read the environment, which may name someone's real database.
    async with open_database(Settings.model_construct(data_dir=data), serving=True) as database:
        owner = await ensure_owner(database, DataFolder(data), None)
        base = await database.write(bases.add, owner, NewBase(name="Large"))
        for _ in range(size // _CHUNKS_PER_DOCUMENT // _DOCUMENTS_PER_WRITE):
            await database.write(_add_documents, owner, base.pk, space, prose, hashes)


def _add_documents(
    transaction: Transaction, owner: Caller, base_pk: int, space: str, prose: Prose, hashes: np.ndarray
) -> None:
    ready = {"status": "ready", "size": 0, "chunk_count": _CHUNKS_PER_DOCUMENT, "space": space, "title": ""}
    for _ in range(_DOCUMENTS_PER_WRITE):
        content_pk = contents.add(transaction, owner, base_pk=base_pk, **ready)
        documents.add(transaction, owner, base_pk=base_pk, content_pk=content_pk, title="Made up", folder="")
        chunks.add(transaction, content_pk, list(_chunks(prose, hashes)))
        data = unit_vectors(prose.random, _CHUNKS_PER_DOCUMENT).astype("<f2").tobytes()
        chunks.add_vectors(transaction, content_pk, 0, _CHUNKS_PER_DOCUMENT, space, data)


def _chunks(prose: Prose, hashes: np.ndarray) -> Iterator[ChunkRecord]:
    for ordinal, ranks in enumerate(prose.ranks(_CHUNKS_PER_DOCUMENT, _WORDS_PER_CHUNK)):
        held, counts = np.unique(hashes[ranks], return_counts=True)
        stored = np.empty(len(held), terms.STORED_FORM)
        stored["term"], stored["count"] = held, counts
        yield ChunkRecord(
            ordinal, 0, None, terms.ENGLISH, stored.tobytes(), "", " ".join(prose.words[ranks].tolist())
        )
