"""Joins a page's passages into the pieces that the index keeps. Pure."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from trotline.document.blocks import Code, Paragraph, Table
from trotline.document.leaves import Leaf
from trotline.reader.passages import Passage
from trotline.sites.asides import is_scrap

PIECE_CHARACTERS = 1000
_LONGEST_UNIT = 2000
_SENTENCE = re.compile(r"\w\W?(?:[.!?](?:\s|$)|[\u3002\uff01\uff1f]|[:\uff1a]$)")


def grouped(passages: Sequence[Passage], leaves: Sequence[Leaf]) -> Iterator[tuple[Passage, list[Passage]]]:
    """Each group comes with the passage that says where it is.

    A scrap in the middle of a section, such as "Methods", goes with what follows it.
    """
    groups, scrap = [[], *_neighbours(passages, leaves), []], list[Passage]()
    for (before, group), (_, after) in pairwise(pairwise(groups)):
        first = group[0]
        is_term = first.definition is not None and first.leaf < first.definition.body
        is_between = bool(before and after) and before[-1].above == first.above == after[0].above
        if is_between and not (is_term or scrap) and is_scrap(" ".join(each.text for each in group)):
            scrap = group
        else:
            yield first, [*scrap, *group]
            scrap = []


def _neighbours(passages: Sequence[Passage], leaves: Sequence[Leaf]) -> Iterator[list[Passage]]:
    """Neighbouring passages of one section or definition together. A unit is parted only if it is long.

    So is a section's opening, up to its first sentence, since versions and parameters alone tell little.
    """
    held: list[Passage] = []
    size, is_opening = 0, True
    for n, passage in enumerate(passages):
        if held:
            last = held[-1]
            in_term = passage.definition is not None and passage.leaf <= passage.definition.body
            is_tied = passage.unit == last.unit or passage.lead == n - 1 or in_term or is_opening
            is_apart = passage.above != last.above or passage.definition is not last.definition
            is_full = size + len(passage.text) > (_LONGEST_UNIT if is_tied else PIECE_CHARACTERS)
            if is_apart or (is_full and not (size <= _LONGEST_UNIT and _is_trailer(passage, leaves))):
                yield held
                held, size, is_opening = [], 0, is_apart
        held.append(passage)
        size += len(passage.text)
        is_opening = is_opening and not _is_prose(passage, leaves[passage.leaf])
    if held:
        yield held


def _is_prose(passage: Passage, leaf: Leaf) -> bool:
    is_inset = any(scope.kind in ("item", "quote") for scope in leaf.within)
    return (
        not (is_inset or isinstance(leaf.block, Code | Table))
        and not is_scrap(passage.text)
        and bool(_SENTENCE.search(passage.text))
    )


def _is_trailer(passage: Passage, leaves: Sequence[Leaf]) -> bool:
    """A link such as "Run" or "Back to top" belongs with what comes before it."""
    leaf = leaves[passage.leaf]
    return isinstance(leaf.block, Paragraph) and is_scrap(passage.text) and leaf.text.is_all("link")
