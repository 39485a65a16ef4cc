"""Passages of documents, and the marks such as [2] by which an answer cites them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from pydantic import Field

from turnkeep.domain.search import fold
from turnkeep.domain.shapes import Shape

# What can open or close code, and what can be a mark. A number in brackets that starts a link is none.
_TOKEN = re.compile(r"(?P<ticks>`+|~~~+)|\n\n|(?P<space> ?)\[(?P<number>[1-9][0-9]{0,2})\](?!\()")
_UNFINISHED = re.compile(r"(?:`+|~+|\n| ?(?:\[(?:[0-9]{1,3}\]?)?)?)\Z")
_LONGEST_UNFINISHED = 16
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

    Brackets that may mean something else stay: in code, after a name (`row[7]`), or where they are `quoted`
    from the prompt or a passage. Only the end of a piece that may be half a mark is held back.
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
        if not token["number"]:
            self._follow_code(token["ticks"] or "")
            return token[0]
        if self._code:
            return token[0]

        number = int(token["number"])
        if number in self._numbers:
            self.cited.add(number)
            return token[0]
        before = token.string[token.start() - 1] if token.start() else self._previous
        is_index = not token["space"] and before.isascii() and (before.isalnum() or before == "_")
        return token[0] if is_index or number in self._quoted else ""

    def _follow_code(self, ticks: str) -> None:
        if not self._code:
            self._code = ticks
        elif ticks == self._code or (not ticks and len(self._code) < _FENCE):
            self._code = ""


def numbers_in(texts: Iterable[str]) -> set[int]:
    return {int(token["number"]) for text in texts for token in _TOKEN.finditer(text) if token["number"]}


def cited_in(text: str, numbers: Collection[int]) -> set[int]:
    marks = Marks(numbers)
    marks.feed(text)
    marks.end()
    return marks.cited


def without_marks(text: str, numbers: Collection[int]) -> str:
    """The text without the marks of these sources."""
    marks = Marks((), quoted=numbers_in([text]).difference(numbers))
    return marks.feed(text) + marks.end()


def supporting(answer: str, question: str, sources: Sequence[Source]) -> Source | None:
    """The source that holds most of an answer's words, all its numbers, and something beyond the question."""

    def words(text: str) -> set[str]:
        return {word for word in fold(text).split() if len(word) > _SHORT_WORD or not word.isalpha()}

    said, asked = words(answer), words(question)
    held = [(said & words(f"{each.title} {each.context} {each.text}"), each) for each in sources]
    shared, best = max(held, key=lambda pair: len(pair[0]), default=(set(), None))
    has_every_number = not any(word.isdigit() for word in said - asked - shared)
    return best if shared - asked and has_every_number and 2 * len(shared) >= len(said) else None
