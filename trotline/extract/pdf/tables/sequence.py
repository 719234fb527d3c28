"""Reads rows from the order of drawing: a table is mostly drawn by cells, and prose by columns."""

from collections.abc import Mapping
from itertools import pairwise

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.tables.rows import Row, RowLine, has_rows_of_values, merged, row_lines, split_rows

Order = Mapping[Word, int]
"""Each word has its place in the order of drawing."""


def sweeps(row: Row, order: Order) -> list[Row]:
    """Parts the columns' words wherever the drawing goes back to an earlier column."""
    found: list[Row] = []
    last = len(row)
    for _, column, word in sorted((order[w], index, w) for index, cell in enumerate(row) for w in cell):
        if column < last:
            found.append([[] for _ in row])
        found[-1][column].append(word)
        last = column
    return found


def drawn_rows(lines: list[RowLine], order: Order) -> list[Row] | None:
    """There are none unless wrapped cells were drawn whole, one row after another."""
    found = sweeps(merged(lines), order)
    if not any(map(_goes_back_up, found)):
        return None
    rows = found[:1]
    for sweep in found[1:]:
        if _top(sweep) < _top(rows[-1]) - 3:
            return None
        # The cells to its left may be merged down beside it.
        first = next(index for index, cell in enumerate(sweep) if cell)
        if any(word.baseline > _top(sweep) - 3 for cell in rows[-1][first:] for word in cell):
            rows[-1] = [above + below for above, below in zip(rows[-1], sweep, strict=True)]
        else:
            rows.append(sweep)
    return [row for sweep in rows for row in sweep_rows(row_lines(sweep))] if len(rows) > 1 else None


def _top(sweep: Row) -> float:
    return min(word.baseline for cell in sweep for word in cell)


def _goes_back_up(sweep: Row) -> bool:
    """Whether a cell begins above the end of the one before it, as it never does in drawing line by line."""
    cells = [cell for cell in sweep if cell]
    return any(one[-1].baseline - other[0].baseline > 0.8 * other[0].size for one, other in pairwise(cells))


def sweep_rows(lines: list[RowLine]) -> list[Row]:
    """A sweep is one row, but for any labels that stand alone above it."""
    if has_rows_of_values(lines):
        return split_rows(lines)
    alone = next((i for i, line in enumerate(lines) if any(line.cells[1:])), len(lines))
    if not alone:
        return [merged(lines)]
    labels = split_rows(lines[: alone + 1])
    rest = merged(lines[alone + 1 :]) or [[] for _ in lines[0].cells]
    return [*labels[:-1], [above + below for above, below in zip(labels[-1], rest, strict=True)]]
