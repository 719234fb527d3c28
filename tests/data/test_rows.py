"""Rows that are no data are not counted, and the answer says so."""

import random

import pytest

from tests.support.asking import ask, html_table
from tests.support.pdfs import pdf, text


def total(lines, sql="SELECT sum(n), count(*) FROM t1"):
    found = ask(lines.replace(";", "\n"), sql)
    return *found.rows[0], " ".join(found.notes)


@pytest.mark.parametrize(
    ("lines", "right", "note"),
    [
        ("k,n;a,10;b,25;Total,35", (35, 2), "t1 leaves out 1 row ('Total'), as totals. See t1_totals."),
        ("k,n;Gesamt,35;a,10;b,25", (35, 2), "leaves out 1 row"),
        ("year,n;2024,10;2025,25;TOTAL:,35", (35, 2), "leaves out 1 row"),
        ("k,n;a,10;b,25;Total (all 90 lands),900", (35, 2), "leaves out 1 row"),
        ("k,n;a,1;b,2;Subtotal,3;c,40;Subtotal,40;Grand total,43", (43, 3), "leaves out 3 rows"),
        ("k,n;x,1;y,5;x,2;y,7;x Total,3;y Total,12", (15, 4), "leaves out 2 rows"),
        ("k,n;a,10;b,25;c,7;,42", (42, 3), "leaves out 1 row (the first is row 4)"),
        ("k,n,m;World,600,60;a,100,10;b,200,20;c,300,30", (600, 3), "leaves out 1 row ('World')"),
        (
            "k,n;a,10;b,25;c,7;Europe,42",
            (84, 4),
            "t1 includes 1 row ('Europe'), which may sum up other rows.",
        ),
        ("k,land,n;BP,UK,10;Shell,UK,25;Total,France,20", (55, 3), "includes 1 row ('Total')"),
        ("k,n;Alien,100;Up,250;Total Recall,26", (376, 3), ""),
        ("k,grade,n;a,Good,1;b,Poor,5;c,Good,9;d,Average,4", (19, 4), ""),
        ("k,n;a,1;k,n;b,2", (3, 2), "t1 leaves out 1 repeated header."),
        ("k,n;,(kg);a,1;b,2", (3, 2), "headings or notes: '(kg)'"),
        ("k,n;a,1;b,2;Source: the harbour office", (3, 2), "headings or notes"),
        ("k,n;a,1;b,2;c", (3, 3), ""),
        ("n;5;1;3", (9, 3), ""),
        ("n,k;1,a;2,b;3,;4,d", (10, 4), ""),
        ("n,k;100,a;50,b;150,;20,d;70,e", (390, 5), ""),
        ("k,n;a,100;b,50;,150;c,20;d,70;,90", (240, 4), "leaves out 2 rows"),
        ("k,n;Shell,380;BP,240;Total,260;Eni,130", (1010, 4), "includes 1 row ('Total')"),
        ("day,k,n;2026-01-01,a,-200;2026-01-02,b,-300;2026-01-03,TOTAL PARIS,-500.5", (-1000.5, 3), ""),
        ("k,team,n;Ada,A,5;Bo,B,9;Cy,A,7;Max,,6", (27, 4), "includes 1 row ('Max')"),
        ("k,team,n;Ada,A,5;Bo,B,9;Cy,A,7;Average,,7", (21, 3), "leaves out 1 row"),
        ("k,n;a,1;b,2;Mission: Impossible,", (3, 3), ""),
        ("k,n;a,350;b,650;Всього,1000", (1000, 2), "leaves out 1 row"),
        ("k,n;All fields,1001;a,350;b,650", (1000, 2), "leaves out 1 row"),
        ("k,n;Kokku,1001;a,350;b,650", (2001, 3), "includes 1 row ('Kokku')"),
        ("land,sex,n;DE,T,83;DE,M,41;DE,F,42;FR,T,68;FR,M,33;FR,F,35", (302, 6), "includes 2 rows ('"),
        ("k,n;Arts,70;Music,30;Film,40;Science,95;Physics,60;Botany,35;Law,7", (337, 7), "includes 2 rows"),
        ("k,n;---,---;a,1;b,2", (3, 2), "headings or notes"),
        (
            "day,n;Unit,Index;Count,10;" + ";".join(f"2026-01-1{n},1" for n in range(10)),
            (10, 10),
            "leaves out 2",
        ),
    ],
)
def test_nothing_counts_twice_without_a_word(lines, right, note):
    *found, notes = total(lines)
    assert tuple(found) == right
    assert note in notes and bool(notes) == bool(note), notes


