"""One call's reading of a site: its sitemaps, and then its pages, those that match the query first."""

import math
import time
from collections import deque
from contextlib import suppress
from secrets import token_hex

import msgspec
import trio

from trotline.failures import Blocked, Busy, Failure, Timeout, Unavailable
from trotline.fetch.actions import by_address
from trotline.fetch.messages import Request, Response
from trotline.fetch.robots import Rules
from trotline.fetch.statuses import status_failure
from trotline.fetch.urls import parse_url
from trotline.sites import claims, frontier, gates, recording
from trotline.sites.claims import Holder
from trotline.sites.discovery import Listing, guessed_listings, read_listing
from trotline.sites.frontier import Waiting
from trotline.sites.index import Removed, make_room
from trotline.sites.pacing import AT_ONCE, MustWait, Pace
from trotline.sites.turns import Wanted
from trotline.sites.visiting import Visitor, for_pages, moved_to
from trotline_actors.progress import Progress, progress_sink
from trotline_actors.tasks import open_plain_nursery, time_limit

_BATCH = 2 * AT_ONCE
_LISTINGS_A_CALL = 100
_FAILURES_IN_A_ROW = 2 * AT_ONCE
_REFUSALS_OF_A_PAGE = 4
_REPORT_EVERY = 0.25
_LOOK_AGAIN_AFTER = 0.1
_RELEASE_SECONDS = 1
_SHARE_FOR_HUBS = 4
"""One page in so many may be a hub that is checked out of its turn."""
_LAST_REQUEST = 0.9
"""The share of the time after which no request is begun."""


class Outcome(msgspec.Struct):
    fetched: int = 0
    stopped: str = ""
    """Why it ended early, other than for want of time or pages."""
    failure: Failure | None = None
    """The first that a page had."""
    notes: list[str] = []
    """They name the indexes that were removed to make room."""


