"""What a control is called: by its labels, its words or, failing those, its markup. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Literal
from urllib.parse import unquote

from trotline.browsing.nodes import Node
from trotline.extract.html.characters import one_line

BUTTON_TYPES = ("submit", "button", "reset", "image")
_LABELLED = frozenset({"input", "select", "textarea", "button", "meter", "progress"})
_FIELD_ROLES = frozenset({"combobox", "listbox", "radiogroup", "slider", "spinbutton", "textbox"})
_ICON_FONT = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")
_ADDRESS = re.compile(r"(?:(?:https?:)?//(?:www\.)?([^/?#]*))?([^?]*)")
_DEFAULT_WORDS = {"submit": "Submit", "reset": "Reset"}
_MOST_ALIKE = 200
_LONGEST_HINT = 40
_LONGEST_UNSEEN = 300

_Kind = Literal["seen", "ornament", "unseen", "picture", "gap"]
"""An ornament is seen, but is no part of a name: a style's own content, or what screen readers skip."""
_Piece = tuple[_Kind, str]


class Labels:
    def __init__(self, root: Node) -> None:
        self.fields: dict[Node, Node] = {}
        """Each label has its field."""
        self.stand_ins: dict[Node, Node] = {}
        """These labels are all that a person sees of their field."""
        self.captions: set[Node] = set()
        """These name a field, as a label does."""
        self.highlighted: set[Node] = set()
        """The arrow keys have reached these options."""
        self._labels = defaultdict[Node, list[Node]](list)
        self._ids = defaultdict[tuple[str, str], list[Node]](list)
        nodes = [node for node in root.within() if node.tag]
        for node in (node for node in nodes if "id" in node.attributes):
            self._ids[node.frame.id, node.get("id")].append(node)
        for node in nodes:
            if node.tag == "label":
                self._add_label(node)
            elif node.tag in ("input", "select", "textarea") or node.get("role") in _FIELD_ROLES:
                self.captions.update(self._referred(node, "aria-labelledby"))
            if "aria-activedescendant" in node.attributes:
                self.highlighted.update(self._referred(node, "aria-activedescendant"))

    def names_of(self, node: Node, words: str) -> list[str]:
        """The first is the one that a screen reader says. `words` are those that it shows."""
        labelling = (
            each.get("aria-label") or words_in(each, even_hidden=not each.is_laid_out)
            for each in self._referred(node, "aria-labelledby")
        )
        labels, kind = self._labels.get(node, ()), node.get("type").lower()
        is_button = node.tag == "input" and kind in BUTTON_TYPES
        names = [
            shortened(" ".join(labelling)),
            shortened(node.get("aria-label")),
            " ".join(map(words_in, labels)),
            words,
            shortened(node.get("alt")),
            (node.text or _DEFAULT_WORDS.get(kind, "")) * is_button,
            *(
                shortened(node.get(each))
                for each in ("title", "placeholder", "aria-placeholder", "data-placeholder")
            ),
            *map(plain_words_in, [*labels, *[node] * bool(words)]),
        ]
        return [*dict.fromkeys(filter(None, map(one_line, names)))]

    def _add_label(self, label: Node) -> None:
        inner = (each for each in label.within() if each.tag in _LABELLED and each.get("type") != "hidden")
        if field := self._by_id(label, label.get("for")) if label.get("for") else next(inner, None):
            self.fields[label] = field
            self._labels[field].append(label)
            if label.is_shown and not field.is_shown and field.get("type") in ("checkbox", "radio", "file"):
                self.stand_ins[label] = field

    def _referred(self, node: Node, attribute: str) -> Iterator[Node]:
        return filter(None, (self._by_id(node, each) for each in node.get(attribute).split()[:10]))

    def _by_id(self, node: Node, name: str) -> Node | None:
        """Each shadow root has ids of its own, and the tree does not show where one begins."""
        found = self._ids.get((node.frame.id, name), [])
        if not 1 < len(found) <= _MOST_ALIKE:
            return found[0] if len(found) == 1 else None
        around = {node, *node.above()}
        return max(
            found, key=lambda each: next(outer.depth for outer in (each, *each.above()) if outer in around)
        )


def words_in(node: Node, *, even_hidden: bool = False) -> str:
    """Pictures' words and those for a screen reader count too, since they often name an icon."""
    return _without_echoes([*_pieces(node, even_hidden)])


