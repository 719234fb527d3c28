"""Descriptions, which are CommonMark, as blocks or as the text of a cell."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from trotline.document.blocks import Block, Code, Heading, LeafBlock, PageBreak, Paragraph, Table, mapped
from trotline.document.leaves import Leaf, leaves_of
from trotline.document.text import ANCHORS, Span, Text, joined, marked
from trotline.document.writers.plain import PLAIN
from trotline.extract.markdown import markdown_blocks
from trotline.extract.text import printable

_MARKUP = re.compile(r"[\n`*\[<\\~]|&#?\w+;|(?<!\w)_|^(?:[-+>#]|\d+[.)] )")
_CODE = re.compile(r"(?<!`)`([^`\s](?:[^`\n]*[^`\s])?)`(?!`)")
_ALL_HTML = re.compile(r"<(?:p|div|ul|ol|h[1-6])>(?!.*\n\n[^\s<]).*>", re.S)
"""Generators write whole descriptions in HTML, whose tags the Markdown reader would keep."""


class Prose:
    """A description is parsed once, however many operations share it."""

    def __init__(self, url: str) -> None:
        self._url = url
        self.cell = cache(self._cell)

    def blocks(self, description: str, heading: Callable[[Heading], Block] | None = None) -> list[Block]:
        """A heading becomes a bold line, unless `heading` gives it a place among the sections."""

        def placed(block: LeafBlock) -> list[Block]:
            if isinstance(block, Heading):
                return [heading(block) if heading else _bold(block.text)]
            return [Paragraph(Text(PLAIN.block(block))) if isinstance(block, PageBreak) else block]

        description = printable(description).strip()
        if (text := _simple(description)) is not None:
            return [Paragraph(text)] if description else []
        if _ALL_HTML.fullmatch(description):
            from trotline.extract.html.fragments import fragment_blocks

            return [*mapped(fragment_blocks(description, self._url), placed)]
        return [*mapped(markdown_blocks(description, self._url), placed)]

    def _cell(self, description: str) -> Text:
        if description.isprintable() and (text := _simple(description.strip())) is not None:
            return text
        leaves = leaves_of(self.blocks(description))
        return joined([_as_line(number, leaf) for number, leaf in enumerate(leaves)], "\n")


def _simple(description: str) -> Text | None:
    """Most descriptions are one line with no markup but code, and the parser is far slower."""
    parts = _CODE.split(description)
    if _MARKUP.search(".".join(parts[::2])):
        return None
    return joined([marked("code", part) if n % 2 else part for n, part in enumerate(parts)])


def _bold(text: Text) -> Paragraph:
    spans = [span for span in text.spans if span.kind not in ANCHORS and span.kind != "strong"]
    return Paragraph(Text(text.words, (Span("strong", 0, len(text.words)), *spans)))


def _as_line(number: int, leaf: Leaf) -> Text:
    marks = [
        f"{scope.label or '-'} " for scope in leaf.within if (scope.kind, scope.start) == ("item", number)
    ]
    if isinstance(block := leaf.block, Table):
        text = joined([joined(row, "; ") for row in (block.header, *block.rows)], "\n")
    elif isinstance(block, Code):
        text = joined([marked("code", line) for line in block.text.words.split("\n") if line], "\n")
    elif isinstance(block, Paragraph):  # The author's line ends only wrap the source.
        text = Text(block.text.words.replace("\n", " "), block.text.spans)
    else:
        text = Text(PLAIN.block(block))
    return joined([*marks, text]) if marks else text


def listed(parts: Iterable[Text | str], separator: str) -> Text:
    """Joins those that have words."""
    return joined([part for part in parts if (part if isinstance(part, str) else part.words)], separator)
