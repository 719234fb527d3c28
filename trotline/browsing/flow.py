"""Gathers words into lines, and lines into blocks. Pure."""

from collections.abc import Sequence

from trotline.browsing.rows import Rows
from trotline.document.blocks import Block, Paragraph
from trotline.document.text import SpanKind, Text, TextBuilder
from trotline.extract.html.characters import one_line

_OPENING, _CLOSING = tuple("(\u201c\u2018"), tuple(".,;!?)\u201d\u2019")


class Flow:
    def __init__(self, depth: int = 0) -> None:
        self.depth = depth
        self.blocks: list[Block] = []
        self.line = TextBuilder()
        self.rows = Rows()
        self._is_gap_ours = False

    def add_words(self, text: str) -> None:
        if text[:1].isspace():
            self.space()
        if words := one_line(text):
            if self._is_gap_ours and self.line.gap == " " and words.startswith(_CLOSING):
                self.line.gap = "" if not words[1:2].isalnum() else " "
            self.line.add(words)
            self._is_gap_ours = False
            if text[-1].isspace():
                self.space()

    def add_text(self, text: Text) -> None:
        """Of spans that are inside each other, only the outer is kept."""
        at = 0
        for span in text.spans:
            if span.start >= at:
                self.add_words(text.words[at : span.start])
                self.line.add(text.words[span.start : span.end], span.kind)
                at = span.end
        self.add_words(text.words[at:])

    def add_apart(self, words: str, kind: SpanKind) -> None:
        self.part()
        self.line.add(words, kind)
        self.part()

    def space(self) -> None:
        self.line.gap, self._is_gap_ours = self.line.gap or " ", False

    def part(self) -> None:
        """It adds a space that the page does not have, except beside punctuation."""
        if not (self.line.gap or (self.line.parts and self.line.parts[-1].endswith(_OPENING))):
            self.line.gap, self._is_gap_ours = " ", True

    def end_line(self) -> None:
        if self.line.parts:
            self.blocks += [*self.rows.finish(), Paragraph(self.line.finish())]

    def add_blocks(self, blocks: Sequence[Block]) -> None:
        self.end_line()
        self.blocks += [*self.rows.finish(), *blocks] if blocks else ()

    def finish(self) -> list[Block]:
        self.end_line()
        return self.blocks + self.rows.finish()
