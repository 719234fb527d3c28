"""Tells the labels of a chart or a diagram from a table."""

import re
from itertools import pairwise

from trotline.extract.pdf.geometry import Box, PageContent, Table
from trotline.extract.pdf.tables.phrases import is_value, text_of

_NUMBER = re.compile(r"-?[0-9]{1,12}(?:\.[0-9]+)?")


def is_diagram(table: Table) -> bool:
    """The bars of a chart and the boxes of a diagram have a few short labels scattered among them."""
    counts = [sum(map(bool, row)) for row in table.rows]
    words = sum(len(cell) for row in table.rows for cell in row)
    width = len(table.columns)
    return sum(counts) < 0.55 * width * len(counts) and max(counts) < 0.75 * width and words < 4 * sum(counts)


def is_chart(table: Table, page: PageContent, density: float) -> bool:
    if any(_is_axis([text_of(cell) for cell in column if cell]) for column in zip(*table.rows, strict=True)):
        return True
    values = sum(is_value(cell) for row in table.rows for cell in row)
    if density > 0.75 and values > max(12, len(table.rows)):
        return False
    if not values and len(table.rows) < 8 and _is_among_curves(table, page):
        return True
    return drawn_over(table.box, page) > (0.08 if density > 0.75 else 0.04)


def _is_among_curves(table: Table, page: PageContent) -> bool:
    """A legend lies within the bounds of a plotted line, and the titles of small plots between them."""
    box = table.box
    drawings = [d for d in page.drawings[:2000] if d.right - d.left > max(15, 1.2 * (d.bottom - d.top))]
    middles = [cell[0].middle for row in table.rows for cell in row if cell]
    inside = [d for d in drawings if box.holds(*_middle(d))]
    if sum(not any(d.holds(*middle) for middle in middles) for d in inside[:50]) > 4:
        return True
    plot = next((d for d in drawings if d.holds(*_middle(box))), None)
    if plot is None or box.right - box.left > 0.6 * (plot.right - plot.left):
        return False
    return sum(plot.holds(*_middle(d)) for d in drawings) > 2


def _middle(box: Box) -> tuple[float, float]:
    return (box.left + box.right) / 2, (box.top + box.bottom) / 2


def _is_axis(texts: list[str]) -> bool:
    """Numbers that fall to zero in equal steps."""
    numbers = [
        float(text) for text in (t.replace(",", "").strip("%$") for t in texts) if _NUMBER.fullmatch(text)
    ]
    if 0 not in numbers or (zero := numbers.index(0)) < 4:
        return False
    step = numbers[zero - 1]
    return step != 1 and all(abs(numbers[zero - n] - n * step) < 1e-6 for n in range(2, 5))


def drawn_over(box: Box, page: PageContent) -> float:
    """The share of a box that curves and slopes cover, leaving out ticks and rounded frames."""
    width, height = box.right - box.left, box.bottom - box.top
    area, frames = 0.0, set()
    for left, top, right, bottom in page.drawings[:2000]:
        across, down = (
            min(right, box.right) - max(left, box.left),
            min(bottom, box.bottom) - max(top, box.top),
        )
        if min(across, down) <= 0 or max(right - left, bottom - top) < 20:
            continue
        if across < 0.95 * width:
            area += across * down
        elif down > height / 3:
            frames.add(round(top / 5))
    return 1 if len(frames) > 2 else area / (width * height or 1)


def is_scale(texts: list[str]) -> bool:
    """The numbers beside a plot fall, where those of a form's rows rise."""
    numbers = [float(text) for text in texts if _NUMBER.fullmatch(text)]
    return sum(above > below for above, below in pairwise(numbers)) > 1
