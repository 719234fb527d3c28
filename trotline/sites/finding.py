"""Finds the best passages for a query, in one index or in several."""

from collections.abc import Sequence
from contextlib import suppress

import trio

from trotline.document.writers.plain import PLAIN
from trotline.failures import Failure
from trotline.ranking.passages import Candidate
from trotline.sites import answers, lookup
from trotline.sites.index import Scope
from trotline.sites.languages import across_languages
from trotline.sites.lookup import Found
from trotline.sites.visiting import SiteDependencies

_CANDIDATES = 30
_MODEL_SECONDS = 3


async def find(
    using: SiteDependencies, scopes: Sequence[Scope], query: str, most: int
) -> tuple[list[Found], list[str]]:
    """Gives the passages, best first, and any notes on how they were ranked."""
    ranker, vector = using.ranker, None
    with suppress(Failure), trio.move_on_after(_MODEL_SECONDS * ranker.slowness):  # the ranking says so
        [vector] = await ranker.embed([query])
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
    notes = [ranking.note] * ranking.provisional
    best, notes = await across_languages(using, scopes, query, vector, best, notes)
    return best, [*(answers.notes_on_names(query, found, best[0]) if best else ()), *notes]
