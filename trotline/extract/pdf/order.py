"""The order in which a page is read: down each column, with spanning lines between sets of columns."""

import re
from collections import Counter
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median

from trotline.extract.pdf.geometry import Box, PageContent, Table, Word
from trotline.extract.pdf.lines import (
    Line,
    in_logical_order,
    is_right_to_left,
    line_of,
    rows_of,
    split_at_gaps,
)
from trotline.extract.pdf.side_headings import with_side_headings

_DEEPEST = 8
_EDGES_TRIED = 8
_MOST_BULLETS = 120
_LETTERS = re.compile(r"[^\W\d]{2}")

_Row = list[Line]


def columns_of(words: list[Word], tables: list[Table], figures: list[Box]) -> list[list[Line]]:
    """Each column's lines from the top, with their words in logical order."""
    is_mirrored = is_right_to_left(words)
    rows = [
        sorted((line_of(part, is_mirrored) for part in split_at_gaps(row, 0.8)), key=attrgetter("left"))
        for row in rows_of(_with_drop_caps(words))
    ]
    for table in tables:
        left, top, right, _ = table.box
        rows.append([Line([], *((-right, -left) if is_mirrored else (left, right)), top + 5, 10, table)])
    rows.sort(key=lambda row: row[0].baseline)
    columns = [column for band in _bands(rows, figures, is_mirrored) for column in _cut(band, _DEEPEST)]
    return [_lines(column, is_mirrored) for column in columns if column]


def drawn_bullets(page: PageContent, words: list[Word]) -> list[Word]:
    """Browsers print a list's bullets as shapes."""
    dots = [
        box
        for box in page.rules + page.fills + page.drawings
        if 2 < box.right - box.left < 6 and abs(box.right - box.left - box.bottom + box.top) < 0.5
    ]
    bullets: dict[Word, Word] = {}
    for dot in dots if len(dots) <= _MOST_BULLETS else ():
        near = [
            word
            for word in words
            if word.top < dot.top and dot.bottom < word.bottom and word.right > dot.left - word.size
        ]
        first = min(near, key=attrgetter("left"), default=None)
        if first and 0 < first.left - dot.right < 1.5 * first.size:
            bullets[first] = Word("•", dot.left, first.left - 0.3 * first.size, first.baseline, first.size)
    return list(bullets.values())


def _with_drop_caps(words: list[Word]) -> list[Word]:
    """A large first letter belongs to the highest of the lines beside it."""
    caps = set()
    for cap, word in pairwise(words):
        is_cap = cap.size > 2 * word.size and len(cap.text) == 1 and cap.text.isupper()
        if is_cap and abs(word.left - cap.right) < word.size < cap.baseline - word.baseline < cap.size:
            word.text, word.left = cap.text + word.text, cap.left
            caps.add(cap)
    return [word for word in words if word not in caps]


def _bands(rows: list[_Row], figures: list[Box], is_mirrored: bool) -> list[list[_Row]]:
    """Columns begin again under a figure that spans most of the page, unless text runs past it."""
    left = min((row[0].left for row in rows), default=0)
    width = max((row[-1].right for row in rows), default=0) - left
    ends = []
    for box in figures:
        start = -box.right if is_mirrored else box.left
        is_wide = start < left + 0.35 * width and start + box.right - box.left > left + 0.62 * width
        beside = [row for row in rows if box.top < row[0].baseline < box.bottom] if is_wide else []
        if is_wide and sum(row[0].size for row in beside) < 0.3 * (box.bottom - box.top):
            ends.append(box.bottom + 4)
    return [list(band) for _, band in groupby(rows, lambda row: sum(row[0].baseline > end for end in ends))]


def _cut(rows: list[_Row], depth: int) -> list[list[_Row]]:
    edges = Counter(round(part.left) for row in rows for part in row)
    margin = min(edges, default=0) + 40
    tried = [edge for edge, count in edges.most_common() if count > 1 and edge > margin][:_EDGES_TRIED]
    found = [(edge, *run) for edge in sorted(tried) for run in _gutters(rows, edge - 2)] if depth else []
    if not found:
        return [rows]
    # Of gutters as long, the first: a later one may lie between a list's numbers and its items.
    longest = max(end - start for _, start, end in found)
    edge, start, end = next(gutter for gutter in found if gutter[2] - gutter[1] >= 0.9 * longest)
    sides = _sides(rows[start:end], edge - 2)
    middle = sides if _are_cards(*sides) else with_side_headings(*sides) or sides
    parts = [rows[:start], *middle, rows[end:]]
    return [column for part in parts for column in _cut(part, depth - 1)]


