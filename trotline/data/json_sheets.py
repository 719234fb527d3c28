"""The tables in JSON: arrays of objects, and the other shapes in which services give rows."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from trotline.data.cells import Cells, Sheet
from trotline.data.wording import literal
from trotline.extract.values import Written, dump
from trotline.failures import TooLarge
from trotline.paging.json_parts import member_path

Record = dict[str, Any]

_DEEPEST = 6
_MOST_FIELDS = 40
"""An object with more keys than this stays one column of JSON."""
_MOST_COLUMNS = 1000
_NAMES = ("columns", "fields", "header", "headers", "cols")
_MORE = re.compile(
    r"(?i)@?(?:odata\.)?(?:has_?(?:more|next)\w*|next\w*|truncated|is_?truncated|continuation_?token)"
)
_TOTAL = re.compile(r"(?i)total(?:_?(?:count|results|items|rows|records|hits))?|count|num_?found")


@dataclass
class _Found:
    key: str
    records: list[Record] = field(default_factory=list)
    holders: list[Record] = field(default_factory=list)
    """These objects lie around the last of the rows."""


def sheets_in(roots: Sequence[Any], path: str = "$") -> list[Sheet]:
    return [
        Sheet(
            _columns(each.records), own_path, each.key, notes=_signs_of_more(each.holders, len(each.records))
        )
        for own_path, each in _found_in(roots, path).items()
    ]


def row_counts(roots: Sequence[Any]) -> dict[str, int]:
    return {path: len(each.records) for path, each in _found_in(roots, "$").items()}


def _found_in(roots: Sequence[Any], path: str) -> dict[str, _Found]:
    """The roots are the pages of one listing, so their rows at the same path make one table."""
    found: dict[str, _Found] = {}
    for root in roots:
        for own_path, key, records, holders in _tables(root, path, "", []):
            table = found.setdefault(own_path, _Found(key))
            table.records += records
            table.holders = holders
    if not found and all(isinstance(root, dict) for root in roots):
        found[path] = _Found("", list(roots))
    return {own_path: each for own_path, each in found.items() if any(each.records)}


def _tables(
    value: Any, path: str, key: str, holders: list[Record]
) -> Iterator[tuple[str, str, list[Record], list[Record]]]:
    if records := _records(value, is_root=not holders):
        yield path, key, records, holders
    elif isinstance(value, list) and any(isinstance(each, list) for each in value) and not holders:
        for index, member in enumerate(value[:_MOST_FIELDS]):  # Some services put the rows after a summary.
            yield from _tables(
                member, member_path(path, index), "", [*(v for v in value if isinstance(v, dict)), {}]
            )
    elif isinstance(value, dict) and len(holders) < _DEEPEST:
        names = next((found for name in _NAMES if (found := _column_names(value.get(name)))), [])
        for name, member in value.items():
            own, is_named = (
                member_path(path, name),
                names and _are_all(member, list) and len(member[0]) == len(names),
            )
            if is_named:
                yield own, name, [dict(zip(names, row, strict=False)) for row in member], [*holders, value]
            elif not (names and name in _NAMES and any(_are_all(each, list) for each in value.values())):
                yield from _tables(member, own, name, [*holders, value])


def _are_all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and set(map(type, values)) == {kind}


def _column_names(value: Any) -> list[str]:
    names = (
        [each.get("name") if isinstance(each, dict) else each for each in value]
        if isinstance(value, list)
        else []
    )
    return [*map(str, names)] if _are_all(names, str) and len(set(names)) == len(names) else []


def _records(value: Any, *, is_root: bool) -> list[Record]:
    if isinstance(value, dict):
        return _keyed(value) or _by_column(value)
    if not isinstance(value, list) or not value:
        return []
    kinds = set(map(type, value))
    if kinds == {dict}:
        return value
    if kinds == {list} and is_root:
        names = _column_names(value[0]) if all(isinstance(each, str) for each in value[0]) else []
        width = max(map(len, value))
        header = [*names, *(f"c{n + 1}" for n in range(len(names), width))]
        return [dict(zip(header, row, strict=False)) for row in value[bool(names) :]]
    if list not in kinds and (is_root or dict in kinds):
        return [each if isinstance(each, dict) else {} if each is None else {"value": each} for each in value]
    return []


def _keyed(value: Record) -> list[Record]:
    """An object whose members are alike is a table, with their keys as its first column."""
    members = list(value.values())
    if len(members) < 2 or not _are_all(members, dict):
        return []
    shared = set(members[0]).intersection(*members[1:])
    holds_rows = len(members) < 5 and any(
        _are_all(each, dict) for member in members for each in member.values()
    )
    if not shared or holds_rows or any(_by_column(member) for member in members[:5]):
        return []
    name = "_key" if any("key" in member for member in members) else "key"
    return [{name: key} | member for key, member in value.items()]


def _by_column(value: Record) -> list[Record]:
    """An object of arrays that are equally long has a column in each."""
    members = list(value.values())
    if len(members) < 2 or not _are_all(members, list) or len(set(map(len, members))) > 1:
        return []
    if {dict, list} & set(map(type, chain.from_iterable(members))):
        return []
    return [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)]


def _columns(records: Sequence[Record], prefix: str = "") -> list[Cells]:
    """The members of an object inside a row get columns of their own, such as "user.name"."""
    columns, keys = list[Cells](), dict.fromkeys(chain.from_iterable(records))
    if len(keys) > _MOST_COLUMNS:
        raise TooLarge(f"the rows have more than {_MOST_COLUMNS} different keys", "Use jsonpath or query")
    for key in keys:
        values = [record.get(key) for record in records]
        kinds, name = set(map(type, values)) - {type(None)}, prefix + (key.replace("\0", "") or "_")
        inner = [each or {} for each in values] if kinds == {dict} and prefix.count(".") < 2 else []
        if 0 < len(set[str]().union(*inner)) <= _MOST_FIELDS and len(keys) + len(columns) < _MOST_COLUMNS:
            columns += _columns(inner, f"{name}.")
        else:
            columns.append(_cells(name, values, kinds))
    return columns


def _cells(name: str, values: list[Any], kinds: set[type]) -> Cells:
    if kinds <= {str} and "" not in values:
        return Cells(name, [each or "" for each in values], is_json=True)
    stored = [_storable(each) for each in values]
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


def _signs_of_more(holders: list[Record], count: int) -> list[str]:
    """A service often gives one page of its rows, and says so beside them."""
    nearby = [*holders, *(each for holder in holders for each in holder.values() if isinstance(each, dict))]
    for key, value in chain.from_iterable(each.items() for each in nearby):
        is_more = _MORE.fullmatch(key) and value and not isinstance(value, list)
        if is_more or (_TOTAL.fullmatch(key) and type(value) is int and value > count):
            said = literal(value if isinstance(value, str) else dump(value)).strip("'")
            return [f"{{table}} may be only a part: it has {count} rows, and beside them {key} is {said}."]
    return []
