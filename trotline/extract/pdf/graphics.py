"""Goes through what a page draws, in order: its rules, fills, curves, pictures and text objects."""

import math
from ctypes import POINTER, c_float, c_int, c_ulong, c_ushort, cast, create_string_buffer
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from trotline.extract.pdf.fonts import Style, Styles
from trotline.extract.pdf.geometry import Box, PageContent

_THICKEST_RULE = 3.0
_SMALLEST_TEXT = 1.5
"""Smaller text is a line of dust, even in print."""
_MOST_SHAPES = 20_000
_MOST_SEGMENTS = 4000
_MOST_CLIP_SEGMENTS = 8
_EVERYWHERE = Box(-math.inf, -math.inf, math.inf, math.inf)


class Paint(NamedTuple):
    """Something fills an area, and so may lie under text or over it."""

    box: Box
    order: int
    colour: int | None
    """A picture and a gradient have none."""
    is_solid: bool = False
    """It is an opaque rectangle."""


class TextObject(NamedTuple):
    handle: Any
    box: Box
    order: int
    style: Style
    may_be_withheld: bool
    """It lies outside its clipping path, or in a layer that may be switched off."""
    is_tiny: bool


class Graphics:
    """It fills in the content's rules, fills, drawings and images as it is made."""

    def __init__(
        self, page: pdfium.PdfPage, matrix: pdfium.PdfMatrix, content: PageContent, styles: Styles
    ) -> None:
        self.paints: list[Paint] = []
        self.texts: list[TextObject] = []
        self.slashes: list[Box] = []
        """These are the bounds of straight strokes that slant."""
        self._filled_curves: list[Box] = []
        self._content, self._styles = content, styles
        self._order, self._shapes_left = 0, _MOST_SHAPES
        self._sides = c_float(), c_float(), c_float(), c_float()
        self._clips: dict[bytes, Box] = {}
        self._name = create_string_buffer(8)
        objects = (raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page)))
        self._read(objects, matrix, _EVERYWHERE, is_optional=False)

    @cached_property
    def outlined_letters(self) -> list[Box]:
        """Letters drawn as curves follow one another on a line and, unlike a chart's dots, vary in size."""
        letters = [
            box
            for before, box in pairwise(self._filled_curves)
            if 0 < box.left - before.left < 2 * (height := box.bottom - box.top) < 200
            and abs(box.bottom - before.bottom) < 0.05 * height
        ]
        sizes = {(round(2 * (box.right - box.left)), round(2 * (box.bottom - box.top))) for box in letters}
        return letters if len(sizes) > 5 and 5 * len(letters) > len(self._filled_curves) else []

    def _read(self, objects: Any, matrix: pdfium.PdfMatrix, clip: Box, *, is_optional: bool) -> None:
        for each in objects:
            self._order += 1
            if (kind := raw.FPDFPageObj_GetType(each)) == raw.FPDF_PAGEOBJ_TEXT:
                box = self._bounds(each, matrix)
                is_clipped = not (box.meets(clip) and box.meets(self._clip(each, matrix)))
                is_withheld = is_optional or is_clipped or self._is_optional(each)
                is_tiny = box.bottom - box.top < _SMALLEST_TEXT and self._size(each, matrix) <= _SMALLEST_TEXT
                self.texts.append(
                    TextObject(each, box, self._order, self._styles.of(each), is_withheld, is_tiny)
                )
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                inner = (
                    raw.FPDFFormObj_GetObject(each, n) for n in range(raw.FPDFFormObj_CountObjects(each))
                )
                self._read(
                    inner,
                    _placing(each, matrix),
                    clip.within(self._clip(each, matrix)),
                    is_optional=is_optional or self._is_optional(each),
                )
            elif self._shapes_left:
                self._shapes_left -= 1
                self._read_shape(each, kind, matrix, clip)

    def _read_shape(self, shape: Any, kind: int, matrix: pdfium.PdfMatrix, clip: Box) -> None:
        if kind == raw.FPDF_PAGEOBJ_PATH:
            self._read_path(shape, _placing(shape, matrix))
            return
        box = self._bounds(shape, matrix).within(clip).within(self._clip(shape, matrix))
        if box.left > box.right or box.top > box.bottom:
            return  # All of it is cropped away.
        if _is_thin(box):
            self._content.rules.append(box)
        else:
            self.paints.append(Paint(box, self._order, None))
            self._content.images += [box] * (kind == raw.FPDF_PAGEOBJ_IMAGE)

    def _read_path(self, path: Any, matrix: pdfium.PdfMatrix) -> None:
        content, x, y = self._content, *self._sides[:2]
        raw.FPDFPath_GetDrawMode(path, is_filled := c_int(), is_stroked := c_int())
        shapes: list[list[tuple[float, float]]] = []
        for index in range(min(raw.FPDFPath_CountSegments(path), _MOST_SEGMENTS)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            if not shapes or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
                shapes.append([])
            shapes[-1].append(matrix.on_point(x.value, y.value))
        pen = 0.0
        if is_stroked and raw.FPDFPageObj_GetStrokeWidth(path, x):
            pen = x.value * math.hypot(matrix.a, matrix.b)
        for points in shapes:
            xs, ys = zip(*points, strict=True)
            box = Box(min(xs), min(ys), max(xs), max(ys))
            if pen > _THICKEST_RULE:  # A marker pen covers what it is drawn over, but a frame has a hole.
                colour = self._styles.colour(path, is_stroked=True)[0]
                strokes = [Box.around([Box(*a, *a), Box(*b, *b)]) for a, b in pairwise(points[:9])]
                self.paints += [
                    Paint(b.grown(pen / 2), self._order, colour) for b in ([box] if points[9:] else strokes)
                ]
            if _is_thin(box):
                content.rules += [box] * bool(len(points) > 1 and (is_filled or is_stroked))
                continue
            slants = [min(abs(x1 - x0), abs(y1 - y0)) for (x0, y0), (x1, y1) in pairwise(points)]
            is_curved = max(slants) >= 1 or sum(slants) > 4  # A curve may be drawn in many small steps.
            if is_curved:
                content.drawings.append(box)
                self.slashes += [box] * bool(len(points) == 2 and is_stroked)
            else:
                for (x0, y0), (x1, y1) in pairwise(points if is_stroked else ()):
                    content.rules.append(Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
                content.fills += [box] * bool(is_filled)
            if is_filled:
                colour, opacity = self._styles.colour(path)
                is_solid = opacity == 1 and len(points) < 7 and not is_curved
                self.paints.append(Paint(box, self._order, colour, is_solid))
                self._filled_curves += [box] * (len(points) > 6)

    def _size(self, text_object: Any, matrix: pdfium.PdfMatrix) -> float:
        raw.FPDFTextObj_GetFontSize(text_object, size := c_float())
        own = _placing(text_object, matrix)
        return abs(size.value) * math.hypot(own.c, own.d)

    def _bounds(self, page_object: Any, matrix: pdfium.PdfMatrix) -> Box:
        left, bottom, right, top = self._sides
        raw.FPDFPageObj_GetBounds(page_object, left, bottom, right, top)
        return placed(matrix, left.value, bottom.value, right.value, top.value)

    def _clip(self, page_object: Any, matrix: pdfium.PdfMatrix) -> Box:
        """Gives the bounds of the innermost clipping path, if that is a simple one."""
        clip = raw.FPDFPageObj_GetClipPath(page_object)
        if (last := raw.FPDFClipPath_CountPaths(clip) - 1) < 0:
            return _EVERYWHERE
        key = bytes(raw.FPDFClipPath_GetPathSegment(clip, last, 0))  # Objects share the path's points.
        if (box := self._clips.get(key)) is None:
            count, (x, y), points = raw.FPDFClipPath_CountPathSegments(clip, last), self._sides[:2], []
            for index in range(count if count <= _MOST_CLIP_SEGMENTS else 0):
                raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, last, index), x, y)
                points.append((x.value, y.value))
            xs, ys = [x for x, _ in points], [y for _, y in points]
            box = placed(matrix, min(xs), min(ys), max(xs), max(ys)) if points else _EVERYWHERE
            self._clips[key] = box
        return box

    def _is_optional(self, page_object: Any) -> bool:
        for index in range(raw.FPDFPageObj_CountMarks(page_object)):
            mark, length = raw.FPDFPageObj_GetMark(page_object, index), c_ulong()
            raw.FPDFPageObjMark_GetName(mark, cast(self._name, POINTER(c_ushort)), len(self._name), length)
            if self._name.raw[: length.value] == "OC\0".encode("utf-16-le"):
                return True
        return False


def placed(matrix: pdfium.PdfMatrix, left: float, bottom: float, right: float, top: float) -> Box:
    """It gives what `on_rect` gives, several times as quickly for a matrix that does not slant."""
    if matrix.b or matrix.c:
        return Box(*matrix.on_rect(left, bottom, right, top))
    x0, x1 = matrix.a * left + matrix.e, matrix.a * right + matrix.e
    y0, y1 = matrix.d * top + matrix.f, matrix.d * bottom + matrix.f
    return (
        Box(x0, y0, x1, y1)
        if x0 <= x1 and y0 <= y1
        else Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
    )


def _placing(page_object: Any, outer: pdfium.PdfMatrix) -> pdfium.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(page_object, own := raw.FS_MATRIX())
    return pdfium.PdfMatrix.from_raw(own).multiply(outer)


def _is_thin(box: Box) -> bool:
    return min(box.right - box.left, box.bottom - box.top) <= _THICKEST_RULE
