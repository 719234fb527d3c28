"""The files that an archive or a message holds, and the table that lists them."""

import posixpath
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import quote

from trotline.document.blocks import Cell, Table
from trotline.document.text import Span
from trotline.extract.document import Link
from trotline.extract.html.characters import one_line


class File(NamedTuple):
    name: str
    size: int
    load: Callable[[], bytes]
    """It gives no more than `size` bytes, or raises the reason why the file cannot be read."""
    content_type: str = ""
    note: str = ""


def by_name(files: Iterable[File]) -> dict[str, File]:
    """Each gets a name that a fragment can hold and no other has: the second `a.txt` is `a (2).txt`."""
    named: dict[str, File] = {}
    counts: dict[str, int] = {}
    for file in files:
        name = plain = plain_name(file.name) or "unnamed"
        while name in named:
            counts[plain] = counts.get(plain, 1) + 1
            stem, suffix = posixpath.splitext(plain)
            name = f"{stem} ({counts[plain]}){suffix}"
        named[name] = file
    return named


def plain_name(name: str) -> str:
    name = one_line(unicodedata.normalize("NFC", name)).replace("\\", "/")
    return "/".join(step for step in name.split("/") if step not in ("", "."))


def address_of(name: str, container: str) -> str:
    return f"{container}{'/' if '#' in container else '#'}{quote(name)}"


def links_to(files: Iterable[str], container: str) -> tuple[Link, ...]:
    return tuple(Link(name, address_of(name, container)) for name in files)


def listing(title: str, files: dict[str, File], container: str) -> Table:
    header = (title, "Bytes", "Note")[: 3 if any(file.note for file in files.values()) else 2]
    rows = (
        (Cell(name, (Span("link", 0, len(name), address_of(name, container)),)), str(file.size), file.note)
        for name, file in files.items()
    )
    return Table(header, tuple(row[: len(header)] for row in rows))
