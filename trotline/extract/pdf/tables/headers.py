"""Finds the header of a table with no grid, and the columns that each of its headings is over."""

from dataclasses import dataclass

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.tables import columns
from trotline.extract.pdf.tables.phrases import Line, Phrase, by_baseline, is_value
from trotline.extract.pdf.tables.rows import Row
from trotline.extract.pdf.tables.rules import Rule, between, crosses
from trotline.extract.pdf.tables.sequence import Order

_MOST_HEADER_LINES = 8


@dataclass(slots=True, eq=False)
class _Heading:
    words: list[Word]
    first: int
    line: Line
    level: int


def has_data(line: Line) -> bool:
    values = [p.text for p in line.phrases[1:] if is_value(p.words)]
    are_years = all(len(text) >= 4 and text[:2] in ("19", "20") and text[:4].isdigit() for text in values)
    return not are_years


def header_lines(lines: list[Line], ruled: list[int], order: Order) -> int:
    left = min(line.left for line in lines)
    most = min(_MOST_HEADER_LINES, len(lines) - 1)
    second = min((line.phrases[1].left for line in lines if len(line.phrases) > 1), default=left)
    data = next((i for i, n in enumerate(lines) if has_data(n) and n.left < second - n.size), len(lines))
    for index in ruled:
        if index <= min(most, data + 1) and any(len(line.phrases) > 1 for line in lines[:index]):
            return index
    bold = next((i for i, line in enumerate(lines) if not all(word.bold for word in line.words)), 0)
    if 0 < bold <= most and (data > most or _is_prose(lines[bold : data + 1])):
        data = bold
    elif data > most or _is_prose(lines[: data + 1]):
        return _first_row(lines[: most + 1], order)
    # A label alone on its line, just above the numbers, heads a section.
    while data and len(lines[data - 1].phrases) == 1 and lines[data - 1].left < left + 2 * lines[data].size:
        data -= 1
    return data if sum(line.left < left + line.size for line in lines[:data]) < 3 else 1


def _is_prose(lines: list[Line]) -> bool:
    return any(phrase.is_prose and phrase is not line.phrases[0] for line in lines for phrase in line.phrases)


def _first_row(lines: list[Line], order: Order) -> int:
    """A line belongs to it if it was drawn before the row's last cell, or goes on from that cell."""
    latest = max(lines[0].words, key=order.__getitem__)
    for index, line in enumerate(lines[1:], 1):
        is_earlier = any(order[word] < order[latest] for word in line.words)
        is_rest = len(line.phrases) == 1 and order[line.words[0]] == order[latest] + 1
        if not (is_earlier or (is_rest and line.left > lines[0].phrases[0].right)):
            return index
        latest = max(latest, *line.words, key=order.__getitem__)
    return 1


def header_rows(
    lines: list[Line], cuts: list[float], usual: list[tuple[float, float]], horizontal: list[Rule]
) -> list[Row]:
    """Lines over the same columns are one heading, and a heading over others is in a row above them."""
    headings: list[_Heading] = []
    below: list[_Heading | None] = [None] * len(usual)
    for line in reversed(lines):
        for phrase in line.phrases:
            first, last = columns.span(phrase.left, phrase.right, cuts, usual)
            middle = (phrase.left + phrase.right) / 2
            is_underlined = False
            for rule in between(horizontal, line.middle, line.baseline + line.size):
                is_own = sum(rule.start < p.right and p.left < rule.end for p in line.phrases) == 1
                if is_own and usual[0][1] < rule.start < middle < rule.end and line is not lines[-1]:
                    first, last = columns.span(rule.start + 2, rule.end - 2, cuts, usual)
                    is_underlined = True
            covered = {heading for heading in below[first : last + 1] if heading}
            under = next(iter(covered)) if len(covered) == 1 else None
            if under and under.line is line:
                under.words += phrase.words
            elif (
                under
                and not crosses(horizontal, line.middle, under.line.middle, middle)
                and (len(line.phrases) >= len(under.line.phrases) or _is_flush(phrase, under))
            ):
                under.words[:0], under.line = phrase.words, line
            else:
                if not is_underlined and covered:
                    first, *_, last = sorted([first, last, *_widened(phrase, line, usual)])
                    covered = {heading for heading in below[first : last + 1] if heading}
                level = max((heading.level + 1 for heading in covered), default=0)
                headings.append(_Heading(list(phrase.words), first, line, level))
                below[first : last + 1] = [headings[-1]] * (last + 1 - first)
    rows: list[Row] = [[[] for _ in usual] for _ in range(max((h.level + 1 for h in headings), default=0))]
    for heading in headings:
        # One that stands clear of the last line, with nothing above it, is merged down through the rows.
        is_tall = (
            not heading.level
            and below[heading.first] is heading
            and heading.words[-1].baseline < lines[-1].middle
        )
        rows[0 if is_tall else -1 - heading.level][heading.first] += heading.words
    return rows


def _widened(phrase: Phrase, line: Line, usual: list[tuple[float, float]]) -> list[int]:
    """The columns over which a heading is centred. It shares them with the others in its line."""
    middle = (phrase.left + phrase.right) / 2
    if any(abs(phrase.left - left) < 2 for left, _ in usual):
        return []
    others = [p for p in line.phrases if p.left > usual[0][1] and p is not phrase]
    reach = min(
        [usual[-1][1] - middle + 2 * line.size, *(abs((p.left + p.right) / 2 - middle) / 2 for p in others)]
    )
    own = [n for n, (left, right) in enumerate(usual) if n and abs((left + right) / 2 - middle) < reach]
    is_centred = own and abs((usual[own[0]][0] + usual[own[-1]][1]) / 2 - middle) < 1.5 * line.size
    return own if others or is_centred else []


def _is_flush(phrase: Phrase, heading: _Heading) -> bool:
    """A short heading over two columns is in line with neither."""
    top = by_baseline(heading.words)[0]
    left, right = phrase.left - top[0].left, phrase.right - top[-1].right
    return min(abs(left), abs(right), abs(left + right) / 2) < 0.5 * heading.line.size or left > 0 > right
