"""One request for one page of a site, and the record of what came of it."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import trio
from msgspec.structs import replace as replace_fields

from trotline.failures import Failure, HttpError
from trotline.fetch import freshness
from trotline.fetch.fetcher import Fetcher, redirect_target
from trotline.fetch.messages import Request, Response
from trotline.fetch.robots import Robots
from trotline.fetch.statuses import status_failure
from trotline.ranking.ranker import Ranker
from trotline.reader.download import ACCEPT, HAS_MORE, Download, Downloader
from trotline.reader.parsing import refresh_target
from trotline.reader.pdfs import Pdfs
from trotline.reader.reading import begin
from trotline.reader.source import Source
from trotline.settings.part import Part
from trotline.sites import frontier, recording
from trotline.sites.addresses import may_be_page
from trotline.sites.discovery import lead, without_text
from trotline.sites.entries import IndexedPage
from trotline.sites.frontier import Counts, Waiting
from trotline.sites.index import Index, Scope, keeps_all
from trotline.sites.responses import entry_of_page, read_entry
from trotline.sites.unstored import Held, Unstored
from trotline.workers.pool import Workers
from trotline_actors.tasks import time_limit

_NO_PAGE = ("not_found", "unsupported_type", "noindex")
"""Any other problem leaves the site incomplete."""
_DOCUMENT_TOKENS = 500_000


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
        return await self.index.read(frontier.count, scope, self.unstored.of(scope))

    async def fetch(self, url: str, trusted: bool, headers: Mapping[str, str] | None = None) -> Response:
        """No redirect is followed, since it might leave the site, or lead where robots may not go."""
        request = Request(
            url, headers=(ACCEPT, *(headers or {}).items()), trusted=trusted, follow_redirects=False
        )
        with time_limit(self.settings.read_timeout, "reading a page", "Raise read_timeout"):
            return await self.fetcher.fetch(request)


def moved_to(response: Response) -> str | None:
    return redirect_target(response) or (refresh_target(response) if response.status == 200 else None)


@dataclass(frozen=True)
class Visitor:
    using: SiteDependencies
    scope: Scope
    trusted: bool
    fresh: bool

    @property
    def headers(self) -> dict[str, str]:
        """These go with each request."""
        return dict([freshness.NO_CACHE] * self.fresh)

    async def record(self, page: Waiting, response: Response) -> None:
        """Raises the `Failure` of a page that should be tried again."""
        index, scope, settings = self.using.index, self.scope, self.using.settings
        if response.status == 304 and page.state == "read":
            unchanged = Download(freshness.freshened(json.loads(page.headers), response), None, True)
            if await self._may_store(page, unchanged):
                await index.write(recording.record_unchanged, page.id, self._reuse(unchanged))
            else:  # The next call reads it into memory.
                await index.write(recording.record_unstored, scope, page.id, False, 0)
        elif target := moved_to(response):
            if (path := scope.site.path_of(target)) == page.path:  # only its spelling or its cookies differ
                await self._record_entry(page, *await self._by_reader(response.url))
                return
            if path and may_be_page(path):
                await index.write(
                    frontier.add_leads, scope, [lead(path)], page._replace(depth=page.depth - 1)
                )
            await self.skip(page, "redirect")
        elif response.status in (404, 410, 204):
            await self.skip(page, "not_found")
        elif not 200 <= response.status < 300:
            raise status_failure(response)
        else:
            entry = await self.using.workers.run(
                read_entry, response, scope.site, settings.max_unpacked_bytes
            )
            await self._record_entry(page, *await self._completed(entry, response))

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

    async def _hold(self, page: Waiting, entry: IndexedPage, checked_at: float) -> None:
        index, unstored, scope = self.using.index, self.using.unstored, self.scope
        held = unstored.of(scope)
        alike = [path for path, each in held.items() if each.entry.rough_digest == entry.rough_digest]
        current = (await index.read(frontier.unstored, scope)).values() if alike else ()
        others = [held[path].entry for path in alike if path != page.path and path in current]
        is_copy = any(each.digest == entry.digest for each in others)
        await index.write(frontier.add_leads, scope, entry.leads, page, 0 if is_copy else 1 if others else 2)
        if is_copy:
            await self.skip(page, "copy")
        elif unstored.keep(scope, page.path, Held(replace_fields(entry, leads=[]), checked_at, time.time())):
            ttl = self.using.settings.site_ttl
            await index.write(recording.record_unstored, scope, page.id, entry.is_cut, ttl)
        else:
            await self.skip(page, "no room")

    async def _record_entry(self, page: Waiting, entry: IndexedPage, download: Download) -> None:
        index = self.using.index
        may_store = await self._may_store(page, download)
        if not may_store:  # The words of its links are its text too.
            entry = replace_fields(entry, leads=await self.using.workers.run(without_text, entry.leads))
        if not entry.problem:
            if may_store:
                await index.write(recording.record_page, self.scope, page, entry, self._reuse(download))
            else:
                await self._hold(page, entry, download.checked_at)
            if download.is_partial:  # What it has is worth finding until it is read again.
                await index.write(recording.record_failed, self.scope, page, HttpError.kind)
            return
        await index.write(frontier.add_leads, self.scope, entry.leads, page, 1)
        if entry.problem in _NO_PAGE:
            await self.skip(page, entry.problem)
        else:
            await index.write(recording.record_failed, self.scope, page, entry.problem)

    async def _completed(self, entry: IndexedPage, response: Response) -> tuple[IndexedPage, Download]:
        if not entry.needs_reader:
            return entry, Download(response, None, can_revalidate=True)
        if not entry.pieces:
            return await self._by_reader(response.url, response)
        with suppress(Failure):  # what it has without them is still worth finding
            return await self._by_reader(response.url, response)
        return entry, Download(response, None, is_partial=True)

    async def _by_reader(self, url: str, fetched: Response | None = None) -> tuple[IndexedPage, Download]:
        using = self.using
        with time_limit(using.settings.read_timeout, "reading a page", "Raise read_timeout"):
            source = Source(url, trusted=self.trusted)
            download = await using.downloader.download(source, {}, fetched, fresh=self.fresh)
        assert download.page
        if (path := self.scope.site.path_of(download.page.url)) is None or not self.scope.site.holds(path):
            return IndexedPage(problem="not_found"), download
        # A long PDF gives what can be read well before the crawl ends, or it would never be finished.
        seconds = (trio.current_effective_deadline() - trio.current_time()) * 0.8
        reading = replace(begin(download.page), deadline=trio.current_time() + seconds)
        page = (await using.pdfs.prepare(reading, _DOCUMENT_TOKENS)).page.without_original()
        entry = await using.workers.run(entry_of_page, page, download.response, self.scope.site)
        return replace_fields(entry, is_cut=entry.is_cut or HAS_MORE in page.warnings), download
