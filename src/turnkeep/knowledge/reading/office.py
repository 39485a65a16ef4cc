"""Reads Word, EPUB and Outlook files from xberg's tree. Its Markdown lacks headers and notes."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from xml.parsers import expat

import msgspec

from turnkeep.knowledge.reading import tables
from turnkeep.knowledge.reading.extraction import extract
from turnkeep.knowledge.reading.parts import Part, refusing

if TYPE_CHECKING:
    from xberg import ExtractedDocument

_OPEN_XML = "application/vnd.openxmlformats-officedocument."
DOCX = (_OPEN_XML + "wordprocessingml.document", "Word document")
XLSX = (_OPEN_XML + "spreadsheetml.sheet", "Excel workbook")
DOC = ("application/msword", "Word document")
EPUB = ("application/epub+zip", "EPUB book")
MSG = ("application/vnd.ms-outlook", "Outlook message")

_BODY = "word/document.xml"
_COMMENT_MARK = re.compile(r"\[cmt:\d+\]")


def read_docx(data: bytes) -> Iterator[Part]:
    with refusing(DOCX[1]):
        data = _with_usual_names(data)
        has_pages = _records_pages(_checked_body(data))
    blocks = list(_blocks(extract(data, *DOCX)))
    if not has_pages:
        yield _joined([text for _, text in blocks])
        return

    pages: defaultdict[int | None, list[str]] = defaultdict(list)
    for page, text in blocks:
        pages[page].append(text)
    for page, texts in pages.items():
        yield _joined(texts, page)


def read_xlsx(data: bytes) -> Iterator[Part]:
    for sheet in extract(data, *XLSX).pages or []:
        rows = [tables.row(enumerate(cells)) for table in sheet.tables for cells in table.cells]
        yield from tables.parts(rows, sheet.sheet_name, sheet.page_number)


def read_unpaged(data: bytes, kind: tuple[str, str]) -> Iterator[Part]:
    yield _joined([text for _, text in _blocks(extract(data, *kind))])


def _with_usual_names(data: bytes) -> bytes:
    """Word on the web calls the body `document2.xml`, where xberg does not look."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _BODY in archive.namelist():
            return data

        renamed = io.BytesIO()
        with zipfile.ZipFile(renamed, "w") as copy:
            for name in archive.namelist():
                copy.writestr(re.sub(r"/document\d+\.xml", "/document.xml", name), archive.read(name))
    return renamed.getvalue()


def _checked_body(data: bytes) -> bytes:
    """xberg stops at a fault in the XML without a word, and gives what came before it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        body = archive.read(_BODY)
        expat.ParserCreate().Parse(body, True)
    return body


def _records_pages(body: bytes) -> bool:
    """Word notes where each page began when it saved. Breaks that the author put in say nothing of the others."""
    return b"lastRenderedPageBreak" in body


def _joined(texts: list[str], page: int | None = None) -> Part:
    return Part("\n\n".join(texts), page)


def _blocks(document: "ExtractedDocument") -> Iterator[tuple[int | None, str]]:
    tree = document.document
    for node in tree.nodes if tree else []:
        text = _COMMENT_MARK.sub("", _block(msgspec.json.decode(str(node.content))))
        if text.strip():
            yield node.page, text


def _block(node: dict[str, Any]) -> str:
    match node:
        case {"node_type": "heading" | "title", "text": text}:
            return f"{'#' * min(node.get('level', 1), 6)} {' '.join(text.split())}" if text.strip() else ""
        case {"node_type": "list_item", "text": text}:
            return f"- {text}"
        case {"node_type": "code", "text": text}:
            return f"```\n{text}\n```"
        case {"grid": grid}:
            rows: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
            for cell in grid["cells"]:
                rows[cell["row"]].append((cell["col"], cell["content"]))
            return tables.table([tables.row(cells) for cells in rows.values()])
        case {"term": term, "definition": definition}:
            return f"{term}: {definition}"
        case {"entries": entries}:
            return "\n".join(f"{entry['key']}: {entry['value']}" for entry in entries)
    return next((str(node[key]) for key in ("text", "description", "content") if node.get(key)), "")
