"""Fractions that are stacked by CSS, or made of `sup` and `sub`, written with a slash."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.characters import one_line
from trotline.extract.html.meaning.nodes import adjacent_character, classes_of, small_subtree

_DENOMINATORS = "sub, .den, [class*=denom], .frac > :last-child, .fraction > :last-child"
_NUMERATOR = re.compile(r"(?:^|[\s_-])(?:num|numer|numerator)(?:\s|$)")
_SLASHES = ("/", "⁄", "∕")
_LONGEST = 80
_TOO_LONG = "…" * (_LONGEST + 1)
_ONE_TERM = re.compile(r"[-−]?[\w.,]+|\([^()]*\)")


def rewrite_fractions(tree: LexborHTMLParser) -> None:
    for below in reversed(list({node.mem_id: node for node in tree.css(_DENOMINATORS)}.values())):
        between: list[LexborNode] = []
        above = below.prev
        while above is not None and len(between) < 6 and _text(above) in ("", *_SLASHES):
            between.append(above)
            above = above.prev
        if above is None or not above.is_element_node or not _is_fraction(above, between, below):
            continue
        for node in between:
            node.decompose()
        # Wikipedia joins a mixed number with a plus sign that only screen readers get.
        if (sign := above.prev or (above.parent and above.parent.prev)) and _is_unseen_plus(sign):
            sign.decompose()
        if adjacent_character(above, before=True).isdigit():
            above.insert_before(" ")
        below.insert_before("/")
        for part in (above, below):
            if not _ONE_TERM.fullmatch(_text(part)):
                part.insert_before("(")
                part.insert_after(")")
            part.unwrap()


def _is_fraction(above: LexborNode, between: list[LexborNode], below: LexborNode) -> bool:
    if not (0 < len(_text(above)) <= _LONGEST and 0 < len(_text(below)) <= _LONGEST) or below.parent is None:
        return False
    if not {"frac", "fraction"}.isdisjoint(classes_of(below.parent)):
        return True
    if below.tag == "sub":
        has_slash = any(_text(node) in _SLASHES for node in between)
        return above.tag == "sup" and has_slash and not adjacent_character(above, before=True).isalpha()
    return _NUMERATOR.search(" ".join(classes_of(above))) is not None


def _is_unseen_plus(node: LexborNode) -> bool:
    return node.is_element_node and "sr-only" in classes_of(node) and _text(node) == "+"


def _text(node: LexborNode) -> str:
    if node.is_element_node:
        return one_line(node.text()) if small_subtree(node) else _TOO_LONG
    return one_line(node.text_content or "")
