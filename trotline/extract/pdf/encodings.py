"""Gives characters their meaning where a font does not, and never lets a font's bare codes pass for text."""

import re
from collections import defaultdict
from string import ascii_letters

from trotline.extract.pdf.characters import Characters
from trotline.extract.pdf.fonts import Face
from trotline.extract.pdf.geometry import UNKNOWN
from trotline.extract.pdf.tex_fonts import tex_signs
from trotline.extract.symbol_fonts import symbol_table

_PRIVATE = re.compile("[\ue000-\uf8ff]")
_FIRST_CODES = re.compile(r"""[!"#$%&'()*+]""")
"""A subset's glyphs are often numbered from 33 as they are first used, so these stand for common letters."""
_RUN_OF_FIRST_CODES = re.compile(r"""[!"#$%&'()*+]{5}""")
_WORDLIKE = re.compile(r"[^\W\d_]?[a-zß-ÿ]+|[A-ZÀ-Þ]{1,16}(?![^\W_])|(?<![^\W_])\d+(?![A-Z])")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_LIGATURES = {
    0x0B: "ff", 0x0C: "fi", 0x0D: "fl", 0x0E: "ffi", 0x0F: "ffl",
    0x1B: "ff", 0x1C: "fi", 0x1D: "fl", 0x1E: "ffi", 0x1F: "ffl",
    0x10: "“", 0x11: "”", 0x15: "–", 0x16: "—",
}  # fmt: skip
"""TeX's two encodings of text have these where ASCII has control characters."""
_BITMAP = (
    _LIGATURES
    | {0xD7: "Œ", 0xF7: "œ", 0xFF: "ß"}
    | dict(enumerate("ĂĄĆČĎĚĘĞĹĽŁŃŇŊŐŔŘŚŠŞŤŢŰŮŸŹŽŻĲİđ§ăąćčďěęğĺľłńňŋőŕřśšşťţűůÿźžżĳ¡¿£", 0x80))
)
"""Fonts with no name are nearly always TeX's bitmaps, in its Cork encoding."""
_SUBSTITUTED = dict(
    zip("\uf06f\uf076\uf0a7\uf0a8\uf0b7\uf0d8\uf0fb\uf0fc\uf0fd\uf0fe", "☐❖▪☐•➢✗✓☒☑", strict=True)
)
"""LibreOffice draws a missing font's symbols with its own, under their old codes. These are common."""
_ENOUGH_TO_JUDGE = 40


def decode(characters: Characters, faces: set[Face]) -> None:
    """A character that stays without a meaning becomes the replacement character."""
    found = characters.found
    characters.has_maths = any(tex_signs(face.name) or "math" in face.name.lower() for face in faces)
    if not (
        characters.has_maths
        or any(symbol_table(face.name) for face in faces)
        or _PRIVATE.search(found)
        or _CONTROL.search(found.replace("\x02", ""))
        or _RUN_OF_FIRST_CODES.search(found)
        or any(map(characters.is_unmapped, characters.word_starts))
    ):
        return
    by_face: dict[str, list[int]] = defaultdict(list)
    for index, letter in enumerate(found):
        if not letter.isspace() or characters.is_unmapped(index):
            by_face[characters.font(index).style.face.name].append(index)
    doubtful: dict[str, list[int]] = {}
    for name, indexes in by_face.items():
        if signs := tex_signs(name):
            _decode_tex(characters, indexes, signs)
        elif table := symbol_table(name):
            _decode_symbols(characters, indexes, table)
        elif name == "OpenSymbol":
            for index in (n for n in indexes if _PRIVATE.match(found[n]) or found[n] in ascii_letters):
                characters[index] = _SUBSTITUTED.get(found[index], UNKNOWN)
        else:
            doubtful[name] = _bare_codes(characters, indexes)
    # A font with only a few characters is probably encoded as the page's others are.
    are_legible = is_legible(_as_read(characters, sorted(n for each in doubtful.values() for n in each)))
    for name, indexes in doubtful.items():
        if 2 * len(indexes) < len(by_face[name]):
            is_text = False  # The font explains its other glyphs, so these are no plain letters.
        else:
            is_text = is_legible(_as_read(characters, indexes)) if indexes[_ENOUGH_TO_JUDGE:] else are_legible
        for index in indexes:
            code = _code(found[index])
            if (
                found[index : index + 2] in (" L", " l") and not is_text
            ):  # TeX draws the letter's stroke first.
                characters[index], characters[index + 1] = "", "Ł" if found[index + 1] == "L" else "ł"
            elif not is_text:
                characters[index] = UNKNOWN
            elif (letters := (_LIGATURES if name else _BITMAP).get(code, chr(code))) != found[index]:
                characters[index] = letters


