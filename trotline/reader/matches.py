"""What matches a query, and its parts: the best matches first, and then the rest in page order."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from trotline.document.blocks import Block
from trotline.document.leaves import Leaf, Position
from trotline.document.writers.plain import PlainWriter
from trotline.paging.tokens import estimate_tokens
from trotline.ranking.passages import Candidate
from trotline.reader.assembly import Selection
from trotline.reader.passages import Passage, split_once
from trotline.reader.window import Window

WEAKEST_SHARE = 0.3
"""A passage with less than this share of the best one's score matches only if it has every word."""
_LEAST_ROW_TOKENS = 3
_AFTER_THE_BEST = 1e-6
_MOST_MISSES = 100
"""Once so many matches in a row have not fitted, the budget counts as full."""


class Matches(msgspec.Struct, frozen=True, omit_defaults=True):
    """Passages are known by their numbers."""

    size: int
    """A passage has at most this many tokens."""
    scores: dict[int, float] = {}
    """These passages are worth showing first. Some only stand beside a match."""
    found: list[int] = []
    """These count as matches, and are still to be shown."""
    rows: dict[int, list[int]] = {}
    """So do these rows of long tables, each of which has only an empty passage."""
    exact: int = 0
    """So many matches have every word of the query."""
    candidates: dict[int, Candidate] = {}
    """These are ranked by meaning, if the page lacks the query's words but may say the same in others."""
    defined: list[tuple[int, int]] = []
    """If the query is a name, each definition of it starts and ends here, best first."""
    total: str = ""
    """Once the first part has been given, this says how many matches there were."""
    window: Window | None = None
    """The passages are those of these sections, if not of the whole document."""

    @property
    def count(self) -> int:
        return len(self.found) + sum(map(len, self.rows.values()))

    def ranked(self, scores: Sequence[float]) -> "Matches":
        """The candidates have been given these scores. Matches by keywords still count."""
        weakest = max(scores, default=0) * WEAKEST_SHARE
        best = {n: score for n, score in zip(self.candidates, scores, strict=True) if score > weakest}
        others = {n: self.scores.get(n, 0) * _AFTER_THE_BEST for n in self.found}
        return replace(self, scores=others | best, found=sorted({*self.found, *best}), candidates={})


class Place(NamedTuple):
    """A later part begins at this one of the matches that are left, and so far into it."""

    match: int = 0
    offset: int = 0


class Shown(NamedTuple):
    leaves: list[Leaf]
    summary: str
    """It says how many matches there are, and how many of them the leaves have."""
    left: Matches
    rest: Place


def show_matches(
    blocks: tuple[Block, ...],
    matches: Matches,
    place: Place,
    writer: PlainWriter,
    budget: int,
    *,
    has_anchors: bool = True,
) -> Shown:
    leaves, passages = split_once(matches.window.of(blocks) if matches.window else blocks, matches.size)
    passages = passages if has_anchors else [replace(each, anchor="") for each in passages]
    most = place.match + budget // _LEAST_ROW_TOKENS + 1
    listed = list(islice(_in_page_order(matches, passages), place.match, most))
    rows = [replace(passages[n], start=start) for start, n in listed if n in matches.rows]
    extra = iter(range(len(passages), len(passages) + len(rows)))
    numbers = [next(extra) if n in matches.rows else n for _, n in listed]
    room, offset, excess = budget + 1, 0, 0
    while excess >= 0:
        selection = Selection(leaves, passages, rows, writer, room := room - excess - 1)
        _choose(selection, matches, [] if place.offset else numbers, len(passages), room)
        chosen = selection.leaves()
        excess = estimate_tokens(writer.write(chosen)) - budget - 1 if chosen else -1
    if not chosen:
        best = max(matches.scores, key=matches.scores.__getitem__, default=numbers[0])
        chosen, offset = selection.part_of(
            matches.defined[0][0] if matches.defined else best, place.offset, budget
        )
    if not matches.total:
        rows_shown = {row.start for n, row in enumerate(rows, len(passages)) if selection.has(n)}
        return _first_part(chosen, matches, passages, selection, rows_shown)
    end = place.match + next((count for count, n in enumerate(numbers) if not selection.has(n)), len(numbers))
    before, after = (_count_from(matches, passages, each) for each in (place.match, end))
    summary = f"{matches.total}; {before - after} shown here, {after} still to come"
    return Shown(chosen, summary, matches, Place(end, offset))


def _first_part(
    chosen: list[Leaf],
    matches: Matches,
    passages: Sequence[Passage],
    selection: Selection,
    shown: set[Position],
) -> Shown:
    found = [n for n in matches.found if not selection.has(n)]
    given = {n: {start.row for start in shown if start.leaf == passages[n].leaf} for n in matches.rows}
    rows = {n: [*filterfalse(given[n].__contains__, own)] for n, own in matches.rows.items()}
    total = _count_from(matches, passages, 0)
    summary = _total(total, matches, passages)
    left = Matches(matches.size, found=found, rows=rows, total=summary, window=matches.window)
    count = total - _count_from(left, passages, 0)
    return Shown(chosen, f"{left.total}; {count if left.count else 'all'} shown", left, Place())


def _choose(selection: Selection, matches: Matches, in_order: list[int], passages: int, budget: int) -> None:
    """The numbers from `passages` on are rows of long tables, which keep half of the first part's budget."""
    if not matches.total:
        in_order = [n for n in in_order if n >= passages]
        reserved = min(budget // 2, 50 * len(in_order))
        selection.left -= reserved
        # Every definition of the name gets its start before any gets its rest.
        for definition in [each for bounds in matches.defined if selection.begin(each := range(*bounds))]:
            selection.complete(definition)
        misses = 0
        for n in sorted(matches.scores, key=lambda n: -matches.scores[n]):
            if (misses := 0 if selection.add_match(n) else misses + 1) > _MOST_MISSES:
                break
        selection.left += reserved
    for n in in_order:
        if not selection.add_match(n):
            return


def _in_page_order(matches: Matches, passages: Sequence[Passage]) -> Iterator[tuple[Position, int]]:
    def rows_of(n: int) -> Iterator[tuple[Position, int]]:
        return ((Position(passages[n].leaf, row), n) for row in matches.rows[n])

    return heapq.merge(((passages[n].start, n) for n in matches.found), *map(rows_of, matches.rows))


def count_of(numbers: Iterable[int], passages: Sequence[Passage]) -> int:
    """A long row has several passages, but is one match."""
    return len({n if passages[n].columns is None else passages[n].start[:2] for n in numbers})


def _count_from(matches: Matches, passages: Sequence[Passage], first: int) -> int:
    earlier = {n for _, n in islice(_in_page_order(matches, passages), first)} if matches.found else set()
    later = [n for n in matches.found if n not in earlier]
    return matches.count - first - len(later) + count_of(later, passages)


def _total(count: int, matches: Matches, passages: Sequence[Passage]) -> str:
    prose = sum(passages[n].columns is None for n in matches.found)
    counts = ((prose, "passage"), (count - prose, "row"))
    total = " and ".join(f"{number} {noun}{'s' * (number != 1)}" for number, noun in counts if number)
    is_mixed = matches.exact < count and (matches.exact or not prose)
    return f"{total} ({matches.exact or 'none'} with every word)" if is_mixed else total
