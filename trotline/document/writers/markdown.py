"""Writes Markdown, in which no word of the document can pass for markup or for one of our header lines."""

import re
from textwrap import indent
from typing import Literal
from urllib.parse import urljoin, urlsplit

from trotline.document.blocks import Code, Figure, Heading, LeafBlock, Lines, Paragraph, Row, Table
from trotline.document.leaves import Scope
from trotline.document.text import ANCHORS, Span, Text
from trotline.document.writers import escaping
from trotline.document.writers.plain import PlainWriter

Links = Literal["inline", "relative", "none"]
_STARS = {"strong": "**", "emphasis": "*"}
_AWKWARD_IN_A_ROW = re.compile(r"[\\`*_\[\]<&~|\n]")
_BRACKET = re.compile(r"(\\.)|[\[\]]")


class MarkdownWriter(PlainWriter):
    def __init__(self, links: Links = "inline", url: str = "") -> None:
        """Relative addresses resolve against `url`."""
        self._links, self._url = links, url.partition("#")[0]
        self._unmarked = ANCHORS | {"link"} if links == "none" else ANCHORS

    def marks(self, scope: Scope, margin: str) -> tuple[str, str]:
        if scope.kind == "quote":
            return f"> [!{scope.label.upper()}]\n{margin}> " if scope.label else "> ", "> "
        return super().marks(scope, margin)

    def block(self, block: LeafBlock, *, is_nested: bool = False) -> str:
        match block:
            case Paragraph(text):
                return "\n".join(map(escaping.escape_line_start, self.inline(text).split("\n")))
            case Heading(text, level):
                title = self.inline(text).replace("\n", " ")
                title = title[:-1] + r"\#" if title.rstrip("#")[-1:] in " " and title else title
                return f"{'#' * level} {title}".rstrip()
            case Table(header, rows):
                return "\n".join([self.row(header), "|" + " --- |" * len(header), *map(self.row, rows)])
            case Code(text, language):
                code = escaping.fenced(text.words, language)
                # A reader of Markdown takes a fence's indentation off its lines, so the code stays exact.
                return (
                    indent(code, " ", bool) if not is_nested and escaping.HEADER_LINE.search(code) else code
                )
            case Lines(text):
                return escaping.HEADER_LINE.sub(r" \g<0>", text.words)
            case Figure(address=address):
                inner = self._label(block.label)
                return f"[{inner}]({self._address(address)})" if address else f"[{inner}]"
        return super().block(block)

    def row(self, cells: Row) -> str:
        words = [c if isinstance(c, str) else c.words for c in cells if isinstance(c, str) or not c.spans]
        if len(words) < len(cells) or _AWKWARD_IN_A_ROW.search("".join(words)):
            texts = (self.inline(Text(cell) if isinstance(cell, str) else cell) for cell in cells)
            words = [text.replace("|", r"\|").replace("\n", "<br>") for text in texts]
        return f"| {' | '.join(words)} |"

    def shown(self, text: Text) -> list[Span]:
        return [span for span in text.spans if span.kind not in self._unmarked]

    def words(self, words: str, inside: Span | None = None) -> str:
        return self._label(words) if inside else escaping.escape(words)

    def span(self, span: Span, inner: str, text: Text) -> str:
        if span.kind == "link":
            if text.words[span.start : span.end] == span.target and span.target.startswith("http"):
                return f"<{escaping.destination(span.target)}>"
            label = f"[{inner[2:-1]}]" if inner.startswith("^{") and inner.endswith("}") else inner
            label = f"\\{label}" if label.startswith("^") else label  # `[^` would begin a footnote's mark.
            return f"[{label}]({self._address(span.target)})".replace("\n", " ")
        if span.kind == "image":
            return f"![{inner}]" + (
                f"({self._address(span.target)})" if span.target and self._links != "none" else ""
            )
        if span.kind == "code":
            return escaping.code_span(inner) if inner else ""
        if stars := _STARS.get(span.kind):
            return f"{stars}{inner}{stars}" if _can_stress(span, inner, text.words) else inner
        return super().span(span, inner, text)

    def append(self, written: list[str], span: str) -> None:
        last = written[-1] if written else ""
        if last.endswith("!") and span.startswith("[") and not span.startswith("[^"):
            written[-1] = last[:-1] + r"\!"
        elif last.endswith("`") and span.startswith("`") and not last.endswith("\\`"):
            written.append(" ")
        written.append(span)

    def _label(self, words: str) -> str:
        """These words may stand in brackets, which their own cannot close."""
        escaped = escaping.escape(words)
        if ("[" in words or "]" in words) and (escaped != words or not escaping.has_paired_brackets(words)):
            return _BRACKET.sub(lambda match: match[1] or f"\\{match[0]}", escaped)
        return escaped

    def _address(self, address: str) -> str:
        return escaping.destination(_relative(address, self._url) if self._links == "relative" else address)


def _can_stress(span: Span, inner: str, words: str) -> bool:
    """Stars between a letter and a punctuation mark would be read as stars."""
    opens = inner[:1].isalnum() or not words[span.start - 1 : span.start].isalnum()
    closes = inner[-1:].isalnum() or not words[span.end : span.end + 1].isalnum()
    return opens and closes and inner == inner.strip() and any(map(str.isalnum, inner))


def _relative(address: str, page: str) -> str:
    """The address without the start that the page's own implies."""
    try:
        parts = urlsplit(page)
        origin = f"{parts.scheme}://{parts.netloc}"
        for prefix in (page, origin + parts.path[: parts.path.rfind("/") + 1], origin):
            rest = address.removeprefix(prefix)
            if rest and rest != address and urljoin(page, rest) == address:
                return rest
    except ValueError:  # What is left reads as a broken host.
        pass
    return address


MARKDOWN = MarkdownWriter()
