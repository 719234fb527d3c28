"""Finds the note that a marker opens: an element that it names, or the words in one of its attributes."""

import re
from html import unescape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.meaning.nodes import ancestors
from trotline.extract.html.nearby import beside, is_in_sentence, names_of
from trotline.extract.html.notes.markers import (
    LONGEST_TERM,
    MARK,
    Marked,
    address_of,
    is_control,
    is_phrasing,
    label_of,
    with_wrappers,
)
from trotline.extract.html.notes.targets import Targets, is_named

_TEXT_ATTRIBUTE = re.compile(r"data-.*note(?:-?(?:text|content|body|html))?|data-(?:content|text)|title")
_PROMPT = re.compile(r"(?:(?:see|go to|jump to|open|show|view|read|toggle) )?(?:the )?\w*note\b.{0,6}", re.I)
_MORE = re.compile(r"\b(?:more|less)\b", re.I)
_MARKUP = re.compile(r"</?[a-z][^<>]*>")


def opened_note(tree: LexborHTMLParser, targets: Targets, marker: LexborNode) -> Marked | None:
    if not marker.attributes or not is_phrasing(marker):
        return None
    note = next((each for each in targets.named_by(marker) if _opens(targets, marker, each)), None)
    if note is not None and note.tag == "template":
        markup, note = (note.html or "").partition(">")[2], tree.create_node("div")
        note.inner_html = markup
    elif note is None and (words := _words_in(marker)):
        note = tree.create_node("span")
        note.insert_child(words)
    if note is None or any(map(targets.is_hidden, (marker, *ancestors(marker, 4)))):
        return None
    return Marked(marker, note)


def _opens(targets: Targets, marker: LexborNode, note: LexborNode) -> bool:
    if any(up.mem_id == note.mem_id for up in (marker, *ancestors(marker, 30))):
        return False
    if (label := label_of(marker, note))[LONGEST_TERM:] or _MORE.search(label):
        return False
    hider = targets.hider_of(note, marker)
    if address := address_of(marker, note):
        is_footnote = hider is None or (hider.mem_id != note.mem_id and "footnote" in names_of(hider))
        if is_footnote or address != f"#{note.id}":
            return False
    is_note = is_named(note) or note.tag == "aside" or "popover" in note.attrs
    if not label:  # An icon is the marker, or a number that the style sheet writes.
        return "popover" in note.attrs or (is_note and "note" in names_of(marker).lower())
    if MARK.fullmatch(label):
        return is_note or (hider is not None and (is_control(marker, note) or _is_marker(marker)))
    is_opened = (is_note or is_named(marker)) if hider is not None else is_named(note) and is_phrasing(note)
    return is_opened and is_in_sentence(marker)


def _words_in(marker: LexborNode) -> str:
    """Tooltips on words are read later, with the other tooltips."""
    for name, value in marker.attributes.items():
        if not value or not _TEXT_ATTRIBUTE.fullmatch(name) or _PROMPT.fullmatch(value):
            continue
        if " " not in value.strip() and value.isascii():
            continue
        if "note" in name:
            is_note = bool(label_of(marker)) or is_named(marker)
        else:
            is_note = _is_bare_mark(marker) and (name != "title" or is_named(marker))
        if is_note:
            return " ".join(unescape(_MARKUP.sub(" ", value)).split())
    return ""


def _is_bare_mark(marker: LexborNode) -> bool:
    """Whether the marker neither leads to a note, nor holds one, nor has one beside it."""
    label, following = marker.text(strip=True), beside(with_wrappers(marker))
    if not label or not MARK.fullmatch(label) or not _is_marker(marker) or address_of(marker):
        return False
    return following is None or not following.is_element_node or not is_named(following)


def _is_marker(node: LexborNode) -> bool:
    return is_named(node) or any(each.tag == "sup" for each in (node, *ancestors(node, 1), *node.iter()))
