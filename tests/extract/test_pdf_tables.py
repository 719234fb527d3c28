"""Pages are drawn as text: | is a vertical rule, - a horizontal one, and + is where they meet."""

import re
import textwrap

import pytest

from trotline.extract.pdf.geometry import Box, PageContent, Word
from trotline.extract.pdf.tables.find import find_tables
from trotline.extract.pdf.tables.phrases import is_leader

WIDTH, HEIGHT = 5, 12


def page_of(picture, *, monospace=False):
    """Each character's rule is a piece of its own. A line of rules takes up little height."""
    page, y = PageContent(1, 612, 792), 50
    for line in textwrap.dedent(picture).strip("\n").splitlines():
        height = 4 if re.search("--", line) and not re.search(r"\w", line) else HEIGHT
        for match in re.finditer(r"[-+]{2,}|\||[^\s|]+", line):
            left, right = 50 + WIDTH * match.start(), 50 + WIDTH * match.end()
            if match[0] == "|":
                page.rules.append(Box(left + 2, y - 2, left + 3, y + height + 2))
            elif "--" in match[0]:
                page.rules += [Box(x, y + 2, x + WIDTH, y + 2.5) for x in range(left, right, WIDTH)]
            else:
                # Letters differ in width, unless the font is monospaced.
                narrower = 0 if monospace or not match[0].isalpha() else sum(map(ord, match[0])) % 4 * 0.65
                page.words.append(Word(match[0], left, right - narrower, y + 9, 10, monospace=monospace))
        y += height
    return page


def read(page):
    tables = find_tables(page_of(page) if isinstance(page, str) else page)
    words = [word for table in tables for row in table.rows for cell in row for word in cell]
    assert len(words) == len(set(words))
    assert all(len(row) == len(table.columns) for table in tables for row in table.rows)
    return [
        ["|".join(" ".join(w.text for w in cell if not is_leader(w)) for cell in row) for row in table.rows]
        for table in tables
    ]


