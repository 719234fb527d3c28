"""Moves a note into its sentence, or after its paragraph if it has parts that no sentence can hold."""

import re
from itertools import islice, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.blocks.containers import callout_kind
from trotline.extract.html.hidden import looks_hidden
from trotline.extract.html.marks import INSERT
from trotline.extract.html.meaning.nodes import ancestors, small_subtree
from trotline.extract.html.nearby import HEADINGS, beside, first_nodes, move_children, siblings
from trotline.extract.html.notes.copies import is_copy, letters_of
from trotline.extract.html.notes.markers import MARK, Marked, address_of, is_phrasing, label_of, with_wrappers
from trotline.extract.html.notes.targets import Targets, is_named

_MOST_NOTE_NODES = 200
_MOST_SIBLINGS = 100
_SHAPED = frozenset(["ul", "ol", "dl", "pre", "table"])
_PARAGRAPHS = HEADINGS | {
    "p",
    "div",
    "aside",
    "section",
    "header",
    "footer",
    "blockquote",
    "figure",
    "figcaption",
}
_OWN_NUMBER = re.compile(r"num|mark|label|index|ltx_tag")
_AFTER_NUMBER = re.compile(r"^\s*(?:[.:)]\s+)?")
_AROUND_NUMBER = re.compile(r"[\[(.)\] ]|\w*note", re.I)
_CLOSE = re.compile(r"\W*(?:close|dismiss|ok|x)?\W*", re.I)


def is_small(note: LexborNode) -> bool:
    return bool(small_subtree(note, _MOST_NOTE_NODES))


def place_note(tree: LexborHTMLParser, targets: Targets, marked: Marked) -> str:
    """Gives the letters of the note if it was moved, so that its copies can be found."""
    marker, note = marked
    place = with_wrappers(marker, note)
    for block in (place, note):
        if not is_phrasing(block):
            mend_paragraph(block)
    label, address = label_of(place, note), address_of(place, note)
    is_spent = not address or any(address == f"#{each.id}" for each in islice(note.traverse(), 5))
    letters = letters_of(note)
    for inner in list(islice(note.traverse(), 1, 5)):  # A named wrapper inside is not a second note.
        if (
            inner.tag == "span"
            and is_named(inner)
            and not targets.is_hidden(inner)
            and is_copy(inner, letters)
        ):
            inner.unwrap()
    _drop_trimmings(note, label)
    if not (letters := letters_of(note)):
        return ""
    if _is_footnote_too(targets, place, note, letters):
        note.decompose()
        letters, is_replaced = "", True
    else:
        is_replaced = _move(tree, place, note)
    if is_spent and is_replaced and MARK.fullmatch(label):
        place.decompose()
    elif is_spent:
        for control in place.css("a, button, label, input"):
            control.unwrap(delete_empty=True)
    return letters


def _is_footnote_too(targets: Targets, place: LexborNode, note: LexborNode, letters: str) -> bool:
    """Whether the marker, or its twin for print, links to a footnote with the same words."""
    markers = (each for each in (place, beside(place)) if each is not None and each.is_element_node)
    addresses = (address_of(marker, note) for marker in markers)
    footnotes = (targets.by_id(address[1:]) for address in addresses if address.startswith("#"))
    return any(
        all(up.mem_id != note.mem_id for up in (each, *ancestors(each, 5)))
        and (is_copy(each, letters) or is_copy(each.parent, letters))
        and targets.hider_of(each, place) is None
        for each in footnotes
        if each is not None and each.parent is not None
    )


def bracketed(tree: LexborHTMLParser, source: LexborNode) -> LexborNode:
    for block in [node for node in first_nodes(source) if node.tag in _PARAGRAPHS]:
        if block.mem_id != source.mem_id and not looks_hidden(block):
            span = tree.create_node("span")
            for name in ("class", "id"):  # A style sheet may hide it by these.
                span.attrs[name] = block.attrs.get(name) or ""
            move_children(block, span)
            span.insert_child(" ")
            block.replace_with(span, move=True)
    _trim(source, at_end=False)
    _trim(source, at_end=True)
    note = tree.create_node("span")
    note.insert_child(" [Note: ")
    move_children(source, note)
    note.insert_child("]")
    return note


def _trim(holder: LexborNode, *, at_end: bool) -> None:
    texts = [node for node in first_nodes(holder) if node.tag in ("-text", "br", "img")]
    for node in reversed(texts) if at_end else texts:
        if node.tag == "img":
            return
        words = node.text_content or ""
        if words := words.rstrip() if at_end else _AFTER_NUMBER.sub("", words):
            node.replace_with(words)
            return
        node.decompose()


def _move(tree: LexborHTMLParser, place: LexborNode, note: LexborNode) -> bool:
    """Takes the note from where it was. Says whether it now stands right after the place."""
    if is_inline := is_small(note) and not any(node.tag in _SHAPED for node in first_nodes(note)):
        place.insert_after(bracketed(tree, note), move=True)
    else:
        block = tree.create_node("blockquote")
        block.attrs[INSERT] = ""
        move_children(note, block)
        holder = next((each for each in ancestors(place, 8) if not is_phrasing(each)), place)
        if holder.tag == "p" or holder.tag in HEADINGS:
            earlier = takewhile(_is_moved, islice(siblings(holder), _MOST_SIBLINGS))
            holder = [holder, *earlier][-1]
            holder.insert_after(block, move=True)
        else:
            place.insert_after(block, move=True)
    note.decompose()
    return is_inline


def _is_moved(node: LexborNode) -> bool:
    return node.tag == "blockquote" and INSERT in node.attrs


def _drop_trimmings(note: LexborNode, label: str) -> None:
    """Removes the note's own number, its link back and its button to close it."""
    is_at_start = True
    for node in list(first_nodes(note))[1:]:
        if node.parent is None:
            continue
        if node.is_text_node:
            is_at_start &= node.is_empty_text_node or looks_hidden(node.parent)
        elif node.tag == "button" or (node.tag == "a" and (node.attrs.get("href") or "#")[0] == "#"):
            words = label_of(node)
            if (_CLOSE.fullmatch(words) and node.css_first("img") is None) or (
                is_at_start and words == label
            ):
                node.decompose()
        elif is_at_start and node.is_element_node and (words := label_of(node)) and MARK.fullmatch(words):
            is_named = _OWN_NUMBER.search(node.attrs.get("class") or "")
            if is_named or _AROUND_NUMBER.sub("", words) == _AROUND_NUMBER.sub("", label):
                node.decompose()


def mend_paragraph(block: LexborNode) -> None:
    """A parser ends a paragraph at a block inside it, and makes an empty one of the end tag that is left."""
    if (paragraph := beside(block, before=True)) is None or paragraph.tag != "p" or looks_hidden(paragraph):
        return
    if callout_kind(block.attrs.get("class") or "", None) is not None:
        return
    rest, node, is_unbroken = [block], block, True
    for _ in range(_MOST_SIBLINGS):
        if (following := node.next) is None or (node := following).tag == "p":
            break
        if is_unbroken := is_unbroken and (is_phrasing(node) or "-" in (node.tag or "")):
            rest.append(node)
    if node.tag == "p" and node.first_child is None and not node.attributes:
        if (space := block.prev) is not None and space.is_text_node:
            rest.insert(0, space)
        for each in rest:
            paragraph.insert_child(each, move=True)
