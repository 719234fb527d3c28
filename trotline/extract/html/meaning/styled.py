"""Text that CSS raises, lowers or strikes out gets the tag that says so."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.meaning.nodes import INLINE, adjacent_character, ancestors, short_text
from trotline.extract.html.nearby import move_children
from trotline.extract.html.styles import selectors_with

_CANDIDATES = (
    "[style*=line-through i], [style*=vertical-align i], span[style*=relative], [class*=price i],"
    "[class*=strike], [class*=line-through], span[class*=sup], .subscript, .align-sub"
)
_DECLARATIONS = (re.compile("line-through"), re.compile(r"vertical-align\s*:\s*su"))
_UNDECORATED = re.compile(r"text-decoration(?:-line)?\s*:\s*(?:none|unset|initial)")
_STRUCK = re.compile(r"(?:^|;)\s*text-decoration(?:-line)?\s*:[^;]{0,60}line-through")
_ALIGNED = re.compile(r"(?:^|;)\s*vertical-align\s*:\s*(?:(sup)er|(sub)\b)")
_SHIFTED = re.compile(
    r"(?:^|;)\s*(top|bottom|vertical-align)\s*:\s*(-?)(?:0?\.[2-9]\d*r?em|[3-9](?:\.\d+)?p[xt])"
)
_SMALLER = re.compile(r"font-size\s*:\s*(?:smaller|x+-small|0?\.[5-8]\d*r?em|[5-8]\d(?:\.\d+)?%)")
_TAG_OF_CLASS = {
    **dict.fromkeys(["sup", "superscript", "supscript", "align-super"], "sup"),
    **dict.fromkeys(["subscript", "align-sub"], "sub"),
    **dict.fromkeys(["line-through", "text-decoration-line-through", "text-line-through"], "s"),
    **dict.fromkeys(["strike", "strikethrough", "strike-through", "strikeout", "text-strike"], "s"),
}
_FORMER = r"(?:old|was|compare(?:[-_]?at)?|original|previous|strike(?:d|through)?|struck|crossed)"
_FORMER_PRICE = re.compile(
    rf"(?:^|[\s_-])(?:{_FORMER}[-_]*price|price[-_]+(?:item[-_]+)?{_FORMER}|price{_FORMER})(?![a-z])"
)
_AMOUNT = re.compile(
    r"[$€£¥₹]\s?(\d[\d.,]*+)|(?<![\d.,])(\d[\d.,]*+)\s?(?:[$€£¥₹]|(?:eur|usd|gbp|chf|kr|zł))", re.I
)
_NAME = re.compile(r"[.#][\w-]+")
_HAS_TAG = re.compile(r"(?:^|[\s>])(?:del|s|strike|sup|sub)(?:[.#][\w.#-]+)?$")
_MAY_BE_STRUCK = INLINE | {"p", "div", "li", "td", "dd", "time", "h2", "h3", "h4", "h5", "h6"}
_MOST_SELECTORS = 40
_LONGEST_SCRIPT = 12


def tag_styled_text(tree: LexborHTMLParser) -> None:
    found = {node.mem_id: (node, tag) for node, tag in _by_sheet(tree)}
    for node in tree.css(_CANDIDATES):
        attributes = node.attributes
        classes, style = (attributes.get("class") or "").lower(), (attributes.get("style") or "").lower()
        tag = _tag_of_style(style) or next(filter(None, map(_TAG_OF_CLASS.get, classes.split())), "")
        if tag or (_FORMER_PRICE.search(classes) and _is_beside_another_price(node)):
            found[node.mem_id] = node, tag or "s"
    fitting = [(node, tag) for node, tag in found.values() if _fits(node, tag)]
    for node, tag in fitting:
        wrapper = tree.create_node(tag)
        move_children(node, wrapper)
        node.insert_child(wrapper, move=True)


def _tag_of_style(declarations: str) -> str:
    if _STRUCK.search(declarations):
        return "s"
    if match := _ALIGNED.search(declarations):
        return match[1] or match[2]
    match = _SHIFTED.search(declarations) if _SMALLER.search(declarations) else None
    if match and (match[1] == "vertical-align" or "relative" in declarations):
        return "sup" if (match[1] == "top") == bool(match[2]) else "sub"
    return ""


def _by_sheet(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    sheets = (node for node in tree.tags("style") if node.attrs.get("media") in (None, "all", "screen"))
    sheet = "\n".join(node.text() for node in sheets)
    by_tag: dict[str, dict[str, None]] = {}
    for declaration in _DECLARATIONS:
        for selector, declarations in selectors_with(sheet, declaration):
            if (
                _NAME.search(selector)
                and not _HAS_TAG.search(selector)
                and (tag := _tag_of_style(declarations))
            ):
                by_tag.setdefault(tag, {})[selector] = None
    for tag, selectors in by_tag.items():
        chosen = list(islice(selectors, _MOST_SELECTORS))
        if nodes := tree.css(", ".join(chosen)):
            spared = _undecorated(tree, sheet, chosen) if tag == "s" else set()
            yield from ((node, tag) for node in nodes if node.mem_id not in spared)


def _undecorated(tree: LexborHTMLParser, sheet: str, striking: list[str]) -> set[int]:
    """The elements for which a rule that is at least as specific takes the line away again."""
    names = [set(_NAME.findall(selector)) for selector in striking]
    undoing = (
        selector
        for selector, _ in selectors_with(sheet, _UNDECORATED)
        if any(map(set(_NAME.findall(selector)).issuperset, names))
    )
    joined = ", ".join(islice(undoing, _MOST_SELECTORS))
    return {node.mem_id for node in tree.css(joined)} if joined else set()


def _fits(node: LexborNode, tag: str) -> bool:
    if node.tag not in (_MAY_BE_STRUCK if tag == "s" else INLINE) or node.tag == tag:
        return False
    if not (text := short_text(node)):
        return False
    if tag == "s":
        return not _UNDECORATED.search(node.attributes.get("style") or "")
    # Pages also nudge labels and icons into line this way. A script is short, and touches its base.
    touches = adjacent_character(node, before=True) or adjacent_character(node, before=False).isalpha()
    return len(text) <= _LONGEST_SCRIPT and bool(touches) and "icon" not in (node.attrs.get("class") or "")


def _is_beside_another_price(node: LexborNode) -> bool:
    """Shops keep the class on a price that is not reduced, so there must be a lower one."""
    if len(own := _amounts(node)) != 1 or node.css_first("s, del, strike") is not None:
        return False
    return any(amount < own[0] for holder in ancestors(node, 2) for amount in _amounts(holder))


def _amounts(node: LexborNode) -> list[int]:
    """In hundredths."""
    numbers = {(first or second).rstrip(".,")[:20] for first, second in _AMOUNT.findall(short_text(node))}
    return [int(re.sub(r"\D", "", n)) * (1 if n[-3:-2] in (".", ",") else 100) for n in numbers]
