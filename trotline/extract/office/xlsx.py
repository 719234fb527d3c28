"""An Excel workbook, whose sheets are read a row at a time.

openpyxl's `load_workbook` would not do: it gives a formula or its result but not both, has no hidden rows or
merged cells when it streams, and gives up on Strict files and on any unknown attribute of a font or a view.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, fromstring

from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS

from trotline.document.blocks import Block, Cell, paragraph
from trotline.extract.document import Body, Document, Options
from trotline.extract.office.number_formats import BUILT_IN
from trotline.extract.office.package import UNPACKING_ERRORS, damaged
from trotline.extract.office.workbook import CellFormat, Sheet, SizeLimit, cell, document, drawing
from trotline.extract.office.xlsx_cells import CellReader, text_of
from trotline.extract.office.xml_stream import elements_at

_ROW, _COLUMN, _MERGE, _LINK, _STRING = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "col", "mergeCell", "hyperlink", "si")
)
_STRICT = {
    b"http://purl.oclc.org/ooxml/spreadsheetml/main": SHEET_MAIN_NS.encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": REL_NS.encode(),
}
_ID = f"{{{REL_NS}}}id"
_TRUE = ("1", "true")
_LAST_COLUMN = 16_384
_CHUNK_BYTES = 4096
"""The elements of a larger chunk live long enough to set off the garbage collector."""


def read_xlsx(body: Body, options: Options) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(body.data)) as archive:
            return _Workbook(archive).read()
    except (*UNPACKING_ERRORS, SyntaxError, OverflowError, LookupError, TypeError):
        raise damaged("workbook") from None


def _corners(element: Element) -> tuple[int, int, int, int]:
    """Top, left, bottom and right."""
    left, top, right, bottom = range_boundaries(element.get("ref") or "A1")
    return top or 1, left or 1, bottom or 1, right or 1


class _Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._limit = SizeLimit(sum(part.file_size for part in archive.infolist()))
        self._path = next(iter(self._related("", "officeDocument")), "xl/workbook.xml")
        self._root = self._tree(self._path)
        self._is_1904 = any(each.get("date1904") in _TRUE for each in self._root.findall("{*}workbookPr"))
        self._strings = list(self._shared_strings())
        format_of = cache(lambda code: CellFormat(code, self._is_1904))
        self._formats = {str(style): format_of(code) for style, code in enumerate(self._format_codes())}

    def read(self) -> Document:
        paths = self._targets(self._path)
        sheets = []
        for tab in self._root.findall("{*}sheets/{*}sheet"):
            sheet = Sheet(
                unescape(tab.get("name", "")), self._limit, tab.get("state", "visible") != "visible"
            )
            sheets.append(sheet)
            if not sheet.is_hidden and tab.get(_ID):
                self._read_sheet(sheet, paths[tab.get(_ID)])
        titles = [self._tree(path).findtext("{*}title") for path in self._related("", "core-properties")]
        return document(sheets, next(filter(None, titles), ""))

    def _chunks(self, path: str) -> Iterator[bytes]:
        with self._archive.open(self._names[path.lower()]) as part:
            chunk = part.read(_CHUNK_BYTES)
            for strict, usual in _STRICT.items():
                chunk = chunk.replace(strict, usual, 1)
            while chunk:
                yield chunk
                # Expat goes over an unfinished tag again for each chunk, so the chunks of a huge one grow.
                chunk = part.read(_CHUNK_BYTES if b"<" in chunk else 2 * len(chunk))

    def _tree(self, path: str) -> Element:
        return fromstring(b"".join(self._chunks(path)))

    def _targets(self, path: str, kind: str = "") -> dict[str | None, str]:
        """Gives the paths and addresses that a part refers to, by their ids."""
        folder, name = posixpath.split(path)
        listing, targets = posixpath.join(folder, "_rels", f"{name}.rels"), {}
        for each in self._tree(listing) if listing.lower() in self._names else ():
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, target.replace("\\", "/"))).lstrip("/")
            if not kind or each.get("Type", "").endswith(f"/{kind}"):
                targets[each.get("Id")] = target
        return targets

    def _related(self, path: str, kind: str) -> list[str]:
        """Parts of this archive only."""
        targets = self._targets(path, kind).values()
        return [target for target in dict.fromkeys(targets) if target.lower() in self._names]

    def _shared_strings(self) -> Iterator[Cell]:
        for path in self._related(self._path, "sharedStrings"):
            yield from (
                cell(text_of(each)) for each in elements_at(1, self._chunks(path)) if each.tag == _STRING
            )

    def _format_codes(self) -> Iterator[str]:
        for styles in map(self._tree, self._related(self._path, "styles")):
            own = styles.findall("{*}numFmts/{*}numFmt")
            codes = BUILT_IN | {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in own}
            for style in styles.findall("{*}cellXfs/{*}xf"):
                yield codes.get(int(style.get("numFmtId", 0)), "")

    def _read_sheet(self, sheet: Sheet, path: str) -> None:
        reader, row = CellReader(sheet, self._strings, self._formats, self._is_1904), 0
        targets = self._targets(path)
        for element in elements_at(2, self._chunks(path)):
            if (tag := element.tag) == _ROW:
                row = int(float(element.get("r") or row + 1))
                if element.get("hidden") in _TRUE:
                    sheet.hidden_rows.add(row)
                sheet.add_row(row, reader.cells(element, row))
            elif tag == _COLUMN and element.get("hidden") in _TRUE:
                first, last = int(element.get("min", 1)), int(element.get("max", 0))
                sheet.hidden_columns.update(range(max(first, 1), min(last, _LAST_COLUMN) + 1))
            elif tag == _MERGE:
                top, left, bottom, right = _corners(element)
                sheet.merges[top, left] = bottom, right
            elif tag == _LINK and (target := targets.get(element.get(_ID))):
                sheet.add_link(*_corners(element)[:2], target, element.get("location"))
        self._read_comments(sheet, path)
        for part in self._related(path, "drawing"):
            sheet.drawings += self._drawings(part)

    def _read_comments(self, sheet: Sheet, path: str) -> None:
        """A thread is stored twice, the second time as a note inside a message for older programs."""
        for part in self._related(path, "threadedComment"):
            for each in self._tree(part):
                if text := each.findtext("{*}text"):
                    sheet.comments.append((*_corners(each)[:2], text))
        threads = {comment[:2] for comment in sheet.comments}
        for part in self._related(path, "comments"):
            for each in self._tree(part).findall("{*}commentList/{*}comment"):
                if (place := _corners(each)[:2]) not in threads:
                    sheet.comments += [(*place, text_of(text)) for text in each.findall("{*}text")]

    def _drawings(self, path: str) -> Iterator[Block]:
        charts = self._targets(path)
        for anchor in self._tree(path):
            for shape in anchor.iter():
                kind = shape.tag.rpartition("}")[2]
                if kind not in ("pic", "graphicFrame", "sp"):
                    continue
                about = shape.find("*/{*}cNvPr")
                if about is None or about.get("hidden") in _TRUE:
                    continue
                description = about.get("descr", "")
                if kind == "pic":
                    yield drawing("Image", description)
                elif kind == "sp":
                    yield from (paragraph(line.words) for line in map(cell, _lines(shape)) if line.words)
                elif (chart := shape.find(".//{*}chart")) is not None:
                    part = charts.get(chart.get(_ID), "")
                    titles = (
                        self._tree(part).findall("{*}chart/{*}title") if part.lower() in self._names else []
                    )
                    yield drawing("Chart", " ".join(_lines(titles[0])) if titles else description)
                else:
                    yield drawing("Drawing", description)


def _lines(shape: Element) -> list[str]:
    return ["".join(t.text or "" for t in line.findall(".//{*}t")) for line in shape.findall(".//{*}p")]
