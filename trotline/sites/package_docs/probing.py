"""Tries a release's links, to find a site that can be crawled and is as near to its version as there is."""

from typing import NamedTuple
from urllib.parse import quote

import trio

from trotline.failures import (
    Blocked,
    Busy,
    Failure,
    HttpError,
    InvalidArgument,
    NotAllowed,
    NotFound,
    Timeout,
    Unavailable,
)
from trotline.fetch.messages import Response
from trotline.fetch.statuses import status_failure
from trotline.fetch.urls import Url, parse_url
from trotline.reader.source import Source
from trotline.sites import recording
from trotline.sites.addresses import Site
from trotline.sites.locating import Located, Locator
from trotline.sites.package_docs.judging import Versioned, folders_for, is_about, is_code, versioned
from trotline.sites.registries.release import Link, Release
from trotline.sites.responses import read_entry
from trotline.sites.visiting import SiteDependencies
from trotline_actors.tasks import time_limit

_NO_SUCH_VERSION = "0.0.0.404"
_MAY_PASS = Blocked | Busy | HttpError | Timeout | Unavailable


class _Page(NamedTuple):
    url: Url
    response: Response


class Probe:
    def __init__(
        self, using: SiteDependencies, locator: Locator, owner: str, release: Release, fresh: bool
    ) -> None:
        self._using, self._locator, self._owner = using, locator, owner
        self._release, self._fresh = release, fresh
        self.notes: list[str] = []
        """They say why each link that was tried is not searched."""
        self.setback: Failure | None = None
        """Something could not be read, for a reason that may pass."""

    async def find(self, seconds: float) -> Located | None:
        deadline, tried = trio.current_time() + seconds, set()
        for link in self._release.links:
            if link.url in tried or (left := round(deadline - trio.current_time(), 1)) <= 0:
                continue
            tried.add(link.url)
            try:
                url = parse_url(link.url)
            except InvalidArgument:
                self.notes.append("A link in the package's metadata is no web address.")
                continue
            try:
                with time_limit(left, "reading it"):
                    if not is_code(url, self._release):
                        return await self._site_at(url, link)
            except Failure as failure:
                self._remember(failure)
                step = f" {failure.next_step}." if isinstance(failure, NotAllowed) else ""
                self.notes.append(f"{_shown(url)} was not searched: {failure.cause}.{step}")
        return None

    async def _site_at(self, url: Url, link: Link) -> Located:
        front = await self._open(url) if link.kind == "built" else await self._nearest_version(url)
        paths = await self._links_of(front)
        located = await self._locator.locate(self._owner, front.url, trusted=False, fresh=self._fresh)
        if is_about(located.scope.site, link, self._release, paths):
            return located
        if not (await self._using.count(located.scope)).indexed:
            await self._using.index.write(recording.remove_site, located.scope)
        raise NotAllowed("that site seems to be about more than this package", "Give it as url to search it")

    async def _nearest_version(self, url: Url) -> _Page:
        front = None if versioned(url) else await self._open(url)  # It may lead on to a default version.
        if not (parts := versioned(front.url if front else url)):
            assert front
            return front
        for folder in folders_for(self._release.purl.version):
            if found := await self._version(parts, folder):
                # If the site answers at any address, an address shows nothing.
                if folder == parts.folder or not await self._version(parts, _NO_SUCH_VERSION):
                    return found
                break
        return await self._version(parts, parts.folder) or front or await self._open(url)

    async def _version(self, parts: Versioned, folder: str) -> _Page | None:
        """A redirect to another version does not count."""
        try:
            page = await self._open(parts.at(folder))
        except Failure as failure:
            self._remember(failure)
            return None
        return page if folder in page.url.path.split("/") else None

    async def _open(self, url: Url) -> _Page:
        reached, response = await self._locator.follow(url, False, self._fresh)
        if is_code(reached, self._release):
            raise NotFound(f"it leads to {_shown(reached)}, which holds no docs site")
        if response is None:
            raise NotAllowed("its robots.txt asks robots not to read it", "Read single pages with read_url")
        if not 200 <= response.status < 300:
            raise status_failure(response)
        return _Page(reached, response)

    async def _links_of(self, page: _Page) -> list[str]:
        """Raises the failure of a page that a crawl would get nothing from."""
        using, (reached, response) = self._using, page
        host = Site(f"{reached.origin.scheme}://{reached.origin}", "/")
        entry = await using.workers.run(read_entry, response, host, using.settings.max_unpacked_bytes)
        if entry.problem == "noindex":
            raise NotAllowed("its pages ask not to be indexed", "Read single pages with read_url")
        if entry.needs_reader and not entry.pieces:  # This fails if it needs a browser and there is none.
            await using.downloader.download(Source(response.url), {}, response, fresh=self._fresh)
        elif not entry.pieces and not entry.leads:
            raise NotFound("it has no text")
        return [each.path for each in entry.leads]

    def _remember(self, failure: Failure) -> None:
        if isinstance(failure, _MAY_PASS):
            self.setback = failure


def _shown(url: Url) -> str:
    """It has no spaces, so a publisher's words cannot pass for ours."""
    return quote(str(url), "%/:?&=@+[]")[:200]
