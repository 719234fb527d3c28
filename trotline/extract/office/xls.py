"""A workbook in Excel's old binary format, which xlrd reads."""

import io
import re
import struct
from functools import cache

import xlrd
from msgspec.structs import replace
from xlrd.compdoc import CompDocError
from xlrd.formula import FormulaError

from trotline.document.blocks import Cell
from trotline.extract.document import Body, Document, Options
from trotline.extract.office.number_formats import BUILT_IN
from trotline.extract.office.package import damaged, locked
from trotline.extract.office.workbook import CellFormat, Sheet, SizeLimit, document
from trotline.failures import UnsupportedType

_DAMAGE = (
    xlrd.XLRDError, CompDocError, struct.error,
    AssertionError, LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError,
)  # fmt: skip
"""xlrd checks little, so a damaged file fails wherever it first makes no sense."""
_UNREAD = {
    # The record of a text box or a picture starts like this, or that of a chart. xlrd passes over them.
    rb"\x5d\x00..\x15\x00\x12\x00[\x06\x08]\x00|\x09\x08[\x08\x10]\x00\x00[\x05\x06]\x20\x00": (
        "Charts, pictures and text boxes were left out. A copy saved as XLSX gives their text."
    ),
    # Programs that do not calculate store this in a formula's record, as Excel does for an empty text.
    rb"\x06\x00.{8}\x03\0{5}\xff\xff": (
        "Some formulas have an empty result, or were saved without one, so their cells are empty."
    ),
}


def read_xls(body: Body, options: Options) -> Document:
    try:
        with xlrd.open_workbook(
            file_contents=body.data,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # Some exporters list a sector twice, which Excel accepts.
        ) as book:
            reader = _Reader(book, SizeLimit(len(body.data)))
            sheets = [reader.sheet(number) for number in range(book.nsheets)]
    except FormulaError:
        cause = "the workbook has a named formula that cannot be read from an .xls file"
        raise UnsupportedType(cause, "Try a copy as XLSX or CSV") from None
    except _DAMAGE as error:
        raise locked() if "is encrypted" in str(error) else damaged("workbook") from None
    read = document(sheets, "")
    warnings = (warning for sign, warning in _UNREAD.items() if re.search(sign, body.data, re.S))
    return replace(read, warnings=(*read.warnings, *warnings))


class _Reader:
    def __init__(self, book: xlrd.Book, limit: SizeLimit) -> None:
        self._book, self._limit = book, limit
        codes = BUILT_IN | {key: each.format_str for key, each in book.format_map.items() if each.format_str}
        format_of = cache(lambda key: CellFormat(codes.get(key, ""), bool(book.datemode)))
        self._formats = {style.xf_index: format_of(style.format_key) for style in book.xf_list}
        self._general = format_of(None)

    def sheet(self, number: int) -> Sheet:
        """xlrd counts rows and columns from 0, and its ranges stop short of their ends."""
        source = self._book.sheet_by_index(number)
        sheet = Sheet(source.name, self._limit, is_hidden=bool(source.visibility))
        if not sheet.is_hidden:
            sheet.hidden_rows = {row + 1 for row, about in source.rowinfo_map.items() if about.hidden}
            sheet.hidden_columns = {at + 1 for at, about in source.colinfo_map.items() if about.hidden}
            for row in range(source.nrows):
                sheet.add_row(row + 1, self._cells(source, row))
            for top, bottom, left, right in source.merged_cells:
                sheet.merges[top + 1, left + 1] = bottom, right
            for link in source.hyperlink_list:
                if link.type == "url":
                    sheet.add_link(link.frowx + 1, link.fcolx + 1, link.url_or_path, link.textmark)
            notes = sorted(source.cell_note_map.items())
            sheet.comments = [(row + 1, column + 1, note.text) for (row, column), note in notes]
        self._book.unload_sheet(number)
        return sheet

    def _cells(self, source: xlrd.sheet.Sheet, row: int) -> dict[int, Cell]:
        cells = {}
        for at, (kind, value) in enumerate(zip(source.row_types(row), source.row_values(row), strict=True)):
            if value == "":
                continue
            form = self._formats.get(source.cell_xf_index(row, at), self._general)
            if kind == xlrd.XL_CELL_BOOLEAN:
                shown = form.truth(bool(value))
            elif kind == xlrd.XL_CELL_ERROR:
                shown = form.text(xlrd.error_text_from_code.get(value, "#ERROR!"))
            else:  # A number in a format that xlrd does not know has the kind of a text.
                shown = form.text(value) if isinstance(value, str) else form.number(value)
            if shown.words:
                cells[at + 1] = shown
        return cells
