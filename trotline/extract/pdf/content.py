"""Reads a page's words and drawn lines from PDFium."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double, c_float, c_int, c_uint, create_string_buffer
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from trotline.extract.pdf.direction import RUN, words_from_runs
from trotline.extract.pdf.geometry import Box, PageContent, Word
from trotline.extract.pdf.lines import RIGHT_TO_LEFT, scripted
from trotline.extract.text import one_line

# PDFium joins a line that ends in a hyphen to the next, and leaves a mark in the hyphen's place.
_WORD = re.compile(r"[^\s\x00\x02\ufeff\ufffe]+[\x02\ufffe]?")
_PLAIN = str.maketrans(
    {
        "ﬀ": "ff",
        "ﬁ": "fi",
        "ﬂ": "fl",
        "ﬃ": "ffi",
        "ﬄ": "ffl",
        "\uf0b7": "•",
        "\uf0a7": "▪",
        "\xad": "-",
        "\x02": "-",
        "\ufffe": "-",
    }
)
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|cmbx|medi\b")
_ITALIC = re.compile(rb"(?i)ital|oblique|cmti|-it$")
_MONOSPACE = re.compile(
    rb"(?i)mono(?!type)|courier|consol|typewriter|menlo|monl|(?:cm|sf|ec|tx|t1x)(?:i|sl)?tt"
)
_THICKEST_RULE = 3.0
_MOST_OBJECTS = 20_000
_MOST_SEGMENTS = 4000


class _Font(NamedTuple):
    size: float
    angle: int
    """Anticlockwise, in quarter turns."""
    bold: bool
    monospace: bool
    invisible: bool
    face: str
    italic: bool
    colour: int


def turning(page: pdfium.PdfPage, quarter_turns: int) -> pdfium.PdfMatrix:
    """From PDF's coordinates to ours, for a page whose text runs at this angle."""
    left, bottom, right, top = page.get_bbox()
    return pdfium.PdfMatrix(
        *[
            (1, 0, 0, -1, -left, top),
            (0, 1, 1, 0, -bottom, -left),
            (-1, 0, 0, 1, right, -bottom),
            (0, -1, -1, 0, top, right),
        ][quarter_turns]
    )


