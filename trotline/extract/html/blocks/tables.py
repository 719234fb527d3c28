"""Tells tables of data from those of layout, and places their cells."""

import re
from collections.abc import Callable, Iterable

from selectolax.lexbor import LexborNode

from trotline.document.blocks import Block, Cell, Paragraph, Row, Table
from trotline.document.tables import NUMBER, as_cell, stacked, table_of, words_of
from trotline.document.text import Text, joined

Rows = list[list[LexborNode]]

_WIDEST = 100
_LONGEST_REPEATED = 80
_MOST_ADDED_SLOTS = 200_000
_LONGEST_CELL = 1500
_COVERED = Cell(is_covered=True)
_NUMBER = re.compile(r"\s*(\d{1,6})")


def rows_of(parts: Iterable[LexborNode]) -> Rows:
    """From a table's children, or from rows alone."""
    sections: dict[str | None, Rows] = {"thead": [], "tbody": [], "tfoot": []}
    for part in parts:
        if part.tag == "tr":
            sections["tbody"].append(_cells(part))
        elif (rows := sections.get(part.tag)) is not None:
            rows += (_cells(row) for row in part.iter() if row.tag == "tr")
    return [row for rows in sections.values() for row in rows]


def _cells(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def holds_data(table: LexborNode, rows: Rows) -> bool:
    """False for a table that only arranges things on the screen, or is too ragged or wide to write."""
    width = max(map(len, rows), default=0)
    if width * len(rows) - sum(map(len, rows)) > _MOST_ADDED_SLOTS:
        return False
    if not width or table.attrs.get("role") in ("presentation", "none"):
        return False
    if len(rows) < 4 and any(
        cell.css_first("table") and _is_mostly_table(cell) for row in rows for cell in row
    ):
        return False
    has_header = any(cell.tag == "th" for row in rows[:3] for cell in row)
    if len(rows) < 2 and not has_header:
        return width > 1 and table.css_first("td :is(table, div, p, pre, br, img, ul, [data-tex])") is None
    if has_header and width > 1 and all(cell.tag == "th" for cell in rows[0]):
        return len(rows[0]) > 1 or table.css_first("td :is(h1, h2, pre)") is None
    if width < 2:
        return False
    cells = [cell for row in rows for cell in row]
    if has_header:
        return all(cell.css_first("h1, h2, pre") is None for cell in cells)
    return not any(
        cell.css_first("table, h1, h2, h3, pre, blockquote, form")
        or len(cell.text(strip=True)) > _LONGEST_CELL
        for cell in cells
    )


def _is_mostly_table(cell: LexborNode) -> bool:
    """A frame of a few rows often holds tables side by side, whose rows would all go on one line."""
    return len(cell.css("tr")) > 2 and cell.css_first("tr > th + th, tr + tr + tr > td + td") is not None


def lists_entries(rows: Rows) -> bool:
    """One column under a header, with a term and its description in each cell, as in DocBook's functions."""
    return len(rows) > 1 and all(len(row) == 1 for row in rows) and _is_header(rows[0])


def entry_parts(cell: LexborNode) -> tuple[list[LexborNode], list[LexborNode]]:
    """The terms and the description. Further terms have the class of the first."""
    children = list(cell.iter(True))
    elements = [n for n, child in enumerate(children) if not child.is_empty_text_node]
    if len(elements) < 2 or (first := children[elements[0]]).tag not in ("p", "div"):
        return [], children
    classes = first.attrs.get("class")
    unlike = (
        n for n in elements[1:] if children[n].tag != first.tag or children[n].attrs.get("class") != classes
    )
    end = next(unlike, elements[1]) if classes else elements[1]
    return children[:end], children[end:]


def table_blocks(rows: Rows, read_cell: Callable[[LexborNode], Text]) -> list[Block]:
    """A title in the first row becomes the caption."""
    grid = _grid(rows, read_cell)
    columns = sorted({column for row in grid for column, cell in row.items() if words_of(cell)})
    lines: list[Row] = [tuple([row.get(column, "") for column in columns]) for row in grid]
    has_title = _has_title(rows)
    title = grid[0][0] if has_title else ""
    blocks: list[Block] = [Paragraph(joined([title]), is_caption=True)] if words_of(title) else []
    count = _header_rows(rows[has_title:])
    header = tuple(map(stacked, zip(*lines[has_title : has_title + count], strict=True)))
    body = tuple(line for line in lines[has_title + count :] if any(map(words_of, line)))
    if any(header):
        blocks.append(Table(header, body))
    elif body:
        has_side_headers = all(map(_has_side_header, rows[has_title : has_title + 1 + (len(columns) > 2)]))
        blocks.append(Table(("",) * len(columns), body) if has_side_headers else table_of(body))
    return blocks


def _has_title(rows: Rows) -> bool:
    """A first row of one cell is a title if the next row names the columns, even without being marked so."""
    if not (len(rows) > 2 and len(rows[0]) == 1 < len(rows[1])):
        return False
    is_wide = _span(rows[0][0].attrs.get("colspan")) >= len(rows[1]) > 2
    has_names = is_wide and not any(NUMBER.fullmatch(cell.text(strip=True)) for cell in rows[1])
    has_figures = has_names and any(NUMBER.fullmatch(cell.text(strip=True)) for cell in rows[2])
    return has_figures or all(map(_is_header, rows[:2]))


def _has_side_header(row: list[LexborNode]) -> bool:
    return bool(row) and row[0].tag == "th" and row[-1].tag == "td"


def _header_rows(rows: Rows) -> int:
    """A further row of headers must be declared, or name the columns that the one above it groups."""
    count = int(_is_header(rows[0]))
    while 0 < count < min(len(rows) - 1, 4) and _is_header(row := rows[count]):
        is_grouped = any(_span(cell.attrs.get("colspan")) > 1 for cell in rows[count - 1])
        is_spanned = any(_span(cell.attrs.get("rowspan")) > count for cell in rows[0])
        if not _is_in_head(row) and not is_spanned and not (is_grouped and len(row) > 1):
            break
        count += 1
    return count


def _is_header(row: list[LexborNode]) -> bool:
    return bool(row) and (_is_in_head(row) or all(cell.tag == "th" for cell in row))


def _is_in_head(row: list[LexborNode]) -> bool:
    section = parent.parent if (parent := row[0].parent) else None
    return section is not None and section.tag == "thead"


def _grid(rows: Rows, read_cell: Callable[[LexborNode], Text]) -> list[dict[int, str | Cell]]:
    """A short merged cell is repeated down its rows, so that each stands alone, and across a header."""
    grid: list[dict[int, str | Cell]] = [{} for _ in rows]
    spare = _MOST_ADDED_SLOTS
    widest = min(_WIDEST, _MOST_ADDED_SLOTS // len(rows))
    for top, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[top]:
                column += 1
            text, attributes = read_cell(cell), cell.attributes
            grid[top][column] = as_cell(text)
            if "colspan" not in attributes and "rowspan" not in attributes:
                continue
            across = max(min(_span(attributes.get("colspan")), widest - column), 1)
            down = min(_span(attributes.get("rowspan")) or len(rows), len(rows) - top)
            if not 1 < across * down <= spare or column >= widest:
                continue
            spare -= across * down
            grid[top][column] = Cell(text.words, text.spans, across=across, down=down)
            below = (
                Cell(text.words, text.spans, is_covered=True)
                if len(text.words) <= _LONGEST_REPEATED
                else _COVERED
            )
            beside = below if cell.tag == "th" and len(row) > 1 else _COVERED
            for slots in grid[top : top + down]:
                for offset in range(across):
                    slots.setdefault(column + offset, beside if offset else below)
    return grid


def _span(value: str | None) -> int:
    return int(match[1]) if value and (match := _NUMBER.match(value)) else 1