def _gutters(rows: list[_Row], x: float) -> list[tuple[int, int]]:
    """The ranges of rows that are parted into columns just before `x`."""
    is_crossed = [any(part.left < x < part.right + 0.3 * part.size for part in row) for row in rows]
    runs = []
    for crossed, run in groupby(range(len(rows)), is_crossed.__getitem__):
        indexes = list(run)
        start, end = indexes[0], indexes[-1] + 1
        if crossed or end - start < 2:
            continue
        if end < len(rows):
            # A short heading under the columns belongs to the spanning text after it.
            for at in range(end - 1, max(start, end - 3), -1):
                if rows[at][-1].left >= x:
                    break
                if rows[at][0].baseline - rows[at - 1][0].baseline > 1.7 * rows[at - 1][0].size:
                    end = at
        sides = _sides(rows[start:end], x)
        # Cards begin side by side, and a short line above them is their title.
        top = next((at for at in range(start, end) if rows[at][0].left < x <= rows[at][-1].left), None)
        if top is not None and _are_cards(*_sides(rows[top:end], x)):
            runs.append((top, end))
        elif _are_columns(*sides) or with_side_headings(*sides):
            runs.append((start, end))
    return runs


def _sides(rows: list[_Row], x: float) -> tuple[list[_Row], list[_Row]]:
    before = [side for row in rows if (side := [part for part in row if part.left < x])]
    after = [side for row in rows if (side := [part for part in row if part.left >= x])]
    return before, after


def _are_columns(before: list[_Row], after: list[_Row]) -> bool:
    """As against labels beside their values, terms beside their meanings, or code beside its comments."""
    if not before or not after:
        return False
    if before[0][0].baseline > after[-1][0].baseline + 5 and not after[-1][0].table:
        return False
    if _is_prose(before) and _is_prose(after):
        return True
    baselines = {round(row[0].baseline) for row in before}
    shared = sum(round(row[0].baseline) in baselines for row in after)
    fewest = min(len(before), len(after))
    if fewest >= 3 and shared < 0.4 * fewest and (_is_prose(before) or _is_prose(after)):
        return min(_width(before), _width(after)) > 5  # A sidebar, with a line spacing of its own.
    # An index has short lines, in columns of much the same length and width.
    is_even = fewest >= max(15, 0.6 * len(before), 0.6 * len(after))
    is_worded = all(
        sum(bool(_LETTERS.search(row[0].text)) for row in side) > 0.7 * len(side) for side in (before, after)
    )
    pitch = min(row[0].left for row in after) - min(row[0].left for row in before)
    reach = max(row[-1].right for row in after) - min(row[0].left for row in after)
    return is_even and is_worded and pitch > max(130, 0.45 * reach)


def _are_cards(before: list[_Row], after: list[_Row]) -> bool:
    """Short texts stand side by side, as on a slide, each under a title of its own."""
    one, other = before[0][0], after[0][0]
    if min(len(before), len(after)) < 2 or abs(one.baseline - other.baseline) > 2 or one.size != other.size:
        return False
    for side in (before, after):
        lines = [row[0] for row in side[:3]]
        if not all(_LETTERS.search(line.text) and not line.words[-1].monospace for line in lines[:2]):
            return False
        if all(abs(line.size - one.size) < 0.12 * one.size for line in lines):
            return False
    gap = min(row[0].left for row in after) - max(row[-1].right for row in before)
    baselines = [{round(row[0].baseline) for row in side} for side in (before, after)]
    is_tabular = baselines[0] == baselines[1] or len(baselines[0] & baselines[1]) > 3
    return gap > 2 * one.size and not is_tabular


def _width(rows: list[_Row]) -> float:
    """Of a usual line, in ems."""
    return median((row[-1].right - row[0].left) / row[0].size for row in rows)


def _is_prose(rows: list[_Row]) -> bool:
    if any(row[0].table for row in rows):
        return True
    if len(rows) < 2 or _width(rows) < 8:
        return False
    firsts = [row[0].words[0] for row in rows]
    if all(word.monospace for word in firsts) and len(rows) < 15:
        return False
    if 2 * sum(row[-1].words[-1].text.endswith(":") for row in rows) > len(rows):
        return False
    # Lines follow one another closely, and some begin in mid-sentence.
    steps = [(below.baseline - above.baseline) / below.size for above, below in pairwise(firsts)]
    runs_on = any(word.text[0].isalpha() and not word.text[0].isupper() for word in firsts[1:])
    return 2 * sum(step < 2.1 for step in steps) >= len(steps) and (runs_on or _width(rows) > 14)


def _lines(rows: list[_Row], is_mirrored: bool) -> list[Line]:
    """Joins each row's parts, and the raised and lowered words around it."""
    groups: list[list[Line]] = []
    main = None
    for row in rows:
        widest = max(row, key=lambda part: part.right - part.left)
        if main and not (main.table or widest.table) and _are_level(main, widest):
            groups[-1] += row
            main = max(main, widest, key=lambda part: (part.size, part.right - part.left))
        else:
            groups.append(list(row))
            main = widest
    lines = []
    for parts in groups:
        line = parts[0]
        if len(parts) > 1:
            words = sorted((word for part in parts for word in part.words), key=attrgetter("left"))
            line = line_of(words, is_mirrored)
        line.words = in_logical_order(line.words, is_mirrored)
        lines.append(line)
    return lines


def _are_level(one: Line, other: Line) -> bool:
    smaller, larger = sorted((one.size, other.size))
    return abs(one.baseline - other.baseline) < min(0.55 * larger, 0.9 * smaller)