def shown_words_in(node: Node) -> str:
    """These are its words and its pictures', with none that are only for a screen reader."""
    return _without_echoes([("gap", " ") if each[0] == "unseen" else each for each in _pieces(node)])


def _without_echoes(pieces: list[_Piece]) -> str:
    known, parts = _joined(pieces, "seen", "ornament").casefold(), list[str]()
    for kind, text in pieces:
        if kind not in ("picture", "unseen"):
            parts.append(text)
        elif (words := shortened(text)).casefold() not in known:
            parts.append(f" {words} ")
            known += f" {words.casefold()}"
        else:
            parts.append(" ")
    return one_line(without_icons("".join(parts)))


def seen_words_in(node: Node) -> str:
    return _joined([*_pieces(node)], "seen", "ornament")


def plain_words_in(node: Node) -> str:
    """A person would call it by these, with no arrow, tick or picture."""
    return _joined([*_pieces(node)], "seen")


def lines_in(editor: Node) -> str:
    """An empty editor shows its placeholder as an ornament, which is no part of its value."""
    inner = (piece for child in editor.children if not child.tag.startswith("::") for piece in _pieces(child))
    text = "".join(text if kind == "gap" else text.replace("\n", " ") for kind, text in inner)
    return "\n".join(filter(None, map(one_line, without_icons(text).split("\n"))))


def without_icons(text: str) -> str:
    return text if text.isascii() else _ICON_FONT.sub("", text)


def shortened(text: str, longest: int = _LONGEST_UNSEEN) -> str:
    """It may end inside a long word, since secrets are masked before the tree is built."""
    if len(text := one_line(text)) <= longest:
        return text
    return f"{text[: longest + 1].rpartition(' ')[0] or text[:longest]}…"


def hint_for(node: Node) -> str:
    """The page's own markup is all that tells one nameless icon from another."""
    for each in (each for each in islice(node.within(), 6) if not each.is_text):
        is_coloured = each is node and each.get("fill") not in ("", "none", "currentColor")
        names = (
            _named_in_address(each),
            f"{each.tag} {each.get('fill')}" * is_coloured,
            *map(each.get, ("name", "data-testid", "data-value", "id", "class")),
        )
        if hint := next(filter(None, map(one_line, names)), ""):
            return shortened(hint, _LONGEST_HINT)
    return ""


def _named_in_address(node: Node) -> str:
    """A link to another site is known by that site, and anything else by its file."""
    address = next(filter(None, map(node.get, ("href", "xlink:href", "src"))), "")
    if address.startswith(("data:", "javascript:")) or not (found := _ADDRESS.match(address)):
        return ""
    host = found[1] if node.tag == "a" and found[1] and found[1] not in node.frame.url else ""
    return "/".join(filter(None, [host, unquote(found[2].rstrip("/#").rpartition("/")[2])]))


def _joined(pieces: list[_Piece], *kinds: _Kind) -> str:
    return one_line(without_icons("".join(text if kind in (*kinds, "gap") else " " for kind, text in pieces)))


def _pieces(node: Node, even_hidden: bool = False, kind: _Kind = "seen", depth: int = 0) -> Iterator[_Piece]:
    if not (even_hidden or node.is_laid_out or node.tag == "title" or (not node.tag and node.text.isspace())):
        return
    if node.is_text:
        if node.style.visibility == "visible" and node.tag != "::marker":
            is_unseen = not (node.is_readable or even_hidden or node.text.isspace())
            yield "unseen" if is_unseen else "ornament" if node.tag else kind, node.text
    elif node.tag in ("img", "area"):
        yield "picture", node.get("alt") or node.get("aria-label") or node.get("title")
    elif depth and not node.size and node.get("aria-label"):
        yield "unseen", node.get("aria-label")
    elif node.tag == "title":
        yield "unseen", "".join(child.text for child in node.children)
    elif not depth or node.tag not in ("select", "textarea"):
        gap = _gap_around(node)
        kind = "ornament" if depth and node.get("aria-hidden") == "true" else kind
        yield "gap", gap
        for child in node.children:
            yield from _pieces(child, even_hidden, kind, depth + 1)
        yield "gap", gap


def _gap_around(node: Node) -> str:
    display = node.style.display
    if node.tag != "br" and display in ("inline", "contents"):
        return ""
    return " " if display.startswith("inline-") or node.style.position == "absolute" else "\n"
