"""Finds blank forms that have no grid: headings over labels, or over empty ruled rows."""

from collections.abc import Iterator
from itertools import pairwise

from trotline.extract.pdf.geometry import Table
from trotline.extract.pdf.tables.aligned import aligned_table
from trotline.extract.pdf.tables.headers import has_data
from trotline.extract.pdf.tables.phrases import BULLETS, Line, is_leader
from trotline.extract.pdf.tables.regions import is_caption, is_divided
from trotline.extract.pdf.tables.rules import Rule, between
from trotline.extract.pdf.tables.sequence import Order

_MOST_ROWS = 60


def blank_forms(lines: list[Line], horizontal: list[Rule], order: Order) -> Iterator[Table]:
    end = 0
    for index, line in enumerate(lines):
        if index < end or not _is_header(line):
            continue
        rules = [r for r in horizontal if r.start < line.left + 2 and r.end > line.right - 2]
        start = index
        while start and _is_stacked(lines[start - 1], lines[start], line, rules):
            start -= 1
        below = lines[index + 1 : index + _MOST_ROWS]
        run = [*lines[start:index], line, *_rows_under(line, below, rules)]
        end = start + len(run)
        blanks = _blank_rows(run[-1], lines[end] if end < len(lines) else None, rules)
        if sum(len(each.phrases) == 1 for each in run) + len(blanks) < max(2, len(run) / 3):
            continue
        is_open = not between(rules, run[0].baseline - 3 * line.size, run[-1].baseline)
        is_closed = bool(between(rules, run[-1].baseline, run[-1].baseline + 2.5 * line.size))
        signs = [
            not is_open,
            not is_open and is_closed,
            all(word.bold for word in line.words),
            len(line.phrases) > 2,
            any(map(is_caption, lines[max(start - 2, 0) : end + 1])),
        ]
        if sum(signs) > 1 and (table := aligned_table(run, horizontal, order)):
            table.rows += [[[] for _ in table.columns] for _ in blanks]
            if blanks:
                table.box = table.box._replace(bottom=blanks[-1])
            if len(table.rows) > table.header_rows + 1:
                yield table


def _is_header(line: Line) -> bool:
    return (
        is_divided(line)
        and not (has_data(line) or is_caption(line))
        and not any(is_leader(word) for word in line.words)
        and 3 * sum(p.words[0].text.islower() for p in line.phrases) < len(line.phrases)
        and all(len(p.words) < 10 and p.words[-1].text[-1] not in ":,;" for p in line.phrases)
    )


def _is_stacked(above: Line, below: Line, header: Line, rules: list[Rule]) -> bool:
    """Whether it is the first line of a heading that wraps."""
    return (
        below.baseline - above.baseline < 1.55 * header.size
        and above.size == header.size
        and above.words[0].bold == header.words[0].bold
        and _keeps_to_columns(above, header)
        and not (is_caption(above) or between(rules, above.middle, below.middle))
    )


def _keeps_to_columns(line: Line, header: Line) -> bool:
    return not any(
        phrase.left < one.right and phrase.right > other.left
        for phrase in line.phrases
        for one, other in pairwise(header.phrases)
    )


def _rows_under(header: Line, lines: list[Line], rules: list[Rule]) -> list[Line]:
    """They end at a rule that closes them, or where their spacing or their type changes."""
    widest, crossed = 0.0, 0
    for index, (above, line) in enumerate(pairwise([header, *lines])):
        step = line.baseline - above.baseline
        if is_caption(line) or not _keeps_to_columns(line, header) or line.size > 1.1 * header.size:
            return lines[:index]
        if step > 5 * line.size or line.words[0].text in BULLETS:
            return lines[:index]
        crossed += (is_ruled := bool(between(rules, above.middle, line.middle)))
        is_boxed = bool(between(rules, line.middle, line.baseline + step))
        if index > 1 and not is_boxed and (is_ruled or step > max(1.2 * widest, 2 * line.size)):
            if not (is_ruled and crossed > 1 and step < 1.05 * widest and line.size == above.size):
                return lines[:index]
        widest = max(widest, step)
    return lines


def _blank_rows(last: Line, following: Line | None, rules: list[Rule]) -> list[float]:
    """Each is given by the place of its foot. They lie between evenly spaced rules."""
    ys = [r.position for r in between(rules, last.middle, following.middle if following else float("inf"))]
    if len(ys) < 3 or ys[0] - last.baseline > 2 * last.size or not 1 < (ys[1] - ys[0]) / last.size < 6:
        return []
    steps = [below - above for above, below in pairwise(ys)]
    count = next((i for i, step in enumerate(steps) if abs(step - steps[0]) > 2), len(steps))
    return ys[1 : count + 1] if count > 1 else []
