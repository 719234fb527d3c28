"""Five questions to data with their calls and tokens, and the time of SQL beside `csv` and `sqlite3`.

python -m bench questions

Each question begins with the look that an agent needs before it can ask. Every answer is checked. Our time is
that of a whole `read_url` call to a running server, with the download from loopback. The file is served with
no cache headers, so each question downloads it again. The peer only loads the rows, from memory and as text.
"""

import csv
import io
import json
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from statistics import median

import openpyxl

from bench.driver import drive
from bench.report import Report
from tests.support.openapi import TARGET, TARGET_PARAMETERS, specification
from tests.support.web import Web
from trotline.paging.tokens import estimate_tokens

ROWS, ROUNDS, PAGES = 200_000, 6, 10
PORTS = ("Dover", "Calais", "Ostend", "Harwich", "Dieppe", "Cork", "Bergen", "Kiel")
HEADER = ("Voyage", "Ship", "Port", "Day", "Fare")
BY_PORT = "SELECT Port, sum(Fare) FROM t1 GROUP BY 1"


def voyages(count: int, seed: int = 0) -> list[tuple]:
    chance = random.Random(seed)
    return [
        (
            number,
            f"Ship {chance.randrange(500)}",
            chance.choice(PORTS),
            f"{chance.randrange(1, 29):02}/{chance.randrange(1, 13):02}/2026",
            Decimal(chance.randrange(900_000)) / 100,
        )
        for number in range(1, count + 1)
    ]


def as_csv(rows: list[tuple]) -> bytes:
    """Its dates and money are written for people, so they have to be typed."""
    csv.writer(file := io.StringIO()).writerows([HEADER, *((*row[:4], f"${row[4]:,.2f}") for row in rows)])
    return file.getvalue().encode()


def fares_by(rows: list[tuple], key) -> Counter:
    totals = Counter()
    for row in rows:
        totals[key(row)] += row[4]
    return totals


def as_rows(pairs) -> list[str]:
    return [f"| {name} | {total.normalize():f} |" for name, total in pairs]


def workbook(rows: list[tuple]) -> bytes:
    book = openpyxl.Workbook()
    book.active.title = "Voyages"
    for row in (HEADER, *rows):
        book.active.append(row)
    ports = book.create_sheet("Ports")
    for row in (("Port", "Zone"), *((port, "AB"[number % 2]) for number, port in enumerate(PORTS))):
        ports.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def listing(web: Web, rows: list[tuple]) -> str:
    size = len(rows) // PAGES
    for page in range(PAGES, 0, -1):
        cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows[(page - 1) * size : page * size])
        table = (
            f"<table><tr><th>{'</th><th>'.join(HEADER)}</th></tr><tr>{'</tr><tr>'.join(cells)}</tr></table>"
        )
        onward = f'<a rel="next" href="/voyages/page/{page + 1}">Next page</a>' * (page < PAGES)
        url = web.serve(
            f"/voyages/page/{page}", f"<title>Voyages</title><main><h1>Voyages</h1>{table}{onward}</main>"
        )
    return url


def questions(web: Web) -> dict[str, tuple[list[dict], list[str]]]:
    """Each has its calls, and the texts that the last result must hold."""
    rows, schema = voyages(20_000), {"sql": ".schema"}
    file = {"url": web.serve("/voyages.csv", as_csv(rows), content_type="text/csv")}
    book = {"url": web.serve("/voyages.xlsx", workbook(rows))}
    pages = {"url": listing(web, rows[:500]), "follow": PAGES}
    join = "SELECT Zone, sum(Fare) FROM Voyages JOIN Ports USING (Port) GROUP BY 1"
    return {
        "a total": (
            [file | schema, file | {"sql": "SELECT 'All', sum(Fare) FROM t1"}],
            as_rows(fares_by(rows, lambda _: "All").items()),
        ),
        "a top five": (
            [
                file | schema,
                file | {"sql": "SELECT Ship, sum(Fare) FROM t1 GROUP BY 1 ORDER BY 2 DESC LIMIT 5"},
            ],
            ["\n".join(as_rows(fares_by(rows, lambda row: row[1]).most_common(5)))],
        ),
        "a join of two sheets": (
            [book | schema, book | {"sql": join}],
            as_rows(fares_by(rows, lambda row: "AB"[PORTS.index(row[2]) % 2]).items()),
        ),
        "a listing over ten pages": (
            [pages | schema, pages | {"sql": BY_PORT}],
            ["Read 10 pages", *as_rows(fares_by(rows[:500], lambda row: row[2]).items())],
        ),
        "an endpoint's parameters in 10 MB": (
            [{"url": web.serve("/api.json", specification(10_000_000)), "query": TARGET, "max_tokens": 450}],
            [f"| {name} |" for name in TARGET_PARAMETERS],
        ),
    }


def load_directly(data: bytes) -> float:
    start = time.perf_counter()
    rows = csv.reader(io.StringIO(data.decode()))
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE t1 ({', '.join(next(rows))})")
        connection.executemany("INSERT INTO t1 VALUES (?, ?, ?, ?, ?)", rows)
    return time.perf_counter() - start


def timed_round(server, web: Web, count: int, seed: int) -> tuple[float, float, float]:
    """Gives the times of a first answer, of a later one and of the peer."""
    rows, times = voyages(count, seed), []
    url = web.serve(f"/{count}-{seed}.csv", data := as_csv(rows), content_type="text/csv")
    total = "SELECT 'All', sum(Fare) FROM t1"
    for sql, key in ((BY_PORT, lambda row: row[2]), (total, lambda _: "All"))[:: 1 if seed % 2 else -1]:
        start = time.perf_counter()
        text = server.call("read_url", url=url, sql=sql)["content"][0]["text"]
        times.append(time.perf_counter() - start)
        assert all(row in text for row in as_rows(fares_by(rows, key).items())), text
    return *times, load_directly(data)


def main() -> None:
    report, command = Report(), [sys.executable, "-m", "trotline", "serve", "--allow-private"]
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web, drive(command) as server:
        for name, (calls, right) in questions(web).items():
            texts = [server.call("read_url", **each)["content"][0]["text"] for each in calls]
            assert all(each in texts[-1] for each in right), texts[-1]
            tokens = sum(map(estimate_tokens, [*texts, *map(json.dumps, calls)]))
            report.at_most(f"tokens for {name}, in {len(calls)} of at most 2 calls", tokens, 499)
        small, large = (
            [*map(median, zip(*(timed_round(server, web, count, n) for n in range(ROUNDS)), strict=True))]
            for count in (ROWS // 10, ROWS)
        )
    first, later, peer = large
    print(f"{ROWS} rows: {first:.2f} s at first, {later:.2f} s later, and {peer:.2f} s with csv and sqlite3")
    report.at_most("a first answer, times as long as csv and sqlite3", first / peer, 4)
    report.at_most("a later answer, as a share of the first", later / first, 0.2)
    report.at_most("ten times the rows, times as long", first / small[0], 12)
    report.finish()


if __name__ == "__main__":
    main()
