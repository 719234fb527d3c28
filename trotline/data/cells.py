"""A table as columns of plain texts and stored values, whatever it was read from."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from trotline.data.wording import counted
from trotline.document.text import Span, Text
from trotline.document.writers.plain import PLAIN

MOST_COLUMNS = 1990
"""SQLite takes 2,000."""
Value = int | float | str | None
_NOTE_MARK = re.compile(r"(?:\s*(?:\[[^\[\]]{1,20}\]|[*†‡§¶]+))+\s*")
_NINES = bytes.maketrans(b"12345678", b"99999999")


@dataclass
class Cells:
    """These are the cells of one column."""

    name: str
    texts: Sequence[str]
    stored: Sequence[float | bool | str | None] = ()
    """A spreadsheet or JSON gives these beside or in place of the texts. It is empty if there are none."""
    is_json: bool = False
    """Its strings were meant as strings, and an empty text with nothing stored stands for null."""
    repeats: bool = False
    """A merged cell's text stands in each of its rows."""

    def written(self) -> Sequence[str | None]:
        if not self.stored:
            return [text or None for text in self.texts]
        return [text or _as_text(value) for text, value in zip(self.texts, self.stored, strict=True)]

    def at(self, rows: Sequence[int]) -> "Cells":
        stored = [self.stored[row] for row in rows] if self.stored else ()
        return Cells(self.name, [self.texts[row] for row in rows], stored, self.is_json, self.repeats)


@dataclass
class Sheet:
    """This is a table before its columns have types."""

    columns: list[Cells]
    title: str = ""
    alias: str = ""
    """SQL knows it by this name too."""
    has_header: bool = True
    spanning: dict[int, str] = field(default_factory=dict)
    """Each of these rows is one cell as wide as the table, with this text."""
    notes: list[str] = field(default_factory=list)
    """They go with every answer from it. Its name takes the place of `{table}`."""

    def __len__(self) -> int:
        return len(self.columns[0].texts)


def notes_on_pages(parts: Sequence[Sequence[Hashable]], pages_with_it: int, page_count: int) -> list[str]:
    """The parts hold the rows that a table has on each of a listing's pages."""
    seen, repeats, notes = set[Hashable](), 0, []
    for part in parts:
        repeats += sum(row in seen for row in part)
        seen.update(part)
    if pages_with_it < page_count:
        notes.append(f"{{table}} has rows from only {pages_with_it} of the {page_count} pages. See .schema.")
    if repeats:
        notes.append(
            f"{{table}} has {counted(repeats, 'row')} that an earlier page has too. Each counts again."
        )
    return notes


def plain_text(cell: Text) -> str:
    """It has no note marks, and no descriptions of images that stand beside words."""
    if not cell.spans:
        return cell.words
    unwanted = [span for span in cell.spans if _is_note_mark(span, cell.words)]
    images = [span for span in cell.spans if span.kind == "image"]
    return _without(cell, unwanted + images) or _without(cell, unwanted)


def shapes_of(texts: Sequence[str]) -> list[str]:
    """Each digit from 1 to 8 becomes 9. A column has few shapes, so each is parsed only once."""
    shapes = "\0".join(texts).encode().translate(_NINES).decode().split("\0")
    return (
        shapes if len(shapes) == len(texts) else [text.encode().translate(_NINES).decode() for text in texts]
    )


def _as_text(value: float | bool | str | None) -> str | None:
    return str(value).lower() if isinstance(value, bool) else value if value is None else str(value)


def _is_note_mark(span: Span, words: str) -> bool:
    return span.kind == "note" or (
        span.kind in ("raised", "link") and _NOTE_MARK.fullmatch(words, span.start, span.end) is not None
    )


def _without(cell: Text, spans: list[Span]) -> str:
    ranges, start = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        ranges.append((start, max(start, span.start)))
        start = max(start, span.end)
    ranges.append((start, len(cell.words)))
    parts = [PLAIN.inline(part) for part in cell.cuts(ranges) if part.words]
    return re.sub(r"  +", " ", "".join(parts)).strip()
