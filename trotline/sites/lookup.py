"""Finds the pieces of a site that may answer a query. It is one transaction."""

import heapq
import json
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import msgspec

from trotline.document.leaves import Leaf, leaves_of
from trotline.ranking.bm25 import Bm25
from trotline.ranking.languages import without_common_words
from trotline.ranking.terms import terms
from trotline.sites import vectors
from trotline.sites.frontier import any_of, quoted, unstored
from trotline.sites.index import PIECE_BITS, Scope, piece_ids
from trotline.sites.operations import API_TERM, name_terms
from trotline.sites.unstored import Held
from trotline.storage.database import Transaction

_MOST_TERMS = 24
_POSTINGS = 12_000
"""The most matches that SQLite scores, so that a query's time does not grow with the site."""
_SCORED_AGAIN = 200
_PIECES_OF_A_PAGE = 3
_PAGES_BY_MEANING = 5
_SAME_SUBJECT = 0.35
_HEADING_WEIGHT = 2
_PHRASE_WEIGHT = 0.5
_PAGE_WEIGHT = 0.3
_TERMS = "SELECT {0}.rowid, title, section, body FROM {0}"


class Found(NamedTuple):
    page: int
    path: str
    title: str
    fetched_at: float
    asked_at: float
    fresh_until: float
    is_private: bool
    anchor: str
    section: str
    leaves: list[Leaf]
    keyword: float
    cosine: float | None
    """Its page's, if that has a vector."""
    is_unstored: bool = False
    origin: str = ""


def language_of(file: Transaction, scope: Scope) -> list[str]:
    return str(file.row("SELECT languages FROM hosts WHERE id = ?", scope.host)[0]).split()


def query_terms(query: str, languages: Sequence[str]) -> list[str]:
    """In order, as each of the site's languages would stem them."""
    stemmed = (terms(without_common_words(query, each) or query, each) for each in languages)
    return list(dict.fromkeys(term for each in stemmed for term in each))[:_MOST_TERMS]


def look_up(
    file: Transaction,
    scope: Scope,
    query: str,
    model: str,
    vector: bytes | None,
    most: int,
    held: Mapping[str, Held],
) -> list[Found]:
    """The best by keywords first, and then the best piece of a few pages that are near in meaning."""
    paths = {page: path for page, path in unstored(file, scope).items() if path in held}
    languages = dict.fromkeys(
        [*language_of(file, scope), *(held[path].entry.language for path in paths.values())]
    )
    words, table = [*query_terms(query, [*languages] or ["en"]), *name_terms(query)], f"text_{scope.host}"
    count, length = file.row("SELECT pieces, terms FROM hosts WHERE id = ?", scope.host)
    rows = (file.row(f"SELECT term, doc FROM terms_{scope.host} WHERE term = ?", word) for word in words)
    spread: dict[str, int] = dict(filter(None, rows))
    matching = _matching(file, scope, _expression(spread)) if spread else []
    for page, path in paths.items():  # They count as the index's do, so that all scores compare.
        for row in _rows_of(page, held[path]):
            count, length, text = count + 1, length + row[3].count(" ") + 1, " {1} {2} {3} ".format(*row)
            if present := [word for word in words if f" {word} " in text]:
                spread |= {word: spread.get(word, 0) + 1 for word in present}
                matching.append(row)
    scorer = _Scorer({word: spread[word] for word in words if word in spread}, count, length / (count or 1))
    scores = scorer.with_pages(matching)
    chosen, per_page = list[int](), dict[int, int]()
    apis = {piece >> PIECE_BITS for piece, title, _, _ in matching if title.endswith(API_TERM)}
    for piece in sorted(scores, key=lambda piece: -scores[piece]):
        page = piece >> PIECE_BITS  # Each operation of a specification is as good as a page.
        if len(chosen) < most and (page in apis or per_page.get(page, 0) < _PIECES_OF_A_PAGE):
            per_page[page] = per_page.get(page, 0) + 1
            chosen.append(piece)
    cosines = vectors.cosines(file, scope, model, vector, per_page) if vector else {}
    for page in heapq.nlargest(_PAGES_BY_MEANING, cosines, key=cosines.__getitem__):
        if page not in per_page and cosines[page] >= _SAME_SUBJECT:
            own = file.rows(f"{_TERMS.format(table)} WHERE rowid BETWEEN ? AND ? LIMIT 40", *piece_ids(page))
            scores |= (scored := scorer.with_pages(own))
            chosen += heapq.nlargest(1, scored, key=scored.__getitem__)
    near = vectors.piece_cosines(file, scope, model, vector, chosen) if vector else {}
    chosen, scores = [*dict.fromkeys([*chosen, *near])], dict.fromkeys(near, 0.0) | scores
    details = f"""SELECT pieces.id, pages.id, pages.path, title, fetched_at, asked_at, fresh_until,
                         is_private, anchor, section, coalesce(leaves, text)
                  FROM json_each(?) CROSS JOIN pieces ON pieces.id = value
                  CROSS JOIN pages ON pages.id = pieces.id >> {PIECE_BITS} ORDER BY key"""
    found = {
        piece: Found._make(
            [*row, leaves_in(stored), scores[piece], near.get(piece, cosines.get(row[0])), False, ""]
        )
        for piece, *row, stored in file.rows(details, json.dumps(chosen))
    }
    for piece in chosen:
        if (page := piece >> PIECE_BITS) in paths:
            entry, fetched_at, asked_at = held[paths[page]]
            part = entry.pieces[piece - (page << PIECE_BITS)]
            about = (page, paths[page], entry.title, fetched_at, asked_at, 0, True)
            found[piece] = Found(
                *about, part.anchor, part.section, leaves_in(part.leaves), scores[piece], None, True
            )
    return [found[piece]._replace(origin=scope.site.origin) for piece in chosen]


