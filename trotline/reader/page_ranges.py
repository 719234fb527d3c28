"""Which pages a caller means: by their numbers in the file, or by the labels that are printed on them."""

import re
from collections.abc import Sequence

from trotline.extract.pdf.parts import ranges_of
from trotline.failures import InvalidArgument

_RANGE = re.compile(r"(\d{1,7})?\s*(?:([-–—]|to)\s*(\d{1,7})?)?")
_DASH = re.compile(r"\s*[-–—]\s*|\s+to\s+")
_PRINTED = re.compile(r"(?i)printed\s+")
_FRAGMENT = re.compile(r"(?:^|&)page=(\d{1,7})(?:&|$)", re.I)


def pages_in(text: str, count: int, labels: Sequence[str] = ()) -> list[int]:
    """Numbers are places in the file, unless "printed" comes first, or they can only be labels."""
    numbers, pieces = set[int](), _pieces(text)
    numbered = [(piece, ends) for piece in pieces if (ends := _ends(piece, count))]
    are_labels = any(ends[0] > count for _, ends in numbered) and all(
        _labelled(p, labels) for p, _ in numbered
    )
    for piece in pieces:
        if not (ends := _ends(piece, count)) or are_labels:
            ends = _labelled(_PRINTED.sub("", piece), labels)
        if not ends:
            printed = f', or a printed label, as in "printed {labels[0]}"' if labels else ""
            raise InvalidArgument(
                f"pages cannot be {text[:60]!r}",
                f'Give numbers from 1, as in "3", "12-15" or "1,4-6"{printed}',
            )
        numbers.update(range(ends[0], min(ends[1], count) + 1))
    if not numbers:
        raise InvalidArgument(f"it has only {count} page{'s' * (count != 1)}", "Ask for pages within it")
    return sorted(numbers)


def needs_labels(text: str, count: int) -> bool:
    return not all((ends := _ends(piece, count)) and ends[0] <= count for piece in _pieces(text))


def as_ranges(numbers: Sequence[int]) -> str:
    """Writes ascending numbers as `pages` takes them."""
    return ",".join(ranges_of(numbers))


def page_of_fragment(fragment: str) -> int | None:
    return int(match[1]) if (match := _FRAGMENT.search(fragment)) else None


def from_page(first: int, numbers: Sequence[int], *, alone: bool) -> Sequence[int]:
    """Gives what is left of these pages when a fragment names one of them."""
    return [first] if alone else numbers[numbers.index(first) :]


def _pieces(text: str) -> list[str]:
    return [piece.strip() for piece in re.split(r"[,;]", text) if piece.strip()] or ["1-"]


def _ends(piece: str, count: int) -> tuple[int, int] | None:
    """With no end, a range goes to the last page."""
    if not (match := _RANGE.fullmatch(piece)) or not (match[1] or match[3]):
        return None
    first = int(match[1] or 1)
    last = int(match[3]) if match[3] else max(first, count) if match[2] else first
    return (first, last) if 0 < first <= last else None


def _labelled(piece: str, labels: Sequence[str]) -> tuple[int, int] | None:
    """A label may have a dash of its own, as "A-3" has. Of two pages with one label, the first is meant."""

    def number(label: str, start: int = 1) -> int:
        later = list(enumerate(labels, 1))[start - 1 :]
        exact = (n for n, own in later if own == label)
        return next(exact, 0) or next((n for n, own in later if own.casefold() == label.casefold()), 0)

    if only := number(piece):
        return only, only
    for dash in _DASH.finditer(piece):
        first, end = number(piece[: dash.start()]), piece[dash.end() :]
        if first and (last := number(end, first) if end else len(labels)):
            return first, last
    return None
