"""The reader's actor. It answers from the cache, by revalidation, or with a new download."""

import time

import msgspec
from msgspec.structs import replace

from trotline import __version__
from trotline.cache.cache import Cache, Cached, Lookup, Namespace
from trotline.fetch import freshness
from trotline.reader.download import Download, Downloader
from trotline.reader.page import Page
from trotline.reader.source import Source
from trotline_actors.actor import Actor, Message, handles

_KEEP_FOR_REVALIDATION = 7 * 86400
_EXTRACTION = 5
"""Raise it when pages read differently. Those stored before then serve only while they are fresh."""


class Load(Message[Page], frozen=True):
    source: Source
    owner: str
    """Owners share no load, since nobody knows beforehand whether its page is private."""
    fresh: bool
    is_questioned: bool = False
    """Further questions about its data are likely to follow."""

    @property
    def shared(self) -> bool:
        return not self.fresh


class _Stored(msgspec.Struct, frozen=True):
    page: Page
    validators: dict[str, str]
    lifetime: float
    """It was fresh for this many seconds after it was stored."""
    extraction: int = 1
    headers: dict[str, str] | None = None
    """These say how it may be reused. Earlier releases kept none, and may have guessed the lifetime."""
    owner: str = ""
    """Only a private page has one."""
    release: str = ""
    """A page that has `Vary` is reused only by this release, since another may send other headers."""
    asked_at: float = 0

    def serves(self, owner: str) -> bool:
        may_be_private = self.page.is_private or self.headers is None
        return (owner == self.owner or not may_be_private) and self.release in ("", __version__)


_PAGES = Namespace("page", _Stored, version=1)
_FRESH_READS = Namespace("fresh read", float, version=1)
"""Gives the time of a URL's last fresh read. No copy from before it is used, however that was extracted."""


class PageLoader(Actor):
    def __init__(self, downloader: Downloader, cache: Cache, ttl: float, settings_key: object) -> None:
        """`settings_key` holds the settings that change what a read gives. Other servers may have others."""
        self._downloader = downloader
        self._cache = cache
        self._ttl = ttl
        self._settings_key = settings_key

    @handles(Load)
    async def load(self, message: Load) -> Page:
        identity, cached, asked_at = (message.source, self._settings_key), None, time.time()
        if message.fresh:  # Whatever the site now answers, no old copy may come back.
            await self._outdate(message.source.url, asked_at)
            await self._cache.forget(_PAGES, identity)
        elif self._ttl:
            cached = await self._cache.get(_PAGES, identity)
        earlier = cached.value if cached and cached.value.serves(message.owner) else None
        if earlier and await self._is_outdated(earlier, message.source.url):
            earlier = None
        if earlier and cached and cached.fresh:
            self._cache.lookups["hit"] += 1
            return _reused(cached)
        download = await self._download(message, earlier)
        assert download.page
        if message.fresh and download.page.url != message.source.url:
            await self._outdate(download.page.url, asked_at)
        response, responses = download.response, (download.response, *download.others)
        page = replace(
            download.page,
            may_store=download.may_store,
            is_private=download.is_private,
            checked_at=download.checked_at,
            sign_in=message.source.sign_in or None,
        )
        lifetime, validators = download.fresh_for(self._ttl), download.validators
        if self._ttl and page.may_store and (lifetime or validators):
            owner = message.owner if page.is_private else ""
            release = __version__ if any(map(freshness.varies, responses)) else ""
            headers = freshness.kept_headers(response)
            await self._cache.put(
                _PAGES,
                identity,
                _Stored(page, validators, lifetime, _EXTRACTION, headers, owner, release, asked_at),
                fresh_for=lifetime,
                keep_for=_KEEP_FOR_REVALIDATION if validators else 0,
                local=page.is_private,
            )
        elif cached:
            await self._cache.forget(_PAGES, identity)
        return page

    async def _outdate(self, url: str, moment: float) -> None:
        await self._cache.put(_FRESH_READS, url, moment, fresh_for=max(self._ttl, _KEEP_FOR_REVALIDATION))

    async def _is_outdated(self, stored: _Stored, url: str) -> bool:
        reads = [await self._cache.get(_FRESH_READS, each) for each in {url, stored.page.url}]
        return any(read and read.value > stored.asked_at for read in reads)

    async def _download(self, message: Load, earlier: _Stored | None) -> Download:
        """The result always has a page, which is the earlier one if the site says that it is unchanged."""
        outcome: Lookup = "miss"
        downloader = self._downloader.remembering(self._ttl, however_small=message.is_questioned)
        try:
            if earlier and earlier.headers and earlier.extraction >= _EXTRACTION:
                download = await downloader.download(message.source, earlier.validators)
                if download.page:
                    return download
                if download.response.url == earlier.page.url:  # A redirect may now lead to another page.
                    outcome = "revalidated"
                    response = freshness.freshened(earlier.headers, download.response)
                    return Download(response, earlier.page, can_revalidate=True)
            return await downloader.download(message.source, {}, fresh=message.fresh)
        finally:
            self._cache.lookups[outcome] += 1


def _reused(cached: Cached[_Stored]) -> Page:
    stored = cached.value
    checked_at = stored.page.checked_at or cached.fresh_until - stored.lifetime
    return replace(stored.page, checked_at=checked_at, is_reused=True)
