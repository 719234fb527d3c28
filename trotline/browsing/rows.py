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
_TABLES = ("table", "grid", "treegrid")


def is_row(node: Node) -> bool:
    return (node.tag == "tr" and node.style.display != "block") or node.get("role") == "row"


def cells_of(row: Node) -> list[Node]:
    """A grid may wrap its cells in further boxes."""
    cells = list[Node]()
    for child in (child for child in row.children if child.is_laid_out and (child.size or not child.is_text)):
        is_wrapper = not (_is_cell(child) or child.role) and any(map(_is_cell, child.within()))
        cells += cells_of(child) if is_wrapper else [child]
    return in_order(cells)


def in_order(nodes: list[Node]) -> list[Node]:
    """A grid that reuses its rows shows them in another order than it holds them."""
    shown = [each for each in nodes if each.is_laid_out and (each.size or not each.is_text)]
    for name in ("aria-rowindex", "aria-colindex") if len(shown) > 1 else ():
        if all(each.get(name).isdecimal() for each in shown):
            return sorted(shown, key=lambda each: int(each.get(name)[:9]))
    return nodes


def _is_cell(node: Node) -> bool:
    return node.tag in ("td", "th") or node.get("role").endswith(("cell", "header"))


class Row(NamedTuple):
    node: Node
    cells: Sequence[Node]
    contents: Sequence[Sequence[Block]]

    @property
    def is_header(self) -> bool:
        """Its first cell may be an empty corner."""
        named = (cell.tag == "th" or cell.get("role") == "columnheader" for cell in self.cells[1:])
        return len(self.cells) > 1 and all(named)

    @property
    def table(self) -> Node | None:
        above = self.node.above()
        return next((n for n in above if n.tag == "table" or n.said_role in _TABLES), None)

    @property
    def fits_a_table(self) -> bool:
        """Otherwise it may only arrange things on the screen."""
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

    def takes(self, row: Row) -> bool:
        """Once a table has a header, every row stays in it, so that later ones keep their columns' names."""
        goes_on = bool(row.cells and (self._headers or self._from_above)) and row.table is self._table
        return goes_on or row.fits_a_table

    def add(self, row: Row) -> list[Block]:
        """Gives the table before, if the row begins another."""
        table, is_header = row.table, row.is_header
        before = self.finish() if table is not self._table or (is_header and self._rows) else []
        self._table, line = table, list[str | Cell]()
        for cell, blocks in zip(row.cells, row.contents, strict=True):
            self._fill_covered(line)
            text, down = on_one_line(blocks), _span(cell, "rowspan")
            # A control is given once, so only plain words are repeated.
            again = "" if cell.controls else text.words
            for offset in range(_span(cell, "colspan")):
                if down > 1:
                    self._from_above[len(line)] = down - 1, again * (not offset or is_header)
                line.append(again * is_header if offset else as_cell(text))
        self._fill_covered(line)
        if any(map(words_of, line)):
            (self._headers if is_header else self._rows).append(line)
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
