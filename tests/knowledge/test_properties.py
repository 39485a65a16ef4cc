"""Rules that hold for any text."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.domain.citations import Marks, Source, cited_in, supporting, without_marks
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
    st.lists(
        st.sampled_from(
            ["[", "]", "1", "7", "[1]", "[7]", " ", "a", "`", "```", "~", "\n", "(", "。", ",", "[1, 1]"]
        )
    )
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


def test_a_content_that_is_half_erased_while_it_is_loaded_harms_no_other():
    def run(pk, count):
        return pk, 0, count, np.full((count, 2), pk, "<f2").tobytes()

    rows = [(pk, 0, "en", terms.stored("word", "en")) for pk in (1, 2)]
    segment = Segment.build(
        {1: (3, "a"), 2: (1, "a"), 3: (1, "a")}, "a", rows, [run(2, 1), run(1, 3), run(3, 1)]
    )

    assert segment.vectors.tolist() == [[1, 1], [2, 2]]


@pytest.mark.parametrize(
    ("answer", "number"),
    [("保証期間は42か月です。", 2), ("保証期間は36か月です。", None), ("分かりません。", None)],
)
def test_an_answer_in_a_script_without_spaces_gets_its_mark(answer, number):
    texts = ["フィルターは毎月洗ってください。", "このポンプの保証期間は購入日から42か月です。"]
    sources = [
        Source.model_construct(number=number, title="", context="", text=text)
        for number, text in enumerate(texts, 1)
    ]

    assert getattr(supporting(answer, "保証期間は？", sources), "number", None) == number


def test_a_list_of_marks_cites_if_each_is_a_source():
    assert cited_in("So [1, 3] and [2,7], not a[2, 4] or `[2, 4]`.", {1, 2, 3, 4}) == {1, 3}
    assert without_marks("So [1, 3] and [2,7].", {1, 2, 3}) == "So and [2,7]."
