"""Chooses the type of a column."""

import re
from collections.abc import Collection, Sequence

from trotline.data.cells import Cells, Value
from trotline.data.columns import Column, Habits
from trotline.data.date_column import date_column
from trotline.data.days import day_of
from trotline.data.number_column import NARROW, NumberColumn
from trotline.data.numbers import notation_of
from trotline.data.wording import identifier

_NO_TEXT = frozenset(["", "–", "—", "n/a", "N/A", "#N/A", "\\N", "NULL"])
_TRUTHS = {"true": 1, "false": 0}
_SAMPLE = 200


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
    if sample and set(map(str.lower, sample)) <= _TRUTHS.keys() and (column := _truths(cells, texts)):
        return column
    column = None
    if numbers or any(notation_of(text.translate(NARROW)) for text in sample):
        column = NumberColumn(cells, texts, numbers).column(habits)
    if not column and any(map(day_of, sample)):
        column = date_column(identifier(cells.name), cells.written() if cells.is_json else texts, habits)
    has_figures = 3 * len(figures) > len(sample)
    return column or Column("TEXT", _texts(cells), example=figures[0] if has_figures else "")


def _truths(cells: Cells, texts: Sequence[str]) -> Column | None:
    if cells.stored or not set(map(str.lower, set(texts))) <= {"", *_TRUTHS}:
        return None
    return Column("BOOLEAN", [_TRUTHS.get(text.lower()) for text in texts])


def _texts(cells: Cells) -> Sequence[Value]:
    if cells.is_json:
        return cells.written()
    # Beside a plus, a hyphen is a sign.
    empty = _NO_TEXT if "+" in cells.texts else _NO_TEXT | {"-"}
    return cells.texts if empty.isdisjoint(cells.texts) else [None if t in empty else t for t in cells.texts]
