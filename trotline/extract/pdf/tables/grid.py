"""Makes a table of the words within rules that run both ways."""

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import pairwise, takewhile

from trotline.extract.pdf.geometry import Box, Table, Word
from trotline.extract.pdf.tables.aligned import MOST_COLUMNS, aligned_table
from trotline.extract.pdf.tables.columns import boundaries
from trotline.extract.pdf.tables.headers import has_data
from trotline.extract.pdf.tables.phrases import CAPTION, by_baseline, is_value, lines_of, text_of
from trotline.extract.pdf.tables.regions import is_divided
from trotline.extract.pdf.tables.rows import Row, RowLine, has_rows_of_values, merged, row_lines, split_rows
from trotline.extract.pdf.tables.rules import Groups, Rule, Rules, crosses
from trotline.extract.pdf.tables.sequence import Order, drawn_rows, sweeps

_NARROWEST = 5.0


def grid_table(rules: Rules, words: list[Word], order: Order) -> Table | None:
    box = rules.box
    xs, ys = _edges(rules.vertical, box.left, box.right), _edges(rules.horizontal, box.top, box.bottom)
    if not 1 < len(xs) <= MOST_COLUMNS or len(ys) < 2:
        return None
    rows = _cells(rules, words, xs, ys)
    if len(xs) == 2:
        return Table(box, rows, xs[:1]) if _is_one_column(rows) else None
    first, last = 0, len(rows)
    while first < last and _is_remark(rows[first], rules, xs, ys[first : first + 2]):
        first += 1
    while first < last and _is_remark(rows[last - 1], rules, xs, ys[last - 1 : last + 1]):
        last -= 1
    blanks = list(takewhile(lambda n: not any(rows[n]) and ys[n + 1] - ys[n] > 9, range(last, len(rows))))
    rows = [row for row in rows[first:last] if any(row)]
    used = [index for index, column in enumerate(zip(*rows, strict=True)) if any(column)]
    if is_lattice(rules) and used:
        # What is left blank is most of a form, though elsewhere it is only spacing.
        if used == [0]:
            used += [index for index in range(1, len(xs) - 1) if xs[index + 1] - xs[index] > 15]
        if len(blanks) >= len(rows) - 1:
            rows += [[[] for _ in xs[1:]] for _ in blanks]
            last += len(blanks)
    if len(used) < 2:
        return None
    rows = [[row[index] for index in used] for row in rows]
    if _has_unruled_columns(rows):
        lines = lines_of([word for row in rows for cell in row for word in cell], rules.vertical)
        if (table := aligned_table(lines, rules.horizontal, order)) and len(table.columns) > len(used):
            return table
    rows = _with_unruled_rows(rows, order)
    return Table(
        Box(box.left, ys[first], box.right, ys[last]), rows, [xs[i] for i in used], _header_rows(rows)
    )


def is_lattice(rules: Rules) -> bool:
    """Its rules run from side to side, unlike a chart's bars or the boxes and arrows of a diagram."""
    left, top, right, bottom = rules.box
    return all(
        sum(rule.end - rule.start for rule in some) > 0.75 * length * len({rule.position for rule in some})
        for some, length in ((rules.horizontal, right - left), (rules.vertical, bottom - top))
    )


def _is_one_column(rows: list[Row]) -> bool:
    """A frame around a title and its paragraphs has fewer parts, and longer ones."""
    cells = [cell for (cell,) in rows]
    if len(cells) < 4 or not all(cells) or any(len(cell) > 40 or cell[0].monospace for cell in cells):
        return False
    lines = [line for cell in cells for line in lines_of(cell, [])]
    return len(lines) < 2.5 * len(cells) and not any(map(is_divided, lines)) and not is_value(cells[0])


def _edges(rules: list[Rule], low: float, high: float) -> list[float]:
    edges = [low]
    for position in [*(rule.position for rule in rules), high]:
        if position - edges[-1] > _NARROWEST:
            edges.append(position)
    return edges


def _is_ruled(rules: list[Rule], position: float, sides: tuple[float, float] | list[float]) -> bool:
    return crosses(rules, position - 0.1, position + _NARROWEST + 0.1, (sides[0] + sides[1]) / 2)


def _slot(edges: list[float], at: float) -> int:
    return bisect_right(edges, at, 1, len(edges) - 1) - 1


