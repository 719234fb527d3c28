"""Tells prose from source listings, indexes and scraps, by their shape alone. Pure."""

import re
from collections.abc import Sequence

from trotline.document.blocks import Cell, Code, Table
from trotline.document.leaves import Leaf
from trotline.document.tables import words_of
from trotline.document.text import Text

_SCRAP_WORDS = 3
_SCRAP_CHARACTERS = 40
_LINKS_OF_AN_INDEX = 0.7
_PROSE_OF_A_LISTING = 80
_SHORTEST_LISTING = 300
_LONGEST_ENTRY = 100
_FEWEST_ENTRIES = 5


def is_scrap(text: str) -> bool:
    return len(text) < _SCRAP_CHARACTERS and len(re.findall(r"[^\W\d]+", text)) <= _SCRAP_WORDS


def is_listing(leaves: Sequence[Leaf]) -> bool:
    """The page is code, and next to nothing else."""
    code = prose = headings = 0
    for leaf in leaves:
        headings += bool(leaf.level)
        if isinstance(leaf.block, Code):
            code += len(leaf.text.words)
        elif isinstance(leaf.block, Table):
            prose += _PROSE_OF_A_LISTING
        elif not leaf.level:
            prose += len(leaf.text.words)
    return headings <= 2 and prose < _PROSE_OF_A_LISTING and code > max(_SHORTEST_LISTING, 20 * prose)


def is_entry(leaf: Leaf) -> bool:
    """An index's entry is a term, a comma, and links to where the term is explained."""
    text = leaf.text
    links = [span for span in text.spans if span.kind == "link"]
    if not links or links[0].start > _LONGEST_ENTRY or not text.words.endswith(", ", 0, links[0].start):
        return False
    if leaf.level or any(span.kind == "code" and span.start == links[0].start for span in text.spans):
        return False  # It may be another spelling of the term.
    starts = [*(span.start for span in links[1:]), len(text.words)]
    return not any(
        text.words[span.end : start].strip(", ") for span, start in zip(links, starts, strict=True)
    )


def is_book_index(leaves: Sequence[Leaf]) -> bool:
    """Most of the page is entries, so its other lines only head them or refer to them."""
    return sum(map(is_entry, leaves)) >= max(len(leaves) / 2, _FEWEST_ENTRIES)


def is_index(leaves: Sequence[Leaf], plain: str) -> bool:
    """Most of its letters are in links, or it is a scrap with a link."""
    texts = [leaf.text for leaf in leaves]
    for table in (leaf.block for leaf in leaves if isinstance(leaf.block, Table)):
        texts += [c if isinstance(c, Cell) else Text(words_of(c)) for row in table.rows for c in row]
    linked = sum(span.end - span.start for text in texts for span in text.spans if span.kind == "link")
    return linked > (0 if is_scrap(plain) else _LINKS_OF_AN_INDEX * sum(len(text.words) for text in texts))
