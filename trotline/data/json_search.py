"""Finds the whole values of JSON that match a query."""

import re
from collections.abc import Iterable, Iterator

from trotline.data.pointer import Node
from trotline.extract.values import dump
from trotline.paging.json_parts import member_path
from trotline.ranking.records import Records

_LONGEST_ROW = 4000
_LONGEST_MEMBER = 1000
"""A longer object or array is searched member by member."""
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_INDEX = re.compile(r"\[\d+\]")


def matching(nodes: Iterable[Node], query: str) -> tuple[list[str], bool]:
    """Gives a line with its path for each value, and whether they are only the closest."""
    units = [unit for node in nodes for unit in _units(node)]
    records = Records(
        [f"{_INDEX.sub('', path)} {_ESCAPED_SPACE.sub(' ', text)}" for path, text in units], query
    )
    exact = records.with_every_word() or records.with_the_letters()
    return [": ".join(units[n]) for n in exact or records.closest()], not exact


def _units(node: Node, *, is_row: bool = False) -> Iterator[tuple[str, str]]:
    path, value = node
    if not (isinstance(value, dict | list) and value):
        yield path, dump(value)
    elif path != "$" and _is_short(text := dump(value), value, is_row):
        yield path, text
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield from _units(Node(f"{path}[{index}]", member), is_row=True)
    else:
        for key, member in value.items():
            yield from _units(Node(member_path(path, key), member))


def _is_short(text: str, value: object, is_row: bool) -> bool:
    return len(text) <= _LONGEST_ROW if is_row else len(text) <= _LONGEST_MEMBER and not _holds_rows(value)


def _holds_rows(value: object) -> bool:
    if isinstance(value, dict):
        return sum(isinstance(each, dict) for each in value.values()) > 2 or any(
            map(_holds_rows, value.values())
        )
    return isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict | list)
