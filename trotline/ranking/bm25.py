"""Scores documents by Okapi BM25."""

import math
from collections import Counter
from collections.abc import Sequence

_K1 = 1.2
_B = 0.75
_NO_TERMS: Counter[str] = Counter()


def bm25(
    query: Sequence[str], documents: Sequence[Sequence[str]], lengths: Sequence[int] = ()
) -> list[float]:
    """Each document is given as terms, and scores zero if no term is shared.

    Pass the documents' `lengths` if terms that cannot match were left out of them.
    """
    lengths = lengths or [len(document) for document in documents]
    wanted = set(query)
    shared = (list(filter(wanted.__contains__, document)) for document in documents)
    counts = [Counter(each) if each else _NO_TERMS for each in shared]
    spread = Counter(term for count in counts for term in count)
    rarity = {term: math.log(1 + (len(documents) - n + 0.5) / (n + 0.5)) for term, n in spread.items()}
    mean_length = sum(lengths) / max(len(documents), 1) or 1
    scores = []
    for length, count in zip(lengths, counts, strict=True):
        damping = _K1 * (1 - _B + _B * length / mean_length)
        scores.append(sum((rarity[term] * n * (_K1 + 1) / (n + damping) for term, n in count.items()), 0.0))
    return scores
