"""Passages of documents, and the marks such as [2] by which an answer cites them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self
from uuid import UUID

from pydantic import Field

from turnkeep.domain.search import fold
from turnkeep.domain.shapes import Shape

# What can open or close code, and what can be a mark. A number in brackets that starts a link is none.
_NUMBER = "[1-9][0-9]{0,2}"
_TOKEN = re.compile(
    rf"(?P<ticks>`+|~~~+)|\n\n|(?P<space> ?)\[(?P<numbers>{_NUMBER}(?:, ?{_NUMBER}){{0,9}})\](?!\()"
)
_UNFINISHED = re.compile(r"(?:`+|~+|\n| ?(?:\[(?:[0-9][0-9, ]*\]?)?)?)\Z")
_LONGEST_UNFINISHED = 64
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_FENCE = 3
_SHORT_WORD = 3


class Passage(Shape):
    document_id: UUID
    knowledge_base_id: UUID | None
    """Null for an attachment."""
    chunk_id: UUID
    title: str
    page: int | None
    start: int
    """With `end`, its place in the document's text, in code points."""
    end: int
    context: str
    """The heading and the table header that it stands under."""
    text: str
    score: float

    @property
    def place(self) -> tuple[UUID, int, int]:
        return self.chunk_id, self.start, self.end


class Source(Passage):
    """A passage that the model was given."""

    number: int
    """What stands in its mark. Each turn counts from one."""
    cited: bool = False
    """On a turn: whether the completion has its mark."""

    @property
    def label(self) -> str:
        return f"[{self.number}] {self.title}" + (f", page {self.page}" if self.page else "")


@dataclass(frozen=True, slots=True)
class Gathered:
    """Passages for a model, which have no numbers yet."""

    query: str
    passages: Sequence[Passage]
    notices: Sequence[str] = ()
    found: bool = True

    def with_best_of(self, other: Self) -> Self:
        """The other's first passage comes second, so that there is room for it."""
        passages = [*self.passages[:1], *other.passages[:1], *self.passages[1:]]
        return replace(self, passages=list({each.place: each for each in passages}.values()))


class Retrieval(Shape):
    """What one search gave the model."""

    query: str
    """Empty for attachments that were given whole."""
    sources: list[Source]
    call_id: str | None = None
    """The call that searched. Without one, the search came before the model's first message."""
    notices: list[str] = Field(default_factory=list)


class Marks:
    """Passes a message on as it is written, without the marks that point at no source.

    Brackets that may mean something else stay: in code, after a name (`row[7]`), in a list (`[1, 7]`), or
    where they are `quoted` from the prompt or a passage. A list cites only if all its numbers are sources.
    Only the end of a piece that may be half a mark is held back.
    """

    def __init__(self, numbers: Collection[int], quoted: Collection[int] = ()) -> None:
        self.cited: set[int] = set()
        self._numbers = numbers
        self._quoted = quoted
        self._held = ""
        self._previous = ""
        self._code = ""

    def feed(self, text: str) -> str:
        text = self._held + text
        unfinished = _UNFINISHED.search(text, max(len(text) - _LONGEST_UNFINISHED, 0))
        end = unfinished.start() if unfinished else len(text)
        if text.endswith("\n\n"):
            end = len(text)
        self._held = text[end:]
        return self._checked(text[:end])

    def end(self) -> str:
        held, self._held = self._held, ""
        return self._checked(held)

    def _checked(self, text: str) -> str:
        checked = _TOKEN.sub(self._judge, text)
        self._previous = text[-1:] or self._previous
        return checked

    def _judge(self, token: re.Match[str]) -> str:
        if not token["numbers"]:
            self._follow_code(token["ticks"] or "")
            return token[0]
        if self._code:
            return token[0]

        before = token.string[token.start() - 1] if token.start() else self._previous
        is_index = not token["space"] and before.isascii() and (before.isalnum() or before == "_")
        numbers = _numbers(token)
        is_list = "," in token["numbers"]
        if numbers.issubset(self._numbers) and not (is_list and is_index):
            self.cited |= numbers
            return token[0] if is_index else self._cited(token[0])
        return token[0] if is_index or is_list or not numbers.isdisjoint(self._quoted) else ""

    def _cited(self, mark: str) -> str:
        return mark

    def _follow_code(self, ticks: str) -> None:
        if not self._code:
            self._code = ticks
        elif ticks == self._code or (not ticks and len(self._code) < _FENCE):
            self._code = ""


class _Eraser(Marks):
    def _cited(self, mark: str) -> str:
        return ""


def _numbers(token: re.Match[str]) -> set[int]:
    return set(map(int, token["numbers"].split(","))) if token["numbers"] else set()


def numbers_in(texts: Iterable[str]) -> set[int]:
    return {number for text in texts for token in _TOKEN.finditer(text) for number in _numbers(token)}


def cited_in(text: str, numbers: Collection[int]) -> set[int]:
    marks = Marks(numbers)
    marks.feed(text)
    marks.end()
    return marks.cited


def without_marks(text: str, numbers: Collection[int]) -> str:
    """The text without the marks of these sources."""
    marks = _Eraser(numbers, quoted=numbers_in([text]))
    return marks.feed(text) + marks.end()


def supporting(answer: str, question: str, sources: Sequence[Source]) -> Source | None:
    """The source that holds most of an answer's words, all its numbers, and something beyond the question."""

    def words(text: str) -> set[str]:
        plain = fold(text)
        pairs = {run[start : start + 2] for run in _UNSPACED.findall(plain) for start in range(len(run) - 1)}
        spaced = _UNSPACED.sub(" ", plain).split()
        return pairs | {word for word in spaced if len(word) > _SHORT_WORD or not word.isalpha()}

    said, asked = words(answer), words(question)
    held = [(said & words(f"{each.title} {each.context} {each.text}"), each) for each in sources]
    shared, best = max(held, key=lambda pair: len(pair[0]), default=(set(), None))
    has_every_number = not any(word.isdigit() for word in said - asked - shared)
    return best if shared - asked and has_every_number and 2 * len(shared) >= len(said) else None
