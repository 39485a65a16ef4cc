"""Reads Excel workbooks. xberg is quicker, but gives 0.256 for 25.6% and 123 for the postcode 00123."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import openpyxl  # type: ignore[import-untyped]
import xlrd  # type: ignore[import-untyped]
from openpyxl.styles import numbers  # type: ignore[import-untyped]
from openpyxl.utils import datetime as dates  # type: ignore[import-untyped]

from turnkeep.knowledge.reading import office, tables
from turnkeep.knowledge.reading.cells import shown
from turnkeep.knowledge.reading.parts import Part, check_pages, refusing

_LAST_DAY = 2_950_000


def read_xlsx(data: bytes) -> Iterator[Part]:

    with warnings.catch_warnings(action="ignore"):
        try:
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        except Exception:
            book = None
    if book is None or not book.worksheets:
        # openpyxl knows neither Strict Open XML nor the loose styles that some exporters write.
        yield from office.read_xlsx(data)
        return

    check_pages(len(book.sheetnames))
    with refusing("Excel workbook"):
        for sheet in book.worksheets:
            yield from tables.parts(_xlsx_rows(sheet), sheet.title, book.sheetnames.index(sheet.title) + 1)


def read_xls(data: bytes) -> Iterator[Part]:

    with refusing("Excel workbook"):
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        for number, sheet in enumerate(book.sheets(), 1):
            rows = (tables.row(enumerate(_xls_text(book, cell) for cell in cells)) for cells in sheet)
            yield from tables.parts(rows, sheet.name, number)


def _xlsx_rows(sheet: Any) -> Iterator[tables.Row]:
    # Exporters state a wrong size, and what lies outside it would be lost.
    sheet.reset_dimensions()
    for cells in sheet.iter_rows():
        filled = (cell for cell in cells if cell.value is not None)
        yield tables.row((cell.column, shown(cell.value, cell.number_format or "")) for cell in filled)


def _xls_text(book: Any, cell: Any) -> str:

    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return shown(bool(cell.value), "")
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, ""))
    if isinstance(cell.value, str):
        return cell.value

    key = book.xf_list[cell.xf_index].format_key
    number_format = getattr(book.format_map.get(key), "format_str", None) or numbers.BUILTIN_FORMATS.get(
        key, ""
    )
    value = cell.value
    if cell.ctype == xlrd.XL_CELL_DATE and abs(value) <= _LAST_DAY:
        epoch = dates.MAC_EPOCH if book.datemode else dates.WINDOWS_EPOCH
        value = dates.from_excel(value, epoch, timedelta=numbers.is_timedelta_format(number_format))
    return shown(value, number_format)