def is_legible(text: str) -> bool:
    """Whether bare codes read as words and numbers, as they do in a font that keeps to ASCII's order."""
    letters = re.sub("[^a-z]", "", text.lower())
    vowels = sum(map(letters.count, "aeiouy"))
    if len(letters) > 12 and not 0.25 < vowels / len(letters) < 0.6:
        return False
    signs = re.sub(r"[\s.,:;_()-]", "", text)
    return 0.75 * len(signs) <= sum(map(len, _WORDLIKE.findall(text)))


def _decode_tex(characters: Characters, indexes: list[int], signs: str) -> None:
    """Some programs claim that each code is its own letter, though the font has no such letter."""
    for index in indexes:
        letter = characters.found[index]
        is_false = letter.isascii() and letter.isalnum() and letter not in signs
        if is_false or characters.is_unmapped(index):
            characters[index] = signs[ord(letter)] if letter.isascii() else UNKNOWN
        elif _PRIVATE.match(letter):
            characters[index] = _ADOBE_PIECES.get(letter, UNKNOWN)


_ADOBE_PIECES = dict(zip(map(chr, range(0xF8E6, 0xF8FF)), "⏐⎯®©™⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎮⎞⎟⎠⎤⎥⎦⎫⎬⎭", strict=True))
"""Adobe's list of glyphs puts the pieces of tall brackets in the private use area."""


def _decode_symbols(characters: Characters, indexes: list[int], table: dict[int, str]) -> None:
    """A font of symbols has no Latin letters, so one that it gives is a code."""
    for index in indexes:
        letter = characters.found[index]
        is_code = letter.isalpha() and letter < "\u0100" and letter != "µ"
        if characters.is_unmapped(index) or "\x7f" <= letter < "\xa0":
            characters[index] = UNKNOWN  # This is a glyph's number, which is not its code.
        elif is_code or _PRIVATE.match(letter):
            characters[index] = _ADOBE_PIECES.get(letter) or table.get(ord(letter), UNKNOWN)


def _bare_codes(characters: Characters, indexes: list[int]) -> list[int]:
    text = "".join([characters.found[index] for index in indexes])
    first_codes, private = _FIRST_CODES.findall(text), _PRIVATE.findall(text)
    # A list of the signs that a password may have names each of them only once.
    is_repetitive = len(first_codes) > 2 * len(set(first_codes)) > 14
    if is_repetitive and len(first_codes) > 0.3 * len(text) > 3 * sum(map(str.islower, text)):
        return indexes
    if len(set(private)) > 7 and len(private) > 0.6 * len(text) > 12:  # Fewer are icons or bullets.
        return indexes
    return [index for index in indexes if characters.is_unmapped(index)]


def _as_read(characters: Characters, indexes: list[int]) -> str:
    letters = [
        " " * (index - before > 1) + _LIGATURES.get(code := _code(characters.found[index]), chr(code))
        for before, index in zip([0, *indexes], indexes, strict=False)
    ]
    return "".join(letters)


def _code(letter: str) -> int:
    """Windows moves the codes of a font that calls itself symbolic into the private use area."""
    return ord(letter) - 0xF000 * ("\uf020" <= letter <= "\uf0ff")
