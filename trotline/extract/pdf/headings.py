"""Which lines are headings, by rules that give the same level whichever pages are read."""

import re
from collections import Counter
from itertools import groupby, pairwise

from trotline.extract.pdf.lines import UNSPACED, Line, usual_size
from trotline.extract.pdf.lists import BULLET, NUMBER
from trotline.extract.pdf.styles import is_bold, is_code, stands_out, usual_style

CAPTION = re.compile(
    r"(?i)(?:table|tab\.|tabelle|tableau|tabla|figure|figura|fig\.?|abbildung|abb\.|exhibit|chart"
    r"|graph|diagram|plate|photo|image|map|listing|algorithm)"
    r"(?: ?(?-i:[A-Z]{0,2})[-.]?\d| [IVX]+\b| ?:)|sources? ?:|[图表図] ?\d"
)
_NUMBERING = re.compile(r"(\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2}){0,4})\.? (?=[^\W\d])")
_OPENING = re.compile(r"(?i:chapter|part|section|appendix|annex|article) [\dA-Z]+\b|(?:[IVX]+|[A-Z])\. ")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = r"(?:\d\d?\w{0,2} )?" + _MONTH + r",? (?:\d\d?\w{0,2},? )?\d{4}$"
_NOT_A_TITLE = re.compile(
    rf"(?i){_DATE}|by |\^|\[.] |.*(?:(?:\. ?){{5}}|\w@\w|://|www\.|[=≤≥©]|[,;、。]$)|[“\"«].{{30,}}[”\"»]$"
)
_AFFILIATION = re.compile(r"(?i)universit|institut|department|college|laborator|school of|@\w")
_FIELD = re.compile(r": [\d\W]+$")
_SENTENCES = re.compile(r"[^\W\d]{4}[.?!] [A-Z]")
_LETTERS = re.compile(r"[^\W\d](?:[^\W\d]| [A-Z] [A-Z] )")
_PREFIX = re.compile(r"(?i)^(?:(?:chapter|appendix|part|section) \w{1,4}\b|[A-Z](?=[. ])|[IVX]+\.)?[\d. ]*")
_LARGER = 1.14

_Paragraph = list[Line]


def title_key(title: str) -> str:
    """A title without its numbering, case or spacing."""
    return re.sub(r"[\W_]+", "", _PREFIX.sub("", title).casefold())


