"""How much of a question's wording a passage has. This runs in a worker."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from trotline.ranking.languages import without_common_words
from trotline.ranking.terms import terms

_FILLER = re.compile(
    r"(?i)\b(?:about|also|any|been|being|called|could|explain|find|give|happen(?:ed|s)?|has|have|had|into|its"
    r"|kind|know|like|many|me|might|much|my|named?|our|please|should|show|some|tell|than|their|there|these"
    r"|they|those|type|want|we|whom|whose|will|would|you|your|(?<=how )(?:long|often|old)|vs|versus"
    r"|differences? between)\b"
    r"|['\u2019](?:s|m|re|ve|ll|d)\b"
    r"|什么时候|为什么|什么样?|什麼|怎么样?|如何|多少|哪[一个些里种位年]*|[谁誰吗呢的了是在被]"
)
"""These words only put a question, so an answer need not repeat them."""
_GERMAN_FILLER = re.compile(
    r"(?i)\b(?:als|am|an|art|aus|bei|eine[mns]|es|gab|gibt|hat|hatten?|haben|hei(?:ß|ss)t|hieß|ich|kann|können"
    r"|man|nach|nennt|oder|um|viele?|waren|welche[mn]?|we[mn]|werden|wessen|wird|wor?(?:an|auf|aus|bei|durch"
    r"|für|her|hin|mit|von|zu)|zu[mr])\b"
)
_WORD = re.compile(r"\w+")
_STEM = 5
"""A word that starts with the same letters, even inside a compound, counts for part of a match."""
_PARTIAL = 0.6
_MANY = 6
_TERMS_OF_CHINESE_WORD = 3
_TWO_HAN = re.compile("[\u3400-\u9fff]{2}")
_CHARACTER_PAIR = 0.4
"""Many pairs of Chinese characters span two words, so their absence says less."""


class Overlap(NamedTuple):
    """Shares of the question's telling words, in which the rare ones count for more."""

    own: float = 0
    """This share is in the passage or its headings."""
    near: float = 0
    """This share is in the passage, its headings or its neighbours."""
    page: float = 0
    pairs: float = 0
    """Of the words that follow each other in the question, those that do so in or near the passage."""
    number: float = 0
    """This counts roughly how many words are near, since half of many says more than half of two."""


class Wording:
    def __init__(self, question: str, language: str, passages: Sequence[set[str]]) -> None:
        self._language = language
        asked = terms(telling_words(question, language), language)
        self._pairs = set(pairwise(asked))
        self._count = len(set(asked)) / (_TERMS_OF_CHINESE_WORD if is_chinese(question) else 1)
        self._weights = {
            term: math.log(1 + (len(passages) + 1) / (sum(term in each for each in passages) + 1))
            * (_CHARACTER_PAIR if _TWO_HAN.fullmatch(term) else 1)
            for term in asked
        }

    def share(self, words: set[str]) -> float:
        joined = " ".join(words)
        found = sum(
            weight if term in words else weight * _PARTIAL * (len(term) >= _STEM and term[:_STEM] in joined)
            for term, weight in self._weights.items()
        )
        return found / (sum(self._weights.values()) or 1)

    def overlap(self, own: str, near: str, page: float) -> Overlap:
        around = terms(telling_words(near, self._language), self._language)
        pairs = len(self._pairs.intersection(pairwise(around))) / len(self._pairs) if self._pairs else None
        share = self.share(set(around))
        inside, count = self.share(set(terms(own, self._language))), min(share * self._count, _MANY)
        return Overlap(inside, share, page, share if pairs is None else pairs, count)

    def adds_to(self, words: set[str]) -> bool:
        """Whether these words are more than the question over again."""
        return bool(words - self._weights.keys())


def is_chinese(text: str) -> bool:
    return bool(_TWO_HAN.search(text))


def telling_words(question: str, language: str) -> str:
    bare = _FILLER.sub(" ", _GERMAN_FILLER.sub(" ", question) if language == "de" else question)
    return without_common_words(bare, language).strip("?!. ") or question


def absent_words(question: str, page: str) -> tuple[str, ...]:
    """The words of an English question that a page uses in no form."""
    vocabulary = " ".join(["", *set(page.split())])
    used, lowered = set(terms(vocabulary)), vocabulary.lower()
    words = dict.fromkeys(_WORD.findall(telling_words(question, "en")))
    unused = (word for word in words if not used.issuperset(terms(word)[-1:]))
    # No stemmer finds "sun" in "sunlight".
    return tuple(word for word in unused if not (word.islower() and f" {word}" in lowered))
