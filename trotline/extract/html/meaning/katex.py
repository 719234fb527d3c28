"""TeX from KaTeX's HTML, for formulas that have no MathML beside them. Most stacks run bottom up."""

import re
from itertools import zip_longest

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.maths import DEEPEST, layout_tex, replace_with_tex, token_tex
from trotline.extract.html.meaning.nodes import classes_of, elements_in, outermost

_LENGTH = re.compile(r"(?:top|height)\s*:\s*(-?\d*\.?\d+)em")
_NEGATION = "\ue020"
_ALPHABETS = frozenset(["mathbb", "mathcal", "mathfrak", "mathbf"])


def rewrite_katex(tree: LexborHTMLParser) -> None:
    for node in outermost(tree.css(".katex-html")):
        if (whole := node.parent) is None:
            continue
        if "katex" not in classes_of(whole):
            whole = node
        if whole.css_first("math") is None:
            is_display = whole.parent is not None and "katex-display" in classes_of(whole.parent)
            tex = _tex(node, 0).replace(f"{_NEGATION}=", "≠").replace(_NEGATION, r"\not ")
            tex = tex.replace("∈/", "∉").replace(r"\text{ }", " ")
            replace_with_tex(tree, whole, tex, is_display)


def _tex(node: LexborNode, depth: int) -> str:
    if not node.is_element_node or depth > DEEPEST:
        return token_tex("mo", node.text() if node.is_element_node else node.text_content or "")
    names = _names(node)
    if node.tag == "svg" or "transparent" in (node.attrs.get("style") or ""):
        return ""
    if "mspace" in names:
        return "" if "nobreak" in names else " " if node.text() else ""
    if "newline" in names:
        return r" \\ "
    if "text" in names and node.css_first(".vlist") is None:
        text = node.text()
        return " " * text[:1].isspace() + token_tex("mtext", text) + " " * text[-1:].isspace()
    if "mtable" in names:
        columns = [_texts(column, depth) for column in elements_in(node) if _stack(column)]
        rows = zip_longest(*columns, fillvalue="")
        return layout_tex("mtable", [layout_tex("mtr", list(row)) for row in rows])
    if stack := _stack(node):
        return _stacked(node, names, stack, depth)
    tex = "".join(_tex(child, depth + 1) for child in node.iter(include_text=True))
    if "mop" in names and len(tex) > 1 and tex.isalpha():
        return token_tex("mi", tex)
    if "tag" in names and tex:
        return rf" \quad {tex}"
    return next((rf"\{name}{{{tex}}}" for name in _ALPHABETS & names), tex)


def _stacked(node: LexborNode, names: set[str], rows: list[LexborNode], depth: int) -> str:
    parts = [_tex(row, depth + 1) for row in rows]
    written = [part for part in parts if part]
    if "msupsub" in names:
        if len(parts) > 1:
            return f"_{{{parts[0]}}}^{{{parts[1]}}}"
        return f"{'_' if _is_below(rows[0]) else '^'}{{{parts[0]}}}"
    if "mfrac" in names:
        return layout_tex("mfrac", parts[::-2]) if len(parts) > 2 else rf"{{{parts[-1]} \atop {parts[0]}}}"
    if "sqrt" in names:
        index = [_tex(child, depth + 1) for child in elements_in(node) if "root" in _names(child)]
        return layout_tex("mroot" if index else "msqrt", [parts[0], *index])
    if "accent" in names and len(parts) == 2:
        return layout_tex("mover", [parts[0], parts[1] or "\u20d7"])
    if line := names & {"overline", "underline"}:
        return rf"\{min(line)}{{{''.join(parts)}}}"
    if names & {"op-limits", "munder", "mover"} and len(written) > 1:
        if len(written) > 2:
            return layout_tex("munderover", [written[1], written[0], written[2]])
        return layout_tex("munder", written[::-1]) if _is_below(rows[0]) else layout_tex("mover", written)
    if names & {"munder", "mover"}:  # What a brace spans.
        return f"{{{''.join(written)}}}"
    if "delimsizing" in names:  # A tall bracket is drawn in pieces.
        return ""
    return " ".join(reversed(written))


def _names(node: LexborNode) -> set[str]:
    return {name.removeprefix("katex-") for name in classes_of(node)}


def _texts(node: LexborNode, depth: int) -> list[str]:
    return [_tex(row, depth + 1) for row in _stack(node)]


def _stack(node: LexborNode) -> list[LexborNode]:
    """The rows of the element's own vertical list."""
    for child in elements_in(node):
        if "vlist-t" in classes_of(child) and (rows := child.css_first(".vlist")) is not None:
            return elements_in(rows)
    return []


def _is_below(row: LexborNode) -> bool:
    """A row on the baseline is moved up by just the height of its strut."""
    top, strut = (_LENGTH.search(node.attrs.get("style") or "") for node in (row, *elements_in(row), row)[:2])
    if top and strut:
        return float(top[1]) + float(strut[1]) > 0.01
    table = row.parent and row.parent.parent and row.parent.parent.parent
    return table is not None and "vlist-t2" in classes_of(table)