def _cells(rules: Rules, words: list[Word], xs: list[float], ys: list[float]) -> list[Row]:
    width, height = len(xs) - 1, len(ys) - 1
    slots: dict[int, list[Word]] = defaultdict(list)
    for word in words:
        x, y = word.middle
        slots[_slot(ys, y) * width + _slot(xs, x)].append(word)
    groups = Groups(width * height)
    starts = []
    for row in range(height):
        start = row * width
        for column in range(1, width + 1):
            if column == width or _is_ruled(rules.vertical, xs[column], ys[row : row + 2]):
                end = row * width + column
                inner = xs[start % width + 1 : column]
                held = [word for slot in range(start, end) for word in slots[slot]] if inner else []
                cuts = _unruled_cuts(held, inner)
                for slot, x in enumerate(inner, start + 1):
                    if x not in cuts:
                        groups.join(slot - 1, slot)
                start = end
        starts.append([groups.find(row * width + column) % width for column in range(width)])
    for column in range(width):
        open_rows = [0]
        for row in range(1, height + 1):
            if (
                row < height
                and starts[row][column] == starts[row - 1][column]
                and not _is_ruled(rules.horizontal, ys[row], xs[column : column + 2])
            ):
                open_rows.append(row)
                continue
            if len(open_rows) > 1 and not _are_own_cells([slots[r * width + column] for r in open_rows]):
                for other in open_rows:
                    groups.join(open_rows[0] * width + column, other * width + column)
            open_rows = [row]
    rows: list[Row] = [[[] for _ in range(width)] for _ in range(height)]
    for slot, held in slots.items():
        row, column = divmod(groups.find(slot), width)
        rows[row][column] += held
    return [[_in_order(cell) for cell in row] for row in rows]


def _in_order(cell: list[Word]) -> list[Word]:
    if len(cell) > 1 and all(word.upright for word in cell):
        return [word for line in by_baseline(cell) for word in line]
    return cell


def _unruled_cuts(words: list[Word], edges: list[float]) -> list[float]:
    """The column edges that text keeps to, in a row where they are not drawn."""
    phrases = [phrase for line in lines_of(words, []) for phrase in line.phrases]
    free = [x for x in edges if not any(p.left + 1 < x < p.right - 1 for p in phrases)]
    return free if len({bisect_right(free, (p.left + p.right) / 2) for p in phrases}) > 1 else []


def _are_own_cells(cells: list[list[Word]]) -> bool:
    """Whether a column that lacks its rules still has an entry for each row, and not one that wraps."""
    filled = [cell for cell in cells if cell]
    if len(filled) > 1 and all(map(is_value, filled)):
        return True
    return len(filled) > max(2, 0.7 * len(cells)) and not any(cell[0].text[0].islower() for cell in filled)


def _is_remark(row: Row, rules: Rules, xs: list[float], sides: list[float]) -> bool:
    """A caption or a note inside the frame."""
    filled = [cell for cell in row if cell]
    if not filled:
        return True
    if any(_is_ruled(rules.vertical, x, sides) for x in xs[1:-1]):
        return False
    return bool(CAPTION.match(text_of(filled[0]))) or (len(filled) == 1 and len(filled[0]) > 12)


def _has_unruled_columns(rows: list[Row]) -> bool:
    """Whether a gap runs down through one of the grid's columns."""
    for column in zip(*rows, strict=True):
        cells = [lines_of(cell, []) for cell in column if cell]
        lines = [line for cell in cells for line in cell]
        divided = list(filter(is_divided, lines))
        if len(divided) <= max(2, len(lines) / 2):
            continue
        # One heading over a fully ruled column of "12  (3%)" means one column.
        is_one = len(cells) > 0.7 * len(lines) and not any(
            is_divided(line) for line in lines[:3] if not has_data(line)
        )
        if is_one and sum(line.phrases[-1].text[0] in "([±" for line in divided) > len(divided) / 2:
            continue
        if sum(map(has_data, divided)) > len(divided) / 2 or any(
            sum(p.left < x < p.right for line in lines for p in line.phrases) <= len(lines) / 10
            for x in boundaries(divided)
        ):
            return True
    return False


def _with_unruled_rows(rows: list[Row], order: Order) -> list[Row]:
    result = []
    for index, row in enumerate(rows):
        lines = row_lines(row)
        is_header = index == 0 and len(rows) > 1
        # With a rule only under the header, the body is many rows even if it holds no numbers.
        if len(rows) <= 3 and (drawn := drawn_rows(lines, order)):
            result += drawn
        elif len(rows) <= 3 and not is_header and _is_body(lines, order, is_all=len(rows) == 2):
            result += split_rows(lines)
        else:
            is_data = not (is_header and len(lines) < 5) and has_rows_of_values(lines)
            result += split_rows(lines) if is_data else [row]
    return result


def _is_body(lines: list[RowLine], order: Order, *, is_all: bool) -> bool:
    """`is_all` is for the only lines under a header, which may be the labels of a blank form."""
    if is_all and 3 * max(1, sum(any(line.cells[1:]) for line in lines)) <= len(lines):
        return True
    paired = sum(all(line.cells[:2]) for line in lines)
    initials = Counter(line.cells[0][0].text[0].islower() for line in lines if line.cells[0])
    if paired < 4 or initials[False] <= 3 * initials[True]:
        return False
    # Lists in neighbouring cells make rows only if their lines pair off.
    return paired > 0.8 * len(lines) or len(sweeps(merged(lines), order)) > 1


def _header_rows(rows: list[Row]) -> int:
    """A heading over several columns leaves gaps, which the row below fills."""
    count = 1
    while count < min(3, len(rows) - 1):
        above, below = rows[count - 1], rows[count]
        is_spanning = any(
            a and not b and c and d for (a, b), (c, d) in zip(pairwise(above), pairwise(below), strict=True)
        )
        if not is_spanning or (below[0] and above[0]):
            break
        count += 1
    return count
