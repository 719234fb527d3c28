"""The tables of a document, in the order in which SQL numbers them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import cast
from unicodedata import is_normalized, normalize

from trotline.data.cells import Cells, Sheet, notes_on_pages, plain_text
from trotline.data.headers import fuller_header
from trotline.document.blocks import Cell, Heading, PageBreak, Paragraph, Row, Table
from trotline.document.leaves import Leaf
from trotline.document.tables import words_of


@dataclass
class Found:
    """This is one table, which may lie in parts on several pages."""

    title: str
    heading: str
    parts: dict[int, Table] = field(default_factory=dict)
    """Each is known by the number of its leaf."""
    pages: int = 1

    @property
    def header(self) -> Row:
        return next(iter(self.parts.values())).header

    @property
    def row_count(self) -> int:
        return sum(len(part.rows) for part in self.parts.values())


def tables_among(leaves: Sequence[Leaf], *, is_followed: bool) -> list[Found]:
    """On followed pages, the nth table with some header goes on from the nth with that header before it."""
    tables: list[Found] = []
    by_header: dict[tuple[tuple[str, ...], int], Found] = {}
    on_page, heading, caption = Counter[tuple[str, ...]](), "", ""
    for number, leaf in enumerate(leaves):
        if isinstance(block := leaf.block, PageBreak):
            on_page.clear()
        elif isinstance(block, Heading):
            heading = block.text.words
        elif isinstance(block, Table) and block.header:
            header = tuple(map(_name, block.header))
            on_page[header] += 1
            earlier = by_header.get((header, on_page[header])) if is_followed else None
            if block.continues and tables and len(tables[-1].header) == len(header):
                earlier = tables[-1]
            if not earlier:
                tables.append(Found(caption or heading, heading, {number: block}))
                by_header[header, on_page[header]] = tables[-1]
            else:
                earlier.pages += 1
                if not (is_followed and block in earlier.parts.values()):  # Each page may show the same one.
                    earlier.parts[number] = block
        caption = block.text.words if isinstance(block, Paragraph) and block.is_caption else ""
    return tables


def sheet_of(table: Found, page_count: int) -> Sheet:
    """The count is 0 unless the pages are those of a listing."""
    rows = list(chain.from_iterable(part.rows for part in table.parts.values()))
    names, notes = list(map(_name, table.header)), list[str]()
    if better := fuller_header(names, [[*map(_name, row)] for row in rows[:50]]):
        names, notes = better, ["{table} takes its first row for a part of its header."]
        del rows[0]
    if page_count:
        notes += notes_on_pages([part.rows for part in table.parts.values()], table.pages, page_count)
    columns = list(zip_longest(*rows, fillvalue=""))
    sheet = Sheet([], table.title, has_header=any(names), notes=notes)
    for n, (name, cells) in enumerate(zip_longest(names, columns), 1):
        sheet.columns.append(_cells(name or f"c{n}", cells or [""] * len(rows)))
    if len(names) > 1 and columns and Cell in set(map(type, columns[0])):
        sheet.spanning = {
            n: sheet.columns[0].texts[n] for n, row in enumerate(rows) if _is_spanning(row, len(names))
        }
    return sheet


def _name(cell: str | Cell) -> str:
    return normalize("NFC", " ".join((cell if isinstance(cell, str) else plain_text(cell)).split()))


def _is_spanning(row: Row, width: int) -> bool:
    first = row[0] if row else ""
    is_wide = isinstance(first, Cell) and first.across >= max(width - 1, 2)
    return is_wide and all(words_of(cell) in ("", words_of(first)) for cell in row)


def _cells(name: str, cells: Sequence[str | Cell]) -> Cells:
    if Cell not in set(map(type, cells)):
        return Cells(name, _composed(cast(Sequence[str], cells)))
    texts = [cell if isinstance(cell, str) else plain_text(cell) for cell in cells]
    stored = [None if isinstance(cell, str) else cell.value for cell in cells]
    repeats = False
    for top, cell in enumerate(cells):
        if isinstance(cell, Cell) and cell.down > 1 and not cell.is_covered:
            for row, below in enumerate(cells[top + 1 : top + cell.down], top + 1):
                if isinstance(below, Cell) and below.is_covered:  # A long text was not repeated.
                    texts[row], repeats = texts[row] or texts[top], repeats or bool(texts[top])
    return Cells(name, _composed(texts), stored if stored.count(None) < len(stored) else (), repeats=repeats)


def _composed(texts: Sequence[str]) -> Sequence[str]:
    """A query spells an accented letter as one character, but some programs save it as two."""
    return texts if is_normalized("NFC", "".join(texts)) else [normalize("NFC", text) for text in texts]
