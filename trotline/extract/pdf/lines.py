"""Words into lines, and lines into text."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from trotline.document.text import Text, TextBuilder
from trotline.extract.pdf.geometry import Table, Word

RTL_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{RTL_LETTERS}]")
UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
LEADER = re.compile(r" ?(?:\. ?){6,}")
_SCRIPTED = re.compile(r"([\^_])\{((?:[^{}\n]|\{[^{}\n]+\})+)\}")
_UNRAISED = frozenset(["st", "nd", "rd", "th", "®", "™", "©", "†", "‡", "*"])


class Look(NamedTuple):
    link: str = ""
    struck: bool = False

    def shared_with(self, other: "Look") -> "Look":
        """The space between two words has this look."""
        return Look(self.link * (self.link == other.link), self.struck and other.struck)


Piece = tuple[str, Look]
_USUAL = Look()


@dataclass(slots=True, eq=False)
class Line:
    """A line or a part of one, or else a table. On a right-to-left page, `left` and `right` are mirrored."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float
    table: Table | None = None

    @property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])


def usual_size(words: Iterable[Word]) -> float:
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[word.size] += len(word.text)
    return max(sizes, key=sizes.__getitem__, default=0.0)


def line_of(words: list[Word], is_mirrored: bool = False) -> Line:
    """`words` run from left to right."""
    main = words[0]
    if len({word.size for word in words}) > 1:
        size = usual_size(words)
        main = next(word for word in words if word.size == size)
    left, right = words[0].left, words[-1].right
    return Line(words, *((-right, -left) if is_mirrored else (left, right)), main.baseline, main.size)


def rows_of(words: list[Word]) -> list[list[Word]]:
    """The words that share a baseline, from the top and from the left."""
    rows: list[list[Word]] = []
    limit = float("-inf")
    for word in sorted(words, key=attrgetter("baseline")):
        if word.baseline > limit:
            rows.append([])
            limit = word.baseline + 0.2 * min(word.size, 12)
        rows[-1].append(word)
    return [sorted(row, key=attrgetter("left")) for row in rows]


def split_at_gaps(row: list[Word], ems: float) -> list[list[Word]]:
    parts = [row[:1]]
    for before, word in pairwise(row):
        if word.left - before.right > ems * min(before.size, word.size):
            parts.append([])
        parts[-1].append(word)
    return parts


def is_right_to_left(words: list[Word]) -> bool:
    text = "".join([word.text for word in words])
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def in_logical_order(words: list[Word], is_mirrored: bool) -> list[Word]:
    """`words` run from left to right. A phrase in the other direction keeps its own order."""
    is_rtl = [not word.text.isascii() and bool(RIGHT_TO_LEFT.search(word.text)) for word in words]
    if not any(is_rtl):
        return words
    if is_mirrored or is_right_to_left(words):
        words = words[::-1]
        is_against = [not rtl for rtl in reversed(is_rtl)]
    else:
        is_against = is_rtl
    ordered: list[Word] = []
    phrase: list[Word] = []
    neutral: list[Word] = []
    for word, against in zip(words, is_against, strict=True):
        if not any(map(str.isalpha, word.text)):
            (neutral if phrase else ordered).append(word)
        elif against:
            phrase += [*neutral, word]
            neutral = []
        else:
            ordered += [*reversed(phrase), *neutral, word]
            phrase, neutral = [], []
    return [*ordered, *reversed(phrase), *neutral]


def scripted(text: str, size: float, rise: float, main_size: float) -> str:
    """Marks text that is small and raised or lowered."""
    if size > 0.9 * main_size or text in _UNRAISED or not text.strip("′″"):
        return text
    sign = "^" if rise > 0.2 * main_size else "_" if rise < -0.08 * main_size else ""
    return marked if _SCRIPTED.fullmatch(marked := f"{sign}{{{text}}}") else text


def with_scripts(runs: list[tuple[str, float, float]], size: float, baseline: float) -> str:
    """Each run is its text, its size and its baseline. A script may have smaller ones of its own."""
    written, at = "", 0
    while at < len(runs):
        text, own_size, level = runs[at]
        end = at + 1
        while end < len(runs) and own_size <= 0.9 * size and runs[end][1] < 0.9 * own_size:
            end += 1
        text += with_scripts(runs[at + 1 : end], own_size, level)
        written, at = written + scripted(text, own_size, baseline - level, size), end
    return written


def pieces_of(line: Line) -> list[Piece]:
    """The line's words, which are in logical order, and the spaces between them."""
    pieces: list[Piece] = []
    before, follows_script = None, False
    for word in line.words:
        text, look = word.text, Look(word.link, word.struck) if word.link or word.struck else _USUAL
        if (
            before
            and follows_script
            and word.size < 0.9 * before.size
            and _gap(before, word) < 0.2 * before.size
        ):
            inner = scripted(text, word.size, before.baseline - word.baseline, before.size)
            pieces[-1] = f"{pieces[-1][0][:-1]}{inner}}}", look  # It is a script's own script.
            continue
        if word.size != line.size and word.upright:
            text = scripted(text, word.size, line.baseline - word.baseline, line.size)
        follows_script = text is not word.text
        if before and not (word.upright and _are_joined(before, word, line.size, is_script=follows_script)):
            pieces.append((" ", look if look is _USUAL else look.shared_with(pieces[-1][1])))
        pieces.append((text, look))
        before = word
    return pieces


def _gap(one: Word, other: Word) -> float:
    return max(other.left - one.right, one.left - other.right)


def _are_joined(before: Word, word: Word, size: float, *, is_script: bool) -> bool:
    if (gap := _gap(before, word) / size) > 0.5:
        return False
    unspaced = bool(UNSPACED.match(word.text)) + bool(UNSPACED.match(before.text[-1]))
    is_suffix = is_script or (word.text in (",", ".", "′", "′′") and before.text[-1] not in ".,")
    if unspaced == 2 or (gap < 0.18 and is_suffix):
        return True
    return gap < 0.1 and bool(unspaced or before.size != word.size or before.struck != word.struck)


def text_of(pieces: list[Piece]) -> Text:
    builder = TextBuilder()
    for (link, is_struck), run in groupby(pieces, lambda piece: piece[1]):
        words = LEADER.sub(" … ", "".join([words for words, _ in run]))
        if is_struck:
            builder.open("struck")
        if link and link.removeprefix("mailto:").rstrip("/") not in words:
            label = words.rstrip(".,;:") or words
            builder.open("link", link)
            _add_scripted(builder, label.replace("\n", " "))
            builder.close()
            words = words[len(label) :]
        _add_scripted(builder, words)
        if is_struck:
            builder.close()
    return builder.finish().stripped()


def _add_scripted(builder: TextBuilder, words: str) -> None:
    first, *rest = _SCRIPTED.split(words)
    builder.add(first)
    for sign, shifted, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        builder.add(shifted, "raised" if sign == "^" else "lowered")
        builder.add(after)
