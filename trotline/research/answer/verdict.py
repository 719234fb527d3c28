"""Whether passages answer a question or are only about its subject, and which of them are worth quoting."""

import re
from collections.abc import Sequence

from trotline.ranking.languages import is_foreign
from trotline.research.answer.evidence import Evidence
from trotline.research.answer.overlap import Overlap, is_chinese, telling_words

_BEST = 5
# The weights are logistic regressions on XQuAD, without the questions that the benchmark asks.
_BY_WORDS = Overlap(own=6.2, near=1.6, page=2.3, pairs=1.9, number=0.74)
_BY_MEANING = Overlap(own=2.3, near=4, page=3, pairs=2.7)
_BY_CROSS_ENCODER = Overlap(near=4, page=2.8)
_LEAST_LOGIT = -2.0
"""Below this a passage is no answer, however many of the question's words it has."""
_LEAST_LOGIT_ACROSS = -1.0
"""Across languages no words are shared, so the multilingual cross-encoder decides alone."""
_FEW_WORDS = 4
_SURE_LOGIT = 3.0
_SURE_COSINE = 0.65
"""A question of few words needs them all, unless a model is this sure that others say the same."""
_MOST_OF_PAGE = 0.55

_MOST_QUOTED = 5
_MOST_CLOSEST = 2
_LOGIT_MARGIN = 3
_COMPLETE = 0.85
"""With this share of the question's words, a passage leaves little for others to add."""
_ASKS_FOR_FIGURE = re.compile(
    r"(?i)\bhow (?:many|much|long|old|high|tall|big|large|far|fast|deep|often)\b|\b(?:what|which) year\b"
    r"|^(?:when|wann)\b|\bwie (?:viele?|lange?|alt|hoch|groß|weit)\b|多少|哪一?年|什么时候"
)
_DIGIT = re.compile(r"\d")


def seems_answered(
    question: str, evidence: Sequence[Evidence], *, multilingual: bool = False, across_languages: bool = False
) -> bool:
    """`evidence` comes best first."""
    if not (best := evidence[:_BEST]):
        return False
    logits = [each.judged for each in best if each.judged is not None]
    if logits and across_languages:
        return max(logits) > _LEAST_LOGIT_ACROSS
    overlap = Overlap(*map(max, zip(*(each.overlap for each in best), strict=True)))
    missing = missing_words(best)
    names = [word for word in missing if _is_particular(word, question)]
    # Any name may be misspelt, but "in Bolivia" or "on Windows" sets a condition that the pages do not meet.
    if any(re.search(rf"\b(?:in|on|for|with) {name}\b", question) for name in names):
        return False
    lacks_word = bool(missing) and len(telling_words(question, "en").split()) <= _FEW_WORDS

    def weighed(weights: Overlap) -> float:
        return sum(weight * share for weight, share in zip(weights, overlap, strict=True)) - 2 * bool(names)

    if logits:
        # The multilingual cross-encoder gives an answer in other words a lower logit.
        least, enough = (_LEAST_LOGIT - 1, 2.8) if multilingual else (_LEAST_LOGIT, 3.5)
        least = _SURE_LOGIT if lacks_word else least
        return max(logits) > least and weighed(_BY_CROSS_ENCODER) + 0.36 * max(logits) > enough
    # The weaker signals miss more paraphrases, so here the word must also weigh much.
    lacks_word &= overlap.page < _MOST_OF_PAGE
    if cosines := [each.cosine for each in best if each.cosine is not None]:
        least = _SURE_COSINE if lacks_word else 0
        return max(cosines) > least and weighed(_BY_MEANING) + 6.6 * max(cosines) > 8.2
    if lacks_word:
        return False
    # Chinese characters match by chance more often than words do, and inflected words less often.
    return weighed(_BY_WORDS) > (7.4 if is_chinese(question) else 5.7 if is_foreign(best[0].text) else 6)


def worth_quoting(question: str, evidence: Sequence[Evidence], answered: bool) -> list[Evidence]:
    """The best, and those that rival it. The surer the best, the closer they must come."""
    if not evidence or not evidence[0].score:
        return []
    # By words alone, an answer is too often taken for none to be cut short.
    best, *others = evidence[: _MOST_QUOTED if answered or evidence[0].cosine is None else _MOST_CLOSEST]
    if best.judged is not None:
        least = best.judged - _LOGIT_MARGIN
        others = [each for each in others if each.judged is not None and each.judged >= least]
    share = 0.8 if best.overlap.own >= _COMPLETE else 0.6 if best.cosine is None else 0.7
    chosen = [best, *(each for each in others if each.score >= share * best.score)]
    # "The tides are very high" has every word of "How high are the tides?", but not the answer.
    # Only the cross-encoder can tell whether a figure is the one that was asked for, so else two are given.
    figures = sum(bool(_DIGIT.search(each.text)) for each in chosen)
    if _ASKS_FOR_FIGURE.search(question) and figures < (2 if best.judged is None else 1):
        rest = (each for each in others if each not in chosen and each.overlap.own >= 0.5)
        chosen += [each for each in rest if _DIGIT.search(each.text)][:1]
    return chosen


def missing_words(evidence: Sequence[Evidence]) -> list[str]:
    """The question's words that are in none of the best passages' pages."""
    best = evidence[:_BEST]
    return [word for word in best[0].absent if all(word in each.absent for each in best)] if best else []


def _is_particular(word: str, question: str) -> bool:
    """A name or a year, for which no other word will do. In a headline, a capital marks nothing."""
    if word.isdigit():
        return len(word) > 2
    has_lower_case = any(each.islower() for each in question.split())
    return word[0].isupper() and has_lower_case and bool(re.search(rf"[^.?!\s]\s+{word}\b", question))
