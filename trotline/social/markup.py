"""These functions read what platforms' pages have in common."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.search.markup import attribute, parse_html

_DEEPEST_QUOTATION = 5
_CELL_END = "\0| "
_BLOCKS = frozenset({"p", "div", "pre", "blockquote", "ul", "ol", "tr", "h1", "h2", "h3", "h4", "h5", "h6"})


def meta(page: LexborHTMLParser) -> dict[str, str]:
    """Returns the `meta` tags by property or name, such as `og:description`. The first of each wins."""
    named = ((attribute(node, "property") or attribute(node, "name"), node) for node in page.css("meta"))
    return {name: attribute(node, "content") for name, node in reversed(list(named)) if name}


def scripts(page: LexborHTMLParser, selector: str, containing: str = "") -> Iterator[Any]:
    """Yields the JSON of each matching script that parses."""
    for node in page.css(selector):
        if containing in (text := node.text()):
            with suppress(ValueError, RecursionError):
                yield json.loads(text, strict=False)


def written(content: LexborNode | str | None, base: str = "") -> str:
    """Turns a post's HTML into text, with its paragraphs and line breaks, and its links in full."""
    root = parse_html(content).body if isinstance(content, str) else content
    parts: list[str] = []
    quotations: list[int] = []  # where each one that is still open begins in `parts`
    pending: list[LexborNode | str | None] = [root] if root else []
    while pending:
        node = pending.pop()
        if node is None:
            start = quotations.pop()
            quoted = (f"> {line}" for line in _tidy(parts[start:]).split("\n"))
            parts[start:] = ["\n\n", "\n".join(quoted), "\n\n"]
        elif isinstance(node, str):
            parts.append(node)
        elif node.tag == "-text":
            parts.append(re.sub(r"[ \t\r\n]+", " ", node.text()))
        elif node.tag == "pre":
            parts.append(f"\n\n```\n{node.text().strip(chr(10)).replace(' ', chr(0))}\n```\n\n")
        elif node.tag == "a":
            parts.append(_link(" ".join(node.text().split()), attribute(node, "href"), base))
        elif node.tag == "blockquote" and len(quotations) < _DEEPEST_QUOTATION:
            quotations.append(len(parts))
            pending += [None, *reversed(list(node.iter(include_text=True)))]
        elif node.tag in ("td", "th"):
            pending += [_CELL_END, *reversed(list(node.iter(include_text=True)))]
        elif node.tag not in ("script", "style"):
            edge = "\n\n" if node.tag in _BLOCKS else ""
            parts.append({"br": "\n", "li": "\n- "}.get(node.tag or "", edge))
            pending += [edge, *reversed(list(node.iter(include_text=True)))]
    return _tidy(parts).replace("\0", " ")


def _tidy(parts: list[str]) -> str:
    lines = (line.strip(" ").removesuffix(_CELL_END.rstrip()) for line in "".join(parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _link(text: str, href: str, base: str) -> str:
    try:
        url = urljoin(base, href)
    except ValueError:
        return text
    if not href or not url.startswith(("http://", "https://")) or re.fullmatch(r"[@#$]\S*", text):
        return text
    shown = re.sub(r"^https?://|(?:\.\.\.|…)$", "", text)
    return url if not shown or ("." in shown and shown in url) else f"{text} ({url})"
