"""The indexes of web sites and packages, as `Sites` uses them."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import trio

from trotline.failures import KINDS, Blocked, Failure, LoginWall, NeedsKey, NotFound
from trotline.fetch.login_walls import command, explaining_logins
from trotline.fetch.urls import parse_url
from trotline.sites import frontier, lookup, recording
from trotline.sites.counting import Counts
from trotline.sites.coverage import Coverage
from trotline.sites.crawl import Outcome
from trotline.sites.crawler import Embed, Read
from trotline.sites.gates import LOGIN
from trotline.sites.index import Scope, note_use
from trotline.sites.locating import Located, Locator
from trotline.sites.lookup import Found
from trotline.sites.notes import notes_on
from trotline.sites.packages import Packages, is_package
from trotline.sites.visiting import SiteDependencies, source_of
from trotline_actors.family import Family

_CHECK_SECONDS = 3
_REFUSED = {("failed", why) for why in (LOGIN, Blocked.kind, NeedsKey.kind)}


class CrawlerKey(NamedTuple):
    host: int
    origin: str

    def __str__(self) -> str:
        return f"for {self.origin}"


class WebIndexes:
    def __init__(self, using: SiteDependencies, crawlers: Family[CrawlerKey]) -> None:
        self._using, self._index, self._crawlers = using, using.index, crawlers
        self._locator = Locator(using)
        self._packages = Packages(using, self._locator)

    async def locate(self, owner: str, url: str, *, trusted: bool, fresh: bool = False) -> Located:
        if is_package(url):  # A person who types one wants it up to date. Its links are still not trusted.
            return await self._packages.locate(owner, url, fresh=fresh or trusted)
        address = parse_url(url)
        ticket = await self._using.fetcher.sign_ins.ticket(owner, address.origin)
        with explaining_logins(owner, address.origin, ticket):
            return await self._locator.locate(owner, address, trusted=trusted, fresh=fresh, sign_in=ticket)

    async def indexed(self, owner: str, url: str, *, signed_in: bool = True) -> Scope:
        if not (scope := await self.known(owner, url, signed_in=signed_in)):
            raise no_index(url)
        return scope

    async def known(self, owner: str, url: str, *, trusted: bool = False, signed_in: bool) -> Scope | None:
        """We pick a package's docs ourselves, so they are read signed out."""
        if is_package(url):
            located = await self._packages.known(owner, url)
        else:
            address, sign_ins = parse_url(url), self._using.fetcher.sign_ins
            ticket = await sign_ins.ticket(owner, address.origin) if signed_in else None
            located = await self._locator.known(owner, address, trusted=trusted, sign_in=ticket)
        return located.scope if located else None

    async def read(
        self, located: Located, query: str, max_pages: int, deadline: float, *, fresh: bool = False
    ) -> Outcome:
        scope, guard, outcome = located.scope, self._using.fetcher.guard, Outcome()
        await self._index.write(
            note_use, scope, "typed" if located.trusted else guard.policy * (not guard.is_strict)
        )
        if not scope.site.is_crawled:
            return outcome
        if max_pages:
            await self._index.write(frontier.requeue_unstored, scope, self._using.unstored.of(scope))
        counts = await self._using.count(scope)
        is_due = (
            await self._index.read(frontier.listed_at, scope) < time.time() - self._using.settings.site_ttl
        )
        if located.first or (max_pages and (counts.due or counts.listings or is_due)):
            words = lookup.query_terms(query, ["en"])
            message = Read(scope, located.trusted, words, max_pages, deadline, located.first, fresh=fresh)
            outcome = await self._crawlers.ask(_key(scope), message)
            counts = await self._using.count(scope)
        if not counts.indexed and (outcome.stopped or not counts.waiting) and max_pages:
            try:
                await self.confirm_sign_in(scope, located.trusted)
            finally:
                await self._index.write(recording.remove_site, scope)
            raise _explained(outcome.failure or _nothing_in(scope, counts))
        return outcome

    async def confirm_sign_in(self, scope: Scope, trusted: bool) -> None:
        """An account may be refused some pages, so only a login in place of the first shows an expiry."""
        if not scope.sign_in or not ((counts := await self._using.count(scope)).failed or counts.doubtful):
            return
        url = scope.site.origin + await self._index.read(frontier.start_of, scope)
        with explaining_logins(scope.sign_in.owner, parse_url(url).origin, scope.sign_in):
            try:
                with trio.move_on_after(_CHECK_SECONDS):
                    await self._using.robots.check(parse_url(url), trusted=trusted)
                    await self._using.downloader.download(source_of(url, scope, trusted), {})
            except Failure as failure:
                if isinstance(failure, LoginWall | NeedsKey):
                    raise

    async def check(self, scope: Scope, found: Sequence[Found], max_pages: int, fresh: bool) -> bool:
        """Asks again for their pages. Says whether any may have changed."""
        paths = list(dict.fromkeys(each.path for each in found))
        before = await self._index.read(frontier.digests, scope, paths)
        message = Read(
            scope, False, [], max_pages, trio.current_time() + _CHECK_SECONDS, only=paths, fresh=fresh
        )
        await self._crawlers.ask(_key(scope), message)
        after = await self._index.read(frontier.digests, scope, paths)
        return before != after or any(each.is_unstored for each in found)

    async def coverage(self, scope: Scope, outcome: Outcome | None = None) -> Coverage:
        counts = await self._using.count(scope)
        notes = notes_on(counts, outcome or Outcome())
        if (ticket := scope.sign_in) and (counts.doubtful or _REFUSED & counts.problems.keys()):
            login = command("login", ticket.owner, ticket.origin)
            notes.append(f"If the sign-in has expired, ask the user to run `{login}`.")
        elif ("failed", LOGIN) in counts.problems:
            notes.append("The user can sign in with `trotline login URL`.")
        return Coverage(counts.indexed, counts.known, counts.complete, notes, counts.checked_at)

    async def embed(self, scope: Scope, *, wait: bool = False) -> None:
        await self._crawlers.ask(_key(scope), Embed(scope, wait))


def no_index(url: str) -> NotFound:
    return NotFound(f"there is no index of {url[:200]}", "site_list gives those that there are")


def _key(scope: Scope) -> CrawlerKey:
    return CrawlerKey(scope.host, scope.site.origin)


def _explained(failure: Failure) -> Failure:
    step = "Try another source, or ask the user to run `trotline login URL`"
    return Blocked(failure.cause, step) if isinstance(failure, LoginWall) else failure


def _nothing_in(scope: Scope, counts: Counts) -> Failure:
    problems = {why for _, why in counts.problems}
    if problems & {"robots", "noindex"}:
        return Blocked(f"{scope.site} asks robots not to read it", "Read single pages with read_url")
    if LOGIN in problems:
        return Blocked("the site leads to a login", "Try another source")
    kind = next(
        (KINDS[why] for state, why in counts.problems if state == "failed" and why in KINDS), NotFound
    )
    return kind(f"no page under {scope.site} could be read", "Try one with read_url, which names the cause")
