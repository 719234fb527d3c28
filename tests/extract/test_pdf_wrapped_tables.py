"""Tables whose text wraps, and blank forms. Cells are drawn one after another, as most programs do."""

import textwrap
from itertools import accumulate, pairwise

import pytest

from tests.support.pdfs import pdf, text
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.extract.pdf.geometry import Box, PageContent, Word
from trotline.extract.pdf.tables.find import find_tables

PROSE = (
    "The ferry leaves the north pier at six and calls at each of the islands in turn unless the wind is too "
    "high for it to lie at the slip, in which case it goes straight on to the next and tries again later."
)


def write(page, words, left, top, width, *, bold=False):
    """Gives the foot of the last line. Letters differ in width, as in any font that is not monospaced."""
    for line in wrapped(words, width):
        x, top = left, top + 12
        for word in line.split():
            right = x + sum(3.6 + ord(letter) % 4 * 0.6 for letter in word)
            page.words.append(Word(word, x, right, top - 3, 10, bold))
            x = right + 2.8
    return top


def wrapped(words, width):
    return [line for part in words.split("\n") for line in textwrap.wrap(part, (width - 15) // 5)]


def page_with(rows, widths, *, rules="", pad=0, is_centred=False, has_bold_header=True):
    """The table lies between two paragraphs. `rules` names those that are drawn."""
    page = PageContent(1, 612, 792)
    xs, ys = list(accumulate(widths, initial=50)), [write(page, PROSE, 50, 40, sum(widths)) + 14]
    for row in rows:
        counts = [len(wrapped(cell, width)) for cell, width in zip(row, widths, strict=True)]
        for cell, x, width, count in zip(row, xs, widths, counts, strict=False):
            top = ys[-1] + pad + 6 * (max(counts) - count) * is_centred
            write(page, cell, x + 5, top, width, bold=has_bold_header and row is rows[0])
        ys.append(ys[-1] + 12 * max(1, *counts) + 2 * pad)
    write(page, PROSE, 50, ys[-1] + 14, sum(widths))
    across = {"ends": [ys[0], ys[-1]], "header": [ys[1]], "rows": ys}
    page.rules += [Box(xs[0], y, xs[-1], y) for name in rules.split() for y in across.get(name, [])]
    page.rules += [Box(x, ys[0], x, ys[-1]) for x in xs if "columns" in rules]
    page.fills += [Box(xs[0], a, xs[-1], b) for a, b in list(pairwise(ys))[::2] if "stripes" in rules]
    return page


def read(page):
    return [
        [[" ".join(word.text for word in cell) for cell in row] for row in table.rows]
        for table in find_tables(page)
    ]


RISKS = [
    ["Hazard", "What may happen on a crossing", "Remedy"],
    ["Fog Off Seal Point", "The skipper cannot see the Holm Light or the buoys", "Slow down. Sound the horn"],
    ["Swell", "Cars shift on the deck", "Lash each one to the rings, and close the deck to passengers"],
    ["Low Spring Tides At Holm", "The ramp will not reach", "Wait an hour"],
    ["Ice", "The slip is too slick for a lorry to climb", "Grit it before the first boat of the day"],
]
STYLES = ["", "header", "ends", "ends header", "rows", "stripes", "ends header columns"]


@pytest.mark.parametrize("rules", STYLES)
@pytest.mark.parametrize(("pad", "is_centred"), [(0, False), (4, True), (16, False)])
def test_wrapped_cells_stay_whole(rules, pad, is_centred):
    assert read(page_with(RISKS, [90, 140, 160], rules=rules, pad=pad, is_centred=is_centred)) == [RISKS]


def test_a_table_takes_nothing_from_the_next_column_of_the_page():
    rows = [row[:2] for row in RISKS]
    page = page_with(rows, [90, 140])
    write(page, PROSE * 4, 300, 40, 230)
    assert read(page) == [rows]


@pytest.mark.parametrize("rules", ["", "ends header"])
def test_a_label_may_serve_several_rows(rules):
    rows = [
        ["Route", "Pier", "Notes"],
        ["The Northern Isles", "Holm", "Calls only when asked by noon of the day before"],
        ["", "Skerry", "No cars"],
        ["South", "Seal Point", "Shut in winter"],
    ]
    page = page_with(rows, [90, 90, 160], rules=rules, pad=2)
    assert read(page) == [rows]


def test_terms_and_their_meanings_need_a_header_or_rules():
    rows = [[row[0], f"{row[1]}. {row[2]}."] for row in RISKS[1:]]
    assert read(page_with(rows, [140, 200], pad=3, has_bold_header=False)) == []
    assert read(page_with(rows, [140, 200], pad=3, has_bold_header=False, rules="rows")) == [rows]


@pytest.mark.parametrize("is_ruled", [False, True])
def test_lists_side_by_side_are_no_table(is_ruled):
    page = PageContent(1, 612, 792)
    for left, column in (50, 1), (320, 2):
        write(page, RISKS[0][column], left, 100, 250, bold=True)
        write(page, "\n".join(row[column] for row in RISKS[1:]), left, 112, 250)
    page.rules += [Box(45, y, 570, y) for y in (95, 180) if is_ruled]
    assert read(page) == []


def test_lists_in_two_cells_are_not_paired_line_by_line():
    bring = "Ticket\nPassport\nWarm coat\nDog lead\nFlask\nMap\nBoots"
    rows = [["Bring", "Leave"], [bring, "Petrol cans\nFireworks\nLive bait\nDrones"]]
    page = page_with(rows, [150, 150], rules="rows columns", pad=2)
    assert read(page) == [[rows[0], [cell.replace("\n", " ") for cell in rows[1]]]]


LOG = [
    ["Pier", "Depth at low water", "Wind", "Signed"],
    ["North", "", "", ""],
    ["Little Holm", "", "", ""],
    ["Seal Point", "", "", ""],
    ["Skerry", "", "", ""],
]


@pytest.mark.parametrize("rules", [*STYLES, "rows columns"])
@pytest.mark.parametrize("example", [LOG[1], ["North", "3.5", "12", "Ada"]])
def test_a_blank_form_is_a_table(rules, example):
    rows = [LOG[0], example, *LOG[2:]]
    assert read(page_with(rows, [100, 80, 80, 80], rules=rules, pad=3)) == [rows]


@pytest.mark.parametrize("rules", ["rows", "rows columns"])
def test_a_form_keeps_its_empty_rows(rules):
    rows = [["Name", "Berth"], ["", ""], ["", ""], ["", ""]]
    assert read(page_with(rows, [150, 150], rules=rules, pad=3)) == [rows]


def test_a_form_keeps_the_empty_column_beside_its_labels():
    rows = [["Name", ""], ["Berth", ""], ["Length of boat", ""]]
    assert read(page_with(rows, [150, 150], rules="rows columns", pad=3, has_bold_header=False)) == [rows]


def test_one_ruled_column_is_a_table_but_a_titled_box_is_not():
    rows = [["Rules of the deck"], ["Put the brake on"], ["Leave your car"], ["Keep dogs on a lead"]]
    assert read(page_with(rows, [300], rules="rows columns", pad=3)) == [rows]
    assert read(page_with([["Take care"], [PROSE]], [300], rules="rows columns", pad=3)) == []


def test_headings_are_put_at_the_first_of_the_columns_that_they_are_centred_over():
    page = PageContent(1, 612, 792)
    write(page, "Pier", 50, 106, 100)
    for words, left in ("Summer", 178), ("Winter", 361):
        write(page, words, left, 100, 100)
    rows = [["", *["Out", "In", "All"] * 2], *[[name, *"123456"] for name in ("North", "Holm", "Skerry")]]
    for index, row in enumerate(rows):
        for cell, left in zip(row, [50, 120, 172, 260, 302, 354, 440], strict=True):
            write(page, cell, left, 114 + 14 * index, 100)
    assert read(page) == [[["Pier", "Summer", "", "", "Winter", "", ""], *rows]]


def test_a_table_does_not_go_on_from_a_blank_form():
    def grid(top, rows):
        lines = [f"72 {top - 20 * n} m 372 {top - 20 * n} l S" for n in range(len(rows) + 1)]
        lines += [f"{x} {top} m {x} {top - 20 * len(rows)} l S" for x in (72, 222, 372)]
        return lines + [
            text(cell, 78 + 150 * x, top - 14 - 20 * y, font="F" if y else "Bold")
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
        ]

    body = pdf([grid(160, [["Name", "Berth"], [], [], []]), grid(700, [["Boat", "Pier"], ["Tern", "Holm"]])])
    markdown = extract(body, "application/pdf", "https://example.com/a.pdf", Options()).markdown
    assert "| Name | Berth |\n| --- | --- |\n|  |  |\n|  |  |\n|  |  |" in markdown
    assert "| Boat | Pier |\n| --- | --- |\n| Tern | Holm |" in markdown
