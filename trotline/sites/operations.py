"""What the index keeps of an API's operation: terms for its whole names, and its start."""

import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate, takewhile

from msgspec.structs import replace

from trotline.document.blocks import Table, remark
from trotline.document.leaves import Leaf
from trotline.document.tables import words_of
from trotline.ranking.languages import without_common_words
from trotline.ranking.terms import terms
from trotline.reader.paths import without_variables

API_TERM = "_api"
"""It ends the terms of a specification's title. No query has it, since no other term has an underscore."""

_OPENING_CHARACTERS = 700
_MORE = Leaf(remark("… continues at this url"))
_METHOD_AND_PATH = re.compile(r"[A-Za-z]+ /[^\s`'\"?]*")


def name_terms(*names: str) -> list[str]:
    """Neighbouring operations share nearly all their words, so a whole name is a rare term of its own.

    A name is a method with a path, or the set of words in an operationId, a summary or a query.
    """
    keys = (
        without_variables(found[0]).lower()
        if (found := _METHOD_AND_PATH.search(name))
        else " ".join(sorted(set(terms(without_common_words(name, "en")))))
        for name in names
    )
    digests = (blake2b(key.encode(errors="replace"), digest_size=6).hexdigest() for key in keys if key)
    return [f"name{digest}" for digest in digests]


def opening_of(leaves: Sequence[Leaf]) -> Iterator[Leaf]:
    """Gives whole rows and words, and a remark if there are more."""
    room = _OPENING_CHARACTERS
    for leaf in leaves:
        if isinstance(table := leaf.block, Table):
            sizes = accumulate(sum(len(words_of(cell)) + 3 for cell in row) for row in table.rows)
            fitting = [*takewhile(room.__ge__, sizes)]
            if len(fitting) < len(table.rows):
                yield from [leaf.holding(replace(table, rows=table.rows[: len(fitting)]))] * bool(fitting)
                break
            room -= max(fitting, default=0)
        elif len(words := leaf.text.words) > room:
            yield from [leaf.part(0, 0, end)] if (end := words.rfind(" ", 0, room)) > 0 else []
            break
        else:
            room -= len(words)
        yield leaf
    else:
        return
    yield _MORE
