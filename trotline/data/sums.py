"""Tests whether the numbers of one row are sums of other rows' numbers."""

import statistics
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import Any

Part = Sequence[int]
"""These are the numbers of the rows that a total may cover."""

ROUNDING, EXACT = 0.002, 1e-9
_MOST_ROWS, _MOST_COLUMNS = 5000, 6
"""Subtotals with no label are looked for in a table up to this long, and in so many columns."""
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(("average", "avg", "mean"), statistics.fmean),
    "median": statistics.median,
    "min": min,
    "max": max,
}


class Sums:
    def __init__(self, columns: Sequence[Sequence[Any]], marked: Collection[int]) -> None:
        """The marked rows may be totals themselves, and so are no part of one."""
        self._columns, self._marked, self._count = columns, sorted(marked), len(columns[0])
        self._addends = [
            [each or 0 for each in values] if None in values else [*values] for values in columns
        ]
        for addends in self._addends:
            for row in marked:
                addends[row] = 0
        self._running = [[*accumulate(addends, initial=0)] for addends in self._addends]

    def numbers(self, row: int) -> list[float]:
        return [each[row] or 0 for each in self._columns]

    def runs_beside(self, row: int) -> list[Part]:
        """A total covers the rows since some earlier total, or those up to the next one or the end."""
        at = bisect_left(self._marked, row)
        starts = {0, *(each + 1 for each in self._marked[max(at - 20, 0) : at])}
        end = next((each for each in self._marked[at : at + 2] if each > row), self._count)
        runs = [*(range(start, row) for start in starts), range(row + 1, end), range(row + 1, self._count)]
        return [run for run in runs if run]

    def agreeing(
        self, row: int, parts: Sequence[Part], tolerance: float, *, least_addends: int
    ) -> list[float]:
        """Gives the sizes of the row's numbers that are sums over the part which fits best."""

        def agrees(column: int, value: float, part: Part) -> bool:
            addends, running = self._addends[column], self._running[column]
            is_run = isinstance(part, range)
            total = running[part[-1] + 1] - running[part[0]] if is_run else sum(addends[n] for n in part)
            if abs(total - value) > tolerance * abs(value):
                return False
            return len([*islice((n for n in part if addends[n]), least_addends)]) == least_addends

        numbers = [(column, value) for column, value in enumerate(self.numbers(row)) if value]
        found = ([abs(value) for column, value in numbers if agrees(column, value, part)] for part in parts)
        return max(found, key=len, default=[])

    def subtotals(self) -> set[int]:
        """Gives the rows that are sums of the rows beside them, if they are too many for chance."""
        width, hits = (
            min(len(self._columns), _MOST_COLUMNS) * (self._count <= _MOST_ROWS),
            Counter[tuple[int, int]](),
        )
        for addends, running in zip(self._addends[:width], self._running, strict=False):
            places = {round(total, 6): place for place, total in enumerate(running)}
            for row, value in enumerate(addends):
                ends = (
                    places.get(round(total, 6)) for total in (running[row + 1] + value, running[row] - value)
                )
                for end in [end for end in ends if end is not None] if value >= 20 else ():
                    run = range(row + 1, end) if end > row else range(end, row)
                    hits[row, end] += len([*islice((n for n in run if addends[n]), 2)]) == 2
        rows = {row for (row, _), count in hits.items() if count >= max(min(width, 2), width // 2)}
        return rows if len(rows) >= max(2, self._count * (0.02 if width > 2 else 0.15)) else set()

    def are_most(self, row: int, agreeing: list[float]) -> bool:
        return bool(agreeing) and 2 * len(agreeing) >= sum(map(bool, self.numbers(row)))

    def is_large(self, row: int) -> bool:
        """A total is seldom smaller than the row beside it."""
        pairs = zip(self.numbers(row), self.numbers(row - 1 if row else 1), strict=True)
        return any(own and abs(own) >= abs(other) for own, other in pairs)

    def is_largest(self, row: int) -> bool:
        return any(
            own and abs(own) >= most for own, most in zip(self.numbers(row), self._largest, strict=True)
        )

    @cached_property
    def _largest(self) -> list[float]:
        return [max(map(abs, addends)) for addends in self._addends]

    def counts_on(self, row: int) -> bool:
        """The row has the next number of a column that numbers the rows, as a total would not."""
        ends = range(max(row - 2, 0), max(row, 2) + 1) if self._count > 2 else ()
        return bool(ends) and any(
            None not in (own := [values[n] for n in ends]) and own[0] + 1 == own[1] == own[2] - 1
            for values in self._columns
        )

    def is_statistic(self, row: int, name: str) -> bool:
        """A word such as "overall" names no calculation, so its row need only be the largest."""
        if name not in _STATISTICS:
            return self.is_largest(row)
        marked = set(self._marked)
        for values in self._columns:
            others = [each for number, each in enumerate(values) if each is not None and number not in marked]
            if (
                values[row]
                and others
                and abs(_STATISTICS[name](others) - values[row]) <= 0.01 * abs(values[row])
            ):
                return True
        return False
