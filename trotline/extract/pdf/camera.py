"""Renders a part of a page with only some of its text, to learn what a person would see there."""

import math
from collections.abc import Iterable

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageChops

from trotline.extract.pdf.geometry import Box
from trotline.extract.pdf.graphics import TextObject

_FAINTEST = 14
"""Ink that changes no pixel by more, out of 255, cannot be read."""
_DARK = 70
_MOST_PIXELS = 4_000_000


class Shot:
    def __init__(self, image: Image.Image, area: Box, scale: float) -> None:
        self.image, self._scale = image, scale
        self._left, self._top = math.ceil(area.left * scale), math.ceil(area.top * scale)

    def is_dark(self, box: Box) -> bool:
        return max(self._part(box).tobytes()) < _DARK

    def is_empty(self, box: Box) -> bool:
        """In a shot of what some text changes, the text has left no mark here."""
        return max(self._part(box).tobytes()) <= _FAINTEST

    def is_plain(self, box: Box) -> bool:
        grey = self._part(box).convert("L").tobytes()
        return max(grey) - min(grey) <= 2 * _FAINTEST

    def _part(self, box: Box) -> Image.Image:
        left, top, right, bottom = (side * self._scale for side in box)
        width, height = self.image.size
        x = min(max(int(left) - self._left, 0), width - 1)
        y = min(max(int(top) - self._top, 0), height - 1)
        ends = min(math.ceil(right) - self._left, width), min(math.ceil(bottom) - self._top, height)
        return self.image.crop((x, y, max(ends[0], x + 1), max(ends[1], y + 1)))


class Camera:
    def __init__(self, page: pdfium.PdfPage, matrix: pdfium.PdfMatrix, texts: list[TextObject]) -> None:
        self._page, self._texts = page, texts
        self._whole = Box(*matrix.on_rect(*page.get_bbox()))
        # It is rendered as our coordinates see it, whichever way the page asks to be shown.
        turns = (1 if matrix.b > 0 else 3) if matrix.b else (0 if matrix.a > 0 else 2)
        self._rotation = (90 * turns - page.get_rotation()) % 360

    def without_text(self, boxes: Iterable[Box]) -> Shot:
        """The shot takes in all of these boxes, which must meet the page."""
        return self._shot(Box.around(boxes), [])

    def change_by(self, texts: list[TextObject], boxes: list[Box], bare: Shot) -> Shot:
        """Gives the difference that this text makes to a bare shot of the same boxes."""
        shot = self._shot(Box.around(boxes), texts)
        shot.image = ImageChops.difference(shot.image, bare.image)
        return shot

    def _shot(self, wanted: Box, shown: list[TextObject]) -> Shot:
        orders = {text.order for text in shown}
        for text in self._texts:
            raw.FPDFPageObj_SetIsActive(text.handle, text.order in orders)
        area = wanted.grown(6).within(whole := self._whole)
        scale = min(2, math.sqrt(_MOST_PIXELS / max(area.area, 1)))
        crop = area.left, whole.bottom - area.bottom, whole.right - area.right, area.top
        bitmap = self._page.render(scale, self._rotation, crop, may_draw_forms=False)
        return Shot(bitmap.to_pil().convert("RGB"), area, scale)
