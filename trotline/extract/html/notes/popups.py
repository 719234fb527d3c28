"""Finds the note that a marker opens: an element that it names, or the words in one of its attributes."""

import re
from html import unescape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.meaning.nodes import ancestors
from trotline.extract.html.nearby import beside, is_in_sentence, names_of
from trotline.extract.html.notes.markers import (
    MARK,
    Marked,
    address_of,
    is_control,
    is_phrasing,
    is_term,
    label_of,
    with_wrappers,
)
from trotline.extract.html.notes.targets import Targets, is_named

_TEXT_ATTRIBUTE = re.compile(r"data-.*note(?:-?(?:text|content|body|html))?|data-(?:content|text)|title")
_PROMPT = re.compile(r"(?:(?:see|go to|jump to|open|show|view|read|toggle) )?(?:the )?\w*note\b.{0,6}", re.I)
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
    if not is_term(label := label_of(marker, note)):
        return False
    is_note = is_named(note) or note.tag == "aside" or "popover" in note.attrs
    if not label:  # An icon is the marker, or a number that the style sheet writes.
        names = f"{names_of(marker)} {marker.attrs.get('aria-label')}".lower()
        is_likely = "popover" in note.attrs or (is_note and "note" in names)
    elif MARK.fullmatch(label):
        is_likely = is_note or is_control(marker, note) or _is_marker(marker)
    else:
        is_likely = (is_note or is_named(marker)) and is_in_sentence(marker)
    if not is_likely or (address := address_of(marker, note)) not in ("", f"#{note.id}"):
        return False
    if (hider := targets.hider_of(note, marker)) is None:
        # A link to what is in view is a footnote, and words may refer to any part of the page.
        return is_note and not address and (is_phrasing(note) or MARK.fullmatch(label) is not None)
    return not (address and hider.mem_id != note.mem_id and "footnote" in names_of(hider))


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
