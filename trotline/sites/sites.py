"""Searches a whole site, reading as much more of it as the call allows."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
import trio
from msgspec.structs import replace

from trotline.cache.age import WORTH_TELLING, ago
from trotline.document.leaves import Position
from trotline.document.writers.markdown import Links
from trotline.failures import KINDS, Blocked, Failure, NotFound
from trotline.fetch.urls import parse_url
from trotline.paging.cursors import NO_CURSOR, SITE, Cursor, malformed, new_snapshot_id
from trotline.paging.pager import Pager
from trotline.paging.values import first_within, json_tokens
from trotline.sites import answers, frontier, lookup, recording
from trotline.sites.answers import Result
from trotline.sites.crawl import Outcome
from trotline.sites.crawler import Embed, Read
from trotline.sites.finding import find
from trotline.sites.frontier import Counts
from trotline.sites.index import Removed, Scope, keep_all, note_use, sites_of
from trotline.sites.locating import Located, Locator
from trotline.sites.lookup import Found
from trotline.sites.notes import heading, notes_on, notes_on_unconfirmed
from trotline.sites.packages import Packages, is_package
from trotline.sites.visiting import SiteDependencies
from trotline_actors.family import Family
from trotline_actors.tasks import time_limit
from trotline_protocol.call import current_call
from trotline_protocol.jsonrpc import Json

_CHECK_SECONDS = 3
_KEPT_FOR_ANSWERING = 5
_MOST_IN_A_MAP = 2000
_CURSOR_TOKENS = 30


class CrawlerKey(NamedTuple):
    host: int
    origin: str

    def __str__(self) -> str:
        return f"for {self.origin}"


class _Snapshot(msgspec.Struct, frozen=True):
    heading: Json
    results: list[Result] | None
    """None for a map, which is read from the index again."""
    started: float = 0
    checked_at: float | None = None
    """Every indexed page had been checked since then."""
    results_checked_at: dict[int, float] = {}
    links: Links = "inline"
    is_private: bool = False
    """It has text that must stay in this process."""


class Sites:
    def __init__(self, using: SiteDependencies, crawlers: Family[CrawlerKey], pager: Pager) -> None:
        self._using, self._index, self._crawlers, self._pager = using, using.index, crawlers, pager
        self._locator = Locator(using)
        self._packages = Packages(using, self._locator)

    async def search(
        self,
        owner: str,
        url: str,
        query: str,
        max_results: int,
        max_pages: int,
        max_tokens: int,
        *,
        fresh: bool = False,
        links: Links = "inline",
        notes: Sequence[str] = (),
    ) -> Json:
        started, seconds = time.time(), self._using.settings.site_timeout
        deadline = trio.current_time() + max(seconds - _KEPT_FOR_ANSWERING, seconds * 0.7)
        if query:
            await self._using.ranker.prepare()
            await self._using.ranker.prepare_reranker()
        with time_limit(seconds, "finding the site", "Try again, or raise site_timeout"):
            located = await self._locate(owner, url, trusted=False, fresh=fresh)
        scope = located.scope
        if fresh:
            await self._index.write(frontier.make_all_due, scope)
            await self._index.write(frontier.distrust_lastmod, scope)
        for_results = min(max_results, max_pages // 2) if fresh and query else 0
        counts, outcome = await self._read(located, query, max_pages - for_results, deadline, fresh=fresh)
        results, found, remarks, doubted = None, list[Found](), list[str](), set[int]()
        if query:
            found, remarks = await find(self._using, [scope], query, max_results)
            doubtful = [
                each
                for each in found
                if each.asked_at < started and (fresh or each.fresh_until <= time.time())
            ]
            if doubtful and scope.site.is_crawled and max_pages > outcome.fetched:
                doubted = {each.page for each in doubtful}
                if await self._check(scope, doubtful, max_pages - outcome.fetched, fresh):
                    found, remarks = await find(self._using, [scope], query, max_results)
                counts = await self._using.count(scope)
            results = [answers.result_of(each) for each in found]
            remarks += ["Nothing in the pages read matches the query."] * (not results)
        with suppress(Failure):
            await self._crawlers.ask(_key(scope), Embed(scope))
        pages = [each.page for each in found]
        checked = await self._index.read(frontier.checked_at, pages)
        unconfirmed = await self._index.read(frontier.unconfirmed, pages, doubted, started)
        has_redis = self._using.settings.cache_type == "redis"
        snapshot = _Snapshot(
            heading(str(scope.site), counts) | dict(located.about),
            results,
            started,
            counts.checked_at,
            {n: max(each.fetched_at, checked[n]) for n, each in enumerate(found)},
            links,
            any(each.is_unstored or (each.is_private and has_redis) for each in found),
        )
        remarks += notes_on_unconfirmed(scope.site.origin, unconfirmed)
        notes = [*notes, *located.notes, *notes_on(counts, outcome), *remarks]
        return await self._part(owner, scope, snapshot, None, notes, max_tokens)

    async def resume(self, owner: str, text: str, max_tokens: int, notes: Sequence[str] = ()) -> Json:
        cursor = Cursor.parse(text)
        snapshot = msgspec.msgpack.decode(await self._pager.resume(SITE, cursor, owner), type=_Snapshot)
        if len(cursor.place) not in (2, 4):
            raise malformed()
        if snapshot.results and not snapshot.results[0].leaves:  # An earlier release kept only their text.
            results = [replace(each, leaves=lookup.leaves_in(each.text)) for each in snapshot.results]
            snapshot = replace(snapshot, results=results)
        located = await self._indexed(owner, snapshot.heading["site"])
        return await self._part(owner, located.scope, snapshot, cursor, [*notes], max_tokens)

    async def update(self, owner: str, url: str, max_pages: int) -> Json:
        """Reads a site for the person who typed its address, and checks every page that is indexed."""
        located = await self._locate(owner, url, trusted=True)
        await self._index.write(keep_all, located.scope)
        await self._index.write(frontier.make_all_due, located.scope)
        counts, outcome = await self._read(located, "", max_pages, float("inf"))
        notes = notes_on(counts, outcome)
        if self._using.ranker.model_name != "none":
            await self._using.ranker.prepare_reranker()  # so that a silent hub is waited for only once
            try:
                await self._using.ranker.describe()
                await self._crawlers.ask(_key(located.scope), Embed(located.scope, wait=True))
            except Failure as failure:
                notes.append(f"It will be searched by keywords alone: {failure.cause}.")
            with suppress(Failure):  # so that the first search need not wait for its download
                await self._using.ranker.describe_reranker()
        return heading(str(located.scope.site), counts) | ({"notes": notes} if notes else {})

    async def listed(self, owner: str) -> list[Json]:
        listed = []
        for scope, used_at in await self._index.read(sites_of, owner):
            with suppress(Removed):
                about = heading(str(scope.site), await self._using.count(scope))
                listed.append(about | {"last_used": time.strftime("%Y-%m-%d", time.gmtime(used_at))})
        return listed

    async def remove(self, owner: str, url: str) -> str:
        scope = (await self._indexed(owner, url, trusted=True)).scope
        await self._index.write(recording.remove_site, scope)
        return str(scope.site)

    async def _locate(self, owner: str, url: str, *, trusted: bool, fresh: bool = False) -> Located:
        if is_package(url):
            return await self._packages.locate(owner, url, fresh=fresh)
        return await self._locator.locate(owner, parse_url(url), trusted=trusted, fresh=fresh)

    async def _indexed(self, owner: str, url: str, *, trusted: bool = False) -> Located:
        if not (located := await self._locator.known(owner, parse_url(url), trusted=trusted)):
            raise NotFound(f"there is no index of {url[:200]}", "site_list gives those that there are")
        return located

    async def _read(
        self, located: Located, query: str, max_pages: int, deadline: float, *, fresh: bool = False
    ) -> tuple[Counts, Outcome]:
        scope, guard, outcome = located.scope, self._using.fetcher.guard, Outcome()
        await self._index.write(
            note_use, scope, "typed" if located.trusted else guard.policy * (not guard.is_strict)
        )
        if max_pages:
            await self._index.write(frontier.requeue_unstored, scope, self._using.unstored.of(scope))
        counts = await self._using.count(scope)
        is_due = (
            await self._index.read(frontier.listed_at, scope) < time.time() - self._using.settings.site_ttl
        )
        if not scope.site.is_crawled:
            return counts, outcome
        if located.first or (max_pages and (counts.due or counts.listings or is_due)):
            words = lookup.query_terms(query, ["en"])
            message = Read(scope, located.trusted, words, max_pages, deadline, located.first, fresh=fresh)
            outcome = await self._crawlers.ask(_key(scope), message)
            counts = await self._using.count(scope)
        if not counts.indexed and (outcome.stopped or not counts.waiting) and max_pages:
            await self._index.write(recording.remove_site, scope)
            raise outcome.failure or _nothing_in(scope, counts)
        return counts, outcome

    async def _check(self, scope: Scope, found: Sequence[Found], max_pages: int, fresh: bool) -> bool:
        """Asks again for their pages. Says whether any may have changed."""
        paths = list(dict.fromkeys(each.path for each in found))
        before = await self._index.read(frontier.digests, scope, paths)
        message = Read(
            scope, False, [], max_pages, trio.current_time() + _CHECK_SECONDS, only=paths, fresh=fresh
        )
        await self._crawlers.ask(_key(scope), message)
        after = await self._index.read(frontier.digests, scope, paths)
        return before != after or any(each.is_unstored for each in found)

    async def _part(
        self,
        owner: str,
        scope: Scope,
        snapshot: _Snapshot,
        cursor: Cursor | None,
        notes: list[str],
        max_tokens: int,
    ) -> Json:
        start, *place = cursor.place if cursor else (0,)
        answer, notes = dict(snapshot.heading), first_within(notes, max_tokens // 3)
        since = max(snapshot.started, time.time() - WORTH_TELLING) if cursor else snapshot.started
        if snapshot.checked_at and snapshot.checked_at < since:
            answer["cached"] = f"up to {ago(snapshot.checked_at)}"
        if snapshot.is_private and (call := current_call.get()):
            call.mark_private()
        room = max_tokens - json_tokens([answer, notes, "notes"]) - _CURSOR_TOKENS
        content: Json = {}
        rest: tuple[int, ...] | None
        if snapshot.results is None:
            rows = await self._index.read(
                frontier.map_after, scope, start, min(room // 10 + 2, _MOST_IN_A_MAP)
            )
            titles = {path: each.entry.title for path, each in self._using.unstored.of(scope).items()}
            pages = [
                {"url": scope.site.origin + path, "title": title or titles.get(path, "")}
                for _, path, title in rows
            ]
            content["pages"] = shown = first_within(pages[: _MOST_IN_A_MAP - 1], room) or pages[:1]
            rest = (rows[len(shown) - 1][0], 0) if len(shown) < len(rows) else None
        else:
            results = [
                replace(each, cached=ago(at))
                if (at := snapshot.results_checked_at.get(n, since)) < since
                else each
                for n, each in enumerate(snapshot.results)
            ]
            content["results"], rest = answers.within(
                results, start, Position(*place if place[1:] else ()), room, snapshot.links
            )
        if rest:
            identity = cursor.snapshot if cursor else new_snapshot_id()
            if cursor or await self._pager.keep(SITE, identity, owner, snapshot, private=snapshot.is_private):
                answer["next_cursor"] = str(Cursor(SITE, identity, rest))
            else:
                notes.append(NO_CURSOR)
        return answer | ({"notes": notes} if notes else {}) | content


def _key(scope: Scope) -> CrawlerKey:
    return CrawlerKey(scope.host, scope.site.origin)


def _nothing_in(scope: Scope, counts: Counts) -> Failure:
    problems = {why for _, why in counts.problems}
    if problems & {"robots", "noindex"}:
        return Blocked(f"{scope.site} asks robots not to read it", "Read single pages with read_url")
    kind = next(
        (KINDS[why] for state, why in counts.problems if state == "failed" and why in KINDS), NotFound
    )
    return kind(f"no page under {scope.site} could be read", "Try one with read_url, which names the cause")
