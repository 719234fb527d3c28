"""Tells a calendar or endless parameters from a long series of real pages. Pure.

Both are pages that link to others like them. A series goes on for as long as its pages say something new. It
ends after a run of pages that do not, and the more it looks like a trap, the shorter that run is.
"""

import re
import time
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

from trotline.sites.addresses import file_of, split_query

MOST_VARIANTS = 200
"""Pages with nothing new may lead to so many variants of one path, since filters multiply in breadth."""

_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]{0,6})\b"
_CHANGING = re.compile(rf"(?i)[0-9a-f]{{8,}}|\d+|{_MONTH}|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b")
_DATE = re.compile(
    rf"(?i)\b(?:1[89]|2\d)\d\d[-/_](?:\d\d?\b|{_MONTH})|\b(?:year|month|week|date|day)=|calendar"
)
_YEAR = re.compile(r"(?i)(?:\byear=|calendar\W|\b(?=\d{4}[-/_]))(\d{4})\b")
_FIRST_YEAR, _YEARS_AHEAD = 1900, 5
_FARTHEST = 10_000
"""No page is more links than this from the start."""
_DEEPEST_PATH = 24


class Novelty(Enum):
    NONE = "It is a copy of another page."
    LITTLE = "Only its numbers and dates, or the order of its lines, are its own."
    NEW = "It says something that no other page does."


def without_numbers(text: str) -> str:
    return _CHANGING.sub("", text)


def looks_generated(path: str) -> bool:
    return "?" in path or bool(_DATE.search(path))


def lists_others(source: str, unknown: Sequence[str]) -> bool:
    """A list of numbered things says nothing new in words, but it leads to pages that nothing else did."""
    others = [path for path in unknown if _shape(path) != _shape(source) and _repeats(path) < 2]
    undated = sorted(path for path in others if not _DATE.search(path))
    is_numbered = any(file_of(a) == file_of(b) and _is_step(a, b) for a, b in pairwise(undated))
    return not _DATE.search(source) and (is_numbered or not all(map(looks_generated, others)))


def leads_elsewhere(source: str, unknown: Sequence[str]) -> bool:
    """One of them neither goes on with the source's series, nor only passes on its parameters."""
    own = split_query(source)[1].keys()

    def is_more_of_it(path: str) -> bool:
        names = split_query(path)[1].keys()
        return own <= names if _shape(path) == _shape(source) else bool(own) and own == names

    return any(_repeats(path) < 2 and not is_more_of_it(path) for path in unknown)


def goes_on(source: str, path: str, novelty: Novelty) -> bool:
    """Says whether this link lengthens a run of pages that say nothing new."""
    if novelty == Novelty.NEW and not _is_out_of_time(path):
        return False
    return _shape(source) == _shape(path) or (looks_generated(source) and looks_generated(path))


def loops(path: str, novelty: Novelty) -> bool:
    """A relative link on a page that answers at every address repeats its folder without end."""
    return _repeats(path) > (3 if novelty == Novelty.NEW else 2)


def is_trap(source: str, path: str, novelty: Novelty, series: int, depth: int) -> bool:
    if depth >= _FARTHEST or file_of(path).count("/") > _DEEPEST_PATH or loops(path, novelty):
        return True
    if not series:
        return False
    if novelty == Novelty.NONE:
        return series > 3
    if _DATE.search(path):
        return series > 6
    if "?" in path:
        return series > (25 if _is_step(source, path) else 2)
    return series > 60


def _shape(path: str) -> str:
    bare, fields = split_query(path)
    return re.sub(r"[^/]*\d[^/]*", lambda name: _CHANGING.sub("#", name[0]), bare) + "?" * bool(fields)


def _repeats(path: str) -> int:
    names = Counter(name for name in file_of(path).split("/") if name and not name.isdigit())
    return max(names.values(), default=0)


def _is_step(source: str, path: str) -> bool:
    """Only one number differs, as between the pages of a list."""
    before, after = split_query(source)[1], split_query(path)[1]
    changed = [after.get(name, "") for name in before | after if before.get(name) != after.get(name)]
    return len(changed) == 1 and changed[0].partition("=")[2].lstrip("-").isdecimal()


def _is_out_of_time(path: str) -> bool:
    """A calendar may have something to say of every month, such as the phases of the moon."""
    year = _DATE.search(path) and _YEAR.search(path)
    return bool(year and not _FIRST_YEAR <= int(year[1]) <= time.gmtime().tm_year + _YEARS_AHEAD)
