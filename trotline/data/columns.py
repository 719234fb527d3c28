"""Gives a column its type and its values. What was doubtful or did not fit goes into its notes."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from trotline.data.cells import Cells, Value, shapes_of
from trotline.data.days import ISO, Day, day_of
from trotline.data.numbers import Mark, Notation, notation_of
from trotline.data.wording import counted, examples, identifier, literal, shown

Type = Literal["INTEGER", "REAL", "BOOLEAN", "DATE", "TEXT"]

_NO_TEXT = frozenset(["", "–", "—", "n/a", "N/A", "#N/A", "\\N", "NULL"])
_NO_VALUE = re.compile(
    r"(?i)[$€£]?\s*[-–—−‒―]{0,3}\s*(?:\[\w{1,3}\]|[*†‡])?|#?n[/.]?a\.?|n\.d\.|null|none|nil|nan|\\N|[.…:·]{1,3}"
)
_NOT_KNOWN = re.compile(r"(?i)\?+|unknown|tb[acd]|not \w+|#[\w/]+[!?]|pending|missing|x")
"""These say nothing against a column's type, but a total over the column lacks them."""
_NAMES_CODES = re.compile(
    r"(?i)(?<![a-z])(?:id|code|version|release|phone|tel|fax|zip|isbn|sku|ip)$|[a-z](?-i:Id)$"
)
_SAMPLE = 200
_ENOUGH = 0.75
"""This share of a column's values must fit its type."""


class Habits(NamedTuple):
    """A column that cannot decide these for itself takes them from its table or its document."""

    mark: Mark | None = None
    day_first: bool | None = None


@dataclass
class Column:
    type: Type
    values: Sequence[Value]
    notes: list[str] = field(default_factory=list)
    """Its table's name takes the place of `{table}`."""
    habits: Habits = field(default_factory=Habits)
    """Its own cells prove these."""
    is_ambiguous: bool = False
    example: str = ""
    """A column of dates was written like this, if not in ISO form. One of text has a figure such as this."""

    @property
    def is_numeric(self) -> bool:
        return self.type in ("INTEGER", "REAL")


