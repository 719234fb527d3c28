"""How a page's text objects are drawn: their fonts and their colours."""

import re
from ctypes import c_uint, create_string_buffer
from typing import Any, NamedTuple

import pypdfium2.raw as raw

_BOLD = re.compile(r"(?i)bold|black|heavy|demi|cmbx|medi\b")
_ITALIC = re.compile(r"(?i)ital|oblique|cmti|-it$")
_MONOSPACE = re.compile(
    r"(?i)mono(?!type)|courier|consol|typewriter|menlo|monl|(?:cm|sf|ec|tx|t1x)(?:i|sl)?tt"
)
_IS_FIXED, _IS_ITALIC, _IS_BOLD = 1, 1 << 6, 1 << 18


class Face(NamedTuple):
    name: str
    """It has no subset's prefix. A bitmap font has no name."""
    bold: bool
    italic: bool
    monospace: bool


class Style(NamedTuple):
    face: Face
    colour: int
    opacity: float
    """It is zero for text that is not painted at all."""
    is_stencil: bool
    """What is painted next shows only through its letters, as a gradient does in a title."""


class Styles:
    def __init__(self) -> None:
        self._faces: dict[bytes, Face] = {}
        self._styles: dict[bytes, Style] = {}
        self._parts = c_uint(), c_uint(), c_uint(), c_uint()

    @property
    def faces(self) -> set[Face]:
        """These have been met so far."""
        return set(self._faces.values())

    def of(self, text_object: Any) -> Style:
        if (style := self._styles.get(key := bytes(text_object))) is None:
            mode = raw.FPDFTextObj_GetTextRenderMode(text_object)
            colour, opacity = self.colour(text_object, is_stroked=mode == raw.FPDF_TEXTRENDERMODE_STROKE)
            face = self._face(raw.FPDFTextObj_GetFont(text_object))
            is_painted = mode not in (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
            style = Style(face, colour, opacity * is_painted, mode >= raw.FPDF_TEXTRENDERMODE_FILL_CLIP)
            self._styles[key] = style
        return style

    def colour(self, page_object: Any, *, is_stroked: bool = False) -> tuple[int, float]:
        """Gives any object's colour as 0xRRGGBB, and its opacity."""
        red, green, blue, alpha = self._parts
        get = raw.FPDFPageObj_GetStrokeColor if is_stroked else raw.FPDFPageObj_GetFillColor
        if not get(page_object, red, green, blue, alpha):
            return 0, 1
        return red.value << 16 | green.value << 8 | blue.value, alpha.value / 255

    def _face(self, font: Any) -> Face:
        if (face := self._faces.get(key := bytes(font))) is None:
            raw.FPDFFont_GetBaseFontName(font, buffer := create_string_buffer(128), len(buffer))
            name, flags = (
                buffer.value.rpartition(b"+")[2].decode("latin-1"),
                max(raw.FPDFFont_GetFlags(font), 0),
            )
            face = self._faces[key] = Face(
                name,
                bool(_BOLD.search(name) or flags & _IS_BOLD),
                bool(_ITALIC.search(name) or flags & _IS_ITALIC),
                bool(_MONOSPACE.search(name) or flags & _IS_FIXED),
            )
        return face