class Crawl:
    def __init__(self, visitor: Visitor, pace: Pace, words: list[str], max_pages: int) -> None:
        self._visitor, self._pace, self._words = visitor, pace, words
        self._using, self._scope, self._index = visitor.using, visitor.scope, visitor.using.index
        self._max_pages = max_pages
        self._queue: deque[Waiting] = deque()
        self._name, self._mine = token_hex(8), set[str]()
        self._hubs = max_pages // _SHARE_FOR_HUBS
        self._walls: dict[str, bool] = {}
        self._listings_tried: set[str] = set()
        self._refusals: dict[int, int] = {}
        self._choosing, self._claiming = trio.Lock(), trio.Lock()
        self._is_shared = False
        """Another crawl was reading a part of the site when this one last chose pages."""
        self._finished_one = trio.Event()
        self._visiting = self._failures = 0
        self._sink, self._reported_at = progress_sink.get(), -_REPORT_EVERY
        self._since = time.time()
        self.outcome = Outcome()

    async def run(self, deadline: float, first: Response | None, only: list[str]) -> Outcome:
        """`first` was fetched to find the site. With `only`, just those pages are checked."""
        now = trio.current_time()
        self._deadline = now + (deadline - now) * _LAST_REQUEST
        token = progress_sink.set(None)
        try:
            with trio.move_on_at(deadline):
                async with open_plain_nursery() as nursery:
                    nursery.start_soon(self._renew_claims)
                    await self._read(now + (deadline - now) / 3, first, only)
                    nursery.cancel_scope.cancel()
        finally:
            progress_sink.reset(token)
            if not only:
                with trio.move_on_after(_RELEASE_SECONDS, shield=True), suppress(Failure):  # or they expire
                    await self._index.write(claims.renew, self._holder._replace(addresses=()))
        return self.outcome

    @property
    def _holder(self) -> Holder:
        return Holder(self._scope.host, self._name, tuple(self._mine))

    async def _renew_claims(self) -> None:
        while True:
            await trio.sleep(claims.LIFETIME / 4)
            async with self._claiming:
                await self._index.write(claims.renew, self._holder)

    async def _read(self, listings_deadline: float, first: Response | None, only: list[str]) -> None:
        scope = self._scope
        try:
            with time_limit(self._using.settings.read_timeout, "reading robots.txt"):
                self._rules = await self._using.robots.rules(
                    parse_url(scope.site.origin),
                    self._visitor.trusted,
                    fresh=self._visitor.fresh and not only,
                )
        except Failure as failure:
            self.outcome.stopped, self.outcome.failure = str(failure), failure
            return
        self._pace.delay = self._rules.delay
        self._is_fixed = bool(only)
        if only:
            found = [await self._index.read(frontier.find, scope, path) for path in only]
            await self._enqueue([page for page in found if page])
        else:
            if first and (
                page := await self._index.read(frontier.find, scope, scope.site.path_of(first.url))
            ):
                self.outcome.fetched += 1
                await self._visit(page, first)
            with trio.move_on_at(listings_deadline):
                await self._read_listings(self._rules)
            self._mine.clear()
        known = set() if only else set(await self._index.read(frontier.next_listings, scope))
        await self._read_pages()
        # The pages may have announced feeds, and those may give more pages.
        while not only and (feeds := set(await self._index.read(frontier.next_listings, scope)) - known):
            known |= feeds
            await self._read_listings(self._rules)
            await self._read_pages()

    async def _read_pages(self) -> None:
        async with open_plain_nursery() as nursery:
            for _ in range(AT_ONCE):
                nursery.start_soon(self._work)

    async def _read_listings(self, rules: Rules) -> None:
        site, settings = self._scope.site, self._using.settings
        if await self._index.read(frontier.listed_at, self._scope) < time.time() - settings.site_ttl:
            guesses = await self._using.robots.allowed(rules, guessed_listings(site, bool(rules.sitemaps)))
            await self._index.write(
                frontier.begin_listing, self._scope, rules.sitemaps, guesses, settings.site_ttl
            )
        tried = self._listings_tried
        most = _LISTINGS_A_CALL if math.isfinite(self._deadline) else frontier.MOST_LISTINGS
        while len(tried) < most and not self.outcome.stopped:
            async with self._claiming:
                urls, is_shared = await self._index.write(
                    claims.take_listings, self._scope, self._holder, tuple(tried), AT_ONCE
                )
                self._mine.update(urls)
            if not (urls or is_shared):
                return
            if not urls:  # It may name others, and if its reader was killed it is ours to read.
                await trio.sleep(_LOOK_AGAIN_AFTER)
            tried.update(urls)
            async with open_plain_nursery() as nursery:
                for url in urls:
                    nursery.start_soon(self._read_listing, url)
            self._mine.clear()

    async def _read_listing(self, url: str) -> None:
        listing, site = Listing([]), self._scope.site
        is_guess = await self._index.read(frontier.is_guess, self._scope, url)
        if await self._index.read(frontier.is_feed, self._scope, url) and not await self._is_allowed(url):
            await self._index.write(frontier.add_listing, self._scope, url, listing, 0)
            return
        try:
            async with self._pace.request(self._deadline):
                is_trusted = self._visitor.trusted and site.path_of(url) is not None
                with time_limit(self._using.settings.read_timeout, "reading a sitemap"):
                    request = Request(
                        url,
                        headers=(*self._visitor.headers.items(),),
                        trusted=is_trusted,
                        sign_in=for_pages(self._scope.sign_in),
                    )
                    response = await self._using.fetcher.fetch(request)
            if response.status == 429:
                self._pace.refused(response.retry_after())
                return  # It stays unread, so the site is not called complete.
            if response.status >= 500 or (response.status in (401, 403) and not is_guess):
                await self._index.write(frontier.fail_listing, self._scope, url, response.status < 500)
                return
            if response.status == 200:
                listing = await self._using.workers.run(read_listing, response, site)
        except (MustWait, Busy, Blocked):
            return
        except Failure as failure:
            is_final = not isinstance(failure, Timeout | Unavailable)
            await self._index.write(frontier.fail_listing, self._scope, url, is_final)
            return
        await self._index.write(
            frontier.add_listing, self._scope, url, listing, self._using.settings.site_ttl
        )

    async def _work(self) -> None:
        while page := await self._next():
            self._visiting += 1
            self.outcome.fetched += 1
            try:
                await self._visit(page)
            finally:
                self._visiting -= 1
                self._finished_one.set()
                self._finished_one = trio.Event()
            await self._report()

    async def _next(self) -> Waiting | None:
        async with self._choosing:
            while self.outcome.fetched < self._max_pages and not self.outcome.stopped:
                if trio.current_time() > self._deadline:
                    break
                if self._queue:
                    return self._queue.popleft()
                finished_one, was_visiting = self._finished_one, self._visiting
                if not self._is_fixed and await self._choose():
                    continue
                if was_visiting:
                    await finished_one.wait()  # it may have links
                elif self._is_shared:
                    await trio.sleep(_LOOK_AGAIN_AFTER)  # another call is reading what this one needs too
                else:
                    break
        return None

    async def _choose(self) -> bool:
        most = min(_BATCH, self._max_pages - self.outcome.fetched)
        wanted = Wanted(self._words, self._since, most, self._hubs, self._using.unstored.of(self._scope))
        async with self._claiming:
            chosen, self._is_shared = await self._index.write(
                claims.take_pages, self._scope, self._holder, wanted
            )
            self._mine.update(page.path for page in chosen)
        self._hubs -= len(chosen)
        if chosen:
            room = await self._index.write(make_room, self._scope, self._using.settings.sites_max_bytes)
            self.outcome.notes += room.notes
            if room.lack:
                self.outcome.stopped = room.lack
                cause = " ".join(["no page could be indexed.", *self.outcome.notes])
                self.outcome.failure = self.outcome.failure or Unavailable(cause, room.lack)
        await self._enqueue(chosen)
        return bool(chosen)

    async def _enqueue(self, pages: list[Waiting]) -> None:
        origin = self._scope.site.origin
        urls = [origin + page.path.partition("#")[0] for page in pages]
        allowed = await self._using.robots.allowed(self._rules, urls)
        for page, url in zip(pages, urls, strict=True):
            if url in allowed:
                self._queue.append(page)
            else:
                await self._visitor.skip(page, "robots")
                self._mine.discard(page.path)

    async def _visit(self, page: Waiting, response: Response | None = None) -> None:
        try:
            if response is None:
                async with self._pace.request(self._deadline):
                    response = await self._visitor.fetch(page)
                    if self._is_put_off(page, response):
                        return
            await self._visitor.record(page, response, self._is_wall)
            self._failures = 0
        except MustWait:
            if (wait := self._pace.paused_until - trio.current_time()) > 0:
                self.outcome.stopped = f"The site asked us to slow down. Call again in {max(wait, 1):.0f} s."
            self._deadline = 0
            return
        except Removed:
            raise
        except Failure as failure:
            self.outcome.failure = self.outcome.failure or failure
            self._failures += 1
            # The fetcher refuses by itself while a wait that the host asked for lasts.
            is_waiting = response is None and isinstance(failure, Blocked | Busy)
            if is_waiting or self._failures >= _FAILURES_IN_A_ROW:
                self.outcome.stopped = f"Reading stopped at this: {failure}"
            if not is_waiting:
                await self._index.write(recording.record_failed, self._scope, page, failure.kind)
        self._mine.discard(page.path)

    async def _is_allowed(self, url: str) -> bool:
        return bool(await self._using.robots.allowed(self._rules, [url]))

    async def _is_wall(self, url: str) -> bool:
        if self._scope.sign_in and by_address(url):
            return False
        if url not in self._walls and await self._is_allowed(url):
            async with self._pace.request(self._deadline):
                response = await self._using.fetch(
                    url, self._visitor.trusted, types=("html",), sign_in=self._scope.sign_in
                )
            if response.status == 429 or response.status >= 500:
                raise status_failure(response)
            onward, limit = moved_to(response), self._using.settings.max_unpacked_bytes
            self._walls[url] = (
                gates.is_named_login(url, onward)
                if onward
                else await self._using.workers.run(gates.is_wall, response, limit)
            )
        return self._walls.get(url, False)

    def _is_put_off(self, page: Waiting, response: Response) -> bool:
        if response.status != 429 and not (response.status == 503 and response.retry_after() is not None):
            self._pace.answered()
            return False
        self._pace.refused(response.retry_after())
        self.outcome.failure = self.outcome.failure or status_failure(response)
        self._refusals[page.id] = self._refusals.get(page.id, 0) + 1
        if is_put_off := self._refusals[page.id] < _REFUSALS_OF_A_PAGE:
            self._queue.append(page)
        return is_put_off

    async def _report(self) -> None:
        if self._sink and trio.current_time() > self._reported_at + _REPORT_EVERY:
            self._reported_at = trio.current_time()
            counts, done = await self._using.count(self._scope), self.outcome.fetched
            message = f"Read {counts.indexed} of {counts.known} known pages"
            self._sink(Progress(message, done, min(self._max_pages, done + counts.due)))
