"""Puts notes that show on hover in brackets at their place in the sentence."""

import re
from functools import cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.hidden import looks_hidden
from trotline.extract.html.meaning.nodes import INLINE, ancestors
from trotline.extract.html.nearby import (
    beside,
    first_nodes,
    is_in_sentence,
    names_of,
    opening_text,
)
from trotline.extract.html.notes.writing import bracketed, is_small

_TEXT_ATTRIBUTES = ("data-tooltip", "data-bs-content", "data-tippy-content", "data-tip")
_CANDIDATES = (
    ":is(abbr[title], :is(a, span, sup, dfn, abbr):is([aria-describedby], [role=tooltip], [class*=tooltip],"
    "[data-toggle=popover], [data-toggle=tooltip], [data-bs-toggle=tooltip],"
    f"{', '.join(f'[{name}]' for name in _TEXT_ATTRIBUTES)}))"
)
_TIP_CLASS = re.compile(r"tooltip[-_]*(?:text|content|body|inner)", re.I)
_MARK = re.compile(r"[\[(]?(?:\d{1,3}|[*†‡⊕]+)?[\])]?")
_MARKS = INLINE | {"abbr", "dfn", "button"}
_MORE = re.compile(r"(?:read|show|see) more", re.I)
_MARKUP = re.compile(r"</?[a-z][^<>]*>")
_LONGEST_TERM = 80
_LONGEST_EXPANSION = 100


def inline_hover_notes(tree: LexborHTMLParser) -> None:
    if tree.body is None:
        return
    by_id = cache(lambda: {node.id: node for node in tree.css("[role=tooltip]")})
    explained: set[tuple[str, str]] = set()
    for node in tree.body.css(_CANDIDATES):
        if node.parent is None or any(up.tag in ("pre", "code", "button", "a") for up in ancestors(node, 6)):
            continue
        attributes = node.attributes
        if name := attributes.get("aria-describedby"):
            if (tip := by_id().get(name)) is not None:
                _write_tip(tree, node, tip)
        elif attributes.get("role") == "tooltip" or _TIP_CLASS.search(names_of(node)):
            if node.parent.tag in ("span", "sup", "dfn", "abbr"):
                _write_tip(tree, node.parent, node)
        elif text := _text_in(attributes, is_abbreviation=node.tag == "abbr"):
            term = opening_text(node, _LONGEST_TERM)
            if (term, text) not in explained and _write_text(node, term, text):
                explained.add((term, text))


def write_shown_note(tree: LexborHTMLParser, mark: LexborNode, tip: LexborNode, state: str) -> bool:
    """Whether what a style rule shows was a note, and not a panel."""
    if mark.tag in _MARKS and not _MORE.search(opening_text(mark, 0)):
        _write_tip(tree, mark, tip)
    is_inline = tip.parent is not None and tip.tag in INLINE and state in ("hover", "focus")
    if is_inline and " " in opening_text(tip, _LONGEST_TERM) and mark.tag not in ("a", "button"):
        tip.replace_with(bracketed(tree, tip), move=True)
    return tip.parent is None


def _text_in(attributes: dict[str, str | None], *, is_abbreviation: bool) -> str:
    names: tuple[str, ...] = _TEXT_ATTRIBUTES
    if is_abbreviation or "data-toggle" in attributes or "data-bs-toggle" in attributes:
        names += ("data-content", "data-bs-title", "data-original-title", "title")
    text = next(filter(None, map(attributes.get, names)), "")
    return " ".join(_MARKUP.sub(" ", text).split())


def _place_of(mark: LexborNode, tip_id: str | None = None) -> LexborNode | None:
    """What the note comes after, if the mark is in running text and leads nowhere else."""
    for node in first_nodes(mark):
        if node.is_element_node and tip_id is not None and (node.id or "") == tip_id and node.tag != "a":
            break
        href = node.attrs.get("href") if node.tag == "a" else None
        if href and href not in ("#", f"#{tip_id}") and not href.startswith("javascript:"):
            return None
    place = mark.parent if mark.parent is not None and mark.parent.tag == "sup" else mark
    return place if is_in_sentence(place) and not looks_hidden(mark) and not looks_hidden(place) else None


def _write_tip(tree: LexborHTMLParser, mark: LexborNode, tip: LexborNode) -> None:
    if (
        tip.parent is None
        or not is_small(tip)
        or any(node.mem_id == mark.mem_id for node in first_nodes(tip))
    ):
        return
    if (place := _place_of(mark, tip.id or "")) is None or not opening_text(tip, 0):
        return
    start = opening_text(mark, _LONGEST_TERM)
    if not start or (tip.parent.mem_id == mark.mem_id and opening_text(tip, _LONGEST_TERM).startswith(start)):
        return  # An icon's tooltip.
    note = bracketed(tree, tip)
    tip.decompose()
    place.insert_after(note, move=True)
    if _MARK.fullmatch(opening_text(mark, _LONGEST_TERM)) and place.mem_id in (mark.mem_id, _raised(mark)):
        place.decompose()
    elif mark.tag == "a":
        mark.unwrap()


def _raised(mark: LexborNode) -> int | None:
    """The `sup` that holds only this mark."""
    is_alone = beside(mark) is None and beside(mark, before=True) is None
    return mark.parent.mem_id if is_alone and mark.parent is not None else None


def _write_text(mark: LexborNode, term: str, text: str) -> bool:
    if (
        not 0 < len(term) <= _LONGEST_TERM
        or text.lower() == term.lower()
        or (place := _place_of(mark)) is None
    ):
        return False
    if mark.tag == "abbr":
        # Old blogs keep a post's exact time in `abbr`, and many authors spell the term out themselves.
        if len(text) <= _LONGEST_EXPANSION and not text[0].isdigit() and not _is_spelt_out(place, text):
            place.insert_after(f" ({text})")
    elif " " in text or not text.isascii():
        place.insert_after(f" [Note: {text}]")
        if place.tag == "sup" and _MARK.fullmatch(opening_text(place, _LONGEST_TERM)):
            place.decompose()
    return True


def _is_spelt_out(place: LexborNode, expansion: str) -> bool:
    return expansion.lower() in opening_text(place.parent or place, 2000).lower()
