"""The passages of several pages that bear on a question. This runs in a worker."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from trotline.extract.document import Block
from trotline.ranking.languages import guess_language, is_foreign
from trotline.ranking.terms import terms
from trotline.reader.page import Page
from trotline.reader.passages import Passage
from trotline.reader.scoring import keyword_scores
from trotline.research.answer.excerpts import Excerpts, Piece
from trotline.research.answer.overlap import Overlap, Wording, absent_words
from trotline.research.answer.plain import BREAK

_CANDIDATES = 20
_CHARACTERS = 1_500_000
"""A worker can score this much text, of all pages together, well within its time limit."""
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
        return BREAK.join(piece.text for piece in self.pieces)


def find_evidence(question: str, pages: Sequence[Page], size: int) -> tuple[list[Evidence], list[int]]:
    """The best by keywords first, without near-duplicates; and the pages too long to search whole."""
    documents = [page.document for page in pages]
    openings = [list(_opening(each.blocks, _CHARACTERS // len(documents))) for each in documents]
    cut = [n for n, each in enumerate(documents) if len(openings[n]) < len(each.blocks)]
    excerpts = [Excerpts(blocks, size) for blocks in openings]
    places = [(source, n) for source, own in enumerate(excerpts) for n in range(len(own.pieces))]
    passages: list[Passage] = []
    for source, own in enumerate(excerpts):
        offset = passages[-1].block + 1 if passages else 0
        passages += (replace(p, block=offset + p.block, above=(source, *p.above)) for p in own.passages)
    if not passages:
        return [], cut
    scores = keyword_scores(passages, question)
    sample = " ".join(each.markdown[:200] for each in passages[:: len(passages) // 20 + 1])
    language, foreign = guess_language(sample), is_foreign(sample) or is_foreign(question)
    words = [set(terms(each.markdown, language)) for each in passages]
    wording = Wording(question, language, words)
    titles = [each.metadata.title for each in documents]
    texts = [
        " ".join([title, *{p.heading for p in own.passages}, *(p.markdown for p in own.passages)])
        for title, own in zip(titles, excerpts, strict=True)
    ]
    shares = [wording.share(set(terms(" ".join(set(text.split())), language))) for text in texts]
    absent = [() if foreign else absent_words(question, text) for text in texts]
    kept: list[Evidence] = []
    seen: list[set[str]] = []
    # Among passages that share no word with the question, a page's first are the likeliest.
    for at in sorted(range(len(places)), key=lambda at: (-scores[at], places[at][1]))[: _CANDIDATES * 20]:
        source, n = places[at]
        own, passage = excerpts[source], passages[at]
        pieces = own.statement(n)
        said = words[at].union(words[at + pieces[-1].index - n])
        if not own.says_something(n) or not wording.adds_to(said):
            continue
        if any(_says_the_same(said, other) for other in seen):
            continue
        seen.append(said)
        above = f"{titles[source]} {passage.heading} {passage.term}"
        near = [
            m for m in range(max(n - 1, 0), min(n + 2, len(own.pieces))) if m == n or own.says_something(m)
        ]
        overlap = wording.overlap(
            " ".join([above, *(piece.text for piece in pieces)]),
            " ".join([above, *(own.pieces[m].text for m in near)]),
            shares[source],
        )
        kept.append(Evidence(source, pieces, own.whole(n), passage.term, scores[at], overlap, absent[source]))
        if len(kept) == _CANDIDATES:
            break
    return kept, cut


def _opening(blocks: Sequence[Block], characters: int) -> Iterator[Block]:
    for block in blocks:
        if characters <= 0:
            return
        characters -= len(block.markdown)
        yield block


def _says_the_same(words: set[str], other: set[str]) -> bool:
    """A different figure or a denial is a disagreement, which the reader should see."""
    differences = words ^ other
    return len(words & other) >= _SAME * len(words | other) and not any(
        word in ("not", "no", "never") or word[0].isdigit() for word in differences
    )
