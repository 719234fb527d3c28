"""Makes the database of a document or of some JSON."""

import csv
import re
from collections.abc import Collection, Sequence
from typing import Any

from trotline.data import json_sheets
from trotline.data.columns import Habits
from trotline.data.database import Database, build, wanted_numbers
from trotline.data.document_sheets import sheet_of, tables_among
from trotline.data.selection import Selection
from trotline.document.blocks import Code, Lines, PageBreak, Table
from trotline.document.leaves import Leaf, leaves_of
from trotline.document.tables import NUMBER
from trotline.extract.delimited import read_delimited
from trotline.extract.document import Body, Document, Options
from trotline.paging.text import brief

_WORKBOOKS = ("xlsx", "xls", "ods")
_DECIMAL_COMMAS = re.compile(
    r"(?!(?:de|it)-ch|es-(?:mx|us|419))(?:af|az|be|bg|bs|ca|cs|da|de|el|es|et|eu|fi|fr|gl|hr|hu|id|is|it|ka"
    r"|kk|lt|lv|mk|nb|nl|nn|no|pl|pt|ro|ru|sk|sl|sq|sr|sv|tr|uk|vi)\b"
)
_MONTH_FIRST = ("", "en", "en-us", "en-ca", "en-ph")


def document_database(document: Document, form: str, extras: Collection[str] = ()) -> Database:
    leaves = leaves_of(document.blocks)
    if form in ("text", "csv") and not any(isinstance(leaf.block, Table) for leaf in leaves):
        leaves = _delimited(leaves, is_one_column=form == "csv" and not document.warnings)
    found, sheets = tables_among(leaves, is_followed=document.is_followed), {}
    pages = sum(isinstance(leaf.block, PageBreak) for leaf in leaves) * document.is_followed
    for number in wanted_numbers(len(found), extras):
        sheets[number] = sheet_of(found[number - 1], pages)
        sheets[number].alias = found[number - 1].heading if form in _WORKBOOKS else ""
    return build(sheets, len(found), _habits(document.metadata.language), extras)


def json_database(roots: Sequence[Any], selection: Selection | None, extras: Collection[str]) -> Database:
    """The roots are the pages of one listing. A selection may choose the rows among them."""
    whole = json_sheets.tables_in(roots)
    most = max((table.row_count for table in whole), default=0)
    more = json_sheets.sign_of_more(roots[-1], most)
    found, sheets = json_sheets.tables_in(selection.as_rows, selection.path) if selection else whole, {}
    for number in wanted_numbers(len(found), extras):
        table = found[number - 1]
        sheet = sheets[number] = json_sheets.sheet_of(table, len(roots) * (not selection))
        sheet.notes += selection.notes + more if selection else more * (table.row_count == most)
        if found[1:]:
            sheet.notes.append(f"{{table}} is {brief(sheet.title, 60)}, one of {len(found)} tables.")
    return build(sheets, len(found), Habits(), extras)


def _delimited(leaves: list[Leaf], *, is_one_column: bool) -> list[Leaf]:
    """Servers often give CSV as plain text, and a file of one column has no delimiter to know it by."""
    text = "\n\n".join(leaf.text.words for leaf in leaves if isinstance(leaf.block, Code | Lines))
    if not is_one_column:
        return leaves_of(read_delimited(Body(b"", "", "csv", text), Options()).blocks)
    header, *rows = [
        (" ".join(row).strip(),) for row in csv.reader(text.split("\n"), delimiter="\t") if row
    ] or [("",)]
    is_figure = NUMBER.fullmatch(header[0])
    return [Leaf(Table(("",), (header, *rows)) if is_figure else Table(header, tuple(rows)))]


def _habits(language: str) -> Habits:
    language = language.lower().replace("_", "-")
    return Habits(
        "," if _DECIMAL_COMMAS.match(language) else None, None if language in _MONTH_FIRST else True
    )
