"""Marks the slides and shapes of a binary PowerPoint file, which the converter gives as one flow of text.

Offsets must not shift, so records that the converter ignores are overwritten with titles of the same size.
The numbers of the records and properties are those of [MS-PPT] and [MS-ODRAW].
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from trotline.extract.symbol_fonts import symbol_table
from trotline.failures import TooLarge

_SLIDE, _SHOW_SETTINGS, _DRAWING, _COLOURS = 0x03EE, 0x03F9, 0x040C, 0x07F0
_TEXT_HEADER, _TEXT, _STRING, _COMMENT, _TAG_DATA = 0x0F9F, 0x0FA0, 0x0FBA, 0x2EE0, 0x138B
_LINK, _OBJECT, _MASTER_TEXT = 0x0FF3, 0x0BC1, (0x0FD8, 0x0FF7, 0x0FF8, 0x0FF9, 0x0FFA, 0x1015)
_GROUP, _SHAPE, _SHAPE_HEADER, _ANCHORS, _PROPERTIES = (
    0xF003,
    0xF004,
    0xF00A,
    (0xF00F, 0xF010),
    (0xF00B, 0xF122),
)
_WORD_ART, _PICTURE, _DESCRIPTION, _IS_TABLE, _FLAGS = 0x00C0, 0x0104, 0x0381, 0x039F, 0x03BF
_HIDDEN_SHAPE, _HIDDEN_SLIDE = 0x0002_0002, 0x04
_FONT = re.compile(rb"\xb7\x0f\x44\0\0\0(.{64})", re.S)
_MARK, _FIRST_NUMBER, _MOST_MARKS = "\U0010ff04", 0x20000, 0xD0000
_DEEPEST = 32


class _Record(NamedTuple):
    kind: int
    start: int
    end: int
    is_container: bool


@dataclass(eq=False)
class Drawn:
    """A shape, or a group of them."""

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0
    members: "list[Drawn]" = field(default_factory=list)
    is_table: bool = False
    is_hidden: bool = False
    is_furniture: bool = False
    """It holds only a field that the master fills in, such as the slide's number."""
    picture: str | None = None
    """A picture has its description here."""
    word_art: str = ""


@dataclass(eq=False)
class Slide:
    shapes: list[Drawn] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    is_hidden: bool = False
    has_links: bool = False
    has_objects: bool = False


