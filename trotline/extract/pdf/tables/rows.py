"""Tells a new row from a cell's next line, where no rule does."""

import math
from itertools import pairwise
from typing import NamedTuple

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.tables.phrases import BULLETS, by_baseline, is_value

Row = list[list[Word]]
_UNFINISHED = frozenset(["and", "or", "of", "the", "for", "in", "to", "with", "by", "on", "&"])


class RowLine(NamedTuple):
    """A line of text, shared out among the columns."""

    cells: Row
    baseline: float
    size: float


def row_lines(row: Row) -> list[RowLine]:
    column_of = {word: index for index, cell in enumerate(row) for word in cell}
    lines = []
    for words in by_baseline(column_of):
        cells: Row = [[] for _ in row]
        for word in words:
            cells[column_of[word]].append(word)
        lines.append(RowLine(cells, words[0].baseline, max(word.size for word in words)))
    return lines


def merged(lines: list[RowLine]) -> Row:
    return [
        [word for cell in column for word in cell] for column in zip(*(n.cells for n in lines), strict=True)
    ]


def has_rows_of_values(lines: list[RowLine]) -> bool:
    """Numbers do not wrap, so numbers under numbers, each with its own label, are rows."""
    full = [line for line in lines if sum(map(bool, line.cells)) > 1]
    columns = [c for c in zip(*(line.cells for line in full), strict=True) if any(c)]
    stacked = sum(sum(map(is_value, column)) > 1 for column in columns)
    # Nor does text wrap after every word, in column after column.
    if len(full) > 3 and sum(all(len(cell) == 1 for cell in column) for column in columns) > 1:
        return True
    if len(full) < 2 or not stacked:
        return False
    if len(full) > 2:
        return any(sum(map(is_value, column)) > max(2, len(full) / 2) for column in columns) or (
            2 * stacked >= len(columns)
        )
    labels = columns[0]
    is_labelled = all(labels) and not _goes_on(labels[0], labels[1])
    # A number in brackets under another is its error or its share.
    is_bracketed = any(cell[0].text[0] in "([" for cell in full[1].cells if cell)
    return 2 * stacked >= len(columns) and (is_labelled or (stacked > 1 and not is_bracketed))


def split_rows(lines: list[RowLine]) -> list[Row]:
    columns = list(zip(*(line.cells for line in lines), strict=True))
    rights = [max((cell[-1].right for cell in column if cell), default=0) for column in columns]
    if sum(any(line.cells[1:]) for line in lines) < len(lines) / 3:
        rights[0] = math.inf  # In a blank form, the longest label does not show how wide its column is.
    steps = sorted(b.baseline - a.baseline for a, b in pairwise(lines))
    wide_step = steps[len(steps) * 4 // 5] if steps else 0
    groups = [[lines[0]]]
    latest = list(lines[0].cells)
    for index, (above, line) in enumerate(pairwise(lines), 2):
        step = line.baseline - above.baseline
        # A label's line belongs with the nearer of its neighbours.
        leans_down = index < len(lines) and lines[index].baseline - line.baseline < 0.75 * step
        if not leans_down and _continues(latest, line, step, wide_step, rights):
            groups[-1].append(line)
            latest = [new or old for new, old in zip(line.cells, latest, strict=True)]
        else:
            groups.append([line])
            latest = list(line.cells)
    return [merged(group) for group in groups]


def _goes_on(above: list[Word], below: list[Word]) -> bool:
    if not above:
        return False
    first, last = below[0].text, above[-1].text
    is_lower = first[0].islower() and (len(above) > 2 or not above[0].text[0].islower())
    return is_lower or first[0] == "(" or last in _UNFINISHED or (len(last) > 1 and last[-1] in ",-/")


def _continues(latest: Row, line: RowLine, step: float, wide_step: float, rights: list[float]) -> bool:
    """`latest` has the last line so far of each of the row's cells."""
    shared = [(old, new) for old, new in zip(latest, line.cells, strict=True) if old and new]
    # A cell's paragraphs and the items of its list may be set further apart than its lines.
    is_alone = not line.cells[0] and sum(map(bool, line.cells)) == 1
    is_paragraph = is_alone and any(old[-1].text[-1] == "." or new[0].text in BULLETS for old, new in shared)
    if step > (2.4 if is_paragraph else 1.75) * line.size or any(
        is_value(old) and is_value(new) for old, new in shared
    ):
        return False
    if step < 0.85 * line.size:
        return True
    label, old_label = line.cells[0], latest[0]
    if not label:
        # Under a label that serves several rows, each cell begins afresh.
        is_fresh = len(shared) > 1 and step > 0.95 * wide_step and not any(_goes_on(*pair) for pair in shared)
        return not (is_fresh or any(is_value(new) for _, new in shared))
    if not old_label:
        return not shared
    if label[0].bold != old_label[-1].bold or old_label[-1].text.endswith(":"):
        return False
    is_close = step < 0.8 * wide_step
    is_full = old_label[-1].right + label[0].right - label[0].left > rights[0]
    if len(shared) > 1:
        going_on = sum(_goes_on(old, new) for old, new in shared)
        is_lower = all(cell[0].text[0].islower() for cell in (label, old_label))
        return (going_on == len(shared) and not is_lower) or (is_close and going_on > 0 and is_full)
    if not any(latest[1:]):
        is_level = abs(label[0].left - old_label[0].left) < 1
        return _goes_on(old_label, label) or (is_full and len(old_label) > 2 and (is_close or is_level))
    return not any(line.cells[1:]) and (_goes_on(old_label, label) or (is_close and is_full))
