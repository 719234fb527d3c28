"""Finds a page's pictures, charts and diagrams, as against its rules, shading, icons and backgrounds."""

import re
from collections import defaultdict
from collections.abc import Iterable

from trotline.extract.pdf.boxes import area, around, clusters, grown, overlaps
from trotline.extract.pdf.geometry import Box, Figure, PageContent, Table, Word
from trotline.extract.pdf.insets import is_prose, phrases_of
from trotline.extract.pdf.lines import Line

_GAP = 9
"""The parts of one drawing are at most this many points apart."""
_NUMBER = re.compile(r"[-−$€£]?[\d.,]+[%kKM]?")
_MOST_FIGURES = 40
_MOST_TESTED = 200
"""So many of a page's largest shapes are tested for the text that is on them."""


def figures_of(page: PageContent, tables: list[Table], running: set[Word]) -> list[Figure]:
    def free(boxes: list[Box]) -> list[Box]:
        return [box for box in _on_page(boxes, page) if not any(_is_in(box, table.box) for table in tables)]

    images, drawings = _on_page(page.images, page), free(page.drawings)
    fills = free(page.fills)
    bars = _bars(fills, page.words)
    if not (images or bars or (drawings and max(_extent(around(drawings))) > 40)):
        return []
    text = _Text([word for word in page.words if word not in running], page)
    pictures = [box for box in clusters(text.uncovered(images), 2) if not text.is_on(box)]
    marks = text.uncovered(drawings) + bars
    found = [Figure(box, "Picture") for box in pictures if _is_sizeable(box, page)]
    if marks:
        others = text.uncovered(fills + free(page.rules))
        for whole in clusters(marks + others, _GAP)[:_MOST_TESTED]:
            own = [mark for mark in marks if _is_in(mark, whole)]
            # A rule or a frame may join a drawing to the prose around it.
            for box in clusters(own, 2 * _GAP)[:_MOST_FIGURES] if own and text.is_on(whole) else [whole]:
                if _is_drawn([mark for mark in own if _is_in(mark, box)], box, text, page):
                    found.append(Figure(box, "Figure"))
    return _merged(sorted(found, key=lambda figure: -area(figure.box))[:_MOST_FIGURES], text)


class _Text:
    """It tells a shape that is behind or around running text from one that has only labels."""

    def __init__(self, words: list[Word], page: PageContent) -> None:
        self._phrases = phrases_of(words)
        self._prose = [line for line in self._phrases if is_prose(line)]
        self._page_area = page.width * page.height

    def within(self, box: Box) -> list[Line]:
        return _within(self._phrases, box)

    def is_on(self, box: Box, most_lines: int = 3) -> bool:
        lines = self.within(box)
        if lines and area(box) > 0.85 * self._page_area:
            return True
        inked = sum((line.right - line.left) * line.size for line in lines) / (area(box) or 1)
        return inked > 0.3 or (inked > 0.06 and len(_within(self._prose, box)) > most_lines)

    def uncovered(self, boxes: list[Box]) -> list[Box]:
        """Leaves out backgrounds, and the frames and shading of paragraphs."""
        large = sorted((box for box in set(boxes) if box.right - box.left > 100), key=area)[-_MOST_TESTED:]
        behind = {
            box
            for box in large
            if (area(box) > 0.85 * self._page_area or _within(self._prose, box)) and self.is_on(box, 1)
        }
        return [box for box in boxes if box not in behind]


def _within(lines: list[Line], box: Box) -> list[Line]:
    return [line for line in lines if box.holds((line.left + line.right) / 2, line.baseline - line.size / 3)]


def _on_page(boxes: Iterable[Box], page: PageContent) -> list[Box]:
    width, height = page.width, page.height
    return [
        Box(max(left, 0), max(top, 0), min(right, width), min(bottom, height))
        for left, top, right, bottom in boxes
        if right > 0 and bottom > 0 and left < width and top < height
    ]


