"""The numbers in a manuscript's margin, which count its lines and are no part of its sentences."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter

from trotline.extract.pdf.geometry import PageContent, Word
from trotline.extract.pdf.lines import Line, line_of, rows_of, split_at_gaps

_STEPS = (1, 2, 3, 4, 5, 10)


def line_numbers(page: PageContent, neighbours: Iterable[PageContent]) -> set[Word]:
    """Only prose shows what the numbers are, so a title page or a bibliography goes by its neighbours."""
    runs = _counts(page)
    found = [run for run in runs if _counts_prose(run, page, runs)]
    if doubtful := [run for run in runs if run not in found]:
        known = found.copy()
        for other in neighbours:
            theirs = _counts(other)
            known += [run for run in theirs if _counts_prose(run, other, theirs)]
        found += [run for run in doubtful if any(_are_aligned(run[-1], each[-1]) for each in known)]
    return {word for run in found for word in run}


def _counts(page: PageContent) -> list[list[Word]]:
    """Finds the columns of numbers that rise in equal steps, in a strip that is clear of other words."""
    columns: list[list[Word]] = []
    numbers = [word for word in page.words if word.text.isdecimal() and len(word.text) < 6 and word.upright]
    for word in sorted(numbers, key=attrgetter("left")):
        if columns and word.left < columns[-1][0].right and word.size == columns[-1][0].size:
            columns[-1].append(word)
        elif earlier := next((each for each in columns[-4:] if _are_aligned(each[-1], word)), None):
            earlier.append(word)
        else:
            columns.append([word])
    runs = [sorted(column, key=attrgetter("baseline")) for column in columns if len(column) > 1]
    return [run for run in runs if _step(run) and _is_clear(run, page)]


def _are_aligned(one: Word, other: Word) -> bool:
    is_alike = (one.size, one.face) == (other.size, other.face)
    return is_alike and min(abs(one.left - other.left), abs(one.right - other.right)) < 2


def _step(run: list[Word]) -> int:
    """It is zero if the numbers do not count. They may start again, as at a new section."""
    steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(run))
    [(step, count)] = steps.most_common(1)
    return step if step in _STEPS and count >= 0.75 * (len(run) - 1) else 0


def _is_clear(run: list[Word], page: PageContent) -> bool:
    left, right = min(word.left for word in run), max(word.right for word in run)
    top, bottom = run[0].top, run[-1].bottom
    inside = sum(
        word.left < right and word.right > left and top < word.baseline < bottom for word in page.words
    )
    return inside <= 1.15 * len(run)


def _counts_prose(run: list[Word], page: PageContent, runs: list[list[Word]]) -> bool:
    """Sentences run on from full lines to numbered ones, unlike those of a list, a table, verse or code."""
    step, numbers = _step(run), {word for each in runs for word in each}
    if len(run) < (4 if step < 5 else 2):
        return False
    lines = _beside(run, [word for word in page.words if word.upright and word not in numbers])
    if not 3 < len(lines) < 2.5 * step * len(run) or _is_in_text(run, lines, page):
        return False
    if len(lines) < 20 and 4 * sum(map(_is_like_code, lines)) > len(lines):
        return False
    margin = sorted(line.right for line in lines)[len(lines) * 4 // 5]
    broken = [
        _is_full(above, line, margin)
        for above, line in pairwise(lines)
        if _runs_on(above, line)
        and (step > 1 or any(abs(word.baseline - line.baseline) < 0.8 * line.size for word in run))
    ]
    return sum(broken) >= max(2, 0.25 * min(len(lines), step * (len(run) - 1)), 0.75 * len(broken))


def _is_in_text(run: list[Word], lines: list[Line], page: PageContent) -> bool:
    """A list's or a table's numbers are set like its words, and are under or over the page's other text."""
    number, word = run[0], lines[0].words[0]
    if (number.size, number.face) != (word.size, word.face):
        return False
    crossing = [each for each in page.words if each.left < number.right and each.right > number.left]
    has_sentences = any(each.text.endswith((".", "。")) for line in lines for each in line.words[:-1])
    return len(crossing) > len(run) + 2 or not (has_sentences or len(run) > 14)


def _beside(run: list[Word], words: list[Word]) -> list[Line]:
    """Gives the lines to the right of the numbers or, if there are none, those to their left."""
    x, size = run[0].left, run[0].size
    rows = rows_of([word for word in words if run[0].top - 3 * size < word.baseline < run[-1].bottom + size])
    after, before = list[Line](), list[Line]()
    for row in rows:
        if (side := [word for word in row if word.left > x]) and side[0].left - x < 12 * side[0].size:
            after.append(line_of(split_at_gaps(side, 0.85)[0]))
        if (side := [word for word in row if word.left < x]) and x - side[-1].right < 12 * side[-1].size:
            before.append(line_of(split_at_gaps(side, 0.85)[-1]))
    return after if 2 * len(after) > len(run) or not before else before


def _is_like_code(line: Line) -> bool:
    """A typed pleading is in the same font as code."""
    return line.words[0].monospace and not set(line.text).isdisjoint("={}[]<>_#(/")


def _runs_on(above: Line, line: Line) -> bool:
    first = line.words[0].text[0]
    return first.isalpha() and not first.isupper() and not above.words[-1].text.endswith((".", ";", "。"))


def _is_full(above: Line, line: Line, margin: float) -> bool:
    room = min(line.words[0].right - line.words[0].left, 8 * line.size) + 1.5 * line.size
    return above.right - above.left > 16 * above.size and margin - above.right < room
