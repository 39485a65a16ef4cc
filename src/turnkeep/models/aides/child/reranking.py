"""Scores texts against a query with a cross-encoder."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from turnkeep.models.aides.child.encoder import THREADS, Encoder
from turnkeep.models.aides.child.layout import loading
from turnkeep.models.aides.files import Source
from turnkeep.models.aides.numbers import probability, unsound


def score(source: Source, query: str, texts: Sequence[str]) -> Iterator[float]:
    encoder = _load(source)
    for logits in THREADS.map(partial(encoder.read, encoder.outputs[0], query), texts):
        match logits.reshape(-1).tolist():
            case [relevant]:
                yield probability(relevant, source.label)
            case [irrelevant, relevant]:
                yield probability(relevant - irrelevant, source.label)
            case _:
                raise unsound(source.label, "vectors instead of a score")


@cache
def _load(source: Source) -> Encoder:
    with loading(source) as files:
        encoder = Encoder(source.folder, files[0])
        encoder.read(encoder.outputs[0], "Hello?", "Hello.")
        return encoder
