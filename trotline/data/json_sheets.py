"""The tables of some JSON, as columns."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from trotline.data.cells import MOST_COLUMNS, Cells, Sheet, notes_on_pages
from trotline.data.json_rows import Record, Rows, rows_in
from trotline.data.wording import counted
from trotline.extract.values import Written, dump
from trotline.failures import TooLarge
from trotline.paging.text import brief

_MOST_FIELDS = 40
"""An object with more keys than this stays one column of JSON."""
_MORE = re.compile(
    r"(?i)(?:^|\.)(?:has_?(?:more|next)\w*|next\w*|(?:is_?)?truncated|continuation_?token|exceeded\w*limit)$"
)
_TOTAL = re.compile(
    r"(?i)(?:^|\.)(?:total(?:_?(?:count|results|items|rows|records|hits|elements|entries|size)|\.value)?"
    r"|count|num_?found)$"
)


@dataclass
class Found:
    """This is one table, with the rows that each page of a listing has at its path."""

    first: Rows
    pages: list[list[Record]] = field(default_factory=list)

    @property
    def parts(self) -> list[list[Record]]:
        """Rows that every page repeats count once."""
        return self.pages[:1] if self.pages.count(self.pages[0]) == len(self.pages) else self.pages

    @property
    def row_count(self) -> int:
        return sum(map(len, self.parts))


def tables_in(roots: Sequence[Any], path: str = "$") -> list[Found]:
    found: dict[str, Found] = {}
    for root in roots:
        for rows in rows_in(root, path):
            found.setdefault(rows.path, Found(rows)).pages.append(rows.records)
    return [*found.values()]


def sheet_of(table: Found, page_count: int) -> Sheet:
    path, key, _, note = table.first
    records = list(chain.from_iterable(table.parts))
    columns = _columns(records) or [Cells("value", [""] * len(records), is_json=True)]
    parts = [[*map(dump, part)] for part in table.parts] if page_count > 1 else []
    return Sheet(
        columns, path, key, notes=[note] * bool(note) + notes_on_pages(parts, len(table.pages), page_count)
    )


def sign_of_more(root: Any, row_count: int) -> list[str]:
    """A service often gives one page of its rows, and says so beside them."""
    for path, value in islice(_members(root, "", 4), 1000):
        is_more = _MORE.search(path) and value and not isinstance(value, list | dict)
        total = str(value) if _TOTAL.search(path) else ""
        if is_more or (total.isdecimal() and len(total) < 18 and int(total) > row_count):
            said = f"{brief(path[1:], 60)} is {brief(dump(value), 40)}"
            return [f"{{table}} may be only a part: there are {counted(row_count, 'row')}, but {said}."]
    return []


def _members(value: Any, path: str, levels: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and not path and any(isinstance(each, list) for each in value[:5]):
        yield from _members(value[0], path, levels)
    elif isinstance(value, dict) and levels and len(value) <= _MOST_FIELDS:
        for key, member in value.items():
            yield f"{path}.{key}", member
            yield from _members(member, f"{path}.{key}", levels - 1)


def _columns(records: Sequence[Record], prefix: str = "") -> list[Cells]:
    """The members of an object inside a row get columns of their own, such as "user.name"."""
    columns, keys = list[Cells](), dict.fromkeys(chain.from_iterable(records))
    if len(keys) > MOST_COLUMNS:
        raise TooLarge(f"the rows have more than {MOST_COLUMNS} different keys", "Use jsonpath or query")
    for key in keys:
        values = [record.get(key) for record in records]
        kinds, name = set(map(type, values)) - {type(None)}, prefix + (key.replace("\0", "") or "_")
        inner = [each or {} for each in values] if kinds == {dict} and prefix.count(".") < 2 else []
        if 0 < len(set[str]().union(*inner)) <= _MOST_FIELDS and len(keys) + len(columns) < MOST_COLUMNS:
            columns += _columns(inner, f"{name}.")
        else:
            columns.append(_cells(name, values, kinds))
    return columns


def _cells(name: str, values: list[Any], kinds: set[type]) -> Cells:
    if kinds <= {str} and "" not in values:
        return Cells(name, [each or "" for each in values], is_json=True)
    is_mixed = bool in kinds and len(kinds) > 1
    stored = [None if is_mixed and isinstance(each, bool) else _storable(each) for each in values]
    texts = [
        each if isinstance(each, str) else dump(each) if each is not None and kept is None else ""
        for each, kept in zip(values, stored, strict=True)
    ]
    if Written in kinds:  # The column may turn out to be one of versions, where 1.10 is not 1.1.
        texts = [
            each.text if isinstance(each, Written) else text for each, text in zip(values, texts, strict=True)
        ]
    return Cells(name, texts, stored, is_json=True)


def _storable(value: Any) -> float | bool | str | None:
    if isinstance(value, int):
        return value if value.bit_length() < 64 else None
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return "" if value == "" else None
