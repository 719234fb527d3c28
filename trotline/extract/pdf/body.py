"""Lays out the body of one page."""

from dataclasses import replace
from typing import NamedTuple

from trotline.document import blocks as model
from trotline.document.blocks import Block, Paragraph, Row
from trotline.document.text import Text
from trotline.extract.pdf.figures import figures_of
from trotline.extract.pdf.geometry import UNKNOWN, PageContent, Table, Word
from trotline.extract.pdf.grids import Rows, carried_over, cell_texts, continues
from trotline.extract.pdf.insets import Inset, labels_of
from trotline.extract.pdf.line_numbers import line_numbers
from trotline.extract.pdf.lines import Line, is_right_to_left, pieces_of, text_of
from trotline.extract.pdf.margins import outer_lines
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
    neighbours: list[PageContent],
    running: set[Word],
    edges: list[Line],
    body_size: float,
    vocabulary: set[str],
    outline: list[tuple[int, int, str]],
    unfinished: Unfinished | None,
) -> tuple[list[Block], list[Block | Table], list[Block]]:
    """Gives the page's head, its body, and then its footnotes, its foot and words that run across it."""
    if counts := line_numbers(content, neighbours):
        content = replace(content, words=[word for word in content.words if word not in counts])
    tables = find_tables(content)
    if inside := [
        value for value in content.values if any(table.box.holds(*value.middle) for table in tables)
    ]:
        tables = find_tables(replace(content, words=content.words + inside))
    # A head in a ruled box is no table, but a table's repeated header is no head.
    tables = [table for table in tables if not running.issuperset(table.words())]
    if unfinished:
        top = min((table.box.top for table in tables), default=content.height)
        above = [word for word in content.words if word.upright and word.bottom < top and word not in running]
        last, free = unfinished.table, set(above).difference(*map(Table.words, tables))
        rest = carried_over(last, [word for word in above if word in free])
        if rest and continues(last, unfinished.rows, rest, cell_texts(rest, vocabulary)):
            tables.insert(0, rest)
    taken = running.union(*map(Table.words, tables))
    words = [word for word in content.words + content.values if word not in taken]
    figures = figures_of(content, tables, running) + content.formulas
    labels = labels_of(figures, words, body_size)
    head, foot = outer_lines(edges, content, body_size, taken.union(counts, *labels))
    taken = set[Word]().union(head, foot, *labels)
    words = [word for word in words if word not in taken]
    upright = [word for word in words if word.upright]
    columns = columns_of(upright + drawn_bullets(content, upright), tables, [each.box for each in figures])
    is_mirrored, insets, in_tables = bool(figures) and is_right_to_left(upright), list[Inset](), list[Block]()
    for (box, kind), own in zip(figures, labels, strict=True):
        blocks = [model.Figure(Text(), kind, page=content.number), *_loose(own, body_size, vocabulary)]
        left, right = (-box.right, -box.left) if is_mirrored else (box.left, box.right)
        if tables and tables[-1].box.bottom > 0.7 * content.height and box.meets(tables[-1].box):
            # The table must stay last in the body, if it is to go on over the page.
            in_tables += blocks[1:] if blocks[:1] == in_tables[-1:] else blocks
        else:
            insets.append(Inset([], left, right, box.bottom, body_size, top=box.top, blocks=blocks))
    titles = [(level, title) for number, level, title in outline if number == content.number]
    outer_level = next((level for number, level, _ in reversed(outline) if number < content.number), 0)
    body, notes = Reflow(columns, body_size, vocabulary).parts(titles, outer_level, insets)
    last_words = foot + [word for word in words if not word.upright]
    after = [*in_tables, *notes, *_loose(last_words, body_size, vocabulary)]
    return _loose(head, body_size, vocabulary), body, after


def _loose(words: list[Word], body_size: float, vocabulary: set[str]) -> list[Block]:
    """These words are outside the flow of the text. Those that run across the page come last."""
    upright, turned = [word for word in words if word.upright], [word for word in words if not word.upright]
    blocks = Reflow(columns_of(upright, [], []), body_size, vocabulary).labels() if upright else []
    return [*blocks, plain(turned)] if turned else blocks


def plain(words: list[Word]) -> Block:
    text = text_of(pieces_of(Line(words, 0, 0, words[0].baseline, words[0].size)))
    return Paragraph(text) if text.words else model.paragraph(UNKNOWN)