def typed(cells: Cells, habits: Habits, labels: Collection[int] = ()) -> Column:
    """The cells in the rows `labels` say such things as "Total", and do not count against a type."""
    texts, stored = cells.texts, cells.stored
    kinds = set(map(type, stored)) - {type(None)}
    if kinds == {bool} and all(
        value is not None or not text for text, value in zip(texts, stored, strict=True)
    ):
        return Column("BOOLEAN", stored)
    if str in kinds:  # A spreadsheet's dates are stored in ISO form.
        texts = [value if isinstance(value, str) else text for text, value in zip(texts, stored, strict=True)]
    if labels:
        texts = list(texts)
        for row in labels:
            texts[row] = ""
    numbers = (
        [each if type(each) in (int, float) else None for each in stored] if kinds & {int, float} else []
    )
    sample = [text for text in texts[:: len(texts) // _SAMPLE + 1] if text] or [*filter(None, texts)][
        :_SAMPLE
    ]
    figures = [text for text in sample if re.match(r"\W{0,3}\d", text)]
    column = None
    if numbers or any(map(notation_of, sample)):
        column = _Numbers(cells, texts, numbers).column(habits)
    if not column and any(map(day_of, sample)):
        column = _dates(identifier(cells.name), cells.written() if cells.is_json else texts, habits)
    has_figures = 3 * len(figures) > len(sample) and not _NAMES_CODES.search(cells.name)
    return column or Column("TEXT", _texts(cells), example=figures[0] if has_figures else "")


def _texts(cells: Cells) -> Sequence[Value]:
    if cells.is_json:
        return cells.written()
    # Beside a plus, a hyphen is a sign.
    empty = _NO_TEXT if "+" in cells.texts else _NO_TEXT | {"-"}
    return cells.texts if empty.isdisjoint(cells.texts) else [None if t in empty else t for t in cells.texts]


def _fits(count: int, others: Counter[str]) -> bool:
    """Words, which mostly stand for a missing value, may fill up to half of a column."""
    against = sum(
        n for text, n in others.items() if not (_NO_VALUE.fullmatch(text) or _NOT_KNOWN.fullmatch(text))
    )
    are_words = not any(re.search(r"\d", text) for text in others)
    return count > 0 and count >= (0.5 if are_words else _ENOUGH) * (count + against)


def _misfit_note(name: str, misfits: list[str], what: str) -> list[str]:
    count = f"{counted(len(misfits), 'cell')} of {name} {'are' if misfits[1:] else 'is'}"
    return [f"{count} NULL, being no {what}: {examples(misfits)}. See {{table}}_text."] if misfits else []


class _Numbers:
    """It narrows the notations of a column down to those that agree, and reads the cells that have them."""

    def __init__(
        self, cells: Cells, texts: Sequence[str], stored: Sequence[float | bool | str | None]
    ) -> None:
        self._cells, self._name, self._stored = cells, identifier(cells.name), stored
        self._displays: dict[str, float] = {}
        if stored:
            pairs = [(text, value) for text, value in zip(texts, stored, strict=True) if value is not None]
            self._displays = {text: float(value) for text, value in pairs if text}
            texts = [text if value is None else "" for text, value in zip(texts, stored, strict=True)]
        self._texts, self._shapes = texts, shapes_of(texts)
        self._counts = Counter(self._shapes)
        self._notations = {shape: found for shape in self._counts if (found := notation_of(shape))}

    def column(self, habits: Habits) -> Column | None:
        displays = dict(zip(shapes_of([*self._displays]), self._displays, strict=False))
        formats = {text: found for shape, text in displays.items() if (found := notation_of(shape))}
        if self._are_codes() or any(each.is_code and each.digits[0] == "0" for each in formats.values()):
            return None
        proven = self._agree_on_mark()
        mark = proven or habits.mark or "."
        unit = self._agree_on_unit()
        if 5 * self._count(lambda each: each.has_letter) < self._count(lambda _: True):
            self._keep(lambda each: not each.has_letter)
        others = Counter({shape: n for shape, n in self._counts.items() if shape not in self._notations})
        if not _fits(
            len(self._texts) - others.total() + len(self._stored) - self._stored.count(None), others
        ):
            return None
        percent = next((text for text, each in formats.items() if each.unit == "%"), "")
        values = self._values(mark, is_fraction=bool(percent))
        is_ambiguous = not proven and bool(self._count(lambda each: each.is_ambiguous))
        notes = self._doubts(values, mark, is_ambiguous, {s for s in others if not _NO_VALUE.fullmatch(s)})
        units = sorted({unit, *(each.unit for each in formats.values() if each.is_money)} - {""})
        if percent:
            notes.append(f"{self._name} holds fractions: {percent} is {shown(self._displays[percent])}.")
        elif units[1:]:
            notes.append(f"{self._name} mixes {' and '.join(units)}, which {{table}}_text shows.")
        elif units:
            notes.append(f"{self._name} is in {units[0]}.")
        kind: Type = "REAL" if float in set(map(type, values)) else "INTEGER"
        return Column(kind, values, notes, Habits(mark=proven), is_ambiguous)

    def _are_codes(self) -> bool:
        if any(each.is_code for each in self._notations.values()):
            return True
        are_plain = not self._cells.is_json and all(map(str.isdigit, self._notations))
        return bool(self._notations and not are_plain and _NAMES_CODES.search(self._cells.name))

    def _count(self, test: Callable[[Notation], bool]) -> int:
        return sum(self._counts[shape] for shape, each in self._notations.items() if test(each))

    def _keep(self, test: Callable[[Notation], bool]) -> None:
        self._notations = {shape: each for shape, each in self._notations.items() if test(each)}

    def _agree_on_mark(self) -> Mark | None:
        points, commas = self._count(lambda n: n.marks == (".",)), self._count(lambda n: n.marks == (",",))
        if not (points or commas):
            return None
        mark: Mark = "," if commas > points else "."
        self._keep(lambda each: mark in each.marks)
        return mark

    def _agree_on_unit(self) -> str:
        """Accounts give a currency or a percent sign in some rows only, but 5 among grams is unknown."""
        units = Counter[str]()
        for shape, each in self._notations.items():
            units[each.unit] += self._counts[shape]
        unit = max(filter(None, units), key=units.__getitem__, default="")
        may_be_bare = unit == "%" or self._count(lambda each: each.unit == unit and each.is_money)
        if not may_be_bare and units[""] > units[unit]:
            unit = ""
        self._keep(
            lambda n: n.unit == unit or (not n.unit and bool(may_be_bare or not n.digits.strip("0.,")))
        )
        return unit

    def _values(self, mark: Mark, *, is_fraction: bool) -> Sequence[Value]:
        readers: dict[str, Callable[[str], Value]] = dict.fromkeys(self._counts, lambda _: None)
        for shape, each in self._notations.items():
            readers[shape] = (each._replace(power=-2) if is_fraction and each.unit == "%" else each).reader(
                mark
            )
        if len(distinct := set(readers.values())) == 1:
            values = list(map(distinct.pop(), self._texts))
        else:
            values = [readers[shape](text) for shape, text in zip(self._shapes, self._texts, strict=True)]
        if not self._stored:
            return values
        values = [read if kept is None else kept for read, kept in zip(values, self._stored, strict=True)]
        if self._cells.is_json or any(
            isinstance(each, float) and (each % 1 or abs(each) > 1e15) for each in values
        ):
            return values
        return [None if each is None else int(each) for each in values]  # A spreadsheet has only floats.

    def _doubts(
        self, values: Sequence[Value], mark: Mark, is_ambiguous: bool, misfits: set[str]
    ) -> list[str]:
        def first(test: Callable[[Notation], bool]) -> str:
            shape = next((shape for shape, each in self._notations.items() if test(each)), None)
            row = self._shapes.index(shape) if shape else -1
            return f"{literal(self._texts[row])} as {shown(values[row])}" if shape else ""

        texts = [t for s, t in zip(self._shapes, self._texts, strict=True) if s in misfits] if misfits else []
        notes = _misfit_note(self._name, texts, "number like the others")
        if is_ambiguous:
            notes.append(f"{self._name} is ambiguous: it reads {first(lambda each: each.is_ambiguous)}.")
        if self._count(lambda each: each.unit == "%") and (bare := first(_is_bare)):
            notes.append(f"{self._name} has cells with no %, and reads {bare}.")
        readings = [
            first(lambda each: mark == "," and not is_ambiguous and each.marks == (",",)),
            first(lambda each: each.is_bracketed),
            first(lambda each: bool(each.power)),
            first(lambda each: each.has_remark),
        ]
        found = ", ".join(dict.fromkeys(filter(None, readings)))
        return notes + [f"{self._name} reads {found}."] * bool(found)


def _is_bare(notation: Notation) -> bool:
    return not notation.unit and bool(notation.digits.strip("0.,"))


def _dates(name: str, texts: Sequence[str | None], habits: Habits) -> Column | None:
    counts = Counter(filter(None, texts))
    shapes = shapes_of([*counts])
    iso_shapes = {shape for shape in set(shapes) if ISO.fullmatch(shape)}
    meanings = {text: text for text, shape in zip(counts, shapes, strict=True) if shape in iso_shapes}
    days = {text: day for text in counts if text not in meanings and (day := day_of(text))}
    proven = _proven_order(days, counts)
    unsure = next((text for text, day in days.items() if _is_either(day)), "")
    day_first = (
        proven if proven is not None else bool(habits.day_first or (unsure and days[unsure].has_points))
    )
    meanings |= {
        text: iso for text, day in days.items() if (iso := day.day_first if day_first else day.month_first)
    }
    years = {text: text for text in counts if re.fullmatch(r"[12]\d{3}", text)}
    others = Counter({text: n for text, n in counts.items() if text not in meanings and text not in years})
    if not meanings or not _fits(counts.total() - others.total(), others):
        return None
    meanings |= years
    notes = _misfit_note(name, [text for text in others.elements() if not _NO_VALUE.fullmatch(text)], "date")
    is_ambiguous = bool(unsure) and (proven is None or any(text in days for text in others))
    if is_ambiguous:
        order = "day first" if day_first else "month first"
        notes.append(f"{name} is ambiguous: it reads {literal(unsure)} as {meanings[unsure]}, {order}.")
    elif short := next((text for text, day in days.items() if day.has_short_year and text in meanings), ""):
        notes.append(f"{name} reads {literal(short)} as {meanings[short]}.")
    if part := next((each for each in meanings.values() if len(each) < 10), ""):
        notes.append(f"{name} has dates such as '{part}', which need substr and not the date functions.")
    example = next((text for text in days if text in meanings), "")
    values = texts if not (days or others or "" in texts) else [meanings.get(text or "") for text in texts]
    return Column("DATE", values, notes, Habits(day_first=proven), is_ambiguous, example)


def _is_either(day: Day) -> bool:
    return bool(day.day_first and day.month_first) and day.day_first != day.month_first


def _proven_order(days: dict[str, Day], counts: Counter[str]) -> bool | None:
    only_day_first = sum(counts[text] for text, day in days.items() if not day.month_first)
    only_month_first = sum(counts[text] for text, day in days.items() if not day.day_first)
    return only_day_first >= only_month_first if only_day_first or only_month_first else None
