"""What a JSON Pointer and a JSONPath select from a value, or from each page of a listing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from trotline.data.json_path import find_all
from trotline.data.pointer import Node, resolve, shape_of
from trotline.failures import InvalidArgument, NotFound


class Selection(NamedTuple):
    nodes: list[Node]
    path: str
    is_one: bool
    """The question names just one place in each root."""
    notes: list[str]

    @property
    def value(self) -> Any:
        values = [node.value for node in self.nodes]
        return values[0] if self.is_one and len(values) == 1 else values

    @property
    def as_rows(self) -> list[Any]:
        """Gives roots to look for tables in. Selected arrays of objects are parts of one table."""
        values = [node.value for node in self.nodes]
        are_arrays = all(isinstance(each, list) for each in values)
        if self.is_one and not (are_arrays and values[1:]):
            return values
        if self.is_one or (
            are_arrays and any(isinstance(row, dict | list) for each in values for row in each)
        ):
            return [[row for each in values for row in each]]
        return [values]


def select(roots: Sequence[Any], pointer: str, jsonpath: str) -> Selection:
    starts = [resolve(root, pointer) for root in roots]
    if not jsonpath:
        return Selection(starts, starts[0].path, True, [])
    found = [find_all(jsonpath, start.value) for start in starts]
    nodes = [node for start, own in zip(starts, found, strict=True) for node in own.nodes(start.path)]
    is_one, pages = found[0].singular, sum(bool(own.values) for own in found)
    if not nodes:
        why = f"jsonpath matched nothing. {_last_place(jsonpath, starts[0].value)}."
        if is_one:
            raise NotFound(f"the {why}", "Correct the path, or use query")
        return Selection([], jsonpath, False, [f"The {why}"])
    notes = [f"The jsonpath matched on only {pages} of the {len(roots)} pages."] * (pages < len(roots))
    return Selection(nodes, nodes[0].path if is_one else jsonpath, is_one, notes)


def _last_place(path: str, root: Any) -> str:
    """Describes the last place that the path still finds."""
    for end in reversed([step.start() for step in re.finditer(r"[.\[]", path)][:20]):
        with suppress(InvalidArgument):
            if end > 1 and (values := find_all(path[:end], root).values):
                return f"{path[:end]} {shape_of(values[0])}"
    return f"$ {shape_of(root)}"
