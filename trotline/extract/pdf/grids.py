"""The cells of a table, and whether it goes on from the page before."""

import re
from bisect import bisect
from itertools import pairwise

from trotline.document.blocks import Cell, Row
from trotline.document.tables import as_cell, words_of
from trotline.extract.pdf.geometry import Box, Table, Word
from trotline.extract.pdf.lines import Piece, line_of, pieces_of, text_of
from trotline.extract.pdf.reflow import join_wrapped
from trotline.extract.pdf.tables.phrases import by_baseline, is_leader

Rows = list[Row]
_TRAILING_LEADER = re.compile(r"(?<=[^. …])(?: …|(?: ?\.){4,5}| \. ?\.)$")


def cell_texts(table: Table, vocabulary: set[str]) -> Rows:
    return [tuple([_cell(words, vocabulary) for words in row]) for row in table.rows]


def _cell(words: list[Word], vocabulary: set[str]) -> str | Cell:
    lines: list[list[Word]] = []
    for word in words:
        before = lines[-1][-1] if lines else None
        if not before or abs(word.baseline - before.baseline) > 0.6 * max(word.size, before.size):
            lines.append([])
        lines[-1].append(word)
    # A typed rule goes, but dashes that are all that a cell holds are its value.
    lines = lines[:1] + [line for line in lines[1:] if not all(map(_is_rule, line))]
    pieces: list[Piece] = []
    for line in lines:
        join_wrapped(pieces, pieces_of(line_of(line)), vocabulary)
    text = text_of(pieces)
    return as_cell(text.cut(0, leader.start()) if (leader := _TRAILING_LEADER.search(text.words)) else text)


def _is_rule(word: Word) -> bool:
    return len(word.text) > 3 and is_leader(word)


def continues(earlier: Table, earlier_rows: Rows, table: Table, rows: Rows) -> bool:
    """Whether a table at the top of a page goes on from the one that ended the page before."""
    if len(earlier_rows[0]) != len(rows[0]):
        return False
    repeated = 0
    while repeated < min(len(rows), len(earlier_rows), 4) and rows[repeated] == earlier_rows[repeated]:
        repeated += 1
    if repeated:
        return repeated >= min(table.header_rows, earlier.header_rows)
    # Facing pages have different margins, so the columns may all have moved.
    shifts = [ours - theirs for ours, theirs in zip(table.columns, earlier.columns, strict=False)]
    if max(shifts, default=0) - min(shifts, default=0) > 12:
        return False
    if _is_bold(table.rows[0]) and not _is_bold(earlier.rows[-1]):
        return False
    pairs = zip(map(words_of, earlier_rows[-1]), map(words_of, rows[0]), strict=True)
    has_header = any(last and first and _is_number(last) != _is_number(first) for last, first in pairs)
    return not has_header


def carried_over(earlier: Table, words: list[Word]) -> Table | None:
    """The first lines of a page, if they stand in its columns. A row or two are no table by themselves."""
    rows: list[list[list[Word]]] = []
    for line in by_baseline(words):
        if not (row := _row_like(earlier, line)):
            above = next((word for cell in rows[-1] for word in cell), None) if rows else None
            if above and line[0].baseline - above.baseline < 1.3 * above.size:
                return None  # A cell may be wrapped, and must not be cut in two.
            break
        rows.append(row)
    if not (taken := [word for row in rows for cell in row for word in cell]):
        return None
    top, bottom = min(word.top for word in taken), max(word.bottom for word in taken)
    return Table(Box(earlier.box.left, top, earlier.box.right, bottom), rows, earlier.columns)


def _row_like(table: Table, line: list[Word]) -> list[list[Word]] | None:
    row: list[list[Word]] = [[] for _ in table.rows[-1]]
    sizes = {word.size for each in (table.rows[0], table.rows[-1]) for cell in each for word in cell}
    for word in sorted(line, key=lambda word: word.left):
        if word.size not in sizes or not table.box.left - 12 < word.middle[0] < table.box.right + 12:
            return None
        row[bisect(table.columns[1 : len(row)], word.middle[0])].append(word)
    filled = [cell for cell in row if cell]
    is_apart = all(other[0].left - one[-1].right > 0.8 * one[-1].size for one, other in pairwise(filled))
    return row if is_apart and len(filled) > max(len(row) / 2, 1) else None


def _is_bold(row: list[list[Word]]) -> bool:
    return any(row) and all(word.bold for cell in row for word in cell)


def _is_number(text: str) -> bool:
    return sum(map(str.isdigit, text)) >= sum(map(str.isalpha, text))
