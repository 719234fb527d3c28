"""Joins an accent that is drawn by itself, as TeX draws them, to the letter that it stands over or under."""

import re
import unicodedata

from trotline.extract.pdf.characters import Characters, Glyph
from trotline.extract.pdf.geometry import Box

_COMBINING = dict(
    zip(
        "`´ˆ˜¯ˉ˘˙¨˚˝ˇ¸˛\u20d7",
        "\u0300\u0301\u0302\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u20d7",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_COMBINING)}]")
_SLASH = re.compile("\u0338")
_DOTTED = str.maketrans("ıȷ", "ij")
_MOST_ACCENTS = 2000


def join_accents(characters: Characters) -> None:
    count = len(characters.found)
    for index in characters.holding(_SLASH) if characters.has_maths else ():
        # TeX draws the slash of a negation first, and then the sign under it.
        after = next((n for n in range(index + 1, count) if characters[n].strip()), None)
        if after is not None and characters.glyph(after).left < characters.glyph(index).ink.right:
            characters[after] += "\u0338"
            for each in range(index, after):
                characters[each] = ""
    for index in characters.holding(_ACCENT)[:_MOST_ACCENTS]:
        accent = characters.glyph(index)
        if len(accent.text) == 1 and (letter := _letter_of(accent, characters)):
            joined = letter.text.translate(_DOTTED) + _COMBINING[accent.text]
            characters[letter.indexes[0]] = unicodedata.normalize("NFC", joined)
            characters[index] = ""
            characters.close_up(index)


def without_accents(text: str) -> str:
    """A search ignores accents, but one that stands by itself would part its word."""
    return _ACCENT.sub("", text).translate(_DOTTED) if _ACCENT.search(text) else text


def _letter_of(accent: Glyph, characters: Characters) -> Glyph | None:
    x, size = (accent.ink.left + accent.ink.right) / 2, accent.size
    around = characters.near(Box(x, accent.baseline - 0.3 * size, x, accent.baseline + 0.8 * size))
    under = [
        glyph
        for glyph in around
        if glyph.text[0].isalpha()
        and not _ACCENT.match(glyph.text)
        and glyph.left < x < glyph.right + 0.05 * size
    ]
    return min(under, key=lambda glyph: abs(glyph.left + glyph.right - 2 * x), default=None)
