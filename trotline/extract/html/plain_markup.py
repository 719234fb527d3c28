"""Rewrites what generators of manuals and listings say in markup of their own as the usual HTML for it."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

_CONTENTS = "dl.toc, .toc > dl, nav > dl"
_DOXYGEN = "div.fragment:has(> div.line), div.memproto, table.directory > tbody > tr[style]"
_DEFINITION_TAG = re.compile(r"<(/?)(d[ltd])\b([^>]*)>")
_AS_LIST = {"dl": "ul", "dt": "li"}


def make_plain(tree: LexborHTMLParser) -> None:
    if (title := tree.css_first("h1")) and title.text().startswith("Index of "):
        for listing in tree.css("body > pre:has(a)")[:1]:
            listing.replace_with(_holding(tree, _as_files(listing)))
    rewritten: set[int] = set()
    for node in {node.mem_id: node for node in tree.css(f"{_CONTENTS}, {_DOXYGEN}")}.values():
        if node.mem_id in rewritten:
            continue
        if node.tag == "tr":  # A row of a tree, which its parent's arrow shows.
            del node.attrs["style"]
            continue
        rewritten.update(inner.mem_id for inner in node.traverse())
        node.replace_with(_holding(tree, _as_list(node) if node.tag == "dl" else _as_code(node)))


def _holding(tree: LexborHTMLParser, html: str) -> LexborNode:
    holder = tree.create_node("div")
    holder.inner_html = html
    return holder


def _as_files(listing: LexborNode) -> str:
    """A web server's list of a folder. As code it would lose its links."""
    for icon in listing.css("img"):
        icon.decompose()
    lines = re.split(r"\n|<hr>", listing.inner_html or "")
    return f"<ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"


def _as_list(contents: LexborNode) -> str:
    def rename(tag: re.Match[str]) -> str:
        return f"<{tag[1]}{_AS_LIST[tag[2]]}{tag[3]}>" if tag[2] in _AS_LIST else ""

    return _DEFINITION_TAG.sub(rename, contents.html or "")


def _as_code(node: LexborNode) -> str:
    """A listing with an element for each line, or a signature that is laid out as a table."""
    if node.attrs.get("class") == "memproto":
        return f"<p><code>{escape(' '.join(node.text(separator='').split()))}</code></p>"
    for number in node.css(".lineno"):
        number.decompose(recursive=False)
    lines = [
        line.text().rstrip() for line in node.iter() if "line" in (line.attrs.get("class") or "").split()
    ]
    return "<pre>\n" + escape("\n".join(lines)) + "</pre>"
