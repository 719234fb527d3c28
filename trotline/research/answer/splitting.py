"""Splits a comparison, or several questions in one, into parts. The cues are English, German and Chinese."""

import re
from typing import NamedTuple

from trotline.ranking.languages import guess_language
from trotline.research.answer.overlap import telling_words

MOST_SEARCHES = 3
_LONGEST_QUESTION = 400
_LONGEST_SIDE = 6

_ASKS = (
    "what|who|when|where|why|how|which|was(?= ist| sind| kostet| macht| bedeutet)|wer|wann|wo|warum|wie"
    "|welche[mnrs]?"
)
_HELPS = "is|are|was|were|do|does|did|can|should|will|has|have"
_OPENS = re.compile(rf"(?i)(?:(?:in|on|at|for|by) )?(?:{_ASKS}|{_HELPS})\b")
_NEXT_QUESTION = re.compile(
    rf"(?i)(?<=\?) +(?:(?:and|und) )?|(?<=\uff1f) ?|[,;]? (?:and|und) (?=(?:{_ASKS})\b)"
    rf"|, and (?=(?:{_HELPS}) )| and (?=(?:{_HELPS}) (?:it|they|I) )"
)
_PRONOUN = re.compile(
    r"(?i)\b(?:it|its|they|them|their|he|him|his|she|her|one|that|this|there|er|sie|es|ihn)\b|[它他她其]"
)
_COMPARISONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:(?:what(?:'s|\u2019s| is| are)|explain|was (?:ist|sind)) )?(?:the |der |die )?(?:\w+ )?"
        r"(?:differences? between|unterschiede? zwischen) (?P<sides>.+)",
        r"(?:compare|comparison (?:of|between)|vergleiche?(?: von| zwischen)?) (?P<sides>.+)",
        r"how (?:does|do|is|are) (?P<sides>.+ (?:differ(?:ent)? from|compare (?:to|with)) .+)",
        r"how do (?P<sides>.+ and .+) (?:differ|compare)",
        r"(?P<sides>.+?)(?:之间)?(?:有什么|有何|的)(?:区别|不同|差异)(?:是什么)?",
    )
]
_VERSUS = re.compile(r" (?:vs\.?|[Vv]ersus|Vs\.?|VS\.?) (?![Cc]ode\b)")
_BETWEEN_SIDES = re.compile(
    rf"{_VERSUS.pattern}|,? (?:and|und) |, | (?:differ(?:ent)? from|compare (?:to|with)) |[和与、]"
)
_OR_ELSE = re.compile(r" (?:with|to|mit) ")
_SETTING = re.compile(r"(?:: | (?=(?:in|for|on|when|für|bei) ))")


class Split(NamedTuple):
    parts: list[str]
    """Each part can be searched for alone. An ordinary question is its own only part."""
    searches: list[str]

    @property
    def compares(self) -> bool:
        """Whether the whole question is searched for too, since one page may compare the two."""
        return len(self.searches) > len(self.parts)


def split_question(question: str) -> Split:
    text = " ".join(question.split())
    # A quoted phrase may hold any of the cues.
    if len(text) <= _LONGEST_QUESTION and not re.search(r'["\u201c][^"\u201d]* [^"\u201d]*["\u201d]', text):
        if parts := _questions(text):
            return Split(parts, parts)
        if 0 < len(parts := _sides(text.rstrip("?\uff1f.\u3002 "))) <= MOST_SEARCHES:
            return Split(parts, [*parts, question][:MOST_SEARCHES])
    return Split([question], [question])


def _questions(text: str) -> list[str]:
    first, *rest = (each.strip() for each in _NEXT_QUESTION.split(text) if each.strip())
    if not rest or not all(map(_is_question, [first, *rest])):
        return []
    subject = _subject(first)
    if len(rest) >= MOST_SEARCHES:
        rest[MOST_SEARCHES - 2 :] = [" ".join(rest[MOST_SEARCHES - 2 :])]
    return [first, *(f"{each} ({subject})" if _needs_subject(each) else each for each in rest)]


def _is_question(text: str) -> bool:
    """The "When" in "When and where was she born?" is none, and nor is "and why" at the end."""
    if text.endswith("\uff1f"):
        return len(text) > 4
    return bool(_OPENS.match(text)) and len(text.split()) >= 3


def _needs_subject(question: str) -> bool:
    return bool(_PRONOUN.search(question)) or (not _names(question) and question.isascii())


def _names(question: str) -> list[str]:
    words = (word.strip("?,.") for word in question.split()[1:])
    return [word for word in words if len(word) > 1 and re.search(r"[A-Z_]|\w\.\w", word)]


def _subject(question: str) -> str:
    telling = telling_words(question.rstrip("?\uff1f"), guess_language(question))
    return " ".join(_names(question) or telling.split())


def _sides(text: str) -> list[str]:
    if match := next(filter(None, (each.fullmatch(text) for each in _COMPARISONS)), None):
        sides = _BETWEEN_SIDES.split(match["sides"])
        sides = sides if len(sides) > 1 else _OR_ELSE.split(sides[0], maxsplit=1)
    elif _OPENS.match(text):  # "Who won Spain vs Italy?" is about one thing.
        return []
    else:
        sides = _VERSUS.split(text)
    before, _, sides[0] = sides[0].rpartition(": ")
    sides[-1], *after = _SETTING.split(sides[-1], maxsplit=1)
    sides = [side.strip() for side in sides]
    if len({side.lower() for side in sides}) < 2 or not all(
        0 < len(s.split()) <= _LONGEST_SIDE for s in sides
    ):
        return []
    return [" ".join([before, side, *after]).strip() for side in sides]
