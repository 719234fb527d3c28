"""One search on several engines at once, fused by page and reranked."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime

import trio
from msgspec.structs import replace

from trotline.failures import Failure, Timeout
from trotline.ranking.freshness import freshness, wants_recent
from trotline.ranking.ranker import Ranker
from trotline.routes.failover import combined
from trotline.routes.health import outcome_of
from trotline.routes.manager import RouteManager
from trotline.search.links import same_page_key
from trotline.search.model import Depth, Hit, Query
from trotline.search.plan import AUTO, plan, with_natural_type
from trotline.search.searcher import Searcher, SearchSettings
from trotline.search.serp import Metadata, Serp, Skipped
from trotline_actors.progress import report_progress

_EFFORT: dict[Depth, tuple[int, float]] = {
    "instant": (1, 0.5),
    "fast": (2, 1),
    "basic": (3, 2),
    "advanced": (4, 4),
    "deep": (5, 6),
}
"""How many engines are asked, and the seconds after which a straggler is left once another has answered."""
_TEXT_WEIGHT = 0.55
_AGREEMENT_WEIGHT = 0.45
_FRESHNESS_WEIGHT = 0.05
_TOPICAL_FRESHNESS_WEIGHT = 0.35
_RANK_DAMPING = 10


class HybridMetadata(Metadata, kw_only=True, omit_defaults=True):
    engines: dict[str, int]
    """Each engine that answered, with its number of results."""


@dataclass
class _Poll:
    answers: list[Serp] = field(default_factory=list)
    failures: list[tuple[str, Failure]] = field(default_factory=list)
    note: str = ""

    @property
    def found(self) -> bool:
        return any(serp.organic_results for serp in self.answers)


@dataclass(frozen=True)
class HybridSearch:
    settings: SearchSettings
    searcher: Searcher
    route_manager: RouteManager
    ranker: Ranker

    async def search(self, query: Query, depth: Depth = "basic") -> Serp:
        started, routes = trio.current_time(), await self.searcher.routes()
        await self.ranker.prepare()
        query = with_natural_type(query, routes)
        each = replace(query, num=max(10, query.num if depth == "instant" else query.num // 2))
        named, poll = [] if query.engine == AUTO else [each], _Poll()
        stages = plan(
            replace(each, engine=AUTO),
            routes,
            lambda r: self.route_manager.health(r).unhealthy,
            substitute=False,
        )
        for stage in stages:
            usable = (one.query for one in stage.attempts if not self.route_manager.obstacle(one.route))
            others = [one for one in dict.fromkeys(usable) if one != each]
            await self._ask(poll, named, others, depth, started + self.settings.search_timeout)
            if poll.found or (poll.answers and stage.trusts_empty):
                poll.note = stage.note
                break
            named = []
        else:
            next_step = "Try again later, set a key or SEARXNG_URL, or run `trotline doctor`"
            raise combined("no engine could answer", poll.failures, next_step)
        # The order of arrival must not decide ties.
        poll.answers.sort(key=lambda serp: serp.search_metadata.engine)
        hits, note = await self._rerank(query, poll.answers, _EFFORT[depth][1])
        return Serp(_metadata(query, poll, note, trio.current_time() - started), hits)

    async def _ask(
        self, poll: _Poll, named: list[Query], others: list[Query], depth: Depth, deadline: float
    ) -> None:
        width, straggler_wait = _EFFORT[depth]
        started, spare = trio.current_time(), iter(others)
        pending: list[Query] = []

        def start(query: Query | None) -> None:
            if query:
                pending.append(query)
                nursery.start_soon(ask, query)

        async def ask(query: Query) -> None:
            report_progress(f"Asking {query.engine}")
            try:
                poll.answers.append(await self.searcher.search(query, substitute=False))
            except Failure as failure:
                poll.failures.append((query.engine, failure))
                start(next(spare, None))
            pending.remove(query)
            if not pending:
                nursery.cancel_scope.cancel()
            elif poll.found:
                # The engine that the caller named is worth a longer wait.
                allowed = straggler_wait * (3 if named and named[0] in pending else 1)
                enough = max(started + allowed, trio.current_time() + straggler_wait / 4)
                nursery.cancel_scope.deadline = min(deadline, enough)

        async with trio.open_nursery() as nursery:
            nursery.cancel_scope.deadline = deadline
            for query in (*named, *(next(spare, None) for _ in range(width))):
                start(query)
            while pending:
                await trio.sleep(self.settings.hedge_after)
                if not poll.found:
                    start(next(spare, None))
        late = Timeout(f"it had not answered {trio.current_time() - started:.1f} s into the search")
        poll.failures += [(query.engine, late) for query in pending]

    async def _rerank(self, query: Query, answers: list[Serp], wait: float) -> tuple[list[Hit], str]:
        pages = _fuse(answers)
        texts = [f"{hit.title}\n{hit.snippet}" for hit, _ in pages]
        ranking = await self.ranker.rank(query.text, texts, wait=wait)
        topical = query.type == "news" or query.time_range != "any" or wants_recent(query.text)
        fresh_weight = _TOPICAL_FRESHNESS_WEIGHT if topical else _FRESHNESS_WEIGHT
        voters, today = sum(bool(serp.organic_results) for serp in answers), datetime.now(UTC).date()
        best_keyword = max(ranking.keyword, default=0) or 1
        scored = []
        for n, (hit, places) in enumerate(pages):
            agreement = sum((_RANK_DAMPING + 1) / (_RANK_DAMPING + at) for at in places.values()) / voters
            fresh = freshness(hit.date, today, half_life=14 if topical else 365)
            score = (
                _TEXT_WEIGHT * ranking.scores[n]
                + _AGREEMENT_WEIGHT * agreement
                # Many engines give no dates, so an undated page is not taken for an old one.
                + fresh_weight * (0.3 if fresh is None else fresh)
            ) / (1 + fresh_weight)
            measured = {
                "keyword": ranking.keyword[n] / best_keyword,
                "semantic": ranking.semantic[n],
                "freshness": fresh,
            }
            signals = {name: round(value, 2) for name, value in measured.items() if value is not None}
            scored.append((score, replace(hit, signals={**signals, "engines": places})))
        scored.sort(key=lambda pair: -pair[0])
        best = enumerate(scored[: query.num], 1)
        return [replace(hit, position=n, relevance=round(score, 2)) for n, (score, hit) in best], ranking.note


def _fuse(answers: list[Serp]) -> list[tuple[Hit, dict[str, int]]]:
    """Lists each page once, with its position at each engine that gave it."""
    pages: dict[str, tuple[Hit, dict[str, int]]] = {}
    for serp in answers:
        for hit in serp.organic_results:
            page, places = pages.setdefault(hit.image or same_page_key(hit.link), (replace(hit), {}))
            places.setdefault(serp.search_metadata.engine, hit.position)
            page.snippet = max(page.snippet, hit.snippet, key=len)
            for name in hit.__struct_fields__:
                if getattr(page, name) in ("", None):
                    setattr(page, name, getattr(hit, name))
    return list(pages.values())


def _metadata(query: Query, poll: _Poll, ranking_note: str, seconds: float) -> HybridMetadata:
    parts = [serp.search_metadata for serp in poll.answers]
    engines = {serp.search_metadata.engine: len(serp.organic_results) for serp in poll.answers}
    substituted = query.engine not in (AUTO, *engines)
    notes = [poll.note, *(note for part in parts for note in part.notes), ranking_note]
    return HybridMetadata(
        id=secrets.token_hex(4),
        engine="+".join(engines),
        engines=engines,
        route="+".join(part.route for part in parts),
        engine_requested=query.engine,
        engine_substituted=substituted,
        query=query.with_sites,
        type=query.type,
        language=query.language,
        location=query.location,
        status="partial" if substituted or poll.note else "success",
        created_at=min(part.created_at for part in parts),
        total_time_taken=round(seconds, 2),
        cached=any(part.cached for part in parts),
        skipped_engines=[
            *(Skipped(engine, engine, outcome_of(why), why.cause) for engine, why in poll.failures),
            *(skipped for part in parts for skipped in part.skipped_engines),
        ],
        ignored_filters=sorted({name for part in parts for name in part.ignored_filters}),
        notes=[note for note in dict.fromkeys(notes) if note],
    )
