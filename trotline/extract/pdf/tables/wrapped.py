"""Finds tables of wrapped text, by following the order of drawing back and forth across a gutter."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.tables.phrases import CAPTION, MARKER, text_of

_NARROWEST = 0.6
_TALLEST_ROW = 24
"""Both the gutter and the row are measured in ems."""
_MOST_TRIES = 200


@dataclass(slots=True)
class _Stretch:
    """These words were drawn one after another along a line, with no wide gap."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float

    @property
    def is_caption(self) -> bool:
        return CAPTION.match(text_of(self.words[:3])) is not None


def wrapped_runs(words: list[Word]) -> Iterator[tuple[list[Word], bool]]:
    """The words of each likely table, and whether a caption adjoins it. They come as they were drawn."""
    stretches = _stretches(words)
    tried: list[tuple[int, float]] = []
    given = set()
    for index, (one, other) in enumerate(pairwise(stretches)):
        if other.left - one.right < _NARROWEST * one.size or not _is_beside(one, other):
            continue
        if any(index < end and one.right <= x <= other.left for end, x in tried):
            continue
        start, end, x = _along_gutter(stretches, index)
        if end - start < 6 or stretches[start].is_caption:
            continue
        tried.append((end, x))
        if len(tried) > _MOST_TRIES:
            return
        last = _last_baseline(stretches[index:end])
        end = next((n for n in range(index, end) if stretches[n].baseline > last), end)
        if (start, end) not in given and _has_wrapped_rows(run := stretches[start:end], x):
            given.add((start, end))
            is_captioned = any(each.is_caption for each in stretches[max(start - 3, 0) : end + 1])
            yield [word for each in run for word in each.words], is_captioned


def _stretches(words: list[Word]) -> list[_Stretch]:
    found: list[_Stretch] = []
    last = None
    for word in words:
        if (
            last
            and -last.size < word.left - last.right < _NARROWEST * last.size
            and -0.45 < (word.baseline - last.baseline) / last.size < 0.45
        ):
            last.words.append(word)
            last.right = word.right
        else:
            found.append(last := _Stretch([word], word.left, word.right, word.baseline, word.size))
    return found


def _is_beside(one: _Stretch, other: _Stretch) -> bool:
    return -_TALLEST_ROW < (other.baseline - one.baseline) / one.size < 1


def _along_gutter(stretches: list[_Stretch], index: int) -> tuple[int, int, float]:
    """The range of stretches that keep clear of the gap after this one, and a place in that gap."""
    first = stretches[index]
    low, high = first.right, stretches[index + 1].left
    start, end = index, index + 2
    top = stretches[index + 1].baseline
    while start and _is_same_row(before := stretches[start - 1], stretches[start], top):
        if before.right > high - _NARROWEST * first.size:
            break
        low, start = max(low, before.right), start - 1
    heading = text_of(first.words)
    bottom = stretches[index + 1].baseline
    top = min(each.baseline for each in stretches[start:end])
    ceiling = top - _TALLEST_ROW / 2 * first.size
    for following in range(end, len(stretches)):
        before, each = stretches[following - 1 : following + 1]
        # What is drawn above the row before is the page's next column.
        if not ceiling < each.baseline < bottom + _TALLEST_ROW / 2 * first.size:
            break
        if each.size > 1.3 * first.size or (each.baseline > bottom + 2 and each.is_caption):
            break
        if each.words[0].bold and text_of(each.words) == heading and abs(each.left - first.left) < 2:
            break  # Another table begins under the same header.
        is_left = each.left - low < high - each.right
        if (high - each.right if is_left else each.left - low) < _NARROWEST * first.size:
            break
        low, high = (max(low, each.right), high) if is_left else (low, min(high, each.left))
        if is_left and before.left >= high:
            ceiling, top = top, each.baseline
        top = min(top, each.baseline)
        # The table ends with a cell of a later column, and not with a heading or a folio below it.
        reach = 2.6 if abs(each.left - before.left) < 1 else 2
        if not is_left and (each.baseline < bottom + reach * first.size or before.right <= each.left):
            end = following + 1
        bottom = max(bottom, each.baseline)
    return start, end, (low + high) / 2


def _last_baseline(run: list[_Stretch]) -> float:
    """The table ends at a wide space, unless its rows are all as far apart."""
    size, baselines = run[0].size, sorted(each.baseline for each in run)
    wide = sorted(b - a for a, b in pairwise(baselines) if b - a > 2 * size)
    limit = max(4 * size, min(1.3 * wide[len(wide) // 2], 8 * size) if len(wide) > 2 else 0)
    return next((a for a, b in pairwise(baselines) if b - a > limit), baselines[-1])


def _is_same_row(before: _Stretch, after: _Stretch, top: float) -> bool:
    step = (after.baseline - before.baseline) / after.size
    if before.right < after.left:
        return _is_beside(before, after)
    is_alike = before.size == after.size and before.words[0].bold == after.words[0].bold
    return step > 0.5 and (before.baseline > top - 2 or (step < 1.55 and is_alike and not before.is_caption))


def _has_wrapped_rows(run: list[_Stretch], x: float) -> bool:
    labels = [one for one, other in pairwise(run) if one.right < x < other.left]
    if len(labels) < 3 or 2 * sum(bool(MARKER.fullmatch(text_of(n.words))) for n in labels) > len(labels):
        return False
    # Columns of prose may be drawn line by line, as they are when OCR reads them.
    if not any(other.baseline < one.baseline - 0.8 * one.size for one, other in pairwise(run)):
        starts = [other.words for one, other in pairwise(run) if other.right < x < one.left]
        if 4 * sum(len(words) > 2 and words[0].text.islower() for words in starts) >= len(starts):
            return False
    words = [word for each in run for word in each.words]
    if 2 * sum(word.text[:2].isalpha() for word in words) < len(words):
        return False
    return len(words) > 3 * len(run) or any(
        other.baseline - one.baseline > 0.8 * one.size
        and (one.left < x) == (other.left < x)
        and other.left < one.right
        and one.left < other.right
        for one, other in pairwise(run)
    )
