"""How well a page's passages and rows answer a query."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from trotline.document.blocks import Block, Table
from trotline.document.leaves import Leaf
from trotline.document.writers.plain import PLAIN
from trotline.extract.document import Document
from trotline.ranking.bm25 import bm25
from trotline.ranking.languages import guess_language, without_common_words
from trotline.ranking.matching import loose_scores
from trotline.ranking.passages import Candidate
from trotline.ranking.records import Records
from trotline.ranking.terms import terms
from trotline.reader.matches import WEAKEST_SHARE, Matches, count_of
from trotline.reader.names import as_name, find_definitions
from trotline.reader.operations import Answer, find_operation
from trotline.reader.passages import Passage, is_log, is_long_table, split_once

_MOST_CANDIDATES = 400
_MOST_MENTIONS = 5
# What a passage's score takes from its whole block, its neighbours and its headings, beside its own words.
_BLOCK_WEIGHT = 1.0
_NEIGHBOUR_WEIGHT = 0.4
_HEADING_WEIGHT = 2.0
_TERM_WEIGHT = 1.0
_NAMED_WEIGHT = 2.0
_SURE_SHARE = 0.6
"""With this share of the query's words in and around the best passage, keywords alone decide."""
_IDENTIFIER = re.compile(r"(?=.*(?:_|\w\.\w|::|[a-z][A-Z])|-)\S+")


class Keywords(NamedTuple):
    scores: list[float]
    """A score is zero where neither a passage nor what surrounds it shares a telling word with the query."""
    direct: set[int]
    """These passages share one themselves, or their headings, terms or columns do."""
    exact: set[int]
    """These have every word."""


def match_passages(document: Document, query: str, size: int) -> Matches:
    if document.is_api and (answer := find_operation(document.blocks, query)):
        return _of_sections(document.blocks, answer, size)
    leaves, passages = split_once(document.blocks, size)
    keywords, rows, exact_rows = _with_rows(leaves, passages, query, document.metadata.language)
    scores, weakest = keywords.scores, max(keywords.scores, default=0) * WEAKEST_SHARE
    best = {n: score for n, score in enumerate(scores) if score > weakest or n in keywords.exact}
    found = sorted(best.keys() & keywords.direct) or sorted(best)
    matches = Matches(size, best, found, rows, count_of(keywords.exact, passages) + exact_rows)
    if defined := find_definitions(leaves, passages, name := as_name(query)):
        return _with_definitions(matches, defined, passages, name, keywords.exact)
    order = sorted((n for n, each in enumerate(passages) if each.text), key=lambda n: -scores[n])
    if rows or (best and _is_sure(passages, order[0], query)):
        return matches
    candidates = {
        n: Candidate(document.metadata.title, each.heading, f"{each.columns or ''}\n{each.text}".strip())
        for n, each in ((n, passages[n]) for n in sorted(order[:_MOST_CANDIDATES]))
    }
    return replace(matches, scores=best | {n: scores[n] for n in candidates}, candidates=candidates)


def _of_sections(blocks: tuple[Block, ...], answer: Answer, size: int) -> Matches:
    """All of the sections match, and nothing else does. The query's other words choose what comes first."""
    leaves, passages = split_once(answer.window.of(blocks), size)
    found = [n for n, each in enumerate(passages) if each.text]
    tables = {n: leaves[each.leaf].block for n, each in enumerate(passages) if not each.text}
    rows = {n: [*range(len(table.rows))] for n, table in tables.items() if isinstance(table, Table)}
    exact = count_of(found, passages) + sum(map(len, rows.values()))
    matches = Matches(size, {}, found, rows, exact, window=answer.window)
    if answer.rest and any(own := keyword_scores(passages, answer.rest).scores):
        scores = [max(own[n], own[n if each.lead is None else each.lead]) for n, each in enumerate(passages)]
        weakest = max(scores) * WEAKEST_SHARE
        return replace(matches, scores={n: scores[n] for n in found if scores[n] > weakest})
    starts = [n for n, each in enumerate(passages) if not n or each.above[:1] != passages[n - 1].above[:1]]
    return replace(matches, defined=[*pairwise([*starts, len(passages)])])


def _with_rows(
    leaves: Sequence[Leaf], passages: Sequence[Passage], query: str, language: str
) -> tuple[Keywords, dict[int, list[int]], int]:
    """Where rows or a log's lines have every word, the others are no match. Long tables' rows come apart."""
    keywords, long_tables = keyword_scores(passages, query, language), dict[int, Records]()
    for number, group in groupby(range(len(passages)), lambda n: passages[n].leaf):
        leaf, own = leaves[number], [*group]
        if not isinstance(leaf.block, Table):
            if is_log(leaf) and not keywords.exact.isdisjoint(own):
                _keep_only(keywords, own, keywords.exact)
        elif is_long_table(leaf):
            long_tables[own[0]] = Records(_texts(leaf.block), query, passages[own[0]].columns or "")
        elif any(keywords.scores[n] for n in own):
            _match_rows(keywords, {n: passages[n] for n in own}, leaf.block, query)
    rows = {n: found for n, records in long_tables.items() if (found := records.with_every_word())}
    if rows or keywords.exact:
        return keywords, rows, sum(map(len, rows.values()))
    near = {n: records.with_the_letters() or sorted(records.closest()) for n, records in long_tables.items()}
    return keywords, {n: found for n, found in near.items() if found}, 0


