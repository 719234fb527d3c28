"""Compound files, the container of Office's binary formats and of Outlook's messages."""

import codecs
import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

import olefile

from trotline.extract.document import Metadata
from trotline.extract.html.characters import one_line
from trotline.extract.office.package import damaged, locked, too_old
from trotline.failures import TooLarge, UnsupportedType

_BY_STREAM = {
    "worddocument": "doc",
    "workbook": "xls",
    "book": "xls",
    "powerpoint document": "ppt",
    "__properties_version1.0": "msg",
}
_CODECS = {
    1200: "utf-16-le", 10000: "mac-roman", 10007: "mac-cyrillic", 10029: "mac-latin2", 20127: "cp1252",
    20866: "koi8-r", 21866: "koi8-u", 28591: "cp1252", 50220: "iso-2022-jp", 50221: "iso-2022-jp-ext",
    50222: "iso-2022-jp-ext", 51932: "euc-jp", 51949: "cp949", 54936: "gb18030", 65000: "utf-7",
}  # fmt: skip
_MOST_STREAMS = 20_000
_CODE_PAGE, _TITLE, _AUTHOR = 1, 2, 4


@lru_cache
def codec_of(code_page: int) -> str | None:
    """Python's name for one of Windows' code pages."""
    is_iso = 28591 < code_page < 28606
    name = _CODECS.get(code_page, f"iso8859-{code_page - 28590}" if is_iso else f"cp{code_page}")
    try:
        return codecs.lookup(name).name
    except LookupError:
        return None


@contextmanager
def reading_records() -> Iterator[None]:
    """A false offset or count in a binary file shows as one of these errors, in olefile as in our code."""
    try:
        yield
    except (OSError, struct.error, LookupError, ValueError, OverflowError, RecursionError):
        raise damaged() from None


class CompoundFile:
    @reading_records()
    def __init__(self, data: bytes) -> None:
        # olefile sizes its tables by the header, unchecked.
        if (
            data[30:32] not in (b"\x09\0", b"\x0c\0")
            or struct.unpack_from("<I", data, 44)[0] > len(data) >> 9
        ):
            raise damaged()
        # olefile's time grows with the square of their number, and only a message has so many.
        if data.count("__substg1.0_".encode("utf-16-le")) > _MOST_STREAMS:
            raise TooLarge(f"the file has more than {_MOST_STREAMS:,} parts", "Find a smaller version of it")
        self._file = olefile.OleFileIO(io.BytesIO(data))
        self._size = len(data)
        self._allowance = 4 * len(data)
        """Streams that share their sectors would unpack to any size."""
        self.paths = {"/".join(path).lower(): path for path in self._file.listdir()}
        """The streams, by their paths in lower case."""

    def kind(self) -> str:
        if "encryptedpackage" in self.paths or any("drmcontent" in path for path in self.paths):
            raise locked()
        if "pp40" in self.paths or ("powerpoint document" in self.paths and "header" in self.paths):
            raise too_old("PowerPoint 95", "PPTX")
        if kind := next((kind for name, kind in _BY_STREAM.items() if name in self.paths), None):
            return kind
        raise UnsupportedType(
            "the content is a compound file, but not one of Word, Excel, PowerPoint or Outlook",
            "Try a copy as PDF",
        )

    @reading_records()
    def size(self, path: str) -> int:
        size: int = self._file.get_size(self.paths[path])
        if size > self._size:
            raise damaged()
        return size

    @reading_records()
    def read(self, path: str) -> bytes:
        """A missing stream is empty."""
        if path not in self.paths:
            return b""
        size = self.size(path)
        self._allowance -= size
        data: bytes = self._file.openstream(self.paths[path]).read() if self._allowance >= 0 else b""
        if len(data) < size:
            raise damaged()
        return data

    def metadata(self) -> Metadata:
        values = {}
        with suppress(UnsupportedType), reading_records():
            self.size("\x05summaryinformation")
            values = self._file.getproperties("\x05SummaryInformation")
        code_page = values.get(_CODE_PAGE)
        codec = codec_of(code_page & 0xFFFF) if isinstance(code_page, int) else None

        def text(value: object) -> str:
            value = value.decode(codec or "cp1252", "replace") if isinstance(value, bytes) else value
            return one_line(value)[:500] if isinstance(value, str) else ""

        return Metadata(title=text(values.get(_TITLE)), author=text(values.get(_AUTHOR)))
