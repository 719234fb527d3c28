"""What a control is called: by its labels, its words or, failing those, its markup. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from trotline.browsing.nodes import Node
from trotline.extract.html.characters import one_line

_LABELLED = frozenset({"input", "select", "textarea", "button", "meter", "progress"})
_ICON_FONT = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")
_DEFAULT_WORDS = {"submit": "Submit", "reset": "Reset"}
_MOST_ALIKE = 200
_LONGEST_HINT = 40


class Labels:
    def __init__(self, root: Node) -> None:
        self.fields: dict[Node, Node] = {}
        """Each label has its field."""
        self.stand_ins: dict[Node, Node] = {}
        """These labels are all that a person sees of their field."""
        self._labels = defaultdict[Node, list[Node]](list)
        self._ids = defaultdict[tuple[str, str], list[Node]](list)
        nodes = [node for node in root.within() if node.tag]
        for node in (node for node in nodes if "id" in node.attributes):
            self._ids[node.frame.id, node.get("id")].append(node)
        for label in (node for node in nodes if node.tag == "label"):
            inner = (
                each for each in label.within() if each.tag in _LABELLED and each.get("type") != "hidden"
            )
            if field := self._by_id(label, label.get("for")) if label.get("for") else next(inner, None):
                self.fields[label] = field
                self._labels[field].append(label)
                if (
                    label.is_shown
                    and not field.is_shown
                    and field.get("type") in ("checkbox", "radio", "file")
                ):
                    self.stand_ins[label] = field

    def names_of(self, node: Node, words: str) -> list[str]:
        """The first is the one that a screen reader says. `words` are those that it shows."""
        labelling = filter(
            None, (self._by_id(node, each) for each in node.get("aria-labelledby").split()[:10])
        )
        is_button = node.tag == "input" and node.get("type").lower() in ("submit", "button", "reset", "image")
        names = [
            " ".join(
                each.get("aria-label") or words_in(each, even_hidden=not each.is_laid_out)
                for each in labelling
            ),
            node.get("aria-label"),
            " ".join(words_in(label) for label in self._labels.get(node, ())),
            words,
            node.get("alt"),
            (node.text or _DEFAULT_WORDS.get(node.get("type").lower(), "")) * is_button,
            *map(node.get, ("title", "placeholder", "aria-placeholder", "data-placeholder")),
        ]
        return [*dict.fromkeys(filter(None, map(one_line, names)))]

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
    """Words that only a screen reader gets count too, since they often name an icon."""
    return one_line(without_icons("".join(_words(node, even_hidden, is_top=True))))


def without_icons(text: str) -> str:
    return text if text.isascii() else _ICON_FONT.sub("", text)


def hint_for(node: Node) -> str:
    """The page's own markup is all that tells one nameless icon from another."""
    for each in (each for _, each in zip(range(6), node.within(), strict=False) if each.tag[:1].isalpha()):
        address = next(filter(None, map(each.get, ("href", "xlink:href", "src"))), "")
        file = "" if address.startswith(("data:", "javascript:")) else address.partition("?")[0].rstrip("/#")
        shape = f"{each.tag} {each.get('fill')}" if each.get("fill") and each is node else ""
        names = (
            unquote(file.rpartition("/")[2]),
            shape,
            *map(each.get, ("name", "data-testid", "data-value", "id", "class")),
        )
        if hint := next(filter(None, map(one_line, names)), ""):
            return hint[:_LONGEST_HINT]
    return ""


def _words(node: Node, even_hidden: bool, *, is_top: bool = False) -> Iterator[str]:
    if not (even_hidden or node.is_laid_out or node.tag == "title" or (not node.tag and node.text.isspace())):
        return
    if not node.tag or node.tag.startswith("::"):
        yield node.text if node.style.visibility == "visible" and node.tag != "::marker" else ""
    elif node.tag in ("img", "area") or (not is_top and not node.size and node.get("aria-label")):
        yield f" {node.get('alt') or node.get('aria-label') or node.get('title')} "
    elif is_top or node.tag not in ("select", "textarea"):
        gap = " " * (node.tag == "br" or node.style.display not in ("inline", "contents"))
        yield gap
        for child in node.children:
            yield from _words(child, even_hidden or node.tag == "title")
        yield gap
