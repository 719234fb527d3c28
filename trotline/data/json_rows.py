"""Finds the rows in JSON: arrays of objects, and the other shapes in which services give them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from trotline.paging.json_parts import member_path

Record = dict[str, Any]

_DEEPEST = 6
_NAMES = ("columns", "fields", "header", "headers", "cols")
_HOLD_ROWS = ("items", "results", "result", "data", "rows", "records", "hits", "value", "entries", "content")
"""An empty array is a table only under one of these, since most others are of errors or of tags."""


class Rows(NamedTuple):
    path: str
    key: str
    records: list[Record]
    note: str = ""


def rows_in(root: Any, path: str) -> list[Rows]:
    if (found := list(_tables(root, path, "", 0))) or not isinstance(root, dict):
        return found
    arrays = {key: value for key, value in root.items() if isinstance(value, list)}
    if 2 * len(arrays) > len(root) or (arrays and len(root) == 2):
        return [Rows(member_path(path, key), key, _of_array(value)) for key, value in arrays.items()]
    return [
        Rows(path, "", [root], "{table} is the whole object, as one row. jsonpath can choose rows inside it.")
    ]


def _tables(value: Any, path: str, key: str, depth: int) -> Iterator[Rows]:
    if isinstance(value, list):
        kinds = set(map(type, value))
        if kinds == {list}:
            yield _of_arrays(value, path, key)
        elif kinds == {dict, list} and not depth and len(value) < 5:  # Some services put a summary first.
            arrays = [(index, each) for index, each in enumerate(value) if isinstance(each, list)]
            yield from (Rows(member_path(path, index), "", _of_array(each)) for index, each in arrays)
        elif dict in kinds or not depth or (not value and key.lower() in _HOLD_ROWS):
            yield Rows(path, key, _of_array(value))
    elif isinstance(value, dict) and (records := _keyed(value) or _by_column(value)):
        yield Rows(path, key, records)
    elif isinstance(value, dict) and depth < _DEEPEST:
        label = next((name for name in _NAMES if _column_names(value.get(name))), "")
        named = (
            {name for name, each in value.items() if _are_all(each, list) or each == []} if label else set()
        )
        for name, member in value.items():
            own = member_path(path, name)
            if name in named and (member or name.lower() in _HOLD_ROWS):
                yield Rows(own, name, _under(_column_names(value[label]), member))
            elif not (name == label and any(value[each] or each.lower() in _HOLD_ROWS for each in named)):
                yield from _tables(member, own, name, depth + 1)


def _are_all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and set(map(type, values)) == {kind}


def _column_names(value: Any) -> list[str]:
    names = (
        [each.get("name") if isinstance(each, dict) else each for each in value]
        if isinstance(value, list)
        else []
    )
    return [*map(str, names)] if _are_all(names, str) and len(set(names)) == len(names) else []


def _of_array(values: list[Any]) -> list[Record]:
    return [each if isinstance(each, dict) else {} if each is None else {"value": each} for each in values]


def _of_arrays(rows: list[list[Any]], path: str, key: str) -> Rows:
    if rows[1:] and _are_all(rows[0], str) and (names := _column_names(rows[0])):
        has_figures = any(not isinstance(each, str) or each[:1].isdigit() for each in rows[1])
        return Rows(
            path,
            key,
            _under(names, rows[1:]),
            "" if has_figures else "{table} takes its first row as its header.",
        )
    return Rows(path, key, _under([], rows))


def _under(names: list[str], rows: Sequence[Sequence[Any]]) -> list[Record]:
    header = [*names, *(f"c{n + 1}" for n in range(len(names), max(map(len, rows), default=0)))]
    return [dict(zip(header, row, strict=False)) for row in rows]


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
    return _under([*value], [*zip(*members, strict=True)])
