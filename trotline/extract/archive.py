"""ZIP archives. One is listed from its directory alone, and a file is unpacked only when it is read."""

import bz2
import io
import lzma
import re
import sys
import zipfile
import zlib
from copy import copy
from functools import partial

from w3lib.encoding import html_to_unicode

from trotline.document.blocks import paragraph
from trotline.extract.document import Body, Document, Options
from trotline.extract.listing import File, by_name, links_to, listing
from trotline.extract.office.package import UNPACKING_ERRORS, damaged
from trotline.failures import UnsupportedType

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ENCRYPTED, _UTF8 = 0x1, 0x800
_ZSTANDARD, _XZ = 93, 95
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, _ZSTANDARD, _XZ)
_METHOD_NAMES = {1: "Shrink", 6: "Implode", 9: "Deflate64", 98: "PPMd"}
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.DS_Store$)")
_UNICODE_PATH = re.compile(rb"up(..)\x01", re.S)
_DOS_ENCODINGS = ("cp866", "cp932", "cp949", "gbk", "gb18030", "big5hkscs", "cp874", "cp1251")
_WORD_IN_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xff]{3}|(?:[\x80-\xff].){3}")


def read_zip(body: Body, options: Options) -> Document:
    files = files_in(body.data)
    if not files:
        return Document(blocks=(paragraph("This ZIP archive holds no files."),), holds_files=True)
    count = f"{len(files):,} file{'s' * (len(files) > 1)}"
    summary = paragraph(f"This ZIP archive holds {count}. To read one, pass its link as the URL.")
    is_document = "[Content_Types].xml" in files or "mimetype" in files
    warning = "This seems to be a document of a kind that cannot be read, so its parts are listed instead."
    return Document(
        blocks=(summary, listing("File", files, body.url)),
        links=links_to(files, body.url) if options.details else (),
        warnings=(warning,) * is_document,
        holds_files=True,
    )


def files_in(data: bytes) -> dict[str, File]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except UNPACKING_ERRORS:
        raise damaged("archive") from None
    parts = archive.infolist()
    encoding = _legacy_encoding(parts)
    named = ((_name(part, encoding).replace("\\", "/"), part) for part in parts)
    return by_name(
        File(name, part.file_size, partial(_unpacked, archive, part), note=_obstacle(part))
        for name, part in named
        if not name.endswith("/") and not _CLUTTER.search(name)
    )


def _stored_name(part: zipfile.ZipInfo) -> bytes:
    return part.orig_filename.encode("utf-8" if part.flag_bits & _UTF8 else "cp437")


def _legacy_encoding(parts: list[zipfile.ZipInfo]) -> str:
    """Names are in the DOS code page of the machine that packed them, which the archive does not record."""
    names = (_stored_name(part) for part in parts if not part.flag_bits & _UTF8)
    sample = b"\n".join(name for name in names if not name.isascii())[:10_000]
    guess: str = html_to_unicode("text/plain", sample)[0]
    # The guess is among the web's encodings, which lack the western code page of DOS.
    return guess if guess in _DOS_ENCODINGS and _WORD_IN_ANOTHER_SCRIPT.search(sample) else "cp850"


def _name(part: zipfile.ZipInfo, encoding: str) -> str:
    stored = _stored_name(part)
    # Info-ZIP adds the name in UTF-8, after a checksum of the stored one.
    field = _UNICODE_PATH.search(part.extra)
    if field and part.extra.startswith(zlib.crc32(stored).to_bytes(4, "little"), field.end()):
        stored = part.extra[field.end() + 4 : field.end() - 1 + int.from_bytes(field[1], "little")]
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored.decode(encoding, "replace")


def _obstacle(part: zipfile.ZipInfo) -> str:
    if part.flag_bits & _ENCRYPTED:
        return "locked with a password"
    if part.compress_type not in _METHODS:
        method = _METHOD_NAMES.get(part.compress_type, f"method {part.compress_type}")
        return f"packed with {method}, which cannot be unpacked"
    return ""


def _unpacked(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """zipfile bounds the output of Deflate alone, so it only fetches the packed bytes here."""
    if obstacle := _obstacle(part):
        raise UnsupportedType(f"the file is {obstacle}", "Try another copy of it")
    stored = copy(part)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, part.compress_size
    del stored.CRC
    try:
        # One byte more shows a stated size to be false.
        data = _decompressed(archive.read(stored), part.compress_type, part.file_size + 1)
    except (*UNPACKING_ERRORS, OSError, OverflowError, lzma.LZMAError, zstd.ZstdError):
        raise damaged("file") from None
    if len(data) != part.file_size or zlib.crc32(data) != part.CRC:
        raise damaged("file")
    return data


def _decompressed(packed: bytes, method: int, most: int) -> bytes:
    if method == zipfile.ZIP_DEFLATED:
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
    if method == zipfile.ZIP_BZIP2:
        return bz2.BZ2Decompressor().decompress(packed, most)
    if method == zipfile.ZIP_LZMA:
        # The usual header has the same five bytes of settings, and then a size, here unknown.
        return lzma.LZMADecompressor().decompress(packed[4:9] + b"\xff" * 8 + packed[9:], most - 1)
    if method == _XZ:
        return lzma.LZMADecompressor().decompress(packed, most)
    if method == _ZSTANDARD:
        return zstd.ZstdDecompressor().decompress(packed, most)
    return packed
