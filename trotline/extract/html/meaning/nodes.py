"""Small looks at the tree, each bounded so that nested candidates cannot make the work quadratic."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from trotline.extract.html.characters import one_line

INLINE = frozenset("span a b i em strong small font u var sup sub code bdi ins mark label".split())  # noqa: SIM905


def classes_of(node: LexborNode) -> list[str]:
    return (node.attributes.get("class") or "").split()


def elements_in(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node]


def ancestors(node: LexborNode, most: int) -> Iterator[LexborNode]:
    for _ in range(most):
        if (parent := node.parent) is None or not parent.is_element_node:
            return
        yield (node := parent)


def small_subtree(node: LexborNode, most: int = 60) -> list[LexborNode]:
    """The element and all inside it, or nothing if that is more than `most` nodes."""
    nodes = list(islice(node.traverse(include_text=True), most + 1))
    return nodes if len(nodes) <= most else []


def short_text(node: LexborNode, most: int = 60) -> str:
    return one_line(node.text()) if small_subtree(node, most) else ""


def adjacent_character(node: LexborNode, *, before: bool) -> str:
    """The character that touches the element on its line, if any."""
    for _ in range(6):
        if (side := node.prev if before else node.next) is not None:
            if not side.is_text_node and side.tag not in INLINE and side.is_element_node:
                break
            text = side.text_content if side.is_text_node else small_subtree(side) and side.text()
            if text := (text or "").strip("\u2060\u200b"):
                return text[-1 if before else 0].strip()
            node = side
        elif (parent := node.parent) is not None and parent.tag in INLINE:
            node = parent
        else:
            break
    return ""


def replace_with_text(node: LexborNode, text: str) -> None:
    """Unlike `replace_with`, it takes the element apart, so that what was in it has no parent."""
    node.insert_before(text)
    node.decompose()


def outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    """Those that are not inside another, from a list in the page's order."""
    covered: set[int] = set()
    kept = []
    for node in nodes:
        if node.mem_id not in covered:
            kept.append(node)
            covered.update(inner.mem_id for inner in node.traverse())
    return kept
