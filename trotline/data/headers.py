"""A reader that is in doubt leaves a row of names among the data. For SQL it must head the columns."""

from itertools import pairwise, zip_longest

from trotline.data.columns import NO_VALUE
from trotline.document.tables import NUMBER, PERIOD


def fuller_header(header: list[str], rows: list[list[str]]) -> list[str]:
    """Gives the names with the first row's words in them, or nothing if that row is data."""
    distinct = len(set(header) - {""})
    # The column of the rows' labels often has no name.
    is_whole = any(header) and len(set(header[1:]) - {""}) == len(header[1:])
    if len(rows) < 2 or is_whole or not _names_figures(rows, has_header=any(header)):
        return []
    names = [name for _, name in zip_longest(header, rows[0], fillvalue="")]
    is_title = distinct == 1 and bool(header[0]) and all(names)
    pairs = zip_longest([] if is_title else _spread(header, names), names, fillvalue="")
    return [" / ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]


def _names_figures(rows: list[list[str]], *, has_header: bool) -> bool:
    """The first row has words, or years, where the others have figures that are no years."""
    above, has_year = 0, False
    for number, words in enumerate(rows[0]):
        below = [row[number] for row in rows[1:] if number < len(row) and row[number]]
        is_year = bool(PERIOD.fullmatch(words)) and not any(map(PERIOD.fullmatch, below))
        if NUMBER.fullmatch(words) and not is_year:
            return False
        has_year |= is_year
        figures = sum(bool(NUMBER.fullmatch(each)) for each in below)
        above += bool(words) and not NO_VALUE.fullmatch(words) and 2 * figures > len(below)
    return above > 1 or (above == 1 and has_year and not has_header)


def _spread(header: list[str], names: list[str]) -> list[str]:
    """Where the lower names repeat, as Male and Female do, each run belongs to the one name above it."""
    repeated = next((name for name in names if name and names.count(name) > 1), None)
    starts = [number for number, name in enumerate(names) if name == repeated]
    groups = [*header]
    for start, end in pairwise([*starts, 2 * starts[-1] - starts[-2]]) if starts else ():
        if len(own := set(header[start:end]) - {""}) == 1:
            groups[start:end] = [own.pop()] * len(header[start:end])
    return groups
