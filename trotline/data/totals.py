"""Finds the rows that sum up other rows, so that nothing is counted twice."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from trotline.data.cells import Cells
from trotline.data.columns import Column

_WORDS = (
    r"(?:sub[- ]?)?tota(?:l(?:s|es?|t)?|ux|al|is)|sum|(?:zwischen|gesamt|end)?summe|(?:ins)?gesamt"
    r"|summa|razem|celkem|итого|всего|toplam|yhteensä|összesen|合[计計]|总计|総計|總計|小[计計]|합계"
)
_HAS_WORD = re.compile(rf"\b(?:{_WORDS})\b", re.I)
_IS_WORD = re.compile(
    rf"\W*(?:(?:grand|overall|career|sum|sous)[- ])?(?:{_WORDS})(?: g[eé]n[eé]ral\w?)?(?: ?\(.*\))?\W*",
    re.I | re.S,
)
_IS_STATISTIC = re.compile(
    r"\W*(?:average|avg|mean|median|overall|all|career|min(?:imum)?|max(?:imum)?)\W*", re.I
)
_STEMS = (
    "tota",
    "sum",
    "gesamt",
    "razem",
    "celkem",
    "итого",
    "всего",
    "toplam",
    "yhteens",
    "összes",
    "计",
    "計",
    "합계",
)
_LONGEST_LABEL = 60
_SMALL = 5000
"""In a table with more rows, labels are looked for only in the first columns and the last rows."""
_FIRST_COLUMNS = _EDGE = 3
_MOST_TRIED = 200
_MOST_AFTER = 6
"""A few rows after a total of everything are likely to be a footer."""
_ROUNDING, _EXACT = 0.002, 1e-9
_BEYOND_CHANCE = 100
"""A smaller number may equal a sum by chance."""


class Label(NamedTuple):
    column: int
    text: str


class Totals(NamedTuple):
    """Each row has its label, if it has one."""

    sure: dict[int, str]
    doubtful: dict[int, str]


def labels_in(columns: Sequence[Cells]) -> dict[int, Label]:
    """Gives the rows that call themselves a total or a statistic."""
    found: dict[int, Label] = {}
    for number, cells in reversed([*enumerate(columns)]):
        texts, count = cells.texts, len(cells.texts)
        last = range(max(count - _EDGE, 0), count)
        searched = set(texts if count <= _SMALL or number < _FIRST_COLUMNS else texts[last.start :])
        joined = "\n".join(searched).lower()
        if any(stem in joined for stem in _STEMS):
            labels = {text for text in searched if len(text) <= _LONGEST_LABEL and _HAS_WORD.search(text)}
            found |= {row: Label(number, text) for row, text in enumerate(texts) if text in labels}
        for row in last if count > _EDGE else ():
            if _IS_STATISTIC.fullmatch(texts[row]) and texts.count(texts[row]) == 1:
                found.setdefault(row, Label(number, texts[row]))
    return dict(sorted(found.items()))


def totals_in(cells: Sequence[Cells], columns: Sequence[Column], labels: dict[int, Label]) -> Totals:
    """A row is left out only on good evidence, since Total is also a company and a line of accounts."""
    count, totals = len(cells[0].texts), Totals({}, {})
    if count < 2 or not any(column.is_numeric for column in columns):
        return totals
    names = [column.values for column in columns if column.type in ("TEXT", "DATE")]
    unnamed = _unnamed(names or [columns[0].values], count)
    sums = _Sums([each.values for each in columns if each.is_numeric], names, sorted({*labels, *unnamed}))
    # A row that sums up all the rows without a label shows that those with one are no data.
    grand = next((row for row in [*labels][-_EDGE:] if sums.is_total(row, [range(count)], 3)), None)
    by_label = defaultdict[str, list[int]](list)
    for row, label in labels.items():
        by_label[label.text].append(row)
    for text, rows in by_label.items():
        is_word, is_statistic = bool(_IS_WORD.fullmatch(text)), not _HAS_WORD.search(text)
        tried = rows[:_MOST_TRIED]
        proven = sum(sums.is_total(row, sums.parts(row, text), 1 if is_word else 2) for row in tried)
        stand_alone = all(each[row] in (None, text) for each in names for row in rows)
        at_edge = rows[-1] >= count - _EDGE or rows == [0]
        is_apart = stand_alone and (at_edge if is_word else is_statistic and len(names) > 1)
        if proven >= 0.8 * len(tried) or is_apart or (grand is not None and rows[-1] <= grand):
            totals.sure.update(dict.fromkeys(rows, text))
        elif is_word or is_statistic or any(map(sums.is_large, tried)):
            totals.doubtful.update(dict.fromkeys(rows, text))

    def name_of(row: int) -> str:
        return next((str(each[row]) for each in names if each[row]), "")

    for row in {0, count - 1, *sorted(unnamed)[-_MOST_TRIED:]}.difference(labels):
        agreeing = sums.agreeing(row, sums.parts(row, ""), 2 if row in unnamed else 3, _EXACT)
        if agreeing and 2 * len(agreeing) >= sum(map(bool, sums.numbers(row))):
            is_sure = row in unnamed or (len(agreeing) > 1 and max(agreeing) >= _BEYOND_CHANCE)
            (totals.sure if is_sure else totals.doubtful)[row] = name_of(row)
    last = max(totals.sure, default=0)
    if last > _EDGE and count - last <= _MOST_AFTER and sums.is_total(last, [range(last)], 3):
        totals.doubtful.update({row: name_of(row) for row in range(last + 1, count)})
    return totals


def _unnamed(names: Sequence[Sequence[object]], count: int) -> set[int]:
    """Gives the few rows that have no text, if the others have."""
    if any(None not in each for each in names):
        return set()
    rows = [row for row, value in enumerate(names[0]) if value is None]
    rows = [row for row in rows if all(each[row] is None for each in names)]
    return set(rows if 3 * len(rows) <= count else ())


class _Sums:
    def __init__(
        self, columns: Sequence[Sequence[Any]], names: Sequence[Sequence[object]], marked: list[int]
    ) -> None:
        """The marked rows may be totals themselves, and so are no part of one."""
        self._columns, self._names, self._marked, self._count = columns, names, marked, len(columns[0])
        self._addends = [
            [each or 0 for each in values] if None in values else [*values] for values in columns
        ]
        for addends in self._addends:
            for row in marked:
                addends[row] = 0
        self._running = [[*accumulate(addends, initial=0)] for addends in self._addends]

    def numbers(self, row: int) -> list[float]:
        return [each[row] or 0 for each in self._columns]

    def is_large(self, row: int) -> bool:
        """A total is seldom smaller than the row beside it."""
        pairs = zip(self.numbers(row), self.numbers(row - 1 if row else 1), strict=True)
        return any(own and abs(own) >= abs(other) for own, other in pairs)

    def parts(self, row: int, label: str) -> list[Sequence[int]]:
        """A total may cover a run of rows before or after it, or the rows of a group that it names."""
        at = bisect_left(self._marked, row)
        starts = {0, *(each + 1 for each in self._marked[max(at - 20, 0) : at])}
        end = next((each for each in self._marked[at : at + 2] if each > row), self._count)
        parts: list[Sequence[int]] = [range(start, row) for start in starts]
        parts += [range(row + 1, end), range(row + 1, self._count)]
        group = {_HAS_WORD.sub("", label).strip(" :-"), *(each[row] for each in self._names)} - {
            label,
            "",
            None,
        }
        for each in self._names if label and self._count <= _SMALL else ():
            parts.append([number for number, name in enumerate(each) if name in group])
        return [part for part in parts if part]

    def is_total(self, row: int, parts: list[Sequence[int]], least_rows: int) -> bool:
        """Rates and averages never add up, so some of the row's numbers are enough."""
        close = self.agreeing(row, parts, least_rows, _ROUNDING)
        is_most = 2 * len(close) >= sum(map(bool, self.numbers(row)))
        return bool(close) and (is_most or least_rows < 2 or len(close) > 1 or close[0] >= _BEYOND_CHANCE)

    def agreeing(
        self, row: int, parts: list[Sequence[int]], least_rows: int, tolerance: float
    ) -> list[float]:
        """Gives the sizes of the row's numbers that are sums over the part which fits best."""

        def agrees(column: int, value: float, part: Sequence[int]) -> bool:
            addends, running = self._addends[column], self._running[column]
            total = (
                running[part.stop] - running[part.start]
                if isinstance(part, range)
                else sum(addends[n] for n in part)
            )
            is_close = abs(total - value) <= tolerance * abs(value)
            return is_close and sum(bool(addends[n]) for n in part[:_MOST_TRIED]) >= least_rows

        numbers = [(column, value) for column, value in enumerate(self.numbers(row)) if value]
        found = ([abs(value) for column, value in numbers if agrees(column, value, part)] for part in parts)
        return max(found, key=len, default=[])
