from datetime import date, datetime, time, timedelta
from itertools import zip_longest

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.utils.datetime import MAC_EPOCH

from tests.support.workbooks import parts_of, xlsx_parts, zipped
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.failures import TooLarge, UnsupportedType

SHEET = "xl/worksheets/sheet1.xml"


def read(data):
    return extract(data, "application/octet-stream", "https://a.example/download", Options())


def book(*rows):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append(row)
    return made


def saved(made):
    return zipped(parts_of(made))


def with_rows(xml, prologue=""):
    parts = parts_of(book())
    parts[SHEET] = (
        f'{prologue}<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f'<dimension ref="A1"/><sheetData>{xml}</sheetData></worksheet>'
    )
    return parts


def lines(data):
    return [line for line in read(data).markdown.split("\n")[1:] if line and "---" not in line]


def test_cells_read_as_they_are_displayed():
    cases = [
        (date(2026, 3, 9), "d mmm yy", "2026-03-09"),
        (date(2026, 3, 9), "mmm yyyy", "Mar 2026"),
        (datetime(2026, 3, 9, 6, 50), "m/d/yy h:mm", "2026-03-09 06:50"),
        (time(18, 5), "h:mm AM/PM", "6:05 PM"),
        (timedelta(hours=27, minutes=5), "[h]:mm", "27:05"),
        (0.9372, "0.0%", "93.7%"),
        (48210.5, "[$£-809]#,##0.00", "£48,210.50"),
        (-1320, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$(1,320)"),
        (0, '0;-0;"none"', "none"),
        (42, "00000", "00042"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.75, "# ?/?", "1 3/4"),
        (2.675, "0.00", "2.68"),
        (2_500_000, '0.0,," m"', "2.5 m"),
        (3, '0 "days"', "3 days"),
        (1.1 * 3, "General", "3.3"),
        (1234.56 - 1234, "General", "0.56"),
        (1234567890123, "General", "1234567890123"),
        (True, "General", "TRUE"),
        ("#N/A", "General", "#N/A"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
        ("a|b\nc *d*", "@", "a\\|b<br>c \\*d\\*"),
    ]
    made = book(["Kind", "Value"], *(["x", value] for value, _, _ in cases))
    for row, (_, code, _) in enumerate(cases, 2):
        made.active.cell(row, 2).number_format = code
    assert lines(saved(made))[1:] == [f"| x | {shown} |" for _, _, shown in cases]


def test_the_1904_calendar_strict_files_and_macros():
    made = book(["Due", "Boat"], [date(2026, 3, 9), "Eider"])
    made.epoch = MAC_EPOCH
    parts = {
        name: text.replace(
            "schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"
        )
        .replace("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument")
        .replace("openxmlformats-officedocument.spreadsheetml.sheet.main", "ms-excel.sheet.macroEnabled.main")
        for name, text in parts_of(made).items()
    }
    data = zipped(parts | {"xl/vbaProject.bin": "Sub Auto_Open()"})
    assert lines(data) == ["| Due | Boat |", "| 2026-03-09 | Eider |"]


def test_formulas_give_their_stored_result_or_else_themselves():
    data = zipped(
        with_rows(
            '<row><c t="inlineStr"><is><r><t>Su</t></r><r><t>m</t></r><rPh><t>no</t></rPh></is></c>'
            '<c t="inlineStr"><is><t>Next</t></is></c></row>'
            '<row><c><f>[1]Other!A1</f><v>7</v></c><c r="B2"><f t="shared" si="0">A2+1</f></c></row>'
            '<row><c t="str"><f>""</f><v></v></c><c r="B3"><f t="shared" si="0"/></c></row>'
        )
    )
    assert lines(data) == ["| Sum | Next |", "| 7 | =A2+1 |", "|  | =A3+1 |"]
    assert "no result" in read(data).warnings[0]


def test_hidden_parts_go_with_a_warning():
    made = book(["Pier", "secret", "Cars"], ["secret", 1, 2], ["Holm", "secret", 3])
    made.active.row_dimensions[2].hidden = made.active.column_dimensions["B"].hidden = True
    made.active["B3"].comment = Comment("secret", "A")
    made.create_sheet("Workings").append(["secret"])
    made["Workings"].sheet_state = "veryHidden"
    assert lines(saved(made)) == ["| Pier | Cars |", "| Holm | 3 |"]
    assert read(saved(made)).warnings == (
        'Hidden sheets were left out: "Workings".',
        'Hidden rows or columns were left out of "Sheet".',
    )


def test_titles_tables_and_notes_are_told_apart():
    made = book(
        ["Traffic"],
        ["Pier", "Cars", None],
        [None, 2024, 2025],
        ["Holm", 1, 2],
        [None, 3, 4],
        [],
        ["Total", 4, 6],
        ["Source: the ramp"],
        [],
        ["Boat", "Built", None, "Post", "Hands"],
        ["Eider", 1998, None, "Deck", 6],
    )
    for cells in ("A1:C1", "A2:A3", "B2:C2", "A4:A5"):
        made.active.merge_cells(cells)
    made.active["XFD1048576"].number_format = "0.00"
    assert lines(saved(made)) == [
        "Traffic",
        "| Pier | Cars / 2024 | Cars / 2025 |",
        "| Holm | 1 | 2 |",
        "| Holm | 3 | 4 |",
        "| Total | 4 | 6 |",
        "Source: the ramp",
        "| Boat | Built |",
        "| Eider | 1998 |",
        "| Post | Hands |",
        "| Deck | 6 |",
    ]


def test_links_comments_and_charts():
    made = book(["Pier", "Cars"], ["Holm", 3])
    made.active["A2"].hyperlink = "https://a.example/holm"
    made.active["A1"].hyperlink = "file:///C:/mine.xlsx"
    made.active["B2"].comment = Comment("A guess", "Morag")
    chart = BarChart()
    chart.title = "Cars by pier"
    chart.add_data(Reference(made.active, 2, 1, 2, 2))
    made.create_chartsheet("Plot").add_chart(chart)
    assert lines(saved(made)) == [
        "| Pier | Cars |",
        "| [Holm](https://a.example/holm) | 3 |",
        "- Comment on B2 (3): A guess",
        "## Plot",
        "[Chart: Cars by pier]",
    ]


def test_every_row_of_a_sheet_of_many_chunks_is_read():
    rows = "".join(f'<row><c><v>{n}</v></c><c t="s"><v>{n}</v></c></row>' for n in range(3000))
    strings = "".join(f"<si><t>é{n}</t></si>" for n in range(3000))
    sheet = f'<sheetData>{rows}</sheetData><mergeCells><mergeCell ref="B1:C1"/></mergeCells>'
    document = read(zipped(xlsx_parts(sheet, strings)))
    assert document.markdown.split("\n")[4:] == [f"| {n} | é{n} |" for n in range(3000)]
    assert not (document.warnings or document.is_partial)


def test_a_long_column_is_a_table_and_not_so_many_paragraphs():
    names = [f"Boat {n}" for n in range(1500)]
    assert read(saved(book(*zip(names)))).blocks[1].rows == tuple(zip(names))


def test_a_small_file_that_stands_for_too_much_is_refused():
    rows = '<row><c t="s"><v>0</v></c></row>' * 4000
    cells = '<table:table-cell table:number-columns-repeated="999" office:value="1"/>'
    repeated = ods_row(attributes='table:number-rows-repeated="900000"', more=cells)
    for data in (
        zipped(xlsx_parts(f"<sheetData>{rows}</sheetData>", f"<si><t>{'x' * 30_000}</t></si>")),
        ods(f"<table:table>{repeated}</table:table>"),
    ):
        with pytest.raises(TooLarge, match="limit of 5,000,000 cells or 100,000,000 characters"):
            read(data)


def test_the_names_of_parts_may_have_backslashes():
    parts = parts_of(book(["Pier", "Cars"], ["Holm", 3]))
    data = zipped({name.replace("/", "\\"): text for name, text in parts.items()})
    assert lines(data) == ["| Pier | Cars |", "| Holm | 3 |"]


_ = None
FORMS = {
    "groups and a missing unit": [
        [1, "Mast", _, "m", 14], [2, "Sails", _, _, 3], ["Hull"],
        [3, "Beam", _, "cm", 410], [4, "Keel", _, "t", 2],
    ],
    "groups alone": [
        [1, "Mast", _, "m", 14], ["Hull"], [2, "Beam", _, "cm", 410], ["Load"], [3, "Keel", _, "t", 2],
    ],
    "a header over the values alone": [
        [_, _, _, "Unit", "Value"], ["a", "Mast", _, "m", 14], ["b", "Beam", _, "cm", 410],
    ],
    "words for values": [
        ["Q1", "Flag", _, "Dutch", "seen"], ["Q2", "Port", _, _, "asked"], ["Q3", "Rig", _, "Ketch", "seen"],
    ],
    "the last values missing": [
        [1, "Mast", _, "m", 14], [2, "Beam", _, "cm", 410], [3, "Keel", _, "t", 2], [4, "Owner"],
    ],
    "figures before repeated units": [
        ["Item", "Count", _, "Unit", "Price"], ["Rope", 4, _, "m", 2], ["Chain", 9, _, "m", 7],
    ],
}  # fmt: skip


@pytest.mark.parametrize("rows", FORMS.values(), ids=FORMS)
def test_a_spacer_column_does_not_part_labels_from_their_values(rows):
    padded = [[*row, *[None] * (5 - len(row))] for row in rows]
    expected = [f"| {' | '.join(str(each or '') for each in (*row[:2], *row[3:]))} |" for row in padded]
    assert lines(saved(book(*rows)))[-len(rows) :] == expected


NEIGHBOURS = {
    "each has figures": ([["Boat", "Built"], ["Eider", 1998]], [["Post", "Hands"], ["Deck", 6]]),
    "the right is longer": (
        [["Boat", "Port"], ["Eider", "Oban"]],
        [["Post", "Name"], ["Deck", "Ada"], ["Deck", "Bo"], ["Helm", "Cy"]],
    ),
    "the left is longer": (
        [["Boat", "Port"], ["Eider", "Oban"], ["Tern", "Holm"], ["Skua", "Mull"]],
        [["Post", "Name"], ["Deck", "Ada"]],
    ),
    "they begin alike": ([["Year", "Cars"], [2024, 7], [2025, 8]], [["Year", "Vans"], [2019, 1], [2020, 2]]),
}


@pytest.mark.parametrize(("left", "right"), NEIGHBOURS.values(), ids=NEIGHBOURS)
def test_tables_side_by_side_stay_apart(left, right):
    made = book(*([*one, None, *other] for one, other in zip_longest(left, right, fillvalue=[None, None])))
    assert lines(saved(made)) == [f"| {first} | {second} |" for first, second in left + right]


def ods(tables, prologue=""):
    names = ("office", "table", "text", "style")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    content = (
        f'{prologue}<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink">'
        '<style:style style:name="off"><style:table-properties table:display="false"/></style:style>'
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def ods_row(*texts, attributes="", more=""):
    cells = "".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in texts)
    return f"<table:table-row {attributes}>{cells}{more}</table:table-row>"


def test_an_opendocument_spreadsheet():
    noted = (
        '<table:table-cell office:value="0.5"><office:annotation><text:p>A guess</text:p></office:annotation>'
        "<text:p>50%</text:p></table:table-cell>"
    )
    filler = '<table:table-cell table:number-columns-repeated="16000"/>'
    data = ods(
        '<table:table table:name="Fares"><table:table-column/>'
        '<table:table-column table:visibility="collapse"/>'
        + ods_row("Pier", "secret", "Full", more=filler)
        + ods_row("secret", attributes='table:visibility="filter"')
        + ods_row('To<text:s/><text:a xlink:href="https://a.example/">Holm</text:a>', "secret", more=noted)
        + ods_row("Seal", "", "1%", attributes='table:number-rows-repeated="2"')
        + ods_row(attributes='table:number-rows-repeated="1048000"', more=filler)
        + "</table:table>"
        + f'<table:table table:name="W" table:style-name="off">{ods_row("secret")}</table:table>'
    )
    assert lines(data) == [
        "| Pier | Full |",
        "| To [Holm](https://a.example/) | 50% |",
        "| Seal | 1% |",
        "| Seal | 1% |",
        "- Comment on C3 (50%): A guess",
    ]
    assert len(read(data).warnings) == 2


def test_no_entity_or_linked_file_is_followed(tmp_path):
    (secret := tmp_path / "secret.xml").write_text("secret")
    prologue = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    for data in (
        zipped(with_rows('<row><c t="str"><v>&e;</v></c></row>', prologue)),
        ods(f"<table:table>{ods_row('&e;')}</table:table>", prologue),
    ):
        with pytest.raises(UnsupportedType, match="damaged"):
            read(data)
    source = f'<table:table-source xlink:href="{secret.as_uri()}"/>'
    assert lines(ods(f"<table:table>{source}{ods_row('Stored')}</table:table>")) == ["Stored"]


@pytest.mark.parametrize("rows", ["<row>", '<row><c t="s"><v>9</v></c></row>', "<row><c><v>x</v></c></row>"])
def test_a_broken_sheet_is_called_damaged(rows):
    with pytest.raises(UnsupportedType, match="damaged"):
        read(zipped(with_rows(rows)))


def test_a_format_may_hide_text_or_add_to_it():
    codes = [";;;", ";;;", ";;;", '@" Ltd"', ";;", "_(0_);(0);0;_(@_)"]
    made = book(list("abcdef"), ["Unreachable", 4711, True, "Skerry", "kept", "plain"])
    for each, code in zip(made.active[2], codes, strict=True):
        each.number_format = code
    assert lines(saved(made))[-1] == "|  |  |  | Skerry Ltd | kept | plain |"


def test_a_cell_has_its_value_beside_its_display():
    made = book(["Share", "Day", "Open"], [0.93749, datetime(2026, 3, 9, 6, 50), True])
    made.active["A2"].number_format, made.active["B2"].number_format = "0.0%", "mmm-yy"
    [row] = read(saved(made)).blocks[1].rows
    assert [(cell.words, cell.value) for cell in row] == [
        ("93.7%", 0.93749),
        ("Mar-26", "2026-03-09T06:50:00"),
        ("TRUE", True),
    ]


def test_a_row_under_a_merged_header_is_data_if_the_other_columns_have_data_there():
    made = book(["Name", None, "City"], ["Ada", "King", "London"], ["3M", "Co", "St Paul"], ["Bo", 7, "Oban"])
    made.active.merge_cells("A1:B1")
    assert len(read(saved(made)).blocks[1].rows) == 3
