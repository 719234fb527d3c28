"""Gathers a page's rows into tables, as they come. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from trotline.browsing.nodes import Node
from trotline.document.blocks import Block, Cell, Heading, Paragraph, Table
from trotline.document.leaves import leaves_of
from trotline.document.tables import as_cell, stacked, words_of
from trotline.extract.html.blocks.containers import on_one_line

_LONGEST_CELL = 600
_WIDEST = 100


def is_row(node: Node) -> bool:
    return (node.tag == "tr" and node.style.display != "block") or node.get("role") == "row"


def is_header_cell(node: Node) -> bool:
    return node.tag == "th" or node.get("role") == "columnheader"


class Row(NamedTuple):
    node: Node
    cells: Sequence[Node]
    contents: Sequence[Sequence[Block]]
    is_header: bool

    @property
    def fits_a_table(self) -> bool:
        """Otherwise it only arranges things on the screen."""
        leaves = (leaf for blocks in self.contents for leaf in leaves_of(blocks))
        is_plain = all(isinstance(leaf.block, Paragraph | Heading) for leaf in leaves)
        return is_plain and len(self.cells) > 1 and all(cell.size <= _LONGEST_CELL for cell in self.cells)


class Rows:
    def __init__(self) -> None:
        self._table: Node | None = None
        self._headers: list[list[str | Cell]] = []
        self._rows: list[list[str | Cell]] = []
        self._from_above: dict[int, tuple[int, str]] = {}
        """A merged cell covers this column for so many more rows, and has these words."""

    @property
    def is_spanned(self) -> bool:
        return bool(self._from_above)

    def add(self, row: Row) -> list[Block]:
        """Gives the table before, if the row begins another."""
        above = row.node.above()
        table = next(
            (n for n in above if n.tag == "table" or n.get("role") in ("table", "grid", "treegrid")), None
        )
        before = self.finish() if table is not self._table or (row.is_header and self._rows) else []
        self._table, line = table, list[str | Cell]()
        for cell, blocks in zip(row.cells, row.contents, strict=True):
            self._fill_covered(line)
            text, down = on_one_line(blocks), _span(cell, "rowspan")
            # A control is given once, so only plain words are repeated.
            again = "" if cell.controls else text.words
            for offset in range(_span(cell, "colspan")):
                if down > 1:
                    self._from_above[len(line)] = down - 1, again * (not offset or row.is_header)
                line.append(again * row.is_header if offset else as_cell(text))
        self._fill_covered(line)
        if any(map(words_of, line)):
            (self._headers if row.is_header else self._rows).append(line)
        return before

    def finish(self) -> list[Block]:
        if not (self._headers or self._rows):
            return []
        width = max(map(len, self._headers + self._rows))
        headers, rows = (
            [(*row, *[""] * (width - len(row))) for row in each] for each in (self._headers, self._rows)
        )
        used = [n for n in range(width) if any(words_of(row[n]) for row in headers + rows)]
        self._headers, self._rows, self._from_above = [], [], {}
        header = tuple(stacked(row[n] for row in headers) for n in used)
        return [Table(header, tuple(tuple(row[n] for n in used) for row in rows))]

    def _fill_covered(self, line: list[str | Cell]) -> None:
        while covering := self._from_above.pop(len(line), None):
            if covering[0] > 1:
                self._from_above[len(line)] = covering[0] - 1, covering[1]
            line.append(covering[1])


def _span(cell: Node, name: str) -> int:
    value = (cell.get(name) or cell.get(f"aria-{name}")).strip()[:4]
    return min(max(int(value), 1), _WIDEST) if value.isdecimal() else 1
