"""Finds the note that a marker opens, and tells whether a reader sees it before that."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.hidden import looks_hidden
from trotline.extract.html.meaning.nodes import ancestors, classes_of
from trotline.extract.html.nearby import HEADINGS, beside, first_nodes, names_of, opening_text
from trotline.extract.html.styles import hidden_names

REFERENCES = (
    "popovertarget",
    "commandfor",
    "interestfor",
    "aria-details",
    "aria-describedby",
    "aria-controls",
)
_NOTE = re.compile(r"(?<![kK]ey)note(?!book)|tooltip|pop-?(?:up|over)|annotation|gloss|\bfn[-_\d]", re.I)
_NOT_NOTE = re.compile(r"menu|nav(?!y)|cookie|consent|share|login|sr-only|visually|screen-?reader", re.I)
_NOT_NOTE_TAGS = HEADINGS | {
    "a",
    "button",
    "label",
    "sup",
    "nav",
    "form",
    "main",
    "body",
    "html",
    "td",
    "tr",
    "script",
}
_FIELDS = frozenset(["form", "input", "select", "textarea", "nav", "h1"])
_QUOTED = re.compile(r"""['"]#?([\w:.-]+)['"]""")
_NUMBERED = re.compile(r".*(?:note|fn)\D{0,10}(\d+)", re.I)


class Targets:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    def named_by(self, marker: LexborNode) -> Iterator[LexborNode]:
        """Scripts find a note by an id in a link, a `data` attribute or a handler, or by its number."""
        for key, value in marker.attributes.items():
            if not value:
                continue
            if key in (*REFERENCES, "for") or key.startswith("data-"):
                names = value[:200].removeprefix("#").split()
            elif key == "href" and value[0] == "#":
                names = [unquote(value[1:])]
            else:
                names = _QUOTED.findall(value[:200]) if key == "href" or key.startswith("on") else []
            for name in names:
                target = self.by_id(name)
                if target is None and key.startswith("data-") and (is_named(marker) or _NOTE.search(key)):
                    target = self._by_key.get(name)
                elif target is not None and key == "for":  # A ticked box shows what follows it.
                    target = beside(target) if target.attrs.get("type") == "checkbox" else None
                    target = target if target is not None and target.is_element_node else None
                if target is not None and target.parent is not None and target.tag not in _NOT_NOTE_TAGS:
                    yield target

    def by_id(self, name: str) -> LexborNode | None:
        return self._by_id.get(name)

    def is_hidden(self, node: LexborNode) -> bool:
        if node.tag == "template" or "popover" in node.attrs or looks_hidden(node):
            return True
        if node.tag == "dialog":
            return "open" not in node.attrs
        return not self._hidden.isdisjoint([f"#{node.id}", *(f".{name}" for name in classes_of(node))])

    def hider_of(self, note: LexborNode, marker: LexborNode) -> LexborNode | None:
        """Gives the note or its wrapper, whichever keeps it out of sight while the marker shows."""
        hider = next(filter(self.is_hidden, (note, *ancestors(note, 3))), None)
        is_shared = hider is not None and any(up.mem_id == hider.mem_id for up in ancestors(marker, 30))
        return None if is_shared else hider

    @cached_property
    def _by_id(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in reversed(self._tree.css("[id]"))}

    @cached_property
    def _by_key(self) -> dict[str, LexborNode | None]:
        """A key that several notes have says nothing."""
        found: dict[str, LexborNode | None] = {}
        for node in self._tree.css(
            ":is(aside, div, span, p, li):is([class*=note i], [id*=note i], [id^=fn])"
        ):
            if len(opening_text(node, 8)) > 8:  # A marker often has the same names and keys.
                keys = {value for key, value in node.attributes.items() if value and key.startswith("data-")}
                for key in keys | set(_NUMBERED.findall(node.id or "")):
                    found[key] = None if key in found else node
        return found

    @cached_property
    def _hidden(self) -> set[str]:
        styles = (node for node in self._tree.tags("style") if node.attrs.get("media") != "print")
        return hidden_names("\n".join(node.text() for node in styles), are_ties_known=True)


def is_named(node: LexborNode) -> bool:
    """Whether the element's own markup calls it a note or a pop-up, or the marker of one."""
    return _NOTE.search(f"{node.tag} {node.attrs.get('role')} {names_of(node)}") is not None


def may_be_note(node: LexborNode) -> bool:
    """A marker may as well open a menu, a form or the rest of the page."""
    if _NOT_NOTE.search(f"{node.attrs.get('role')} {node.attrs.get('class')}"):
        return False
    return not any(each.tag in _FIELDS for each in first_nodes(node))
