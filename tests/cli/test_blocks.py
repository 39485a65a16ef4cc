"""Markdown that arrives in pieces looks as it does whole, and costs no more for being long."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.cli.chat.blocks import Blocks
from turnkeep.cli.painting import PARSER, Markdown, Painter

SAMPLES = [
    "Words\nand more.\n",
    "Heading\n=======\n",
    "1. one\n\n   ```sh\n   ls\n\n   pwd\n   ```\n\n1. two\n",
    "```python\nfirst = 1\n\n\n# not a heading\n```\n",
    "Before:\n| a | b |\n|---|---|\n| 1 | 2 |\n",
    "> quoted\nlazily\n",
    "    indented\n\n    code\n",
]


def cut(text, size):
    """The pieces that would be printed, and the number of characters that were parsed to find them."""
    blocks, pieces, parsed = Blocks(), [], 0
    for start in range(0, len(text), size):
        blocks.add(text[start : start + size])
        if blocks.is_worth_parsing:
            parsed += len(blocks.text)
            pieces.append(blocks.whole())
            blocks.drop(pieces[-1])
    return [*pieces, blocks.text], parsed


@given(st.lists(st.sampled_from(SAMPLES), max_size=6), st.integers(1, 40))
def test_the_pieces_mean_what_the_whole_means(samples, size):
    text = "\n".join(samples)
    pieces, _ = cut(text, size)

    assert "".join(map(PARSER.render, pieces)) == PARSER.render(text)


@pytest.mark.parametrize(("opening", "line"), [("```\n", "code\n"), ("", "A paragraph.\n\n"), ("", "word ")])
def test_the_work_grows_no_faster_than_the_answer(opening, line):
    short, long = (cut(opening + line * 10 * count, 50)[1] for count in (200, 800))

    assert long <= 6 * short


def test_the_end_of_a_long_table_is_still_a_table_and_no_cell_is_cut():
    blocks = Blocks()
    blocks.add("| Name | Note |\n|---|---|\n" + "| pear | ripe |\n" * 500 + f"| last | {'z' * 60} |\n")
    blocks.drop(blocks.whole())
    shown = "\n".join(Painter().lines(Markdown(blocks.preview(10)), 40))

    assert ("Name" in shown, "|" in shown, shown.count("z")) == (True, False, 60)
    assert shown.count("pear") < 20
