"""A query's phrases and keywords, and which of them a chunk has."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from turnkeep.knowledge.search import terms
from turnkeep.store.knowledge.chunks import ChunkRecord

_MOST_WORDS = 256
_QUOTED = re.compile(r'(?<!\w)"([^"]+)"|[“„]([^“”]+)[”“]|«([^»]+)»')
_FUNCTION_WORDS = frozenset(
    """a about all also am an and any are as at be been but by can could did do does for from had has have he her
    his how i if in into is it its many may me much my no not of on or our please s she should so some t tell than
    that the their them then there these they this those to us was we were what when where which who whom whose
    why will with would you your""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Wording:
    words: Sequence[str]
    phrases: Sequence[str] = ()
    is_all_quoted: bool = False

    @classmethod
    def of(cls, query: str) -> Self:
        phrases = [phrase for parts in _QUOTED.findall(query) if any(terms.words(phrase := "".join(parts)))]
        words = list(dict.fromkeys(terms.words(query)))[:_MOST_WORDS]
        return cls(words, phrases, not any(terms.words(_QUOTED.sub(" ", query))))

    @property
    def keywords(self) -> list[str]:
        """Its words, without those of English that are only there for the grammar."""
        return [word for word in self.words if word not in _FUNCTION_WORDS]

    @property
    def required(self) -> list[str]:
        return list(dict.fromkeys(word for phrase in self.phrases for word in terms.words(phrase)))[
            :_MOST_WORDS
        ]

    def stands_in(self, text: str) -> bool:
        plain = terms.literal(text) if self.phrases else ""
        return all(terms.literal(phrase) in plain for phrase in self.phrases)

    def found_in(self, chunk: ChunkRecord) -> list[str]:
        held = {term for term, _ in struct.iter_unpack(terms.RECORD, chunk.terms)}
        wanted = self.keywords or self.words
        return [word for word in wanted if held.intersection(terms.spellings(word, [chunk.language]))]
