"""Finds the tables on a page, from the best evidence to the weakest: grids, horizontal rules, alignment."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from trotline.extract.pdf.geometry import Box, PageContent, Table, Word
from trotline.extract.pdf.tables import regions, rules
from trotline.extract.pdf.tables.aligned import aligned_table
from trotline.extract.pdf.tables.checks import (
    is_aligned_table,
    is_contents,
    is_diagram,
    is_form,
    is_listing,
    is_table,
    is_wrapped_table,
)
from trotline.extract.pdf.tables.forms import blank_forms
from trotline.extract.pdf.tables.grid import grid_table, is_lattice
from trotline.extract.pdf.tables.headers import has_data
from trotline.extract.pdf.tables.phrases import Line, is_value, lines_of
from trotline.extract.pdf.tables.rules import Rules
from trotline.extract.pdf.tables.wrapped import wrapped_runs

_MOST_CANDIDATES = 60
"""Of one kind on a page, largest first."""


class _FreeWords:
    """The words that no table has taken."""

    def __init__(self, words: list[Word]) -> None:
        self._words = sorted(words, key=lambda word: word.middle[1])
        self._ys = [word.middle[1] for word in self._words]
        self._taken: set[Word] = set()
        self.order = {word: index for index, word in enumerate(words)}

    def within(self, box: Box) -> list[Word]:
        return [word for word in self._all_within(box) if word not in self._taken]

    def is_clear(self, box: Box) -> bool:
        return self.has(self._all_within(box))

    def _all_within(self, box: Box) -> list[Word]:
        level = self._words[bisect_left(self._ys, box.top) : bisect_right(self._ys, box.bottom)]
        return [word for word in level if box.left <= (word.left + word.right) / 2 <= box.right]

    def as_drawn(self) -> list[Word]:
        return [word for word in self.order if word.upright and word not in self._taken]

    def has(self, words: Iterable[Word]) -> bool:
        return self._taken.isdisjoint(words)

    def take(self, table: Table) -> None:
        self._taken.update(_words(table))


def find_tables(page: PageContent) -> list[Table]:
    """No word is in two cells. The words in no cell are the page's running text."""
    free = _FreeWords(page.words)
    tables = []
    for table in _tables(page, free):
        free.take(table)
        tables.append(table)
    return sorted(tables, key=lambda table: (table.box.top, table.box.left))


def _tables(page: PageContent, free: _FreeWords) -> Iterator[Table]:
    drawn = rules.drawn(page)
    shaded = rules.with_shading(drawn, page) if page.fills else drawn
    yield from _grids(page, free, drawn, is_drawn=True)
    if page.fills:
        yield from _grids(page, free, shaded, is_drawn=False)
    across = Rules(shaded.horizontal, drawn.vertical)
    words = free.as_drawn()
    columns = list(regions.page_columns(lines_of(words, drawn.vertical)))
    forms = [
        form
        for lines in columns
        for form in blank_forms(lines, across.horizontal, free.order)
        if free.is_clear(form.box) and is_form(form, page) and not is_contents(lines_of(_words(form), []))
    ]
    wrapped = sorted([*_wrapped(page, free, across), *forms], key=lambda table: -len(_words(table)))
    for table in chain(
        _between_rules(page, free, drawn),
        _between_rules(page, free, across) if page.fills else (),
        _unruled(page, free, drawn, columns),
        wrapped,
    ):
        # Rules and alignment may show only a part of a table whose text wraps.
        rivals = [other for other in wrapped if _is_better(other, table)]
        yield from islice((each for each in (*rivals, table) if free.has(_words(each))), 1)


def _is_better(rival: Table, table: Table) -> bool:
    """It has more of the same table, not counting any text that was taken from beside it."""
    ours, theirs = _words(rival), _words(table)
    shared = [word for word in theirs if rival.box.left < word.right and word.left < rival.box.right]
    return not ours.isdisjoint(theirs) and len(ours) + (len(shared) < 0.8 * len(theirs)) > len(shared)


def _words(table: Table) -> set[Word]:
    return {word for row in table.rows for cell in row for word in cell}


