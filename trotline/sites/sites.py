"""Searches a site, a folder or all of an owner's indexes, reading as much more as the call allows."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import trio

from trotline.failures import Failure, NotAllowed, NotFound
from trotline.fetch.login_walls import of_ended_sign_in
from trotline.fetch.sign_in import Ticket
from trotline.fetch.urls import parse_url
from trotline.local.addresses import address_of, is_local
from trotline.paging.cursors import Cursor
from trotline.paging.pager import Pager
from trotline.sites import answers, frontier, recording
from trotline.sites.addresses import Site
from trotline.sites.coverage import Coverage, of_all
from trotline.sites.crawl import Outcome
from trotline.sites.finding import find
from trotline.sites.folders.folders import FolderIndexes, is_folder
from trotline.sites.folders.indexer import Refreshed
from trotline.sites.index import Removed, Scope, keep_all, note_use, remove_signed, sites_of
from trotline.sites.lookup import Found
from trotline.sites.notes import notes_on_unconfirmed
from trotline.sites.parts import Parts, Snapshot
from trotline.sites.search import Search
from trotline.sites.visiting import SiteDependencies
from trotline.sites.web import WebIndexes, no_index
from trotline_actors.tasks import fan_out, time_limit
from trotline_protocol.jsonrpc import Json

_KEPT_FOR_ANSWERING = 5
_AT_ONCE = 8
_BEFORE_SIGN_IN = "indexed before the sign-in; pass it as url to read it again"


class _Opened(NamedTuple):
    """An index that has been brought as far up to date as the call allows."""

    scope: Scope
    outcome: Outcome | Refreshed | None = None
    notes: Sequence[str] = ()
    about: tuple[tuple[str, str], ...] = ()


class Sites:
    def __init__(
        self, using: SiteDependencies, web: WebIndexes, folders: FolderIndexes, pager: Pager
    ) -> None:
        self._using, self._index, self._web, self._folders = using, using.index, web, folders
        self._parts = Parts(using, pager)

    async def search(self, url: str, search: Search) -> Json:
        started, deadline = await self._begin(search)
        if is_local(url):
            opened = await self._open_folder(search, deadline, url)
        else:
            opened = await self._open_site(search, deadline, url)
        found, remarks = await self._find([opened], search, started) if search.query else (None, [])
        if search.max_pages:
            await self._web.confirm_sign_in(opened.scope, trusted=False)
        coverage = await self._coverage(opened)
        heading = {"site": str(opened.scope.site)} | coverage.fields | dict(opened.about)
        snapshot = await self._snapshot(heading, coverage, found, [opened.scope], search, started)
        notes = [*search.notes, *opened.notes, *coverage.notes, *remarks]
        return await self._parts.part(search.owner, [opened.scope], snapshot, None, notes, search.max_tokens)

    async def search_all(self, search: Search) -> Json:
        """Folders are brought up to date. Sites are not crawled, but the pages of results are checked."""
        started, deadline = await self._begin(search)
        names = [*map(address_of, self._folders.allowed.of(search.owner))]
        names += _outermost([scope for scope, _ in await self._sites_of(search.owner)])
        if not names:
            raise NotFound("nothing is indexed yet", "Pass url, with a site, a package or an allowed folder")
        outcomes = await fan_out(partial(self._open_as_it_is, search, deadline), names, limit=_AT_ONCE)
        opened = [each for each in outcomes if isinstance(each, _Opened)]
        found, remarks = await self._find(opened, search, started)
        outdated = dict.fromkeys(await self.read_signed_out(search.owner), _BEFORE_SIGN_IN)
        coverage = of_all(
            {str(each.scope.site): await self._coverage(each) for each in opened},
            {
                name: outdated.get(name, why.kind)
                for name, why in zip(names, outcomes, strict=True)
                if isinstance(why, Failure)
            },
        )
        scopes = [each.scope for each in opened if _own(each.scope, found)]
        for scope in scopes:
            await self._index.write(note_use, scope, "")
        heading = {"sites": len(opened)} | coverage.fields
        snapshot = await self._snapshot(heading, coverage, found, scopes, search, started)
        notes = [*search.notes, *coverage.notes, *remarks]
        return await self._parts.part(search.owner, scopes, snapshot, None, notes, search.max_tokens)

    async def resume(self, owner: str, text: str, max_tokens: int, notes: Sequence[str] = ()) -> Json:
        snapshot = await self._parts.snapshot(owner, cursor := Cursor.parse(text))
        for ticket in snapshot.sign_ins.values():
            if not await self._using.fetcher.sign_ins.is_current(ticket):
                raise of_ended_sign_in()
        sites = snapshot.sites or [snapshot.heading["site"]]
        scopes = [await self._indexed(owner, site, signed_in=site in snapshot.sign_ins) for site in sites]
        return await self._parts.part(owner, scopes, snapshot, cursor, [*notes], max_tokens)

    async def update(self, owner: str, url: str, max_pages: int) -> Json:
        """Reads a site for the person who typed its address, and checks every page that is indexed."""
        if is_local(url):
            folder = await self._folders.open(owner, url, trusted=True)
            opened = _Opened(folder.scope, await self._folders.refresh(folder, "", math.inf))
        else:
            located = await self._web.locate(owner, url, trusted=True)
            await self._index.write(keep_all, located.scope)
            if located.scope.site.is_crawled:
                await self._index.write(frontier.make_all_due, located.scope)
            outcome = await self._web.read(located, "", max_pages, math.inf)
            await self._web.confirm_sign_in(located.scope, located.trusted)
            opened = _Opened(located.scope, outcome, located.notes, located.about)
        coverage = await self._coverage(opened)
        notes = [*opened.notes, *coverage.notes, *await self._prepare_models(opened.scope)]
        heading = {"site": str(opened.scope.site)} | coverage.fields | dict(opened.about)
        return heading | ({"notes": notes} if notes else {})

    async def listed(self, owner: str, *, trusted: bool = False) -> list[Json]:
        """Only a person is shown the index of a folder that is no longer allowed."""
        listed = []
        for scope, used_at in await self._sites_of(owner):
            with suppress(Removed, NotAllowed):
                if is_folder(scope.site) and not trusted:
                    with suppress(NotFound):
                        await self._folders.site_of(owner, str(scope.site))
                about = {"site": str(scope.site)} | (await self._coverage(_Opened(scope))).fields
                about |= {"signed_in": True} if scope.sign_in else {}
                listed.append(about | {"last_used": time.strftime("%Y-%m-%d", time.gmtime(used_at))})
        for folder in (address_of(each).removesuffix("/") + "/" for each in self._folders.allowed.of(owner)):
            if all(each["site"] != folder for each in listed):
                listed.append({"site": folder} | Coverage(0, 0, False, []).fields)
        return listed

    async def remove(self, owner: str, url: str) -> str:
        removed = ""
        for signed_in in (True, False):
            if is_local(url):  # The folder itself may be gone.
                scope = await self._folders.named(owner, url)
            else:
                scope = await self._web.known(owner, url, trusted=True, signed_in=signed_in)
            if scope:
                await self._index.write(recording.remove_site, scope)
                removed = removed or str(scope.site)
        if not removed:
            raise no_index(url)
        return removed

    async def remove_signed(self, sign_in: Ticket) -> list[str]:
        return await self._index.write(remove_signed, sign_in)

    async def read_signed_out(self, owner: str) -> list[str]:
        """Names the indexes that a search no longer uses, since their sites have been signed in to."""
        sign_ins, sites = self._using.fetcher.sign_ins, await self._sites_of(owner)
        plain = (str(scope.site) for scope, _ in sites if scope.site.is_crawled and not scope.sign_in)
        return [site for site in plain if await sign_ins.ticket(owner, parse_url(site).origin)]

    async def _sites_of(self, owner: str) -> list[tuple[Scope, float]]:
        """An index that was read signed in stands for the one that was not."""
        sites: dict[Site, tuple[Scope, float]] = {}
        for ticket in (None, *await self._using.fetcher.sign_ins.listed(owner)):
            sites |= {each[0].site: each for each in await self._index.read(sites_of, owner, ticket)}
        return [sites[site] for site in sorted(sites, key=lambda site: (site.origin, site.folder))]

    async def _begin(self, search: Search) -> tuple[float, float]:
        """Gives the time now, and the deadline for reading, on Trio's clock."""
        started, seconds = time.time(), self._using.settings.site_timeout
        deadline = trio.current_time() + max(seconds - _KEPT_FOR_ANSWERING, seconds * 0.7)
        if search.query:
            await self._using.ranker.prepare()
            await self._using.ranker.prepare_reranker()
        return started, deadline

    async def _open_site(self, search: Search, deadline: float, url: str) -> _Opened:
        seconds, fresh = self._using.settings.site_timeout, search.fresh
        with time_limit(seconds, "finding the site", "Try again, or raise site_timeout"):
            located = await self._web.locate(search.owner, url, trusted=False, fresh=fresh)
        if fresh and located.scope.site.is_crawled:
            await self._index.write(frontier.make_all_due, located.scope)
            await self._index.write(frontier.distrust_lastmod, located.scope)
        for_results = min(search.max_results, search.max_pages // 2) if fresh and search.query else 0
        outcome = await self._web.read(
            located, search.query, search.max_pages - for_results, deadline, fresh=fresh
        )
        return _Opened(located.scope, outcome, located.notes, located.about)

    async def _open_folder(self, search: Search, deadline: float, url: str) -> _Opened:
        # A search may wait for another that is reading the folder, and must then list it for itself.
        with time_limit(2 * self._using.settings.site_timeout, "reading the folder", "Try again"):
            folder = await self._folders.open(search.owner, url)
            deadline = deadline if search.max_pages else -math.inf
            refreshed = await self._folders.refresh(folder, search.query, deadline, fresh=search.fresh)
        return _Opened(folder.scope, refreshed)

    async def _open_as_it_is(self, search: Search, deadline: float, url: str) -> _Opened:
        if is_local(url):
            return await self._open_folder(search._replace(fresh=False), deadline, url)
        with time_limit(_KEPT_FOR_ANSWERING, "checking its address"):
            return _Opened(await self._web.indexed(search.owner, url))

    async def _indexed(self, owner: str, url: str, *, signed_in: bool) -> Scope:
        if not is_local(url):
            return await self._web.indexed(owner, url, signed_in=signed_in)
        await self._folders.site_of(owner, url)  # It may no longer be allowed.
        if not (scope := await self._folders.named(owner, url)):
            raise no_index(url)
        return scope

    async def _find(
        self, opened: Sequence[_Opened], search: Search, started: float
    ) -> tuple[list[Found], list[str]]:
        scopes, query = [each.scope for each in opened], search.query
        found, remarks = await find(self._using, scopes, query, search.max_results)
        left = search.max_pages - sum(
            each.outcome.fetched for each in opened if isinstance(each.outcome, Outcome)
        )
        old = [
            each
            for each in found
            if left > 0 and each.asked_at < started and (search.fresh or each.fresh_until <= time.time())
        ]
        doubtful = [(scope, own) for scope in scopes if scope.site.is_crawled and (own := _own(scope, old))]
        checks = await fan_out(
            lambda each: self._web.check(*each, left, search.fresh), doubtful, limit=_AT_ONCE
        )
        if any(checks):
            found, remarks = await find(self._using, scopes, query, search.max_results)
        remarks += ["Nothing in the pages read matches the query."] * (not found)
        doubted = {each.page for _, own in doubtful for each in own}
        for scope in scopes:
            if pages := [each.page for each in _own(scope, found)]:
                paths = await self._index.read(frontier.unconfirmed, pages, doubted, started)
                remarks += notes_on_unconfirmed(scope.site.origin, paths)
        return found, remarks

    async def _coverage(self, opened: _Opened) -> Coverage:
        scope, outcome = opened.scope, opened.outcome
        if is_folder(scope.site):
            return await self._folders.coverage(scope, outcome if isinstance(outcome, Refreshed) else None)
        return await self._web.coverage(scope, outcome if isinstance(outcome, Outcome) else None)

    async def _snapshot(
        self,
        heading: Json,
        coverage: Coverage,
        found: list[Found] | None,
        scopes: Sequence[Scope],
        search: Search,
        started: float,
    ) -> Snapshot:
        for scope in scopes:
            with suppress(Failure):
                await self._web.embed(scope)
        own, has_redis = found or [], self._using.settings.cache_type == "redis"
        checked = await self._index.read(frontier.checked_at, [each.page for each in own])
        is_private = any(each.is_private for each in own) or any(
            is_folder(each.site) or each.sign_in for each in scopes
        )
        return Snapshot(
            heading,
            None if found is None else [answers.result_of(each) for each in found],
            started,
            coverage.checked_at,
            # A file was checked when its folder was listed.
            {
                n: started if is_local(each.origin) else max(each.fetched_at, checked[n])
                for n, each in enumerate(own)
            },
            search.links,
            any(each.is_unstored for each in own) or (is_private and has_redis),
            [str(scope.site) for scope in scopes],
            sign_ins={str(scope.site): scope.sign_in for scope in scopes if scope.sign_in},
        )

    async def _prepare_models(self, scope: Scope) -> list[str]:
        ranker, notes = self._using.ranker, list[str]()
        if ranker.model_name != "none":
            await ranker.prepare_reranker()  # so that a silent hub is waited for only once
            try:
                await ranker.describe()
                await self._web.embed(scope, wait=True)
            except Failure as failure:
                notes.append(f"It will be searched by keywords alone: {failure.cause}.")
            with suppress(Failure):  # so that the first search need not wait for its download
                await ranker.describe_reranker()
        return notes


def _own(scope: Scope, found: Sequence[Found]) -> list[Found]:
    return [each for each in found if each.origin == scope.site.origin and scope.site.holds(each.path)]


def _outermost(scopes: Sequence[Scope]) -> list[str]:
    """Names the sites that are no folders, and that are inside no other."""
    return [
        str(scope.site)
        for scope in scopes
        if not is_folder(scope.site)
        and not any(o.host == scope.host and o != scope and o.site.holds(scope.site.folder) for o in scopes)
    ]
