"""Finds columns in the gaps that run down through lines of text."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.tables.phrases import Line, Phrase, is_value


def boundaries(lines: list[Line]) -> list[float]:
    """Where one column ends and the next begins."""
    levels = [level for level in _levels(lines) if len(level) > 1]
    cuts = _gaps(levels)
    # Neighbours that share no line are one column, as when a centred header is over numbers set to the right.
    used: list[set[int]] = [set() for _ in range(len(cuts) + 1)]
    for index, level in enumerate(levels):
        for phrase in level:
            used[bisect_right(cuts, (phrase.left + phrase.right) / 2)].add(index)
    kept, current = [], used[0]
    for cut, following in zip(cuts, used[1:], strict=True):
        if current & following or min(len(current), len(following)) > 2:
            kept.append(cut)
            current = following
        else:
            current |= following
    kept = [cut for cut in kept if not _is_space(cut, lines)]
    # The labels of a blank form may have neither a heading nor anything beside them.
    start = min((phrase.left for level in levels for phrase in level), default=0)
    labels = [line.right for line in lines if line.right < start]
    return [(max(labels) + start) / 2, *kept] if len(labels) > max(2, len(levels)) else kept


def _is_space(cut: float, lines: list[Line]) -> bool:
    """The wide spaces of justified text may line up, but its other lines run across them."""
    beside = [
        (one, other)
        for line in lines
        for one, other in pairwise(line.phrases)
        if one.right <= cut <= other.left < one.right + 4 * line.size
    ]
    across = sum(phrase.left < cut < phrase.right for line in lines for phrase in line.phrases)
    if len(beside) == 1 and across and beside[0][0].is_prose:
        return True
    running = sum(other.words[0].text[0].islower() for _, other in beside)
    return across > max(2, len(beside) / 2) and running > len(beside) / 2


def _levels(lines: list[Line]) -> list[list[Phrase]]:
    """Phrases that stand side by side. Cells that are centred vertically may be half a line out of step."""
    levels: list[list[Phrase]] = []
    above = None
    for line in lines:
        if (
            above
            and line.baseline - above.baseline < 0.85 * line.size
            and not any(p.left < q.right and q.left < p.right for p in line.phrases for q in levels[-1])
        ):
            levels[-1] += line.phrases
        else:
            levels.append(list(line.phrases))
        above = line
    return levels


def _gaps(levels: list[list[Phrase]]) -> list[float]:
    """The places that far fewer lines cover than cover the text on either side."""
    steps: Counter[float] = Counter()
    for level in levels:
        for phrase in level:
            steps[phrase.left] += 1
            steps[phrase.right] -= 1
    cuts = []
    cover = peak = lowest = 0
    place = 0.0
    for x, following in pairwise(sorted(steps)):
        cover += steps[x]
        if peak > lowest and cover > lowest and 2 * lowest <= min(peak, cover) - (lowest > 1):
            cuts.append(place)
            peak = lowest = cover
        elif cover >= peak:
            peak = lowest = cover
        elif cover <= lowest:
            lowest, place = cover, (x + following) / 2
    return cuts


def parted(phrase: Phrase, cuts: list[float]) -> list[Phrase]:
    """Parts the cells of narrow columns, which are little more than a space apart."""
    first = phrase.words[0]
    if bisect_right(cuts, phrase.left) == bisect_right(cuts, phrase.right):
        return [phrase]
    parts = [Phrase([first], first.left, first.right)]
    for one, word in pairwise(phrase.words):
        slack = 0.3 * word.size
        at_cut = bisect_right(cuts, one.right - slack) != bisect_right(cuts, word.left + slack)
        is_wide = word.left - one.right > 0.42 * word.size and not word.monospace
        if at_cut and (is_wide or (is_value([one]) and is_value([word]))):
            parts.append(Phrase([word], word.left, word.right))
        else:
            parts[-1].words.append(word)
            parts[-1].right = min(word.right, phrase.right)
    return parts


def extents(lines: list[Line], cuts: list[float]) -> list[tuple[float, float]]:
    """The usual left and right of each column's text."""
    held: list[list[Phrase]] = [[] for _ in range(len(cuts) + 1)]
    for line in lines:
        for phrase in line.phrases:
            if (column := bisect_right(cuts, phrase.left)) == bisect_right(cuts, phrase.right):
                held[column].append(phrase)
    edges = [min(line.left for line in lines), *cuts, max(line.right for line in lines)]
    return [
        (sorted(p.left for p in some)[len(some) // 4], sorted(p.right for p in some)[len(some) * 3 // 4])
        if some
        else sides
        for some, sides in zip(held, pairwise(edges), strict=True)
    ]


def span(left: float, right: float, cuts: list[float], usual: list[tuple[float, float]]) -> tuple[int, int]:
    """The first and last column whose text a stretch lies over."""
    first, last = bisect_right(cuts, left), bisect_right(cuts, right)
    if first < last and left >= usual[first][1] and right > usual[first + 1][0]:
        first += 1
    if first < last and right <= usual[last][0] and left < usual[last - 1][1]:
        last -= 1
    return first, last


def cells_of(line: Line, cuts: list[float], usual: list[tuple[float, float]]) -> list[list[Word]]:
    cells: list[list[Word]] = [[] for _ in usual]
    for phrase in line.phrases:
        cells[span(phrase.left, phrase.right, cuts, usual)[0]] += phrase.words
    return cells
