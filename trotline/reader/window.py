"""The few sections of a specification that a query is answered from, as a document of their own."""

from typing import Literal

import msgspec

from trotline.document.blocks import Block, Heading, Paragraph
from trotline.document.text import Text, joined, marked

Doubt = Literal["", "words", "method", "path"]
"""The sections were chosen by their titles' words, or the method or the path that was asked for is absent."""
_NOTES: dict[Doubt, str] = {
    "words": "Chosen by title; put the query in quotes to search all the text.",
    "method": "The path has no operation with that method.",
    "path": "No operation has that path.",
}


class Window(msgspec.Struct, frozen=True):
    """The numbers count the document's outermost blocks."""

    sections: list[tuple[int, int]]
    doubt: Doubt = ""
    rivals: list[int] = []
    """The note on the doubt names the sections that start here."""

    def of(self, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        """The note, if there is one, is the first block."""
        own = tuple([block for start, end in self.sections for block in blocks[start:end]])
        if not self.doubt:
            return own
        names = [
            marked("code", each.text.words) for n in self.rivals if isinstance(each := blocks[n], Heading)
        ]
        near = joined([" Close to it: ", joined(names, ", ")]) if names else Text()
        return Paragraph(
            joined([marked("verbatim", f"[{_NOTES[self.doubt]}"), near, marked("verbatim", "]")])
        ), *own
