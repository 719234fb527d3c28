"""The functions that we add to SQLite, and those that we replace because they would add up text."""

import math
import re
import sqlite3
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from trotline.data.numbers import number_in

_PLAIN = re.compile(r"\s*[-+]?\d{1,18}(\.\d+)?\s*")
_BATCH = 4096
_MOST_KEPT = 20_000_000

Refuse = Callable[[str | bytes], Any]


class _Aggregate:
    """Its step runs once for each row, so values are checked a batch at a time."""

    def __init__(self, refuse: Refuse) -> None:
        self._refuse = refuse
        self._new: list[Any] = []
        self._numbers: list[float] = []
        self._count = 0

    def step(self, value: object) -> None:
        if value is not None:
            self._new.append(value)
            if len(self._new) > _BATCH:
                self._take_new()

    def _take_new(self) -> None:
        new, self._new = self._new, []
        if not {int, float}.issuperset(map(type, new)):
            new = [
                self._number(each) if isinstance(each, str | bytes) else each for each in new if each != ""
            ]
        self._count += len(new)
        self._add(new)

    def _number(self, value: str | bytes) -> float:
        if not (isinstance(value, str) and (plain := _PLAIN.fullmatch(value))):
            self._refuse(value)
            raise ValueError
        return float(value) if plain[1] else int(value)

    def _add(self, numbers: list[float]) -> None:
        self._numbers += numbers
        if self._count > _MOST_KEPT:
            raise MemoryError

    def value(self) -> float | None:
        self._take_new()
        return self._result() if self._count else None

    finalize = value

    def _result(self) -> float | None:
        raise NotImplementedError


class _Sum(_Aggregate):
    """It is exact, whereas SQLite before 3.43 lets rounding errors grow with the rows."""

    def _add(self, numbers: list[float]) -> None:
        """The sum takes the place of its parts, with what its rounding left over."""
        numbers += self._numbers
        if isinstance(total := sum(numbers), int) or not math.isfinite(total):
            self._numbers = [total]
        else:
            total = math.fsum(numbers)
            self._numbers = [total, math.fsum([*numbers, -total])]

    def _result(self) -> float:
        return total if abs(total := self._numbers[0]) < 1 << 63 else float(total)


class _Average(_Sum):
    def _result(self) -> float:
        return self._numbers[0] / self._count


class _Median(_Aggregate):
    def _result(self) -> float:
        return statistics.median(self._numbers)


class _Deviation(_Aggregate):
    def _result(self) -> float | None:
        return statistics.stdev(self._numbers) if self._count > 1 else None


_AGGREGATES = {"sum": _Sum, "avg": _Average, "median": _Median, "stddev": _Deviation}


def add_functions(connection: sqlite3.Connection, refuse: Refuse, *, has_frames: bool) -> None:
    """`refuse` hears of a text that an aggregate cannot take, since SQLite's own error would not name it.

    CPython crashes if its window function meets an empty frame, so a query with frames gets SQLite's own.
    """
    for name, aggregate in _AGGREGATES.items():
        make: Any = partial(aggregate, refuse)
        if not has_frames:
            connection.create_window_function(name, 1, make)
        elif name not in ("sum", "avg"):
            connection.create_aggregate(name, 1, make)
    for count in (1, 2):
        connection.create_function("number", count, number_in, deterministic=True)
    connection.create_function("regexp", 2, _matches, deterministic=True)
    for name, part in {"year": 1, "month": 2, "day": 3}.items():
        connection.create_function(name, 1, partial(_part_of_date, part), deterministic=True)
    # SQLite's own change only ASCII letters.
    connection.create_function("lower", 1, partial(_in_case, str.lower), deterministic=True)
    connection.create_function("upper", 1, partial(_in_case, str.upper), deterministic=True)


def _matches(pattern: Any, value: object) -> bool | None:
    return None if value is None else re.search(pattern, str(value)) is not None


def _part_of_date(part: int, value: object) -> int | None:
    found = re.match(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?|$)", str(value))
    return int(found[part]) if found and found[part] else None


def _in_case(change: Callable[[str], str], value: object) -> str | None:
    return None if value is None else change(str(value))
