"""Tells which kind of document an archive is, and refuses one that cannot or should not be unpacked."""

import io
import re
import sys
import zipfile
import zlib
from contextlib import suppress
from copy import copy

from trotline.failures import TooLarge, UnsupportedType

_BY_MEDIA_TYPE = {
    b"application/epub+zip": "epub",
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.spreadsheet": "ods",
    b"application/vnd.oasis.opendocument.presentation": "odp",
}
_BY_MAIN_PART = {
    "docx": rb"(?:wordprocessingml\.(?:document|template)|ms-word\.\w+\.macroEnabled\w*)\.main",
    "xlsx": rb"(?:spreadsheetml\.(?:sheet|template)|ms-excel\.\w+\.macroEnabled)\.main",
    "pptx": rb"(?:presentationml\.\w+|ms-powerpoint\.\w+\.macroEnabled)\.main",
}
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_MOST_FILES = 50_000
_LONGEST_DECLARATION = 8 << 20
UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, KeyError, ValueError)


def damaged(what: str = "document") -> UnsupportedType:
    return UnsupportedType(f"the {what} is damaged or incomplete", "Try another copy")


def locked() -> UnsupportedType:
    return UnsupportedType("the document is locked with a password", "Try a copy that has none")


def too_old(program: str, successor: str) -> UnsupportedType:
    return UnsupportedType(
        f"the file is from {program} or earlier, whose format cannot be read",
        f"Try a copy saved as {successor} or PDF",
    )


def past_unpacking_limit(what: str, limit: int) -> TooLarge:
    return TooLarge(
        f"{what} unpacks to more than the limit of {limit / (1 << 20):.4g} MiB",
        "Find a smaller version of it, or raise max_unpacked_bytes",
    )


def kind_of_archive(data: bytes, max_unpacked_bytes: int) -> str:
    """The name of its format. Once a document has passed, any part is safe to unpack whole."""
    # Counting the directory's entries is far quicker than opening it.
    if data.count(b"PK\x01\x02") > _MOST_FILES:
        raise TooLarge(f"the archive holds more than {_MOST_FILES:,} files", "Find a smaller version of it")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
            # Documents have no encrypted parts, and use no other method. This archive can still be listed.
            if any(part.flag_bits & 1 or part.compress_type not in _METHODS for part in parts):
                return "zip"
            if (kind := _declared_kind(archive)) and _unpacks_past(archive, max_unpacked_bytes):
                raise past_unpacking_limit("the archive", max_unpacked_bytes)
    except UNPACKING_ERRORS:
        raise damaged("document or archive") from None
    return kind or "zip"


def _unpacks_past(archive: zipfile.ZipFile, limit: int) -> bool:
    """The stated sizes may be false, and `ZipFile.read` unpacks a gigabyte before it looks at them."""
    if sum(part.file_size for part in archive.infolist()) > limit:
        return True
    for part in map(copy, archive.infolist()):
        part.file_size = sys.maxsize
        # A damaged part is for the format's reader to name.
        with suppress(*UNPACKING_ERRORS), archive.open(part) as stream:
            while chunk := stream.read(1 << 16):
                if (limit := limit - len(chunk)) < 0:
                    return True
    return False


def _declared_kind(archive: zipfile.ZipFile) -> str | None:
    names = set(archive.namelist())

    def start_of(name: str) -> bytes:
        with archive.open(name) as stream:
            return stream.read(_LONGEST_DECLARATION)

    if "[Content_Types].xml" in names:
        types = start_of("[Content_Types].xml")
        return next((kind for kind, pattern in _BY_MAIN_PART.items() if re.search(pattern, types)), None)
    if "mimetype" in names:
        kind = _BY_MEDIA_TYPE.get(start_of("mimetype").strip().removesuffix(b"-template"))
        if (
            kind
            and "META-INF/manifest.xml" in names
            and b"encryption-data" in start_of("META-INF/manifest.xml")
        ):
            raise locked()
        return kind
    return "epub" if "META-INF/container.xml" in names else None
