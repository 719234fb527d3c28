"""A column with its type and its values. What was doubtful or did not fit is in its notes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from trotline.data.cells import Value
from trotline.data.numbers import Mark
from trotline.data.wording import counted, examples

Type = Literal["INTEGER", "REAL", "BOOLEAN", "DATE", "TEXT"]

NO_VALUE = re.compile(
    r"(?i)[$€£]?\s*[-–—−‒―]{0,3}\s*(?:\[\w{1,3}\]|[*†‡])?|#?n[/.]?a\.?|n\.d\.|null|none|nil|nan|\\N|[.…:·]{1,3}"
)
_NOT_KNOWN = re.compile(r"(?i)\?+|unknown|tb[acd]|not \w+|#[\w/]+[!?]|pending|missing|x")
"""These say nothing against a column's type, but a total over the column lacks them."""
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
    has_times: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.type in ("INTEGER", "REAL")


def fits(count: int, others: Counter[str]) -> bool:
    """Words, which mostly stand for a missing value, may fill up to half of a column."""
    against = sum(
        n for text, n in others.items() if not (NO_VALUE.fullmatch(text) or _NOT_KNOWN.fullmatch(text))
    )
    are_words = not any(re.search(r"\d", text) for text in others)
    return count > 0 and count >= (0.5 if are_words else _ENOUGH) * (count + against)


def misfit_note(name: str, misfits: list[str], what: str) -> list[str]:
    count = f"{counted(len(misfits), 'cell')} of {name} {'are' if misfits[1:] else 'is'}"
    return [f"{count} NULL, being no {what}: {examples(misfits)}. See {{table}}_text."] if misfits else []
