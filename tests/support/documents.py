"""Makes the files that users bring: PDFs, scans, pictures, Office documents and e-books.

Where a maker takes blocks, a text is a paragraph, a text that starts with `# ` is a heading, and a list of rows is
a table. PDFs and pictures hold Latin-1 text only.
"""

import io
import shutil
import textwrap
import zipfile

import pytest

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Install tesseract-ocr.")


def pdf(pages, **passwords):
    """A page is a text or a list of blocks. `passwords` are `owner_password` and `user_password`."""
    document = blank_pdf()
    if passwords:
        document.set_encryption(**passwords)
    for page in pages:
        document.add_page()
        for block in [page] if isinstance(page, str) else page:
            if isinstance(block, list):
                with document.table(block):
                    pass
            elif block.startswith("# "):
                document.set_font(size=22, style="B")
                document.multi_cell(0, 12, block[2:], align="L")
                document.set_font(size=11, style="")
            else:
                document.multi_cell(0, 5, block, align="L")
            document.ln(5)
    return bytes(document.output())


def scanned_pdf(pages, stamp=""):
    """Each page is a picture of its text. The `stamp` is real text, at the foot of each."""
    document = blank_pdf()
    for text in pages:
        document.add_page()
        document.image(_drawn(text, (1240, 1754)), 0, 0, document.w, document.h)
        if stamp:
            document.text(20, document.h - 10, stamp)
    return bytes(document.output())


def blank_pdf():
    from fpdf import FPDF

    document = FPDF()
    document.set_font("helvetica", size=11)
    return document


def picture(text, format="PNG", **options):
    return saved(_drawn(text, (1240, 400)), format, **options)


def docx(*blocks):
    from docx import Document

    document = Document()
    for block in blocks:
        if isinstance(block, list):
            table = document.add_table(0, len(block[0]))
            for row in block:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
        elif block.startswith("# "):
            document.add_heading(block[2:])
        else:
            document.add_paragraph(block)
    return saved(document)


def pptx(slides):
    """A slide is its title, its text and its notes."""
    from pptx import Presentation

    deck = Presentation()
    for title, text, notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = text
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
    return saved(deck)


def xlsx(sheets):
    """`sheets` maps names to rows. A cell is a value, or a pair of a value and its number format."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, column, value, number_format in _cells(rows):
            sheet.cell(row + 1, column + 1, value).number_format = number_format
    return saved(book)


def xls(sheets):
    """As `xlsx`."""
    import xlwt

    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, column, value, number_format in _cells(rows):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=number_format))
    return saved(book)


def epub(chapters):
    """A chapter is the HTML of its body."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata/>'
            f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
        }
        | {f"{n}.xhtml": page.format(chapters[n]) for n in numbers}
    )


def archive(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return data.getvalue()


def saved(document, *arguments, **options):
    data = io.BytesIO()
    document.save(data, *arguments, **options)
    return data.getvalue()


def _cells(rows):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell is not None:
                yield row, column, *(cell if isinstance(cell, tuple) else (cell, "General"))


def _drawn(text, size):
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("L", size, "white")
    lines = "\n".join(textwrap.fill(line, 60) for line in text.splitlines())
    ImageDraw.Draw(image).text((80, 80), lines, font=ImageFont.load_default(32), spacing=16)
    return image
