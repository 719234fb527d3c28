"""An OpenDocument spreadsheet, which stores each cell's text as it is displayed."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse

from trotline.document.blocks import Block, Cell, paragraph
from trotline.extract.document import Body, Document, Options
from trotline.extract.office.package import UNPACKING_ERRORS, damaged
from trotline.extract.office.workbook import Sheet, SizeLimit, cell, document, drawing, linked

_OFFICE, _TABLE, _TEXT, _STYLE, _DRAW = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "drawing")
)
_SHEET, _ROW, _COLUMN, _CELL = (f"{_TABLE}table{name}" for name in ("", "-row", "-column", "-cell"))
_COLUMNS_REPEATED, _ROWS_REPEATED, _COLUMNS_SPANNED, _ROWS_SPANNED = (
    f"{_TABLE}number-{axis}-{how}" for how in ("repeated", "spanned") for axis in ("columns", "rows")
)
_PARAGRAPH, _FORMULA = f"{_TEXT}p", f"{_TABLE}formula"
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("string-", "date-", "time-", "boolean-", "")]
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": " ", f"{_TEXT}line-break": "\n"}
_HREF = "{http://www.w3.org/1999/xlink}href"
_LAST_COLUMN = 16_384
_FILLER = 1000
"""A cell repeated this often only fills its row, and is given once. So is a row that fills the sheet."""
_LAST_ROW = 1 << 20


def read_ods(body: Body, options: Options) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(body.data)) as archive, archive.open("content.xml") as content:
            sheets = _Reader(SizeLimit(archive.getinfo("content.xml").file_size)).read(content)
            meta = archive.read("meta.xml") if "meta.xml" in archive.namelist() else b""
        return document(sheets, fromstring(meta or b"<none/>").findtext(".//{*}title") or "")
    except (*UNPACKING_ERRORS, ParseError, LookupError, RecursionError):
        raise damaged("workbook") from None


def _count(element: Element, attribute: str) -> int:
    return max(int(count), 1) if (count := element.get(attribute)) else 1


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


def _words(element: Element) -> str:
    if not len(element):
        return element.text or ""
    inner = ((_SPACES.get(child.tag) or _words(child)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)


def _text(holder: Element) -> str:
    return "\n".join(map(_words, holder.findall(_PARAGRAPH)))


def _value(element: Element) -> float | bool | str | None:
    if number := element.get(f"{_OFFICE}value"):
        with suppress(ValueError):
            return float(number)
    truth = element.get(f"{_OFFICE}boolean-value")
    return truth == "true" if truth else element.get(f"{_OFFICE}date-value")


def _drawings(holder: Element) -> Iterator[Block]:
    for shape in holder:
        if shape.tag in (f"{_DRAW}g", f"{_DRAW}a"):
            yield from _drawings(shape)
        elif shape.tag.startswith(_DRAW):
            description = shape.findtext("{*}title") or shape.findtext("{*}desc") or ""
            if shape.find(f"{_DRAW}object") is not None:
                yield drawing("Chart", description)
            elif shape.find(f"{_DRAW}image") is not None:
                yield drawing("Image", description)
            elif text := cell("\n".join(map(_words, shape.iter(_PARAGRAPH)))).words:
                yield paragraph(text)


class _Reader:
    def __init__(self, limit: SizeLimit) -> None:
        self._limit = limit
        self._hidden_styles: set[str | None] = set()
        self._row = self._column = 1

    def read(self, content: IO[bytes]) -> list[Sheet]:
        sheets: list[Sheet] = []
        depth = 0
        for event, element in iterparse(content, ("start", "end")):
            tag = element.tag
            if tag == _SHEET:
                depth += 1 if event == "start" else -1
                if event == "start" and depth == 1:
                    is_hidden = element.get(f"{_TABLE}style-name") in self._hidden_styles
                    sheets.append(Sheet(element.get(f"{_TABLE}name", ""), self._limit, is_hidden))
                    self._row = self._column = 1
            elif event == "start" or depth > 1:
                continue
            elif tag == _ROW:
                if not sheets[-1].is_hidden:
                    self._read_row(sheets[-1], element)
                element.clear()
            elif tag == _COLUMN:
                first, self._column = self._column, self._column + _count(element, _COLUMNS_REPEATED)
                if _is_hidden(element):
                    sheets[-1].hidden_columns.update(range(first, min(self._column, _LAST_COLUMN + 1)))
            elif tag == f"{_TABLE}shapes":
                sheets[-1].drawings += _drawings(element)
            elif tag == f"{_STYLE}style" and any(each.get(f"{_TABLE}display") == "false" for each in element):
                self._hidden_styles.add(element.get(f"{_STYLE}name"))
        return sheets

    def _read_row(self, sheet: Sheet, element: Element) -> None:
        first, count = self._row, _count(element, _ROWS_REPEATED)
        self._row += count
        if _is_hidden(element):
            sheet.hidden_rows.update(range(first, first + min(count, _FILLER)))
        fills_sheet = self._row > _LAST_ROW
        sheet.add_row(first, self._cells(sheet, element, first), 1 if fills_sheet else count)

    def _cells(self, sheet: Sheet, row_element: Element, row: int) -> dict[int, Cell]:
        cells: dict[int, Cell] = {}
        end = 1
        for element in row_element:
            column, end = end, end + _count(element, _COLUMNS_REPEATED)
            if element.tag != _CELL or not (shown := self._shown(sheet, element, row, column)).words:
                continue
            for at in range(column, end if end - column < _FILLER else column + 1):
                if at <= _LAST_COLUMN:
                    cells[at] = shown
            if _ROWS_SPANNED in element.attrib or _COLUMNS_SPANNED in element.attrib:
                last = (
                    row + _count(element, _ROWS_SPANNED) - 1,
                    column + _count(element, _COLUMNS_SPANNED) - 1,
                )
                sheet.merges[row, column] = last
        return cells

    def _shown(self, sheet: Sheet, element: Element, row: int, column: int) -> Cell:
        if len(element) == 1 and (only := element[0]).tag == _PARAGRAPH and not len(only):
            return cell(only.text or "", _value(element))
        for note in element.findall(f"{_OFFICE}annotation"):
            sheet.comments.append((row, column, _text(note)))
        if sheet.shows(row, column):
            sheet.drawings += _drawings(element)
        if paragraphs := element.findall(_PARAGRAPH):
            shown = cell(_text(element), _value(element))
            for link in (link for each in paragraphs for link in each.iter(f"{_TEXT}a")):
                if label := cell(_words(link)).words:
                    shown = linked(shown, link.get(_HREF, ""), label)
            return shown
        if stored := [element.attrib[name] for name in _VALUES if name in element.attrib]:
            return cell(stored[0], _value(element))
        if formula := element.get(_FORMULA):
            sheet.lacks_results = True
            return cell(formula.removeprefix("of:"))
        return Cell()
