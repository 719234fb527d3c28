"""Joins the letters of a word that is set widely, between which PDFium has put spaces."""

import re
from itertools import pairwise

from trotline.extract.pdf.characters import Characters

_SPACED = re.compile(r"(?<!\S)[^\W\d_](?: [^\W\d_]){3,}(?: [?!:])?(?!\S)")
_WIDEST = 0.27
"""Letters that are more ems apart are a row of initials, or the cells of a table."""


def join_spaced_letters(characters: Characters) -> None:
    for run in _SPACED.finditer(characters.found):
        letters = [characters.glyph(index) for index in range(run.start(), run.end(), 2)]
        gaps = [(other.left - one.right) / one.size for one, other in pairwise(letters)]
        if characters.font(run.start()).style.face.italic or not 0 < min(gaps) < _WIDEST:
            continue  # Italic letters are a formula's.
        for space, gap in zip(range(run.start() + 1, run.end(), 2), gaps, strict=True):
            if gap < min(gaps) + 0.12 and characters.is_generated(space):
                characters[space] = ""
