"""Matches keywords, and mixes their scores with cosines and logits."""

import heapq
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from trotline.ranking.bm25 import bm25
from trotline.ranking.languages import guess_language, is_foreign, without_common_words
from trotline.ranking.terms import terms

_MODEST_MATCH = 10
"""Where even the best BM25 score is below this, as with one stray word, keywords count for less."""
_UNRELATED = 0.1
"""At or below this cosine, texts have nothing to do with each other."""
_RELATED = 0.2
"""A text needs this cosine in order to match without any word of the query."""
_LEADERS = 5
_LEAD = 0.05
_CONTENDERS = 50
_NEIGHBOURS = 0.5
"""Above this cosine, two texts are neighbours."""
_FAINT_TIES = 0.05
"""Ties to neighbours that sum to this count by half."""
_PAGE_WEIGHT = 0.25
"""A page's cosine tells its subject, which most rivals share, and not whether a passage answers."""
_FIRST_STAGE_WEIGHT = 12
"""Logits span about twice this weight. Alone, they rank worse than the two stages together."""
_LOWEST_LOGIT = -12
_UNRELATED_LOGIT = -10
# The multilingual models' scores are higher for unrelated texts, and the first stage tells less.
_MULTILINGUAL_FIRST_STAGE_WEIGHT = 5
_MULTILINGUAL_RELATED = 0.42
_MULTILINGUAL_RELATED_LOGIT = -3.5


class Weights(NamedTuple):
    """These say what each sign of relevance counts for, beside the cosine with the query."""

    keyword: float = 0.4
    echo: float = 0.4
    smoothing: float = 1
    """This is at most 1, or a text could pass the neighbours that lift it."""


WEIGHTS = Weights()


class Keywords(NamedTuple):
    scores: list[float]
    foreign: bool
    """This says whether the query, or the texts as a whole, are in a language other than English."""


def match_keywords(
    query: str, texts: Sequence[str], given: Sequence[float] | None = None, topic: str = ""
) -> Keywords:
    """`topic` is the part of the query to match, if not all of it."""
    sample = sample_of(texts)
    foreign = is_foreign(sample)
    if given is None:
        language = guess_language(sample) if foreign else "en"
        wanted = terms(without_common_words(topic or query, language) or query, language)
        given = bm25(wanted, _terms_once(tuple(texts), language))
    return Keywords(list(given), foreign or is_foreign(query))