def _match_rows(keywords: Keywords, passages: dict[int, Passage], table: Table, query: str) -> None:
    records = Records(_texts(table), query, PLAIN.row(table.header))
    exact = set(records.with_every_word())
    rows = exact or set(records.with_every_known_word())
    matching = {
        n for n, each in passages.items() if n in keywords.direct and (not rows or each.start.row in rows)
    }
    _keep_only(keywords, passages, matching)
    keywords.exact.difference_update(passages)
    keywords.exact.update(matching if exact else ())


def _keep_only(keywords: Keywords, numbers: Iterable[int], kept: set[int]) -> None:
    for n in numbers:
        keywords.scores[n] *= n in kept


def _texts(table: Table) -> list[str]:
    try:
        return list(map("\t".join, table.rows))  # type: ignore[arg-type]
    except TypeError:  # Some cell is more than a string, which is several times slower.
        return list(map(PLAIN.row, table.rows))


def _with_definitions(
    matches: Matches, defined: list[tuple[int, int]], passages: Sequence[Passage], name: str, exact: set[int]
) -> Matches:
    inside = {n for bounds in defined for n in range(*bounds)}
    scores, found = matches.scores, set(matches.found)
    if _IDENTIFIER.fullmatch(name):  # Its words alone, such as "set" in set_offset, are no mention of it.
        mention = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])", 0 if name[0] == "-" else re.IGNORECASE)
        found = {n for n in scores if mention.search(passages[n].text)}
        others = sorted(found - inside, key=lambda n: -scores[n])
        prose = islice((n for n in others if passages[n].columns is None), _MOST_MENTIONS)
        scores = {n: scores[n] for n in (*prose, *(n for n in others if passages[n].columns is not None))}
    found |= {n for n in inside if passages[n].text}
    count = matches.exact - count_of(exact - found, passages)
    return replace(matches, scores=scores, found=sorted(found), defined=defined, exact=count)


def _is_sure(passages: Sequence[Passage], best: int, query: str) -> bool:
    near = (each.text for each in passages[max(best - 1, 0) : best + 2])
    around = " ".join([passages[best].heading, passages[best].columns or "", *near])
    language = guess_language(around)
    wanted = set(terms(without_common_words(query, language) or query, language))
    return len(wanted.intersection(terms(around, language))) >= _SURE_SHARE * len(wanted)


@lru_cache(maxsize=1)
def _terms_once(texts: tuple[str, ...], language: str) -> list[list[str]]:
    return [terms(text, language) for text in texts]


def keyword_scores(passages: Sequence[Passage], query: str, language: str = "") -> Keywords:
    texts = [passage.text for passage in passages]
    # Templates often declare English whatever the page is in.
    if not language or language.lower().startswith("en"):
        language = guess_language(" ".join(text[:200] for text in texts[:: len(texts) // 20 + 1]))
    wanted = terms(without_common_words(query, language) or query, language)
    words = _terms_once(tuple(texts), language)
    by_group: defaultdict[int, list[str]] = defaultdict(list)
    for passage, each in zip(passages, words, strict=True):
        by_group[passage.group] += each
    own = loose_scores(wanted, words)
    of_group = dict(zip(by_group, loose_scores(wanted, list(by_group.values())), strict=True))
    of_heading = _label_scores([passage.heading for passage in passages], wanted, language)
    of_term = _label_scores([f"{each.term} {each.columns or ''}" for each in passages], wanted, language)
    named, scores = _terms_named(query, {passage.term for passage in passages}), []
    for n, passage in enumerate(passages):
        near = (m for m in (n - 1, n + 1) if 0 <= m < len(own) and _are_together(passages[m], passage))
        # In a long table or list, one matching row says little about the others.
        share = min(1.0, 6 * len(words[n]) / (len(by_group[passage.group]) or 1))
        around = _BLOCK_WEIGHT * share * of_group[passage.group]
        around += _NEIGHBOUR_WEIGHT * max((own[m] for m in near), default=0.0)
        score = own[n] + around + _HEADING_WEIGHT * of_heading[n] + _TERM_WEIGHT * of_term[n]
        scores.append(score * (_NAMED_WEIGHT if passage.term in named else 1) if passage.text else 0.0)
    direct = {n for n, score in enumerate(scores) if score and (own[n] or of_heading[n] or of_term[n])}
    return Keywords(scores, direct, {n for n in direct if own[n] and set(wanted).issubset(words[n])})


def _terms_named(query: str, labels: set[str]) -> set[str]:
    """A question about work_mem is about that term, and not about maintenance_work_mem."""
    names = [word for word in re.findall(r"\w[\w.:]*\w", query) if _IDENTIFIER.fullmatch(word)]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
    return {label for label in labels if pattern.search(label.partition("(")[0])} if names else set()


def _label_scores(labels: list[str], wanted: list[str], language: str) -> list[float]:
    distinct = list(dict.fromkeys(labels))
    scores = dict(zip(distinct, bm25(wanted, [terms(each, language) for each in distinct]), strict=True))
    return [scores[each] for each in labels]


def _are_together(one: Passage, other: Passage) -> bool:
    if other.columns is not None and one.leaf == other.leaf:  # Each row stands alone.
        return one.unit == other.unit
    return one.above == other.above and one.definition is other.definition
