"""The cells of an Excel sheet, from the XML of its rows."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from string import digits
from xml.etree.ElementTree import Element

from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils.cell import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601, to_excel
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHEET_MAIN_NS

from trotline.document.blocks import Cell
from trotline.extract.office.workbook import CellFormat, Sheet, cell, linked

_CELL, _VALUE, _FORMULA, _INLINE, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("c", "v", "f", "is", "t", "r")
)
_HYPERLINK = re.compile(r'HYPERLINK\("([^"]+)"\s*[,)]', re.I)
_EMPTY = Cell()
_column_of = cache(column_index_from_string)


def text_of(string: Element) -> str:
    """Phonetic guides are left out."""
    text = string.findtext(_TEXT) or ""
    if len(string) > 1 or not text:
        text += "".join(run.findtext(_TEXT) or "" for run in string.findall(_RUN))
    return str(unescape(text)) if "_x" in text else text


class CellReader:
    def __init__(
        self, sheet: Sheet, strings: Sequence[Cell], formats: Mapping[str, CellFormat], is_1904: bool
    ) -> None:
        """The formats are known by their styles' numbers."""
        self._sheet, self._strings, self._formats = sheet, strings, formats
        self._general = CellFormat("", is_1904)
        self._epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH
        self._shared_formulas: dict[str | None, Translator] = {}

    def cells(self, elements: Element, row: int) -> dict[int, Cell]:
        """Gives those that show something, by their columns. Most of a workbook's time goes here."""
        cells, column, format_of, general = {}, 0, self._formats.get, self._general
        for element in elements.findall(_CELL):
            attributes = element.attrib
            column = _column_of(attributes["r"].rstrip(digits)) if "r" in attributes else column + 1
            if not (parts := len(element)):
                continue
            kind, form = attributes.get("t", "n"), format_of(attributes.get("s", "0"), general)
            is_bare = parts == 1 and (only := element[0]).tag == _VALUE
            if not (value := only.text if is_bare else element.findtext(_VALUE)):
                inline = element.find(_INLINE)
                shown = _EMPTY if inline is None else form.text(text_of(inline))
            elif kind == "n":
                shown = form.number(value)
            elif kind == "s":
                shown = self._strings[int(value)]
                shown = form.text(shown.words) if form.changes_text else shown
            else:
                shown = self._rarer(kind, value, form)
            if not is_bare and (formula := element.find(_FORMULA)) is not None:
                if not (value or shown.words or (kind == "str" and element.find(_VALUE) is not None)):
                    shown = cell(self._written(formula, f"{get_column_letter(column)}{row}"))
                    self._sheet.lacks_results |= self._sheet.shows(row, column)
                elif link := _HYPERLINK.match(formula.text or ""):
                    shown = linked(shown, link[1])
            if shown.words:
                cells[column] = shown
        return cells

    def _rarer(self, kind: str, value: str, form: CellFormat) -> Cell:
        if kind == "b":
            return form.truth(value.strip().lower() in ("1", "true"))
        if kind == "d":
            return form.number(to_excel(from_ISO8601(value), self._epoch))
        return form.text(unescape(value) if "_x" in value else value)

    def _written(self, formula: Element, address: str) -> str:
        """Only the first of the cells that share a formula has its text."""
        written, group = f"={formula.text or ''}", formula.get("si")
        try:
            if formula.get("t") == "shared" and formula.text:
                self._shared_formulas[group] = Translator(written, address)
            elif formula.get("t") == "shared" and group in self._shared_formulas:
                return str(self._shared_formulas[group].translate_formula(address))
        except (TokenizerError, TranslatorError):
            pass
        return written
