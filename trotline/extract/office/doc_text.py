"""The characters of a binary Word document, which can be replaced before the converter reads it.

The offsets and names are those of [MS-DOC]. A position counts characters, and an offset bytes.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from trotline.extract.office.compound import CompoundFile, packed
from trotline.extract.office.package import damaged, locked, too_old

STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes", "margin boxes")
_MAGIC, _ENCRYPTED, _SECOND_TABLE, _NARROW = 0xA5EC, 0x0100, 0x0200, 0x4000_0000
_COUNTS, _RUNS, _PIECES, _FOOTNOTE_MARKS, _ENDNOTE_MARKS = 0x4C, 0xFA, 0x1A2, 0xAA, 0x20A
_LISTS = 0x2EA
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
_PAGE = 512


class _Piece(NamedTuple):
    offset: int
    width: int
    start: int
    end: int
    changes: int
    """A fast save leaves changes of format here."""


class DocText:
    def __init__(self, file: CompoundFile) -> None:
        self._main, self.data = file.read("worddocument"), file.read("data")
        magic, flags = struct.unpack_from("<H8xH", self._main)
        if flags & _ENCRYPTED:
            raise locked()
        if magic != _MAGIC:
            raise too_old("Word 95", "DOCX") if magic >> 8 in (0xA5, 0xA6) else damaged()
        self._table = file.read("1table" if flags & _SECOND_TABLE else "0table")
        # The converter reserves memory for this count of lists unchecked, and aborts if it is false.
        if int.from_bytes((lists := self.table(_LISTS))[:4], "little") > len(lists):
            raise damaged()
        ends = accumulate(struct.unpack_from("<8I", self._main, _COUNTS), initial=0)
        self.stories = dict(zip(STORIES, pairwise(ends), strict=True))
        self._pieces, self._formats = self._piece_table()
        if sum(piece.end - piece.start for piece in self._pieces) > len(self._main):
            raise damaged()
        self.characters = "".join(map(self._characters_of, self._pieces))
        """There is one for each position, so a surrogate pair is two."""
        self.is_fast_saved = any(piece.changes for piece in self._pieces)

    def table(self, pointer: int) -> bytes:
        offset, size = struct.unpack_from("<II", self._main, pointer)
        return self._table[offset : offset + size]

    def runs(self) -> Iterator[tuple[int, int, dict[int, bytes]]]:
        """Each stretch that has a format of its own, with the operands by their codes."""
        pieces = sorted(self._pieces)
        offsets = [piece.offset for piece in pieces]
        index = self.table(_RUNS)
        count = max(len(index) - 4, 0) // 8
        for number in dict.fromkeys(struct.unpack_from(f"<{count}I", index, 4 * count + 4) if count else ()):
            page = self._main[number * _PAGE : (number + 1) * _PAGE]
            bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
            for (first, last), half in zip(pairwise(bounds), page[4 * len(bounds) :], strict=False):
                if not half:
                    continue
                form = _operands(page[2 * half + 1 : 2 * half + 1 + page[2 * half]])
                for piece in pieces[max(bisect_right(offsets, first) - 1, 0) : bisect_right(offsets, last)]:
                    start, end = (piece.start + (at - piece.offset) // piece.width for at in (first, last))
                    if (start := max(start, piece.start)) < (end := min(end, piece.end)):
                        yield start, end, form

    def repacked(self, shown: str, story: str = "body") -> bytes:
        """The file with these characters in place of its own, and with this story as its body."""
        main, (start, end) = bytearray(self._main), self.stories[story]
        # The converter would read narrow pieces in the language's code page, but they are always Western.
        if self.table(_PIECES):
            main[0x06:0x08] = main[0x3C:0x3E] = b"\x09\x04"
        if start:
            shown = "\x1f" * start + shown[start:]
            struct.pack_into("<8I", main, _COUNTS, end, *[0] * 7)
            for pointer in (_FOOTNOTE_MARKS, _ENDNOTE_MARKS):
                struct.pack_into("<II", main, pointer, 0, 0)
        added = len(main)
        main += shown.encode("utf-16-le", "surrogatepass")
        pieces = [part for piece in self._pieces for part in self._redirected(piece, shown, added)]
        positions = [*(piece.start for piece in pieces), pieces[-1].end]
        entries = struct.pack(f"<{len(positions)}I", *positions) + b"".join(
            struct.pack("<2xIH", each.offset if each.width == 2 else 2 * each.offset | _NARROW, each.changes)
            for each in pieces
        )
        table = self._formats + struct.pack("<BI", 2, len(entries)) + entries
        struct.pack_into("<II", main, _PIECES, len(self._table), len(table))
        return packed({"WordDocument": bytes(main), "1Table": self._table + table, "Data": self.data})

    def _redirected(self, piece: _Piece, shown: str, added: int) -> Iterator[_Piece]:
        """Formats go by offset, so characters that stay the same must stay where they are."""
        old, new = self.characters[piece.start : piece.end], shown[piece.start : piece.end]
        for stretch in re.finditer(b"\0+|\1+", bytes(map(str.__ne__, old, new))):
            start, end = piece.start + stretch.start(), piece.start + stretch.end()
            if stretch[0][0]:
                yield _Piece(added + 2 * start, 2, start, end, 0)
            else:
                yield piece._replace(
                    offset=piece.offset + piece.width * stretch.start(), start=start, end=end
                )

    def _piece_table(self) -> tuple[list[_Piece], bytes]:
        table, at = self.table(_PIECES), 0
        if not table:  # Some programs leave it out, and give only the bounds of the text.
            first, last = struct.unpack_from("<II", self._main, 0x18)
            return [_Piece(first, 1, 0, last - first, 0)], b""
        while table[at] == 1:
            at += 3 + struct.unpack_from("<H", table, at + 1)[0]
        count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
        positions = struct.unpack_from(f"<{count + 1}I", table, at + 5)
        if positions[0] or list(positions) != sorted(positions):
            raise damaged()
        entries = struct.iter_unpack("<2xIH", table[at + 9 + 4 * count :][: 8 * count])
        pieces = [
            _Piece((offset ^ _NARROW) // 2, 1, *span, changes)
            if offset & _NARROW
            else _Piece(offset, 2, *span, changes)
            for span, (offset, changes) in zip(pairwise(positions), entries, strict=True)
        ]
        return pieces, table[:at]

    def _characters_of(self, piece: _Piece) -> str:
        count = piece.end - piece.start
        if piece.width == 2:
            return "".join(map(chr, struct.unpack_from(f"<{count}H", self._main, piece.offset)))
        return bytes(struct.unpack_from(f"{count}s", self._main, piece.offset)[0]).decode("cp1252", "replace")


def _operands(form: bytes) -> dict[int, bytes]:
    operands, at = {}, 0
    while at + 2 < len(form):
        code = int.from_bytes(form[at : at + 2], "little")
        size = _OPERAND_SIZES[code >> 13] or form[at + 2] + 1
        operands[code] = form[at + 2 : at + 2 + size]
        at += 2 + size
    return operands
