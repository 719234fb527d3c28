"""Puts a page's leaves where a reader takes them to belong, so that each piece is about one thing. Pure."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from trotline.document.blocks import Heading, Paragraph
from trotline.document.leaves import Leaf, Scope
from trotline.document.text import ANCHORS, Text
from trotline.sites.labels import is_name, is_signature

_LONGEST_BYLINE = 60


def tidied(leaves: Sequence[Leaf]) -> list[Leaf]:
    """Every leaf is kept, and only a line above a heading changes its place."""
    tidy = list(leaves)
    signatures = {
        n
        for n, leaf in enumerate(tidy)
        if isinstance(leaf.block, Paragraph) and _is_free(n, leaf) and is_signature(leaf)
    }
    _lower_bylines(tidy, signatures)
    _open_panels(tidy)
    end = 0
    for start in sorted(signatures):
        if start >= end:
            end = _define(tidy, start, signatures)
    return tidy


def _is_free(number: int, leaf: Leaf) -> bool:
    """It is in no list or quotation, and is no term."""
    return all(scope.kind == "definition" and scope.body <= number for scope in leaf.within)


def _lower_bylines(leaves: list[Leaf], signatures: set[int]) -> None:
    """A short line that has a heading's anchor, such as a link to the source, is of that section."""
    for n, (line, heading) in enumerate(pairwise(leaves[:])):
        if (
            isinstance(heading.block, Heading)
            and isinstance(line.block, Paragraph)
            and len(line.text.words) <= _LONGEST_BYLINE
            and not line.text.words.endswith(".")
            and line.within == heading.within
            and _is_free(n, line)
            and n not in signatures
            and not any(heading.anchors())
            and (anchors := [span for _, span in line.anchors() if not span.start])
        ):
            rest = tuple(span for span in line.text.spans if span.kind not in ANCHORS or span.start)
            text = Text(heading.text.words, (*anchors, *heading.text.spans))
            leaves[n] = heading.holding(replace(heading.block, text=text))
            leaves[n + 1] = line.holding(replace(line.block, text=Text(line.text.words, rest)))


def _open_panels(leaves: list[Leaf]) -> None:
    """A lone label such as "History" folds a part of its section away, and defines nothing."""
    scopes = [s for n, leaf in enumerate(leaves) for s in leaf.definitions if s.start == n]
    starts, ends = {scope.start for scope in scopes}, {scope.end for scope in scopes}
    for scope in scopes:
        term = leaves[scope.start]
        is_lone = scope.start not in ends and scope.end not in starts and scope.body == scope.start + 1
        is_glossary = any(each.kind == "meaning" for each in leaves[scope.body].within)
        if is_lone and not (is_glossary or term.level or any(term.anchors()) or is_name(term.text)):
            for n in range(scope.start, scope.end):
                leaves[n] = Leaf(leaves[n].block, tuple(s for s in leaves[n].within if s is not scope))


def _define(leaves: list[Leaf], start: int, signatures: set[int]) -> int:
    """Signatures with no body become the terms of what follows. Gives the first leaf that is unchanged."""
    outer, end = leaves[start].within, start

    def is_beside(n: int) -> bool:
        return n < len(leaves) and leaves[n].within[: len(outer)] == outer and not leaves[n].level

    def begun(n: int) -> list[Scope]:
        return [s for s in leaves[n].within[len(outer) : len(outer) + 1] if s.kind == "definition"]

    while is_beside(end) and end in signatures and not begun(end):
        end += 1
    if is_beside(end) and begun(end):
        [scope] = begun(end)
        scope.start = start
    else:
        scope = Scope("definition", start, body=end)
        while is_beside(end) and end not in signatures and not begun(end):
            end += 1
        scope.end, scope.body = end, min(scope.body, end - 1)
    for n in range(start, end):
        leaves[n] = Leaf(leaves[n].block, (*outer, scope, *leaves[n].within[len(outer) :]))
    return end
