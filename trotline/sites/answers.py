"""The results that `search_site` gives, within a budget. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

import msgspec

from trotline.document.leaves import Leaf, Position
from trotline.document.writers.markdown import Links, MarkdownWriter
from trotline.document.writers.plain import PLAIN
from trotline.paging.blocks import Cutter
from trotline.paging.values import json_tokens, shrink_to_fit
from trotline.sites.lookup import Found
from trotline.sites.names import asked_in

_WHOLE = 10**6
_DEFINITIONS_OF_A_NAME = 2
_ASIDE = 0.7
_SAME_PAGE = 0.85
_SAME_SECTION = 0.7


class Result(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    url: str
    title: str
    section: str
    cached: str = ""
    """Its page was last checked then, if not in this call."""
    text: str = ""
    leaves: list[Leaf] = []
    """A snapshot has these. The answer has the text that is written from them."""


def best(found: Sequence[Found], scores: Sequence[float], most: int) -> list[Found]:
    """Definitions of the query's names come first. A page's later passages yield to any nearly as good."""
    defining, others = list[Found](), list[tuple[float, Found]]()
    names, pages, sections = Counter[tuple[str, ...]](), set[int](), set[tuple[int, str]]()
    weighted = [
        (score * (_ASIDE if each.is_aside else 1), each) for score, each in zip(scores, found, strict=True)
    ]
    for score, each in sorted(weighted, key=lambda pair: (not pair[1].defines, -pair[0])):
        section = each.page, each.section
        if each.defines and names[each.defines] < _DEFINITIONS_OF_A_NAME:
            defining.append(each)
        elif score > 0:
            weight = _SAME_SECTION if section in sections else _SAME_PAGE if each.page in pages else 1
            others.append((score * weight, each))
        names[each.defines] += 1
        pages.add(each.page)
        sections.add(section)
    return [*defining, *(each for _, each in sorted(others, key=lambda pair: -pair[0]))][:most]


def notes_on_names(query: str, found: Sequence[Found], first: Found) -> list[str]:
    """A neighbour, such as another class's member, must not be taken for what was asked."""
    defined = {name for each in found for name in each.defines}
    names = [each.name for each in asked_in(query) if each.is_code and each.name not in defined]
    shown = f"{first.path} {first.title} {first.section} {PLAIN.write(first.leaves)}" if names else ""
    lacking = ", ".join(name for name in names if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", shown))
    note = f"No definition of {lacking} was found in what was read. The results may be about something else."
    return [note] * bool(lacking)


def result_of(found: Found) -> Result:
    fragment = f"#{found.anchor}" if found.anchor else ""
    return Result(
        url=found.origin + found.path + fragment,
        title=found.title,
        section=found.section,
        leaves=found.leaves,
    )


def within(
    results: Sequence[Result], start: int, place: Position, room: int, links: Links
) -> tuple[list[Result], tuple[int, ...] | None]:
    """As many as fit, and where the rest begins. Only a first one that is too long is parted."""
    given: list[Result] = []
    for index in range(start, len(results)):
        result, rest = _part(results[index], place, links, _WHOLE)
        if (cost := json_tokens(result) + 1) > room:
            if given:
                return given, (index, *Position())
            result, rest = _first_part(results[index], place, links, room)
            after = (index + 1, *Position()) if index + 1 < len(results) else None
            return [result], (index, *rest) if rest else after
        given.append(result)
        room, place = room - cost, Position()
    return given, None


def _part(result: Result, place: Position, links: Links, tokens: int) -> tuple[Result, Position | None]:
    cut = Cutter(result.leaves, MarkdownWriter(links, result.url)).take(place, max(tokens, 20))
    return msgspec.structs.replace(result, text=cut.text, leaves=[]), cut.rest


def _first_part(result: Result, place: Position, links: Links, room: int) -> tuple[Result, Position | None]:
    frame = json_tokens(msgspec.structs.replace(result, leaves=[]))
    return shrink_to_fit(partial(_part, result, place, links), room - frame, room)
