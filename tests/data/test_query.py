"""A query only reads, ends, and explains itself when it fails."""

import pytest

from tests.support.asking import LIMITS, ask, html_table
from trotline.data.writing import as_csv
from trotline.failures import InvalidArgument, NotAllowed, Timeout, TooLarge

ROWS = [
    ("Port", "Unit price", "n", "2025", "Day"),
    ("Kiel", "0.1", "7", "1", "13/01/2026"),
    ("Évora", "0.2", "2", "5", "14/01/2026"),
    ("=1+1", "", "4", "9", ""),
]
ENDLESS = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) "


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM t1",
        "WITH a AS (SELECT 1) UPDATE t1 SET n = 0",
        "DROP TABLE t1",
        "CREATE TEMP TABLE a (b)",
        "ATTACH '{}' AS other",
        "VACUUM INTO '{}'",
        "PRAGMA query_only = OFF",
        "SELECT 1; DELETE FROM t1",
        "SELECT load_extension('{}')",
    ],
)
def test_nothing_but_reading_is_allowed(sql, tmp_path):
    with pytest.raises((NotAllowed, InvalidArgument), match=r"can change nothing|no such function"):
        ask(ROWS, sql.format(tmp_path / "made.db"))
    assert not [*tmp_path.iterdir()]


def test_a_query_without_end_meets_a_limit():
    with pytest.raises(Timeout, match="each recursion an end"):
        ask(ROWS, ENDLESS + "SELECT count(*) FROM c", limits=LIMITS._replace(seconds=0.05))
    with pytest.raises(TooLarge, match="rows"):
        ask(ROWS, ENDLESS + "SELECT x FROM c")
    with pytest.raises(TooLarge):
        ask(ROWS, "SELECT zeroblob(900000000)")


@pytest.mark.parametrize(
    "sql", ['SELECT sum("Price") FROM t1', "SELECT * FROM sales", "SELEC 1", "-- nothing"]
)
def test_an_error_describes_the_tables(sql):
    with pytest.raises(InvalidArgument) as raised:
        ask(ROWS, sql)
    assert 't1 (3 rows): Port TEXT, "Unit price" REAL, n INTEGER, "2025" INTEGER, Day DATE' in str(
        raised.value
    )
    assert "'Kiel', 0.1, 7, 1, '2026-01-13'" in str(raised.value)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("```sql\nSELECT median(n), avg(n > 2), stddev(1) FROM t1;\n```", [(4, 2 / 3, 0)]),
        ("SELECT sum(n) OVER (ORDER BY n), median(n) OVER () FROM t1", [(2, 4), (6, 4), (13, 4)]),
        ("SELECT sum(n) OVER (ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM t1", [(None,), (7,), (9,)]),
        ("SELECT year(Day), month(Day), day(Day) FROM t1 LIMIT 1", [(2026, 1, 13)]),
        ("SELECT lower(Port) FROM t1 WHERE Port REGEXP '^.v'", [("évora",)]),
        ("SELECT sum(DISTINCT n / n), sum(NULL) FROM t1", [(1, None)]),
        (ENDLESS + "SELECT sum(0.1) FROM (SELECT x FROM c LIMIT 100000)", [(10000,)]),
    ],
)
def test_functions(sql, rows):
    assert ask(ROWS, sql).rows == rows


@pytest.mark.parametrize(
    ("sql", "note"),
    [
        ("SELECT sum(2025) FROM t1", 'may mean the column "2025"'),
        ("SELECT n / 2 FROM t1", "drops the remainder"),
        ("SELECT n FROM t1 WHERE Day > '1/1/2026'", "Day holds dates as YYYY-MM-DD"),
        ("SELECT round(n / n * 100.0), sum(n) AS total FROM t1", "drops the remainder"),
        ('SELECT 1.0 * n / n, CAST(n AS REAL) / n, sum("Unit price") / count(*) FROM t1', ""),
        ("SELECT n FROM t1 WHERE strftime('%Y', Day) >= 2026", "strftime gives text"),
        ("SELECT n FROM t1 WHERE Day BETWEEN 2025 AND 2026", "Try year(Day)"),
        ("SELECT date(n) FROM t1", "No column here holds dates"),
        ("SELECT n / 2.0, date('now') FROM t1 WHERE Day > '2026-01-01'", ""),
    ],
)
def test_sqls_own_traps_get_a_word(sql, note):
    notes = " ".join(ask(ROWS, sql).notes)
    assert note in notes and bool(note) == bool(notes)


def test_a_bare_day_or_a_quoted_truth_gets_a_word():
    rows = [("At", "ok"), ("2026-01-31 10:00", "true")]
    assert "Compare date(At)" in ask(rows, "SELECT 1 FROM t1 WHERE At <= '2026-01-31'").notes[0]
    assert not ask(rows, "SELECT 1 FROM t1 WHERE At >= '2026-01-31' AND At < '2026-02-01'").notes
    assert "without quotes" in ask(rows, "SELECT 1 FROM t1 WHERE ok = 'true'").notes[0]


def test_a_fraction_loses_noise_and_nothing_else():
    assert ask(ROWS, "SELECT 0.1 + 0.2 AS a, 1700000000.123456 AS b").records() == [
        {"a": 0.3, "b": 1700000000.123456}
    ]


def test_an_empty_answer_shows_how_values_are_written():
    assert "'Kiel'" in ask(ROWS, "SELECT count(*) FROM t1 WHERE Port = 'kiel'").schema
    assert not ask(ROWS, "SELECT count(*) FROM t1").schema


def test_csv_keeps_text_from_becoming_a_formula():
    text, notes = as_csv(ask(ROWS, 'SELECT Port, -n AS m, "Unit price" + 0.1 AS p FROM t1'))
    assert text == "Port,m,p\nKiel,-7,0.2\nÉvora,-2,0.3\n'=1+1,-4,"
    assert "formula" in notes[0]


def test_names_that_repeat_or_hold_quotes_can_be_asked_for():
    found = ask([("a", "A", "", 'x"); DROP'), ("p", "q", "r", "s")], "SELECT *, a FROM t1")
    assert found.records() == [{"a": "p", "A_2": "q", "c3": "r", 'x"); DROP': "s", "a_3": "p"}]


def test_any_of_very_many_tables_can_be_asked():
    page = "".join(html_table(f"<th>k<th>n{n}", f"<td>a<td>{n}")[6:-7] for n in range(1, 131))
    assert ask(page, "SELECT n130 FROM t130", "html").rows == [(130,)]
    assert "go on to t130" in ask(page, ".schema", "html").schema
    assert ask(page, ".schema t120", "html").schema.startswith("t120 (1 row)")
