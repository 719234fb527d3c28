"""Tells a note's marker, such as a raised number, and where it stands in its sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.extract.html.hidden import looks_hidden
from trotline.extract.html.meaning.nodes import INLINE, ancestors

MARK = re.compile(
    r"[\[(]? ?(?:(?:(?:foot|side)?note ?)?\d{1,3}|[a-z]|[ivx]{2,4}|[*†‡§⊕※⁰¹²³⁴-⁹①-⑳]+|[+?…ⓘℹ]|\.\.\.|note)?"
    r" ?[\]).]*",
    re.I,
)
_PHRASING = INLINE | frozenset(
    """-text -comment abbr dfn button cite q s del kbd time img input br wbr svg math script style
    d-cite d-math""".split()  # noqa: SIM905
)
_UNREAD = frozenset(["svg", "script", "style", "template", "-comment"])
_CONTROL_ATTRIBUTES = ("onclick", "onmouseover", "tabindex", "aria-expanded")
_LETTER, _WORD = re.compile(r"[^\W\d_]"), re.compile(r"[^\W\d_]{2}")
_MORE = re.compile(r"\b(?:more|less)\b", re.I)
_MOST_NODES = 100
_MOST_NEIGHBOURS = 16
LONGEST_TERM = 80


class Marked(NamedTuple):
    marker: LexborNode
    note: LexborNode
    """It may be anywhere in the page, even inside the marker."""


def is_phrasing(node: LexborNode) -> bool:
    tag = node.tag or ""
    return tag in _PHRASING or tag.endswith(("note", "-fn"))


def _parts_of(holder: LexborNode, apart: LexborNode | None = None) -> Iterator[LexborNode]:
    """Gives the start of what shows in the element, apart from its note."""
    stack = [iter([holder])]
    for _ in range(_MOST_NODES):
        if (node := next(stack[-1], None)) is None:
            if len(stack) == 1:
                return
            stack.pop()
        elif node.is_text_node:
            yield node
        elif node.tag in _UNREAD or (apart is not None and node.mem_id == apart.mem_id):
            continue
        elif len(stack) == 1 or not looks_hidden(node):
            yield node
            stack.append(node.iter(True))


def label_of(marker: LexborNode, note: LexborNode | None = None) -> str:
    texts = ((node.text_content or "")[:200] for node in _parts_of(marker, note) if node.is_text_node)
    return " ".join("".join(texts).split())


def is_control(marker: LexborNode, note: LexborNode | None = None) -> bool:
    return any(
        node.tag in ("a", "button", "label") or any(name in node.attrs for name in _CONTROL_ATTRIBUTES)
        for node in _parts_of(marker, note)
        if node.is_element_node
    )


def address_of(marker: LexborNode, note: LexborNode | None = None) -> str:
    """Gives where the marker links to, unless only a script follows the link."""
    nodes = (*_parts_of(marker, note), *ancestors(marker, 2))
    href = next((node.attrs.get("href") or "" for node in nodes if node.tag == "a"), "")
    return "" if href in ("#", "#!", "#0") or href.startswith("javascript:") else href


def with_wrappers(marker: LexborNode, note: LexborNode | None = None) -> LexborNode:
    """Gives the outermost element that holds only the marker, and perhaps its note."""
    label = label_of(marker, note)
    for parent in ancestors(marker, 4):
        is_wrapper = is_phrasing(parent) or (
            parent.tag == "div" and "note" in (parent.attrs.get("class") or "")
        )
        if not is_wrapper or label_of(parent, note) != label:
            break
        marker = parent
    return marker


def has_words_beside(node: LexborNode, *, before: bool) -> bool:
    """Looks along the element's line, and also outside the emphasis or the like that holds it."""
    for _ in range(_MOST_NEIGHBOURS):
        if (side := node.prev if before else node.next) is None:
            if (side := node.parent) is None or not is_phrasing(side):
                return False
        elif side.is_text_node:
            if _LETTER.search(side.text_content or ""):
                return True
        elif side.tag == "br" or not is_phrasing(side):
            return False
        elif side.tag not in _UNREAD and not looks_hidden(side) and _WORD.search(label_of(side)):
            return True
        node = side
    return False


def is_term(label: str) -> bool:
    """A note may hang on a few words. "Read more" opens the rest of the text, and not a note."""
    return len(label) <= LONGEST_TERM and not _MORE.search(label)


def is_in_text(node: LexborNode) -> bool:
    return has_words_beside(node, before=True) or has_words_beside(node, before=False)
