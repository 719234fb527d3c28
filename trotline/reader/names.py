"""Finds where a page defines the name that a query consists of."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Literal

from trotline.document.blocks import Code, Paragraph, Table
from trotline.document.leaves import Leaf
from trotline.document.tables import words_of
from trotline.reader.passages import Passage
from trotline.reader.sections import section_end

_LONGEST_TERM = 1000
_MOST_DEFINITIONS = 100
_PLACEHOLDER = re.compile(r"<[^<>]*>")
_OPTIONAL = re.compile(r"\[([\w-]+)\]")
_NAME = re.compile(r"[-\\@$%:.]*\w(?:[\w-]|(?:\.|::|/)(?=\w))*")
NUMBERING = re.compile(r"^(?:\w{1,3}\.)+\d* ")


class _Fit(IntEnum):
    NONE = 0
    LOOSE = 1
    """But for its case, or for what qualifies the name in the query."""
    PART = 2
    """It is one of the words of the term."""
    UNQUALIFIED = 3
    EXACT = 4


def as_name(query: str) -> str:
    return " ".join(query.strip("`\"' ").removesuffix("()").split())


def find_definitions(leaves: Sequence[Leaf], passages: Sequence[Passage], name: str) -> list[tuple[int, int]]:
    """Each one's first passage and the one after its last, best first."""
    words = re.findall(r"[^\W_]+", name.lower())
    if not name or len(words) > 12:
        return []
    found: dict[tuple[int, int], tuple[int, _Fit]] = {}
    for text, anchors, place, kind in _terms(leaves, passages, words[-1] if words else name[0]):
        fit = _Fit.EXACT if name in anchors and not name.isalpha() else _fit(name, text, kind == "term")
        if fit and any(anchor.endswith(f".{name}") for anchor in anchors):
            fit = max(fit, _Fit.UNQUALIFIED)
        if fit and place[0] < place[1]:
            # A term or a heading of that very name leaves the others to be ranked as mentions.
            is_sure = fit >= _Fit.UNQUALIFIED and kind != "maybe"
            rank = is_sure + (fit > _Fit.LOOSE), fit
            found[place] = max(rank, found.get(place, rank))
    ranked = sorted(found, key=found.__getitem__, reverse=True)
    return [each for each in ranked if found[each][0] == found[ranked[0]][0]][:_MOST_DEFINITIONS]


def _terms(
    leaves: Sequence[Leaf], passages: Sequence[Passage], word: str
) -> Iterator[tuple[str, list[str], tuple[int, int], Literal["term", "heading", "maybe"]]]:
    """What has the word and may be a term: its words, anchors and passages, and what it is."""
    sources, units = [each.leaf for each in passages], [each.unit for each in passages]
    for number, leaf in enumerate(leaves):
        if leaf.level and word in leaf.text.words.lower():
            place = bisect_left(sources, number), bisect_left(sources, section_end(leaves, number))
            yield leaf.text.words, [], place, "heading"
    for n, passage in enumerate(passages):
        leaf, definition = leaves[passage.leaf], passage.definition
        if isinstance(leaf.block, Code) or leaf.level or word not in passage.text.lower():
            continue
        if definition and passage.leaf < definition.body:
            place = bisect_left(sources, definition.start), bisect_left(sources, definition.end)
            yield leaf.text.words, [anchor.target for _, anchor in leaf.anchors()], place, "term"
        elif not passage.start.offset:
            items = [
                scope.end for scope in leaf.within if scope.kind == "item" and scope.start == passage.leaf
            ]
            end = bisect_left(sources, items[-1] if items else passage.leaf + 1)
            end = bisect_left(units, passage.unit + 1) if isinstance(leaf.block, Table) else end
            yield from ((words, [], (n, end), "maybe") for words in leading_terms(leaf, passage.start.row))


def leading_terms(leaf: Leaf, row: int) -> list[str]:
    """A row's first cell may be a term, and so may code or bold words at the start of a line."""
    if isinstance(block := leaf.block, Table):
        return [words_of(cell) for cells in block.rows[row : row + 1] for cell in cells[:1]]
    words = leaf.text.words
    spans = leaf.text.spans if isinstance(block, Paragraph) else ()
    leading = (span for span in spans if not span.start or words[span.start - 1] == "\n")
    return [words[span.start : span.end] for span in leading if span.kind in ("code", "strong")]


def _fit(name: str, words: str, is_term: bool) -> _Fit:
    text = " ".join(words[:_LONGEST_TERM].split())
    names, others = _names(text, is_term)
    if name in names:
        return _Fit.EXACT
    if any(each.endswith((f".{name}", f"::{name}")) for each in names):
        return _Fit.UNQUALIFIED
    if name in others:
        return _Fit.PART
    is_member = is_term and " " not in name and re.split(r"\.|::", name)[-1] in names
    return _Fit.LOOSE if is_member or name.lower() in map(str.lower, names) else _Fit.NONE


def _names(text: str, is_term: bool) -> tuple[set[str], set[str]]:
    """What a term such as `class a.B(c)` or `-f, --[no-]force=<how>` is called, and its other words."""
    names, others = {text, text.rstrip(":"), NUMBERING.sub("", text)}, set()
    bare = _PLACEHOLDER.sub(" ", NUMBERING.sub("", text))
    for variant in {bare, _OPTIONAL.sub(r"\1", bare), _OPTIONAL.sub("", bare)}:
        head, call, _ = variant.partition("(")
        for alternative in re.split(r", | \| | / ", re.split(r" → | -> ", head)[0]):
            alternative = re.split(r"[=\[]|: ", alternative)[0].strip()
            words = _NAME.findall(alternative)
            names.add(alternative)
            if is_term and 0 < len(words) <= 5:
                # Types and keywords come before the name of a function, and values after that of an option.
                if words[0][0] in "-\\":
                    names.add(words[0])
                else:
                    names.update(words[-1:] if call or "*" in alternative else (words[0], words[-1]))
                others.update(words)
    return names, others
