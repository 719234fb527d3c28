"""Finds a note that is written inside its sentence, for a style sheet to move aside or to fold away."""

import re
from itertools import islice, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.meaning.nodes import classes_of, small_subtree
from trotline.extract.html.nearby import beside, names_of, opening_text, siblings
from trotline.extract.html.notes.markers import (
    LONGEST_TERM,
    MARK,
    Marked,
    has_words_beside,
    is_control,
    is_phrasing,
    is_term,
    label_of,
    with_wrappers,
)
from trotline.extract.html.notes.targets import Targets, is_named

NOTE_TAGS = ("aside", "d-footnote", "dt-fn", "side-note", "foot-note", "margin-note")
_NOTE_CLASS = re.compile(
    r"(?:side|margin(?:al)?|foot|inline|ltx)[-_]?note(?!s|[-_]?list)|^(?:aside|column-margin|marginalia)$",
    re.I,
)
_OTHER_PART = re.compile(
    r"^(?:has|with|no)[-_]|(?:note|[-_])(?:ref|link|anchor|mark|num|toggle|label|button|back|target|trigger"
    r"|highlight|term|type|title)(?!.*note)",
    re.I,
)
_BODY = re.compile(r"content|text|body|tooltip|pop-?(?:up|over)|hover", re.I)
_MARKER_NAME = re.compile(r"note|ref|\bfn", re.I)
_NUMBERS = re.compile(r"\W*(?:\d{1,3}\W+)*\d{0,3}")
_MOST_BLOCKS = 8
_MOST_NODES = 200


def embedded_note(tree: LexborHTMLParser, targets: Targets, node: LexborNode) -> Marked | None:
    if node.tag == "details":
        return None if targets.is_hidden(node) else _folded_note(tree, node)
    is_declared, marker = _is_declared(node), _switch_before(node) or _mark_before(node)
    if not (is_declared or marker) or _is_mark(node):
        return None
    is_whole = is_declared and marker is None and not targets.is_hidden(node)
    if is_whole and (inner := _inner_note(targets, node)) is not None:
        return Marked(node, inner) if has_words_beside(node, before=True) else None
    if not (is_declared or (marker and _belongs_to(targets, marker, node))):
        return None
    if targets.is_hidden(node) and (marker is None or targets.is_hidden(marker)):
        return None
    # A footnote's text starts its own line, but a margin note may start the paragraph that it is about.
    may_lead = is_declared and is_phrasing(node) and "foot" not in names_of(node).lower()
    if not may_lead and not has_words_beside(marker or node, before=True):
        return None
    return Marked(marker or _new_marker(tree, node), node)


def spilt_note(tree: LexborHTMLParser, span: LexborNode) -> LexborNode | None:
    """A parser ends a `span` at a paragraph inside it. Gathers those paragraphs, if the sentence goes on."""
    if span.first_child is not None or span.next is not None or not _is_declared(span):
        return None
    if (paragraph := span.parent) is None or paragraph.tag != "p":
        return None
    blocks = list(takewhile(lambda each: each.tag == "p", islice(siblings(paragraph), _MOST_BLOCKS)))
    if not blocks or (rest := beside(blocks[-1])) is None or not rest.is_text_node:
        return None
    paragraph.insert_after(note := tree.create_node("aside"), move=True)
    for block in blocks:
        note.insert_child(block, move=True)
    span.decompose()
    return note


def _is_declared(node: LexborNode) -> bool:
    if node.tag in NOTE_TAGS or node.attrs.get("role") in ("note", "doc-footnote"):
        return True
    return any(_NOTE_CLASS.search(name) and not _OTHER_PART.search(name) for name in classes_of(node))


def _is_mark(node: LexborNode) -> bool:
    """Markers often have the same names as their notes, and "1, 2" is two of them."""
    words = opening_text(node, LONGEST_TERM)
    is_raised = node.tag in ("sup", "a", "button") and len(label_of(node)) < 20 and len(words) < 20
    return is_raised or MARK.fullmatch(words) is not None or _NUMBERS.fullmatch(words) is not None


def _belongs_to(targets: Targets, marker: LexborNode, note: LexborNode) -> bool:
    """Whether more than its place ties an unnamed element to the marker before it."""
    if marker.tag == "label":
        return is_named(note) or MARK.fullmatch(label_of(marker)) is not None
    if not label_of(marker) and not is_named(marker):
        return False
    is_wrapped = _is_marker_name(marker) and with_wrappers(marker, note).mem_id != marker.mem_id
    if targets.is_hidden(note):
        return is_control(marker) or is_named(note) or is_wrapped
    return (is_named(note) or is_wrapped) and _BODY.search(names_of(note)) is not None


def _is_marker_name(node: LexborNode) -> bool:
    return _MARKER_NAME.search(names_of(node)) is not None


def _inner_note(targets: Targets, holder: LexborNode) -> LexborNode | None:
    """Gives the note, if the element is only a wrapper for it and its marker."""
    for inner in small_subtree(holder, _MOST_NODES)[1:]:
        if not inner.is_element_node or beside(inner) is not None or _is_mark(inner):
            continue
        label, is_body = label_of(holder, inner), _BODY.search(f"{inner.tag} {names_of(inner)}") is not None
        if label and MARK.fullmatch(label) and inner.tag in ("span", "small", "div", "d-hover-box"):
            return inner
        is_shut = _switch_before(inner) is not None or (is_body and label and targets.is_hidden(inner))
        if is_shut and len(label) <= LONGEST_TERM:
            return inner
    return None


def _folded_note(tree: LexborHTMLParser, details: LexborNode) -> Marked | None:
    summary = next(details.iter(), None)
    if summary is None or summary.tag != "summary" or not has_words_beside(details, before=True):
        return None
    label = label_of(summary)
    if not (MARK.fullmatch(label) or (is_term(label) and has_words_beside(details, before=False))):
        return None
    marker = _new_marker(tree, details)
    marker.insert_child(label)
    summary.decompose()
    return Marked(marker, details)


def _new_marker(tree: LexborHTMLParser, note: LexborNode) -> LexborNode:
    note.insert_before(marker := tree.create_node("span"), move=True)
    return marker


def _mark_before(note: LexborNode) -> LexborNode | None:
    marker = beside(note, before=True)
    if marker is None or marker.is_text_node or not is_phrasing(marker):
        return None
    is_marker = marker.tag == "sup" or _is_marker_name(marker) or is_control(marker)
    return (
        marker if is_marker and MARK.fullmatch(label_of(marker)) and marker.css_first("img") is None else None
    )


def _switch_before(note: LexborNode) -> LexborNode | None:
    """Gives the label of a check box just before the element. Style sheets show a note when it is ticked."""
    box = note.prev
    box = box.prev if box is not None and box.is_empty_text_node else box
    if box is None or box.tag != "input" or box.attrs.get("type") != "checkbox":
        return None
    label = beside(note, before=True)
    return label if label is not None and label.tag == "label" and label.attrs.get("for") == box.id else None
