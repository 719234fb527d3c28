"""Makes a table of lines whose columns are shown by alignment, with whatever rules lie among them."""

from bisect import bisect
from itertools import groupby, pairwise

from trotline.extract.pdf.geometry import Box, Table
from trotline.extract.pdf.tables import columns
from trotline.extract.pdf.tables.headers import header_lines, header_rows
from trotline.extract.pdf.tables.phrases import Line, is_leader
from trotline.extract.pdf.tables.rows import Row, RowLine, has_rows_of_values, merged, split_rows
from trotline.extract.pdf.tables.rules import Rule, between
from trotline.extract.pdf.tables.sequence import Order, drawn_rows, sweep_rows, sweeps

MOST_COLUMNS = 60


def aligned_table(lines: list[Line], horizontal: list[Rule], order: Order) -> Table | None:
    """A line of dashes counts as a rule. Its words go at the end of the header, like a leader."""
    typed = [line for line in lines if all(map(is_leader, line.words))]
    if typed:
        lines = [line for line in lines if not all(map(is_leader, line.words))]
        horizontal = sorted(horizontal + [Rule(n.middle, p.left, p.right) for n in typed for p in n.phrases])
    if table := _table(lines, horizontal, order):
        table.rows[0][-1] += [word for line in typed for word in line.words]
    return table


def _table(lines: list[Line], horizontal: list[Rule], order: Order) -> Table | None:
    if not lines:
        return None
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    ruled = [
        index
        for index, (above, below) in enumerate(pairwise(lines), 1)
        if sum(
            max(0, min(rule.end, right) - max(rule.start, left))
            for rule in between(horizontal, above.middle, below.middle)
        )
        > 0.85 * (right - left)
    ]
    header = header_lines(lines, ruled, order)
    cuts = max(columns.boundaries(lines), columns.boundaries(lines[max(0, header - 1) :]), key=len)
    if not 0 < len(cuts) < MOST_COLUMNS:
        return None
    lines = [
        Line([part for p in line.phrases for part in columns.parted(p, cuts)], line.baseline, line.size)
        for line in lines
    ]
    usual = columns.extents(lines[header:] or lines, cuts)
    rows = header_rows(lines[:header], cuts, usual, horizontal)
    depth = len(rows)
    shared = [RowLine(columns.cells_of(line, cuts, usual), line.baseline, line.size) for line in lines]
    bands = [shared[a:b] for a, b in pairwise([header, *(i for i in ruled if i > header), len(lines)])]
    rows += _body([band for band in bands if band], horizontal, order)
    box = Box(left, min(w.top for w in lines[0].words), right, max(w.bottom for w in lines[-1].words))
    return Table(box, rows, [left, *cuts], depth or 1)


def _body(bands: list[list[RowLine]], horizontal: list[Rule], order: Order) -> list[Row]:
    """A band is the lines between two rules."""
    each_is_ruled = (
        len(bands) > 2 and sum(sum(bool(n.cells[0]) for n in band) > 2 for band in bands) < len(bands) / 3
    )
    rows = []
    for band in bands:
        if drawn := drawn_rows(band, order):
            rows += drawn
        elif grouped := _under_one_label(band, horizontal):
            rows += grouped
        elif each_is_ruled and not has_rows_of_values(band):
            rows.append(merged(band))
        elif len(bands) > 1 and len(sweeps(merged(band), order)) == 1:
            rows += sweep_rows(band)
        else:
            rows += split_rows(band)
    return rows


def _under_one_label(band: list[RowLine], horizontal: list[Rule]) -> list[Row] | None:
    """Rules that stop short of the first column part the rows that its label serves."""
    labels = [line for line in band if line.cells[0]]
    others = [word for line in band for cell in line.cells[1:] for word in cell]
    if not (labels and others) or any(b.baseline - a.baseline > 1.5 * b.size for a, b in pairwise(labels)):
        return None
    left, right = min(word.left for word in others), max(word.right for word in others)
    inner = between(horizontal, min(word.baseline for word in others), max(word.top for word in others))
    ys = [rule.position for rule in inner if rule.start < left + 2 and rule.end > right - 2]
    if not ys or has_rows_of_values(labels):
        return None
    parts = [list(part) for _, part in groupby(band, lambda line: bisect(ys, line.baseline))]
    if any(map(has_rows_of_values, parts)):
        return None
    rows: list[Row] = [[[], *row[1:]] for row in map(merged, parts) if any(row[1:])]
    rows[0][0] = merged(labels)[0]
    return rows
