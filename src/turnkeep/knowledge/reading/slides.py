"""Reads PowerPoint files. xberg puts notes on the wrong slide, and spaces inside words."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml

from turnkeep.knowledge.reading import tables
from turnkeep.knowledge.reading.parts import Part, check_pages, refusing

_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)


def read(data: bytes) -> Iterator[Part]:
    with refusing("PowerPoint presentation"):
        slides = pptx.Presentation(io.BytesIO(data)).slides
        check_pages(len(slides))
        for number, slide in enumerate(slides, 1):
            texts = [*_title_first(slide), *_attached(slide), _notes(slide)]
            yield Part("\n\n".join(filter(None, texts)), number)


def _title_first(slide: Any) -> list[str]:
    titles = [shape for shape in slide.placeholders if shape.placeholder_format.type in _TITLES]
    headings = [" ".join(_text(title.element).split()) for title in titles]
    rest = _blocks(slide.element, skipping=[title.element for title in titles])
    return [*(f"# {heading}" for heading in headings if heading), *rest]


def _blocks(element: Any, skipping: list[Any]) -> Iterator[str]:
    """The XML is walked, as python-pptx has no shape for some of what holds text."""
    for child in element.iterchildren("{*}*"):
        name = child.tag.rpartition("}")[2]
        if child in skipping or name == "Fallback":
            continue
        if name == "tbl":
            rows = (map(_text, row.iterfind("{*}tc")) for row in child.iterfind("{*}tr"))
            yield tables.table([tables.row(enumerate(cells)) for cells in rows])
        elif name == "txBody":
            yield _text(child)
        elif name == "cNvPr":
            yield child.get("descr", "")
        else:
            yield from _blocks(child, skipping)


def _attached(slide: Any) -> Iterator[str]:
    """Charts, SmartArt and comments are files of their own."""
    for relation in slide.part.rels.values():
        kind = relation.reltype.rpartition("/")[2]
        if kind not in ("chart", "diagramData", "comments") or relation.is_external:
            continue
        root = parse_xml(relation.target_part.blob)
        yield _text(root)
        yield from (comment.text or "" for comment in root.iter("{*}text"))
        yield _series(root.iter("{*}ser"))


def _series(all_series: Iterable[Any]) -> str:
    """A chart's figures, with a row for each series."""
    rows: list[tables.Row] = []
    for series in all_series:
        categories = _points(series, "cat") or _points(series, "xVal")
        if categories not in rows[:1]:
            rows.append(categories)
        name = " ".join(value.text or "" for value in series.iterfind("{*}tx//{*}v"))
        rows.append(tables.row([(-1, name)]) | (_points(series, "val") or _points(series, "yVal")))
    return tables.table(rows)


def _points(series: Any, axis: str) -> tables.Row:
    points = series.iterfind(f"{{*}}{axis}//{{*}}pt")
    return tables.row((int(point.get("idx")), point.findtext("{*}v", "")) for point in points)


def _notes(slide: Any) -> str:
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    text = "" if notes is None else _text(notes.element)
    return text and f"Notes: {text}"


def _text(element: Any) -> str:
    paragraphs = (
        "".join(
            "\n" if run.tag.endswith("}br") else run.text or "" for run in paragraph.iter("{*}t", "{*}br")
        )
        for paragraph in element.iter("{*}p")
    )
    return "\n".join(filter(None, map(str.strip, paragraphs)))