def leaves_in(stored: bytes | str) -> list[Leaf]:
    """Earlier releases stored a piece as Markdown."""
    if isinstance(stored, bytes):
        return msgspec.msgpack.decode(stored, type=list[Leaf])
    from trotline.extract.markdown import stored_blocks

    return leaves_of(stored_blocks(stored))


def _rows_of(page: int, held: Held) -> list[tuple[int, str, str, str]]:
    return [
        (page << PIECE_BITS | place, held.entry.title_terms, piece.section_terms, piece.text_terms)
        for place, piece in enumerate(held.entry.pieces)
    ]


def _expression(spread: dict[str, int]) -> str:
    """Any of the rare terms will do. The common ones must come in pairs, or in threes on a large site."""
    rarest, total = sorted(spread, key=spread.__getitem__), 0
    rare = [word for word in rarest if (total := total + spread[word]) <= _POSTINGS]
    common = rarest[len(rare) :]
    if len(rarest) == 1 or not common:
        return any_of(rarest)
    together = min(2 if len(rare) or spread[common[0]] < 2 * _POSTINGS else 3, len(common))
    groups = [] if len(rare) > 2 or together < 2 else combinations(common[:4], together)
    clauses = [*map(quoted, rare), *(f"({' AND '.join(map(quoted, group))})" for group in groups)]
    return " OR ".join(clauses)


def _matching(file: Transaction, scope: Scope, expression: str) -> list[tuple[int, str, str, str]]:
    table, within = f"text_{scope.host}", ""
    if scope.site.folder != "/":
        within = f"AND rowid >> {PIECE_BITS} IN (SELECT id FROM pages WHERE state = 'read' AND {scope.where})"
    score = f"bm25({table}, 1, {_HEADING_WEIGHT}, 1)"
    best = f"SELECT rowid AS id FROM {table} WHERE {table} MATCH ? {within} ORDER BY {score} LIMIT ?"
    query = f"SELECT id, title, section, body FROM ({best}) CROSS JOIN {table} ON {table}.rowid = id"
    return file.rows(query, expression, *(scope.values if within else ()), _SCORED_AGAIN)


class _Scorer:
    """BM25 on all the terms, with something for terms that are neighbours, and for the rest of the page."""

    def __init__(self, spread: dict[str, int], count: int, mean_length: float) -> None:
        self._bm25 = Bm25(spread, count, mean_length)
        self._rarity = self._bm25.rarity
        self._phrases = {f" {a} {b} ": min(self._rarity[a], self._rarity[b]) for a, b in pairwise(spread)}

    def with_pages(self, rows: Sequence[tuple[int, str, str, str]]) -> dict[int, float]:
        scores, on_page = {}, dict[int, set[str]]()
        for piece, title, section, body in rows:
            text = f" {title} | {section} | {body} "
            words = text.split() + section.split() * (_HEADING_WEIGHT - 1)
            counts = {term: words.count(term) for term in self._rarity if f" {term} " in text}
            scores[piece] = self._bm25.score(counts, body.count(" ") + 1)
            scores[piece] += _PHRASE_WEIGHT * sum(
                weight for pair, weight in self._phrases.items() if pair in text
            )
            on_page.setdefault(piece >> PIECE_BITS, set()).update(counts)
        coverage = {page: sum(map(self._rarity.__getitem__, found)) for page, found in on_page.items()}
        return {
            piece: score + _PAGE_WEIGHT * coverage[piece >> PIECE_BITS] for piece, score in scores.items()
        }