def _is_in(box: Box, outer: Box) -> bool:
    return (
        outer.top - 6 < box.top
        and box.bottom < outer.bottom + 6
        and outer.left - 6 < box.left
        and box.right < outer.right + 6
    )


def _extent(box: Box) -> tuple[float, float]:
    return box.right - box.left, box.bottom - box.top


def _bars(fills: list[Box], words: list[Word]) -> list[Box]:
    """A chart's bars are equally thick and stand on one line, and no words are written along them."""
    groups: defaultdict[tuple[bool, int, int], dict[int, Box]] = defaultdict(dict)
    for box in fills:
        width, height = map(round, _extent(box))
        groups[True, round(box.bottom), width][height] = box
        groups[False, round(box.left), height][width] = box
    bars: list[Box] = []
    for (is_upright, _, _), lengths in groups.items():
        group = list(lengths.values())
        places = {round(box.left if is_upright else box.top) for box in group}
        if len(places) < 3 or len(bars) > _MOST_TESTED:
            continue
        reach = grown(around(group), 40)
        near = [word for word in words if reach.holds(word.left, word.baseline)]
        written = [word.middle for word in near if not _NUMBER.fullmatch(word.text)]
        covered = sum(any(box.holds(*middle) for middle in written) for box in group[:20])
        if len(near) - len(written) > 2 and 3 * covered < len(group[:20]):
            bars += group
    return bars


def _is_sizeable(box: Box, page: PageContent) -> bool:
    """Icons are small, and logos and banners keep to the page's edges. A formula is low but wide."""
    width, height = _extent(box)
    if box.bottom < 0.14 * page.height or box.top > 0.88 * page.height:
        return False
    if height > 0.85 * page.height and width < 0.15 * page.width:
        return False
    is_outer = box.bottom < 0.2 * page.height or box.top > 0.82 * page.height
    if is_outer and box.top < 0.08 * page.height and width < 0.4 * page.width and height < 80:
        return False
    return (min(width, height) > 30 and width * height > 4500) or (
        height > 11 and width > max(50, 2.5 * height)
    )


def _is_drawn(marks: list[Box], box: Box, text: _Text, page: PageContent) -> bool:
    """A chart or a diagram has shapes other than frames and their corners."""
    if not marks or not _is_sizeable(box, page) or text.is_on(box):
        return False
    labels = text.within(grown(box, 20))
    numbers = sum(bool(_NUMBER.fullmatch(word.text)) for line in labels for word in line.words)
    inner = grown(box, -2)
    shapes = {
        mark
        for mark in marks
        if not _is_in(box, mark)
        and (max(_extent(mark)) > 15 or not labels or (inner.left < mark.left and mark.right < inner.right))
    }
    width, height = _extent(box)
    if height <= 30:  # Only a formula that is drawn as curves is so low.
        return len(shapes) > 4 and not text.within(box)
    is_bled = box.left < 1 or box.top < 1 or box.right > page.width - 1 or box.bottom > page.height - 1
    if is_bled and numbers < 3 and (len(shapes) < 30 or width * height < 0.15 * page.width * page.height):
        return False
    if sum(max(_extent(shape)) > 15 for shape in shapes) == 0 and len(labels) > 8 * len(shapes):
        return False
    return len(shapes) > (0 if numbers > 3 else 1 if labels else 2)


def _merged(figures: list[Figure], text: _Text) -> list[Figure]:
    """Joins the layers of one figure, and its panels if no caption or prose comes between them."""
    merged: list[Figure] = []
    for figure in figures:
        for other in merged.copy():
            both = around([figure.box, other.box])
            is_near = overlaps(grown(figure.box, 2 * _GAP), other.box) and not any(
                is_prose(line) or len(line.words) > 3
                for line in set(text.within(both)).difference(text.within(figure.box), text.within(other.box))
            )
            if is_near or _is_in(figure.box, other.box):
                merged.remove(other)
                figure = Figure(both, max(figure, other, key=lambda each: area(each.box)).kind)
        merged.append(figure)
    return merged
