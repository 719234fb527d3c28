"""Finds the runs of lines that may be a table with no grid."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from trotline.extract.pdf.tables.phrases import CAPTION, MARKER, Line, Phrase, is_leader, text_of
from trotline.extract.pdf.tables.rules import Rule

_MOST_SINGLE_LINES = 5
_NUMBERING = re.compile(r"[\d.]{1,9}")


def stacks(horizontal: list[Rule]) -> list[list[Rule]]:
    """Rules of one length, one above another, widest first."""
    found: list[list[Rule]] = []
    for rule in horizontal:
        if rule.end - rule.start > 80:
            for stack in found[-30:]:
                if abs(stack[0].start - rule.start) < 8 and abs(stack[0].end - rule.end) < 8:
                    stack.append(rule)
                    break
            else:
                found.append([rule])
    return sorted((stack for stack in found if len(stack) > 1), key=lambda s: s[0].start - s[0].end)


def is_divided(line: Line) -> bool:
    """Whether it has several phrases, and is more than an item of a list or a numbered heading."""
    phrases = line.phrases
    if len(phrases) != 2:
        return len(phrases) > 2
    first, second = phrases
    is_heading = (
        _NUMBERING.fullmatch(first.text)
        and first.words[0].bold
        and second.words[0].bold
        and second.left - first.right < 1.5 * line.size
    )
    return not (is_heading or MARKER.fullmatch(first.text))


def is_caption(line: Line) -> bool:
    return CAPTION.match(text_of(line.phrases[0].words[:3])) is not None


def ruled_runs(bands: list[list[Line]], stack: list[Rule]) -> Iterator[list[Line]]:
    """`bands` are the lines above the stack, between each of its rules and the next, and below it."""
    width = stack[0].end - stack[0].start
    heights = [0, *(below.position - above.position for above, below in pairwise(stack)), 0]
    tabular = [_is_tabular(band, width, height) for band, height in zip(bands, heights, strict=True)]
    tabular[0] = tabular[-1] = False
    for is_tabular, group in groupby(range(len(bands)), tabular.__getitem__):
        indexes = list(group)
        lines = [line for index in indexes for line in bands[index]]
        if is_tabular and any(map(is_divided, lines)):
            # The header may have no rule above it, and the last rows none below.
            above = _adjoining(bands[indexes[0] - 1][::-1], lines[0], may_skip=False)
            below = _adjoining(bands[indexes[-1] + 1], lines[-1], may_skip=len(indexes) != 2)
            yield _trimmed([*above[::-1], *lines, *below], keep_ends=not below)


def _adjoining(lines: list[Line], edge: Line, *, may_skip: bool) -> list[Line]:
    """The rows that go on from a table's edge, perhaps after a section's title."""
    count = 0
    for index, (nearer, line) in enumerate(pairwise([edge, *lines]), 1):
        is_header = line.words[-1].bold and len(line.phrases) == len(edge.phrases) > 2
        if abs(line.baseline - nearer.baseline) > (4 if is_header else 2.8) * line.size or is_caption(line):
            break
        if line.size > 1.25 * edge.size:
            break
        if is_divided(line) and not (len(edge.phrases) > 1 and _breaks(line, edge)):
            count = index
        elif line.phrases[-1].is_prose or index > count + 2 or not (count or may_skip):
            break
    return lines[:count]


def reach(stack: list[Rule], horizontal: list[Rule]) -> tuple[float, float]:
    """How far above and below a stack its table may go: not past another table's rule."""
    (top, left, right), bottom = stack[0], stack[-1].position
    others = [
        r.position
        for r in horizontal
        if min(r.end, right) - max(r.start, left) > 0.5 * (right - left) and r.start < left + 10
    ]
    return max([top - 60, *(y for y in others if y < top - 25)]), min(
        (y for y in others if y > bottom + 25), default=math.inf
    )


def _is_tabular(band: list[Line], width: float, height: float) -> bool:
    if not band:
        return height < 24
    if any(map(is_caption, band)):
        return False
    left = min(line.left for line in band)
    prose = sum(
        not is_divided(line) and line.right - line.left > 0.7 * width and line.left < left + 0.1 * width
        for line in band
    )
    divided = sum(map(is_divided, band))
    if not divided:
        return not prose and height < (1.6 + 1.2 * len(band)) * band[0].size and len(band) < 3
    return prose <= divided / 8 and all(b.baseline - a.baseline < 5 * b.size for a, b in pairwise(band))


