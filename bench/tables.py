"""Whether the labelled table of each of 241 Wikipedia pages reaches one of our tables, or a warning names it.

python -m bench tables

It needs the pages in ../shared/tables, and lists those whose table is not kept.

A table counts as kept if nine tenths of its cells are in one of ours.
"""

import json
import lzma
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

from bench.report import Report
from trotline.extract.document import Options
from trotline.extract.html.page import extract_html
from trotline.failures import Failure

PAGES = Path(__file__).resolve().parents[2] / "shared" / "tables" / "pages.jsonl.xz"
ENOUGH = 0.9
"""The labels hold a few cells that no reader sees, so this share of a table's cells counts as all."""
_TARGET = re.compile(r"(?<=\])\((?:[^\s()]|\([^\s()]*\))*\)|!\[[^\]]*\]|<br>")
_NOTE_MARK = re.compile(r"\[[^\[\]]{1,20}\]")
_TABLE = re.compile(r"(?:^[ >]*\|.*\|\n?)+", re.M)
_SELECTOR = re.compile(r"target_selector=(.+) has (?:it|them)\.")


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def share_in(rows: list[list[str]], text: str) -> float:
    """A cell that the label repeats counts once, since it may be one merged cell."""
    written = letters(text)
    # The label joins stacked headers into one cell, so a header is looked for word by word.
    cells = {*" ".join(rows[0]).split(), *(cell for row in rows[1:] for cell in row)}
    return fmean(_is_in(cell, written) for cell in cells if letters(cell))


def _is_in(cell: str, written: str) -> bool:
    """A label may have note marks, and a hidden sort key before its text."""
    plain = _NOTE_MARK.sub("", cell)
    shown = re.sub(r"^.*[!♠]|^[-\d]{15,}", "", plain)
    return any(
        all(letters(line) in written for line in re.split(r"\n|  ", form))
        for form in (cell, plain, shown)
        if letters(form)
    )


def read(html: str, selector: str = "") -> tuple[str, tuple[str, ...]]:
    try:
        document = extract_html(html, "https://en.wikipedia.org/wiki/Page", Options(selector))
    except Failure:
        return "", ()
    return _TARGET.sub("", document.markdown), document.warnings


def share_in_a_table(rows: list[list[str]], markdown: str) -> float:
    return max((share_in(rows, table) for table in _TABLE.findall(markdown)), default=0)


def outcome(html: str, rows: list[list[str]]) -> str:
    """A warning counts only if it speaks of a table, and its selector does return this one."""
    markdown, warnings = read(html)
    if share_in_a_table(rows, markdown) >= ENOUGH:
        return "kept"
    selectors = [found[1] for each in warnings if "table" in each and (found := _SELECTOR.search(each))]
    if any(share_in_a_table(rows, read(html, selector)[0]) >= ENOUGH for selector in selectors):
        return "named in a warning"
    return "only as text" if share_in(rows, markdown) >= ENOUGH else "lost"


def main() -> None:
    if not PAGES.exists():
        raise SystemExit("This needs the labelled pages in ../shared/tables.")
    counts, report = Counter(), Report()
    with lzma.open(PAGES) as lines:
        for page in map(json.loads, lines):
            counts[result := outcome(page["html"], page["table"])] += 1
            if result != "kept":
                print(f"  {page['id']}: {result}")
    print(", ".join(f"{count} {result}" for result, count in counts.most_common()))
    found = counts["kept"] + counts["named in a warning"]
    report.at_least("labelled tables kept or named", found / counts.total(), 1)
    report.finish()


if __name__ == "__main__":
    main()
