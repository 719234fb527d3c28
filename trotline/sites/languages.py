"""Says so when a site is searched in a language that it is not written in."""

from collections.abc import Sequence

from trotline.document.writers.plain import PLAIN
from trotline.ranking.gap import language_gap
from trotline.sites import vectors
from trotline.sites.index import Scope
from trotline.sites.lookup import Found
from trotline.sites.visiting import SiteDependencies


async def across_languages(
    using: SiteDependencies,
    scopes: Sequence[Scope],
    query: str,
    vector: bytes | None,
    found: list[Found],
    notes: list[str],
) -> tuple[list[Found], list[str]]:
    """The passages and the notes come back as they are, unless the languages differ."""
    ranker, texts = using.ranker, [PLAIN.write(each.leaves) for each in found]
    for scope in scopes:
        texts += await using.index.read(vectors.some_summaries, scope)
    if not (gap := language_gap(query, texts)):
        return found, notes
    waiting = 0
    for scope in scopes if ranker.is_multilingual else ():
        waiting += await using.index.read(vectors.count_without_vector, scope, ranker.model_name)
    compared = vector is not None and (not waiting or any(each.cosine is not None for each in found))
    if barrier := await ranker.barrier(gap, compared=compared):
        return found if gap.shares_names else [], [barrier]
    later = f"{waiting} passages have no vectors yet, so a query in {gap.asked} misses them. Ask again later."
    return found, [later] * bool(waiting) + notes
