"""Many pages give a note twice: beside its sentence for screens, and in a list for print."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.meaning.nodes import outermost
from trotline.extract.html.nearby import opening_text

_HOLDERS = ":is([class*=note i], [id*=note i], [role*=note], d-footnote-list)"
_ENTRIES = frozenset(["li", "p", "td", "aside", "div"])
_NOT_WORD = re.compile(r"[\W_]+")
_LONGEST_NUMBER = 3
_LONGEST_NOTE = 5000


def letters_of(node: LexborNode) -> str:
    return _NOT_WORD.sub("", opening_text(node, _LONGEST_NOTE))


def _readings(letters: str) -> list[str]:
    """A copy may start with the note's number."""
    return [letters[n:] for n in range(_LONGEST_NUMBER + 1) if not n or letters[:n].isdigit()]


def is_copy(node: LexborNode, letters: str) -> bool:
    return letters in _readings(letters_of(node))


def drop_copies(tree: LexborHTMLParser, written: set[str], homes: set[int]) -> None:
    """The homes hold the markers, so they are the text itself, and no list of its notes.

    A copy that a marker still links to is another note with the same words, such as "Ibid.".
    """
    links = {link.attrs.get("href") for link in tree.css('a[href^="#"]')}
    copies = [
        node
        for holder in outermost([node for node in tree.css(_HOLDERS) if node.mem_id not in homes])
        for node in holder.traverse()
        if node.tag in _ENTRIES and not written.isdisjoint(_readings(letters_of(node)))
    ]
    for node in outermost(copies):
        if not any(f"#{each.id}" in links for each in node.traverse()):
            node.decompose()
