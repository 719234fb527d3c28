"""TeX from MathJax's typeset output, for formulas that have neither source nor MathML beside them."""

import re
import unicodedata

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html import maths
from trotline.extract.html.meaning.nodes import classes_of, elements_in, outermost, replace_with_text
from trotline.extract.html.parsing import parse, tamed

_TOKENS = frozenset(["mi", "mn", "mo", "mtext", "ms"])
_KINDS = _TOKENS | frozenset(
    """math mrow texatom mstyle mpadded menclose mphantom mfrac msqrt mroot msub msup msubsup munder mover
    munderover mtable mtr mlabeledtr mtd""".split()  # noqa: SIM905
)
_SLOTS = {"base": 0, "op": 0, "sub": 1, "under": 1, "sup": 2, "over": 2, "root": 2}
_GLYPH = re.compile(r"(?:^|mjx-c)([0-9A-F]{2,5})\b")
_TOP = re.compile(r"\btop\s*:\s*(-?\d*\.?\d+)em")


def rewrite_mathjax(tree: LexborHTMLParser) -> None:
    for node in outermost(tree.css("mjx-container, span[id^=MathJax-Element]")):
        if node.parent is None or node.css_first("math") is not None or _has_script(node):
            continue
        attributes = node.attributes
        is_display = attributes.get("display") == "true" or "display" in str(classes_of(node.parent)).lower()
        if (source := attributes.get("data-mathml")) and (math := parse(tamed(source)).css_first("math")):
            node.replace_with(math)
        elif tex := "".join(_tex(part, 0) for _, part in _parts(node, 0)):
            maths.replace_with_tex(tree, node, tex, is_display)
        elif node.css_first("svg") is not None:
            replace_with_text(node, "[formula drawn as a picture]")


def _has_script(node: LexborNode) -> bool:
    """Version 2 keeps the source after the formula, or after its wrapper."""
    for holder in (node, node.parent):
        after = holder.next if holder else None
        if after is not None and after.is_empty_text_node:
            after = after.next
        if after is not None and after.tag == "script" and "math/tex" in (after.attrs.get("type") or ""):
            return True
    return False


def _name(node: LexborNode) -> str:
    """MathML's name for the element, which each kind of output keeps in another place."""
    name = node.attrs.get("data-mml-node") or (node.tag if node.tag != "span" else "")
    return (name or "".join(classes_of(node)[:1])).lower().removeprefix("mjx-")


def _parts(node: LexborNode, depth: int, slot: int | None = None) -> list[tuple[int | None, LexborNode]]:
    """The nearest MathML elements inside, each with the place that its wrappers give it."""
    parts: list[tuple[int | None, LexborNode]] = []
    for child in elements_in(node) if depth < maths.DEEPEST else ():
        name = _name(child)
        # The limits of an operator are laid out by an inner element that is named like a real one.
        is_layout = name == "munder" and _name(node) == "box" and _name(node.parent or node) == "munderover"
        if name in _KINDS and not is_layout:
            parts.append((slot, child))
        elif name != "surd":
            parts += _parts(child, depth + 1, _SLOTS.get(name, slot))
    return parts


def _tex(node: LexborNode, depth: int) -> str:
    kind = _name(node)
    if kind in _TOKENS:
        text = _characters(node)
        tex = maths.token_tex(kind, text)
        return " " * text[:1].isspace() + tex + " " * text[-1:].isspace()
    if kind == "mphantom":
        return ""
    placed = _parts(node, depth + 1)
    nodes = [part for _, part in sorted(placed, key=lambda pair: 1 if pair[0] is None else pair[0])]
    if node.tag == "g" and kind in ("msqrt", "mroot"):
        nodes = nodes[:-1]  # The radical sign.
    if kind in ("msubsup", "munderover"):
        slots = {slot for slot, _ in placed}
        if len(nodes) == 2:  # Version 2 has one name for all scripts.
            is_raised = 2 in slots or (1 not in slots and _top(nodes[1]) < _top(nodes[0]))
            kind = "msup" if is_raised else "msub"
        elif kind == "msubsup" and 2 not in slots:
            nodes[1:] = nodes[:0:-1]
    parts = [_tex(part, depth + 2) for part in nodes]
    if kind == "mfrac" and len(parts) == 2 and not _has_bar(node):
        return rf"{{{parts[0]} \atop {parts[1]}}}"
    return maths.layout_tex(kind, parts)


def _has_bar(fraction: LexborNode) -> bool:
    if fraction.tag == "g":
        return any(child.tag == "rect" for child in fraction.iter())
    return not any("atop" in child.attributes for child in elements_in(fraction))


def _top(node: LexborNode) -> float:
    match = _TOP.search(node.parent.attrs.get("style") or "") if node.parent else None
    return float(match[1]) if match else 0.0


def _characters(token: LexborNode) -> str:
    text = ""
    for node in token.traverse(include_text=True):
        if node.is_text_node:
            text += node.text_content or ""
        elif (
            node.is_element_node
            and (node.tag != "mjx-c" or node.first_child is None)
            and (match := _GLYPH.search(node.attrs.get("data-c") or node.attrs.get("class") or ""))
        ):
            text += chr(int(match[1], 16))
    # Variables are set in Unicode's italic alphabet.
    return "".join(
        unicodedata.normalize("NFKC", each) if "ITALIC" in unicodedata.name(each, "") or each == "ℎ" else each
        for each in text
        if not "\ud800" <= each <= "\uf8ff"  # Surrogates, and the font's own pieces of tall signs.
    )