def _unruled(page: PageContent, free: _FreeWords, found: Rules, columns: list[list[Line]]) -> Iterator[Table]:
    if not all(free.has(line.words) for column in columns for line in column):
        columns = list(regions.page_columns(lines_of(free.as_drawn(), found.vertical)))
    for column in columns:
        for run in regions.unruled_runs(column):
            if table := _aligned(run, page, free, found, has_rules=False):
                yield table


def _wrapped(page: PageContent, free: _FreeWords, found: Rules) -> Iterator[Table]:
    seen = set()
    for words, is_captioned in wrapped_runs(free.as_drawn()):
        if (ends := (words[0], words[-1])) in seen:
            continue
        seen.add(ends)
        lines = lines_of(words, found.vertical)
        if is_contents(lines) or is_listing(lines):
            continue
        table = aligned_table(lines, found.horizontal, free.order)
        if table and is_wrapped_table(table, page, found.horizontal, is_captioned=is_captioned):
            yield table


def _grids(page: PageContent, free: _FreeWords, found: Rules, *, is_drawn: bool) -> Iterator[Table]:
    grids = sorted(rules.connected(found), key=lambda grid: -len(grid.horizontal) * len(grid.vertical))
    for grid in grids[:_MOST_CANDIDATES]:
        words = free.within(grid.box)
        if len(words) > 1 and (table := grid_table(grid, words, free.order)):
            table = _with_unruled_part(table, page, free, found) or table
            if is_lattice(grid):
                is_blank = is_drawn and free.is_clear(grid.box) and is_form(table, page)
                if is_blank or is_table(table, page, ruled=True):
                    yield table
            elif is_table(table, page, ruled=True) and not is_diagram(table):
                yield table


def _with_unruled_part(grid: Table, page: PageContent, free: _FreeWords, found: Rules) -> Table | None:
    """Some tables have a grid only around their header, or only around their numbers."""
    left, top, right, bottom = grid.box
    if len(grid.rows) <= 3:
        inside = lines_of(free.within(grid.box), found.vertical)
        below = lines_of(free.within(Box(left, bottom, right, page.height)), found.vertical)
        if not below or below[0].baseline - bottom > 2.5 * below[0].size or any(map(has_data, inside)):
            return None
        run = next(regions.unruled_runs(inside + below), [])
        table = _aligned(run, page, free, found, has_rules=True) if run and run[0] in inside else None
        return (
            table if table and table.box.bottom > bottom and len(table.columns) >= len(grid.columns) else None
        )
    if sum(is_value(row[0]) for row in grid.rows) < 0.7 * len(grid.rows):
        return None
    labels = lines_of(free.within(Box(0, top, left, bottom)), [])
    if len(labels) < 0.7 * len(grid.rows) or any(len(n.phrases) > 1 for n in labels):
        return None
    if sum(n.phrases[0].is_prose for n in labels) > len(labels) / 3:
        return None
    lines = lines_of(free.within(Box(0, top, right, bottom)), found.vertical)
    return _aligned(lines, page, free, found, has_rules=True)


def _between_rules(page: PageContent, free: _FreeWords, found: Rules) -> Iterator[Table]:
    for stack in regions.stacks(found.horizontal)[:_MOST_CANDIDATES]:
        _, left, right = stack[0]
        highest, lowest = regions.reach(stack, found.horizontal)
        ys = [highest, *(rule.position for rule in stack), lowest]
        bands = [
            lines_of(free.within(Box(left - 5, top + 0.01, right + 5, bottom)), found.vertical)
            for top, bottom in pairwise(ys)
        ]
        for run in regions.ruled_runs(bands, stack):
            if all(free.has(line.words) for line in run) and (
                table := _aligned(run, page, free, found, has_rules=True)
            ):
                yield table


def _aligned(
    lines: list[Line], page: PageContent, free: _FreeWords, found: Rules, *, has_rules: bool
) -> Table | None:
    if is_contents(lines) or is_listing(lines):
        return None
    table = aligned_table(lines, found.horizontal, free.order)
    return (
        table
        if table and is_aligned_table(table, page, free.order, found.horizontal if has_rules else None)
        else None
    )
