"""The blocks of a document. Some hold text or rows, and the others hold further blocks."""

from collections.abc import Callable, Iterable

import msgspec
from msgspec.structs import replace

from trotline.document.text import Text, marked


class _Block(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, tag=str.lower, gc=False):
    """The classes' names and the order of their fields are stored, in the cache and in site indexes."""


class Paragraph(_Block, frozen=True):
    text: Text
    is_caption: bool = False


class Heading(_Block, frozen=True):
    text: Text
    level: int


class Code(_Block, frozen=True):
    text: Text
    language: str = ""


class Lines(_Block, frozen=True):
    """This is a paragraph of a plain text, which is given as it was typed."""

    text: Text


class Figure(_Block, frozen=True):
    """It stands for what is not text, such as a chart, a video or a frame. Its text is its title."""

    text: Text
    kind: str
    address: str = ""
    page: int = 0
    """It can be seen on this page of a PDF."""

    @property
    def label(self) -> str:
        label = ": ".join(filter(None, [self.kind, self.text.words]))
        return f'{label}; see view="image", pages="{self.page}"' if self.page else label


class PageBreak(_Block, frozen=True):
    """It comes before that page of a PDF."""

    number: int
    label: str = ""
    """The page has this printed on it, if that is not its number."""


class Rule(_Block, frozen=True):
    pass


class Cell(Text, frozen=True):
    value: float | bool | str | None = None
    """A spreadsheet stores this, and displays the words. A date is in ISO form."""
    across: int = 1
    down: int = 1
    is_covered: bool = False
    """A merged cell covers this place. It may repeat that cell's words, so that its row stands alone."""


Row = tuple[str | Cell, ...]
"""A cell that has only words is a string, which keeps a large table small."""


class Table(_Block, frozen=True):
    header: Row
    """There is a name for each column. They are all empty if the table has no header."""
    rows: tuple[Row, ...]
    """A row may stop short of the last columns."""
    continues: bool = False
    """It goes on from the table on the page before, whose header it repeats."""


class Item(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    blocks: "tuple[Block, ...]"
    label: str = ""
    """A numbered item has a label such as "3." or "3)"."""
    is_checked: bool | None = None


class List(_Block, frozen=True):
    items: tuple[Item, ...]


class Quote(_Block, frozen=True):
    blocks: "tuple[Block, ...]"
    label: str = ""
    """A call-out has its kind here, such as "warning"."""


class Footnote(_Block, frozen=True):
    blocks: "tuple[Block, ...]"
    label: str


class Definition(_Block, frozen=True):
    """The terms name the body, as a signature names its description, or a tab's label its panel."""

    terms: "tuple[Block, ...]"
    body: "tuple[Block, ...]" = ()
    is_glossary: bool = False
    """Each block of the body is one short meaning of the terms."""


LeafBlock = Paragraph | Heading | Code | Lines | Figure | PageBreak | Rule | Table
Block = LeafBlock | List | Quote | Footnote | Definition


def paragraph(words: str) -> Paragraph:
    return Paragraph(Text(words))


def remark(words: str) -> Paragraph:
    """Our own words stand in brackets among the document's."""
    return Paragraph(marked("verbatim", f"[{words}]"))


def code_block(code: str, language: str = "") -> Code:
    return Code(Text(code.strip("\n")), language)


def mapped(blocks: Iterable[Block], change: Callable[[LeafBlock], Iterable[Block]]) -> tuple[Block, ...]:
    """Each leaf, at any depth and in reading order, gives way to the blocks that `change` makes of it."""
    result: list[Block] = []
    for block in blocks:
        if isinstance(block, List):
            result.append(
                List(tuple(replace(each, blocks=mapped(each.blocks, change)) for each in block.items))
            )
        elif isinstance(block, Definition):
            result.append(replace(block, terms=mapped(block.terms, change), body=mapped(block.body, change)))
        elif isinstance(block, Quote | Footnote):
            result.append(replace(block, blocks=mapped(block.blocks, change)))
        else:
            result += change(block)
    return tuple(result)
