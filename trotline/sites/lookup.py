"""Finds the pieces of some sites that may answer a query. It is one transaction."""

import heapq
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import msgspec

from trotline.document.blocks import Code
from trotline.document.leaves import Leaf, leaves_of
from trotline.document.text import Text
from trotline.document.writers.plain import PLAIN
from trotline.local.addresses import is_local
from trotline.ranking.bm25 import Bm25
from trotline.ranking.languages import without_common_words
from trotline.ranking.ranker import BY_PASSAGE
from trotline.ranking.terms import terms
from trotline.sites import vectors
from trotline.sites.index import PIECE_BITS, Scope, piece_ids
from trotline.sites.labels import own_anchor
from trotline.sites.matching import HEADING_WEIGHT, Host, Row, present
from trotline.sites.names import ASIDE_TERM, Asked, asked_in, is_mention, owned_term, parts_of
from trotline.sites.operations import API_TERM, name_terms
from trotline.sites.sources import line_of
from trotline.sites.symbols import lead_of
from trotline.sites.unstored import Held
from trotline.storage.database import Transaction

_MOST_TERMS = 24
_POSTINGS = 12_000
"""SQLite scores about so many matches on a host, so that a query's time does not grow with the site."""
_SCORED_AGAIN = 200
_WHOLE_SHARES = 8
"""More hosts than this share as much work as so many would get."""
_PIECES_OF_A_PAGE = 5
_DEFINITIONS = 4
_NEAR_HEADINGS = 3
_PAGES_BY_MEANING = 5
_PIECES_BY_MEANING = 20
_SAME_SUBJECT = 0.35
_PHRASE_WEIGHT = 0.5
_PAGE_WEIGHT = 0.3
_ASIDE_WEIGHT = 0.6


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
    """It is its own or its page's, if either has a vector."""
    is_unstored: bool = False
    origin: str = ""
    defines: tuple[str, ...] = ()
    """It defines these names of the query."""
    is_aside: bool = False
    """It is of a source listing or an index."""


def query_terms(query: str, languages: Sequence[str]) -> list[str]:
    """In order, as each of the site's languages would stem them."""
    stemmed = (terms(without_common_words(query, each) or query, each) for each in languages)
    return list(dict.fromkeys(term for each in stemmed for term in each))[:_MOST_TERMS]


def look_up(
    file: Transaction,
    query: str,
    model: str,
    vector: bytes | None,
    most: int,
    held: Mapping[int, Mapping[str, Held]],
    *scopes: Scope,
) -> list[Found]:
    """Gives the definitions of the query's names, the best by keywords, and a few that are near in meaning.

    `held` has each host's pages that are only in memory.
    """
    hosts = [Host(file, [each for each in scopes if each.host == host], held[host]) for host in held]
    search = _Search(hosts, query)
    defining = dict[int, tuple[str, ...]]()
    for asked in asked_in(query):
        for piece in search.defining(file, asked):
            defining[piece] = (*defining.get(piece, ()), asked.name)
    chosen = [*dict.fromkeys([*defining, *search.best(most)])]
    cosines = _by_meaning(file, search, model, vector, chosen) if vector else {}
    chosen = [*dict.fromkeys([*chosen, *cosines])]
    found = {
        piece: each._replace(
            anchor=_anchor(each, defining.get(piece, ("",))[-1], search.hosts[piece]),
            keyword=search.scores[piece],
            cosine=cosines.get(piece),
            origin=search.hosts[piece].origin,
            defines=defining.get(piece, ()),
            is_aside=ASIDE_TERM in search.rows[piece][2],
        )
        for piece, each in _details(file, chosen, search.hosts)
    }
    lines = {piece: search.lines.get(piece, 0) for piece in defining}
    parts = [part for piece in chosen for part in _from_line(found[piece], lines.get(piece, 0))]
    return _without_copies(file, parts)


def leaves_in(stored: bytes | str) -> list[Leaf]:
    """Earlier releases stored a piece as Markdown."""
    if isinstance(stored, bytes):
        return msgspec.msgpack.decode(stored, type=list[Leaf])
    from trotline.extract.markdown import stored_blocks

    return leaves_of(stored_blocks(stored))


