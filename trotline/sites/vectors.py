"""The vectors of a site's pages. Each function is one transaction.

A page has one vector, of its title, opening and headings. Keywords cannot find a passage across languages,
so with the multilingual models it has one for each piece instead, end to end.

A vector is a signed byte for each dimension. Its signs alone, as bits, are compared first, which is
quick enough to do for every page.
"""

import heapq
import json
import math
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import mul
from typing import Any

import msgspec

from trotline.document.leaves import Leaf
from trotline.document.writers.plain import PLAIN
from trotline.ranking.passages import Candidate, as_texts
from trotline.ranking.ranker import BY_PASSAGE
from trotline.sites.index import PIECE_BITS, Scope, piece_ids
from trotline.storage.database import Transaction

_BITS = bytes(b"01"[value >= 128] for value in range(256))
_SHORTLIST = 60
_PIECES_SHORTLIST = 200
_SAMPLE = 20


def without_vector(file: Transaction, scope: Scope, model: str, most: int) -> dict[int, str]:
    """The result has the texts to embed, by page or by piece. A page's pieces all come together."""
    query = "SELECT page, summary FROM vectors WHERE host = ?1 AND (model < ?2 OR model > ?2) LIMIT ?3"
    summaries, texts = dict(file.rows(query, scope.host, model, most)), dict[int, str]()
    if not model.endswith(BY_PASSAGE):
        return summaries
    for page in summaries:
        texts |= _texts_of(file, page) if len(texts) < most else {}
    return texts


def count_without_vector(file: Transaction, scope: Scope, model: str) -> int:
    """This counts what `without_vector` would give in all."""
    first = f"page << {PIECE_BITS}"
    pieces = f"SELECT max(count(*), 1) FROM pieces WHERE id >= {first} AND id < (page + 1) << {PIECE_BITS}"
    each = f"({pieces})" if model.endswith(BY_PASSAGE) else "1"
    query = f"SELECT total({each}) FROM vectors WHERE host = ? AND model != ?"
    return int(file.row(query, scope.host, model)[0])


def keep_vectors(file: Transaction, model: str, texts: dict[int, str], vectors: list[bytes]) -> None:
    """A page that has changed since its texts were taken is left without."""
    made = dict(zip(texts, vectors, strict=True))
    statement = "UPDATE vectors SET model = ?, signs = ?, vector = ? WHERE page = ?"
    if not model.endswith(BY_PASSAGE):
        for page, vector in made.items():
            file.execute(f"{statement} AND summary = ?", model, _signs(vector), vector, page, texts[page])
        return
    for page, pieces in groupby(texts, lambda piece: piece >> PIECE_BITS):
        if (own := {piece: texts[piece] for piece in pieces}) == _texts_of(file, page):
            joined = [made[piece] for piece in own]
            file.execute(statement, model, b"".join(map(_signs, joined)), b"".join(joined), page)


def cosines(
    file: Transaction, scope: Scope, model: str, wanted: bytes, pages: Collection[int]
) -> dict[int, float]:
    """For these pages, and for the site's nearest to `wanted`. The model must be one for pages."""
    nearest = heapq.nsmallest(_SHORTLIST, _distances(file, scope, model, wanted))
    chosen = [*pages, *(piece >> PIECE_BITS for _, piece in nearest)]
    query = "SELECT page, vector FROM vectors WHERE page IN (SELECT value FROM json_each(?)) AND +model = ?"
    return _cosines(wanted, dict(file.rows(query, json.dumps(chosen), model)))


def piece_cosines(
    file: Transaction, scope: Scope, model: str, wanted: bytes, pieces: Collection[int]
) -> dict[int, float]:
    """For these pieces, and for the site's nearest to `wanted`. The model must be one for pieces."""
    near = (piece for _, piece in heapq.nsmallest(_PIECES_SHORTLIST, _distances(file, scope, model, wanted)))
    query = f"""SELECT pieces.id, substr(vector, (pieces.id - (page << {PIECE_BITS})) * ?2 + 1, ?2)
                FROM json_each(?1) CROSS JOIN pieces ON pieces.id = value
                CROSS JOIN vectors ON page = pieces.id >> {PIECE_BITS} WHERE +model = ?3"""
    return _cosines(wanted, dict(file.rows(query, json.dumps([*pieces, *near]), len(wanted), model)))


def some_summaries(file: Transaction, scope: Scope) -> list[str]:
    """These are enough to tell the site's languages."""
    pages = [page for (page,) in _rows_within(file, scope, "SELECT page FROM vectors WHERE host = ?")]
    query = "SELECT summary FROM vectors WHERE page IN (SELECT value FROM json_each(?))"
    return [text for (text,) in file.rows(query, json.dumps(sorted(pages)[:: len(pages) // _SAMPLE + 1]))]


def _texts_of(file: Transaction, page: int) -> dict[int, str]:
    """Earlier releases stored a piece as Markdown, which will do as it is."""
    query = """SELECT pieces.id, title, section, coalesce(leaves, text) FROM pieces, pages
               WHERE pages.id = ? AND pieces.id BETWEEN ? AND ? ORDER BY pieces.id"""
    found = {
        piece: Candidate(title, section, stored if isinstance(stored, str) else _plain(stored))
        for piece, title, section, stored in file.rows(query, page, *piece_ids(page))
    }
    return dict(zip(found, as_texts([*found.values()]), strict=True)) or {page << PIECE_BITS: ""}


def _plain(leaves: bytes) -> str:
    return PLAIN.write(msgspec.msgpack.decode(leaves, type=list[Leaf]))


def _rows_within(file: Transaction, scope: Scope, query: str, *values: object) -> list[Any]:
    """The query's first value is the host."""
    if scope.site.folder != "/":
        query += f" AND page IN (SELECT id FROM pages WHERE state = 'read' AND {scope.where})"
        values += scope.values
    return file.rows(query, scope.host, *values)


def _distances(file: Transaction, scope: Scope, model: str, wanted: bytes) -> Iterator[tuple[int, int]]:
    """Each vector gives how many of its signs differ, and its piece. A page's own counts as its first."""
    signs, size = int.from_bytes(own := _signs(wanted)), len(own)
    query = "SELECT signs, page FROM vectors WHERE vectors.host = ? AND model = ?"
    for stored, page in _rows_within(file, scope, query, model):
        for at in range(0, len(stored), size):
            yield (
                (int.from_bytes(stored[at : at + size]) ^ signs).bit_count(),
                page << PIECE_BITS | at // size,
            )


def _cosines(wanted: bytes, vectors: dict[int, bytes]) -> dict[int, float]:
    target = memoryview(wanted).cast("b").tolist()
    length, found = math.hypot(*target) or 1, {}
    for key, vector in vectors.items():
        own = memoryview(vector).cast("b").tolist()
        found[key] = sum(map(mul, own, target)) / (length * (math.hypot(*own) or 1))
    return found


def _signs(vector: bytes) -> bytes:
    return int(vector.translate(_BITS), 2).to_bytes((len(vector) + 7) // 8)
