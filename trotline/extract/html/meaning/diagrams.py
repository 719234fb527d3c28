"""The labels of a drawing in SVG, as a line of text."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.characters import one_line
from trotline.extract.html.marks import INSERT
from trotline.extract.html.meaning.nodes import ancestors, classes_of, small_subtree
from trotline.extract.html.styles import hides

_DECORATION = re.compile(r"logo|icon|badge|brand|avatar|sprite", re.I)
_UNDRAWN = frozenset(["defs", "symbol", "mask", "clippath", "pattern", "marker", "foreignobject", "text"])
_WORD = re.compile(r"[^\W\d]")
_MOST_LABELS = 300


def list_diagram_labels(tree: LexborHTMLParser) -> None:
    drawings: dict[int, tuple[LexborNode, list[str], list[str]]] = {}
    for node in tree.css("text, foreignObject"):
        if (path := _path_to_drawing(node)) and (label := _label(node)):
            _, labels, on_edges = drawings.setdefault(path[-1].mem_id, (path[-1], [], []))
            is_on_edge = any({"edge", "edgeLabel"}.intersection(classes_of(holder)) for holder in path)
            (on_edges if is_on_edge else labels).append(label)
    for svg, labels, on_edges in drawings.values():
        if sum(bool(_WORD.search(label)) for label in labels) < 2 or _is_decoration(svg):
            continue
        block = tree.create_node("p")
        block.attrs[INSERT] = ""
        for name in ("class", "id"):  # A style sheet may hide the drawing by these.
            if value := svg.attrs.get(name):
                block.attrs[name] = value
        block.insert_child(f"Diagram labels: {_listed(labels)}")
        if on_edges:
            block.insert_child(f". On its arrows: {_listed(on_edges)}")
        svg.insert_before(block, move=True)


def _path_to_drawing(node: LexborNode) -> list[LexborNode]:
    """The ancestors up to the outermost `svg`, or nothing if the label is not drawn."""
    path = [node, *ancestors(node, 24)]
    path = path[: max((at + 1 for at, holder in enumerate(path) if holder.tag == "svg"), default=0)]
    for holder in path:
        attributes = holder.attributes
        if (
            (holder is not node and (holder.tag or "").lower() in _UNDRAWN)
            or hides((attributes.get("style") or "").lower())
            or "hidden" in attributes
            or attributes.get("display") == "none"
            or attributes.get("visibility") == "hidden"
            or attributes.get("opacity") == "0"
        ):
            return []
    # A `switch` draws only its first choice. The rest are for old viewers.
    choice = next((holder for holder in path[1:3] if holder.tag == "switch"), None)
    return [] if choice and next(choice.iter()).mem_id not in (node.mem_id, path[1].mem_id) else path


def _label(node: LexborNode) -> str:
    parts = []
    for inner in small_subtree(node, 200):
        if inner.is_text_node:
            if inner.parent is not None and inner.parent.tag not in ("title", "desc", "style", "script"):
                parts.append(inner.text_content or "")
        elif inner.tag in ("br", "p", "div") or (inner.tag == "tspan" and "x" in inner.attributes):
            parts.append(" ")
    return one_line("".join(parts))


def _is_decoration(svg: LexborNode) -> bool:
    holders = (svg, *ancestors(svg, 2))
    names = " ".join(f"{node.attrs.get('class')} {node.id}" for node in holders[:2])
    return (
        svg.attrs.get("aria-hidden") == "true"
        or any(node.tag in ("a", "button", "pre", "code") for node in holders)
        or _DECORATION.search(f"{names} {svg.attrs.get('aria-label')}") is not None
    )


def _listed(labels: list[str]) -> str:
    rest = f" (and {len(labels) - _MOST_LABELS} more)" if len(labels) > _MOST_LABELS else ""
    return "; ".join(labels[:_MOST_LABELS]) + rest