class Headings:
    """Judges a page's paragraphs by how they are set, and by what comes before and after them."""

    def __init__(self, paragraphs: list[_Paragraph], body_size: float, leading: float) -> None:
        self._paragraphs, self._body, self._leading = paragraphs, body_size, leading
        texts = [lines for lines in paragraphs if lines[0].words]
        prose = [lines for lines in texts if _is_prose(lines) and not is_code(lines[0])]
        # Footnotes or small print may outweigh the prose.
        sizes: Counter[float] = Counter()
        for lines in prose:
            sizes[lines[0].size] += len(lines)
        common = [size for size, count in sizes.items() if count >= max(3, sizes.total() / 4)]
        self._style = usual_style([lines[0] for lines in prose])
        words = [word for lines in texts for line in lines for word in line.words]
        self._size = max(body_size, max(common, default=usual_size(words) if len(words) > 60 else 0))
        self._largest = max((lines[0].size for lines in texts if _LETTERS.search(lines[0].text)), default=0)
        self._title = next((at for at, lines in enumerate(paragraphs) if lines[0].size == self._largest), 0)
        smaller = any(_LARGER * lines[0].size < self._largest for lines in texts)
        self._has_title = self._largest >= _LARGER * self._size or (not common and smaller)

    def levels(self) -> dict[Line, int]:
        """Gives the level of each heading, by its first line."""
        found: dict[int, int] = {}
        for at in reversed(range(len(self._paragraphs))):
            lines = self._paragraphs[at]
            if _is_like_title(lines) and self._is_heading(at, found):
                found[at] = _level(lines, self._body)
        # Three alike with nothing between them are a list, or the labels of something, or a title block.
        for _, group in groupby(
            enumerate(sorted(found)), lambda pair: (pair[1] - pair[0], self._look(pair[1]))
        ):
            run = [at for _, at in group]
            is_last_heading = run[-1] + 1 < len(self._paragraphs) and len(self._paragraphs[run[-1] + 1]) > 1
            for at in run[not run[0] : -1 if is_last_heading else None] if len(run) > 2 else ():
                del found[at]
        return {self._paragraphs[at][0]: level for at, level in found.items()}

    def _look(self, at: int) -> tuple[float, bool, int]:
        line = self._paragraphs[at][0]
        return line.size, is_bold(line), _level(self._paragraphs[at], self._body)

    def _is_heading(self, at: int, later: dict[int, int]) -> bool:
        lines = self._paragraphs[at]
        first, text = lines[0], _text(lines)
        before = self._paragraphs[at - 1] if at else []
        after = self._paragraphs[at + 1] if at + 1 < len(self._paragraphs) else []
        is_numbered = bool(_NUMBERING.match(text) or _OPENING.match(text))
        if text.endswith(".") and not self._may_end_with_a_stop(lines, is_numbered):
            return False
        if text[0].islower() and (text.endswith((".", ":")) or first.size < _LARGER * self._body):
            return False
        if first.size >= 0.98 * self._largest and self._has_title:
            return not _is_pull_quote(before, after)
        if len(lines) > 3 or len(text) > 160 or (after and not is_numbered and self._is_byline(at)):
            return False
        is_last = all(line.baseline < first.baseline - first.size for line in after)
        if is_last and not (is_numbered or (len(text.split()) < 7 and before and _ends_text(before, first))):
            return False
        if at + 1 == self._title and at + 1 in later and not is_numbered:
            return False  # It is the name of a series or of a part, above the title.
        if first.size >= _LARGER * self._size:
            return not text[0].islower() or len(text.split()) < 4
        if text[0].islower() or len(text) > 120 or (len(text) > 60 and _SENTENCES.search(text[4:])):
            return False
        if _is_spread(first) or (first.words[-1].monospace and len(first.words) < 3 and not is_numbered):
            return False
        if not all(map(is_bold, lines)) or first.size < 0.97 * self._body:
            return bool(after) and self._is_set_apart(at, later, is_numbered)
        if _FIELD.search(text) and not is_numbered:
            return False
        if text.endswith(":"):
            return len(text.split()) < 8 and bool(after) and _is_text(after)
        # A label or a signature has only figures after it, or more of its like.
        return (
            not after
            or is_numbered
            or at + 1 in later
            or _is_text(after)
            or (not is_bold(after[0]) and bool(_LETTERS.search(after[0].text)))
        )

    def _may_end_with_a_stop(self, lines: _Paragraph, is_numbered: bool) -> bool:
        """It is more often a sentence that is stressed."""
        size, count = lines[0].size, sum(len(line.words) for line in lines)
        if size >= 1.3 * self._size:
            return count < 14 and (is_bold(lines[0]) or is_numbered or count < 7)
        return is_numbered and count < 8 and (is_bold(lines[0]) or size >= _LARGER * self._size)

    def _is_byline(self, at: int) -> bool:
        """Names come soon after a title, and have marks, commas or an affiliation."""
        if not self._has_title or not 0 < at - self._title < 9:
            return False
        text, after = _text(self._paragraphs[at]), _text(self._paragraphs[at + 1])
        if any(
            len(lines) > 1 and _is_prose(lines) and _text(lines).endswith(".")
            for lines in self._paragraphs[self._title + 1 : at + 2]
        ):
            return False
        is_placed = _AFFILIATION.search(f"{text} {after[:200]}") or re.match(f"(?i){_DATE}|abstract", after)
        return bool(is_placed or re.search(r"[,*∗†^]|\b[A-Z]\. ", text[3:])) and _has_names(text)

    def _is_set_apart(self, at: int, later: dict[int, int], is_numbered: bool) -> bool:
        """A heading that is neither large nor bold has space above it, and text directly below."""
        lines, text = self._paragraphs[at], _text(self._paragraphs[at])
        first, last = lines[0], lines[-1]
        following = next((n for n in range(at + 1, len(self._paragraphs)) if n not in later), at + 1)
        after, above = self._paragraphs[following], self._paragraphs[at - 1][-1] if at else None
        if text[0].isdigit() and not is_numbered:
            return False
        if len(lines) > 2 or len(text.split()) > 14 or first.size < 0.85 * self._body or not after[0].words:
            return False
        if above and above.words and 0 < first.baseline - above.baseline < 1.25 * self._leading * above.size:
            return False
        drop = (self._paragraphs[at + 1][0].baseline - last.baseline) / first.size
        if not -3 < drop < 4.5 or after[0].text[0].islower() or CAPTION.match(after[0].text):
            return False
        style = usual_style(after)
        is_marked = not style.bold and all(
            stands_out(line, each) for line in lines for each in (style, self._style)
        )
        is_coloured = is_marked and first.words[-1].colour != style.colour
        if text.endswith(":") or (first.words[-1].text.isdecimal() and not is_numbered and not is_marked):
            return False
        if (
            is_coloured
            and len(text.split()) < 7
            and _LETTERS.search(after[0].text)
            and len(after[0].words) > 1
        ):
            return True
        if not _is_text(after) or first.size < (0.85 if is_marked or text.isupper() else 0.97) * style.size:
            return False
        if style.size < 0.8 * self._body or is_code(after[0]):
            return False
        if is_marked or (text.isupper() and not after[0].text.isupper()) or first.size > 1.07 * style.size:
            return not NUMBER.match(text) or not NUMBER.match(after[0].text)
        if (
            len(lines) > 1
            or not _is_wide(after[0])
            or BULLET.match(after[0].text)
            or NUMBER.match(after[0].text)
        ):
            return False
        if above and above.words and above.text.endswith((":", ",")):
            return False
        if all(word.italic for word in first.words[is_numbered:]) and not style.italic:
            return True
        is_short = first.right - first.left < 0.75 * (after[0].right - after[0].left)
        is_section = bool((match := _NUMBERING.match(text)) and match[2])
        return is_short and (is_section or (_is_title_case(text) and len(after) > 1))


