"""The passages of several pages that bear on a question. This runs in a worker."""

from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
from msgspec.structs import replace

from trotline.document.blocks import Table
from trotline.document.leaves import Leaf
from trotline.document.writers.plain import PLAIN
from trotline.ranking.languages import guess_language, is_foreign
from trotline.ranking.terms import terms
from trotline.reader.page import Page
from trotline.reader.passages import Passage
from trotline.reader.scoring import keyword_scores
from trotline.research.answer.excerpts import Excerpts, Piece
from trotline.research.answer.overlap import Overlap, Wording, absent_words
from trotline.research.answer.plain import BREAK

_CANDIDATES = 20
_CANDIDATES_BY_MEANING = 300
_WORDS_SUFFICE = 0.6
"""With less of the question's wording in any passage, the pages may be in another language."""
_CHARACTERS = 1_500_000
"""A worker can score this much text, of all pages together, well within its time limit."""
_ROW_COST = 40
"""Each row is a passage, which takes as long as this many characters."""
_SAME = 0.8


class Evidence(msgspec.Struct, frozen=True):
    source: int
    """The source is the index of the passage's page."""
    pieces: list[Piece]
    whole: list[Piece]
    """This adds what belongs to the passage, which is quoted too if there is room."""
    term: str
    """The passage defines this term, if any."""
    score: float
    overlap: Overlap
    absent: tuple[str, ...]
    """The question's words that are nowhere in its page. Only English is stemmed well enough to tell."""
    cosine: float | None = None
    judged: float | None = None
    """The cross-encoder's logit."""

    @property
    def text(self) -> str:
        return BREAK.join([self.pieces[0].header, *(piece.text for piece in self.pieces)]).strip(BREAK)


def find_evidence(
    question: str, pages: Sequence[Page], size: int, across_languages: bool = False
) -> tuple[list[Evidence], list[int]]:
    """The best by keywords first, without near-duplicates; and the pages too long to search whole."""
    openings = [_opening(page.leaves, _CHARACTERS // len(pages)) for page in pages]
    cut = [n for n, page in enumerate(pages) if openings[n] != page.leaves]
    excerpts = [Excerpts(leaves, size) for leaves in openings]
    if not any(own.pieces for own in excerpts):
        return [], cut
    titles = [page.document.metadata.title for page in pages]
    distinct = _Search(question, excerpts, titles).distinct()
    found = list(islice(distinct, _CANDIDATES))
    if across_languages and not any(each.overlap.near >= _WORDS_SUFFICE for each in found):
        found += islice(distinct, _CANDIDATES_BY_MEANING - _CANDIDATES)
    return found, cut


class _Search:
    def __init__(self, question: str, excerpts: list[Excerpts], titles: list[str]) -> None:
        self._excerpts, self._titles = excerpts, titles
        self._places = [(source, n) for source, own in enumerate(excerpts) for n in range(len(own.pieces))]
        passages: list[Passage] = []
        for source, own in enumerate(excerpts):
            offset = passages[-1].group + 1 if passages else 0
            passages += (replace(p, group=offset + p.group, above=(source, *p.above)) for p in own.passages)
        self._scores = keyword_scores(passages, question).scores
        sample = " ".join(each.text[:200] for each in passages[:: len(passages) // 20 + 1])
        language, foreign = guess_language(sample), is_foreign(sample) or is_foreign(question)
        self._words = [set(terms(each.text, language)) for each in passages]
        self._wording = Wording(question, language, self._words)
        texts = [
            " ".join(
                [
                    title,
                    *{f"{p.heading} {p.columns or ''}" for p in own.passages},
                    *(p.text for p in own.passages),
                ]
            )
            for title, own in zip(titles, excerpts, strict=True)
        ]
        self._shares = [
            self._wording.share(set(terms(" ".join(set(text.split())), language))) for text in texts
        ]
        self._absent = [() if foreign else absent_words(question, text) for text in texts]

    def distinct(self) -> Iterator[Evidence]:
        seen: list[set[str]] = []
        # Among passages that share no word with the question, a page's first are the likeliest.
        order = sorted(range(len(self._places)), key=lambda at: (-self._scores[at], self._places[at][1]))
        for at in order[: _CANDIDATES * 20]:
            source, n = self._places[at]
            own = self._excerpts[source]
            said = self._words[at].union(self._words[at + own.statement(n)[-1].index - n])
            is_new = self._wording.adds_to(said) and not any(_says_the_same(said, other) for other in seen)
            if is_new and own.says_something(n):
                seen.append(said)
                yield self._evidence(source, n, self._scores[at])

    def _evidence(self, source: int, n: int, score: float) -> Evidence:
        own = self._excerpts[source]
        passage, pieces = own.passages[n], own.statement(n)
        above = f"{self._titles[source]} {passage.heading} {passage.term} {passage.columns or ''}"
        near = (
            m for m in range(max(n - 1, 0), min(n + 2, len(own.pieces))) if m == n or own.says_something(m)
        )
        overlap = self._wording.overlap(
            " ".join([above, *(piece.text for piece in pieces)]),
            " ".join([above, *(own.pieces[m].text for m in near)]),
            self._shares[source],
        )
        return Evidence(source, pieces, own.whole(n), passage.term, score, overlap, self._absent[source])


def _opening(leaves: list[Leaf], characters: int) -> list[Leaf]:
    for number, leaf in enumerate(leaves):
        if characters <= 0:
            return leaves[:number]
        if isinstance(table := leaf.block, Table):
            for count, row in enumerate(table.rows, 1):
                if (characters := characters - len(PLAIN.row(row)) - _ROW_COST) <= 0:
                    return [*leaves[:number], leaf.holding(replace(table, rows=table.rows[:count]))]
        characters -= len(leaf.text.words)
    return leaves


def _says_the_same(words: set[str], other: set[str]) -> bool:
    """A different figure or a denial is a disagreement, which the reader should see."""
    differences = words ^ other
    return len(words & other) >= _SAME * len(words | other) and not any(
        word in ("not", "no", "never") or word[0].isdigit() for word in differences
    )