def test_gaps_in_ordinary_tables_lose_no_row():
    chance = random.Random(0)
    for _ in range(200):
        count = chance.randrange(4, 40)
        rows = [
            (chance.randrange(1, 6), chance.randrange(1, 6), "ok" * (chance.random() > 0.2))
            for _ in range(count)
        ]
        assert ask([("a", "b", "comment"), *rows], "SELECT count(*) FROM t1").rows == [(count,)]


def test_names_that_were_left_among_the_data_head_their_columns():
    assert total("Item,2025;Sales,1000;Rent,400", 'SELECT sum("2025"), count(*) FROM t1')[:2] == (1400, 2)
    assert total("5;7;9", "SELECT sum(c1), count(*) FROM t1")[:2] == (21, 3)
    page = html_table(
        "<th>Age<th><th>North<th><th>South", "<td><td>M<td>F<td>M<td>F", *["<td>x<td>1<td>2<td>4<td>8"] * 2
    )
    assert ask(page, 'SELECT sum("South / M") FROM t1', "html").rows == [(8,)]


def test_totals_can_still_be_asked_for():
    assert total("k,n;a,10;b,25;Total,35", "SELECT k, n FROM t1_totals") == ("Total", 35, "")


def test_a_heading_across_the_table_becomes_a_column():
    page = html_table(
        "<th>Port<th>Land<th>n",
        "<td colspan=3>North",
        "<td>Kiel<td>DE<td>1",
        "<td>Oslo<td>NO<td>2",
        "<td colspan=3>South",
        "<td>Bari<td>IT<td>4",
    )
    assert ask(page, "SELECT section, sum(n) FROM t1 GROUP BY 1", "html").rows == [("North", 3), ("South", 4)]


def test_a_merged_number_is_not_summed_twice_without_a_word():
    page = html_table("<th>Ship<th>Fee", "<td>Ada<td rowspan=2>50", "<td>Bea")
    assert "merged over several rows" in ask(page, "SELECT sum(Fee) FROM t1", "html").notes[0]


@pytest.mark.parametrize(
    "head",
    [
        ("<td colspan=3>Votes by round", "<td>City<td>One<td>Two"),
        ("<th colspan=3>Votes by round", "<th>City<td>One<td>Two"),
    ],
)
def test_a_title_row_is_not_the_header(head):
    page = html_table(*head, "<td>Rome<td>23<td>28", "<td>Oslo<td>20<td>19")
    assert ask(page, "SELECT sum(Two) FROM t1", "html").rows == [(47,)]


def test_a_header_goes_on_for_as_long_as_a_cell_spans_it():
    head = ("<th rowspan=3>Year<th colspan=2>Peak", "<th colspan=2>US", "<th>Pop<th>Rock")
    page = html_table(*head, "<td>2001<td>5<td>6", "<td>2003<td>7<td>8")
    assert ask(page, 'SELECT sum("Peak / US / Rock") FROM t1', "html").rows == [(14,)]


def test_a_pdfs_table_over_two_pages_is_one():
    def page(first):
        rows = [
            ("Port", "Ships", "Tonnes"),
            *((f"Port {n}", f"{n}", f"{n}.5") for n in range(first, first + 30)),
        ]
        return [
            text(cell, 72 + 150 * x, 720 - 21 * y, font="F" if y else "Bold")
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
        ]

    assert ask(pdf([page(1), page(31)]), "SELECT sum(Ships), count(*) FROM t1", "pdf").rows == [(1830, 60)]
