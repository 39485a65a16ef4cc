"""A vocabulary of many languages is trusted with every query."""

import pytest
from tokenizers import Tokenizer, models

from turnkeep.models.aides.child.vocabulary import Vocabulary


@pytest.mark.parametrize(("first", "count", "known"), [("一", 500, 0), ("一", 7000, 1), ("a", 100_000, 1)])
def test_only_a_small_latin_vocabulary_doubts_a_query(first, count, known):
    tokens = {f"{first}{number}": number for number in range(count)}
    assert Vocabulary(Tokenizer(models.WordPiece(tokens))).known("一个问题") == known
