"""Where two sequences differ. Pure."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

Difference = tuple[range, range]
"""The items at the first places gave way to those at the second."""
_LOOK_AHEAD = 4
_LONG = 5000


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Difference]:
    found, start, begin = list[Difference](), 0, 0
    for end, stop in [*_common(old, new), (len(old), len(new))]:
        if start < end or begin < stop:
            found.append((range(start, end), range(begin, stop)))
        start, begin = end + 1, stop + 1
    at = 0
    while at < len(found):
        count, own = _in_place(old, new, found[at : at + _LOOK_AHEAD])
        yield from own
        at += count


def _common(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """Gives the places of what both have. Matching is slow, so what cannot match is taken out first."""
    shared = set(old) & set(new)
    left, right = ([n for n, key in enumerate(keys) if key in shared] for keys in (old, new))
    a, b = [old[n] for n in left], [new[n] for n in right]
    matcher = SequenceMatcher(None, a, b, autojunk=len(a) > _LONG)
    for i, j, size in [(0, 0, len(a))] if a == b else matcher.get_matching_blocks():
        yield from zip(left[i : i + size], right[j : j + size], strict=True)


def _in_place(
    old: Sequence[Hashable], new: Sequence[Hashable], ahead: list[Difference]
) -> tuple[int, list[Difference]]:
    """Gives how many of these to replace, and with what.

    Two values that swap, such as Up and Down, also look like a move of the names between them.
    """
    first, cost = ahead[0], 0
    for count, (gone, come) in enumerate(ahead, 1):
        cost += len(gone) + len(come)
        left, right = range(first[0].start, gone.stop), range(first[1].start, come.stop)
        if len(left) == len(right):
            unlike = [(i, j) for i, j in zip(left, right, strict=True) if old[i] != new[j]]
            if count > 1 and 2 * len(unlike) <= cost:
                return count, [(range(i, i + 1), range(j, j + 1)) for i, j in unlike]
            break
    return 1, [first]
