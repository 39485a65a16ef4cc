"""Reads a PDF page by page: from its text layer, or by OCR where it has none."""

import ctypes
import io
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from turnkeep.knowledge.reading import layout, ocr
from turnkeep.knowledge.reading.extraction import extract
from turnkeep.knowledge.reading.parts import Part, check_pages, damaged, password_protected
from turnkeep.workers import WorkerError

# xberg takes a file in one go, and a worker must show progress.
_PAGES_AT_ONCE = 25
_POINTS_PER_INCH = 72
_OCR_DPI = 300
_OCR_SIDE = 5000
_MARGIN = 0.1
_MAX_STAMP_LETTERS = 40
_MIN_SCAN_SHARE = 0.25


def read(data: bytes) -> Iterator[Part]:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            check_pages(len(document))
            document.init_forms()
            for first in range(0, len(document), _PAGES_AT_ONCE):
                indexes = list(range(first, min(first + _PAGES_AT_ONCE, len(document))))
                outlines = _outlines(document, indexes)
                for index in indexes:
                    with closing(document[index]) as page:
                        yield _part(page, index + 1, outlines.get(index, ""))
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (password_protected() if locked else damaged("PDF")) from None


def _outlines(document: pdfium.PdfDocument, indexes: list[int]) -> dict[int, str]:
    """xberg's Markdown of each page. Without it a page loses its headings and tables, but none of its text."""
    excerpt = io.BytesIO()
    try:
        with closing(pdfium.PdfDocument.new()) as copy:
            copy.import_pages(document, indexes)
            copy.save(excerpt)
        pages = extract(excerpt.getvalue(), "application/pdf", "PDF").pages or []
    except (pdfium.PdfiumError, WorkerError):
        return {}
    return {indexes[0] + page.page_number - 1: page.content for page in pages}


def _part(page: pdfium.PdfPage, number: int, outline: str) -> Part:
    layer = page.get_textpage()
    lines = layout.lines(layer)
    if any(layout.letters(line.text) for line in lines) and not _is_stamped_scan(page, layer):
        return Part("\n\n".join([layout.arrange(lines, outline), *_annotations(page)]), number)

    scale = min(_OCR_DPI / _POINTS_PER_INCH, _OCR_SIDE / max(page.get_size()))
    text = ocr.recognise(page.render(scale=scale, grayscale=True).to_pil())
    if text is None:
        return Part("", number, unread=True)

    seen = layout.letters(text)
    exact = [line.text for line in lines] + list(_annotations(page))
    return Part("\n\n".join([text, *(each for each in exact if layout.letters(each) not in seen)]), number)


def _is_stamped_scan(page: pdfium.PdfPage, layer: pdfium.PdfTextPage) -> bool:
    """Images cover much of it, and it has hardly any text inside its margins."""
    left, bottom, right, top = page.get_bbox()
    across, down = (right - left) * _MARGIN, (top - bottom) * _MARGIN
    body = layer.get_text_bounded(left + across, bottom + down, right - across, top - down)
    if len(layout.letters(body)) > _MAX_STAMP_LETTERS:
        return False

    covered = sum(_area(image) for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return bool(covered >= _MIN_SCAN_SHARE * (right - left) * (top - bottom))


def _area(image: pdfium.PdfObject) -> float:
    """An image is a unit square, scaled by its own matrix and by those of the forms that hold it."""
    area = 1.0
    while image is not None:
        matrix = image.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        image = image.container
    return area


def _annotations(page: pdfium.PdfPage) -> Iterator[str]:
    """Comments, and what was typed into a form. Neither is in the text layer."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        text = ""
        if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            name = _string(raw.FPDFAnnot_GetFormFieldName, page.formenv, annotation)
            value = _string(raw.FPDFAnnot_GetFormFieldValue, page.formenv, annotation)
            text = f"{name}: {value}" if value not in ("", "Off") else ""
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        raw.FPDFPage_CloseAnnot(annotation)
        if text:
            yield text


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