class Marked:
    """A shape's mark comes before its text, and a slide's after all of its text."""

    def __init__(self, stream: bytes) -> None:
        self.stream = bytearray(stream)
        self.marks: dict[str, Slide | Drawn] = {}
        for record in self._inside(_Record(0, 0, len(stream), True)):
            if record.kind == _SLIDE:
                self._slide(record)

    def symbols(self) -> dict[int, str]:
        """The converter does not say which font a symbol has, so it is known only if the fonts agree."""
        names = {
            name.decode("utf-16-le", "replace").partition("\0")[0] for name in _FONT.findall(self.stream)
        }
        tables = list(filter(None, map(symbol_table, names)))
        signs = {code: {table[code] for table in tables} for code in range(0xF020, 0xF100)}
        return {code: found.pop() if len(found) == 1 else "\ufffd" for code, found in signs.items()}

    def _inside(self, outer: _Record) -> Iterator[_Record]:
        at = outer.start
        while at + 8 <= outer.end:
            version, kind, size = struct.unpack_from("<HHI", self.stream, at)
            if (at := at + 8 + size) <= outer.end:
                yield _Record(kind, at - size, at, version & 0xF == 0xF or kind == _TAG_DATA)

    def _below(self, outer: _Record, depth: int = 0) -> Iterator[_Record]:
        if depth > _DEEPEST:
            raise TooLarge("the document nests its content too deeply", "Try another copy")
        for record in self._inside(outer):
            yield record
            if record.is_container:
                yield from self._below(record, depth + 1)

    def _slide(self, outer: _Record) -> None:
        records = list(self._below(outer))
        kinds = {record.kind for record in records}
        slide = Slide(has_links=_LINK in kinds, has_objects=_OBJECT in kinds)
        for record in records:
            if record.kind == _COMMENT:
                strings = [self._words(each) for each in self._inside(record) if each.kind == _STRING]
                slide.comments.append(": ".join(strings[:2]))
        for record in self._inside(outer):
            if record.kind == _SHOW_SETTINGS:
                slide.is_hidden = bool(self.stream[record.start + 10] & _HIDDEN_SLIDE)
            elif record.kind == _DRAWING:
                for drawing in self._inside(record):
                    groups = [each for each in self._inside(drawing) if each.kind == _GROUP]
                    slide.shapes += [shape for group in groups for shape in self._group(group).members]
            elif record.kind == _COLOURS and record.end - record.start >= 32:
                text = _Record(0, record.start + 16, record.end, False)
                self._mark(slide, record._replace(end=record.start + 8), text)

    def _group(self, outer: _Record) -> Drawn:
        """Its first shape stands for the group itself."""
        records = [each for each in self._inside(outer) if each.kind in (_GROUP, _SHAPE)]
        shapes = [self._group(each) if each.kind == _GROUP else self._shape(each) for each in records]
        group = shapes[0] if shapes else Drawn()
        group.members = shapes[1:]
        return group

    def _shape(self, outer: _Record) -> Drawn:
        records = {record.kind: record for record in self._inside(outer)}
        values = {
            key: value
            for kind in _PROPERTIES
            if kind in records
            for key, value in self._values(records[kind])
        }
        numbers = {key: value for key, value in values.items() if isinstance(value, int)}
        shape = Drawn(
            is_table=bool(numbers.get(_IS_TABLE, 0) & 1),
            is_hidden=numbers.get(_FLAGS, 0) & _HIDDEN_SHAPE == _HIDDEN_SHAPE,
            is_furniture=self._is_furniture(outer),
            picture=str(values.get(_DESCRIPTION) or "") if _PICTURE in values else None,
            word_art=str(values.get(_WORD_ART) or ""),
        )
        anchor = next((records[kind] for kind in _ANCHORS if kind in records), None)
        if anchor and _SHAPE_HEADER in records and anchor.end - anchor.start in (8, 16):
            a, b, shape.right, shape.bottom = struct.unpack(
                "<4h" if anchor.end - anchor.start == 8 else "<4i", self._bytes(anchor)
            )
            shape.left, shape.top = (a, b) if anchor.kind == _ANCHORS[0] else (b, a)
            self._mark(shape, records[_SHAPE_HEADER], anchor)
        return shape

    def _is_furniture(self, outer: _Record) -> bool:
        records = list(self._below(outer))
        texts = [self._bytes(each).strip(b"\0") for each in records if each.kind in (_TEXT, _TEXT + 8)]
        return texts == [b"*"] and any(each.kind in _MASTER_TEXT for each in records)

    def _values(self, record: _Record) -> Iterator[tuple[int, int | str]]:
        """A long value follows the table, which has its size."""
        count = struct.unpack_from("<H", self.stream, record.start - 8)[0] >> 4
        at = record.start + 6 * count
        for key, value in struct.iter_unpack("<HI", self._bytes(record)[: 6 * count]):
            if key & 0x8000:
                yield key & 0x3FFF, self._words(_Record(0, at, min(at + value, record.end), False))
                at += value
            else:
                yield key & 0x3FFF, value

    def _mark(self, marked: Slide | Drawn, header: _Record, text: _Record) -> None:
        if len(self.marks) >= _MOST_MARKS:
            raise TooLarge("the presentation has too many shapes", "Find a smaller version of it")
        mark = _MARK + chr(_FIRST_NUMBER + len(self.marks))
        self.marks[mark] = marked
        for record, kind, content in ((header, _TEXT_HEADER, b""), (text, _TEXT, mark.encode("utf-16-le"))):
            size = record.end - record.start
            struct.pack_into(f"<HHI{size}s", self.stream, record.start - 8, 0, kind, size, content)

    def _bytes(self, record: _Record) -> bytes:
        return bytes(self.stream[record.start : record.end])

    def _words(self, record: _Record) -> str:
        return self._bytes(record).decode("utf-16-le", "replace").partition("\0")[0]
