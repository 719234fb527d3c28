"""Finds the tables on a page, from the best evidence to the weakest: grids, horizontal rules, alignment."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

from trotline.extract.pdf.geometry import Box, PageContent, Table, Word
from trotline.extract.pdf.tables import regions, rules
from trotline.extract.pdf.tables.aligned import aligned_table
from trotline.extract.pdf.tables.charts import is_diagram
from trotline.extract.pdf.tables.checks import (
    is_aligned_table,
    is_contents,
    is_form,
    is_listing,
    is_table,
    is_wrapped_table,
)
from trotline.extract.pdf.tables.forms import form_runs
from trotline.extract.pdf.tables.free import FreeWords
from trotline.extract.pdf.tables.grid import grid_table, is_lattice
from trotline.extract.pdf.tables.headers import has_data
from trotline.extract.pdf.tables.phrases import Line, is_value, lines_of
from trotline.extract.pdf.tables.rules import Rule, Rules
from trotline.extract.pdf.tables.wrapped import wrapped_runs

_MOST_CANDIDATES = 60
"""Of one kind on a page, largest first."""


class _Sparse(NamedTuple):
    """These words may be a table whose text wraps, or a blank form. It is made only if it is wanted."""

    words: set[Word]
    table: Callable[[], Table | None]


def find_tables(page: PageContent) -> list[Table]:
    """No word is in two cells. The words in no cell are the page's running text."""
    drawn = rules.drawn(page)
    free = FreeWords(page.words, drawn.vertical)
    tables = []
    for table in _tables(page, free, drawn):
        free.take(table)
        tables.append(table)
    return sorted(tables, key=lambda table: (table.box.top, table.box.left))


def _tables(page: PageContent, free: FreeWords, drawn: Rules) -> Iterator[Table]:
    shaded = rules.with_shading(drawn, page) if page.fills else drawn
    yield from _grids(page, free, drawn, is_drawn=True)
    if page.fills:
        yield from _grids(page, free, shaded, is_drawn=False)
    columns = list(regions.page_columns(free.lines(free.as_drawn())))
    sparse = [*_wrapped(page, free, shaded.horizontal), *_forms(page, free, shaded.horizontal, columns)]
    sparse.sort(key=lambda each: -len(each.words))
    for table in chain(
        _between_rules(page, free, drawn.horizontal),
        _between_rules(page, free, shaded.horizontal) if page.fills else (),
        _unruled(page, free, drawn.horizontal, columns),
    ):
        # Rules and alignment may show only a part of a sparse table.
        own = table.words()
        rivals = (each.table() for each in sparse if free.has(each.words) and _is_better(each.words, own))
        if best := next(filter(None, rivals), table if free.has(own) else None):
            yield best
    yield from filter(None, (each.table() for each in sparse if free.has(each.words)))


def _is_better(ours: set[Word], theirs: set[Word]) -> bool:
    """It has more of the same table, not counting any text that was taken from beside it."""
    if ours.isdisjoint(theirs):
        return False
    left, right = min(word.left for word in ours), max(word.right for word in ours)
    shared = sum(left < word.right and word.left < right for word in theirs)
    return len(ours) > shared or (len(ours) == shared and shared < 0.8 * len(theirs))


def _wrapped(page: PageContent, free: FreeWords, horizontal: list[Rule]) -> Iterator[_Sparse]:
    def table_of(words: list[Word], is_captioned: bool) -> Table | None:
        table = _table_of(free.lines(words), free, horizontal)
        return (
            table if table and is_wrapped_table(table, page, horizontal, is_captioned=is_captioned) else None
        )

    for words, is_captioned in wrapped_runs(free.as_drawn()):
        yield _Sparse(set(words), cache(partial(table_of, words, is_captioned)))


def _forms(
    page: PageContent, free: FreeWords, horizontal: list[Rule], columns: list[list[Line]]
) -> Iterator[_Sparse]:
    def table_of(lines: list[Line], blanks: list[float]) -> Table | None:
        if not (table := _table_of(lines, free, horizontal)):
            return None
        table.rows += [[[] for _ in table.columns] for _ in blanks]
        table.box = table.box._replace(bottom=max([table.box.bottom, *blanks]))
        has_rows = len(table.rows) > table.header_rows + 1
        return table if has_rows and free.is_clear(table.box) and is_form(table, page) else None

    for column in columns:
        for lines, blanks in form_runs(column, horizontal):
            yield _Sparse(
                {word for line in lines for word in line.words}, cache(partial(table_of, lines, blanks))
            )


def _grids(page: PageContent, free: FreeWords, found: Rules, *, is_drawn: bool) -> Iterator[Table]:
    grids = sorted(rules.connected(found), key=lambda grid: -len(grid.horizontal) * len(grid.vertical))
    for grid in grids[:_MOST_CANDIDATES]:
        words = free.within(grid.box)
        if len(words) > 1 and (table := grid_table(grid, words, free.order)):
            table = _with_unruled_part(table, page, free, found) or table
            if is_table(table, page, ruled=True):
                if is_lattice(grid) or not is_diagram(table):
                    yield table
            elif is_drawn and is_lattice(grid) and free.is_clear(grid.box) and is_form(table, page):
                yield table


def _with_unruled_part(grid: Table, page: PageContent, free: FreeWords, found: Rules) -> Table | None:
    """Some tables have a grid only around their header, or only around their numbers."""
    left, top, right, bottom = grid.box
    if len(grid.rows) <= 3:
        inside = lines_of(free.within(grid.box), found.vertical)
        below = lines_of(free.within(Box(left, bottom, right, page.height)), found.vertical)
        if not below or below[0].baseline - bottom > 2.5 * below[0].size or any(map(has_data, inside)):
            return None
        form = next(form_runs(inside + below, found.horizontal), None) if len(grid.rows) == 1 else None
        if form and form[0][0] in inside:
            return None
        run = next(regions.unruled_runs(inside + below), [])
        table = _ruled(run, page, free, found.horizontal) if run and run[0] in inside else None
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
    return _ruled(lines, page, free, found.horizontal)


def _between_rules(page: PageContent, free: FreeWords, horizontal: list[Rule]) -> Iterator[Table]:
    for stack in regions.stacks(horizontal)[:_MOST_CANDIDATES]:
        _, left, right = stack[0]
        highest, lowest = regions.reach(stack, horizontal)
        ys = [highest, *(rule.position for rule in stack), lowest]
        bands = [
            free.lines(free.within(Box(left - 5, top + 0.01, right + 5, bottom)))
            for top, bottom in pairwise(ys)
        ]
        for run in regions.ruled_runs(bands, stack):
            if all(free.has(line.words) for line in run) and (table := _ruled(run, page, free, horizontal)):
                yield table


def _unruled(
    page: PageContent, free: FreeWords, horizontal: list[Rule], columns: list[list[Line]]
) -> Iterator[Table]:
    if not all(free.has(line.words) for column in columns for line in column):
        columns = list(regions.page_columns(free.lines(free.as_drawn())))
    for column in columns:
        for run in regions.unruled_runs(column):
            if (table := _table_of(run, free, horizontal)) and is_aligned_table(
                table, page, free.order, None
            ):
                yield table


def _ruled(lines: list[Line], page: PageContent, free: FreeWords, horizontal: list[Rule]) -> Table | None:
    table = _table_of(lines, free, horizontal)
    return table if table and is_aligned_table(table, page, free.order, horizontal) else None


def _table_of(lines: list[Line], free: FreeWords, horizontal: list[Rule]) -> Table | None:
    return None if is_contents(lines) or is_listing(lines) else aligned_table(lines, horizontal, free.order)
