"""Finds the rows that call themselves a total or a statistic."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from trotline.data.cells import Cells

_WORDS = (
    "total|totaal|totaux|totais|sum|summe|summa|gesamt|ensemble|i alt|razem|ogółem|celkem|spolu|ukupno|skupaj"
    "|toplam|yhteensä|összesen|jumlah|итого|всего|всього|разом|σύνολο|المجموع|合计|合計|总计|総計|總計|小计|小計"
    "|総数|計|합계|both sexes"
)
_WORD = rf"(?:sub[- ]?|zwischen|gesamt|end|ins)?(?:{_WORDS})(?:(?<=total)(?:s|es?|t))?"
WORD = re.compile(rf"\b{_WORD}\b|^all\b(?= \w)", re.I)
_ONLY_THE_WORD = re.compile(
    rf"\W*(?:(?:grand|overall|career|sum|sous)[- ])?{_WORD}(?: g[eé]n[eé]ral\w?)?(?: ?\(.*\))?\W*",
    re.I | re.S,
)
_STATISTIC = re.compile(r"\W*(average|avg|mean|median|min|max|overall|all|career)(?:imum)?\W*", re.I)
_LONGEST = 60
_SMALL = 5000
"""In a table with more rows, labels are looked for only in the first columns and the last rows."""
_FIRST_COLUMNS = _LAST_ROWS = 3


class Label(NamedTuple):
    column: int
    text: str

    @property
    def is_bare(self) -> bool:
        """It says "Total" and hardly more, as the name of a film or of a line of accounts would not."""
        return _ONLY_THE_WORD.fullmatch(self.text) is not None

    @property
    def statistic(self) -> str:
        return found[1].lower() if (found := _STATISTIC.fullmatch(self.text)) else ""


def labels_in(columns: Sequence[Cells]) -> dict[int, Label]:
    found: dict[int, Label] = {}
    for number, cells in reversed([*enumerate(columns)]):
        texts, count = cells.texts, len(cells.texts)
        last = range(max(count - _LAST_ROWS, 0), count)
        searched = set(texts if count <= _SMALL or number < _FIRST_COLUMNS else texts[last.start :])
        joined = "\n".join(searched).lower()
        if any(
            word in joined for word in ("all ", *_WORDS.split("|"))
        ):  # This is far quicker than the pattern.
            labels = {text for text in searched if len(text) <= _LONGEST and WORD.search(text)}
            found |= {row: Label(number, text) for row, text in enumerate(texts) if text in labels}
        for row in last if count > _LAST_ROWS else ():
            if _STATISTIC.fullmatch(texts[row]) and texts.count(texts[row]) == 1:
                found.setdefault(row, Label(number, texts[row]))
    return dict(sorted(found.items()))