def sample_of(texts: Sequence[str]) -> str:
    """The sample is enough to tell their language."""
    return " ".join(text[:200] for text in texts[:: len(texts) // 20 + 1])


@lru_cache(maxsize=2)
def _terms_once(texts: tuple[str, ...], language: str) -> list[list[str]]:
    return [terms(text, language) for text in texts]


def mix(
    keyword: Sequence[float],
    cosines: Sequence[float | None],
    echoes: Sequence[float | None] = (),
    weights: Weights = WEIGHTS,
) -> list[float]:
    """Scores run from 0 for no match to 1 for the best. `echoes` are cosines with the `leaders`."""
    scores = _matches(keyword, cosines, weights.keyword)
    for n, echo in enumerate(echoes):
        if scores[n] and echo:
            scores[n] += weights.echo * max(echo - _UNRELATED, 0)
    best = max(scores, default=0) or 1
    return [score / best for score in scores]


def mix_with_pages(keyword: Sequence[float], cosines: Sequence[float | None]) -> list[float]:
    """This is `mix` where each cosine is that of the text's whole page."""
    scores = _matches(keyword, cosines, WEIGHTS.keyword, _PAGE_WEIGHT)
    best = max(scores, default=0) or 1
    return [score / best for score in scores]


def fuse(
    scores: Sequence[float],
    cosines: Sequence[float | None],
    logits: Sequence[float | None],
    weight: float = _FIRST_STAGE_WEIGHT,
) -> list[float]:
    """Adds the cross-encoder's logits to `mix`'s scores. Texts that it did not read follow in their order."""
    read = {n: logit for n, logit in enumerate(logits) if logit is not None and scores[n]}
    if not read:
        return list(scores)
    fused = {n: weight * scores[n] + max(logit - _LOWEST_LOGIT, 0) for n, logit in read.items()}
    scale = min(fused.values()) / min(scores[n] for n in read)
    best, lowest, result = max(fused.values()), min(read.values()), []
    for n, (score, cosine) in enumerate(zip(scores, cosines, strict=True)):
        # A text with a word of the query is dropped only if both models find it unrelated.
        unrelated = read.get(n, lowest) <= _UNRELATED_LOGIT and cosine is not None and cosine <= _UNRELATED
        result.append(0.0 if unrelated else min(fused.get(n, scale * score) / best, 1))
    return result


def fuse_multilingual(
    scores: Sequence[float],
    cosines: Sequence[float | None],
    logits: Sequence[float | None],
    keyword: Sequence[float],
) -> list[float]:
    """This is `fuse` for those models. A text with no `keyword` score stays if either finds it related."""
    fused = fuse(scores, cosines, logits, _MULTILINGUAL_FIRST_STAGE_WEIGHT)
    for n, (cosine, logit) in enumerate(zip(cosines, logits, strict=True)):
        is_related = logit is not None and logit > _MULTILINGUAL_RELATED_LOGIT
        fused[n] *= bool(keyword[n]) or is_related or (cosine or 0) > _MULTILINGUAL_RELATED
    best = max(fused, default=0) or 1
    return [score / best for score in fused]


def leaders(
    keyword: Sequence[float], cosines: Sequence[float | None], weights: Weights = WEIGHTS
) -> dict[int, float]:
    """The best few texts get weights that sum to 1. Texts like them tend to be relevant too."""
    scores = _matches(keyword, cosines, weights.keyword)
    shares = {n: math.exp(scores[n] / _LEAD) for n in contenders(scores, cosines, _LEADERS)}
    return {n: share / sum(shares.values()) for n, share in shares.items()}


def contenders(
    scores: Sequence[float], cosines: Sequence[float | None], most: int = _CONTENDERS
) -> list[int]:
    """The contenders are the best of the texts that match and have a vector."""
    compared = (n for n, score in enumerate(scores) if score and cosines[n] is not None)
    return heapq.nlargest(most, compared, key=scores.__getitem__)


def smooth(
    scores: Sequence[float], best: Sequence[int], pairs: Sequence[Sequence[float]], weights: Weights = WEIGHTS
) -> list[float]:
    """Lifts each of the `best` towards its better neighbours. `pairs` are their cosines with each other.

    No score falls, so a lone answer is not dragged down by the texts around it.
    """
    smoothed = list(scores)
    for n, row in zip(best, pairs, strict=True):
        ties = {m: max(cosine - _NEIGHBOURS, 0) ** 2 for m, cosine in zip(best, row, strict=True) if m != n}
        lift = sum(tie * max(scores[m] - scores[n], 0) for m, tie in ties.items())
        smoothed[n] += weights.smoothing * lift / (sum(ties.values()) + _FAINT_TIES)
    return smoothed


def _matches(
    keyword: Sequence[float], cosines: Sequence[float | None], keyword_weight: float, cosine_weight: float = 1
) -> list[float]:
    """A text without a cosine is taken for a poor one of the rest."""
    known = sorted(cosine for cosine in cosines if cosine is not None)
    unknown = known[len(known) // 4] if known else 0.0
    weight = keyword_weight / (max(keyword, default=0) + _MODEST_MATCH)
    return [
        weight * score + cosine_weight * max((unknown if cosine is None else cosine) - _UNRELATED, 0)
        if score > 0 or (cosine or 0) >= _RELATED
        else 0.0
        for score, cosine in zip(keyword, cosines, strict=True)
    ]
