"""One request for one page of a site, and the record of what came of it."""

import json
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import trio
from msgspec import UNSET
from msgspec.structs import replace as replace_fields

from trotline.failures import Failure, HttpError, NotFound
from trotline.fetch import freshness
from trotline.fetch.fetcher import Fetcher, redirect_target
from trotline.fetch.messages import Request, Response
from trotline.fetch.robots import Robots
from trotline.fetch.sign_in import Ticket
from trotline.fetch.statuses import status_failure
from trotline.fetch.urls import route_in
from trotline.ranking.ranker import Ranker
from trotline.reader import pdf_jobs
from trotline.reader.download import ACCEPT, HAS_MORE, Download, Downloader, StaysEmpty
from trotline.reader.parsing import refresh_target
from trotline.reader.pdfs import Pdfs
from trotline.reader.reading import begin
from trotline.reader.source import Source
from trotline.settings.part import Part
from trotline.sites import frontier, gates, kin, recording
from trotline.sites.addresses import split_query
from trotline.sites.counting import Counts, count
from trotline.sites.discovery import leads_to, without_text
from trotline.sites.entries import IndexedPage
from trotline.sites.frontier import Waiting
from trotline.sites.index import Index, Scope, keeps_all, narrowest
from trotline.sites.novelty import Gist, SeenLines, lines_of, novelty_of
from trotline.sites.parameters import Sample
from trotline.sites.responses import entry_of_page, read_entry, shows_routes
from trotline.sites.traps import Novelty, looks_generated
from trotline.sites.unstored import Held, Unstored
from trotline.workers.pool import Workers
from trotline_actors.tasks import time_limit

_NO_PAGE = ("not_found", "unsupported_type", "noindex")
"""Any other problem leaves the site incomplete."""
_DOCUMENT_TOKENS = 500_000
_PAGE_TYPES = ("html", "markdown", "pdf")
"""An address that is named like a picture or a download is a page only if it has such a type."""
_TTLS_OF_A_FILE = 30
"""A picture seldom becomes a page, so it is asked for again far less often."""

IsWall = Callable[[str], Awaitable[bool]]
"""It asks for an address on the site's host, and says whether a login or a refusal came back."""


class SiteSettings(Part, frozen=True):
    site_ttl: float
    site_timeout: float
    sites_max_bytes: int
    cache_ttl: int
    cache_type: str
    read_timeout: float
    max_unpacked_bytes: int


@dataclass(frozen=True)
class SiteDependencies:
    settings: SiteSettings
    index: Index
    fetcher: Fetcher
    robots: Robots
    workers: Workers
    downloader: Downloader
    pdfs: Pdfs
    ranker: Ranker
    unstored: Unstored

    async def count(self, scope: Scope) -> Counts:
        return await self.index.read(count, scope, self.unstored.of(scope))

    async def fetch(
        self,
        url: str,
        trusted: bool,
        headers: Mapping[str, str] | None = None,
        types: tuple[str, ...] = (),
        *,
        sign_in: Ticket | None = None,
    ) -> Response:
        """No redirect is followed, since it might leave the site, or lead where robots may not go."""
        fields = (ACCEPT, *(headers or {}).items())
        request = Request(
            url,
            headers=fields,
            trusted=trusted,
            follow_redirects=False,
            only_types=types,
            sign_in=for_pages(sign_in),
        )
        with time_limit(self.settings.read_timeout, "reading a page", "Raise read_timeout"):
            return await self.fetcher.fetch(request)


def for_pages(sign_in: Ticket | None) -> Ticket | None:
    return sign_in and replace_fields(sign_in, only_pages=True)


def source_of(url: str, scope: Scope, trusted: bool) -> Source:
    return Source(url, trusted=trusted, sign_in=for_pages(scope.sign_in) or UNSET)


def moved_to(response: Response) -> str | None:
    return redirect_target(response) or (refresh_target(response) if response.status == 200 else None)


class _Read(NamedTuple):
    entry: IndexedPage
    download: Download
    is_unfinished: bool = False
    """Time ran out before its end."""


