"""A page's characters as PDFium finds them, and the words that they make."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from ctypes import c_double
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from trotline.extract.pdf.direction import RUN, in_reading_order
from trotline.extract.pdf.fonts import Style, Styles
from trotline.extract.pdf.geometry import BLACKED_OUT, UNKNOWN, Box, Word
from trotline.extract.pdf.graphics import placed
from trotline.extract.pdf.lines import RIGHT_TO_LEFT, with_scripts
from trotline.extract.pdf.tex_fonts import composed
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
_NOT_A_SPACE = re.compile(r"\S")
_BARS, _UNKNOWNS = re.compile(f"{BLACKED_OUT}+"), re.compile(f"{UNKNOWN}+")


class Font(NamedTuple):
    size: float
    angle: int
    """Anticlockwise, in quarter turns."""
    style: Style


@dataclass(slots=True, eq=False)
class Glyph:
    """It is one character, or a part of a formula that has been put together from several."""

    text: str
    indexes: list[int]
    left: float
    right: float
    baseline: float
    size: float
    ink: Box


class Characters:
    """A call into PDFium costs microseconds, so most words are measured only at their two ends."""

    def __init__(self, page: pdfium.PdfPage, text_page: pdfium.PdfTextPage, styles: Styles) -> None:
        self._raw, self._styles = text_page.raw, styles
        self._fonts: dict[bytes, Font] = {}
        self._x, self._y, self._box, self._matrix = c_double(), c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
        text, count = text_page.get_text_range(errors="replace"), text_page.count_chars()
        if len(text) != count:  # It leaves out characters that have no Unicode, and joins surrogates.
            codes = (raw.FPDFText_GetUnicode(self._raw, index) for index in range(count))
            text = "".join([chr(code) if code < 0x110000 else "\0" for code in codes])
        self.found = text
        """This has one character for each index, and stays as PDFium gave it."""
        self.word_starts = [match.start() for match in _WORD.finditer(text)]
        self.struck: set[int] = set()
        self.has_maths = False
        self._changes: dict[int, str] = {}
        self._placed: dict[tuple[str, int], list[Word]] = {}
        self._glyphs: dict[int, Glyph] = {}
        self._is_as_drawn = False
        angles = Counter(self.font(n).angle for n in self.word_starts[:: len(self.word_starts) // 40 + 1])
        self._angle = angles.most_common(1)[0][0] if angles else page.get_rotation() // 90
        self.matrix = _turning(page, self._angle)

    def __getitem__(self, index: int) -> str:
        return self._changes.get(index, self.found[index])

    def __setitem__(self, index: int, text: str) -> None:
        """A character may become several, or none. `near` goes by the text as it was when first asked."""
        self._changes[index] = text
        self._glyphs.pop(index, None)

    def close_up(self, index: int) -> None:
        """PDFium may have put spaces around a character that is now gone, in the middle of a word."""
        before = next((n for n in range(index, -1, -1) if self[n].strip()), None)
        after = next((n for n in range(index, len(self.found)) if self[n].strip()), None)
        if before is not None and after is not None:
            one, other = self.glyph(before), self.glyph(after)
            if abs(other.left - one.right) < 0.15 * one.size > abs(other.baseline - one.baseline):
                self._changes.update(dict.fromkeys(range(before + 1, after), ""))

    @property
    def text(self) -> str:
        return self._current()[0]

    def holding(self, signs: re.Pattern[str]) -> list[int]:
        """Gives the index of each match."""
        text, indexes = self._current()
        return [indexes[match.start()] for match in signs.finditer(text)]

    def by_text_object(self) -> dict[bytes, list[int]]:
        """Gives the indexes of the characters that each object draws, under the bytes of its handle."""
        indexes, get, page = defaultdict(list), raw.FPDFText_GetTextObject, self._raw
        for index in self.holding(_NOT_A_SPACE):
            indexes[bytes(get(page, index))].append(index)
        return dict(indexes)

    def is_unmapped(self, index: int) -> bool:
        """Its font does not say what it stands for, so we have only its code."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._raw, index) == 1)

    def is_generated(self, index: int) -> bool:
        """PDFium made it up, as the space or the line break between two pieces of text."""
        return bool(raw.FPDFText_IsGenerated(self._raw, index) == 1)

    def font(self, index: int) -> Font:
        drawn = raw.FPDFText_GetTextObject(self._raw, index)
        if (font := self._fonts.get(key := bytes(drawn))) is None:
            raw.FPDFText_GetMatrix(self._raw, index, matrix := self._matrix)
            size = raw.FPDFText_GetFontSize(self._raw, index)
            font = self._fonts[key] = Font(
                round(abs(size) * math.hypot(matrix.c, matrix.d), 1) or 1.0,
                (round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) + 2 * (size < 0)) % 4,
                self._styles.of(drawn),
            )
        return font

    def glyph(self, index: int) -> Glyph:
        if (glyph := self._glyphs.get(index)) is None:
            left, right, bottom, top = sides = c_double(), c_double(), c_double(), c_double()
            raw.FPDFText_GetCharBox(self._raw, index, *sides)
            ink = placed(self.matrix, left.value, bottom.value, right.value, top.value)
            glyph = Glyph(self[index], [index], *self._extent(index), self.font(index).size, ink)
            self._glyphs[index] = glyph
        return glyph

    def near(self, box: Box) -> list[Glyph]:
        """Gives the glyphs of the upright words that have their baselines in the box."""
        indexes = dict.fromkeys(index for _, own in self.words_near(box) for index in own)
        return [self.glyph(index) for index in indexes if self[index].strip()]

    def words_near(self, box: Box) -> list[tuple[Word, Sequence[int]]]:
        """Gives those words themselves, each with its indexes. They need no measuring."""
        baselines, words = self._by_baseline
        level = words[bisect_left(baselines, box.top) : bisect_right(baselines, box.bottom)]
        return [each for each in level if each[0].left <= box.right and box.left <= each[0].right]

    @cached_property
    def waists(self) -> set[int]:
        """A line through the middle of some word's small letters is at one of these heights."""
        lines = {(word.baseline, word.size) for word, _ in self._by_baseline[1]}
        return {
            y
            for low, size in lines
            for y in range(int(low - 0.48 * min(size, 99)), int(low - 0.15 * size) + 1)
        }

    @cached_property
    def _by_baseline(self) -> tuple[list[float], list[tuple[Word, Sequence[int]]]]:
        words = sorted((each for each in self._words() if each[0].upright), key=lambda each: each[0].baseline)
        return [word.baseline for word, _ in words], words

    @cached_property
    def has_right_to_left(self) -> bool:
        return bool(RIGHT_TO_LEFT.search(self.found))

    def words(self) -> list[Word]:
        return [word for word, _ in self._words()]

    def _words(self) -> Iterator[tuple[Word, Sequence[int]]]:
        whole, indexes = self._current()
        for match in (RUN if self.has_right_to_left else _WORD).finditer(whole):
            text, own = match[0], indexes[match.start() : match.end()]
            if self.struck and not self.struck.isdisjoint(own):
                yield from self._partly_struck(text, own)
                continue
            if (words := self._placed.get((text, own[0]))) is None:
                words = self._placed[text, own[0]] = self._place(text, own)
            for word in words:
                yield word, own

    def _partly_struck(self, text: str, indexes: Sequence[int]) -> Iterator[tuple[Word, Sequence[int]]]:
        for is_struck, group in groupby(zip(text, indexes, strict=True), lambda pair: pair[1] in self.struck):
            letters, own = zip(*group, strict=True)
            for word in self._place("".join(letters), own):
                # Code is given exactly, and so could not show the mark.
                word.struck, word.monospace = is_struck, word.monospace and not is_struck
                yield word, own

    def _current(self) -> tuple[str, Sequence[int]]:
        """Gives the text with its changes, and the index of each of its characters."""
        if not self._changes:
            return self.found, range(len(self.found))
        parts, indexes, start = list[str](), list[int](), 0
        for index, text in sorted(self._changes.items()):
            parts += self.found[start:index], text
            indexes += [*range(start, index), *[index] * len(text)]
            start = index + 1
        return "".join(parts) + self.found[start:], [*indexes, *range(start, len(self.found))]

    def _extent(self, index: int) -> tuple[float, float, float]:
        """A character's left, right and baseline."""
        box, matrix = self._box, self.matrix
        raw.FPDFText_GetLooseCharBox(self._raw, index, box)
        raw.FPDFText_GetCharOrigin(self._raw, index, self._x, self._y)
        if matrix.a:
            one, other = matrix.a * box.left + matrix.e, matrix.a * box.right + matrix.e
            baseline = matrix.d * self._y.value + matrix.f
        else:
            one, other = matrix.c * box.bottom + matrix.e, matrix.c * box.top + matrix.e
            baseline = matrix.b * self._x.value + matrix.f
        return (one, other, baseline) if one <= other else (other, one, baseline)

    def _place(self, text: str, indexes: Sequence[int]) -> list[Word]:
        font, first = self.font(indexes[0]), self._extent(indexes[0])
        last = self._extent(indexes[-1]) if len(text) > 1 else first
        left, right = min(first[0], last[0]), max(first[1], last[1])
        if font.angle != self._angle:
            word = word_of(text, left, right, max(first[2], last[2]), font)
            word.upright, word.height = False, abs(first[2] - last[2]) + font.size / 2
            return [word]
        if self.has_right_to_left:
            if len(text) > 1 and RIGHT_TO_LEFT.match(text):
                # Some runs come as drawn, from the left. A lone ligature goes by the run before.
                self._is_as_drawn = first[0] < last[0] or (first[0] == last[0] and self._is_as_drawn)
                text = in_reading_order(text, [self._extent(n)[:2] for n in indexes], self._is_as_drawn)
            return [word_of(text, left, right, first[2], font)]
        is_level = abs(first[2] - last[2]) < (0.05 if self.has_maths else 0.15) * font.size
        # Digits beside letters or signs may be raised in mid-word, as in H2O or "109,".
        is_simple = text.isalpha() or text.isdigit() or self.font(indexes[len(text) // 2]).size == font.size
        if is_simple and len(text) > 2 and not text[-1].isalnum() and not text[:-1].isalpha():
            is_simple = self.font(indexes[-2]).size == font.size
        if is_simple and self.has_maths and not (text.isalpha() and len(text) > 4):
            is_simple = all(self.font(index).size == font.size for index in indexes[1:])
        if is_level and is_simple and right - left < font.size * (len(text) * 0.75 + 0.5):
            return [word_of(text, left, right, first[2], font)]
        return list(self._piece_by_piece(text, indexes))

    def _piece_by_piece(self, text: str, indexes: Sequence[int]) -> Iterator[Word]:
        """Parts a word at any gap that PDFium missed, and marks what is raised or lowered."""
        places, fonts = [*map(self._extent, indexes)], [*map(self.font, indexes)]
        size = max(font.size for font in fonts)
        cuts = [
            n
            for n, (one, other) in enumerate(pairwise(places), 1)
            if max(other[0] - one[1], one[0] - other[1]) > 0.5 * size or abs(other[2] - one[2]) > 0.8 * size
        ]
        for begin, end in pairwise([0, *cuts, len(text)]):
            main = max(range(begin, end), key=lambda n: fonts[n].size)
            font, baseline = fonts[main], places[main][2]
            levels = groupby(range(begin, end), lambda n: (fonts[n].size, round(places[n][2], 1)))
            runs = [("".join(text[n] for n in run), *level) for level, run in levels]
            written = with_scripts(runs, font.size, baseline)
            left, right = min(p[0] for p in places[begin:end]), max(p[1] for p in places[begin:end])
            yield word_of(written, left, right, baseline, font)


def word_of(text: str, left: float, right: float, baseline: float, font: Font) -> Word:
    if not (text.isascii() and text.isprintable()):
        text = text.translate(_PLAIN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _UNKNOWNS.sub(UNKNOWN, _BARS.sub(BLACKED_OUT * 3, one_line(composed(text)))) or UNKNOWN
    face, colour = font.style[:2]
    return Word(
        text, left, right, baseline, font.size, face.bold, face.monospace,
        face=face.name, italic=face.italic, colour=colour,
    )  # fmt: skip


def _turning(page: pdfium.PdfPage, quarter_turns: int) -> pdfium.PdfMatrix:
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
