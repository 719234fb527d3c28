"""Takes out the text that a person would not see: white, covered, blacked out, clipped or never painted.

The order and the colours of what is drawn say which text may be hidden. Only a page that has some is
rendered, with that text and without it, and a character that makes no difference is hidden.
"""

import math
from collections import defaultdict
from functools import lru_cache

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageChops

from trotline.extract.pdf.characters import Characters, Glyph
from trotline.extract.pdf.geometry import BLACKED_OUT, Box, PageContent
from trotline.extract.pdf.graphics import Graphics, Paint, TextObject

_WHITE = 0xFFFFFF
_ALIKE = 48
"""Colours that differ by less, out of 255 in each part, are worth a look."""
_FAINTEST = 14
"""Ink that changes no pixel by more cannot be read."""
_DARK = 70
_SMALLEST = 1.0
_MOST_PICTURES = 2000
_BAND = 24
_LONGEST_SIDE = 2400


def remove_hidden(
    page: pdfium.PdfPage, characters: Characters, graphics: Graphics, covers: list[Box], content: PageContent
) -> bool:
    """Says whether any letter or digit was hidden. `covers` are the annotations that may hide some."""
    bands = _by_band([*graphics.paints, *(Paint(box, 1 << 62, None) for box in covers)], content.height)
    doubts: dict[str, list[TextObject]] = defaultdict(list)
    for text in graphics.texts:
        band = (text.box.top + text.box.bottom) / 2 // _BAND
        if doubt := _doubt(text, bands.get(band, [])):
            doubts[doubt].append(text)
    if not doubts:
        return False
    letters = characters.by_text_object()
    for text in _transcript(doubts, letters, graphics, content):
        letters[bytes(text.handle)] = []
    # PDFium gives text that is drawn twice only once, and the other copy may be the one that shows.
    copies = [text for text in graphics.texts if bytes(text.handle) not in letters]
    hidden: dict[int, str] = {}
    for doubt, texts in doubts.items():
        indexes = [index for text in texts for index in letters.get(bytes(text.handle), ())]
        if doubt == "unpainted":
            hidden |= dict.fromkeys(indexes, " ")
        elif doubt == "tiny":
            hidden |= {index: " " for index in indexes if characters.font(index).size <= _SMALLEST}
        else:
            glyphs = {g: core for g in map(characters.glyph, indexes) if (core := _core(g, content))}
            hidden |= _unseen(page, characters.matrix, graphics.texts, [*texts, *copies], glyphs)
    for index, stand_in in hidden.items():
        characters[index] = stand_in
    return any(characters.found[index].isalnum() for index in hidden)


