"""Makes the database of a document or of some JSON."""

import csv
import re
from collections.abc import Collection, Sequence
from typing import Any

from trotline.data.columns import Habits
from trotline.data.database import Database, build, wanted_numbers
from trotline.data.document_sheets import sheet_of, tables_among
from trotline.data.json_sheets import sheets_in
from trotline.document.blocks import Code, Lines, Table
from trotline.document.leaves import Leaf, leaves_of
from trotline.extract.delimited import read_delimited
from trotline.extract.document import Body, Document, Options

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
    for number in wanted_numbers(len(found), extras):
        sheets[number] = sheet_of(found[number - 1], is_followed=document.is_followed)
        sheets[number].alias = found[number - 1].heading if form in _WORKBOOKS else ""
    return build(sheets, len(found), _habits(document.metadata.language), extras)


def json_database(
    values: Sequence[Any], path: str, extras: Collection[str], *, are_rows: bool = False
) -> Database:
    """The values are the pages of one listing, or what a path selected. Selected arrays make one table."""
    is_one_array = are_rows and not all(isinstance(value, list) for value in values)
    found = sheets_in([values] if is_one_array else values, path)
    return build({n: found[n - 1] for n in wanted_numbers(len(found), extras)}, len(found), Habits(), extras)


def _delimited(leaves: list[Leaf], *, is_one_column: bool) -> list[Leaf]:
    """Servers often give CSV as plain text, and a file of one column has no delimiter to know it by."""
    text = "\n\n".join(leaf.text.words for leaf in leaves if isinstance(leaf.block, Code | Lines))
    if not is_one_column:
        return leaves_of(read_delimited(Body(b"", "", "csv", text), Options()).blocks)
    header, *rows = [
        (" ".join(row).strip(),) for row in csv.reader(text.split("\n"), delimiter="\t") if row
    ] or [("",)]
    return [Leaf(Table(header, tuple(rows)))]


def _habits(language: str) -> Habits:
    language = language.lower().replace("_", "-")
    return Habits(
        "," if _DECIMAL_COMMAS.match(language) else None, None if language in _MONTH_FIRST else True
    )
