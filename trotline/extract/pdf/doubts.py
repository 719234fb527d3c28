"""Says which of a page's text may be hidden, from the order and the colours of what is drawn."""

from collections import defaultdict
from functools import lru_cache
from itertools import islice
from typing import Literal

from trotline.extract.pdf.geometry import Box
from trotline.extract.pdf.graphics import Graphics, Paint, TextObject

Doubt = Literal["unpainted", "lettered", "tiny", "covered", "faint"]

_WHITE = 0xFFFFFF
_ALIKE = 48
"""Colours that differ by less, out of 255 in each part, are worth a look."""
_BAND = 24
_MOST_LAYERS = 40


class Paints:
    """It finds what is painted under and over a text."""

    def __init__(self, graphics: Graphics, covers: list[Box], height: float) -> None:
        self._bands: dict[float, list[Paint]] = defaultdict(list)
        for paint in [*(Paint(box, 1 << 62, None) for box in covers), *reversed(graphics.paints)]:
            first, last = max(0, paint.box.top) // _BAND, min(height, paint.box.bottom, 1e5) // _BAND
            for band in range(int(first), int(last) + 1):
                self._bands[band].append(paint)

    def at(self, text: Box) -> list[Paint]:
        """Gives them from the topmost down."""
        left, right, middle = text.left + 1, text.right - 1, (text.top + text.bottom) / 2
        band = self._bands.get(middle // _BAND, ())
        met = (p for p in band if (box := p.box)[1] < middle < box[3] and box[0] < right and left < box[2])
        return list(islice(met, _MOST_LAYERS))


def doubt_of(text: TextObject, paints: list[Paint]) -> Doubt | None:
    (left, top, right, bottom), (_, colour, opacity, is_stencil) = text.box, text.style
    is_beneath, is_light = bool(paints) and paints[0].order > text.order, _are_alike(colour, _WHITE)
    if top == bottom or left == right or (is_stencil and is_beneath):
        return None
    if not opacity:
        return "lettered" if _is_lettered(text.box, paints) else "unpainted"
    if text.is_tiny:
        return "tiny"
    if text.may_be_withheld or is_beneath:
        return "covered"
    for box, _, paint, is_solid in paints:
        # To render every page that has a picture behind its text would be too slow.
        if _are_alike(colour, paint) if paint is not None else is_light or _is_strip(box, text.box):
            return "faint"
        if is_solid and box.left <= left + 1 and right - 1 <= box.right:
            is_light = False
            break
    return "faint" if is_light or opacity < 0.2 else None


def _is_lettered(text: Box, paints: list[Paint]) -> bool:
    """Office draws a title that has effects as a picture or as curves, and lays unpainted text over it."""
    shapes = [text.within(each.box) for each in paints if not each.is_solid and _is_strip(each.box, text)]
    return sum(box.right - box.left for box in shapes) > 0.6 * (text.right - text.left)


def _is_strip(box: Box, text: Box) -> bool:
    return box.bottom - box.top < 6 * (text.bottom - text.top)


@lru_cache(maxsize=256)
def _are_alike(one: int, other: int) -> bool:
    return all(abs((one >> shift & 255) - (other >> shift & 255)) < _ALIKE for shift in (0, 8, 16))
