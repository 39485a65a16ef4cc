import io
import zipfile

import pytest
from docx import Document
from docx.oxml import OxmlElement
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.documents import archive, docx, epub, pdf, pptx, saved, xls, xlsx
from turnkeep.knowledge.reading import Part, choice
from turnkeep.knowledge.reading import parts as limits

SIGNS = r"C:\dir\*.txt <x> [1] 5! a_b & 2*3"


def test_a_word_document_keeps_headings_tables_and_signs(parts):
    data = docx("# Terms", SIGNS, [["Item", "Price"], ["Tea | milk", "2\n3"]])

    assert parts("a.docx", data) == [
        Part(f"# Terms\n\n{SIGNS}\n\n| Item | Price |\n| --- | --- |\n| Tea \\| milk | 2 3 |")
    ]


def test_headers_footers_comments_and_repeated_text_are_kept(text):
    document = Document(io.BytesIO(docx("Again", "Again", "Again")))
    document.sections[0].header.paragraphs[0].text = "Head"
    document.sections[0].footer.paragraphs[0].text = "Foot"
    document.add_comment(document.paragraphs[0].runs, "Remark")

    assert text("a.docx", saved(document)).split() == ["Again"] * 3 + ["Head", "Foot", "Remark"]


def test_a_word_document_has_pages_only_if_word_recorded_them(parts):
    document = Document(io.BytesIO(docx("One")))
    document.add_page_break()
    run = document.add_paragraph().add_run("Two")
    assert parts("a.docx", saved(document)) == [Part("One\n\nTwo")]

    run.element.insert(0, OxmlElement("w:lastRenderedPageBreak"))
    assert parts("a.docx", saved(document)) == [Part("One", 1), Part("Two", 2)]


def test_a_document_saved_by_word_on_the_web_is_read(text):
    with zipfile.ZipFile(io.BytesIO(docx("Online"))) as packed:
        members = {
            name.replace("document.xml", "document2.xml"): packed.read(name) for name in packed.namelist()
        }

    assert text("a.docx", archive(members)) == "Online"


def test_slides_keep_their_numbers_and_notes(parts):
    deck = pptx([("Plan", SIGNS, "Speak slowly"), ("", "", ""), ("", "", "Only notes")])

    assert parts("a.pptx", deck) == [
        Part(f"# Plan\n\n{SIGNS}\n\nNotes: Speak slowly", 1),
        Part("", 2),
        Part("Notes: Only notes", 3),
    ]


def test_slides_come_in_the_order_shown_with_their_tables_and_charts(parts):
    deck = Presentation(io.BytesIO(pptx([("Last", "", ""), ("Fir", "", "")])))
    slide = deck.slides[1]
    slide.shapes.title.text_frame.paragraphs[0].add_run().text = "st"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Cell"
    figures = CategoryChartData()
    figures.categories = ["May", "June"]
    figures.add_series("Sales", [3, 4])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, figures)
    order = deck.element.sldIdLst
    order.append(order[0])

    chart = "|  | May | June |\n| --- | --- | --- |\n| Sales | 3 | 4 |"
    assert parts("a.pptx", saved(deck)) == [
        Part(f"# First\n\nGrouped\n\n| Cell |\n| --- |\n\n{chart}", 1),
        Part("# Last", 2),
    ]


def test_a_book_gives_its_chapters_in_order(text):
    book = epub(["<h1>One</h1><p>Caf&#233;</p>", "<table><tr><th>A</th></tr><tr><td>1</td></tr></table>"])

    assert text("a.epub", book) == "# One\n\nCafé\n\n| A |\n| --- |\n| 1 |"


def test_the_content_counts_and_not_the_name(text):
    assert text("a.pdf", docx("Word")) == "Word"
    assert text("a.docx", pdf(["Portable"])) == "Portable"


@pytest.mark.parametrize("ending", ["pdf", "docx", "xlsx", "xls", "pptx", "epub", "msg", "eml"])
def test_plain_text_under_a_documents_name_is_damaged(refusal, ending):
    assert refusal(f"a.{ending}", "Just some words.") == "damaged"


def test_files_cut_short_or_spoilt_inside_are_damaged(refusal):
    sheets = {"S": [["a"]] * 500}
    for name, data in {
        "a.pdf": pdf(["a"]),
        "a.docx": docx("a"),
        "a.xlsx": xlsx(sheets),
        "a.xls": xls(sheets),
    }.items():
        assert refusal(name, data[: len(data) // 2]) == "damaged"
    for member in ("word/document.xml", "xl/workbook.xml", "ppt/presentation.xml", "META-INF/container.xml"):
        assert refusal("a.docx", archive({member: "<a><b></a>"})) == "damaged"


def test_office_files_with_a_password_are_told_from_damaged_ones(refusal):
    workbook = xls({"S": [["a"]]})
    name, encrypted_name = (
        each.ljust(32, "\0").encode("utf-16-le") for each in ("Workbook", "EncryptedPackage")
    )
    assert refusal("a.docx", workbook.replace(name, encrypted_name)) == "password_protected"

    # The record after the first becomes the one that announces a password.
    second_record = 512 + 20
    locked = workbook[:second_record] + b"\x2f\x00" + workbook[second_record + 2 :]
    assert refusal("a.xls", locked) == "password_protected"


def test_an_archive_is_held_to_its_unpacked_size_and_not_to_a_ratio(text, refusal, monkeypatch):
    data = docx("ha " * 2_000_000)
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        assert packed.getinfo("word/document.xml").file_size > 100 * len(data)
    assert text("a.docx", data).count("ha") == 2_000_000

    monkeypatch.setattr(choice, "MAX_UNPACKED_BYTES", 2**20)
    assert refusal("a.docx", data) == "too_large"


def test_too_many_pages_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 2)

    assert refusal("a.pdf", pdf(["a"] * 3)) == "too_large"
    assert refusal("a.pptx", pptx([("a", "b", "")] * 3)) == "too_large"
