"""This BM25 also credits parts of words, for compounds and for forms that a stemmer misses."""

import re
from collections.abc import Sequence
from itertools import chain

from trotline.ranking.bm25 import bm25

_PART = 4
_PART_WEIGHT = 0.3


def loose_scores(query: Sequence[str], documents: Sequence[Sequence[str]]) -> list[float]:
    """All scores are zero unless some document has a term of the query, whole or inside a longer word."""
    whole = bm25(query, documents)
    wanted = {part for term in query for part in _parts(term)}
    if not wanted:
        return whole
    has_part = re.compile("|".join(part.replace(" ", "^") for part in wanted)).search
    related = filter(has_part, set(chain.from_iterable(documents)))
    shared = {word: [part for part in _parts(word) if part in wanted] for word in related}
    if not any(whole) and not any(len(term) > _PART and term in word for term in query for word in shared):
        return whole
    found = [
        [part for word in filter(shared.__contains__, each) for part in shared[word]] for each in documents
    ]
    partial = bm25(list(wanted), found, [len(each) for each in documents])
    return [a + _PART_WEIGHT * b for a, b in zip(whole, partial, strict=True)]


def _parts(term: str) -> list[str]:
    marked = f" {term}"
    return [marked[n : n + _PART] for n in range(len(marked) - _PART + 1)] if term.isalpha() else []