def _trimmed(lines: list[Line], keep_ends: bool = False) -> list[Line]:
    divided = [index for index, line in enumerate(lines) if is_divided(line)]
    first, last = divided[0], divided[-1]
    second = min(lines[index].phrases[1].left for index in divided)
    # A heading over later columns goes with the table, and so does the rest of a cell that wraps.
    while (
        first
        and lines[first - 1].left > second - 2 * lines[first].size
        and _is_near(*lines[first - 1 : first + 1])
    ):
        first -= 1
    while last + 1 < len(lines) and _is_near(lines[last], below := lines[last + 1]):
        is_label = below.right < second and (keep_ends or below.words[0].text[0].islower())
        if not (is_label or below.left > second - below.size):
            break
        last += 1
    return lines[first : last + 1]


def _is_near(above: Line, below: Line) -> bool:
    return below.baseline - above.baseline < 1.9 * below.size


def unruled_runs(lines: list[Line]) -> Iterator[list[Line]]:
    run: list[Line] = []
    divided: list[Line] = []
    singles = 0
    for line in lines:
        is_row, is_title = is_divided(line), is_caption(line)
        singles = 0 if is_row else singles + 1
        ends = is_title or bool(run and line.baseline - run[-1].baseline > 3.3 * min(line.size, run[-1].size))
        if divided and not ends:
            ends = _breaks(line, divided[-1]) or singles > _MOST_SINGLE_LINES
        if ends:
            if len(divided) > 1:
                yield _trimmed(run)
            run, divided = [], []
        if not is_title:
            run.append(line)
            divided += [line] * is_row
    if len(divided) > 1:
        yield _trimmed(run)


def _breaks(line: Line, row: Line) -> bool:
    """Whether text from the left runs over the row's columns."""
    first, second = line.phrases[0 if is_divided(line) else -1], row.phrases[1]
    reach = min(second.right, second.left + 4 * row.size)
    if is_leader(first.words[0]):
        return False
    return first.left < row.phrases[0].right and first.right > reach and len(first.words) > 3


def page_columns(lines: list[Line], depth: int = 2) -> Iterator[list[Line]]:
    """Parts lines where a column of prose runs beside something else."""
    gutter = _gutter(lines) if depth and lines else None
    if gutter is None:
        yield lines
        return
    rest: list[Line] = []
    for is_crossed, group in groupby(lines, lambda n: any(p.left < gutter < p.right for p in n.phrases)):
        run = list(group)
        left = _side(run, [[p for p in line.phrases if p.left < gutter] for line in run])
        right = _side(run, [[p for p in line.phrases if p.left >= gutter] for line in run])
        if not is_crossed and (_is_beside(left, right, -1) or _is_beside(right, left, 0)):
            yield rest
            rest = []
            yield from page_columns(left, depth - 1)
            yield from page_columns(right, depth - 1)
        else:
            rest += run
    yield rest


def _side(lines: list[Line], parts: list[list[Phrase]]) -> list[Line]:
    return [Line(p, p[0].words[0].baseline, line.size) for line, p in zip(lines, parts, strict=True) if p]


def _is_beside(prose: list[Line], other: list[Line], nearest: int) -> bool:
    phrases = [line.phrases[nearest] for line in prose]
    full = [phrase for phrase in phrases if phrase.is_prose]
    running = sum(phrase.words[0].text[0].islower() for phrase in full)
    return len(full) > 3 and running > len(full) / 3 and len(other) > 0.4 * len(full)


def _gutter(lines: list[Line]) -> float | None:
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    width = right - left
    starts: dict[int, list[Phrase]] = defaultdict(list)
    for line in lines:
        for phrase in line.phrases:
            if 0.25 * width < phrase.right - phrase.left < 0.53 * width and phrase.is_prose:
                starts[round(phrase.left / 3)].append(phrase)
    column = max(starts.values(), key=len, default=[])
    if len(column) < 4:
        return None
    if column[0].left > left + 0.25 * width:
        return column[0].left - 5
    return sorted(phrase.right for phrase in column)[len(column) * 9 // 10] + 5
