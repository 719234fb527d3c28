"""Finds where a text may be parted: for the parts of a budget, and for passages."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from trotline.document.text import LITERAL, Text
from trotline.paging.tokens import MAX_CHARACTERS_A_TOKEN, estimate_tokens, fit

# Initials and ordinals, as in "J. Smith" and "3. Mai", end no sentence.
_SENTENCE_END = re.compile(
    r"(?:(?<=[^\s.]{3})\.|[!?\u061f\u0964])[\"'\u201d\u2019)]*(?:\[\d+\])*\s++(?![a-z])"
    r"|[\u3002\uff01\uff1f]++[\u201d\u300d\u300f\uff09]*\s*"
)
_LINE_END = re.compile(r"\n")
_BREAKS = (_LINE_END, _SENTENCE_END, re.compile(r"[;:,] |[\uff1b\uff0c\u3001]"), re.compile(r"\s+"))
_UNBROKEN = LITERAL | {"link", "image"}
_LONGEST_UNPARTED = 1000
_GROUPED_SHARE = 0.5
_ADDRESS_CHARACTERS_A_TOKEN = 4


def cost_within(text: str, room: int) -> int | None:
    """The text's tokens if it fits. A huge text is not counted to its end."""
    if len(text) > room * MAX_CHARACTERS_A_TOKEN:
        return None
    cost = estimate_tokens(text)
    return cost if cost <= room else None


def furthest_end(words: str, start: int, room: int) -> int:
    """It is past `start` even if there is no room, so that cutting always makes headway."""
    return start + max(fit(words[start : start + max(room, 1) * MAX_CHARACTERS_A_TOKEN], room), 1)


def best_end(text: Text, start: int, limit: int, *, by_lines: bool) -> int:
    """The strongest break up to `limit` that leaves a part worth having."""
    if limit >= len(text.words):
        return len(text.words)
    for pattern in _BREAKS:
        earliest = start + 1 if by_lines and pattern is _LINE_END else start + (limit - start) // 3
        ends = [match.end() for match in pattern.finditer(text.words, earliest, limit + 1)]
        if end := next(
            (end for end in reversed(ends) if end <= limit + by_lines and not _is_inside(text, end)), 0
        ):
            return end
    return text.words.rfind(" ", start + 1, limit) + 1 or limit


def split_text(text: Text, size: int, *, by_lines: bool = False) -> list[tuple[int, int]]:
    """The ranges cover the text. Each is some lines or short sentences, of at most about `size` tokens."""
    if len(text.words) <= size * _GROUPED_SHARE and not text.spans:
        return [(0, len(text.words))]
    if by_lines:
        return list(_ranges(text, 0, len(text.words), size, by_lines=True))
    ends, held = [0], 0
    for sentence in pairwise([0, *_sentence_ends(text), len(text.words)]):
        for start, end in _ranges(text, *sentence, size, by_lines=False):
            cost = estimate_tokens(text.words[start:end]) + _address_tokens(text, start, end)
            if held and held + cost > size * _GROUPED_SHARE:
                ends.append(start)
                held = 0
            held += cost
    return list(pairwise([*ends, len(text.words)]))


def split_lines(text: Text, size: int) -> list[tuple[int, int]]:
    """Each line has a range of its own, and a long one several."""
    ends = [0, *(match.end() for match in _LINE_END.finditer(text.words)), len(text.words)]
    lines = (
        [line] if line[1] - line[0] <= size else _ranges(text, *line, size, by_lines=True)
        for line in pairwise(ends)
    )
    return [each for line in lines for each in line if each[0] < each[1]]


def _ranges(text: Text, start: int, end: int, size: int, *, by_lines: bool) -> Iterator[tuple[int, int]]:
    while start < end:
        limit = start + max(fit(text.words[start : min(start + size * 16, end)], size), 1)
        stop = end if limit >= end else best_end(text, start, limit, by_lines=by_lines)
        if not by_lines:
            stop = min(_past_verbatim(text, stop), end)
        yield start, stop
        start = stop


def _past_verbatim(text: Text, offset: int) -> int:
    """Half of a control would have no ref, or no end."""
    at = bisect_left(text.spans, offset, key=lambda span: span.start)
    last = text.spans[at - 1] if at else None
    is_short = last and last.kind == "verbatim" and last.end - last.start <= _LONGEST_UNPARTED
    return max(offset, last.end) if last and is_short else offset


def _sentence_ends(text: Text) -> list[int]:
    words = text.words
    notes = (span for span in text.spans if span.kind == "note" and words[span.start - 1] in ".!?")
    ends = [match.end() for match in _SENTENCE_END.finditer(words)]
    ends += [span.end + 1 for span in notes if words[span.end : span.end + 1] == " "]
    return sorted(end for end in ends if not _is_inside(text, end))


def _is_inside(text: Text, offset: int) -> bool:
    """Spans nest only a few deep, so only the last few that began can be open."""
    at = bisect_left(text.spans, offset, key=lambda span: span.start)
    return any(span.end > offset and span.kind in _UNBROKEN for span in text.spans[max(at - 8, 0) : at])


def _address_tokens(text: Text, start: int, end: int) -> int:
    first, last = (bisect_left(text.spans, offset, key=lambda span: span.start) for offset in (start, end))
    links = (span for span in text.spans[first:last] if span.kind in ("link", "image"))
    return sum(len(span.target) for span in links) // _ADDRESS_CHARACTERS_A_TOKEN
