"""Writes rows as a pipe table, and finds the rows in CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from turnkeep.domain.formats import MAX_FILE_BYTES
from turnkeep.knowledge.reading.parts import Part, too_large

Row = dict[int, str]
"""The cells that hold text, by column."""

# Commas come after semicolons, as a file that has both has them in its numbers.
_DELIMITERS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=([\t,;|:^~])"?[\r\n]+', re.IGNORECASE)
_SAMPLE_CHARACTERS = 2**18
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 10
# A worker must show progress and spare memory, so a huge table comes in several parts.
_CELLS_PER_PART = 500_000
_MAX_PADDED_CELLS = 30_000_000


def row(cells: Iterable[tuple[int, str]]) -> Row:
    return {column: text for column, cell in cells if (text := " ".join(cell.split()))}


def table(rows: Sequence[Row]) -> str:
    """The first row is the header. Empty rows and columns are left out."""
    rows = [each for each in rows if each]
    columns = sorted({column for each in rows for column in each})
    if not rows:
        return ""
    if len(rows) * len(columns) > _MAX_PADDED_CELLS:
        raise too_large(f"has a table of more than {_MAX_PADDED_CELLS:,} cells")

    lines = [_line(each.get(column, "") for column in columns) for each in rows]
    lines.insert(1, _line("---" for _ in columns))
    return "\n".join(lines)


def parts(rows: Iterable[Row], name: str | None = None, page: int | None = None) -> Iterator[Part]:
    """A sheet under its name and its titles. Each part has the header."""
    batches = _batches(rows)
    titles, body = _split_titles(next(batches, []))
    heading = [f"# {name}"] if name and body else []
    yield Part("\n\n".join([*heading, *titles, table(body)]), page)

    for batch in batches:
        yield Part(table(body[:1] + batch), page)


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, cells = [], 0
    for each in filter(None, rows):
        batch.append(each)
        cells += len(each)
        if cells >= _CELLS_PER_PART:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


def _split_titles(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The lone cells that stand above a table's header, and the table."""
    count = len(list(takewhile(lambda each: len(each) == 1, rows)))
    if count == len(rows) or count > _MAX_TITLE_ROWS:
        return [], rows
    # A table of two columns may leave its corner empty.
    if count and len(rows[count]) == 2 and max(rows[count]) in rows[count - 1]:
        count -= 1
    return [text for each in rows[:count] for text in each.values()], rows[count:]


def read_delimited(text: str) -> Iterator[Part]:
    csv.field_size_limit(MAX_FILE_BYTES)
    if named := _SEPARATOR_LINE.match(text):
        text, delimiter = text[named.end() :], named[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _even_rows(text[:_SAMPLE_CHARACTERS], each))

    return parts(row(enumerate(cells)) for cells in _records(text, delimiter))


def _even_rows(sample: str, delimiter: str) -> int:
    """How many rows the delimiter cuts into the same number of cells. `csv.Sniffer` fails on a title."""
    widths = Counter(
        len(cells) for cells in islice(_records(sample, delimiter), _SAMPLE_ROWS) if len(cells) > 1
    )
    return max(widths.values(), default=0)


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
