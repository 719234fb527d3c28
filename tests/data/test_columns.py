"""A column's cells become the values that a person would read, or a note says how they were read."""

import io
import random
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest

from tests.support.asking import ask, html_table
from trotline.failures import InvalidArgument


def column(*cells, name="v", sql="SELECT {} FROM t1"):
    found = ask([("k", name), *((f"row {n}", cell) for n, cell in enumerate(cells))], sql.format(f'"{name}"'))
    return [row[0] for row in found.rows], " ".join(found.notes)


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        ("1,234,567|98,000|5", [1234567, 98000, 5], ""),
        ("1,234.5|1,000|.5", [1234.5, 1000, 0.5], ""),
        ("12,34,567|1'000|2 000|3\u202f000", [1234567, 1000, 2000, 3000], ""),
        ("−5|–6|+7|8-|1.5e3|2E-1", [-5, -6, 7, -8, 1500, 0.2], ""),
        ("１２．５|3", [12.5, 3], ""),
        ("5|-|—|n/a|N/A||NaN|..", [5, *[None] * 7], ""),
        ("12[3]|14*|16†|18 (a)", [12, 14, 16, 18], ""),
        ("0.125|1.234", [0.125, 1.234], ""),
        ("1.234,5|1.000|0,5", [1234.5, 1000, 0.5], "v reads '1.234,5' as 1234.5."),
        ("1.234.567|2.000", [1234567, 2000], "v reads '1.234.567' as 1234567."),
        ("1,234|5", [1234, 5], "v is ambiguous: it reads '1,234' as 1234."),
        ("1.234|5", [1.234, 5], "v is ambiguous: it reads '1.234' as 1.234."),
        ("3.597|732|58", [3597, 732, 58], "v is ambiguous: it reads '3.597' as 3597."),
        ("3.9|3.10|3.1", [3.9, 3.1, 3.1], "v reads '3.1', '3.10' as the same number."),
        ("5.50|+7.25", [5.5, 7.25], "v reads '+7.25' as 7.25."),
        ("TRUE|false|", [1, 0, None], ""),
        ("2019.04.19.|2019-04-20 12:34:56 +0000", ["2019-04-19", "2019-04-20 12:34:56+00:00"], ""),
        ("2026-01-01T09:00|2026-01-01 10:00", ["2026-01-01 09:00", "2026-01-01 10:00"], ""),
        ("2026-01-31T23:30:00-05:00|", ["2026-01-31T23:30:00-05:00", None], "v has time zones."),
        ("2026-01-01|2026-01-02|2026-01-03|0000-00-00", [*(f"2026-01-0{n}" for n in "123"), None], "1 cell"),
        ("$1,200.50|-$3|$-4|US$ 5|6|$ -", [1200.5, -3, -4, 5, 6, None], "v is in $."),
        ("12,50 €|3,- €", [12.5, 3], "v reads '12,50 €' as 12.5. v is in €."),
        ("(1,200.5)|7", [-1200.5, 7], "v reads '(1,200.5)' as -1200.5."),
        ("$(5)|($6)|$7", [-5, -6, 7], "v reads '$(5)' as -5. v is in $."),
        ("12.5%|3 %|0", [12.5, 3, 0], "v is in %."),
        ("12%|0.5", [12, 0.5], "v has cells with no %, and reads '0.5' as 0.5. v is in %."),
        ("$1.1 million|$2bn|$3m|$4", [1.1e6, 2e9, 3e6, 4], "v reads '$1.1 million' as 1100000. v is in $."),
        ("950|1.2K|3M", [950, 1200, 3e6], "v reads '1.2K' as 1200."),
        ("3 km (1.9 mi)|4km", [3, 4], "v reads '3 km (1.9 mi)' as 3. v is in km."),
        ("1 day|2 days", [1, 2], "v is in day."),
        ("1|TBD|#DIV/0!", [1, None, None], "2 cells of v are NULL"),
        ("1|2|3|10–12", [1, 2, 3, None], "1 cell of v is NULL, being no number like the others: '10–12'."),
        ("1|2|3|4|5|12B", [1, 2, 3, 4, 5, None], "1 cell of v is NULL"),
        ("1|2|3|10³", [1, 2, 3, None], "1 cell of v is NULL"),
        ("1.5|2.5|3.5|4,5", [1.5, 2.5, 3.5, None], "1 cell of v is NULL"),
        ("$1|$2|$3|€4", [1, 2, 3, None], "1 cell of v is NULL"),
        ("2026-04-03|2026-04-04T10:00:00Z", ["2026-04-03", "2026-04-04T10:00:00Z"], ""),
        ("03/04/2026|13/04/2026", ["2026-04-03", "2026-04-13"], ""),
        ("3/4/2026|4/13/2026 1:05 PM", ["2026-03-04", "2026-04-13 13:05:00"], ""),
        ("3rd April 2026[1]|Fri, Apr 3, 2026|3. März 2026", ["2026-04-03", "2026-04-03", "2026-03-03"], ""),
        ("2026年4月3日|2026/4/3|—", ["2026-04-03", "2026-04-03", None], ""),
        (
            "03/04/2026|05/06/2026",
            ["2026-03-04", "2026-05-06"],
            "v is ambiguous: it reads '03/04/2026' as 2026-03",
        ),
        ("03.04.2026|05.06.2026", ["2026-04-03", "2026-06-05"], "v is ambiguous"),
        ("3-Apr-26|3-Apr-99", ["2026-04-03", "1999-04-03"], "v reads '3-Apr-26' as 2026-04-03."),
        ("April 2026|May 2026", ["2026-04", "2026-05"], "v has dates such as '2026-04'"),
        ("1 May 2026|2 May 2026|3 May 2026|31 Feb 2026", [*(f"2026-05-0{n}" for n in "123"), None], "1 cell"),
    ],
)
def test_cells_become_values(cells, values, note):
    found, notes = column(*cells.split("|"))
    assert found == values
    assert notes.startswith(note) and bool(notes) == bool(note), notes


