"""Looks once through a page for the notes in its sentences, and for the markers that open others."""

from selectolax.lexbor import LexborHTMLParser

from trotline.extract.html.meaning.nodes import ancestors
from trotline.extract.html.notes.copies import drop_copies
from trotline.extract.html.notes.embedded import NOTE_TAGS, embedded_note
from trotline.extract.html.notes.markers import is_in_text, is_phrasing, with_wrappers
from trotline.extract.html.notes.popups import opened_note
from trotline.extract.html.notes.targets import REFERENCES, Targets, may_be_note
from trotline.extract.html.notes.writing import mend_paragraph, place_note

_CANDIDATES = (
    f":is(sup, details, {', '.join(NOTE_TAGS)}, div:is([class*=note i], [role*=note]),"
    ":is(a, span, button, small, dfn, cite):is([class*=note i], [role*=note], .aside, .column-margin,"
    f".marginalia, [data-note], [data-footnote], {', '.join(f'[{name}]' for name in REFERENCES)}, sup > *,"
    'input + *, p :is([href^="#"], [onclick], [class*=ref], * + [hidden], * + [style*=none])))'
)
_NO_PROSE = frozenset(["pre", "code", "nav", "label", "button"])


def inline_notes(tree: LexborHTMLParser) -> None:
    targets, written = Targets(tree), set[str]()
    for node in tree.body.css(_CANDIDATES) if tree.body else ():
        if node.parent is None:
            continue
        if not is_phrasing(node):
            mend_paragraph(node)
        if not is_in_text(with_wrappers(node) if node.tag == "button" else node):
            continue
        if any(up.tag in _NO_PROSE for up in ancestors(node, 6)):
            continue
        found = opened_note(tree, targets, node) or embedded_note(tree, targets, node)
        if found and may_be_note(found.note):
            written.add(place_note(tree, targets, found))
    if written := written - {""}:
        drop_copies(tree, written)
