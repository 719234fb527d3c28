"""Turns each formula, however it was typeset, into one `span` of TeX with a `data-tex` attribute."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.characters import one_line

_WRAPPER = re.compile(
    r"(?:^|\s)(?:katex|katex-display|mwe-math-element|MathJax\w*|MJX_Assistive_MathML)(?:\s|$)"
)
_TYPESET_COPY = re.compile(r"MathJax|mjx-chtml")
_STYLE_GROUP = re.compile(r"\{\\(?:display|text)style\s(.*)\}")
_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$([^$]*)\$|(\\begin\{.*\})")
_TEX_COMMENT = re.compile(r"(?<!\\)%.*")
_SHAPES = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munder": "{0}_{{{1}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
}
_SYMBOLS = str.maketrans({"{": r"\{", "}": r"\}", "%": r"\%", "$": r"\$", "−": "-"})
_ACCENTS = {"^": "hat", "ˆ": "hat", "~": "tilde", "˜": "tilde", "˙": "dot", "¨": "ddot", "\u20d7": "vec"}
_ACCENTS |= dict.fromkeys("¯ˉ‾―–", "overline")

DEEPEST = 60
FORMULA_CLASSES = frozenset(
    [
        "math",
        "math-inline",
        "math-display",
        "math-block",
        "arithmatex",
        "math-container",
        "ltx_Math",
        "latex",
        "tex",
    ]
)


def rewrite_script(tree: LexborHTMLParser, script: LexborNode) -> None:
    """MathJax 2 keeps the source in a script, after the copies that it has typeset."""
    while (before := script.prev) is not None and (
        before.is_empty_text_node or _TYPESET_COPY.search(before.attributes.get("class") or "")
    ):
        if before.is_text_node and not _is_typeset_copy(before.prev):
            break
        before.decompose()
    replace_with_tex(tree, script, script.text(), "display" in (script.attrs.get("type") or ""))


def _is_typeset_copy(node: LexborNode | None) -> bool:
    return node is not None and bool(_TYPESET_COPY.search(node.attributes.get("class") or ""))


def rewrite_mathml(tree: LexborHTMLParser, math: LexborNode) -> None:
    attributes = math.attributes
    annotation = math.css_first("annotation[encoding*=tex i]")
    tex = annotation.text() if annotation else attributes.get("alttext") or attributes.get("data-latex")
    display = attributes.get("display") == "block"
    whole = math
    ancestor = math.parent
    for _ in range(4):
        if ancestor is None or ancestor.tag not in ("span", "div", "mjx-container", "mjx-assistive-mml"):
            break
        classes = ancestor.attrs.get("class") or ""
        if ancestor.tag == "mjx-container" or _WRAPPER.search(classes):
            whole = ancestor
            display = display or "-display" in classes or "_Display" in classes
        ancestor = ancestor.parent
    replace_with_tex(tree, whole, tex or _tex(math, 0), display)


def rewrite_marked(tree: LexborHTMLParser, node: LexborNode) -> None:
    """For an element with one of `FORMULA_CLASSES`, which may hold TeX that is still to be typeset."""
    attributes = node.attributes
    classes = attributes.get("class") or ""
    display = node.tag == "div" or "display" in classes or "math-block" in classes
    source = attributes.get("data-latex") or attributes.get("data-math")
    if source := source or (attributes.get("alt") if node.tag == "img" else None):
        replace_with_tex(tree, node, source, display)
    elif node.tag in ("span", "div", "p") and (
        match := _DELIMITED.fullmatch(one_line(node.text(deep=False)))
    ):
        replace_with_tex(tree, node, match[match.lastindex or 0], match.lastindex not in (1, 4))


def replace_with_tex(tree: LexborHTMLParser, node: LexborNode, tex: str, display: bool) -> None:
    if node.parent is None:
        return
    tex = one_line(_TEX_COMMENT.sub("", tex) if "\n" in tex.strip() else tex)
    if match := _STYLE_GROUP.fullmatch(tex):
        tex = match[1].strip()
    formula = tree.create_node("span")
    formula.attrs["data-tex"] = "display" if display else "inline"
    if identifier := node.id:
        formula.attrs["id"] = identifier
    formula.insert_child(tex)
    node.insert_before(formula, move=True)
    node.decompose()


def _tex(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > DEEPEST:
        return token_tex(tag, node.text())
    parts = [_tex(child, depth + 1) for child in children]
    if tag.startswith("msu") and len(parts[0]) > 1 and children[0].tag not in ("mi", "mn", "mo"):
        parts[0] = f"{{{parts[0]}}}"
    if tag == "mfenced":
        return f"{node.attrs.get('open', '(') or ''}{','.join(parts)}{node.attrs.get('close', ')') or ''}"
    return layout_tex(tag, parts)


def token_tex(tag: str, text: str) -> str:
    """For a MathML element that holds only text."""
    text = one_line(text).translate(_SYMBOLS)
    if tag == "mtext" and text:
        return rf"\text{{{text}}}"
    return rf"\operatorname{{{text}}}" if tag == "mi" and len(text) > 1 and text.isalpha() else text


def layout_tex(tag: str, parts: list[str]) -> str:
    """For a MathML element that arranges others, given as TeX in MathML's order."""
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag == "munder" and len(parts) == 2 and parts[1] in ("", "⏟", "–", "_", "―"):
        return rf"\under{'brace' if parts[1] in ('', '⏟') else 'line'}{{{parts[0]}}}"
    if tag in _SHAPES:
        return _SHAPES[tag].format(*parts, "", "", "")
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    if tag in ("mtr", "mlabeledtr"):
        return " & ".join(parts)
    return rf"\sqrt{{{''.join(parts)}}}" if tag == "msqrt" else "".join(parts)