def read_content(
    page: pdfium.PdfPage, number: int, graphics: bool = True
) -> tuple[PageContent, pdfium.PdfMatrix]:
    with closing(page.get_textpage()) as text_page:
        characters = _Characters(text_page)
        spans = characters.words()
        angles = Counter(characters.font(start).angle for _, start, _ in spans[:: len(spans) // 40 + 1])
        angle = angles.most_common(1)[0][0] if spans else page.get_rotation() // 90
        matrix = turning(page, angle)
        _, _, width, height = matrix.on_rect(*page.get_bbox())
        content = PageContent(number, width, height)
        invisible: list[Word] = []
        for text, start, end in spans:
            font = characters.font(start)
            words = characters.place(text, start, end, font, angle, matrix)
            (invisible if font.invisible else content.words).extend(words)
    if graphics or invisible:
        _read_graphics(page, matrix, content)
    content.words = _seen(content.words + _text_layer(invisible, content), width, height)
    if characters.has_right_to_left:
        content.words = words_from_runs(content.words)
    return content, matrix


def _text_layer(invisible: list[Word], content: PageContent) -> list[Word]:
    """Invisible words count when they transcribe a scan, and so outnumber those that are printed."""
    if len(invisible) <= len(content.words) or not (content.images or content.drawings):
        return []
    return invisible


def _seen(words: list[Word], width: float, height: float) -> list[Word]:
    """Without words that are off the page, or drawn again for a bold face or a shadow."""
    kept: list[Word] = []
    earlier: dict[str, list[Word]] = {}
    for word in words:
        if not (word.right > 0 and word.left < width and 0 < word.baseline < height + word.size):
            continue
        alike = earlier.setdefault(word.text, [])
        near = 0.15 * word.size
        for other in alike[-20:]:
            if -near < other.left - word.left < near and -near < other.baseline - word.baseline < near:
                other.bold = True
                break
        else:
            alike.append(word)
            kept.append(word)
    return kept


class _Characters:
    """A call into PDFium costs microseconds, so most words are measured only at their two ends."""

    def __init__(self, text_page: pdfium.PdfTextPage) -> None:
        self._page = text_page
        self._raw = text_page.raw
        self.has_right_to_left = self._is_as_drawn = False
        self._fonts: dict[bytes, _Font] = {}
        self._x, self._y, self._box = c_double(), c_double(), raw.FS_RECTF()
        self._matrix, self._name, self._flags = raw.FS_MATRIX(), create_string_buffer(128), c_int()

    def words(self) -> list[tuple[str, int, int]]:
        """Each with the indexes of its first character and of the one after its last."""
        text, count = self._page.get_text_range(errors="replace"), self._page.count_chars()
        if len(text) != count:  # It leaves out characters that have no Unicode, and joins surrogates.
            codes = (raw.FPDFText_GetUnicode(self._raw, index) for index in range(count))
            text = "".join([chr(code) if code < 0x110000 else "\0" for code in codes])
        self.has_right_to_left = bool(RIGHT_TO_LEFT.search(text))
        return [
            (match[0], *match.span()) for match in (RUN if self.has_right_to_left else _WORD).finditer(text)
        ]

    def font(self, index: int) -> _Font:
        drawn = raw.FPDFText_GetTextObject(self._raw, index)
        if (font := self._fonts.get(key := bytes(drawn))) is None:
            mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
            matrix, name, flags = self._matrix, self._name, self._flags
            name.value = b""
            raw.FPDFText_GetMatrix(self._raw, index, matrix)
            raw.FPDFText_GetFontInfo(self._raw, index, name, len(name), flags)
            red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint()
            raw.FPDFPageObj_GetFillColor(drawn, red, green, blue, alpha)
            size = raw.FPDFText_GetFontSize(self._raw, index)
            font = self._fonts[key] = _Font(
                round(abs(size) * math.hypot(matrix.c, matrix.d), 1) or 1.0,
                (round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) + 2 * (size < 0)) % 4,
                bool(_BOLD.search(name.value) or flags.value & 1 << 18),
                bool(_MONOSPACE.search(name.value) or flags.value & 1),
                mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
                name.value.rpartition(b"+")[2].decode("latin-1"),
                bool(_ITALIC.search(name.value) or flags.value & 1 << 6),
                red.value << 16 | green.value << 8 | blue.value,
            )
        return font

    def _extent(self, index: int, matrix: pdfium.PdfMatrix) -> tuple[float, float, float]:
        """A character's left, right and baseline."""
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._raw, index, box)
        raw.FPDFText_GetCharOrigin(self._raw, index, self._x, self._y)
        if matrix.a:
            one, other = matrix.a * box.left + matrix.e, matrix.a * box.right + matrix.e
            baseline = matrix.d * self._y.value + matrix.f
        else:
            one, other = matrix.c * box.bottom + matrix.e, matrix.c * box.top + matrix.e
            baseline = matrix.b * self._x.value + matrix.f
        return (one, other, baseline) if one <= other else (other, one, baseline)

    def place(
        self, text: str, start: int, end: int, font: _Font, angle: int, matrix: pdfium.PdfMatrix
    ) -> list[Word]:
        first = self._extent(start, matrix)
        last = self._extent(end - 1, matrix) if end - start > 1 else first
        left, right = min(first[0], last[0]), max(first[1], last[1])
        if font.angle != angle:
            word = _word(text, left, right, max(first[2], last[2]), font)
            word.upright, word.height = False, abs(first[2] - last[2]) + font.size / 2
            return [word]
        if self.has_right_to_left:
            if len(text) > 1 and RIGHT_TO_LEFT.match(text):
                # Some runs come as drawn, from the left. A lone ligature goes by the run before.
                self._is_as_drawn = first[0] < last[0] or (first[0] == last[0] and self._is_as_drawn)
                text = text[::-1] if self._is_as_drawn else text
            return [_word(text, left, right, first[2], font)]
        is_level = abs(first[2] - last[2]) < 0.15 * font.size
        # Digits beside letters or signs may be raised in mid-word, as in H2O or "109,".
        is_simple = text.isalpha() or text.isdigit() or self.font((start + end) // 2).size == font.size
        if is_simple and end - start > 2 and not text[-1].isalnum() and not text[:-1].isalpha():
            is_simple = self.font(end - 2).size == font.size
        if is_level and is_simple and right - left < font.size * (len(text) * 0.75 + 0.5):
            return [_word(text, left, right, first[2], font)]
        return list(self._piece_by_piece(text, start, matrix))

    def _piece_by_piece(self, text: str, start: int, matrix: pdfium.PdfMatrix) -> Iterator[Word]:
        """Parts a word at any gap that PDFium missed, and marks what is raised or lowered."""
        places = [self._extent(start + n, matrix) for n in range(len(text))]
        fonts = [self.font(start + n) for n in range(len(text))]
        size = max(font.size for font in fonts)
        cuts = [
            n
            for n, (one, other) in enumerate(pairwise(places), 1)
            if max(other[0] - one[1], one[0] - other[1]) > 0.5 * size or abs(other[2] - one[2]) > 0.8 * size
        ]
        for begin, end in pairwise([0, *cuts, len(text)]):
            main = max(range(begin, end), key=lambda n: fonts[n].size)
            font, baseline = fonts[main], places[main][2]
            written = ""
            for (own_size, level), run in groupby(
                range(begin, end), lambda n: (fonts[n].size, round(places[n][2], 1))
            ):
                written += scripted("".join(text[n] for n in run), own_size, baseline - level, font.size)
            left, right = min(p[0] for p in places[begin:end]), max(p[1] for p in places[begin:end])
            yield _word(written, left, right, baseline, font)


def _word(text: str, left: float, right: float, baseline: float, font: _Font) -> Word:
    if not (text.isascii() and text.isprintable()):
        text = text.translate(_PLAIN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = one_line(text) or "\ufffd"
    return Word(
        text,
        left,
        right,
        baseline,
        font.size,
        font.bold,
        font.monospace,
        face=font.face,
        italic=font.italic,
        colour=font.colour,
    )


def _read_graphics(page: pdfium.PdfPage, matrix: pdfium.PdfMatrix, content: PageContent) -> None:
    pending = [(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, matrix)]
    left = _MOST_OBJECTS
    while pending:
        holder, count, get, outer = pending.pop()
        for index in range(min(count(holder), left)):
            left -= 1
            kind = raw.FPDFPageObj_GetType(thing := get(holder, index))
            if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
                continue
            raw.FPDFPageObj_GetMatrix(thing, own := raw.FS_MATRIX())
            placed = pdfium.PdfMatrix.from_raw(own).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                pending.append((thing, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, placed))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                _read_path(thing, placed, content)
            else:
                box = Box(*placed.on_rect(0, 0, 1, 1))
                (content.rules if _is_thin(box) else content.images).append(box)


def _read_path(path: Any, matrix: pdfium.PdfMatrix, content: PageContent) -> None:
    raw.FPDFPath_GetDrawMode(path, is_filled := c_int(), is_stroked := c_int())
    x, y = c_float(), c_float()
    shapes: list[list[tuple[float, float]]] = []
    for index in range(min(raw.FPDFPath_CountSegments(path), _MOST_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not shapes or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for points in shapes:
        xs, ys = zip(*points, strict=True)
        box = Box(min(xs), min(ys), max(xs), max(ys))
        if _is_thin(box):
            content.rules += [box] * bool(len(points) > 1 and (is_filled or is_stroked))
        elif any(abs(x1 - x0) >= 1 and abs(y1 - y0) >= 1 for (x0, y0), (x1, y1) in pairwise(points)):
            content.drawings.append(box)
        else:
            for (x0, y0), (x1, y1) in pairwise(points if is_stroked else ()):
                content.rules.append(Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
            content.fills += [box] * bool(is_filled)


def _is_thin(box: Box) -> bool:
    return min(box.right - box.left, box.bottom - box.top) <= _THICKEST_RULE
