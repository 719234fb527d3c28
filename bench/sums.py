"""Sums of the plain number columns of 241 Wikipedia tables, by `sql` and by an independent calculation.

python -m bench sums

It needs the pages in ../shared/tables. Each labelled table is read from its page, and again as CSV. A column
is plain if each cell is empty, a dash, or a number with optional thousands commas and a currency, or if each
number has a percent sign. The independent sum is in decimals, over the labelled rows. It leaves out rows with
a cell that begins or ends with "total", or that is "Career". A sum that differs counts as having a warning
only if that says more than its unit.
"""

import csv
import io
import json
import lzma
import math
import re
from collections import Counter
from decimal import Decimal

from bench.report import Report
from bench.tables import PAGES, letters
from trotline.data.limits import Limits
from trotline.data.query import answer
from trotline.data.sources import document_database
from trotline.data.wording import quoted
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.failures import Failure

LIMITS = Limits(10, 1 << 30, 100)
EVERY_TEXT = [f"t{number}_text" for number in range(1, 100)]
_PLAIN = re.compile(r"([-−+]?)[$£€]?((?:[1-9]\d{0,2}(?:,\d{3})+|0|[1-9]\d*)(?:\.\d+)?)(%?)")
_TOTAL = re.compile(r"(?i)^\W*totals?\b|\btotals?\W*$|^career\W*$")
_UNIT = re.compile(r".* is in \S+\.")


def plain_sums(table: list[list[str]]) -> dict[int, Decimal]:
    rows = [row for row in table[1:] if not any(map(_TOTAL.search, row))]
    sums = {}
    for number, cells in enumerate(zip(*rows, strict=True)):
        found = [_PLAIN.fullmatch(cell.strip()) for cell in cells if cell.strip() not in ("", "-", "–", "—")]
        if len(found) > 1 and all(found) and len({each[3] for each in found}) == 1:
            signs = (-1 if each[1] in ("-", "−") else 1 for each in found)
            sums[number] = sum(next(signs) * Decimal(each[2].replace(",", "")) for each in found)
    return sums


def as_csv(table: list[list[str]]) -> bytes:
    csv.writer(file := io.StringIO()).writerows(table)
    return file.getvalue().encode()


def likeness(ours, theirs) -> float:
    ours, theirs = (Counter(letters(cell or "") for cell in cells) for cells in (ours, theirs))
    return (ours & theirs).total() / (ours | theirs).total()


def place_of(database, table: list[list[str]], number: int) -> tuple[str, str] | None:
    """An agent would find the table and the column by their text too, in the schema."""
    written = {
        entry.name: answer(database, f"SELECT * FROM {entry.name}_text", LIMITS) for entry in database.entries
    }
    every = [cell for row in table for cell in row]
    scores = {
        name: likeness([*each.columns, *(cell for row in each.rows for cell in row)], every)
        for name, each in written.items()
    }
    if not scores or scores[name := max(scores, key=scores.get)] < 0.3:
        return None
    wanted, found = [row[number] for row in table], written[name]
    columns = [*zip(found.columns, *found.rows, strict=True)]
    best = max(range(len(columns)), key=lambda n: (likeness(columns[n], wanted), -abs(n - number)))
    return name, found.columns[best]


def outcomes(data: bytes, form: str, table: list[list[str]]):
    if not (sums := plain_sums(table)):
        return
    document = extract(data, f"text/{form}; charset=utf-8", "https://en.wikipedia.org/wiki/Page", Options())
    database = document_database(document, form, EVERY_TEXT)
    for number, right in sums.items():
        if not (place := place_of(database, table, number)):
            yield "refused", f"{table[0][number]!r}: no such table"
            continue
        try:
            found = answer(database, f"SELECT sum({quoted(place[1])}) FROM {place[0]}", LIMITS)
        except Failure as failure:
            yield "refused", f"{place}: {failure.cause}"
            continue
        total, doubts = found.rows[0][0], [note for note in found.notes if not _UNIT.fullmatch(note)]
        if total is not None and math.isclose(total, right, rel_tol=1e-12, abs_tol=1e-9):
            yield "equal", ""
        else:
            yield "warned" if doubts else "silent", f"{place}: {total} for {right}. {' '.join(doubts)}"


def main() -> None:
    if not PAGES.exists():
        raise SystemExit("This needs the labelled pages in ../shared/tables.")
    report = Report()
    with lzma.open(PAGES) as lines:
        pages = [*map(json.loads, lines)]
    for form in ("html", "csv"):
        counts = Counter()
        for page in pages:
            data = page["html"].encode() if form == "html" else as_csv(page["table"])
            for outcome, detail in outcomes(data, form, page["table"]):
                counts[outcome] += 1
                if detail:
                    print(f"  {page['id']} {outcome}: {detail[:300]}")
        print(f"{form}: {', '.join(f'{count} {outcome}' for outcome, count in counts.most_common())}")
        report.at_least(f"sums that are equal, from {form}", counts["equal"] / counts.total(), 0.98)
        report.at_most(f"sums that differ with no warning, from {form}", counts["silent"], 0)
    report.finish()


if __name__ == "__main__":
    main()
