"""Rules that hold for any text."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.domain.citations import Marks, cited_in
from turnkeep.knowledge import chunking
from turnkeep.knowledge.search import terms
from turnkeep.knowledge.search.index import _plan
from turnkeep.knowledge.search.segments import Segment

pieces = st.sampled_from(
    ["word ", "。", "\n", "\n\n", "# Head\n", "| a |\n| --- |\n", "x" * 700, "End. ", "😀"]
)
pages = st.lists(
    st.lists(st.tuples(pieces, st.integers(1, 40))).map(lambda runs: "".join(a * n for a, n in runs)),
    max_size=3,
)


@given(pages)
def test_chunks_hold_every_character_at_its_offset_and_page(texts):
    chunks, whole = list(chunking.chunks(enumerate(texts))), "".join(texts)

    assert chunking.joined((chunk.start, chunk.text) for chunk in chunks) == whole
    assert len(chunks) <= len(whole) / 300 + len(texts)
    for chunk in chunks:
        assert 0 < len(chunk.text) <= chunking.SIZE
        assert whole.startswith(chunk.text, chunk.start)
        assert chunk.text in texts[chunk.page]


@given(
    st.lists(st.sampled_from(["[", "]", "1", "7", "[1]", "[7]", " ", "a", "`", "```", "~", "\n", "(", "。"]))
)
def test_marks_are_checked_the_same_however_the_stream_is_cut(deltas):
    def checked(parts):
        marks = Marks({1})
        return "".join([*map(marks.feed, parts), marks.end()]), marks.cited

    assert checked(deltas) == checked(["".join(deltas)]) == checked("".join(deltas))


def test_brackets_that_are_no_marks_stay():
    text = (
        "In [2024] see [7](x), [1, 7], a[7] and [9].\n```\nb = [7]\n\n[1]\n```\nA stray ` tick.\n\n好[7] [1]"
    )
    marks = Marks({1}, quoted={9})

    assert marks.feed(text) + marks.end() == text.replace("好[7]", "好")
    assert (cited_in(text, {1}), cited_in(text.removesuffix("[1]"), {1})) == ({1}, set())


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from(["gone", None, "old", "new"])), max_size=60))
def test_an_index_holds_each_content_once_through_any_changes(changes):
    manifest, segments = {}, []
    for pk, space in changes:
        manifest = {key: entry for key, entry in (manifest | {pk: (1, space)}).items() if entry[1] != "gone"}
        segments, wanted = _plan(segments, manifest)
        for own, members in wanted:
            rows = [(key, 0, "en", terms.stored(f"word{key}", "en")) for key in sorted(members)]
            segments.append(Segment.build(members, own, rows, []))

        living = [
            (int(key), each.space)
            for each in segments
            for key in np.extract(
                each.mask(None) if each.alive is not None else np.ones(each.size), each.contents
            )
        ]
        assert sorted(living, key=str) == sorted(
            ((key, entry[1]) for key, entry in manifest.items()), key=str
        )
