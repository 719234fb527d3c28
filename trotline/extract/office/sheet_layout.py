"""Finds the tables of a sheet, and the titles and notes around them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from msgspec.structs import replace

from trotline.document.blocks import Block, Cell, Paragraph, Row, Table
from trotline.document.tables import NUMBER, PERIOD, as_cell, stacked, table_of
from trotline.document.text import joined

Grid = dict[int, dict[int, Cell]]
"""The cells that show something, by row and column."""
Merges = dict[tuple[int, int], tuple[int, int]]
"""From a merged cell's first row and column to its last."""

_NOTE = re.compile(r"(?:sources?|notes?)\b|[*†]|[(\[]\w[)\]]|.{50}", re.I)
_MOST_FILLED = 200_000
_MOST_PLACES = 5_000_000
_SAMPLE_ROWS = 50
_MOST_LINES = 1000
"""More lines than this are data, which is searched far more quickly as a table."""


def sheet_blocks(grid: Grid, merges: Merges, hidden_rows: set[int], hidden_columns: set[int]) -> list[Block]:
    _repeat_down(grid, merges)
    blocks: list[Block] = []
    for is_table, rows in _sections(grid, merges, hidden_rows):
        if not is_table:
            blocks += _lines(grid, rows)
            continue
        parts = _side_by_side({row: grid[row] for row in rows}, hidden_columns)
        for part in parts:
            start = _titles(part, list(part), merges) if len(parts) > 1 else 0
            blocks += _lines(part, list(part)[:start])
            blocks += _table(part, list(part)[start:])
    return blocks


