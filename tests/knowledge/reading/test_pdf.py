import pytest

from tests.support.documents import blank_pdf, needs_tesseract, pdf, scanned_pdf
from turnkeep.knowledge.reading import Part

STOCK = [
    ["Code", "Shelf", "Expected", "Variance"],
    ["KT-101", "A-12", "450", "-23"],
    ["KT-102", "B-07", "312", "+15"],
    ["KT-103", "C-15", "780", "-2"],
    ["KT-104", "D-22", "180", "0"],
]
SPARSE = [STOCK[0], ["KT-101", "A-12", "", ""], ["", "B-07", "", "+15"], ["KT-103", "", "780", ""], STOCK[4]]
PROSE = (
    "The stock was counted on the last day of the month, by two people who did not see each other's figures."
)


def test_pages_keep_their_numbers_and_a_blank_one_is_not_unread(parts, no_tesseract):
    assert parts("A.PDF", pdf(["One", "", "Three"])) == [Part("One", 1), Part("", 2), Part("Three", 3)]


def test_headings_and_ruled_tables_are_kept_on_every_page(parts):
    pages = parts("a.pdf", pdf([PROSE] * 26 + [["# Stock", PROSE, STOCK, PROSE]]))

    assert [page.text for page in pages[:26]] == [PROSE] * 26
    assert "# Stock\n" in pages[26].text
    assert (
        "| Code | Shelf | Expected | Variance |\n| --- | --- | --- | --- |\n| KT-101 | A-12 |"
        in pages[26].text
    )


@pytest.mark.parametrize("rows", [STOCK, SPARSE, [row[:2] for row in STOCK]])
def test_each_row_of_a_borderless_table_stays_on_its_own_line(text, rows):
    document = blank_pdf()
    document.add_page()
    with document.table(rows, borders_layout="NONE"):
        pass

    lines = text("a.pdf", bytes(document.output())).replace("|", "").replace("---", "").splitlines()

    assert [line.split() for line in lines if line.strip()] == [
        [cell for cell in row if cell] for row in rows
    ]


def test_a_word_split_over_lines_is_mended_and_a_compound_keeps_its_hyphen(text):
    page = "Each agent does recon-\nciliation in an agent-\ncentric way, says Smith-\nJones."

    assert (
        text("a.pdf", pdf([page]))
        == "Each agent does reconciliation in an agent-centric way, says Smith-Jones."
    )


def test_comments_and_filled_forms_are_read(text):
    form = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Annots[4 0 R 5 0 R]>> endobj
4 0 obj <</Type/Annot/Subtype/Widget/FT/Tx/T(City)/V(Lisbon)/F 2/Rect[9 9 99 30]>> endobj
5 0 obj <</Type/Annot/Subtype/Text/Contents(Check this)/F 2/Rect[9 50 30 70]>> endobj
trailer <</Root 1 0 R>>"""

    assert text("a.pdf", form) == "City: Lisbon\n\nCheck this"


def test_only_a_password_to_open_it_locks_a_pdf(text, refusal):
    assert text("a.pdf", pdf(["Open"], owner_password="owner")) == "Open"
    assert (
        refusal("a.pdf", pdf(["Shut"], owner_password="owner", user_password="user")) == "password_protected"
    )


@needs_tesseract
def test_a_scan_is_read_though_it_has_a_stamp(parts):
    (page,) = parts("a.pdf", scanned_pdf(["The boiler was serviced in March."], stamp="Page 1"))

    assert "The boiler was serviced in March." in page.text
    assert page.text.count("Page 1") == 1
    assert not page.unread


@pytest.mark.parametrize(
    "stamp", ["", "Received by the records office on 1 March 2024, case 1234, page 1 of 20"]
)
def test_without_tesseract_a_scan_is_unread(parts, no_tesseract, stamp):
    assert parts("a.pdf", scanned_pdf(["Some words"], stamp)) == [Part("", 1, unread=True)]


def test_a_scan_of_an_empty_sheet_is_not_unread(parts, no_tesseract):
    assert parts("a.pdf", scanned_pdf([""])) == [Part("", 1)]