class _Search:
    """A word's rarity is counted over all the hosts together, so that their scores compare."""

    def __init__(self, hosts: Sequence[Host], query: str) -> None:
        self.scores, self.rows, self.hosts = dict[int, float](), dict[int, Row](), dict[int, Host]()
        self.lines = dict[int, int]()
        """A source file's piece defines a name of the query on this one of its own lines."""
        words_in = cache(lambda languages: [*query_terms(query, languages), *name_terms(query)])
        self.spreads = {host: host.spread(words_in(host.languages)) for host in hosts}
        everywhere = sum(map(Counter, self.spreads.values()), Counter[str]())
        count = sum(host.count for host in hosts)
        mean_length = sum(host.length for host in hosts) / (count or 1)
        self._scorers = {
            host: _Scorer(
                {w: everywhere[w] for w in words_in(host.languages) if w in everywhere}, count, mean_length
            )
            for host in hosts
        }
        share = min(_WHOLE_SHARES / (sum(map(bool, self.spreads.values())) or 1), 1)
        self._most_rows = int(_SCORED_AGAIN * share) + 1
        for host, spread in self.spreads.items():
            self.add(host, host.matching(spread, int(_POSTINGS * share), self._most_rows))

    def add(self, host: Host, rows: Sequence[Row]) -> list[int]:
        """Gives their ids, best first."""
        for piece, score in self._scorers[host].with_pages(rows).items():
            self.scores[piece], self.hosts[piece] = max(score, self.scores.get(piece, 0)), host
        self.rows |= {row[0]: row for row in rows}
        return sorted((row[0] for row in rows), key=lambda piece: -self.scores[piece])

    def best(self, most: int) -> list[int]:
        chosen, per_page = list[int](), Counter[int]()
        for piece in sorted(self.scores, key=lambda piece: -self.scores[piece]):
            page, is_api = piece >> PIECE_BITS, self.rows[piece][1].endswith(API_TERM)
            # Each operation of a specification is as good as a page.
            if len(chosen) < most and (is_api or per_page[page] < _PIECES_OF_A_PAGE):
                per_page[page] += 1
                chosen.append(piece)
        return chosen

    def defining(self, file: Transaction, asked: Asked) -> list[int]:
        """Gives the best few of the pieces that have the surest claim to the name.

        Of a page's overloads, it takes the first that has the most of the query's words.
        """
        known = {host: host.spread(asked.terms) for host in self.spreads}
        for term in asked.terms:
            by_page = dict[int, int]()
            for host in (host for host in known if term in known[host]):
                rows = host.having(term, words := [*self.spreads[host]], self._most_rows // 8 + 1)
                rows = [row for row in rows if _is_qualified(file, host, row, asked, term)]
                lines = {row[0]: line for row in rows if (line := line_of(term, row[2])) is not None}
                if host.scopes[0].site.is_crawled:  # A site's source files rank below its prose.
                    rows = [row for row in rows if row[0] not in lines]
                self.lines |= {piece: min(line, self.lines.get(piece, line)) for piece, line in lines.items()}
                self.add(host, rows)
                for _, piece in sorted((-len(present(words, row)), row[0]) for row in rows):
                    by_page.setdefault(piece >> PIECE_BITS, piece)
            if by_page:
                return heapq.nlargest(_DEFINITIONS, by_page.values(), key=self.scores.__getitem__)
        return []


def _by_meaning(
    file: Transaction, search: _Search, model: str, vector: bytes, chosen: Sequence[int]
) -> dict[int, float]:
    """Gives the cosines of the chosen pieces, and of a few more that are near in meaning."""
    by_piece = model.endswith(BY_PASSAGE)
    measure, shift = (vectors.piece_cosines, 0) if by_piece else (vectors.cosines, PIECE_BITS)
    cosines, homes = dict[int, float](), dict[int, Host]()
    for host in search.spreads:
        wanted = {piece >> shift for piece in chosen if search.hosts[piece] is host}
        for scope in host.scopes:
            cosines |= (own := measure(file, scope, model, vector, wanted))
            homes |= dict.fromkeys(own, host)
    pieces, known = [*chosen], {piece >> shift for piece in chosen}
    most = _PIECES_BY_MEANING if by_piece else _PAGES_BY_MEANING
    for key in heapq.nlargest(most, cosines, key=cosines.__getitem__):
        if key not in known and (by_piece or cosines[key] >= _SAME_SUBJECT):
            host = homes[key]
            pieces += search.add(host, host.piece(key) if by_piece else host.opening(key))[:1]
    return {piece: cosines[piece >> shift] for piece in pieces if piece >> shift in cosines}


def _anchor(found: Found, name: str, host: Host) -> str:
    """A local file's piece keeps its line or page."""
    return (own_anchor(found.leaves, name) if name and host.scopes[0].site.is_crawled else "") or found.anchor


def _from_line(found: Found, line: int) -> list[Found]:
    """A definition in a source file begins its passage. The comment above it is a passage of its own."""
    place = re.fullmatch(r"L(\d+)", found.anchor)
    if not (line and isinstance(code := found.leaves[0].block, Code)):
        return [found]
    lines = code.text.words.split("\n")

    def part(start: int, end: int | None = None) -> Found:
        anchor = f"L{int(place[1]) + start}" if place else found.anchor
        return found._replace(
            anchor=anchor, leaves=[Leaf(Code(Text("\n".join(lines[start:end])), code.language))]
        )

    lead = lead_of(lines, line)
    has_comment = any(not each.lstrip().startswith(("@", "#[")) for each in lines[lead:line])
    return [part(line), *[part(lead, line)._replace(defines=())] * has_comment]


def _is_qualified(file: Transaction, host: Host, row: Row, asked: Asked, term: str) -> bool:
    """A class's member is no other's. A mere row or line is of what stands just above it."""
    if term not in asked.doubtful:
        return True
    if owned_term(parts_of(asked.name)[-1]) in row[2]:
        return False
    [(_, found)] = _details(file, [row[0]], {row[0]: host})
    above = [found.path, found.title, *found.section.split(" > ")]
    near = above[-_NEAR_HEADINGS:] if is_mention(term) else above
    return {*terms(" ".join(near))}.issuperset(terms(asked.qualifier))


def _details(
    file: Transaction, pieces: Sequence[int], hosts: Mapping[int, Host]
) -> Iterator[tuple[int, Found]]:
    query = f"""SELECT pieces.id, pages.id, pages.path, title, fetched_at, asked_at, fresh_until,
                       is_private, anchor, section, coalesce(leaves, text)
                FROM json_each(?) CROSS JOIN pieces ON pieces.id = value
                CROSS JOIN pages ON pages.id = pieces.id >> {PIECE_BITS}"""
    for piece, *row, stored in file.rows(query, json.dumps(pieces)):
        yield piece, Found._make([*row, leaves_in(stored), 0, None, False, "", (), False])
    for piece in pieces:
        if held := hosts[piece].held.get(page := piece >> PIECE_BITS):
            path, (entry, fetched_at, asked_at) = held
            part = entry.pieces[piece - (page << PIECE_BITS)]
            about = (page, path, entry.title, fetched_at, asked_at, 0, True)
            yield piece, Found(*about, part.anchor, part.section, leaves_in(part.leaves), 0, None, True)


def _without_copies(file: Transaction, found: Sequence[Found]) -> list[Found]:
    """A one-page edition repeats sections, and a re-export repeats a definition.

    The copy on the shortest page, and then at the shortest address, stands for all. A user's files are never
    copies, since which of them have the text is part of the answer.
    """

    def size(each: Found) -> tuple[int, int]:
        query = "SELECT count(*) FROM pieces WHERE id BETWEEN ? AND ?"
        return file.row(query, *piece_ids(each.page))[0], len(each.path)

    def is_copy(one: Found, other: Found) -> bool:
        if is_local(one.origin) or is_local(other.origin):
            return False
        if one.defines and (one.defines, one.anchor) == (other.defines, other.anchor):
            return True
        inner, outer = sorted((one.section, other.section), key=len)
        return f" > {outer}".endswith(f" > {inner}") and bool(inner or one.title == other.title)

    kept, by_text = list[Found](), dict[str, list[int]]()
    for each in found:
        alike = by_text.setdefault(PLAIN.write(each.leaves), [])
        if (n := next((n for n in alike if is_copy(kept[n], each)), None)) is None:
            alike.append(len(kept))
            kept.append(each)
        elif size(each) < size(kept[n]):
            kept[n] = each._replace(keyword=max(each.keyword, kept[n].keyword), defines=kept[n].defines)
    return kept


class _Scorer:
    """BM25 on all the terms, with something for terms that are neighbours, and for the rest of the page."""

    def __init__(self, spread: dict[str, int], count: int, mean_length: float) -> None:
        self._bm25 = Bm25(spread, count, mean_length)
        self._rarity = self._bm25.rarity
        self._phrases = {f" {a} {b} ": min(self._rarity[a], self._rarity[b]) for a, b in pairwise(spread)}

    def with_pages(self, rows: Iterable[Row]) -> dict[int, float]:
        scores, weights, on_page = {}, {}, dict[int, set[str]]()
        for piece, title, section, body in rows:
            text = f" {title} | {section} | {body} "
            words = text.split() + section.split() * (HEADING_WEIGHT - 1)
            counts = {term: words.count(term) for term in self._rarity if f" {term} " in text}
            scores[piece] = self._bm25.score(counts, body.count(" ") + 1)
            scores[piece] += _PHRASE_WEIGHT * sum(
                weight for pair, weight in self._phrases.items() if pair in text
            )
            weights[piece] = _ASIDE_WEIGHT if ASIDE_TERM in section else 1
            on_page.setdefault(piece >> PIECE_BITS, set()).update(counts)
        coverage = {page: sum(map(self._rarity.__getitem__, found)) for page, found in on_page.items()}
        return {
            piece: (score + _PAGE_WEIGHT * coverage[piece >> PIECE_BITS]) * weights[piece]
            for piece, score in scores.items()
        }
