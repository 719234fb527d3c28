"""Finds the best passages for a query, in one index or in several."""

from collections.abc import Sequence

import trio

from trotline.document.writers.plain import PLAIN
from trotline.failures import Failure
from trotline.ranking.passages import Candidate
from trotline.semantic.models import Downloading
from trotline.sites import answers, lookup
from trotline.sites.index import Scope
from trotline.sites.languages import across_languages
from trotline.sites.lookup import Found
from trotline.sites.visiting import SiteDependencies

_CANDIDATES = 30
_MODEL_SECONDS = 3
_LATE = "Found by keywords alone, as the sentence model was not ready in time. Asking again may find more."


async def find(
    using: SiteDependencies, scopes: Sequence[Scope], query: str, most: int
) -> tuple[list[Found], list[str]]:
    """Gives the passages, best first, and any notes on how they were ranked."""
    ranker, vector, is_late = using.ranker, None, True
    try:
        with trio.move_on_after(_MODEL_SECONDS * ranker.slowness):
            [vector], is_late = await ranker.embed([query]), False
    except Failure as failure:  # Unless it is downloading, a later call would do no better.
        is_late = isinstance(failure, Downloading)
    count, held = max(_CANDIDATES, 2 * most), {scope.host: using.unstored.of(scope) for scope in scopes}
    found = await using.index.read(lookup.look_up, query, ranker.model_name, vector, count, held, *scopes)
    ranking = await ranker.rank_passages(
        query,
        [Candidate(each.title, each.section, PLAIN.write(each.leaves)) for each in found],
        keyword=[each.keyword for each in found],
        semantic=[each.cosine for each in found],
        wait=_MODEL_SECONDS,
    )
    best = answers.best(found, ranking.scores, most)
    notes = [_LATE] * is_late + [ranking.note] * ranking.provisional
    best, notes = await across_languages(using, scopes, query, vector, best, notes)
    return best, [*(answers.notes_on_names(query, found, best[0]) if best else ()), *notes]
