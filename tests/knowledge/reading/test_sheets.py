import io
import zipfile
from datetime import date, datetime, time

import pytest

from tests.support.documents import archive, xls, xlsx
from turnkeep.knowledge.reading import Part, tables

ROWS = [["Town", "People"], ["Köln", 1084831]]
TABLE = "| Town | People |\n| --- | --- |\n| Köln | 1084831 |"
SHOWN = [
    (0.1 + 0.2, "General", "0.3"),
    (12345678901234, "General", "12345678901234"),
    (0.256, "0.0%", "25.6%"),
    (123, "00000", "00123"),
    (2.675, "0.00", "2.68"),
    (2.5, "0.0##", "2.5"),
    (1234.5, '"$"#,##0.00', "$1,234.50"),
    (1234.5, r"#,##0.00\ [$€-407]", "1,234.50 €"),
    (-5, "#,##0_);(#,##0)", "(5)"),
    (-5, "0;[Red]0", "-5"),
    (-5, '0 "kg"', "-5 kg"),
    (0.75, "# ?/?", "0.75"),
    (12000, "0.00E+00", "12000"),
    (True, "General", "TRUE"),
    (date(2024, 3, 1), "m/d/yy", "2024-03-01"),
    (datetime.fromisoformat("2024-03-01 09:30"), "d mmm yyyy h:mm", "2024-03-01 09:30"),
    (time(9, 30), "h:mm", "09:30"),
    (1.5, "[h]:mm", "36:00:00"),
]


def edited(data, member, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    assert old in members[member]
    return archive(members | {member: members[member].replace(old, new)})


@pytest.mark.parametrize("make", [xlsx, xls])
def test_each_sheet_is_a_page_with_its_title_above_its_table(parts, make):
    book = make({"Towns": [["Census"], [], *ROWS], "Empty": [], "Far": [[], *([None, *row] for row in ROWS)]})

    assert parts("a.xls", book) == [
        Part(f"# Towns\n\nCensus\n\n{TABLE}", 1),
        Part("", 2),
        Part(f"# Far\n\n{TABLE}", 3),
    ]


@pytest.mark.parametrize("make", [xlsx, xls])
def test_cells_read_as_people_see_them(text, make):
    book = make({"S": [["Value"], *([(value, number_format)] for value, number_format, _ in SHOWN)]})

    assert text("a.xlsx", book).splitlines()[4:] == [f"| {shown} |" for _, _, shown in SHOWN]


def test_a_huge_sheet_comes_in_parts_that_each_have_the_header(parts, monkeypatch):
    monkeypatch.setattr(tables, "_CELLS_PER_PART", 4)

    assert parts("a.xlsx", xlsx({"S": [*ROWS, ROWS[1]]})) == [Part(f"# S\n\n{TABLE}", 1), Part(TABLE, 1)]


@pytest.mark.parametrize(
    "edit",
    [
        ("xl/worksheets/sheet1.xml", b'ref="A1:B2"', b'ref="A1:A1"'),
        ("xl/styles.xml", b'patternType="gray125"', b'patternType="odd"'),
    ],
)
def test_a_sloppy_export_loses_nothing(text, edit):
    assert text("a.xlsx", edited(xlsx({"S": ROWS}), *edit)) == f"# S\n\n{TABLE}"


@pytest.mark.parametrize(
    "export",
    ["<table><tr><td>Town<td>People<tr><td>Köln<td>1084831</table>", "Town\tPeople\nKöln\t1084831"],
)
def test_an_export_that_is_only_named_xls_is_read(text, export):
    assert text("a.xls", export) == TABLE
