"""The least parts of a document that can change: blocks, rows, lines and JSON's records. Pure."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import msgspec

from trotline.document.blocks import (
    Code,
    Heading,
    LeafBlock,
    Lines,
    PageBreak,
    Paragraph,
    Rule,
    Table,
    code_block,
)
from trotline.document.leaves import Leaf, Scope
from trotline.document.text import Text
from trotline.document.writers.markdown import MARKDOWN
from trotline.reader.page import Page

_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw])


class Unit(NamedTuple):
    key: Hashable
    """Two units are the same if this is."""
    block: LeafBlock
    leaf: int = 0
    above: tuple[Heading, ...] = ()
    item: Scope | None = None
    """It begins this item of a list."""
    page: PageBreak | None = None
    place: Hashable = None
    """This is its item's number and depth, or its path in JSON."""
    parent: str | None = None
    """A record of JSON is inside the object that has these plain values."""

    @property
    def section(self) -> str:
        return self.above[-1].text.words if self.above else ""


def units_of(page: Page) -> list[Unit]:
    if page.form == "json":
        try:
            return [*_records(page.leaves[0].text.words.encode(), "$", "")]
        except (msgspec.DecodeError, RecursionError):
            pass  # It is then compared line by line.
    units, above, on = list[Unit](), tuple[Heading, ...](), None
    for number, leaf in enumerate(page.leaves):
        item = next((s for s in reversed(leaf.within) if s.kind == "item" and s.start == number), None)
        on = leaf.block if isinstance(leaf.block, PageBreak) else on
        if leaf.level:
            above = tuple(each for each in above if each.level < leaf.level)
        place = item and item.label, len(leaf.within)
        marks = item and item.is_checked, [scope.label for scope in leaf.within if scope.kind == "quote"]
        units += [
            Unit((key, str(marks)), block, number, above, item, on, place) for key, block in _parts(leaf)
        ]
        if leaf.level:
            above += (Heading(Text(leaf.text.words), leaf.level),)
    return units


def lines_as_units(text: str) -> list[Unit]:
    return [Unit(line, Paragraph(Text(line)), number) for number, line in enumerate(text.splitlines())]


def _parts(leaf: Leaf) -> Iterator[tuple[Hashable, LeafBlock]]:
    block = leaf.block
    if isinstance(block, Table):
        header = _written(block.header)
        for rows in (block.rows[n : n + 1] for n in range(len(block.rows) or 1)):
            yield (header, *map(_written, rows)), Table(block.header, rows)
    elif isinstance(block, Code | Lines):
        for line in filter(str.strip, block.text.words.split("\n")):
            yield line, msgspec.structs.replace(block, text=Text(line))
    elif not isinstance(block, PageBreak | Rule):
        yield MARKDOWN.block(block), block


def _written(row: tuple[str | Text, ...]) -> tuple[str, ...]:
    return tuple(MARKDOWN.inline(Text(cell) if isinstance(cell, str) else cell) for cell in row)


def _records(value: bytes | msgspec.Raw, path: str, parent: str) -> Iterator[Unit]:
    """An object's plain values are one record, so that a value that changes comes with the name beside it."""
    members = _MEMBERS.decode(value)
    if isinstance(members, dict):
        nested = {_step(name): each for name, each in members.items() if _has_members(each)}
        plain = {name: each for name, each in members.items() if not _has_members(each)}
        if plain or not members:
            text = msgspec.json.encode(plain)
            yield _record(path, text, msgspec.json.encode(plain, order="sorted"), parent)
            parent = text.decode() if path != "$" else ""
    else:
        nested = {f"[{n}]": each for n, each in enumerate(members)}
    for step, each in nested.items():
        if _has_members(each):
            yield from _records(each, path + step, parent)
        else:
            yield _record(path + step, bytes(each), bytes(each), parent)


def _has_members(value: msgspec.Raw) -> bool:
    return bytes(memoryview(value)[:2]) in (b"{\n", b"[\n")


def _step(name: str) -> str:
    return f".{name}" if name.isidentifier() else f"[{msgspec.json.encode(name).decode()}]"


def _record(path: str, text: bytes, same: bytes, parent: str) -> Unit:
    """A record is the same at another place in its array."""
    key = re.sub(r"\[\d+\]", "[]", path), same
    return Unit(key, code_block(f"{path} = {text.decode()}"), place=path, parent=parent)
