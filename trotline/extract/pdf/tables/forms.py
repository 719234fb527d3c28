"""Finds blank forms that have no grid: headings over labels, or over empty ruled rows."""

import math
from collections.abc import Iterator
from itertools import pairwise

from trotline.extract.pdf.tables.columns import boundaries
from trotline.extract.pdf.tables.headers import has_data
from trotline.extract.pdf.tables.phrases import BULLETS, Line, is_leader
from trotline.extract.pdf.tables.regions import is_caption, is_divided
from trotline.extract.pdf.tables.rules import Rule, between

_MOST_ROWS = 60


def form_runs(lines: list[Line], horizontal: list[Rule]) -> Iterator[tuple[list[Line], list[float]]]:
    """The lines of each likely form, and the foot of each empty row below them."""
    end = 0
    for index, line in enumerate(lines):
        if index < end or not _is_header(line):
            continue
        rules = [rule for rule in horizontal if rule.start < line.left + 2 and rule.end > line.right - 2]
        start, first = index, index + 1
        while start and _is_stacked(lines[start - 1], lines[start], line, rules):
            start -= 1
        while first < len(lines) and _is_stacked(lines[first - 1], lines[first], line, rules):
            if not line.words[0].bold and lines[first].right < line.phrases[1].left:
                break
            first += 1
        body = _rows_under(lines[first - 1], line, lines[first : first + _MOST_ROWS], rules)
        end = first + len(body)
        blanks = _blank_rows(lines[end - 1], lines[end].middle if end < len(lines) else math.inf, rules)
        few = max(1, (len(boundaries(lines[start:first])) + 1) / 2)
        if sum(len(each.phrases) <= few for each in body) + len(blanks) < max(2, len(body) / 2):
            continue
        top, bottom = lines[start].baseline, lines[end - 1].baseline
        is_ruled = bool(between(rules, top - 3 * line.size, bottom))
        is_closed = bool(between(rules, bottom, bottom + 2.5 * line.size))
        is_captioned = any(map(is_caption, lines[max(start - 2, 0) : end + 1]))
        signs = is_ruled + (is_ruled and is_closed) + is_captioned + _is_bold(line) + (len(line.phrases) > 2)
        if signs > 1:
            yield lines[start:end], blanks


def _is_bold(line: Line) -> bool:
    return all(word.bold for word in line.words)


def _is_header(line: Line) -> bool:
    """A line of justified prose has wide gaps too, but small letters after them."""
    return (
        is_divided(line)
        and all(len(p.words) < 10 and p.words[-1].text[-1] not in ":,;" for p in line.phrases)
        and (_is_bold(line) or 3 * sum(p.words[0].text.islower() for p in line.phrases) < len(line.phrases))
        and 2 * sum(max(len(w.text) for w in p.words) > 2 for p in line.phrases) >= len(line.phrases)
        and not (has_data(line) or is_caption(line) or any(map(is_leader, line.words)))
        and all(word.text != "|" for word in line.words)
    )


def _is_stacked(above: Line, below: Line, header: Line, rules: list[Rule]) -> bool:
    """Whether both are lines of headings that wrap."""
    return (
        below.baseline - above.baseline < 1.55 * header.size
        and (above.size, _is_bold(above)) == (below.size, _is_bold(below))
        and all(_keeps_to_columns(line, header) and not is_caption(line) for line in (above, below))
        and not (has_data(below) or between(rules, above.middle, below.middle))
    )


def _keeps_to_columns(line: Line, header: Line) -> bool:
    return not any(
        phrase.left < one.right and phrase.right > other.left
        for phrase in line.phrases
        for one, other in pairwise(header.phrases)
    )


def _rows_under(last: Line, header: Line, lines: list[Line], rules: list[Rule]) -> list[Line]:
    """They end at a rule that closes them, or where their spacing or their type changes."""
    widest, crossed = 0.0, 0
    for index, (above, line) in enumerate(pairwise([last, *lines])):
        step = line.baseline - above.baseline
        if step > 5 * line.size or line.size > 1.1 * header.size or line.words[0].text in BULLETS:
            return lines[:index]
        if is_caption(line) or not _keeps_to_columns(line, header):
            return lines[:index]
        is_ruled = bool(between(rules, above.middle, line.middle))
        if index > 1 and not between(rules, line.middle, line.baseline + step):
            # Past a lone rule is the text after the form. Where each row is ruled or shaded, it may be a row.
            limit = 1.05 * widest * bool(crossed) if is_ruled else max(1.2 * widest, 2 * line.size)
            if step > limit:
                return lines[:index]
        widest, crossed = max(widest, step), crossed + (is_ruled and index > 0)
    return lines


def _blank_rows(last: Line, limit: float, rules: list[Rule]) -> list[float]:
    """Each is given by the place of its foot. They lie between evenly spaced rules."""
    ys = [r.position for r in between(rules, last.middle, limit)]
    if len(ys) < 3 or ys[0] - last.baseline > 2 * last.size or not 1 < (ys[1] - ys[0]) / last.size < 6:
        return []
    steps = [below - above for above, below in pairwise(ys)]
    count = next((i for i, step in enumerate(steps) if abs(step - steps[0]) > 2), len(steps))
    return ys[1 : count + 1] if count > 1 else []
