"""Headings and notes that stand in the margin, beside the paragraph that they belong to."""

from itertools import pairwise

from trotline.extract.pdf.lines import Line
from trotline.extract.pdf.styles import is_bold, is_code, stands_out, usual_style

_MOST_LINES = 6

_Row = list[Line]


def with_side_headings(before: list[_Row], after: list[_Row]) -> list[list[_Row]]:
    """Gives each heading and then its text, or nothing if neither side of the gutter is such a margin."""
    if not before or not after:
        return []
    margin, text = sorted((before, after), key=_width)
    if (
        _width(margin) > 0.65 * _width(text)
        or len(text) < 2
        or any(len(row) > 1 or row[0].table for row in margin)
    ):
        return []
    blocks = [margin[:1]]
    for above, row in pairwise(margin):
        if row[0].baseline - above[0].baseline > 1.7 * row[0].size:
            blocks.append([])
        blocks[-1].append(row)
    if max(map(len, blocks)) > _MOST_LINES or not _are_headings(blocks, text):
        return []
    starts = [_start(text, block[0][0]) for block in blocks]
    parts = [text[: starts[0]]]
    for block, (start, end) in zip(blocks, pairwise([*starts, len(text)]), strict=True):
        parts += [block, text[start:end]]
    return parts


def _width(rows: list[_Row]) -> float:
    return max(row[-1].right for row in rows) - min(row[0].left for row in rows)


def _are_headings(blocks: list[list[_Row]], text: list[_Row]) -> bool:
    """A label, a date or a term on one line is better left at the start of its text."""
    margin = [row[0] for block in blocks for row in block]
    if any(is_code(line) for line in margin) or not all(_is_worded(block) for block in blocks):
        return False
    full = [row[0] for row in text if len(row) == 1 and row[0].words and _width([row]) > 15 * row[0].size]
    if len(full) < max(len(blocks), 0.4 * len(text)):
        return False
    style = usual_style(full)
    if all(line.size > 1.12 * style.size for line in margin):
        return True
    is_distinct = all(
        is_bold(line) != style.bold
        or line.size < 0.93 * style.size
        or line.words[0].italic != style.italic
        or line.text.isupper()
        or stands_out(line, style)
        for line in margin
    )
    is_wrapped = any(row[0].text[0].islower() for block in blocks for row in block[1:])
    if is_distinct:
        is_labelled = any(line.text.endswith(":") for line in margin)
        return is_wrapped or (
            len(text) >= 3 * len(blocks) and 1.5 * len(margin) <= len(text) and not is_labelled
        )
    return (
        is_wrapped and 2 * len(margin) <= len(text) and all(block[0][0].text[0].isupper() for block in blocks)
    )


def _is_worded(block: list[_Row]) -> bool:
    text = "".join(row[0].text for row in block)
    return sum(map(str.isalpha, text)) > max(3, len(text) / 2) and text[0] not in "[("


def _start(text: list[_Row], heading: Line) -> int:
    """Finds the first row of the paragraph that the heading is beside."""
    top = heading.baseline - 0.8 * heading.size
    at = next((n for n, row in enumerate(text) if row[0].baseline > top), len(text))
    while 0 < at < len(text) and _runs_on(text[at - 1][-1], text[at][0]):
        at -= 1
    return at


def _runs_on(above: Line, line: Line) -> bool:
    is_near = line.baseline - above.baseline < 1.6 * line.size and above.size == line.size
    return is_near and bool(above.words) and not above.text.endswith((".", "?", "!", ":", "。"))
