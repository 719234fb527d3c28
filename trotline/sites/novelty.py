"""Whether a page says anything new. Filters and calendars only deal out the same lines in other ways."""

import re
import zlib
from collections.abc import Sequence
from enum import Enum

import msgspec

from trotline.document.leaves import Leaf
from trotline.document.writers.plain import PLAIN
from trotline.sites.entries import Piece
from trotline.sites.traps import Novelty, without_numbers

_MOST_LINES = 100_000
_FIGURES_OF_A_TABLE = 8
_FIGURE = re.compile(r"\b\d{1,12}(?:\.\d{1,6})?\b")


class Gist(Enum):
    UNKNOWN = "Its lines were not compared."
    OLD = "Other pages have all of its lines."
    FIGURES = "Its numbers are its content."


class Lines(msgspec.Struct, frozen=True):
    checksums: list[int]
    has_figures: bool


def novelty_of(gist: Gist, *, is_copy: bool, is_similar: bool) -> Novelty:
    """`is_similar` is whether another page differs from it only in numbers."""
    if is_copy:
        return Novelty.NONE
    return Novelty.LITTLE if gist == Gist.OLD or (is_similar and gist != Gist.FIGURES) else Novelty.NEW


def lines_of(pieces: Sequence[Piece]) -> Lines:
    """It runs in a worker. Days, times, years and the numbers of pages in a row are no figures."""
    texts = (PLAIN.write(msgspec.msgpack.decode(each.leaves, type=list[Leaf])) for each in pieces)
    text = "\n".join([*(each.section for each in pieces), *texts])
    lines = {" ".join(re.findall(r"\w+", line)) for line in without_numbers(text).splitlines()}
    numbers = set(map(float, _FIGURE.findall(text)))
    figures = [n for n in numbers if (n % 1 or 60 < n < 1900 or n > 2100) and n - 1 not in numbers]
    return Lines([zlib.crc32(line.encode()) for line in lines if line], len(figures) >= _FIGURES_OF_A_TABLE)


class SeenLines:
    """Remembers which page of a host first had each line. To forget only makes a series a little longer."""

    def __init__(self) -> None:
        self._pages: dict[int, int] = {}

    def judge(self, page: int, lines: Lines) -> Gist:
        if len(self._pages) > _MOST_LINES:
            self._pages.clear()
        owners = {self._pages.setdefault(each, page) for each in lines.checksums[:_MOST_LINES]}
        return Gist.FIGURES if lines.has_figures else Gist.UNKNOWN if page in owners else Gist.OLD
