"""A PDF's text, page by page."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache

import pypdfium2 as pdfium

from trotline.document import blocks as model
from trotline.document.blocks import Block, Figure, PageBreak, remark
from trotline.document.text import Text
from trotline.extract.document import Flaw
from trotline.extract.pdf.about import bookmarks, page_label
from trotline.extract.pdf.body import Unfinished, body_of, plain
from trotline.extract.pdf.comments import comment_blocks
from trotline.extract.pdf.content import read_content
from trotline.extract.pdf.geometry import Box, PageContent, Recognised, Table, Word
from trotline.extract.pdf.grids import cell_texts, continues
from trotline.extract.pdf.headings import title_key
from trotline.extract.pdf.lines import (
    in_logical_order,
    is_right_to_left,
    rows_of,
    split_at_gaps,
    usual_size,
)
from trotline.extract.pdf.margins import edge_lines, running_words
from trotline.extract.pdf.parts import NEED_OCR, Part
from trotline.extract.pdf.reflow import vocabulary_of
from trotline.extract.text import one_line

_RECOGNISED = remark("Text recognised by OCR; it may have errors")
_MOST_LOOKED_BACK = 48
"""So many pages in all are read only to find the headers of tables that began before the pages wanted."""


def read_pages(
    pdf: pdfium.PdfDocument,
    numbers: Sequence[int],
    recognised: Mapping[int, Recognised],
    *,
    has_ocr: bool = False,
) -> Part:
    """With OCR at hand it stops before a page that needs it, so that none is recognised in vain."""
    reader, unfinished = _Reader(pdf, recognised), None
    done, blocks, blank, flaws = list[int](), list[Block](), list[int](), list[tuple[int, Flaw]]()
    for number in numbers:
        page = reader.content(number)
        own_flaws = page.flaws - {"scanned", "outlined"} if number in recognised else page.flaws
        is_unread = not own_flaws.isdisjoint(NEED_OCR)
        if has_ocr and is_unread and number not in recognised:
            break
        if number - 1 not in numbers:
            unfinished = reader.unfinished_before(number)
        own, unfinished = reader.blocks(number, unfinished)
        if number in recognised and recognised[number].lines:
            own.insert(0, _RECOGNISED)
        elif not page.flaws.isdisjoint(NEED_OCR) or (not own and (page.images or page.drawings)):
            own = [
                *(each for each in own if not isinstance(each, Figure)),
                Figure(Text(), "Picture", page=number),
            ]
        blocks += [PageBreak(number, page_label(pdf, number)), *own, *comment_blocks(page)]
        done.append(number)
        blank += [number] * (reader.is_blank(number) and not is_unread)
        flaws += [(number, flaw) for flaw in sorted(own_flaws)]
    return Part(tuple(done), tuple(blocks), tuple(blank), tuple(flaws))


class _Reader:
    def __init__(self, pdf: pdfium.PdfDocument, recognised: Mapping[int, Recognised]) -> None:
        self._count, self._recognised, self._outline = len(pdf), recognised, bookmarks(pdf)
        self.content = cache(lambda number: _read_page(pdf, number, recognised.get(number)))
        self._edges = cache(lambda number: edge_lines(self.content(number)))
        self._words = cache(lambda number: vocabulary_of(self.content(number).words))
        self._alone = cache(lambda number: self._lay_out(number, None))
        self._looks_left = _MOST_LOOKED_BACK
        # The same pages give the body's size for every part, so that heading levels agree.
        samples = sorted({self._count * quarter // 4 + 1 for quarter in (1, 2, 3)})
        self._size = usual_size(word for n in samples for word in self.content(n).words if not word.monospace)

    def is_blank(self, number: int) -> bool:
        page = self.content(number)
        return not (page.words or page.values)

    def blocks(self, number: int, unfinished: Unfinished | None) -> tuple[list[Block], Unfinished | None]:
        """Rows stay on their own page, under the header of the table that they go on from."""
        above, body, below = self._lay_out(number, unfinished) if unfinished else self._alone(number)
        blocks, after = list[Block](), None
        for part in body:
            if not isinstance(part, Table):
                blocks.append(part)
                continue
            rows, earlier = (
                cell_texts(part, self._vocabulary(number)),
                unfinished if part is body[0] else None,
            )
            goes_on = earlier is not None and continues(earlier.table, earlier.rows, part, rows)
            header = earlier.header if earlier and goes_on and rows[0] != earlier.rows[0] else rows[0]
            blocks.append(model.Table(header, tuple(rows[header is rows[0] :]), goes_on))
            if part is body[-1] and part.box.bottom > 0.7 * self.content(number).height:
                after = Unfinished(part, rows if header is rows[0] else [header, *rows], header)
        return [*above, *blocks, *below], after

    def unfinished_before(self, number: int) -> Unfinished | None:
        """It goes back to where the table began. Past the limit, the table's header is left empty."""
        if number == 1 or not self._may_begin_with_rows(number):
            return None
        first = number - 1
        while (is_inside := first > 1 and self._is_inside_table(first)) and self._looks_left:
            first, self._looks_left = first - 1, self._looks_left - 1
        unfinished = self.blocks(first, None)[1]
        if unfinished and is_inside:
            unfinished = unfinished._replace(header=("",) * len(unfinished.header))
        for later in range(first + 1, number):
            unfinished = self.blocks(later, unfinished)[1]
        return unfinished

    def _may_begin_with_rows(self, number: int) -> bool:
        lines = rows_of([word for word in self.content(number).words if word.upright])[:6]
        body = self._alone(number)[1]
        return bool(body) and (
            isinstance(body[0], Table) or any(split_at_gaps(line, 1.5)[1:] for line in lines)
        )

    def _is_inside_table(self, number: int) -> bool:
        """One table fills the page, and does not begin as the next page does."""
        own, following = self._alone(number)[1], self._alone(number + 1)[1]
        if len(own) != 1 or not isinstance(own[0], Table):
            return False
        tables = [each for each in (own[0], *following[:1]) if isinstance(each, Table)]
        starts = [[word.text for cell in table.rows[0] for word in cell] for table in tables]
        return starts[1:] != starts[:1]

    def _near(self, number: int) -> range:
        return range(max(number - 2, 1), min(number + 2, self._count) + 1)

    def _vocabulary(self, number: int) -> set[str]:
        return set[str]().union(*map(self._words, self._near(number)))

    def _lay_out(
        self, number: int, unfinished: Unfinished | None
    ) -> tuple[list[Block], list[Block | Table], list[Block]]:
        """The page's body, between the heads above it and what follows it."""
        if self.is_blank(number):
            return [], [], []
        page, outline = self.content(number), self._outline
        size = usual_size(page.words) if number in self._recognised or not self._size else self._size
        edges = {near: self._edges(near) for near in self._near(number)}
        heads, folios = running_words(page, edges, size, _sections(outline, number), lambda: self._words(1))
        running = folios.union(*(line.words for line in heads))
        neighbours = [self.content(near) for near in self._near(number) if near != number]
        above, body, below = body_of(
            page, neighbours, running, edges[number], size, self._vocabulary(number), outline, unfinished
        )
        for line in heads if number == 1 else ():  # The first page keeps its heads, out of its columns' way.
            if words := [word for word in line.words if word not in folios]:
                side = above if line.baseline < page.height / 2 else below
                side.append(plain(in_logical_order(words, is_mirrored=False)))
        return above, body, below


