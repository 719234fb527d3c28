"""Puts a PDF's document together from parts, and says which pages gave no text. It needs no PDFium."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import groupby

import msgspec
from msgspec.structs import replace

from trotline.document.blocks import Block, Figure, Heading, PageBreak, Table
from trotline.document.text import Text, anchored
from trotline.extract.document import Document, Flaw, Pages
from trotline.failures import UnsupportedType

PART_PAGES = 24
_ADD_OCR = 'For OCR install the extra trotline[ocr]: in its clone, run `uv tool install ".[ocr]"`'
NEED_OCR: dict[Flaw, str] = {
    "scanned": "scanned",
    "outlined": "drawn as curves",
    "garbled": "in a font with no Unicode map",
}
_MOST_RANGES = 20
_LOOK = 'Pass view="image" to see'


class Part(msgspec.Struct, frozen=True):
    numbers: tuple[int, ...]
    blocks: tuple[Block, ...]
    blank: tuple[int, ...]
    flaws: tuple[tuple[int, Flaw], ...]


@cache
def has_ocr() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def with_part(document: Document, part: Part) -> Document:
    before = document.pages
    assert before
    pages = replace(
        before,
        done=before.done + len(part.numbers),
        blank=before.blank + part.blank,
        scans=before.scans + tuple(number for number, flaw in part.flaws if flaw in NEED_OCR),
        flaws=before.flaws + part.flaws,
    )
    blocks = document.blocks + _with_header(part, document)
    if not pages.unread and not has_text(blocks):
        which = "the PDF has" if len(pages.wanted) == pages.count else f"the PDF's {named(pages.wanted)} had"
        if not pages.scans:
            seen = " that a person would see" if pages.flaws else " that could be read" * has_ocr()
            raise UnsupportedType(f"{which} no text{seen}", f"{_LOOK} it, or try another copy")
        causes = [cause for flaw, cause in NEED_OCR.items() if _having(pages, flaw)]
        what = "scanned images" if causes == ["scanned"] else f"pages that are {' or '.join(causes)}"
        raise UnsupportedType(f"{which} no text, only {what}", f"{_LOOK} them. {_ADD_OCR}")
    return replace(document, blocks=blocks, pages=pages, warnings=tuple(_warnings(pages)))


def has_text(blocks: Sequence[Block]) -> bool:
    return not all(isinstance(block, PageBreak | Figure) for block in blocks)


def _warnings(pages: Pages) -> Iterator[str]:
    unread = [f"{named(own)} ({cause})" for flaw, cause in NEED_OCR.items() if (own := _having(pages, flaw))]
    unread += [f"{named(pages.blank)} (blank, a picture or damaged)"] if pages.blank else []
    if unread:
        add_ocr = f" {_ADD_OCR}." * bool(pages.scans)
        yield f"No text, or only some, could be read on {' and '.join(unread)}. {_LOOK} it.{add_ocr}"
    if signs := _having(pages, "signs"):
        yield f"Some signs on {named(signs)} have no Unicode, and are given as \ufffd. {_LOOK} them."
    if hidden := _having(pages, "hidden"):
        yield f"Hidden text (white, covered or blacked out) was left out of {named(hidden)}."


def _having(pages: Pages, flaw: Flaw) -> list[int]:
    if flaw == "scanned":  # An earlier release named its scans, but no flaws.
        return sorted(set(pages.scans).difference(_having(pages, "outlined"), _having(pages, "garbled")))
    return [number for number, own in pages.flaws if own == flaw]


def _with_header(part: Part, before: Document) -> tuple[Block, ...]:
    """A table may have begun too long before the part for its header to be found, but we have it here."""
    assert before.pages
    earlier = next((block for block in reversed(before.blocks) if isinstance(block, Table)), None)
    if not earlier or before.pages.wanted[before.pages.done - 1] != part.numbers[0] - 1:
        return part.blocks
    blocks = list(part.blocks)
    for at, block in enumerate(blocks):
        if isinstance(block, Table):
            if not block.continues or any(block.header):
                break
            blocks[at] = replace(block, header=earlier.header)
    return tuple(blocks)


def only_pages(document: Document, numbers: Sequence[int]) -> Document:
    """The document with none of these pages read yet."""
    assert document.pages
    pages = replace(document.pages, wanted=tuple(numbers), done=0, blank=(), scans=(), flaws=())
    return replace(document, blocks=(), pages=pages, warnings=())


def unread_outline(document: Document) -> list[Block]:
    """Stands for the pages that are still to be read, in an outline."""
    if not document.pages or not (unread := document.pages.unread):
        return []
    wanted = set(unread)
    headings = [
        Heading(anchored(Text(title), f"page={number}"), level)
        for number, level, title in document.bookmarks
        if number in wanted
    ]
    return [PageBreak(unread[0]), *headings, PageBreak(unread[-1])]


def consecutive(numbers: Iterable[int]) -> list[list[int]]:
    """Parts ascending numbers wherever one is skipped."""
    return [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]


def ranges_of(numbers: Iterable[int]) -> list[str]:
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in consecutive(numbers)]


def named(numbers: Sequence[int]) -> str:
    ranges = ranges_of(numbers)
    more = " and more" * (len(ranges) > _MOST_RANGES)
    return f"page{'s' * (len(numbers) > 1)} {', '.join(ranges[:_MOST_RANGES])}{more}"
