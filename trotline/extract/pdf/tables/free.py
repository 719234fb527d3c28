"""Keeps track of the words on a page that no table has taken."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from trotline.extract.pdf.geometry import Box, Table, Word
from trotline.extract.pdf.tables.phrases import Line, by_baseline, line_of
from trotline.extract.pdf.tables.rules import Rule


class FreeWords:
    def __init__(self, words: list[Word], vertical: list[Rule]) -> None:
        self.order = {word: index for index, word in enumerate(words)}
        ys = {word: word.middle[1] for word in words}
        self._words, self._ys = sorted(words, key=ys.__getitem__), sorted(ys.values())
        self._vertical = vertical
        self._taken: set[Word] = set()
        self._lines: dict[tuple[Word, ...], Line] = {}

    def as_drawn(self) -> list[Word]:
        return [word for word in self.order if word.upright and word not in self._taken]

    def within(self, box: Box) -> list[Word]:
        return [word for word in self._all_within(box) if word not in self._taken]

    def is_clear(self, box: Box) -> bool:
        return self.has(self._all_within(box))

    def has(self, words: Iterable[Word]) -> bool:
        return self._taken.isdisjoint(words)

    def take(self, table: Table) -> None:
        self._taken |= table.words()

    def lines(self, words: Iterable[Word]) -> list[Line]:
        """Each way of finding tables asks for much the same lines, which are costly to make."""
        keys = list(map(tuple, by_baseline(words)))
        for key in keys:
            if key not in self._lines:
                self._lines[key] = line_of(list(key), self._vertical)
        return [self._lines[key] for key in keys]

    def _all_within(self, box: Box) -> list[Word]:
        level = self._words[bisect_left(self._ys, box.top) : bisect_right(self._ys, box.bottom)]
        return [word for word in level if box.left <= (word.left + word.right) / 2 <= box.right]
