"""Cuts a document's text into passages that overlap, and that together hold every character of it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SIZE = 1024
OVERLAP = 160
PAGE_BREAK = "\n\n"

_LONGEST_CONTEXT = 300
# Places to cut, the best first. A cut is made at the end of a match.
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n(?=#{1,6} )", r"\n\s*\n", r"[.!?…][\"'”’)]*\s|[。！？।؟]|\|\n", r"\n", r"[\s，、；]")
]
_LANDMARK = re.compile(r"^#{1,6} +(?P<heading>.+)|^(?P<header>\|.*)\n\|[ :]*---|^[^|\n]", re.MULTILINE)


class Chunk(NamedTuple):
    start: int
    """In code points of the document's text."""
    page: int | None
    context: str
    """The heading and the table header that it stands under, which it would otherwise lose."""
    text: str


def chunks(pages: Iterable[tuple[int | None, str]]) -> Iterator[Chunk]:
    """No passage spans two pages, so each has one page to cite. The document's text is theirs, in a row."""
    offset, heading = 0, ""
    for page, text in pages:
        landmarks = _LANDMARK.finditer(text)
        landmark, header = next(landmarks, None), ""
        for start, end in _spans(text):
            while landmark and landmark.start() < start:
                heading, header = landmark["heading"] or heading, landmark["header"] or ""
                landmark = next(landmarks, None)

            above = () if text.startswith("#", start) else (heading, header)
            context = "\n".join(line[:_LONGEST_CONTEXT] for line in above if line)
            yield Chunk(offset + start, page, context, text[start:end])
        offset += len(text)


def indexed(title: str, context: str, text: str) -> str:
    """What a chunk's terms and vector are made of. The title may be all that names its subject."""
    return "\n".join(filter(None, (title, context, text)))


def joined(pieces: Iterable[tuple[int, str]]) -> str:
    """The text that neighbouring passages cover, given each one's start."""
    parts: list[str] = []
    end = 0
    for start, text in pieces:
        parts.append(text[max(end - start, 0) :])
        end = start + len(text)
    return "".join(parts)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while len(text) - start > SIZE:
        end = _cut(text, start + SIZE // 2, start + SIZE, last=True)
        yield start, end
        start = end if text.startswith("#", end) else _cut(text, end - OVERLAP, end - 1, last=False)
    if text:
        yield start, len(text)


def _cut(text: str, low: int, high: int, *, last: bool) -> int:
    for pattern in _BREAKS:
        if found := [match.end() for match in pattern.finditer(text, low, high)]:
            return found[-1] if last else found[0]
    return high if last else low
