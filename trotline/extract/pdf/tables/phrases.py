"""Groups words into lines, and a line's words into phrases that wide gaps or rules set apart."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.tables.rules import Rule, crosses

_VALUE = re.compile(
    r"[-–—−+±<>≤≥~$€£¥(\[#*†‡ ]*[.,]?\d[-–−\d.,:/ ]*(?:%|[kKMB]|bn|m)?[)\]*†‡!% ]*(?:\^\{.*\})?"
    r"|[-–—−†‡#*]+|[nN][./]?[aA]\.?"
)
_LEADER = re.compile(r"[.·…_]+|-{4,}|={4,}")
MARKER = re.compile(r"[^\w\s$€£¥%<>#]|o|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{1,4})[.)]|\[\w{1,8}\]|\d+(?:\.\d+)+\.")
CAPTION = re.compile(
    r"(?i)(?:table|tab\.|figure|fig\.|exhibit|chart) ?[A-Z]{0,3}[-.]?\d|(?:source|note)s? ?:"
)
_PUNCTUATED = re.compile(r"-?\d+(?:[.,]\d+)+%?")
_NOTE_MARK = re.compile(r"%|\*+|[†‡]|\([1-9a-z]\)")
_CURRENCIES = frozenset("$€£¥")
BULLETS = frozenset("•●▪◦■‣")


@dataclass(slots=True, eq=False)
class Phrase:
    words: list[Word]
    left: float
    right: float

    @property
    def text(self) -> str:
        return text_of(self.words)

    @property
    def is_prose(self) -> bool:
        return len(self.words) >= 5 and self.right - self.left > 12 * self.words[0].size


@dataclass(slots=True, eq=False)
class Line:
    phrases: list[Phrase]
    baseline: float
    size: float

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size

    @property
    def left(self) -> float:
        return self.phrases[0].left

    @property
    def right(self) -> float:
        return self.phrases[-1].right


def text_of(words: Iterable[Word]) -> str:
    return " ".join([word.text for word in words])


def is_value(words: list[Word]) -> bool:
    """A number, or a sign that stands for one."""
    return 0 < len(words) < 5 and _VALUE.fullmatch(text_of(words)[:40]) is not None


def is_leader(word: Word) -> bool:
    return _LEADER.fullmatch(word.text) is not None


def by_baseline(words: Iterable[Word]) -> list[list[Word]]:
    lines: list[list[Word]] = []
    baseline = size = 0.0
    for word in sorted(words, key=attrgetter("baseline")):
        if lines and word.baseline - baseline < 0.45 * max(size, word.size):
            lines[-1].append(word)
            if word.size <= size:
                continue
        else:
            lines.append([word])
        baseline, size = word.baseline, word.size
    return [sorted(line, key=attrgetter("left")) for line in lines]


def lines_of(words: Iterable[Word], vertical: list[Rule]) -> list[Line]:
    return [line_of(line, vertical) for line in by_baseline(words)]


def line_of(words: list[Word], vertical: list[Rule]) -> Line:
    main = max(words[0], words[len(words) // 2], key=attrgetter("size"))
    gaps = [other.left - one.right for one, other in pairwise(words)]
    widest = (1.1 if main.monospace else 0.7) * main.size
    # Justified text has wide spaces, but all are alike.
    if len(gaps) >= 4 and (usual := sorted(gaps)[len(gaps) // 2]) < 2 * widest and 1.7 * usual > widest:
        widest = 1.7 * usual if sum(word.text.islower() for word in words) > len(words) / 2 else widest
    phrases = [Phrase([words[0]], words[0].left, words[0].right)]
    for gap, (one, word) in zip(gaps, pairwise(words), strict=True):
        # Most words are a space apart, and need no closer look.
        is_apart = ((gap > widest or not one.text[-1].isalpha()) and _is_apart(one, word, widest)) or bool(
            vertical and crosses(vertical, one.right - 1, word.left + 1, word.baseline - 0.3 * word.size)
        )
        last = phrases[-1]
        if (
            word.text[0] in ".·…"
            and is_leader(word)
            and (len(word.text) > 3 or gap < widest or is_leader(one))
        ):
            last.words.append(word)
        elif is_apart or (len(last.words) > 2 and is_leader(one) and is_leader(last.words[-2])):
            phrases.append(Phrase([word], word.left, word.right))
        else:
            last.words.append(word)
            last.right = max(last.right, word.right)
    return Line(phrases, main.baseline, main.size)


def _is_apart(one: Word, word: Word, widest: float) -> bool:
    gap = word.left - one.right
    if gap > widest:
        if one.text in _CURRENCIES or (one.text in BULLETS and gap < 3 * word.size):
            return False
        return not (gap < 1.2 * word.size and _NOTE_MARK.fullmatch(word.text) and is_value([one]))
    if not one.text[-1].isdigit():
        return one.text.endswith("..") and is_value([word])
    if word.text in _CURRENCIES:
        return gap > 0.45 * word.size and is_value([one])
    # One space parts two numbers, unless it may be what parts the thousands.
    if _PUNCTUATED.fullmatch(one.text) and _PUNCTUATED.fullmatch(word.text):
        return True
    return (
        gap > 0.45 * word.size
        and not word.monospace
        and word.text[0] != "("
        and is_value([one])
        and is_value([word])
    )