def _text(lines: _Paragraph) -> str:
    return " ".join(line.text for line in lines)


def _is_like_title(lines: _Paragraph) -> bool:
    if (
        not lines[0].words
        or len(lines) > 5
        or is_code(lines[0])
        or sum(len(line.words) for line in lines) > 32
    ):
        return False
    text = _text(lines)
    if not _LETTERS.search(text) or 2.5 * sum(map(str.isalpha, text)) < len(_PREFIX.sub("", text)):
        return False
    return not (BULLET.match(text) or CAPTION.match(text) or _NOT_A_TITLE.match(text))


def _is_pull_quote(before: _Paragraph, after: _Paragraph) -> bool:
    """It interrupts a sentence."""
    if not (before and after and _is_prose(before) and _is_prose(after)):
        return False
    return before[-1].text[-1:].isalpha() and after[0].text[:1].islower()


def _ends_text(before: _Paragraph, line: Line) -> bool:
    """A heading may be stranded at the foot of its page, but a footer is further from the text."""
    return before[-1].text.endswith((".", "。")) and 0 < line.baseline - before[-1].baseline < 4 * line.size


def _is_wide(line: Line) -> bool:
    return bool(line.words) and line.right - line.left > 14 * line.size


def _is_prose(lines: _Paragraph) -> bool:
    return _is_wide(lines[0]) and (len(lines) > 2 or lines[-1].text.endswith((".", ":", "。")))


def _is_text(lines: _Paragraph) -> bool:
    """It is prose, a list, code, a table or a figure."""
    text = lines[0].text
    if not text or BULLET.match(text) or NUMBER.match(text) or is_code(lines[0]):
        return True
    return not _is_spread(lines[0]) and (len(_text(lines).split()) > 5 or len(UNSPACED.findall(text)) > 12)


def _is_spread(line: Line) -> bool:
    """Wide gaps part the cells of a row, or an entry from its page number."""
    words = line.words[1:] if len(line.words[0].text) < 9 and not line.words[0].text.isalpha() else line.words
    return any(word.left - before.right > 2.5 * line.size for before, word in pairwise(words))


def _is_title_case(text: str) -> bool:
    words = [word for word in text.split() if word[0].isalpha()]
    return (
        0 < len(words) < 9
        and "," not in text
        and all(word[0].isupper() or len(word) < 5 for word in words[1:])
        and words[-1][0].isupper()
    )


def _has_names(text: str) -> bool:
    words = [
        word for word in re.findall(r"[^\W\d]+", text) if word not in ("and", "of", "for", "van", "von", "de")
    ]
    return len(words) > 1 and sum(word[0].isupper() for word in words) > 0.8 * len(words)


def _level(lines: _Paragraph, body_size: float) -> int:
    if numbering := _NUMBERING.match(lines[0].text):
        return 2 + numbering[2].count(".")
    ratio = lines[0].size / body_size
    return 1 if ratio >= 1.6 else 2 if ratio >= 1.3 else 3 if ratio >= _LARGER else 4
