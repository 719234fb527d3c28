"""A workbook of 200,000 rows read to its end, beside openpyxl's read-only mode.

python -m bench workbooks

Each reader has a process of its own, and its CPU time is counted. Ours extracts the whole workbook and writes
its Markdown, while openpyxl only goes through the rows. A running server is then asked for the last row.
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from bench.driver import drive
from bench.report import Report
from bench.rows import WORDS
from tests.support.web import Web
from tests.support.workbooks import xlsx_parts, zipped

ROUNDS = 3
FORMATS = ("General", "yyyy-mm-dd", "#,##0.00", "0.0%")
LAST = "lighthouse"
"""Only the last row has this word."""
TIMED = """
import sys, time, psutil
{}
started = time.process_time()
rows = read(sys.argv[1])
seconds = time.process_time() - started
if sys.platform == "linux":  # There, ru_maxrss would count this process's parent.
    peak = 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
elif sys.platform == "win32":
    peak = psutil.Process().memory_info().peak_wset
else:
    peak = __import__("resource").getrusage(0).ru_maxrss
print(rows, seconds, peak / 1e6)
"""
OURS = """
import trotline.extract.office.xlsx
from trotline.extract.content import extract
from trotline.extract.document import Options
read = lambda path: extract(open(path, "rb").read(), "", path, Options()).markdown.count("\\n| ") - 1
"""
THEIRS = """
import openpyxl
read = lambda path: sum(1 for _ in openpyxl.load_workbook(path, read_only=True).active.values)
"""


class Shape(NamedTuple):
    rows: int
    columns: int
    has_inline_strings: bool = False


SHAPES = {
    "200,000 rows of 10 columns": Shape(200_000, 10),
    "200,000 rows of 9 columns, inline strings": Shape(200_000, 9, has_inline_strings=True),
    "90,000 rows of 25 columns": Shape(90_000, 25),
}
"""Each is near the default `max_unpacked_bytes`."""


def records(shape: Shape) -> Iterator[list[tuple[str | float, int]]]:
    """Each value comes with the number of its format."""
    chance = random.Random(0)
    yield [(f"Column {get_column_letter(n + 1)}", 0) for n in range(shape.columns)]
    for n in range(1, shape.rows + 1):
        row = [(n, 0), (LAST if n == shape.rows else f"Order {n:07}", 0)]
        while len(row) < shape.columns:
            row += [
                (45_000 + chance.randrange(1500), 1),
                (f"ship{chance.randrange(5000)}", 0),
                (chance.randrange(1, 500), 0),
                (round(chance.random() * 90_000, 2), 2),
                (" ".join(chance.choices(WORDS, k=3)), 0),
                (round(chance.random(), 4), 3),
                (round(chance.random() * 900, 3), 0),
                (chance.choice(WORDS), 0),
            ]
        yield row[: shape.columns]


def workbook(shape: Shape) -> bytes:
    """The XML is written here, since openpyxl would take a minute, and writes only one kind of string."""
    strings, rows = {}, []
    for number, record in enumerate(records(shape), 1):
        cells = []
        for column, (value, style) in enumerate(record, 1):
            start = f'<c r="{get_column_letter(column)}{number}"' + f' s="{style}"' * bool(style)
            if not isinstance(value, str):
                cells.append(f"{start}><v>{value}</v></c>")
            elif shape.has_inline_strings:
                cells.append(f'{start} t="inlineStr"><is><t>{value}</t></is></c>')
            else:
                cells.append(f'{start} t="s"><v>{strings.setdefault(value, len(strings))}</v></c>')
        rows.append(f'<row r="{number}">{"".join(cells)}</row>')
    extent = f'<dimension ref="A1:{get_column_letter(shape.columns)}{len(rows)}"/>'
    items = "".join(f"<si><t>{each}</t></si>" for each in strings)
    sheet = f"{extent}<sheetData>{''.join(rows)}</sheetData>"
    return zipped(xlsx_parts(sheet, items, FORMATS))


def measure(reader: str, path: Path, shape: Shape) -> tuple[float, float]:
    """Gives the seconds of CPU, and the most megabytes that were resident."""
    done = subprocess.run([sys.executable, "-c", TIMED.format(reader), path], capture_output=True, check=True)
    rows, seconds, megabytes = map(float, done.stdout.split())
    assert rows == shape.rows + 1
    return seconds, megabytes


def main() -> None:
    report = Report()
    command = [sys.executable, "-m", "trotline", "serve", "--allow-private"]
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web, drive(command) as server:
        for number, (name, shape) in enumerate(SHAPES.items()):
            (path := Path(folder, f"{number}.xlsx")).write_bytes(workbook(shape))
            rounds = [(*measure(OURS, path, shape), *measure(THEIRS, path, shape)) for _ in range(ROUNDS)]
            ours, megabytes, theirs, _ = zip(*rounds, strict=True)
            url, start = web.serve(f"/{path.name}", path.read_bytes()), time.perf_counter()
            text = server.call("read_url", url=url, query=LAST)["content"][0]["text"]
            assert f"| {shape.rows} | {LAST} |" in text, text
            print(
                f"{name}: {median(ours):.1f} s, and {median(theirs):.1f} s with openpyxl. "
                f"The server gave the last row after {time.perf_counter() - start:.1f} s"
            )
            report.at_most(f"{name}, times as long as openpyxl", median(ours) / median(theirs), 1)
            report.at_most(f"{name}, peak MB", max(megabytes), 500)
    report.finish()


if __name__ == "__main__":
    main()
