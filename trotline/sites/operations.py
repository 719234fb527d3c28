"""The terms by which the index knows an API's specification, and the whole names of its operations."""

import re
from hashlib import blake2b

from trotline.ranking.languages import without_common_words
from trotline.ranking.terms import terms
from trotline.reader.paths import without_variables

API_TERM = "_api"
"""It ends the terms of a specification's title. No query has it, since no other term has an underscore."""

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
