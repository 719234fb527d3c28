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


class _Numbers:
    """An aggregate's step for a number must be quick, since it runs once for each row."""

    def __init__(self, refuse: Refuse) -> None:
        self._refuse = refuse
        self._values: list[float] = []

    def _number(self, value: str | bytes) -> float:
        if not (isinstance(value, str) and (plain := _PLAIN.fullmatch(value))):
            self._refuse(value)
            raise ValueError
        return float(value) if plain[1] else int(value)

    def value(self) -> float | None:
        raise NotImplementedError

    def finalize(self) -> float | None:
        return self.value()


class _Sum(_Numbers):
    """It is exact, whereas SQLite before 3.43 lets rounding errors grow with the rows."""

    def __init__(self, refuse: Refuse) -> None:
        super().__init__(refuse)
        self._count = 0

    def step(self, value: Any) -> None:
        if value is not None and value != "":
            self._values.append(self._number(value) if isinstance(value, str | bytes) else value)
            self._count += 1
            if not self._count % _BATCH:
                self._fold()

    def _fold(self) -> float:
        """The sum takes the place of its parts, with what its rounding left over."""
        if isinstance(total := sum(self._values), int) or not math.isfinite(total):
            self._values = [total]
        else:
            total = math.fsum(self._values)
            self._values = [total, math.fsum([*self._values, -total])]
        return total if abs(total) < 1 << 63 else float(total)

    def value(self) -> float | None:
        return self._fold() if self._count else None


class _Average(_Sum):
    def value(self) -> float | None:
        return self._fold() / self._count if self._count else None


class _Median(_Numbers):
    def step(self, value: Any) -> None:
        if value is not None and value != "":
            self._values.append(self._number(value) if isinstance(value, str | bytes) else value)
            if len(self._values) > _MOST_KEPT:
                raise MemoryError

    def value(self) -> float | None:
        return statistics.median(self._values) if self._values else None


class _Deviation(_Median):
    def value(self) -> float | None:
        return statistics.stdev(self._values) if self._values[1:] else None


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
    # SQLite's own change only ASCII letters.
    connection.create_function("lower", 1, partial(_in_case, str.lower), deterministic=True)
    connection.create_function("upper", 1, partial(_in_case, str.upper), deterministic=True)


def _matches(pattern: Any, value: object) -> bool | None:
    return None if value is None else re.search(pattern, str(value)) is not None


def _in_case(change: Callable[[str], str], value: object) -> str | None:
    return None if value is None else change(str(value))
