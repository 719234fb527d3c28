"""Reads the terms of the pieces that match a query, from one host's part of the index."""

import json
from collections.abc import Mapping, Sequence
from itertools import combinations

from trotline.sites.frontier import unstored
from trotline.sites.index import PIECE_BITS, Scope, any_of, piece_ids, quoted
from trotline.sites.unstored import Held
from trotline.storage.database import Transaction

HEADING_WEIGHT = 2
_FIRST_PIECES = 40

Row = tuple[int, str, str, str]
"""It has a piece's id, and the terms of its title, its section and its text."""


class Host:
    """Pages that only memory holds count as the index's do, so that all scores compare."""

    def __init__(self, file: Transaction, scopes: Sequence[Scope], held: Mapping[str, Held]) -> None:
        """The scopes are all on one host, and may overlap."""
        self._file, self._id, self.origin = file, scopes[0].host, scopes[0].site.origin
        self.scopes: list[Scope] = []
        for scope in sorted(scopes, key=lambda scope: scope.site.folder):
            if not (self.scopes and scope.site.folder.startswith(self.scopes[-1].site.folder)):
                self.scopes.append(scope)
        paths = (each for scope in self.scopes for each in unstored(file, scope).items())
        self.held = {page: (path, held[path]) for page, path in paths if path in held}
        self._held_rows = [
            (page << PIECE_BITS | place, each.entry.title_terms, piece.section_terms, piece.text_terms)
            for page, (_, each) in self.held.items()
            for place, piece in enumerate(each.entry.pieces)
        ]
        count, length, languages = file.row(
            "SELECT pieces, terms, languages FROM hosts WHERE id = ?", self._id
        )
        self.count: int = count + len(self._held_rows)
        self.length: int = length + sum(row[3].count(" ") + 1 for row in self._held_rows)
        own = (each.entry.language for _, each in self.held.values())
        self.languages: tuple[str, ...] = (*dict.fromkeys([*languages.split(), *own]),) or ("en",)

    def spread(self, words: Sequence[str]) -> dict[str, int]:
        """Says how many pieces have each word, for the words that any has."""
        query = f"SELECT term, doc FROM terms_{self._id} WHERE term IN (SELECT value FROM json_each(?))"
        counts = dict(self._file.rows(query, json.dumps(words)))
        for row in self._held_rows:
            for word in present(words, row):
                counts[word] = counts.get(word, 0) + 1
        return {word: counts[word] for word in words if word in counts}

    def matching(self, spread: dict[str, int], postings: int, most: int) -> list[Row]:
        """SQLite scores about as many matches as `postings`, and the best of them are given."""
        rows = self._best(_expression(spread, postings), most) if spread else []
        return rows + [row for row in self._held_rows if present([*spread], row)]

    def having(self, term: str, words: Sequence[str], most: int) -> list[Row]:
        """Gives the first ones, and those that best match the words."""
        rows = self._best(quoted(term), most, "rowid")
        if len(rows) == most and words:
            rows += self._best(f"{quoted(term)} AND ({any_of(words)})", most)
        return rows + [row for row in self._held_rows if term in row[2]]

    def opening(self, page: int) -> list[Row]:
        query = f"SELECT rowid, title, section, body FROM text_{self._id} WHERE rowid BETWEEN ? AND ? LIMIT ?"
        return self._file.rows(query, *piece_ids(page), _FIRST_PIECES)

    def piece(self, piece: int) -> list[Row]:
        return self._file.rows(
            f"SELECT rowid, title, section, body FROM text_{self._id} WHERE rowid = ?", piece
        )

    def _best(self, expression: str, most: int, order: str = "") -> list[Row]:
        table, within, values = f"text_{self._id}", "", list[object]()
        if self.scopes[0].site.folder != "/":
            pages = (f"SELECT id FROM pages WHERE state = 'read' AND {each.where}" for each in self.scopes)
            within = f"AND rowid >> {PIECE_BITS} IN ({' UNION ALL '.join(pages)})"
            values = [value for scope in self.scopes for value in scope.values]
        order = order or f"bm25({table}, 1, {HEADING_WEIGHT}, 1)"
        best = f"SELECT rowid AS id FROM {table} WHERE {table} MATCH ? {within} ORDER BY {order} LIMIT ?"
        query = f"SELECT id, title, section, body FROM ({best}) CROSS JOIN {table} ON {table}.rowid = id"
        return self._file.rows(query, expression, *values, most)


def present(words: Sequence[str], row: Row) -> list[str]:
    text = " {1} {2} {3} ".format(*row)
    return [word for word in words if f" {word} " in text]


def _expression(spread: dict[str, int], postings: int) -> str:
    """Any of the rare terms will do. The common ones must come in pairs, or in threes on a large site."""
    rarest, total = sorted(spread, key=spread.__getitem__), 0
    rare = [word for word in rarest if (total := total + spread[word]) <= postings]
    common = rarest[len(rare) :]
    if len(rarest) == 1 or not common:
        return any_of(rarest)
    together = min(2 if len(rare) or spread[common[0]] < 2 * postings else 3, len(common))
    groups = [] if len(rare) > 2 or together < 2 else combinations(common[:4], together)
    clauses = [*map(quoted, rare), *(f"({' AND '.join(map(quoted, group))})" for group in groups)]
    return " OR ".join(clauses)
