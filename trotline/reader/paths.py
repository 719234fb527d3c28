"""Matches the path in a query with the path templates of an API."""

import re
from collections.abc import Collection, Iterator

_VARIABLE = re.compile(r"\{[^{}/]*\}|(?<=/):\w+|<[^<>/]*>")
_LONGEST_PREFIX = 4
_MOST_VARIABLES_IN_A_STEP = 3


def without_variables(path: str) -> str:
    """Braces keep their places, since what a variable is called changes nothing."""
    return _VARIABLE.sub("{}", path)


def templates_for(path: str, templates: Collection[str], servers: str) -> Iterator[list[str]]:
    """Gives those that fit equally well together, best first.

    The path may have values or other names for the variables, and a prefix that is in the text `servers`.
    """
    yield [path] * (path in templates)
    steps = _steps(re.split(r"[?#]", path)[0].rstrip(".,;:)"))
    for skipped in range(min(len(steps), _LONGEST_PREFIX + 1)):
        if "/".join(steps[:skipped]) in servers:
            fits = {each: fit for each in templates if (fit := _fit(_steps(each), steps[skipped:]))}
            for fit in sorted({*fits.values()}, reverse=True):
                yield [each for each in fits if fits[each] == fit]


def _steps(path: str) -> list[str]:
    return without_variables(path).strip("/").split("/")


def _fit(template: list[str], steps: list[str]) -> int:
    """This is 0 if the steps do not fit, and otherwise grows with how many of them are the very same."""
    if len(template) != len(steps):
        return 0
    pairs = [(own, step) for own, step in zip(template, steps, strict=True) if own != step]
    for own, step in pairs:
        if not re.fullmatch(re.escape(own).replace(r"\{\}", ".+", _MOST_VARIABLES_IN_A_STEP), step):
            return 0
    return 1 + len(steps) - len(pairs)
