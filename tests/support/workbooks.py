"""Workbooks made from their XML, for what openpyxl cannot write, or not quickly."""

import io
import zipfile
from collections.abc import Mapping, Sequence

import openpyxl

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_STRINGS_RELATION = (
    '<Relationship Id="strings" Target="sharedStrings.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"/>'
)
_STRINGS_TYPE = (
    '<Override PartName="/xl/sharedStrings.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>'
)


def zipped(parts: Mapping[str, str]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def parts_of(made: openpyxl.Workbook) -> dict[str, str]:
    made.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def xlsx_parts(sheet: str, strings: str = "", formats: Sequence[str] = ()) -> dict[str, str]:
    """The XML goes inside the only sheet and the shared strings. Styles from 0 on have the formats."""
    made = openpyxl.Workbook()
    for column, code in enumerate(formats, 1):
        made.active.cell(1, column, 0).number_format = code
    parts = parts_of(made)
    if "xl/sharedStrings.xml" not in parts:
        for name, entry in (
            ("xl/_rels/workbook.xml.rels", _STRINGS_RELATION),
            ("[Content_Types].xml", _STRINGS_TYPE),
        ):
            parts[name] = parts[name].replace("</", f"{entry}</")
    return parts | {
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{_MAIN}">{sheet}</worksheet>',
        "xl/sharedStrings.xml": f'<sst xmlns="{_MAIN}">{strings}</sst>',
    }
