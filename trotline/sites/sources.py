"""Parts a source file where its definitions begin, and finds a definition in its piece again. Pure."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from trotline.document.text import Text
from trotline.paging.splitting import split_text
from trotline.sites.grouping import PIECE_CHARACTERS
from trotline.sites.names import MARK, Claim, Name, endings, owned_terms, terms_of
from trotline.sites.symbols import Symbol, lead_of

_LINE = f"{MARK}line"
"""With a number, it comes before the terms for the name which that line of the piece defines."""
_LONGEST_PART_TOKENS = 400


class Stretch(NamedTuple):
    code: str
    owner: Name
    marks: list[str]


def stretches_of(code: str, symbols: Sequence[Symbol]) -> Iterator[Stretch]:
    """Short neighbours of one owner go together. A class goes with its first members."""
    lines = code.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    places = [-1, *(each.line for each in symbols)]
    leads = [*(lead_of(lines, line, before + 1) for before, line in pairwise(places)), len(lines)]
    start, owner, held = 0, tuple[str, ...](), list[Symbol]()
    for n, symbol in enumerate(symbols):
        has_members = n + 1 < len(symbols) and symbols[n + 1].name[:-1] == symbol.name
        own = symbol.name if has_members else symbol.name[:-1]
        if own != owner or offsets[leads[n + 1]] - offsets[start] > PIECE_CHARACTERS:
            # A long comment must not push the definition to the end of a piece.
            is_far = offsets[symbol.line] - offsets[leads[n]] > PIECE_CHARACTERS // 2
            yield from _parts(lines, start, leads[n], owner, held)
            start, owner, held = symbol.line if is_far else leads[n], own, []
            yield from _parts(lines, leads[n], start, owner, [])
        held.append(symbol)
    yield from _parts(lines, start, len(lines), owner, held)


def line_of(term: str, section_terms: str) -> int | None:
    """Gives the line of a source file's piece on which the term's name is defined. The first is 0."""
    _, mark, rest = section_terms.partition(term)[0].rpartition(_LINE)
    return int(rest.split()[0]) if mark else None


def _parts(lines: list[str], start: int, end: int, owner: Name, symbols: list[Symbol]) -> Iterator[Stretch]:
    code, waiting = "\n".join(lines[start:end]), symbols[::-1]
    is_short = len(code) <= PIECE_CHARACTERS * 3 // 2
    ranges = [(0, len(code))] if is_short else split_text(Text(code), _LONGEST_PART_TOKENS, by_lines=True)
    for part in (code[begin:stop] for begin, stop in ranges):
        shown, marks = part.lstrip("\n"), list[str]()
        first, start = start + len(part) - len(shown), start + part.count("\n")
        while waiting and waiting[-1].line < start + (not part.endswith("\n")):
            symbol = waiting.pop()
            marks += [f"{_LINE}{symbol.line - first}", *_terms(symbol)]
        if shown.strip():
            yield Stretch(shown.rstrip("\n"), owner, marks)


def _terms(symbol: Symbol) -> list[str]:
    _, name, claim = symbol
    terms = terms_of(name, claim)
    for ending in endings(name)[1:]:
        terms += terms_of(ending, claim if ending[1:] else max(claim, Claim.MEMBER))
    return terms + owned_terms(name)