@pytest.mark.parametrize(
    "cells",
    [
        "02134|10001",
        "12345678901234567890|1",
        "+441304123456|+33321123456",
        "12A|12B|14C",
        "1st|2nd",
        "1.2.10|1.2.11",
        "12 January|13 January",
        "$5|€5",
        "500 MB|2 GB",
        "1:30|2:45",
        "NA|None|null",
        "+|-",
    ],
)
def test_what_a_number_would_change_stays_text(cells):
    assert column(*cells.split("|"))[0] == cells.split("|")


def test_a_name_can_show_that_figures_are_codes():
    assert column("3.10", "3.1", name="Python version")[0] == ["3.10", "3.1"]
    assert column("10", "9", name="Order id")[0] == [10, 9]
    assert column(*["20005"] * 9, "20005-1234", name="PostalCode")[0][-1] == "20005-1234"
    assert column("9.50", "10.25", name="Amount per SKU")[0] == [9.5, 10.25]


def test_text_is_never_added_up_or_ranked_without_a_word():
    with pytest.raises(InvalidArgument, match=r"would add up '\$1,200', which is text"):
        column("$1,200", "€5", sql="SELECT sum({}) FROM t1")
    assert "v is text" in column("$1,200", "€5", sql="SELECT max({}) FROM t1")[1]
    assert column("$1,200", "€5", "x", sql="SELECT sum(number({})) FROM t1")[0] == [1205]
    assert column("128Mi", "512Mi", sql="SELECT max(number({})) FROM t1") == ([512], "")
    assert "v is text" in column("01", "9000", sql="SELECT k FROM t1 WHERE t1.{} < 500")[1]


def test_a_cell_that_did_not_fit_can_be_read_as_it_was_written():
    rows = [("k", "v"), ("a", "1"), ("k", "v"), ("b", "2"), ("c", "soon")]
    sql = "SELECT w.v FROM t1 JOIN t1_text w ON w.rowid = t1.rowid WHERE t1.v IS NULL"
    assert ask(rows, sql).rows == [("soon",)]


def test_other_columns_and_the_language_decide_what_a_column_cannot():
    found = ask([("a", "b", "c"), ("1.234", "0,5", "03/04/2026"), ("5", "1,5", "")], "SELECT a, c FROM t1")
    assert found.rows[0] == (1234, "2026-04-03") and len(found.notes) == 2
    page = "<html lang=de>" + html_table("<th>k<th>a", "<td>x<td>1.234", "<td>y<td>5")
    assert ask(page, "SELECT sum(a) FROM t1", "html").rows == [(1239,)]


def test_markup_is_no_part_of_a_value():
    page = html_table(
        "<th>Land<th>Size<sup><a href='#n'>[1]</a></sup>",
        "<td><img src=f.png alt='Flag of Peru' width=30 height=30> Peru<sup><a href='#m'>[2]</a></sup>"
        "<td><b>1,250.5</b><sup>3</sup>",
        "<td>Chile<td>7",
        "<td>Cuba<td>8",
        "<td>Mali<td>10<sup>6</sup>",
    )
    found = ask(page, "SELECT Land, Size FROM t1", "html")
    assert found.rows == [("Peru", 1250.5), ("Chile", 7), ("Cuba", 8), ("Mali", None)]
    assert "'10^{6}'" in found.notes[0]


def test_an_accent_matches_however_it_was_saved():
    assert ask([("Port", "n"), ("Malmo\u0308", "4")], "SELECT n FROM t1 WHERE Port = 'Malmö'").rows == [(4,)]


def test_a_workbooks_stored_values_beat_their_display():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Q1 sales"
    sheet.append(["Rounded", "Share", "Zip", "When", "Paid", "Mixed"])
    sheet.append([1234.567, 0.125, 2134, date(2026, 4, 3), True, 1.234])
    sheet.append([0.4, "50%", 10001, datetime(2026, 4, 4, 10, 30), False, "1,000.5"])
    for letter, code in zip("ABCD", ("#,##0", "0%", "00000", "d/m/yy"), strict=True):
        sheet[f"{letter}2"].number_format = sheet[f"{letter}3"].number_format = code
    book.save(file := io.BytesIO())
    found = ask(file.getvalue(), 'SELECT * FROM "q1 sales"', "xlsx")
    assert found.rows == [
        (1234.567, 0.125, "02134", "2026-04-03", 1, 1.234),
        (0.4, 0.5, "10001", "2026-04-04T10:30:00", 0, 1000.5),
    ]
    assert found.notes == ["Share holds fractions: 13% is 0.125."]


def test_any_amount_in_any_style_sums_right():
    chance = random.Random(1)
    for _ in range(60):
        gap, mark = chance.choice([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", "."), ("", ",")])
        around = chance.choice(["{}", "${}", "{} €", "{}%", "CHF {}", "{} kg"])
        negative = chance.choice(["-{}", "−{}", "({})"])
        amounts = [Decimal(chance.randrange(-(10**9), 10**9)) / 100 for _ in range(20)]
        table = str.maketrans({",": gap, ".": mark})
        texts = [around.format(f"{abs(each):,.2f}".translate(table)) for each in amounts]
        cells = [negative.format(text) if n < 0 else text for text, n in zip(texts, amounts, strict=True)]
        assert column(*cells, sql="SELECT round(sum({}), 2) FROM t1")[0] == [float(sum(amounts))], cells
