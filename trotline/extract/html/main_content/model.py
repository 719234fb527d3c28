"""The learned scorer: weights for hint words, then two rounds of boosted trees.

The trees refer to features by position, so retrain after changing any, as docs/extraction.md says.
"""

from functools import cache, lru_cache
from importlib.resources import files
from itertools import repeat
from math import exp
from typing import final

import msgspec

from trotline.extract.html.main_content.context import context_rows
from trotline.extract.html.main_content.features import Row, Survey
from trotline.extract.html.main_content.hints import read_label
from trotline.extract.html.main_content.layout import HEADINGS, Layout
from trotline.extract.html.main_content.page_kind import Kinds

HOPELESS = 0.05
"""A passage whose first chance is lower skips the second round."""
_CERTAIN = 0.95
_CAUTION = 0.7
"""Log-odds taken off on articles and products, where a doubtful passage is usually not wanted."""


@final
class Split(msgspec.Struct, array_like=True):
    """A decision tree. It goes to `low` if the feature is at most the threshold. A number is a leaf."""

    feature: int
    threshold: float
    low: "Split | float"
    high: "Split | float"


class Weights(msgspec.Struct):
    outer: dict[str, float]
    """For names on any element around a passage."""
    inner: dict[str, float]
    """For names on the elements closest to it."""
    words: dict[str, float]
    """For its opening words."""
    headings: dict[str, float]
    """For the opening words of the heading above it."""
    kinds: dict[str, list[float]] = {}
    """For each clue to the page's kind, a weight for each kind."""
    first: list[Split | float] = []
    second: list[Split | float] = []
    records: list[Split | float] = []
    """They take the place of `first` on products, listings and services."""


class Model:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._weigh = lru_cache(maxsize=8192)(self._weigh_label)

    def chances(self, layout: Layout, page: Survey, kinds: Kinds) -> list[float]:
        """How likely each passage is to be main content."""
        hints = self.hint_rows(layout, page, kinds)
        trees = self._weights.first if kinds.prose + kinds.forum >= 0.5 else self._weights.records
        logits = [_score(trees, row + more) for row, more in zip(page.rows, hints, strict=True)]
        # The second round finds where one continuous text ends. It does nothing for other kinds of page.
        if kinds.prose > 0.5:
            first = [1 / (1 + exp(-logit)) for logit in logits]
            wanted = [index for index, chance in enumerate(first) if HOPELESS <= chance < _CERTAIN]
            for index, context in zip(wanted, context_rows(layout, page, first, wanted), strict=True):
                second = _score(self._weights.second, page.rows[index] + hints[index] + context)
                logits[index] = (logits[index] + second) / 2
        caution = _CAUTION * (kinds.article + kinds.product)
        return [1 / (1 + exp(caution - logit)) for logit in logits]

    def hint_rows(self, layout: Layout, page: Survey, kinds: Kinds) -> list[Row]:
        boxes, weigh, word_weight = layout.boxes, self._weigh, self._weights.words.get
        outers, inners, worst = [0.0] * len(boxes), [0.0] * len(boxes), [0.0] * len(boxes)
        for index in reversed(range(len(boxes))):
            outer = inner = 0.0
            for label in page.box_labels[index]:
                from_outside, from_inside = weigh(label)
                outer += from_outside
                inner += from_inside
            outer *= damping(page.box_shares[index])
            parent = boxes[index].parent
            outers[index], inners[index], worst[index] = (
                outers[parent] + outer,
                inner,
                min(worst[parent], outer),
            )
        parts = [
            (
                outers[each.box],
                inners[each.box] + weigh(lead)[1],
                sum(map(word_weight, words, repeat(0.0))),
                worst[each.box],
            )
            for each, lead, words in zip(layout.passages, page.lead_labels, page.words, strict=True)
        ]
        mean = sum([part[0] * size for part, size in zip(parts, page.sizes, strict=True)]) / sum(page.sizes)
        rows, heading = [], 0.0
        for each, opening, (outer, inner, words, least) in zip(
            layout.passages, page.words, parts, strict=True
        ):
            if each.tag in HEADINGS:
                heading = sum(map(self._weights.headings.get, opening, repeat(0.0)))
            rows.append(
                [outer, inner, words, heading, least, outer - mean, outer + inner + words + heading, *kinds]
            )
        return rows

    def kinds(self, page: Survey) -> Kinds:
        known = self._weights.kinds
        terms = [
            [weight * strength for weight in known[clue]]
            for clue, strength in page.clues.items()
            if clue in known
        ]
        logits = [sum(column) for column in zip([0.0] * len(Kinds._fields), *terms, strict=True)]
        odds = [exp(logit - max(logits)) for logit in logits]
        return Kinds(*[each / sum(odds) for each in odds])

    def _weigh_label(self, label: str) -> tuple[float, float]:
        names, weights = read_label(label)[0], self._weights
        return (
            sum(map(weights.outer.get, names, repeat(0.0))),
            sum(map(weights.inner.get, names, repeat(0.0))),
        )


def damping(share: float) -> float:
    """The more of the page that a box holds, the less its names tell one passage from another."""
    return float((1 - share) ** 0.5)


@cache
def shipped_model() -> Model:
    return Model(msgspec.json.decode((files(__package__) / "weights.json").read_bytes(), type=Weights))


def _score(trees: list[Split | float], row: Row) -> float:
    features = list(map(float, row))  # Python compares two floats faster than a float and an integer.
    total = 0.0
    for node in trees:
        while type(node) is Split:
            node = node.low if features[node.feature] <= node.threshold else node.high
        total += node
    return total
