"""Gives a PDF page its headings, tables and paragraphs.

The text is PDFium's, which keeps every line. xberg runs the rows of some tables together, so its Markdown is only
an outline: a heading or a table of it replaces the lines that have exactly its letters.
"""

import re
from collections import Counter
from functools import cache
from hashlib import blake2s
from itertools import accumulate, pairwise
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from turnkeep.knowledge.reading import tables

_NOT_LETTERS = re.compile(r"[\W_]+")
# PDFium joins a word that a hyphen split over two lines, and leaves a mark in it.
_SPLIT_WORD = re.compile(r"\b(\w+)[\x02\ufffe](\w+)")
_SPLIT_MARK = re.compile("[\x02\ufffe]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬆ": "st"})
_HEADING = re.compile("#{1,6} ")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_ESCAPE = re.compile(r"\\([^\w\s]|_)")
_MIN_COLUMN_GAPS = 2


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Line(NamedTuple):
    text: str
    boxes: list[Box]

    @property
    def in_columns(self) -> bool:
        """Several of its spaces are much wider than its letters are tall."""
        height = max((box.top - box.bottom for box in self.boxes), default=0)
        gaps = sum(after.left - before.right > 1.5 * height for before, after in pairwise(self.boxes))
        return gaps >= _MIN_COLUMN_GAPS

    def goes_on_in(self, other: "Line") -> bool:
        """PDFium breaks a line before some short cells, and after a superscript."""
        if not self.boxes or not other.boxes:
            return False
        end, start = self.boxes[-1], other.boxes[0]
        return start.left >= end.right and start.bottom < end.top and end.bottom < start.top


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.translate(_LIGATURES))


def lines(layer: pdfium.PdfTextPage) -> list[Line]:
    whole = layer.get_text_range(errors="replace")
    words = set(re.findall(r"\w+", _SPLIT_WORD.sub("", whole).lower()))

    found: list[Line] = []
    start = 0
    for text in whole.split("\r\n"):
        mended = _SPLIT_WORD.sub(lambda halves: _mended(halves[1], halves[2], words), text)
        if tidy := _SPLIT_MARK.sub("-", mended).translate(_LIGATURES).strip():
            line = Line(tidy, _boxes(layer, start, len(text)))
            if found and found[-1].goes_on_in(line):
                before = found.pop()
                line = Line(f"{before.text} {line.text}", before.boxes + line.boxes)
            found.append(line)
        start += len(text) + 2
    return found


def arrange(page: list[Line], outline: str) -> str:
    totals = list(accumulate((_weight(line.text) for line in page), initial=0))
    ends = {total: index for index, total in enumerate(totals)}
    blocks = {_weight(block): block.strip() for block in outline.split("\n\n") if letters(block)}
    weights = sorted(blocks, reverse=True)

    pieces, start = [], 0
    while start < len(page):
        weight = next((each for each in weights if totals[start] + each in ends), None)
        if weight is None or not letters(page[start].text):
            pieces.append(page[start].text + "\n")
            start += 1
            continue

        end = totals.index(totals[start] + weight, start)
        pieces.append(f"\n{_shaped(page[start:end], blocks[weight])}\n\n")
        start = end
    return re.sub("\n{3,}", "\n\n", "".join(pieces)).strip()


def _mended(first: str, second: str, words: set[str]) -> str:
    """The hyphen stays in a name or a code, and beside what the page uses as a word of its own."""
    joined = first + second
    is_compound = not second.islower() or any(
        len(half) > 3 and half.lower() in words for half in (first, second)
    )
    return f"{first}-{second}" if is_compound and joined.lower() not in words else joined


def _shaped(run: list[Line], block: str) -> str:
    heading = _HEADING.match(block)
    if heading and not any(line.in_columns for line in run):
        return heading[0] + " ".join(line.text for line in run)

    rows = block.splitlines()
    if len(rows) > 1 and rows.pop(1).startswith("| ---") and _is_faithful(rows, run):
        cells = ([_ESCAPE.sub(r"\1", cell) for cell in _CELL_EDGE.split(row)] for row in rows)
        return tables.table([tables.row(enumerate(row)) for row in cells])
    return "\n".join(line.text for line in run)


def _is_faithful(rows: list[str], run: list[Line]) -> bool:
    """The table merges no rows, and lacks no sign, such as a minus."""
    lost = Counter("".join(word for line in run for word in line.text.split())) - Counter("".join(rows))
    return not lost and len(rows) >= sum(line.in_columns for line in run)


def _weight(text: str) -> int:
    """The same for the same letters in any order, since the two libraries walk a table's cells differently."""
    return sum(map(_letter_weight, letters(text)))


@cache
def _letter_weight(letter: str) -> int:
    return int.from_bytes(blake2s(letter.encode(), digest_size=8).digest())


def _boxes(layer: pdfium.PdfTextPage, start: int, length: int) -> list[Box]:
    """Where a line's runs of text are, if it is level."""
    first = raw.FPDFText_GetCharIndexFromTextIndex(layer, start)
    if first < 0 or raw.FPDFText_GetCharAngle(layer, first):
        return []
    return [Box(*layer.get_rect(index)) for index in range(layer.count_rects(first, length))]
