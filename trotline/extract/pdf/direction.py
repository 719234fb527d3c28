"""Right-to-left words. PDFium reverses each run of letters, but may misplace the signs and digits by it."""

import re
import unicodedata
from itertools import groupby
from operator import itemgetter

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.lines import RIGHT_TO_LEFT, RTL_LETTERS, rows_of

RUN = re.compile(
    rf"[{RTL_LETTERS}]+|[^\W{RTL_LETTERS}]+(?:[.,:/-][^\W{RTL_LETTERS}]+)*%?|[^\s\x00\ufeff\u200e\u200f]"
)
"""Letters of one direction, or a sign."""
_OPENING, _CLOSING = str.maketrans(")]", "(["), str.maketrans("([", ")]")
_LIGATURES = {unicodedata.normalize("NFKC", chr(code)) for code in range(0xFC00, 0xFEFD)} | {"لله"}


def in_reading_order(text: str, places: list[tuple[float, float]], is_as_drawn: bool) -> str:
    """The letters of a ligature share a place, and keep their order when a run is reversed."""
    groups = [
        "".join([letter for letter, _ in run])
        for _, run in groupby(zip(text, places, strict=True), itemgetter(1))
    ]
    if is_as_drawn:
        return "".join(reversed(groups))
    # PDFium has reversed them too, unless the font gave the ligature as one character.
    return "".join([max(letters[::-1], letters, key=_likelihood) for letters in groups])


def _likelihood(ligature: str) -> tuple[bool, bool]:
    return ligature in _LIGATURES, ligature.startswith("ل")


def words_from_runs(runs: list[Word]) -> list[Word]:
    """Joins the runs that touch."""
    words = []
    for row in rows_of([run for run in runs if run.upright]):
        groups: list[list[Word]] = []
        edge = float("-inf")
        for run in row:
            if run.left - edge > 0.13 * run.size:
                groups.append([])
            groups[-1].append(run)
            edge = max(edge, run.right)
        is_mixed = any(RIGHT_TO_LEFT.match(run.text) for run in row)
        words += [_joined(group, is_mixed) for group in groups]
    return words + [run for run in runs if not run.upright]


def _joined(runs: list[Word], is_mixed: bool) -> Word:
    texts = [run.text for run in runs]
    text = "".join(texts)
    if RIGHT_TO_LEFT.search(text):
        # Normalising gives Arabic's letters for their shapes. A bracket may or may not have been mirrored.
        text = unicodedata.normalize("NFKC", "".join(reversed(texts)))
        text = text[0].translate(_OPENING) + text[1:]
        text = re.sub(r"\W{1,4}$", lambda signs: signs[0].translate(_CLOSING), text)
    elif is_mixed and text[0] in ".,:;!?":
        text = text[1:] + text[0]  # It closes a right-to-left clause.
    word = runs[0]
    word.text, word.right = text, max(run.right for run in runs)
    return word
