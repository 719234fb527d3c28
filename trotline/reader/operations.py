"""Finds the operation or the schema that a query asks for, in an API's specification."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from trotline.document.blocks import Block, Heading, Paragraph, Table
from trotline.document.leaves import Leaf, leaves_of
from trotline.document.tables import words_of
from trotline.ranking.bm25 import bm25
from trotline.ranking.languages import without_common_words
from trotline.ranking.terms import terms
from trotline.reader.names import as_name
from trotline.reader.paths import templates_for, without_variables
from trotline.reader.window import Doubt, Window

OPERATION_LEVEL = 3
_OPERATION = re.compile(r"([A-Z][A-Z-]*) (.+)")
_ASKED = re.compile(
    r"(?:\b(?P<method>(?i:get|put|post|delete|options|head|patch|trace|query))\s+)?"
    r"""(?<![^\s`'"(])[`'"]?(?:https?://[^/\s]+)?(?P<path>/[^\s`'"]*)"""
)
_FIELD_NAME = re.compile(r"\w*(?:_|[a-z][A-Z])\w*")
_VERBS = {
    "GET": "list fetch retrieve read",
    "POST": "create add new",
    "PUT": "update replace set",
    "PATCH": "update edit change",
    "DELETE": "remove",
}
_ABOUT_ANY = "parameters params arguments endpoint operation api route call take accept use"
"""Such words are asked of every operation, and tell none from another."""
_LEAST_SHARE = 0.6
_RIVAL_SHARE = 0.5
_MOST_RIVALS = 4
_LOOSE_WEIGHT = 0.4
_SIDE_WEIGHT = 0.5
"""A schema or a webhook is asked about less often than the operation that shares its words."""


class Section(NamedTuple):
    start: int
    end: int
    """These count the document's outermost blocks."""
    title: str
    level: int
    method: str = ""
    path: str = ""
    summary: str = ""
    identity: str = ""
    """This is its operationId."""


class Answer(NamedTuple):
    window: Window
    rest: str = ""
    """These words of the query ask about a part of the sections."""


def sections_of(blocks: Sequence[Block]) -> Iterator[Section]:
    headings = {n: b for n, b in enumerate(blocks) if isinstance(b, Heading) and b.level <= OPERATION_LEVEL}
    for (start, heading), end in zip(headings.items(), [*headings, len(blocks)][1:], strict=True):
        section = Section(start, end, heading.text.words, heading.level)
        if heading.level != OPERATION_LEVEL or not (operation := _OPERATION.fullmatch(section.title)):
            yield section
            continue
        opening = [
            each.text.words if isinstance(each, Paragraph) else "" for each in blocks[start + 1 : end][:2]
        ]
        first, second, *_ = [*(words * (not words.endswith(":")) for words in opening), "", ""]
        summary, _, rest = re.split(r"Security: |Tags: ", first)[0].partition("operationId ")
        identity = f"{rest} ".partition(". ")[0].strip()
        summary = summary.removeprefix("Deprecated.").strip() or second.partition(". ")[0][:200] or identity
        yield section._replace(method=operation[1], path=operation[2], summary=summary, identity=identity)


def find_operation(blocks: Sequence[Block], query: str) -> Answer | None:
    """None means that the query is about something else, such as a field that many operations have."""
    sections, name = [*sections_of(blocks)], as_name(query)
    for same in (str, str.lower):
        names = ((each, (same(each.identity), same(each.title))) for each in sections if each.method)
        if name and (named := [each for each, own in names if same(name) in own]):
            return _answer(named)
    if (asked := _ASKED.search(query)) and (answer := _by_path(blocks, sections, asked)):
        return answer
    words = {word.strip("`'\"?,.()") for word in query.split()}
    for each in sections:
        if each.identity in words and re.search(r"[\W_]|.[A-Z]", each.identity):
            return _answer([each], rest=query.replace(each.identity, " "))
    if query.startswith('"') and query.endswith('"'):
        return None
    ranked = [] if _FIELD_NAME.fullmatch(name) else _ranked(blocks, sections, query)
    schemas = [each for each in sections if each.level == OPERATION_LEVEL and each.title == name][:1]
    if not (ranked := [*dict.fromkeys([*schemas, *ranked])]):
        return None
    return _answer(ranked[:1], "words", ranked[1 : _MOST_RIVALS + 1])


def _answer(
    sections: list[Section], doubt: Doubt = "", rivals: Sequence[Section] = (), rest: str = ""
) -> Answer:
    window = Window([(each.start, each.end) for each in sections], doubt, [each.start for each in rivals])
    return Answer(window, _telling(rest))


def _telling(text: str) -> str:
    idle = set(terms(_ABOUT_ANY))
    return " ".join(w for w in without_common_words(text, "en").split() if not idle.issuperset(terms(w)))


def _by_path(blocks: Sequence[Block], sections: list[Section], asked: re.Match[str]) -> Answer | None:
    method, rest = (asked["method"] or "").upper(), asked.string.replace(asked[0], " ")
    by_path: dict[str, list[Section]] = {}
    for each in (each for each in sections if each.path.startswith("/")):
        by_path.setdefault(each.path, []).append(each)
    servers = " ".join(texts_in(leaves_of(blocks[: sections[0].end])))
    groups = templates_for(asked["path"], by_path, servers)
    found = [[each for path in paths for each in by_path[path]] for paths in groups if paths]
    for group in found:
        if own := [each for each in group if method in ("", each.method)]:
            return _answer(own, rest=rest)
    if found:
        return _answer([], "method", found[0])
    if not method:
        return None
    titles = {each.title: each for own in by_path.values() for each in own}
    close = get_close_matches(f"{method} {asked['path'][:200]}", titles, _MOST_RIVALS, cutoff=0.5)
    return _answer([], "path", [titles[title] for title in close])


def _ranked(blocks: Sequence[Block], sections: Sequence[Section], query: str) -> list[Section]:
    """Gives the best few by their titles, unless some text elsewhere has more of the query's words."""
    if not (wanted := terms(_telling(query))):
        return []
    titles = [terms(_telling_title(each)) for each in sections]
    loose = [
        [*title, *terms(f"{without_variables(each.title)} {each.identity} {_VERBS.get(each.method, '')}")]
        for each, title in zip(sections, titles, strict=True)
    ]
    asked, scores = set(wanted), list[float]()
    for each, title, words, strict, wide in zip(
        sections, titles, loose, bm25(wanted, titles), bm25(wanted, loose), strict=True
    ):
        share = len(asked.intersection(words)) / len(asked)
        is_fit = share >= (_LEAST_SHARE if each.method else 1) and each.end > each.start + 1
        weight = _SIDE_WEIGHT if each.level == OPERATION_LEVEL and not each.path.startswith("/") else 1
        scores.append(
            is_fit * weight * (strict + _LOOSE_WEIGHT * wide) * share**2 * (1 + (set(title) == asked))
        )
    order = sorted(range(len(sections)), key=lambda n: -scores[n])[: _MOST_RIVALS + 1]
    best, missing = sections[order[0]], asked.difference(loose[order[0]])
    if not scores[order[0]] or (
        missing.difference(terms(" ".join(texts_in(leaves_of(blocks[best.start : best.end])))))
        and _has_all(blocks, asked)
    ):
        return []
    return [sections[n] for n in order if scores[n] >= _RIVAL_SHARE * scores[order[0]]]


def _telling_title(section: Section) -> str:
    return without_common_words(section.summary or section.title, "en")


def texts_in(leaves: Sequence[Leaf]) -> Iterator[str]:
    """Gives the words of each leaf, or of each of its rows."""
    for leaf in leaves:
        if isinstance(leaf.block, Table):
            yield from (" ".join(map(words_of, row)) for row in leaf.block.rows)
        else:
            yield leaf.text.words


def _has_all(blocks: Sequence[Block], wanted: set[str]) -> bool:
    """Looking for the letters first spares stemming the whole specification."""
    starts = [term[: max(len(term) - 1, 3)] for term in wanted]
    texts = (text for text in set(texts_in(leaves_of(blocks))) if all(map(text.lower().__contains__, starts)))
    return any(wanted.issubset(terms(text)) for text in texts)
