"""Which site an address means. Only its first use needs the network."""

import re
from contextlib import suppress
from typing import NamedTuple

import trio

from trotline.failures import Failure, LoginWall
from trotline.fetch.fetcher import too_many_redirects
from trotline.fetch.freshness import NO_CACHE
from trotline.fetch.messages import Request, Response
from trotline.fetch.sign_in import Ticket
from trotline.fetch.urls import Url, parse_url
from trotline.sites import frontier
from trotline.sites.addresses import Site, folder_of
from trotline.sites.discovery import guessed_listings, lead, read_listing
from trotline.sites.gates import is_named_login
from trotline.sites.index import Scope, add_site, filed_under, find_site
from trotline.sites.menus import is_own_page, manual_around
from trotline.sites.visiting import SiteDependencies, for_pages, moved_to

_LISTINGS_TRIED = 8
_LISTINGS_SECONDS = 5


class Located(NamedTuple):
    scope: Scope
    trusted: bool
    first: Response | None = None
    """The page that was fetched to find out."""
    notes: tuple[str, ...] = ()
    about: tuple[tuple[str, str], ...] = ()
    """The result has these fields too."""


class Locator:
    def __init__(self, using: SiteDependencies) -> None:
        self._using = using
        self._permitted: set[str] = set()

    async def known(
        self, owner: str, url: Url, *, trusted: bool = False, sign_in: Ticket | None = None
    ) -> Located | None:
        site, path = _site_of(url)
        # A name with no suffix may be a folder, so only its own record can say.
        urls = [site.origin + path, *[str(site)] * (not _may_be_folder(path))]
        if not (found := await self._using.index.read(find_site, filed_under(owner, sign_in), urls)):
            return None
        scope, policy = found[0]._replace(sign_in=sign_in), found[1]
        origin, guard = parse_url(scope.site.origin).origin, self._using.fetcher.guard
        trusted = trusted and origin.host == url.origin.host
        # What a laxer server read is shown only if this one could read it too.
        if not (trusted or policy in ("", guard.policy) or scope.site.origin in self._permitted):
            if not guard.surely_permits(origin.host, origin.port):
                await self._using.fetcher.fetch(
                    Request(f"{scope.site.origin}/robots.txt", follow_redirects=False)
                )
            self._permitted.add(scope.site.origin)
        return Located(scope, trusted, notes=_notes_on_widening(site, scope.site))

    async def locate(
        self, owner: str, url: Url, *, trusted: bool, fresh: bool = False, sign_in: Ticket | None = None
    ) -> Located:
        if known := await self.known(owner, url, trusted=trusted, sign_in=sign_in):
            path = _site_of(url)[1]
            page = await self._using.index.read(frontier.find, known.scope, path)
            if known.scope.site.holds(path) and (not page or page.state == "left"):
                await self._using.index.write(frontier.add_leads, known.scope, [lead(path)], None)
            return known
        typed, typed_path = _site_of(url)
        reached, response = await self.follow(url, trusted, fresh, sign_in)
        if sign_in and sign_in != await self._using.fetcher.sign_ins.ticket(owner, reached.origin):
            trusted = trusted and reached.origin.host == url.origin.host
            return await self.locate(owner, reached, trusted=trusted, fresh=fresh)
        site, path = _site_of(reached)
        if _may_be_folder(path) and response and _links_below(response, path):
            site = Site(site.origin, f"{path}/")
        elif typed.path_of(str(reached)) and not _may_be_folder(typed_path) and path.startswith(typed.folder):
            site = Site(site.origin, typed.folder)  # as when a front page leads on to /en/latest/
        trusted, narrow = trusted and reached.origin.host == url.origin.host, site
        if response and response.status == 200 and site.folder != "/":
            wider = await self._using.workers.run(manual_around, response, site)
            site = wider if wider and not await self._lists_pages(site, path, trusted, sign_in) else site
        scope = await self._using.index.write(
            add_site, filed_under(owner, sign_in), typed.origin + typed_path, site
        )
        scope = scope._replace(sign_in=sign_in)
        is_absent = response is None or response.status in (404, 410)
        leads = [lead(path), *[lead(site.folder)] * is_absent]
        await self._using.index.write(frontier.add_leads, scope, leads, None)
        return Located(scope, trusted, response, _notes_on_widening(narrow, site))

    async def _lists_pages(self, site: Site, start: str, trusted: bool, sign_in: Ticket | None) -> bool:
        """Says whether the first few sitemaps have other pages in the folder, though no link leads there."""
        using = self._using
        rules = await using.robots.rules(parse_url(site.origin), trusted)
        guesses = await using.robots.allowed(rules, guessed_listings(site, bool(rules.sitemaps)))
        urls = [*rules.sitemaps, *guesses]
        with trio.move_on_after(_LISTINGS_SECONDS):
            for _ in range(_LISTINGS_TRIED):
                with suppress(Failure):  # The crawl tries it again, and reports it.
                    if not urls:
                        break
                    url = urls.pop(0)
                    is_trusted = trusted and site.path_of(url) is not None
                    request = Request(url, trusted=is_trusted, sign_in=for_pages(sign_in))
                    if (response := await using.fetcher.fetch(request)).status == 200:
                        listing = await using.workers.run(read_listing, response, site)
                        if any(is_own_page(each.path, site, start) for each in listing.leads):
                            return True
                        urls += listing.sitemaps
        return False

    async def follow(
        self, url: Url, trusted: bool, fresh: bool, sign_in: Ticket | None = None
    ) -> tuple[Url, Response | None]:
        """There is no response if robots.txt forbids the page. The rest of the site may still be open."""
        using, host, seen = self._using, url.origin.host, set()
        for _ in range(using.fetcher.max_redirects + 1):
            is_trusted = trusted and url.origin.host == host
            rules = await using.robots.rules(url, is_trusted, fresh=fresh)
            if not await using.robots.allowed(rules, [str(url)]):
                return url, None
            response = await using.fetch(str(url), is_trusted, dict([NO_CACHE] * fresh), sign_in=sign_in)
            seen.add(str(url))
            if not (target := moved_to(response)) or str(parse_url(target)) in seen:
                return url, response
            if is_named_login(str(url), target):
                raise LoginWall("the site leads to a login", "Try another source")
            url = parse_url(target)
        raise too_many_redirects(url.origin, using.fetcher.max_redirects)


def _notes_on_widening(asked: Site, site: Site) -> tuple[str, ...]:
    is_wider = asked != site and str(asked).startswith(str(site))
    return (f"{asked} has no other pages, so the manual around it, {site}, was searched.",) * is_wider


def _site_of(url: Url) -> tuple[Site, str]:
    host = Site(f"{url.origin.scheme}://{url.origin}", "/")
    path = host.path_of(str(url)) or "/"
    return Site(host.origin, folder_of(path)), path


def _may_be_folder(path: str) -> bool:
    return re.search(r"/(?:[^/.?]+|v?[\d.]+)$", path) is not None and "?" not in path


def _links_below(response: Response, path: str) -> bool:
    name = re.escape(path.rpartition("/")[2].encode())
    return (
        response.status == 404
        or re.search(rb"""["'=/]%b/[\w%%]""" % name, response.body[:1_000_000]) is not None
    )