@dataclass(frozen=True)
class Visitor:
    using: SiteDependencies
    scope: Scope
    trusted: bool
    fresh: bool
    seen: SeenLines
    _holding: trio.Lock = field(default_factory=trio.Lock)
    """Two copies that were held at once would each miss the other."""

    @property
    def headers(self) -> dict[str, str]:
        """These go with each request."""
        return dict([freshness.NO_CACHE] * self.fresh)

    async def fetch(self, page: Waiting) -> Response:
        url, types = self.scope.site.origin + page.path, _PAGE_TYPES * page.seems_file
        return await self.using.fetch(
            url, self.trusted, page.conditions | self.headers, types, sign_in=self.scope.sign_in
        )

    async def record(self, page: Waiting, response: Response, is_wall: IsWall) -> None:
        """Raises the `Failure` of a page that should be tried again."""
        index, scope, settings = self.using.index, self.scope, self.using.settings
        route = route_in(page.path)
        if response.status == 304 and page.state == "read":
            unchanged = Download(freshness.freshened(json.loads(page.headers), response), None, True)
            if await self._may_store(page, unchanged):
                await index.write(recording.record_unchanged, page.id, self._reuse(unchanged))
            else:  # It must be read into memory.
                await index.write(recording.record_unstored, scope, page.id, "", 0)
        elif page.seems_file and self._is_file(page, response):
            ttl = settings.site_ttl * (_TTLS_OF_A_FILE if response.status == 200 else 1)
            await index.write(recording.record_skipped, scope, page.id, "file", ttl)
        elif target := moved_to(response):
            target = target if "#" in target else target + route  # A browser keeps it too.
            if scope.site.path_of(target) == page.path:  # only its spelling or its cookies differ
                await self._record_entry(page, await self._by_reader(response.url + route))
            else:
                await self._record_redirect(page, response, target, is_wall)
        elif response.status in (404, 410, 204):
            await self.skip(page, "not_found")
        elif not 200 <= response.status < 300:
            raise status_failure(response)
        elif route:
            await self._record_route(page, response)
        else:
            entry = await self.using.workers.run(
                read_entry, response, scope.site, settings.max_unpacked_bytes
            )
            await self._record_entry(page, await self._completed(entry, response))

    async def _record_redirect(self, page: Waiting, response: Response, target: str, is_wall: IsWall) -> None:
        index, scope, path = self.using.index, self.scope, self.scope.site.path_of(target)
        leads = leads_to([(target, "")], scope.site)
        is_named = gates.is_named_login(response.url, target)
        if response.status in (301, 308):
            is_gate = is_named and gates.leads_back(page.path, target)
        elif gates.leads_back(page.path, target):
            is_gate = True
        elif path and scope.site.holds(path):  # It is read in its turn, and fails if it is a wall.
            is_gate = False
        else:
            is_gate = is_named or bool(path and await is_wall(scope.site.origin + path))
        if not is_gate:
            await index.write(recording.record_moved, scope, page, leads, self.using.settings.site_ttl)
            return
        if not is_named:
            await index.write(frontier.add_leads, scope, leads, page, Novelty.LITTLE)
        await index.write(recording.record_failed, scope, page, gates.LOGIN)

    def _is_file(self, page: Waiting, response: Response) -> bool:
        """Downloads are often kept on another host, or closed to robots. So may a page be, for a while."""
        was_page = page.state in ("read", "unstored")
        if target := moved_to(response):
            return not was_page and self.scope.site.path_of(target) is None
        if response.status in (401, 403):
            return not was_page
        is_page = any(each in response.headers.get("content-type", "").lower() for each in _PAGE_TYPES)
        return response.status == 200 and not is_page

    async def _record_route(self, page: Waiting, response: Response) -> None:
        if not await self.using.workers.run(shows_routes, response):
            whole = leads_to([(response.url, "")], self.scope.site)
            ttl = self.using.settings.site_ttl
            await self.using.index.write(recording.record_moved, self.scope, page, whole, ttl)
            return
        try:
            read = await self._by_reader(response.url + route_in(page.path), response)
        except StaysEmpty:
            raise
        except NotFound:  # Only its scripts could say so.
            await self.skip(page, "not_found")
        else:
            await self._record_entry(page, read)

    async def skip(self, page: Waiting, problem: str) -> None:
        await self.using.index.write(
            recording.record_skipped, self.scope, page.id, problem, self.using.settings.site_ttl
        )

    def _reuse(self, download: Download) -> recording.Reuse:
        return recording.Reuse(
            download.validators,
            freshness.kept_headers(download.response),
            download.is_private,
            download.checked_at,
            download.fresh_for(self.using.settings.cache_ttl),
            self.using.settings.site_ttl,
        )

    async def _may_store(self, page: Waiting, download: Download) -> bool:
        return download.may_store or await self.using.index.read(keeps_all, self.scope, page.path)

    async def _gist(self, page: Waiting, entry: IndexedPage) -> Gist:
        if not (page.series or looks_generated(page.path)):
            return Gist.UNKNOWN
        return self.seen.judge(page.id, await self.using.workers.run(lines_of, entry.pieces))

    async def _hold(self, page: Waiting, read: _Read) -> None:
        index, unstored, scope, entry = self.using.index, self.using.unstored, self.scope, read.entry
        bare, held = split_query(page.path)[0], unstored.of(scope)
        near = [
            Sample(path, each.entry.digest, each.entry.rough_digest)
            for path, each in held.items()
            if path != page.path
            and (each.entry.rough_digest == entry.rough_digest or path.startswith(f"{bare}?") or path == bare)
        ]
        home = await index.read(narrowest, scope, page.path) if near else scope
        current = {path: n for n, path in (await index.read(frontier.unstored, home)).items()} if near else {}
        others = [each for each in near if each.path in current]
        original = next((current[each.path] for each in others if each.digest == entry.digest), None)
        is_similar = any(each.rough_digest == entry.rough_digest for each in others)
        novelty = novelty_of(await self._gist(page, entry), is_copy=bool(original), is_similar=is_similar)
        if others:
            novelty = await index.read(frontier.novelty_with_links, scope, page.path, entry.leads, novelty)
            sample = Sample(
                page.path, entry.digest, entry.rough_digest, bool(original) and novelty != Novelty.NONE
            )
            await index.write(kin.compare, scope, sample, others)
        await index.write(frontier.add_leads, scope, entry.leads, page, novelty)
        if page.path not in held or held[page.path].entry.digest != entry.digest:
            await index.write(recording.requeue_copies, page.id)
        kept = Held(replace_fields(entry, leads=[]), read.download.checked_at, time.time())
        if original:
            await index.write(recording.record_copy, scope, page.id, original, self.using.settings.site_ttl)
        elif not unstored.keep(scope, page.path, kept):
            await self.skip(page, "no room")
        elif read.is_unfinished:
            await index.write(recording.record_unstored, scope, page.id, "unfinished", 0)
        else:
            ttl = self.using.settings.site_ttl
            await index.write(recording.record_unstored, scope, page.id, "cut" * entry.is_cut, ttl)

    async def _record_entry(self, page: Waiting, read: _Read) -> None:
        index, scope, (entry, download, _) = self.using.index, self.scope, read
        may_store = await self._may_store(page, download)
        if not may_store:  # The words of its links are its text too.
            entry = replace_fields(entry, leads=await self.using.workers.run(without_text, entry.leads))
        if not entry.problem:
            reuse = self._reuse(download)
            if not may_store:
                async with self._holding:
                    await self._hold(page, read._replace(entry=entry))
            elif read.is_unfinished:
                await index.write(recording.record_unfinished, scope, page, entry, reuse)
            else:
                await index.write(
                    recording.record_page, scope, page, entry, reuse, await self._gist(page, entry)
                )
            if download.is_partial:  # What it has is worth finding until it is read again.
                await index.write(recording.record_failed, scope, page, HttpError.kind)
            return
        await index.write(frontier.add_leads, scope, entry.leads, page, Novelty.LITTLE)
        if entry.problem in _NO_PAGE:
            await self.skip(page, entry.problem)
        else:
            await index.write(recording.record_failed, scope, page, entry.problem)

    async def _completed(self, entry: IndexedPage, response: Response) -> _Read:
        if not entry.needs_reader:
            return _Read(entry, Download(response, None, can_revalidate=True))
        if not entry.pieces:
            return await self._by_reader(response.url, response)
        with suppress(Failure):  # what it has without them is still worth finding
            return await self._by_reader(response.url, response)
        return _Read(entry, Download(response, None, is_partial=True))

    async def _by_reader(self, url: str, fetched: Response | None = None) -> _Read:
        using = self.using
        with time_limit(using.settings.read_timeout, "reading a page", "Raise read_timeout"):
            source = source_of(url, self.scope, self.trusted)
            download = await using.downloader.download(source, {}, fetched, fresh=self.fresh)
        assert download.page
        if (path := self.scope.site.path_of(download.page.url)) is None or not self.scope.site.holds(path):
            own, reached = self.scope.site.path_of(url) or url, download.page.url
            is_gate = gates.is_named_login(url, reached) or gates.leads_back(own, reached)
            return _Read(IndexedPage(problem=gates.LOGIN if is_gate else "not_found"), download)
        # A long PDF gives what can be read well before the crawl ends, or it would never be finished.
        seconds = (trio.current_effective_deadline() - trio.current_time()) * 0.8
        reading = replace(begin(download.page), deadline=trio.current_time() + seconds)
        page = (await using.pdfs.prepare(reading, _DOCUMENT_TOKENS)).page.without_original()
        entry = await using.workers.run(entry_of_page, page, download.response, self.scope.site)
        entry = replace_fields(entry, is_cut=entry.is_cut or HAS_MORE in page.warnings)
        if not (page.summary.pages and page.summary.pages.unread):
            return _Read(entry, download)
        is_too_long = await using.workers.run(pdf_jobs.fills, page, reading.start, _DOCUMENT_TOKENS)
        return _Read(entry, download, is_unfinished=not is_too_long)
