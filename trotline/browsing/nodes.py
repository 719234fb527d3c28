"""A tab's frames as one tree, from the browser's own snapshots. It runs in a worker.

A snapshot has what the page's scripts cannot hide or forge: closed shadow roots, listeners and layout.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_DEEPEST = 150
"""Whatever is deeper becomes a child of its ancestor at this depth, so that the tree can be recursed."""
_TEXT, _ELEMENT, _DOCUMENT = 3, 1, 9
_NEVER_SHOWN = frozenset({"head", "script", "style", "template", "noscript", "datalist"})


class Style(NamedTuple):
    display: str = "contents"
    visibility: str = "visible"
    opacity: str = "1"
    cursor: str = ""
    overflow_x: str = "visible"
    overflow_y: str = "visible"
    position: str = "static"
    font_size: str = ""
    pointer_events: str = ""
    white_space_collapse: str = "collapse"
    text_decoration_line: str = ""
    webkit_text_security: str = "none"
    content_visibility: str = "visible"
    clip: str = "auto"
    clip_path: str = "none"
    color: str = ""
    background_clip: str = ""


STYLES = [name.replace("_", "-").replace("webkit", "-webkit") for name in Style._fields]
_NO_BOX = Style()


class Box(NamedTuple):
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0


class Capture(NamedTuple):
    """It has the snapshot of the frames that run in one process."""

    session: str
    reply: bytearray
    parent: str = ""
    """The session of this name has the element that holds its top frame."""
    owner: int = 0


class Frame(NamedTuple):
    id: str
    session: str
    url: str
    title: str
    window: Box
    """This part of the document is in view."""


@dataclass(slots=True, eq=False)
class Node:
    tag: str
    """It is empty for text."""
    frame: Frame
    number: int
    """The browser knows the node by it for as long as the node lives."""
    parent: "Node | None" = None
    depth: int = 0
    text: str = ""
    """A field has its value here."""
    attributes: dict[str, str] = field(default_factory=dict)
    children: "list[Node]" = field(default_factory=list)
    style: Style = _NO_BOX
    box: Box | None = None
    is_laid_out: bool = False
    """It has a box, or something in it has."""
    scroll: tuple[float, float, float, float] | None = None
    """So many pixels are out of view above, below, to the left and to the right."""
    has_listener: bool = False
    is_chosen: bool = False
    is_shown: bool = False
    """A person can get to it, though it may be too small or too faint to read."""
    is_readable: bool = False
    role: str = ""
    """Only a control has one."""
    size: int = 0
    """This counts the characters in it that can be read."""
    controls: int = 0
    """This counts the controls in it, itself included."""

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    @property
    def is_text(self) -> bool:
        """A style's own content, such as `::before`, is text too."""
        return not self.tag or self.tag.startswith("::")

    @property
    def said_role(self) -> str:
        """The page gives it this role."""
        return next(iter(self.get("role").lower().split()), "")

    def within(self) -> "Iterator[Node]":
        """Gives itself and all that is in it, in order."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def above(self) -> "Iterator[Node]":
        node = self.parent
        while node:
            yield node
            node = node.parent


def tree_of(captures: Sequence[Capture], masked: Callable[[str], str] | None) -> Node:
    """A capture comes after the one that holds its frame."""
    roots, holders = list[Node](), dict[tuple[str, int], Node]()
    for capture in captures:
        snapshot = json.loads(capture.reply)["result"]
        strings = [*(map(masked, snapshot["strings"]) if masked else snapshot["strings"]), ""]
        if (holder := holders.get((capture.parent, capture.owner))) or not roots:
            roots.append(_Reader(capture.session, snapshot["documents"], strings, holders).read(0, holder))
    for node in reversed([*roots[0].within()]):
        if node.parent and (node.box or node.is_laid_out):
            node.is_laid_out = node.parent.is_laid_out = True
    return roots[0]


@dataclass
class _Reader:
    session: str
    documents: list[Any]
    strings: list[str]
    """The last is empty, since the snapshot gives -1 for no string."""
    holders: dict[tuple[str, int], Node]

    def read(self, place: int, holder: Node | None) -> Node:
        document, strings = self.documents[place], self.strings
        found, layout = document["nodes"], document["layout"]
        window = Box(
            document.get("scrollOffsetX", 0), document.get("scrollOffsetY", 0), *layout["bounds"][0][2:]
        )
        names = (strings[document[key]] for key in ("frameId", "documentURL", "title"))
        frame = Frame(next(names), self.session, next(names), next(names), window)
        nodes: list[Node] = []
        for kind, above, name, value, number, attributes in zip(
            *(
                found[key]
                for key in ("nodeType", "parentIndex", "nodeName", "nodeValue", "backendNodeId", "attributes")
            ),
            strict=True,
        ):
            tag = "" if kind == _TEXT else strings[name].lower()
            parent = nodes[above] if above >= 0 else holder
            if parent and parent.depth >= _DEEPEST:
                parent = parent.parent
            nodes.append(
                node := Node(tag, frame, number, parent, parent.depth + 1 if parent else 0, strings[value])
            )
            if attributes:
                pairs = map(strings.__getitem__, attributes)
                node.attributes = dict(zip(pairs, pairs, strict=True))
            if parent and kind in (_TEXT, _ELEMENT, _DOCUMENT) and tag not in _NEVER_SHOWN:
                parent.children.append(node)
            if tag in ("iframe", "frame", "object", "embed"):
                self.holders[self.session, number] = node
        for holder_of_after in {node.parent for node in nodes if node.tag == "::after"}:
            if holder_of_after:  # The snapshot lists it before the content that it follows.
                holder_of_after.children.sort(key=lambda child: child.tag == "::after")
        self._add_states(nodes, found)
        self._add_boxes(nodes, layout)
        for at, inner in _rare(found, "contentDocumentIndex"):
            if self.documents[inner]["layout"]["bounds"]:
                self.read(inner, nodes[at])
        return nodes[0]

    def _add_states(self, nodes: list[Node], found: dict[str, Any]) -> None:
        for at, value in (*_rare(found, "inputValue"), *_rare(found, "textValue")):
            nodes[at].text = self.strings[value]
        for at in found["inputChecked"]["index"] + found["optionSelected"]["index"]:
            nodes[at].is_chosen = True
        for at in found["isClickable"]["index"]:
            nodes[at].has_listener = True

    def _add_boxes(self, nodes: list[Node], layout: dict[str, Any]) -> None:
        styles: dict[tuple[int, ...], Style] = {(): _NO_BOX}
        columns = (
            layout[key] for key in ("nodeIndex", "styles", "bounds", "text", "scrollRects", "clientRects")
        )
        for at, values, bounds, text, whole, seen in zip(*columns, strict=True):
            node = nodes[at]
            if node.tag.startswith("::"):  # Its words are a second box.
                node.text += self.strings[text]
            if node.box:
                continue
            if not (style := styles.get(key := tuple(values))):
                style = styles[key] = Style(*map(self.strings.__getitem__, values))
            node.style, node.box = style, Box(*bounds)
            if whole and (style.overflow_y in ("auto", "scroll") or style.overflow_x in ("auto", "scroll")):
                left, top = abs(whole[0]), abs(whole[1])
                node.scroll = top, whole[3] - seen[3] - top, left, whole[2] - seen[2] - left


def _rare(found: dict[str, Any], name: str) -> Iterator[tuple[int, int]]:
    return zip(found[name]["index"], found[name]["value"], strict=True)
