"""Looks once through a page for the notes in its sentences, and for the markers that open others."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.hidden import looks_hidden
from trotline.extract.html.meaning.nodes import ancestors
from trotline.extract.html.nearby import names_of
from trotline.extract.html.notes.copies import drop_copies
from trotline.extract.html.notes.embedded import NOTE_TAGS, embedded_note, spilt_note
from trotline.extract.html.notes.markers import is_in_text, is_phrasing, with_wrappers
from trotline.extract.html.notes.popups import opened_note
from trotline.extract.html.notes.targets import REFERENCES, Targets, may_be_note
from trotline.extract.html.notes.writing import mend_paragraph, place_note

_IN_PROSE = (
    *NOTE_TAGS,
    *(f"[{name}]" for name in (*REFERENCES, "data-note", "data-footnote", "onclick", "hidden")),
    'sup > *, input + *, [href^="#"], [class*=ref], [style*=none], .aside, .column-margin, .marginalia',
)
# Each selector costs a test of every element, so the rarer ones are tried only in running text.
_CANDIDATES = (
    ":is(sup, aside, details, [class*=note i], [role*=note], [popovertarget],"
    f":is(p *, li > *):is({', '.join(_IN_PROSE)}))"
)
_BLOCKS = frozenset(["aside", "details", "div"])
_NO_PROSE = frozenset(["pre", "code", "nav", "button"])


def inline_notes(tree: LexborHTMLParser) -> None:
    targets, written, homes = Targets(tree), set[str](), set[int]()
    for node in _candidates(tree):
        if node.tag in _BLOCKS:
            mend_paragraph(node)
        if not is_in_text(node) and not (node.tag == "button" and is_in_text(with_wrappers(node))):
            continue
        if any(up.tag in _NO_PROSE for up in ancestors(node, 6)):
            continue
        found = opened_note(tree, targets, node) or embedded_note(tree, targets, node)
        if found and may_be_note(found.note):
            homes.update(up.mem_id for up in ancestors(found.marker, 40))
            written.add(place_note(tree, targets, found))
    if written := written - {""}:
        drop_copies(tree, written, homes)


def _candidates(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    """Each is still in the page when it is given, though the notes before it have moved."""
    shut = []
    for node in tree.css(_CANDIDATES):
        if node.parent is None or not (is_phrasing(node) or node.tag in _BLOCKS):
            continue
        if node.tag == "a" and node.prev is None and node.parent.tag == "span":
            yield node.parent  # The wrapper may name the note, for a link that leads nowhere.
        if node.parent is not None:
            yield (spilt_note(tree, node) if node.tag == "span" else None) or node
        if node.tag in _BLOCKS and node.parent is not None and looks_hidden(node):
            shut += [node] * (node.tag == "aside" or "note" in names_of(node))
    # No selector matches any `data` attribute, so the slow search waits for a note that nothing has opened.
    if any(node.parent is not None for node in shut):
        for node in tree.css(":is(span, a, button, label)"):
            if node.parent is not None and any(key.startswith(("data-", "for")) for key in node.attributes):
                yield node
