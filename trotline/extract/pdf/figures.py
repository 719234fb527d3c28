"""Finds a page's pictures, charts and diagrams, as against its rules, shading, icons and backgrounds."""

import re
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from trotline.extract.pdf.clusters import clusters
from trotline.extract.pdf.geometry import Box, Figure, PageContent, Table, Word
from trotline.extract.pdf.headings import CAPTION
from trotline.extract.pdf.insets import is_prose, phrases_of
from trotline.extract.pdf.lines import Line

_GAP = 9
"""The parts of one drawing are at most this many points apart."""
_NUMBER = re.compile(r"[-−$€£]?[\d.,]+[%kKM]?")
_FIGURE = frozenset(["Figure", "FIGURE", "Fig.", "FIG.", "Figura", "Abbildung", "Abb.", "Chart", "Diagram"])
_MOST_FIGURES = 40
_MOST_TESTED = 200
"""So many of a page's largest shapes are tested for the text that is on them."""


def figures_of(page: PageContent, tables: list[Table], running: set[Word]) -> list[Figure]:
    def free(boxes: list[Box]) -> list[Box]:
        return [box for box in _on_page(boxes, page) if not any(_is_in(box, table.box) for table in tables)]

    images, drawings, fills = _on_page(page.images, page), free(page.drawings), free(page.fills)
    charts = _bars(fills + drawings, page.words)
    has_caption = any(word.text in _FIGURE for word in page.words)
    glyphs = [box for box in drawings + fills if max(_extent(box)) < 20]
    if not (
        images
        or charts
        or has_caption
        or len(glyphs) > 3
        or (drawings and max(_extent(Box.around(drawings))) > 40)
    ):
        return []
    text = _Text([word for word in page.words if word not in running], page)
    found = [Figure(box, "Picture") for box in _pictures(images, text, page)]
    found += [Figure(box, "Figure") for box in _outlined(glyphs, text, page)]
    marks = text.uncovered(drawings) + [bar for bars in charts for bar in bars]
    if marks or has_caption:
        wholes = clusters([*marks, *map(Box.around, charts), *text.uncovered(fills + free(page.rules))], _GAP)
        for whole in wholes[:_MOST_FIGURES]:
            own = [mark for mark in marks if _is_in(mark, whole)]
            # A rule or a frame may join a drawing to the prose around it.
            for box in clusters(own, 2 * _GAP)[:_MOST_FIGURES] if own and text.is_on(whole) else [whole]:
                if _is_drawn([mark for mark in own if _is_in(mark, box)], box, text, page):
                    found.append(Figure(box, "Figure"))
        found += _captioned((wholes + text.uncovered(images))[:_MOST_TESTED], found, text)
    return _merged(sorted(found, key=lambda figure: -figure.box.area)[:_MOST_FIGURES], text)


