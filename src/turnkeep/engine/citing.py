"""Gives passages their numbers in a turn, and records them as its sources."""

from collections.abc import Iterable

from turnkeep.domain.citations import Gathered, Passage, Retrieval, Source
from turnkeep.store.journal import Journal
from turnkeep.store.turns import TurnRecord


def record(journal: Journal, turn: TurnRecord, gathered: Gathered, call_id: str | None = None) -> Retrieval:
    """A passage that the turn has had before keeps its number."""
    numbers = {source.place: source.number for source in journal.tidy(turn).sources}
    sources = [
        Source(
            number=numbers.setdefault(passage.place, len(numbers) + 1),
            **{name: getattr(passage, name) for name in Passage.model_fields},
        )
        for passage in gathered.passages
    ]
    retrieval = Retrieval(
        query=gathered.query, sources=sources, call_id=call_id, notices=list(gathered.notices)
    )
    journal.record_material(turn, retrieval)
    tell(journal, turn, gathered.notices)
    return retrieval


def tell(journal: Journal, turn: TurnRecord, notes: Iterable[str]) -> None:
    """Leave notes for the user, each once in a turn."""
    for note in dict.fromkeys(notes):
        if note not in journal.tidy(turn).notes:
            journal.record("note", turn, text=note)
