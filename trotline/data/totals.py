"""Finds the rows that sum up other rows, so that nothing is counted twice."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from trotline.data.columns import Column
from trotline.data.sums import EXACT, ROUNDING, Part, Sums
from trotline.data.total_labels import WORD, Label

_MOST_TRIED = 200
_FOOTER_ROWS = 5
_MOST_CATEGORIES = 30
_BEYOND_CHANCE = 100
"""A smaller number may equal a sum by chance."""


class Totals:
    """A row is left out only on good evidence, since Total is also a company and a line of accounts."""

    def __init__(self, columns: Sequence[Column], labels: dict[int, Label], *, is_json: bool) -> None:
        self.sure: dict[int, str] = {}
        self.doubtful: dict[int, str] = {}
        """Each row has its first text."""
        self._count, self._labels = len(columns[0].values), labels
        self._numbers: list[Sequence[Any]] = [each.values for each in columns if each.is_numeric]
        self._names = [each.values for each in columns if each.type in ("TEXT", "DATE")]
        self._dates = [each.values for each in columns if each.type == "DATE"]
        if self._count < 2 or not self._numbers:
            return
        self._sums = Sums(self._numbers, labels)
        blank = set() if is_json else _blank_rows(self._names or [columns[0].values]).difference(labels)
        blank = self._judge_blank(blank)
        self._judge_labelled(blank)
        self._judge_edges(is_json)
        hidden = [*self._whole_categories(), *((row, self._name(row)) for row in self._sums.subtotals())]
        self.doubtful |= {row: name for row, name in hidden if row not in self.sure}

    def _name(self, row: int) -> str:
        return next((str(each[row]) for each in self._names if each[row]), "")

    def _judge_blank(self, rows: set[int]) -> set[int]:
        """Rows with no text are totals if all of them add up. A mere gap in a column seldom does."""
        sums = Sums(self._numbers, {*self._labels, *rows}) if 0 < len(rows) <= _MOST_TRIED else None
        found = (
            [sums.agreeing(row, sums.runs_beside(row), EXACT, least_addends=1) for row in rows]
            if sums
            else []
        )
        if not sums or not all(map(sums.are_most, rows, found)) or any(map(sums.counts_on, rows)):
            return set()
        everything = [range(self._count)]
        is_grand = (
            sums.agreeing(self._count - 1, everything, EXACT, least_addends=3) and self._count - 1 in rows
        )
        if not (
            is_grand or (max(map(max, found)) >= _BEYOND_CHANCE and (rows != {min(rows)} or found[0][1:]))
        ):
            return set()
        self._sums = sums
        self.sure |= dict.fromkeys(rows, "")
        return rows

    def _judge_labelled(self, blank: set[int]) -> None:
        labels, by_text = self._labels, defaultdict[str, list[int]](list)
        for row, label in labels.items():
            by_text[label.text].append(row)
        # A row that sums up all the rows without a label shows that those with one are no data.
        grand = next((row for row in [*labels][-3:] if self._adds_up(row, [range(self._count)], 3)), -1)
        footer = next((n for n in reversed(range(self._count)) if n not in labels and n not in blank), 0)
        for text, rows in by_text.items():
            label, tried = labels[rows[0]], rows[:_MOST_TRIED]
            stand_alone = all(each[row] in (None, text) for each in self._names for row in rows)
            if label.statistic:
                is_sure = (
                    stand_alone and rows[0] > footer and self._sums.is_statistic(rows[0], label.statistic)
                )
                is_likely = stand_alone
            else:
                at_edge = rows[-1] > footer or rows == [0]
                is_sure = label.is_bare and stand_alone and at_edge and self._sums.is_largest(rows[-1])
                is_large = any(map(self._sums.is_large, tried))
                is_likely = label.is_bare or (is_large and (stand_alone or len(rows) > 2))
            addends = 1 if label.is_bare else 2
            proven = sum(self._adds_up(row, self._parts(row, text), addends) for row in tried)
            is_event = not label.is_bare and any(each[row] for each in self._dates for row in tried)
            if is_sure or rows[-1] <= grand or (proven >= 0.8 * len(tried) and not is_event):
                self.sure |= dict.fromkeys(rows, text)
            elif is_likely:
                self.doubtful |= dict.fromkeys(rows, text)

    def _parts(self, row: int, label: str) -> list[Part]:
        """A total may also cover the rows of a group that it names, wherever they are."""
        parts = self._sums.runs_beside(row)
        if len(self._labels) * self._count * len(self._names) <= 1_000_000:
            group = {WORD.sub("", label).strip(" :-"), *(each[row] for each in self._names)} - {
                label,
                "",
                None,
            }
            parts += filter(
                None, ([n for n, name in enumerate(each) if name in group] for each in self._names)
            )
        return parts

    def _adds_up(self, row: int, parts: Sequence[Part], addends: int) -> bool:
        """Rates and averages never add up, so some of a labelled row's numbers are enough."""
        close = self._sums.agreeing(row, parts, ROUNDING, least_addends=addends)
        is_telling = addends == 1 or len(close) > 1 or max(close, default=0) >= _BEYOND_CHANCE
        return bool(close) and (is_telling or self._sums.are_most(row, close))

    def _judge_edges(self, is_json: bool) -> None:
        """The first or the last row may be a total under any name, such as "World"."""
        sums, last = self._sums, self._count - 1
        for row, others in ((0, range(1, last + 1)), (last, range(last))):
            if row in self._labels or row in self.sure or sums.counts_on(row):
                continue
            exact = sums.agreeing(row, [others], EXACT, least_addends=3)
            close = sums.agreeing(row, [others], ROUNDING, least_addends=2)
            if sums.are_most(row, exact) and exact[1:] and max(exact) >= _BEYOND_CHANCE and not is_json:
                self.sure[row] = self._name(row)
            elif sums.are_most(row, exact) or (sums.are_most(row, close) and max(close) >= _BEYOND_CHANCE):
                self.doubtful[row] = self._name(row)
        end = max(self.sure, default=0)
        if end > 2 and last - end <= _FOOTER_ROWS and self._adds_up(end, [range(end)], 3):
            self.doubtful |= {row: self._name(row) for row in range(end + 1, last + 1)}

    def _whole_categories(self) -> Iterator[tuple[int, str]]:
        """Statistics often give a code such as T, for both sexes, beside its parts all through a table."""
        few = [each for each in self._names if len(set(each[:2000])) <= _MOST_CATEGORIES]
        for names in few[:4] if self._count >= 6 else ():
            counts = Counter(names)
            if not 2 < len(counts) <= min(_MOST_CATEGORIES, self._count // 2):
                continue
            # One of three groups may well be about half by chance, unless the table is a full grid.
            tolerance = ROUNDING if len(set(counts.values())) == 1 else 1e-5
            for numbers in self._numbers[-2:]:
                sums = dict.fromkeys(counts, 0)
                for name, number in zip(names, numbers, strict=True):
                    sums[name] += number or 0
                whole, total = max(sums, key=sums.__getitem__), sum(sums.values())
                if total >= _BEYOND_CHANCE and abs(2 * sums[whole] - total) <= tolerance * total:
                    yield from ((row, str(whole)) for row, name in enumerate(names) if name == whole)


def _blank_rows(names: Sequence[Sequence[object]]) -> set[int]:
    """Gives the few rows that have no text, if the others have."""
    if any(None not in each for each in names):
        return set()
    rows = [row for row, value in enumerate(names[0]) if value is None]
    rows = [row for row in rows if all(each[row] is None for each in names)]
    return set(rows if 2 * len(rows) <= len(names[0]) else ())
