"""Keeps a figure's labels out of the prose, and finds its place among the paragraphs."""

import re
from dataclasses import dataclass, field

from trotline.document.blocks import Block
from trotline.extract.pdf.geometry import Box, Figure, Word
from trotline.extract.pdf.headings import CAPTION
from trotline.extract.pdf.lines import UNSPACED, Line, line_of, rows_of, split_at_gaps

_WORDS = re.compile(r"[^\W\d]{2,}")


@dataclass(slots=True, eq=False)
class Inset(Line):
    """It stands among the lines for a figure, whose bottom is its baseline. It has no words of its own."""

    top: float = 0
    blocks: list[Block] = field(default_factory=list)
    """These are the marker and the labels."""


def phrases_of(words: list[Word]) -> list[Line]:
    rows = rows_of([word for word in words if word.upright])
    return [line_of(part) for row in rows for part in split_at_gaps(row, 1.2)]


def is_prose(line: Line) -> bool:
    if line.right - line.left < 12 * line.size:
        return False
    return len(_WORDS.findall(text := line.text)) > 4 or len(UNSPACED.findall(text)) > 12


def labels_of(figures: list[Figure], words: list[Word], body_size: float) -> list[list[Word]]:
    """Gives each figure's own words: those on it, and those along a chart's axes. A title is not one."""
    if all(figure.kind == "Formula" for figure in figures):
        return [[] for _ in figures]
    phrases = phrases_of(words)
    prose = [line for line in phrases if is_prose(line) or CAPTION.match(line.text)]
    free = {
        line: _box(line) for line in phrases if line.size < 1.5 * body_size or not _WORDS.search(line.text)
    }
    for word in (word for word in words if not word.upright):
        free[line_of([word])] = Box(word.left, word.top, word.right, word.bottom)
    labels = []
    for box, kind in figures:
        own = [] if kind == "Formula" else _labels(box, kind == "Figure", free, prose, body_size)
        labels.append([word for line in own for word in line.words])
    return labels


def _labels(
    box: Box, has_axes: bool, free: dict[Line, Box], prose: list[Line], body_size: float
) -> list[Line]:
    """Takes them out of `free`."""
    outside = [line for line in prose if not _holds(box, _box(line)) or line.right > box.right + 5]
    own = [line for line, place in free.items() if _holds(box, place) and not _is_among(line, outside)]
    places = [box, *map(free.pop, own)]
    for _ in range(2 * has_axes):  # The ticks come first, and then the axes' titles.
        reach = Box.around(places).grown(12)
        near = [
            line
            for line, place in free.items()
            if reach.meets(place)
            and (line.size < 0.95 * body_size or not _WORDS.search(line.text) or not line.words[0].upright)
            and not _is_among(line, outside)
        ]
        own, places = own + near, [*places, *map(free.pop, near)]
    # Text that flows round the figure would run into its caption.
    if any(box.top < line.baseline < box.bottom for line in outside):
        for line in _caption(Box.around(places), list(free), body_size):
            own.append(line)
            del free[line]
    return own


def _caption(box: Box, lines: list[Line], body_size: float) -> list[Line]:
    below = [
        line
        for line in lines
        if line.baseline > box.bottom and line.left < box.right and line.right > box.left
    ]
    caption: list[Line] = []
    for line in (line for line in below if line.words[0].upright):
        last = caption[-1] if caption else None
        if last and (line.size != last.size or line.baseline - last.baseline > 1.5 * line.size):
            break
        if line.left < box.left - 15 or line.right > box.right + 15:
            return []
        caption.append(line)
    if not caption or caption[0].baseline > box.bottom + 30:
        return []
    return caption if CAPTION.match(caption[0].text) or caption[0].size < 0.95 * body_size else []


def _box(line: Line) -> Box:
    return Box(line.left, line.baseline - 0.75 * line.size, line.right, line.baseline)


def _holds(box: Box, place: Box) -> bool:
    return box.holds((place.left + place.right) / 2, (place.top + place.bottom) / 2)


def _is_among(line: Line, prose: list[Line]) -> bool:
    """The line is part of a paragraph or a caption, though it may be a short part."""
    return line.words[0].upright and any(
        other.size == line.size
        and abs(other.baseline - line.baseline) < 1.7 * line.size
        and other.left - line.size < line.right
        and line.left < other.right + line.size
        for other in prose
    )


def with_insets(paragraphs: list[list[Line]], insets: list[Inset]) -> list[list[Line]]:
    """Puts each figure next to the nearest paragraph, and so never inside one that flows round it."""
    places: list[tuple[float, float, list[Line]]] = [(at, 0, lines) for at, lines in enumerate(paragraphs)]
    for inset in sorted(insets, key=lambda inset: (round(inset.top / 20), inset.left)):
        at = min(range(len(paragraphs)), key=lambda n: _distance(inset, paragraphs[n]), default=0)
        if paragraphs and paragraphs[at][0].baseline < inset.top:
            at += 1
        else:  # An equation's number, or a caption at the side, is level with it.
            while at and inset.top < paragraphs[at - 1][0].baseline < min(
                inset.baseline, paragraphs[at][0].baseline
            ):
                at -= 1
        places.append((at - 0.5, len(places), [inset]))
    return [lines for _, _, lines in sorted(places, key=lambda place: place[:2])]


def _distance(inset: Inset, lines: list[Line]) -> float:
    """A step to the side counts for more, since it may lead into another column."""
    top, bottom = lines[0].baseline - lines[0].size, lines[0].table.box.bottom if lines[0].table else 0
    return min(
        max(
            (top if bottom else line.baseline - line.size) - inset.baseline,
            inset.top - (bottom or line.baseline),
            0,
        )
        + 5 * max(line.left - inset.right, inset.left - line.right, 0)
        for line in lines
    )