def _by_band(paints: list[Paint], height: float) -> dict[float, list[Paint]]:
    """Each band of the page has its paints, from the topmost down."""
    bands = defaultdict(list)
    for paint in reversed(paints):
        for band in range(
            int(max(0, paint.box.top) // _BAND), int(min(height, paint.box.bottom, 1e5) // _BAND) + 1
        ):
            bands[float(band)].append(paint)
    return bands


def _doubt(text: TextObject, paints: list[Paint]) -> str:
    """Says why it may be hidden. Text of one kind is rendered together, as it seldom overlaps."""
    (left, top, right, bottom), (_, colour, opacity, is_stencil) = text.box, text.style
    if top == bottom or left == right:
        return ""  # It has only spaces.
    middle, is_light = (top + bottom) / 2, _are_alike(colour, _WHITE)
    met = [
        p
        for p in paints
        if p.box.top < middle < p.box.bottom and p.box.left < right - 1 and left + 1 < p.box.right
    ]
    if is_stencil and met and met[0].order > text.order:
        return ""
    if not opacity:
        return "" if _is_lettered(text.box, met) else "unpainted"
    if bottom - top < _SMALLEST < right - left:
        return "tiny"
    if text.may_be_withheld or (met and met[0].order > text.order):
        return "covered"
    for box, _, paint, is_solid in met:
        if is_light if paint is None else _are_alike(colour, paint):
            return "faint"
        if is_solid and box.left <= left + 1 and right - 1 <= box.right:
            is_light = False
            break
    return "faint" if is_light or opacity < 0.2 else ""


def _is_lettered(text: Box, paints: list[Paint]) -> bool:
    """Office draws a title that has effects as a picture or as curves, and lays unpainted text over it."""
    shapes = [
        p.box for p in paints if not p.is_solid and p.box.bottom - p.box.top < 6 * (text.bottom - text.top)
    ]
    return sum(box.right - box.left for box in map(text.within, shapes)) > 0.6 * (text.right - text.left)


@lru_cache(maxsize=256)
def _are_alike(one: int, other: int) -> bool:
    return all(abs((one >> shift & 255) - (other >> shift & 255)) < _ALIKE for shift in (0, 8, 16))


def _transcript(
    doubts: dict[str, list[TextObject]],
    letters: dict[bytes, list[int]],
    graphics: Graphics,
    content: PageContent,
) -> list[TextObject]:
    """Unseen text transcribes a scan if it lies on the scan, and outnumbers the text that is printed."""
    scan = [*content.images, *graphics.outlined_letters][:_MOST_PICTURES]
    pictures = [paint for paint in graphics.paints if paint.colour is None][:_MOST_PICTURES]
    on_top = [text for text in doubts.get("unpainted", ()) if any(map(text.box.meets, scan))]
    beneath = [
        text
        for text in (doubts.get("covered", ()) if content.pictured > 0.7 else ())
        if any(text.order < each.order and text.box.meets(each.box) for each in pictures)
    ]
    count = sum(len(letters.get(bytes(text.handle), ())) for text in on_top + beneath)
    return on_top + beneath if 2 * count > sum(map(len, letters.values())) else []


def _core(glyph: Glyph, page: PageContent) -> Box | None:
    """A letter whose head or tail sticks out of a box is still covered."""
    left, top, right, bottom = glyph.ink
    high, low = max(top, glyph.baseline - 0.5 * glyph.size), min(bottom, glyph.baseline - 0.05 * glyph.size)
    if glyph.text.isalnum() and low - high > 1:
        top, bottom, left, right = high, low, left + 0.1 * (right - left), right - 0.1 * (right - left)
    # One with no ink is in a font that this machine lacks, and so cannot be judged.
    is_drawn = 0 <= left < right <= page.width and 0 <= top < bottom <= page.height
    return Box(left, top, right, bottom) if is_drawn else None


def _unseen(
    page: pdfium.PdfPage,
    matrix: pdfium.PdfMatrix,
    texts: list[TextObject],
    shown: list[TextObject],
    cores: dict[Glyph, Box],
) -> dict[int, str]:
    """Gives the index of each glyph that leaves no mark, with what a person sees in its place."""
    if not cores:
        return {}
    _, _, width, height = matrix.on_rect(*page.get_bbox())
    scale = min(2, _LONGEST_SIDE / max(width, height))
    area = Box.around(cores.values()).grown(4 / scale).within(Box(0, 0, width, height))
    crop = area.left, height - area.bottom, width - area.right, area.top
    x, y = math.ceil(area.left * scale), math.ceil(area.top * scale)  # The renderer rounds a crop up.
    # It is rendered as our coordinates see it, whichever way the page asks to be shown.
    turns = (1 if matrix.b > 0 else 3) if matrix.b else (0 if matrix.a > 0 else 2)

    def picture(orders: set[int]) -> Image.Image:
        for text in texts:
            raw.FPDFPageObj_SetIsActive(text.handle, text.order in orders)
        bitmap = page.render(scale, (90 * turns - page.get_rotation()) % 360, crop, may_draw_forms=False)
        image: Image.Image = bitmap.to_pil()
        return image.convert("RGB")

    bare, unseen = picture(set()), {}
    change = ImageChops.difference(picture({text.order for text in shown}), bare)
    for glyph, (left, top, right, bottom) in cores.items():
        pixels = (
            int(left * scale) - x,
            int(top * scale) - y,
            math.ceil(right * scale) - x,
            math.ceil(bottom * scale) - y,
        )
        if max(change.crop(pixels).tobytes()) <= _FAINTEST:
            unseen[glyph.indexes[0]] = BLACKED_OUT if max(bare.crop(pixels).tobytes()) < _DARK else " "
    return unseen
