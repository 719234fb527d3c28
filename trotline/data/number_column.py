"""Reads a column of numbers, in the notation and the unit that its cells agree on."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from trotline.data.cells import Cells, Value, shapes_of
from trotline.data.columns import NO_VALUE, Column, Habits, Type, fits, misfit_note
from trotline.data.numbers import Mark, Notation, notation_of
from trotline.data.wording import examples, identifier, literal, shown

_NAMES_CODES = re.compile(
    r"(?i)(?<![a-z])(?<!per )(?<!by )(?:id|code|postcode|version|release|phone|tel|fax|zip|isbn|sku|ip)$"
    r"|[a-z](?-i:Id|Code|Phone)$"
)
_WIDE = re.compile("[，．０-９]")
NARROW = str.maketrans("，．０１２３４５６７８９", ",.0123456789")


class NumberColumn:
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
        if _WIDE.search("".join(texts)):
            texts = [text.translate(NARROW) for text in texts]
        self._texts, self._shapes = texts, shapes_of(texts)
        self._counts = Counter(self._shapes)
        self._notations = {shape: found for shape in self._counts if (found := notation_of(shape))}

    def column(self, habits: Habits) -> Column | None:
        displays = dict(zip(shapes_of([*self._displays]), self._displays, strict=False))
        formats = {text: found for shape, text in displays.items() if (found := notation_of(shape))}
        if self._are_codes() or any(each.is_code and each.digits[0] == "0" for each in formats.values()):
            return None
        proven = self._agree_on_mark()
        mark = proven or habits.mark or self._likely_mark()
        unit = self._agree_on_unit()
        if 5 * self._count(lambda each: each.has_letter) < self._count(lambda _: True):
            self._keep(lambda each: not each.has_letter)
        others = Counter({shape: n for shape, n in self._counts.items() if shape not in self._notations})
        if not fits(len(self._texts) - others.total() + len(self._stored) - self._stored.count(None), others):
            return None
        percent = next((text for text, each in formats.items() if each.unit == "%"), "")
        verb = "holds" if all(each.unit == "%" for each in formats.values()) else "also has"
        values = self._values(mark, is_fraction=bool(percent))
        is_ambiguous = not proven and bool(self._count(lambda each: each.is_ambiguous))
        if habits.mark == "." and not self._count(lambda each: each.is_ambiguous and "." in each.digits):
            is_ambiguous = False  # Another column has shown that commas part the thousands.
        notes = self._doubts(values, mark, is_ambiguous, {s for s in others if not NO_VALUE.fullmatch(s)})
        units = sorted({unit, *(each.unit for each in formats.values() if each.is_money)} - {""})
        if percent:
            notes.append(f"{self._name} {verb} fractions: {percent} is {shown(self._displays[percent])}.")
        elif units[1:]:
            notes.append(f"{self._name} mixes {' and '.join(units)}, which {{table}}_text shows.")
        elif units:
            notes.append(f"{self._name} is in {units[0]}.")
        kind: Type = "REAL" if float in set(map(type, values)) else "INTEGER"
        return Column(kind, values, notes, Habits(mark=proven), is_ambiguous)

    def _are_codes(self) -> bool:
        if any(each.is_code for each in self._notations.values()):
            return True
        are_plain = not self._cells.is_json and all(
            s.isdigit() or not re.search(r"\d", s) for s in self._counts
        )
        has_figures = (self._notations and not are_plain) or (self._cells.is_json and self._displays)
        return bool(has_figures and _NAMES_CODES.search(self._cells.name))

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

    def _likely_mark(self) -> Mark:
        """A column of decimals has few whole numbers, so 3.597 beside 732 and 58 is in thousands."""
        wholes = self._count(lambda each: each.digits.isdigit() and bool(each.digits.strip("0")))
        has_others = self._count(
            lambda each: "," in each.digits or (each.digits.isdigit() and len(each.digits) > 3)
        )
        return "," if wholes > 1 and not has_others and not self._stored else "."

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

    def _twins(self) -> list[str]:
        """Versions and numbered sections, such as 3.1 and 3.10, differ only as text."""
        places = {len(shape.partition(".")[2]) for shape, each in self._notations.items() if each.is_bare} - {
            0
        }
        texts = set(self._texts) if len(places) > 1 else set()
        longer = min(
            (text for text in texts if text[-1:] == "0" and "." in text[:-2] and text[:-1] in texts),
            default="",
        )
        return [longer[:-1], longer] if longer else []

    def _doubts(
        self, values: Sequence[Value], mark: Mark, is_ambiguous: bool, misfits: set[str]
    ) -> list[str]:
        def first(test: Callable[[Notation], bool]) -> str:
            shape = next((shape for shape, each in self._notations.items() if test(each)), None)
            row = self._shapes.index(shape) if shape else -1
            return f"{literal(self._texts[row])} as {shown(values[row])}" if shape else ""

        texts = [t for s, t in zip(self._shapes, self._texts, strict=True) if s in misfits] if misfits else []
        notes = misfit_note(self._name, texts, "number like the others")
        if is_ambiguous:
            notes.append(f"{self._name} is ambiguous: it reads {first(lambda each: each.is_ambiguous)}.")
        if self._count(lambda each: each.unit == "%") and (bare := first(_is_bare)):
            notes.append(f"{self._name} has cells with no %, and reads {bare}.")
        if twins := self._twins():
            notes.append(f"{self._name} reads {examples(twins)} as the same number. See {{table}}_text.")
        may_mean_a_credit = bool(self._count(_is_unsigned)) and not self._count(lambda each: each.is_negative)
        readings = [
            first(lambda each: mark == "," and not is_ambiguous and each.marks == (",",)),
            first(lambda each: each.is_bracketed),
            first(lambda each: each.has_plus and may_mean_a_credit),
            first(lambda each: bool(each.power)),
            first(lambda each: each.has_remark),
        ]
        found = ", ".join(dict.fromkeys(filter(None, readings)))
        return notes + [f"{self._name} reads {found}."] * bool(found)


def _is_unsigned(notation: Notation) -> bool:
    return not notation.has_plus and bool(notation.digits.strip("0.,"))


def _is_bare(notation: Notation) -> bool:
    return not notation.unit and bool(notation.digits.strip("0.,"))