def _read_page(pdf: pdfium.PdfDocument, number: int, recognised: Recognised | None) -> PageContent:
    try:
        with closing(pdf[number - 1]) as page:
            content = read_content(pdf, page, number)
    except pdfium.PdfiumError:
        return PageContent(number, 0, 0)  # The other pages are still worth having.
    if not (recognised and recognised.lines):
        return content
    words, comments = _evenly_sized(recognised.lines), content.comments
    if recognised.is_turned:  # The comments' places are no longer those of their words.
        comments = [comment._replace(boxes=[Box(-1, -1, -1, -1)]) for comment in comments]
    for word in words if not recognised.is_turned else ():
        word.struck = any(box.holds(*word.middle) for box in content.struck)
    return PageContent(number, recognised.width, recognised.height, words, comments=comments)


def _evenly_sized(lines: list[Word]) -> list[Word]:
    """OCR's lines as words. Its sizes vary with the letters in a line, so those near the median are one."""
    usual = sorted(line.size for line in lines)[len(lines) // 2]
    words = []
    for line in lines:
        size = max(usual if 0.7 * usual < line.size < 1.35 * usual else line.size, 1)
        text = one_line(line.text)
        pitch, left = (line.right - line.left) / max(len(text), 1), line.left
        for part in text.split()[:: -1 if is_right_to_left([line]) else 1]:
            words.append(Word(part, left, left + pitch * (len(part) + 0.3), line.baseline, size))
            left += pitch * (len(part) + 1)
    return words


def _sections(outline: list[tuple[int, int, str]], number: int) -> set[str]:
    """The keys of the last title at each level before this page."""
    titles = {level: title for page, level, title in outline if page < number}
    own = {title_key(title) for page, _, title in outline if page == number}
    return set(map(title_key, titles.values())) - own - {""}