def _repeat_down(grid: Grid, merges: Merges) -> None:
    """A cell that spans rows belongs to each of them."""
    rows, left = sorted(grid), _MOST_FILLED
    for (top, column), (bottom, right) in merges.items():
        if cell := grid.get(top, {}).get(column):
            grid[top][column] = replace(cell, across=right - column + 1, down=bottom - top + 1)
            covered = replace(cell, is_covered=True)
            for row in rows[bisect_right(rows, top) : bisect_right(rows, bottom)]:
                if (left := left - 1 - len(cell.words) // 20) < 0:
                    return
                grid[row].setdefault(column, covered)


def _bands(grid: Grid, hidden_rows: set[int]) -> Iterator[list[int]]:
    """Runs of rows with no empty one between them."""
    band: list[int] = []
    for row in sorted(grid):
        if band and row > band[-1] + 1 and not hidden_rows.issuperset(range(band[-1] + 1, row)):
            yield band
            band = []
        band.append(row)
    if band:
        yield band


def _sections(grid: Grid, merges: Merges, hidden_rows: set[int]) -> Iterator[tuple[bool, list[int]]]:
    """Tables and text in turn. Empty rows also space out one table, so only a new header starts another."""
    current: list[int] = []
    columns: set[int] = set()
    loose: list[int] = []
    for band in _bands(grid, hidden_rows):
        start = _titles(grid, band, merges)
        loose += band[:start]
        if not (rows := band[start:]):
            is_figure = all(_is_number(cell) for row in loose[-1:] for cell in grid[row].values())
            if len(loose) == 1 and is_figure and columns.issuperset(grid[loose[0]]):
                current.append(loose.pop())
            continue
        used = set[int]().union(*(grid[row] for row in rows))
        if current and used <= columns and _continues(grid, current, rows):
            current += loose + rows
        else:
            yield from _with_notes(grid, current, merges)
            yield False, loose
            current, columns = rows, used
        loose = []
    yield from _with_notes(grid, current, merges)
    yield False, loose


def _continues(grid: Grid, current: list[int], rows: list[int]) -> bool:
    if len(current) == 1 or not _is_header(grid[rows[0]]):
        return True
    above = grid[current[-1]]
    is_alike = all(
        _is_number(cell) == _is_number(above.get(at, Cell())) for at, cell in grid[rows[0]].items()
    )
    return len(rows) == 1 and is_alike


def _is_number(cell: Cell) -> bool:
    return bool(NUMBER.fullmatch(cell.words))


def _is_header(cells: dict[int, Cell]) -> bool:
    numbers = [cell.words for cell in cells.values() if _is_number(cell)]
    return not numbers or (len(numbers) > 1 and all(map(PERIOD.fullmatch, numbers)))


def _titles(grid: Grid, rows: list[int], merges: Merges) -> int:
    """How many of the first rows are lines of text."""
    count = next((index for index, row in enumerate(rows) if len(grid[row]) > 1), len(rows))
    if 0 < count < len(rows):
        above, below = rows[count - 1], grid[rows[count]]
        (column,) = grid[above]
        if column > min(below) and ((above, column) in merges or not _is_header(below)):
            return count - 1  # it heads some of the columns
    return count


def _with_notes(grid: Grid, rows: list[int], merges: Merges) -> Iterator[tuple[bool, list[int]]]:
    end = len(rows)
    for index in range(len(rows) - 1, 0, -1):
        (column, cell), *others = grid[rows[index]].items()
        if others or column > min(grid[rows[0]]):
            break
        if _NOTE.match(cell.words) or (rows[index], column) in merges:
            end = index
    if rows:
        yield True, rows[:end]
        yield False, rows[end:]


def _side_by_side(grid: Grid, hidden_columns: set[int]) -> list[Grid]:
    """Empty columns also space out one table, so each part must be able to stand alone."""
    columns = sorted(set[int]().union(*grid.values()))
    starts = [0]
    gaps = [
        index
        for index, (left, right) in enumerate(pairwise(columns), 1)
        if not hidden_columns.issuperset(range(left + 1, right))
    ]
    for index, end in pairwise([*gaps[:20], len(columns)]):
        if _are_apart(grid, columns[starts[-1] : index], columns[index:end]):
            starts.append(index)
    if len(starts) == 1:
        return [grid]
    firsts = [columns[index] for index in starts]
    parts: list[Grid] = [{} for _ in starts]
    for row, cells in grid.items():
        for column, cell in cells.items():
            parts[bisect_right(firsts, column) - 1].setdefault(row, {})[column] = cell
    return parts


def _are_apart(grid: Grid, left: list[int], right: list[int]) -> bool:
    """Whether these columns are two tables. When in doubt they are one, so that no value loses its label."""
    if len(left) < 2 or len(right) < 2:
        return False
    firsts, lasts, labels = (_top_of(grid, column) for column in (left[0], left[-1], right[0]))
    if firsts[0].words == labels[0].words and not _is_number(labels[0]) and labels[1:]:
        return True  # Each begins with the same heading.
    if not labels[1:] or any(map(_is_number, labels[1:])):
        return False
    lefts, rights = (
        {row: count for row, cells in grid.items() if (count := len(cells.keys() & side))}
        for side in (left, right)
    )
    # A column of units or remarks has gaps or repeats, and a column of labels has neither.
    if not all(right[0] in grid[row] for row in islice(rights, 1, _SAMPLE_ROWS)):
        return False
    are_distinct = len({cell.words for cell in labels}) == len(labels)
    if _overhang(rights, lefts) > 1:
        return True
    if 2 * sum(map(_is_number, lasts[1:])) >= len(lasts[1:]) > 0:  # The left has values of its own.
        return are_distinct or _overhang(lefts, rights) > 1
    # The last labels of a form may lack their values, but not so many of them.
    return are_distinct and _overhang(lefts, rights) > max(1, len(rights) // 3)


def _overhang(widths: dict[int, int], other: dict[int, int]) -> int:
    """How many rows of one side have several cells, and lie above or below all of the other side."""
    top, bottom = min(other), max(other)
    return sum(count > 1 and not top <= row <= bottom for row, count in widths.items())


def _top_of(grid: Grid, column: int) -> list[Cell]:
    return list(islice((cells[column] for cells in grid.values() if column in cells), _SAMPLE_ROWS))


def _lines(grid: Grid, rows: list[int]) -> list[Block]:
    lines = [[cell for _, cell in sorted(grid[row].items())] for row in rows]
    if len(lines) <= _MOST_LINES:
        return [Paragraph(joined(cells, " | ")) for cells in lines]
    column = (_row(cells) if len(cells) == 1 else (as_cell(joined(cells, "; ")),) for cells in lines)
    return [Table(("",), tuple(column))]


def _row(cells: Iterable[Cell | None]) -> Row:
    """A cell that has only words becomes a string, which takes less memory."""
    return tuple(["" if not c else c.words if c.value is None and c == Cell(c.words) else c for c in cells])


def _table(grid: Grid, rows: list[int]) -> list[Block]:
    columns = sorted(set[int]().union(*(grid[row] for row in rows)))
    places = len(rows) * len(columns)
    if len(rows) < 2 or (places > _MOST_PLACES and places > 20 * sum(len(grid[row]) for row in rows)):
        return _lines(grid, rows)
    levels = [_spread(grid[rows[0]], columns)]
    for above, below in pairwise(rows[:-1][:4]):
        if not _names_columns(grid[above], grid[below]):
            break
        levels.append(_spread(grid[below], columns))
    lines = [_row(map(grid[row].get, columns)) for row in rows]
    if len(levels[0]) == len(grid[rows[0]]) and not levels[1:]:
        return [table_of(lines)]
    header = tuple(stacked(level[at] for level in levels if at in level) for at in columns)
    return [Table(header, tuple(lines[len(levels) :]))]


def _spread(cells: dict[int, Cell], columns: list[int]) -> dict[int, Cell]:
    """A merged header heads each column that it covers."""
    return {
        at: cell
        for column, cell in cells.items()
        for at in columns[bisect_left(columns, column) : bisect_left(columns, column + cell.across)]
    }


def _names_columns(above: dict[int, Cell], below: dict[int, Cell]) -> bool:
    """The lower row names the columns of the upper one's groups. When in doubt, it is data."""
    groups = [range(column, column + cell.across) for column, cell in above.items() if cell.across > 1]
    single = [column for column, cell in above.items() if cell.across == 1]
    is_parted = any(sum(at in group for at in below) > 1 for group in groups)
    # A column that has its whole name above would have data below it.
    has_data = any(column in below and not below[column].is_covered for column in single)
    return is_parted and not has_data and _is_header(below)
