"""Tells how much of a query an embedder can understand, by the words that its vocabulary holds whole."""

import regex
from tokenizers import Tokenizer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Where a script has no spaces, two characters count as a word. A number belongs to no language.
_WORD = regex.compile(rf"[{_UNSPACED}]{{1,2}}|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+", regex.VERSION1)
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)

# An English vocabulary has 30,000 to 50,000 tokens, and under 2,000 of them are in other scripts.
_MULTILINGUAL_TOKENS = 100_000
_MULTILINGUAL_NOT_LATIN = 5000


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._unknown = getattr(tokenizer.model, "unk_token", None)
        self._is_multilingual = (
            tokenizer.get_vocab_size() >= _MULTILINGUAL_TOKENS
            or sum(1 for token in tokenizer.get_vocab() if _NOT_LATIN.search(token))
            >= _MULTILINGUAL_NOT_LATIN
        )

    def known(self, text: str) -> float:
        if self._is_multilingual:
            return 1.0
        words = _WORD.findall(text)
        return sum(map(self._holds, words)) / len(words) if words else 0.0

    def _holds(self, word: str) -> bool:
        # It has single letters of other scripts only to spell with, though some are words too.
        if _NOT_LATIN.search(word):
            return False
        # Some vocabularies hold a word together with the space before it.
        tokens = self._tokenizer.encode(f" {word}", add_special_tokens=False).tokens
        return len(tokens) == 1 and tokens[0] != self._unknown