FARES = ["Ticket|Single|Return", "Adult|4.20|7.90", "Bicycle||1.50", "Car|18.00|33.50"]
UNRULED = """
    Ticket      Single    Return
    Adult         4.20      7.90
    Bicycle                 1.50
    Car          18.00     33.50
"""
TABLES = {
    "unruled": (UNRULED, FARES),
    "grid with a wrapped cell and a double rule": (
        """
        +-------+--------------+
        | Pier  | Open         |
        +-------+--------------+
        +-------+--------------+
        | North | Daily, but   |
        |       | Not at night |
        +-------+--------------+
        | Holm  |              |
        +-------+--------------+
        """,
        ["Pier|Open", "North|Daily, but Not at night", "Holm|"],
    ),
    "merged cells, with a caption and a note in the frame": (
        """
        +----------------------+
        | Table 2. Crossings   |
        +--------+-------------+
        | Name   |  Passengers |
        |        +------+------+
        | of pier| Out  | Back |
        +--------+------+------+
        | North  | 12   | 14   |
        +--------+------+------+
        | Source: the log      |
        +----------------------+
        """,
        ["Name of pier|Passengers|", "|Out|Back", "North|12|14"],
    ),
    "unruled rows and columns in a grid": (
        """
        +---------+------------------+
        | Ticket  | Single    Return |
        +---------+------------------+
        | Adult   |   4.20      7.90 |
        | Bicycle |             1.50 |
        | Car     |  18.00     33.50 |
        +---------+------------------+
        """,
        FARES,
    ),
    "a grid around the header alone": (
        """
        +---------+--------+--------+
        | Ticket  | Single | Return |
        +---------+--------+--------+
        |         | fare   | fare   |
        +---------+--------+--------+
          Adult       4.20     7.90
          Bicycle              1.50
          Car        18.00    33.50
        """,
        ["Ticket|Single|Return", "|fare|fare", *FARES[1:]],
    ),
    "horizontal rules, a spanning header, a section and a wrapped label": (
        """
        Table 1. Traffic by pier, in thousands
        --------------------------------------
                                Passengers
                              ----------------
        Pier                  Going     Coming
                                out       back
        --------------------------------------
        Islands
        North Skerry             41         40
        Little Holm and
        the lighthouse            8          9
        Seal Point               23         22
        --------------------------------------
        Note: winter sailings are not counted.
        """,
        [
            "Pier|Passengers|",
            "|Going out|Coming back",
            "Islands||",
            "North Skerry|41|40",
            "Little Holm and the lighthouse|8|9",
            "Seal Point|23|22",
        ],
    ),
    "currency signs and leaders": (
        """
        Item                    2024       2025
        Fuel ..........      $   410    $   395
        Wages .........        1,200      1,260
        Repairs .......           85       (12)
        """,
        ["Item|2024|2025", "Fuel|$ 410|$ 395", "Wages|1,200|1,260", "Repairs|85|(12)"],
    ),
    "beside a column of prose": (
        """
        The ferry leaves the north pier at
        six and calls at each of the islands     Ticket      Single    Return
        in turn unless the wind is too high      Adult         4.20      7.90
        for it to lie at the slip, in which      Bicycle                 1.50
        case it goes straight on to the next     Car          18.00     33.50
        and tries again on the way back home
        """,
        FARES,
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_read(name):
    picture, rows = TABLES[name]
    assert read(picture) == [rows]


def test_tables_side_by_side_stay_apart():
    assert read("""
        +------+----+    +------+----+
        | Pier | No |    | Boat | No |
        +------+----+    +------+----+
        | Holm | 1  |    | Tern | 2  |
        +------+----+    +------+----+
    """) == [["Pier|No", "Holm|1"], ["Boat|No", "Tern|2"]]


def test_a_table_takes_no_rows_from_the_one_above():
    assert read("""
        -----------------------
        Pier      Cars     Vans
        -----------------------
        North       12        3
        Holm         4        1
        -----------------------
        And then
        ------------------------------
        Boat      Seats     Crew  Built
        ------------------------------
        Tern         90        4   1998
        ------------------------------
    """) == [["Pier|Cars|Vans", "North|12|3", "Holm|4|1"], ["Boat|Seats|Crew|Built", "Tern|90|4|1998"]]


def test_shaded_cells_are_a_grid():
    page = page_of("""
        Pier    Open
        North   Daily,
                Not Sunday
        Holm    Never
    """)
    for top, bottom in (50, 62), (62, 86), (86, 98):
        page.fills += Box(45, top, 85, bottom), Box(85, top, 150, bottom)
    assert read(page) == [["Pier|Open", "North|Daily, Not Sunday", "Holm|Never"]]


NOT_TABLES = {
    "columns of prose": """
        The ferry leaves the north pier     Tickets are sold on board and at
        at six and calls at each of the     the office, which opens an hour
        islands in turn unless the wind     before the first boat and shuts
        is too high for it to lie there     when the last one has come back
    """,
    "list": """
        1.   Queue in lane two
        2.   Show your ticket
        3.   Put the brake on
        4.   Leave the car deck
    """,
    "contents": """
        1    Fares ..............     2
        2    Times ..............     5
        3    Bad weather ........     9
        4    Animals ............    12
    """,
    "code": """
        int     seats    = 90;
        int     crew     = 4;
        float   fare     = 4.2;
        long    built    = 1998;
    """,
    "framed paragraph": """
        +---------------------------+
        | Dogs travel free but must |
        | stay on the open deck.    |
        +---------------------------+
    """,
    "form": """
        Sender:       Street:       Town:
        Receiver:     Street:       Town:
        Carrier:      Street:       Town:
        Payer:        Street:       Town:
    """,
    "axes": """
        400       Cars        40
        300       Vans        30
        200       Buses       20
        100       Bikes       10
          0       Carts        0
    """,
}


@pytest.mark.parametrize("name", NOT_TABLES)
def test_what_only_lines_up_is_no_table(name):
    assert read(NOT_TABLES[name]) == []


def test_labels_over_a_plotted_line_are_no_table():
    page = page_of(UNRULED)
    page.drawings.append(Box(80, 55, 170, 95))
    assert read(page) == []


def test_monospaced_columns_are_a_table_only_on_a_typewritten_page():
    page = page_of(UNRULED, monospace=True)
    assert read(page) == [FARES]
    page.words += [Word("prose", 50, 70 + n % 7, 200 + 12 * n, 10) for n in range(30)]
    assert read(page) == []


def test_a_map_does_not_hide_a_table():
    page = page_of(UNRULED)
    page.rules += [
        Box(n % 141 * 4, 200 + n // 141 * 4, n % 141 * 4 + 7, 200 + n // 141 * 4) for n in range(20_000)
    ]
    assert read(page) == [FARES]
