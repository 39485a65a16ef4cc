"""Deltas can be merged and split anywhere without changing what a reader sees."""

from hypothesis import given
from hypothesis import strategies as st

from turnkeep.domain.log import DELTAS, Entry, merge_deltas, width
from turnkeep.domain.transcript import Transcript

pieces = st.tuples(
    st.sampled_from([*DELTAS, *DELTAS, "input.injected"]), st.integers(1, 2), st.text("aé😀", min_size=1)
)


def log_of(parts):
    entries, cursor = [], 0
    for kind, turn, text in parts:
        cursor += width(kind, text)
        entries.append(Entry(cursor, turn, kind, 1 if kind in DELTAS else None, text, None))
    return entries


def positions(entries):
    return {
        at: (entry.type, entry.turn_pk, unit)
        for entry in entries
        for at, unit in enumerate(entry.text if entry.type in DELTAS else [entry.text], entry.start + 1)
    }


@given(st.lists(pieces), st.integers(1, 30), st.integers(0, 60))
def test_merging_and_then_splitting_keeps_every_position(parts, limit, cursor):
    entries = log_of(parts)
    merged = merge_deltas(entries, limit=limit)
    rest = [entry.after(cursor) for entry in merged if entry.cursor > cursor]

    assert positions(rest) == {at: unit for at, unit in positions(entries).items() if at > cursor}
    assert Transcript(merged).parts == Transcript(entries).parts
