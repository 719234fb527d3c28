import io
import struct
from datetime import date, datetime

import openpyxl
import pytest
import xlwt

from tests.support.workbooks import parts_of, zipped
from trotline.extract.document import Body, Options
from trotline.extract.office.xls import read_xls
from trotline.extract.office.xlsx import read_xlsx
from trotline.failures import UnsupportedType

CELLS = [
    (date(2026, 3, 9), "d mmm yy", "2026-03-09"),
    (datetime(2026, 3, 9, 6, 50), "M/D/YY h:mm", "2026-03-09 06:50"),
    (0.9372, "0.0%", "93.7%"),
    (-48210.5, "[$£-809]#,##0.00", "-£48,210.50"),
    (42, "00000", "00042"),
    (48, "General", "48"),
    (0, "General", "0"),
    (False, "General", "FALSE"),
    ("Café 港", '@" Ltd"', "Café 港 Ltd"),
    ("secret", ";;;", ""),
]


def read(data):
    return read_xls(Body(data, "https://a.example/old", "xls"), Options())


def book(*rows):
    made = xlwt.Workbook()
    sheet = made.add_sheet("Sheet")
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            sheet.write(row, column, value)
    return made, sheet


def saved(made):
    made.save(file := io.BytesIO())
    return file.getvalue()


def with_record(made, number, data):
    """Gives the bare stream of records, with one more before the last sheet's end."""
    stream = made.get_biff_data()
    return stream[:-4] + struct.pack("<HH", number, len(data)) + data + stream[-4:]


@pytest.mark.parametrize("is_1904", [False, True])
def test_cells_read_as_they_do_in_xlsx(is_1904):
    (old, sheet), new = book(["Kind", "Value"]), openpyxl.Workbook()
    old.dates_1904 = is_1904
    new.active.append(["Kind", "Value"])
    for row, (value, code, _) in enumerate(CELLS, 1):
        sheet.write(row, 0, "x")
        sheet.write(row, 1, value, xlwt.easyxf(num_format_str=code))
        new.active.append(["x", value])
        new.active.cell(row + 1, 2).number_format = code
    document = read(saved(old))
    assert document.markdown.split("\n")[4:] == [f"| x | {shown} |" for _, _, shown in CELLS]
    assert document == read_xlsx(Body(zipped(parts_of(new)), "", "xlsx"), Options())


def test_hidden_parts_go_with_a_warning():
    made, sheet = book(["Pier", "secret", "Cars"], ["secret", 1, 2], ["Holm", "secret", 3])
    sheet.row(1).hidden = sheet.col(1).hidden = True
    workings = made.add_sheet("Workings")
    workings.write(0, 0, "secret")
    workings.visibility = 1
    document = read(saved(made))
    assert document.markdown == "## Sheet\n\n| Pier | Cars |\n| --- | --- |\n| Holm | 3 |"
    assert document.warnings == (
        'Hidden sheets were left out: "Workings".',
        'Hidden rows or columns were left out of "Sheet".',
    )


def test_merged_cells_and_errors():
    made, sheet = book()
    sheet.write_merge(0, 1, 0, 0, "Pier")
    sheet.write_merge(0, 0, 1, 2, "Cars")
    for row, column, value in [(1, 1, "In"), (1, 2, "Out"), (2, 0, "Holm"), (2, 1, 3)]:
        sheet.write(row, column, value)
    sheet.row(2).set_cell_error(2, "#DIV/0!")
    assert read(saved(made)).markdown.split("\n")[2::2] == [
        "| Pier | Cars / In | Cars / Out |",
        "| Holm | 3 | #DIV/0! |",
    ]


def test_a_link_is_kept():
    address = "https://a.example/holm\0".encode("utf-16-le")
    link = bytes(8) + bytes.fromhex("d0c9ea79f9bace118c8200aa004ba90b") + struct.pack("<II", 2, 3)
    link += bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b") + struct.pack("<I", len(address)) + address
    assert read(with_record(book(["Holm"])[0], 0x1B8, link)).markdown.endswith(
        "[Holm](https://a.example/holm)"
    )


def test_a_picture_is_left_out_with_a_warning():
    picture = struct.pack("<HHHHH", 0x15, 18, 8, 1, 0) + bytes(16)
    [warning] = read(with_record(book(["Holm"])[0], 0x5D, picture)).warnings
    assert "pictures and text boxes were left out" in warning


def test_a_password_is_named():
    stream = book(["Holm"])[0].get_biff_data()
    with pytest.raises(UnsupportedType, match="password"):
        read(stream[:20] + struct.pack("<5H", 0x2F, 6, 0, 1, 1) + stream[20:])


@pytest.mark.parametrize("length", [8, 600, 3000, 20_000])
def test_a_file_that_is_cut_short_is_called_damaged(length):
    with pytest.raises(UnsupportedType, match="damaged"):
        read(saved(book(*([n, f"row {n}"] for n in range(1000)))[0])[:length])


def test_a_formula_that_was_saved_without_its_result_is_named():
    made, _ = book(["Boats", "Twice"], [4, xlwt.Formula("A2*2")])
    assert "saved without one" in read(saved(made)).warnings[0]
    assert not read(saved(book(["Boats", "Twice"], [4, 8])[0])).warnings
