"""What a spreadsheet's reader collects, and the document that it makes."""

from dataclasses import dataclass, field
from functools import lru_cache

from trotline.document.blocks import Block, Cell, Figure, Heading, Item, List, Paragraph, remark
from trotline.document.text import Span, Text, anchored, joined
from trotline.extract.document import Document, Metadata
from trotline.extract.html.addresses import absolute
from trotline.extract.office.number_formats import formatter, is_date, moment, text_formatter
from trotline.extract.office.sheet_layout import Grid, Merges, sheet_blocks
from trotline.extract.text import heading_slug, one_line, printable
from trotline.failures import TooLarge

MOST_CHARACTERS = 100_000_000
MOST_CELLS = 5_000_000
_MOST_NAMED = 20


class SizeLimit:
    """Shared strings and repeated rows let a small file stand for more than any memory holds."""

    def __init__(self, unpacked_bytes: int) -> None:
        """The limits grow for a file that is larger still, which the user has then chosen to allow."""
        scale = max(1, unpacked_bytes // (100 << 20) * 2)
        self._most_cells, self._most_characters = MOST_CELLS * scale, MOST_CHARACTERS * scale
        self._cells = self._characters = 0

    def count(self, cells: dict[int, Cell], times: int) -> None:
        self._cells += times * len(cells)
        self._characters += times * sum([len(each.words) for each in cells.values()])
        if self._cells > self._most_cells or self._characters > self._most_characters:
            raise TooLarge(
                f"the workbook has more than the limit of {self._most_cells:,} cells "
                f"or {self._most_characters:,} characters",
                "Find a smaller version of it, or the same data as CSV",
            )


@dataclass
class Sheet:
    """Rows and columns count from 1."""

    name: str
    limit: SizeLimit
    """All the sheets of a workbook share it."""
    is_hidden: bool = False
    grid: Grid = field(default_factory=dict)
    merges: Merges = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    has_hidden_values: bool = False
    lacks_results: bool = False
    comments: list[tuple[int, int, str]] = field(default_factory=list)
    drawings: list[Block] = field(default_factory=list)

    def shows(self, row: int, column: int) -> bool:
        return row not in self.hidden_rows and column not in self.hidden_columns

    def add_row(self, row: int, cells: dict[int, Cell], times: int = 1) -> None:
        """What is hidden must be known by now."""
        if cells and (row in self.hidden_rows or not self.hidden_columns.isdisjoint(cells)):
            self.has_hidden_values = True
            cells = {column: each for column, each in cells.items() if self.shows(row, column)}
        if cells:
            self.limit.count(cells, times)
            self.grid[row] = self.grid[row] | cells if row in self.grid else cells
            if times > 1:
                self.grid.update((each, dict(cells)) for each in range(row + 1, row + times))

    def add_link(self, row: int, column: int, target: str, fragment: str | None) -> None:
        if label := self.grid.get(row, {}).get(column):
            self.grid[row][column] = linked(label, f"{target}#{fragment}" if fragment else target)


class CellFormat:
    """It makes cells of the values that have one number format."""

    def __init__(self, code: str, is_1904: bool) -> None:
        show, stores_dates = formatter(code, is_1904), is_date(code)
        self._show_text = text_formatter(code)
        self.changes_text = self._show_text is not None

        def number(stored: float | str) -> Cell:
            value = float(stored)
            return Cell(show(value), (), moment(value, is_1904) if stores_dates else value)

        self.number = lru_cache(maxsize=4096)(number)
        """Dates and counts recur, so their cells are made once."""

    def text(self, words: str) -> Cell:
        return cell(self._show_text(words) if self._show_text else words)

    def truth(self, value: bool) -> Cell:
        return cell(self.text(str(value).upper()).words, value)


def cell(words: str, value: float | bool | str | None = None) -> Cell:
    if not words.isprintable():
        lines = (line.strip() for line in printable(words).replace("\t", " ").split("\n"))
        words = "\n".join(filter(None, lines))
    return Cell(words.strip(), (), value)


def linked(shown: Cell, target: str, label: str = "") -> Cell:
    """Only a web or mail address is worth giving: the rest point into the writer's own disk."""
    label = label or shown.words
    start = shown.words.find(label, shown.spans[-1].end if shown.spans else 0)
    is_useful = target.lower().startswith(("http://", "https://", "mailto:")) and label not in ("", target)
    if start < 0 or not is_useful or not (address := absolute(target, "")):
        return shown
    return Cell(shown.words, (*shown.spans, Span("link", start, start + len(label), address)), shown.value)


def drawing(kind: str, description: str) -> Figure:
    return Figure(Text(one_line(description)), kind)


def document(sheets: list[Sheet], title: str) -> Document:
    blocks: list[Block] = []
    for sheet in sheets:
        if sheet.is_hidden:
            continue
        name = one_line(sheet.name) or "Sheet"
        blocks.append(Heading(anchored(Text(name), heading_slug(name)), 2))
        content = sheet_blocks(sheet.grid, sheet.merges, sheet.hidden_rows, sheet.hidden_columns)
        content += sheet.drawings
        if comments := [_comment(sheet, *each) for each in sheet.comments if sheet.shows(*each[:2])]:
            content.append(List(tuple(comments)))
        blocks += content or [remark("Empty sheet")]
    return Document(
        metadata=Metadata(title=one_line(title)), blocks=tuple(blocks), warnings=_warnings(sheets)
    )


def _comment(sheet: Sheet, row: int, column: int, text: str) -> Item:
    """The table has no addresses, so the cell's value helps to find it."""
    value, letters = sheet.grid.get(row, {}).get(column, Cell()).words, ""
    while column > 0:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    place = f"{letters}{row}{f' ({value})' if 0 < len(value) < 80 else ''}"
    return Item((Paragraph(joined([f"Comment on {place}: ", cell(text)])),))


def _warnings(sheets: list[Sheet]) -> tuple[str, ...]:
    def name(sheet: Sheet) -> str:
        return f'"{one_line(sheet.name)[:60]}"'

    named = {
        "Hidden sheets were left out: {}.": [name(each) for each in sheets if each.is_hidden],
        "Hidden rows or columns were left out of {}.": [name(s) for s in sheets if s.has_hidden_values],
        "The file stores no result for some formulas in {}, so those cells give the formula.": [
            name(each) for each in sheets if each.lacks_results
        ],
    }
    return tuple(
        sentence.format(", ".join(names[:_MOST_NAMED]) + (" and more" if names[_MOST_NAMED:] else ""))
        for sentence, names in named.items()
        if names
    )
