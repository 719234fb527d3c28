"""A page as plain pieces that can be quoted, each with its place and what it needs. This runs in a worker."""

import re
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from trotline.extract.document import Block
from trotline.reader.definitions import Definition, definitions_of
from trotline.reader.passages import Passage, split_passages
from trotline.research.answer.plain import BREAK, link_share, plain_text, runs_of, without_targets

_MOSTLY_LINKS = 0.7
_MOST_PIECES = 6
"""One unit, such as an example and the sentence that introduces it, has at most this many pieces."""
_LEADS_IN = (":", "\uff1a", "?", "\uff1f")
_OPENING_FENCE = re.compile(r"(?:`{3,}|~{3,})([\w+#.-]*)")


class Piece(msgspec.Struct, frozen=True):
    block: int
    index: int
    """The index counts among the pieces of one page."""
    kind: str
    """A piece has its block's kind, but a list or a quote is text."""
    text: str
    """The text is as the page shows it, but for each `BREAK`."""
    section: tuple[str, ...] = ()
    anchor: str = ""
    language: str = ""
    """Only code has a language."""
    is_cut: bool = False
    """Whether its block goes on in the next piece."""


class Excerpts:
    def __init__(self, blocks: Sequence[Block], size: int) -> None:
        definitions = definitions_of(blocks)
        simple = [_simplified(block, n, definitions[n]) for n, block in enumerate(blocks)]
        self.passages: list[Passage] = []
        """Each piece has one passage, in plain text."""
        self.pieces: list[Piece] = []
        self._of_block: defaultdict[int, list[int]] = defaultdict(list)
        for passage in split_passages(simple, size):
            self._add(passage, simple[passage.block])
        self._links = {
            n
            for n, block in enumerate(blocks)
            if block.kind != "code" and link_share(block.markdown) > _MOSTLY_LINKS
        }

    def _add(self, passage: Passage, block: Block) -> None:
        text, index = passage.markdown, len(self.pieces)
        if block.kind == "table":  # the rest of a row that was cut is still a row
            text = "|" + text.replace("\n", "\n|")
        text = text if block.kind == "text" else plain_text(text)
        if block.kind == "heading" or not (runs_of(text) or (block.kind == "code" and text.strip())):
            return
        if self._of_block[passage.block]:
            self.pieces[-1] = replace(self.pieces[-1], is_cut=True)
        fence = _OPENING_FENCE.match(block.markdown) if block.kind == "code" else None
        section = tuple(" ".join(runs_of(plain_text(each))) for each in passage.heading.splitlines())
        # The page's own address leads to its first heading.
        anchor = "" if passage.above == (0,) and section and not passage.definition else passage.anchor
        self._of_block[passage.block].append(index)
        self.passages.append(replace(passage, markdown=text))
        self.pieces.append(
            Piece(passage.block, index, block.kind, text, section, anchor, fence[1] if fence else "")
        )

    def says_something(self, n: int) -> bool:
        """False is for a menu, a list of links, and a question or a lead-in that only links follow."""
        last = self._completed(n)[-1]
        is_open = self.pieces[last].kind == "text" and self.pieces[last].text.rstrip().endswith(_LEADS_IN[2:])
        return self.pieces[last].block not in self._links and not is_open

    def statement(self, n: int) -> list[Piece]:
        """Returns the piece, with the least that it needs to make sense."""
        return [self.pieces[each] for each in self._completed(n)]

    def whole(self, n: int) -> list[Piece]:
        """Returns the piece with the rest of its unit, and the term and opening of its definition."""
        wanted = set(self._completed(n))
        last = self.pieces[max(wanted)]
        if last.block != self.pieces[n].block and self._leads_in(last.index - 1):
            wanted.update(self._of_block[last.block][:_MOST_PIECES])
        for each in list(wanted):
            unit = self.passages[each].unit
            around = range(max(each - _MOST_PIECES, 0), min(each + _MOST_PIECES, len(self.pieces)))
            wanted.update([m for m in around if self.passages[m].unit == unit][:_MOST_PIECES])
        if own := self.passages[n].definition:
            wanted.update(self._of_block[own.start][:1], self._of_block[own.body][:1])
        return [self.pieces[each] for each in sorted(wanted)]

    def _completed(self, n: int) -> list[int]:
        """A lead-in such as "The prices:" matches well, but says nothing without what it introduces."""
        own = self.passages[n].definition
        if own and self.pieces[n].block < own.body:
            return [n, *self._of_block[own.body][:1]]
        return [n, n + 1] if self._leads_in(n) else [n]

    def _leads_in(self, n: int) -> bool:
        return (
            n + 1 < len(self.pieces)
            and self.pieces[n].kind == "text"
            and self.pieces[n].text.rstrip().endswith(_LEADS_IN)
            and self.passages[n].above == self.passages[n + 1].above
        )


def _simplified(block: Block, index: int, definition: Definition | None) -> Block:
    """Links and images go before a block is split, so that they neither fill a passage nor get cut in two."""
    if definition and not block.level:  # Plain text no longer shows what is a term.
        is_term, depth = index < definition.body, 0
        while definition:
            definition, depth = definition.parent, depth + 1
        block = replace(block, is_term=is_term, depth=depth - is_term)
    if block.kind in ("text", "list", "quote"):
        # A long list is then split at the end of a line.
        return replace(block, kind="text", markdown=plain_text(block.markdown).replace(BREAK, f"{BREAK}\n"))
    if block.kind in ("table", "heading"):
        return replace(block, markdown=without_targets(block.markdown))
    return block
