"""Lays out the body of one page."""

from dataclasses import replace
from typing import NamedTuple

from trotline.document import blocks as model
from trotline.document.blocks import Block, Paragraph, Row
from trotline.extract.pdf.geometry import PageContent, Table, Word
from trotline.extract.pdf.grids import Rows, carried_over, cell_texts, continues
from trotline.extract.pdf.lines import (
    Line,
    pieces_of,
    text_of,
)
from trotline.extract.pdf.order import columns_of, drawn_bullets
from trotline.extract.pdf.reflow import Reflow
from trotline.extract.pdf.tables.find import find_tables


class Unfinished(NamedTuple):
    """A table reaches the foot of its page, so it may go on."""

    table: Table
    rows: Rows
    header: Row


def body_of(
    content: PageContent,
    running: set[Word],
    body_size: float,
    vocabulary: set[str],
    outline: list[tuple[int, int, str]],
    unfinished: Unfinished | None,
) -> tuple[list[Block | Table], list[Block]]:
    """The page's body, and what follows it: footnotes, and words that run across the page."""
    tables = find_tables(content)
    if inside := [
        value for value in content.values if any(table.box.holds(*value.middle) for table in tables)
    ]:
        tables = find_tables(replace(content, words=content.words + inside))
    # A head in a ruled box is no table, but a table's repeated header is no head.
    tables = [table for table in tables if not running.issuperset(words_in(table))]
    if unfinished:
        top = min((table.box.top for table in tables), default=content.height)
        above = [word for word in content.words if word.upright and word.bottom < top and word not in running]
        last, free = unfinished.table, set(above).difference(*map(words_in, tables))
        rest = carried_over(last, [word for word in above if word in free])
        if rest and continues(last, unfinished.rows, rest, cell_texts(rest, vocabulary)):
            tables.insert(0, rest)
    taken = running.union(*map(words_in, tables))
    words = [word for word in content.words + content.values if word not in taken]
    upright = [word for word in words if word.upright]
    columns = columns_of(upright + drawn_bullets(content, upright), tables)
    titles = [(level, title) for number, level, title in outline if number == content.number]
    outer_level = next((level for number, level, _ in reversed(outline) if number < content.number), 0)
    body, after = Reflow(columns, body_size, vocabulary).parts(titles, outer_level)
    if turned := [word for word in words if not word.upright]:
        after.append(plain(turned))
    return body, after


def plain(words: list[Word]) -> Block:
    text = text_of(pieces_of(Line(words, 0, 0, words[0].baseline, words[0].size)))
    return Paragraph(text) if text.words else model.paragraph("\ufffd")


def words_in(table: Table) -> list[Word]:
    return [word for row in table.rows for cell in row for word in cell]
