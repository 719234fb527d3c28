"""PowerPoint 97 to 2003. Each slide gets a numbered title, and its visible shapes in reading order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from trotline.extract.document import Body, Document, Options
from trotline.extract.office.compound import CompoundFile, packed, reading_records
from trotline.extract.office.conversion import (
    Writer,
    appendix,
    bounded_nesting,
    document_of,
    image_words,
    parsed,
)
from trotline.extract.office.package import locked
from trotline.extract.office.ppt_marks import Drawn, Marked, Slide
from trotline.extract.office.slides import hiding_warnings, in_reading_order, slide_label
from trotline.extract.office.xml_parts import listed

if TYPE_CHECKING:
    import anydoc

_ENCRYPTED, _EDIT = b"\xdf\xc4\xd1\xf3", b"\xf5\x0f"
_Texts = defaultdict[Drawn | None, "list[anydoc.Block]"]
"""By shape. PowerPoint stores a slide's title and outline apart from their shapes, and those have None."""


@bounded_nesting()
def read_ppt(body: Body, options: Options) -> Document:
    file = CompoundFile(body.data)
    if (user := file.read("current user"))[12:16] == _ENCRYPTED:
        raise locked()
    with reading_records():
        marked = Marked(file.read("powerpoint document"))
    source = parsed(packed({"Current User": user, "PowerPoint Document": bytes(marked.stream)}), "ppt")
    writer = Writer(source, has_slides=True)
    slides, rest = _slides(source.blocks, marked)
    shown = {number: slide for number, (slide, _, _) in enumerate(slides, 1) if not slide.is_hidden}
    html = "".join(
        _Page(writer, texts).html(number, slide, notes)
        for number, (slide, texts, notes) in enumerate(slides, 1)
        if number in shown
    )
    comments = [f"Slide {number}: {words}" for number, slide in shown.items() for words in slide.comments]
    html += writer.blocks(rest) + appendix("Comments", comments)
    html = html.translate(marked.symbols())
    warnings = hiding_warnings(
        [number for number in range(1, len(slides) + 1) if number not in shown],
        [number for number, slide in shown.items() if any(each.is_hidden for each in _all(slide.shapes))],
    )
    losses = {
        "Charts and other embedded objects": [number for number, each in shown.items() if each.has_objects],
        "The addresses of links": [number for number, each in shown.items() if each.has_links],
    }
    warnings += (
        f"{what} were not read on these slides: {listed(numbers)}. Try a copy as PPTX or PDF."
        for what, numbers in losses.items()
        if numbers
    )
    if "\ufffd" in html:
        warnings.append("Some symbols could not be told, and are given as \ufffd.")
    last_edit = int.from_bytes(user[16:20], "little")
    if rest or marked.stream[last_edit + 2 : last_edit + 4] != _EDIT:
        warnings.append("The list of slides is damaged, so text may be missing, old or under another slide.")
    if slides:
        warnings.append(
            "In this old format, raised text reads as plain (10³ as 103), and numbers of lists are lost."
        )
    return document_of(html, file.metadata(), warnings, body, options)


def _slides(
    blocks: "list[anydoc.Block]", marked: Marked
) -> "tuple[list[tuple[Slide, _Texts, list[anydoc.Block]]], list[anydoc.Block]]":
    """Each slide with its texts and its notes, and then any text that belongs to none."""
    slides: list[tuple[Slide, _Texts, list[anydoc.Block]]] = []
    texts: _Texts = defaultdict(list)
    shape = None
    for block in blocks:
        mark = marked.marks.get(block.anchor or "")
        if isinstance(mark, Slide):
            slides.append((mark, texts, []))
            texts, shape = defaultdict(list), None
        elif mark:
            shape = mark
        elif block.kind == "block_quote" and slides:
            slides[-1][2].extend(filter(_has_words, block.blocks or []))
        else:
            texts[shape].append(block)
    return slides, [block for own in texts.values() for block in own]


def _has_words(block: "anydoc.Block") -> bool:
    """A star stands for the number of the page of notes."""
    inlines: list[anydoc.Inline] = block.content or []
    return [each.text for each in inlines] != ["*"]


def _all(shapes: list[Drawn]) -> Iterator[Drawn]:
    for shape in shapes:
        yield shape
        yield from _all(shape.members)


class _Page:
    def __init__(self, writer: Writer, texts: _Texts) -> None:
        self._writer, self._texts = writer, texts

    def html(self, number: int, slide: Slide, notes: "list[anydoc.Block]") -> str:
        for hidden in _all([each for each in _all(slide.shapes) if each.is_hidden or each.is_furniture]):
            self._texts.pop(hidden, None)
        title = self._take_title()
        heading = f'<h2 id="slide-{number}">{slide_label(number, has_title=bool(title))}{title}</h2>'
        spoken = f"<blockquote>Speaker notes:{self._writer.blocks(notes)}</blockquote>" if notes else ""
        return heading + self._writer.blocks(self._texts[None]) + self._shapes(slide.shapes) + spoken

    def _take_title(self) -> str:
        """Each paragraph of a title comes as a heading."""
        lines = []
        for blocks in self._texts.values():
            lines += [self._writer.inlines(block.content) for block in blocks if block.kind == "heading"]
            blocks[:] = [block for block in blocks if block.kind != "heading"]
        return " ".join(lines)

    def _shapes(self, shapes: list[Drawn]) -> str:
        written = {shape: html for shape in shapes if (html := self._shape(shape))}
        return "".join(written[shape] for shape in in_reading_order(list(written)))

    def _shape(self, shape: Drawn) -> str:
        if shape.is_hidden:
            return ""
        own = [shape.word_art, "" if shape.picture is None else image_words(shape.picture)]
        html = "".join(f"<p>{escape(words)}</p>" for words in own if words)
        html += self._writer.blocks(self._texts[shape])
        return html + (self._table(shape.members) if shape.is_table else self._shapes(shape.members))

    def _table(self, shapes: list[Drawn]) -> str:
        """A table is a group of boxes, with lines for its borders."""
        cells = [each for each in shapes if each.left < each.right and each.top < each.bottom]
        lefts, tops = sorted({cell.left for cell in cells}), sorted({cell.top for cell in cells})
        rows = dict.fromkeys(tops, "")
        for cell in sorted(cells, key=lambda cell: cell.left):
            across = bisect_left(lefts, cell.right - 1) - bisect_left(lefts, cell.left) or 1
            down = bisect_left(tops, cell.bottom - 1) - bisect_left(tops, cell.top) or 1
            tag = "th" if cell.top == tops[0] else "td"
            rows[cell.top] += f'<{tag} colspan="{across}" rowspan="{down}">{self._shape(cell)}</{tag}>'
        others = self._shapes([each for each in shapes if each.left >= each.right or each.top >= each.bottom])
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows.values())}</table>{others}"