class _Text:
    """It tells a shape that is behind or around running text from one that has only labels."""

    def __init__(self, words: list[Word], page: PageContent) -> None:
        self._phrases = phrases_of(words)
        self._prose = [line for line in self._phrases if is_prose(line)]
        self.captions = [
            line for line in self._phrases if line.words[0].text in _FIGURE and CAPTION.match(line.text)
        ]
        self._page_area = page.width * page.height

    def within(self, box: Box) -> list[Line]:
        return _within(self._phrases, box)

    def is_on(self, box: Box, most_lines: int = 3) -> bool:
        lines = self.within(box)
        is_banner = any(box.bottom - box.top < 3 * line.size < line.right - line.left for line in lines)
        if is_banner or (lines and box.area > 0.85 * self._page_area):
            return True
        inked = sum((line.right - line.left) * line.size for line in lines) / (box.area or 1)
        return inked > 0.3 or (inked > 0.06 and len(_within(self._prose, box)) > most_lines)

    def uncovered(self, boxes: list[Box]) -> list[Box]:
        """Leaves out backgrounds, and the frames and shading of paragraphs."""
        large = sorted((box for box in set(boxes) if box.right - box.left > 100), key=attrgetter("area"))[
            -_MOST_TESTED:
        ]
        behind = {
            box
            for box in large
            if (box.area > 0.85 * self._page_area or _within(self._prose, box)) and self.is_on(box, 1)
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


def _bars(shapes: list[Box], words: list[Word]) -> list[list[Box]]:
    """A chart's bars are equally thick and stand on one line, and no words are written along them."""
    groups: defaultdict[tuple[bool, int, int], dict[int, Box]] = defaultdict(dict)
    for box in shapes:
        width, height = map(round, _extent(box))
        groups[True, round(box.bottom), width][height] = box
        groups[False, round(box.left), height][width] = box
    charts: list[list[Box]] = []
    for (is_upright, _, _), lengths in groups.items():
        group = list(lengths.values())
        places = {round(box.left if is_upright else box.top) for box in group}
        if len(places) < 3 or max(lengths) < 25 or len(charts) > _MOST_FIGURES:
            continue
        reach = Box.around(group).grown(40)
        near = [word for word in words if reach.holds(word.left, word.baseline)]
        written = [word.middle for word in near if not _NUMBER.fullmatch(word.text)]
        covered = sum(any(box.holds(*middle) for middle in written) for box in group[:20])
        if len(near) - len(written) > 2 and 3 * covered < len(group[:20]):
            charts.append(group)
    return charts


def _pictures(images: list[Box], text: _Text, page: PageContent) -> list[Box]:
    """A picture, a scan or a background may be cut into strips."""
    strips: defaultdict[tuple[int, int], list[Box]] = defaultdict(list)
    for box in images:
        strips[round(box.left), round(box.right)].append(box)
    wholes = [box for each in strips.values() for box in clusters(each, 1) if not _is_at_edge(box, page)]
    return [
        box
        for box in clusters(text.uncovered(wholes), 2)[:_MOST_TESTED]
        if (_is_large(box, page) and not text.is_on(box)) or _is_like_formula(box, text, page)
    ]


def _outlined(glyphs: list[Box], text: _Text, page: PageContent) -> list[Box]:
    """Finds formulas and other lines whose letters are drawn as shapes."""
    return [
        box
        for box in clusters(glyphs, _GAP + 3)[:_MOST_FIGURES]
        if _is_like_formula(box, text, page)
        and len({round(each.area) for each in glyphs if _is_in(each, box)}) > 3
    ]


def _captioned(shapes: list[Box], found: list[Figure], text: _Text) -> list[Figure]:
    """What a caption calls a figure is one, however small or plain it is."""
    figures = []
    for line in text.captions[:_MOST_FIGURES]:
        reach = Box(line.left - 20, line.baseline - 65, line.right + 20, line.baseline + 45)
        near = [box for box in shapes if box.meets(reach) and min(_extent(box)) > 18 and not text.is_on(box)]
        if near and not any(figure.box.meets(reach.grown(30)) for figure in found):
            above = [box for box in near if box.bottom < line.baseline]
            figures.append(Figure(Box.around(above or near), "Figure"))
    return figures


def _is_at_edge(box: Box, page: PageContent) -> bool:
    """Logos, banners and borders keep to the page's edges."""
    width, height = _extent(box)
    if height > 0.85 * page.height and width < 0.15 * page.width:
        return box.left < 0.05 * page.width or box.right > 0.95 * page.width
    if box.top < 0.08 * page.height and width < 0.3 * page.width:
        return box.bottom < 0.2 * page.height
    return box.bottom < 0.14 * page.height or box.top > 0.88 * page.height


def _is_large(box: Box, page: PageContent) -> bool:
    """It is more than an icon."""
    return min(_extent(box)) > 30 and box.area > min(0.012 * page.width * page.height, 10_000)


def _is_like_formula(box: Box, text: _Text, page: PageContent) -> bool:
    width, height = _extent(box)
    is_low = 7 < height < 50 and max(35, 2 * height) < width < 0.85 * page.width
    return is_low and not _is_at_edge(box, page) and not text.within(box)


def _is_drawn(marks: list[Box], box: Box, text: _Text, page: PageContent) -> bool:
    """A chart or a diagram has shapes other than frames and their corners."""
    if not marks or not _is_large(box, page) or _is_at_edge(box, page) or text.is_on(box):
        return False
    labels = text.within(box.grown(20))
    numbers = sum(bool(_NUMBER.fullmatch(word.text)) for line in labels for word in line.words)
    # A box of text or code may have a title bar and several frames, all as wide as itself.
    is_worded = len(text.within(box)) > 1 and numbers < 4
    frames = {
        mark for mark in marks if _is_in(box, mark) or (is_worded and _extent(mark)[0] > _extent(box)[0] - 8)
    }
    large = {mark for mark in marks if max(_extent(mark)) > 15} - frames
    small = {
        mark
        for mark in marks
        if max(_extent(mark)) <= 15 and box.left + 2 < mark.left and mark.right < box.right - 2
    }
    count = len(large) + len(small)
    is_bled = box.left < 1 or box.top < 1 or box.right > page.width - 1 or box.bottom > page.height - 1
    if is_bled and numbers < 3 and (count < 30 or box.area < 0.25 * page.width * page.height):
        return False  # It is an ornament.
    if not large and len(labels) > 8 * count:
        return False
    return count > (0 if numbers > 3 else 1 if labels else 2)


def _merged(figures: list[Figure], text: _Text) -> list[Figure]:
    """Joins the layers of one figure, and its panels if no caption or prose comes between them."""
    merged: list[Figure] = []
    for figure in figures:
        for other in merged.copy():
            both = Box.around([figure.box, other.box])
            is_near = figure.box.grown(2 * _GAP).meets(other.box) and not any(
                is_prose(line) or len(line.words) > 3
                for line in set(text.within(both)).difference(text.within(figure.box), text.within(other.box))
            )
            if is_near or _is_in(figure.box, other.box):
                merged.remove(other)
                figure = Figure(both, max(figure, other, key=lambda each: each.box.area).kind)
        merged.append(figure)
    return merged
