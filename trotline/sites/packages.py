"""Finds a package's docs through its registry, and remembers where they were."""

import time
from contextlib import suppress

from msgspec.structs import replace

from trotline.cache.age import ago
from trotline.failures import Failure, NotFound, RefusedAddress
from trotline.fetch.messages import Request
from trotline.fetch.urls import parse_url
from trotline.sites import frontier
from trotline.sites.index import find_site, make_room
from trotline.sites.locating import Located, Locator
from trotline.sites.package_docs.judging import version_shown
from trotline.sites.package_docs.probing import Probe
from trotline.sites.package_docs.readme import readme_entry
from trotline.sites.package_docs.records import Record, find_record, keep_readme, keep_record
from trotline.sites.registries.asking import fetch, find_release
from trotline.sites.registries.purl import Purl, is_package, parse_purl
from trotline.sites.registries.reading import REGISTRIES
from trotline.sites.registries.release import Release
from trotline.sites.visiting import SiteDependencies
from trotline_actors.tasks import time_limit

__all__ = ["Packages", "is_package", "web_address"]

_TRY_AGAIN_AFTER = 300
_SHARE_OF_A_STEP = 0.3
"""The registry, the docs and the README each get this share of a call, so one that hangs leaves time."""


def web_address(url: str) -> str:
    """A README's address in the index becomes that of its page on the web. Any other stays as it is."""
    if not is_package(url):
        return url
    package, _, fragment = url.partition("#README/")
    purl = parse_purl(package)
    return REGISTRIES[purl.type].readme_address(purl) + fragment


class Packages:
    def __init__(self, using: SiteDependencies, locator: Locator) -> None:
        self._using, self._index, self._locator = using, using.index, locator
        self._seconds = using.settings.site_timeout * _SHARE_OF_A_STEP

    async def known(self, owner: str, url: str) -> Located | None:
        """Gives the index that the package last led to, without asking the registry."""
        record = await self._index.read(find_record, owner, parse_purl(url))
        return await self._indexed(owner, record) if record else None

    async def locate(self, owner: str, url: str, *, fresh: bool) -> Located:
        purl, known = parse_purl(url), None
        if record := await self._index.read(find_record, owner, purl):
            with suppress(RefusedAddress):  # A laxer server found those docs.
                known = await self._indexed(owner, record)
        if not (record and known):
            return await self._look_up(owner, purl, None, fresh)
        lifetime = self._using.settings.site_ttl
        lifetime = min(lifetime, _TRY_AGAIN_AFTER) if record.is_provisional else lifetime
        if not fresh and time.time() < record.checked_at + lifetime:
            return known
        try:
            return await self._look_up(owner, purl, record, fresh)
        except Failure as failure:
            doubt = "" if purl.version else ", and a later version may be out"
            note = f"The package could not be looked up again: {failure.cause}. "
            note += f"This is what was found {ago(record.checked_at)}{doubt}."
            return known._replace(notes=(note, *known.notes))

    async def _indexed(self, owner: str, record: Record) -> Located | None:
        if record.site.is_crawled:
            located = await self._locator.known(owner, parse_url(str(record.site)))
        else:
            found = await self._index.read(find_site, owner, [str(record.site)])
            located = Located(found[0], False) if found else None
        return _described(located, record) if located and located.scope.site == record.site else None

    async def _look_up(self, owner: str, asked: Purl, earlier: Record | None, fresh: bool) -> Located:
        with time_limit(self._seconds, "asking the registry", "Try again, or raise site_timeout"):
            release = await find_release(self._using, asked, fresh)
        purl = release.purl
        probe = Probe(self._using, self._locator, owner, release, fresh)
        located = None if asked.readme else await probe.find(self._seconds)
        if probe.setback and earlier and earlier.purl == purl and _is_better(earlier, located):
            raise probe.setback
        if located:
            shown = version_shown(located.scope.site, purl.version)
            notes = _notes_on_version(purl, shown)
            if earlier and earlier.purl != purl and not shown:  # Its pages may have changed with the release.
                await self._index.write(frontier.make_all_due, located.scope)
        else:
            located = await self._read_readme(owner, release, probe, fresh)
            shown = purl.version
            notes = [] if asked.readme else [_only_readme(probe)]
        notes = [*filter(None, [release.warning]), *notes, *probe.notes]
        record = Record(purl, located.scope.site, shown, (*notes,), time.time(), bool(probe.setback))
        await self._index.write(keep_record, located.scope, owner, {asked, purl}, record)
        return _described(located, record)

    async def _read_readme(self, owner: str, release: Release, probe: Probe, fresh: bool) -> Located:
        using, purl, readme = self._using, replace(release.purl, readme=True), release.readme
        try:
            with time_limit(self._seconds, "reading the README", "Try again, or raise site_timeout"):
                source = await fetch(using, Request(readme), fresh) if isinstance(readme, str) else readme
                title, most = f"README of {purl.name} {purl.version}", using.settings.max_unpacked_bytes
                entry = await using.workers.run(readme_entry, source, title, most) if source else None
        except Failure as failure:
            cause = f"the README of {purl.name} {purl.version} could not be read: {failure.cause}"
            raise type(failure)(_after(probe, cause), failure.next_step) from None
        if not entry:
            cause = f"{purl.name} {purl.version} has no README in its registry"
            raise NotFound(_after(probe, cause), "Find its docs with search, and give their address")
        scope = await self._index.write(keep_readme, owner, purl, entry)
        room = await self._index.write(make_room, scope, using.settings.sites_max_bytes)
        # The result's `site` names the README, and must lead back to it.
        record = Record(purl, scope.site, purl.version, (*filter(None, [release.warning]),), time.time())
        await self._index.write(keep_record, scope, owner, [purl], record)
        return Located(scope, False, notes=(*room.notes,))


def _is_better(earlier: Record, makeshift: Located | None) -> bool:
    """Docs that are indexed beat the README, or another site that was taken only because they are down."""
    if not makeshift:
        return earlier.site.is_crawled
    return earlier.site.is_crawled and not earlier.is_provisional and makeshift.scope.site != earlier.site


def _described(located: Located, record: Record) -> Located:
    """The fields tell the truth alone, since a cursor's result has no notes."""
    package = str(replace(record.purl, readme=False))
    about = (("package", package), ("docs_version", record.docs_version or "unknown"))
    return located._replace(notes=(*record.notes, *located.notes), about=about)


def _notes_on_version(purl: Purl, shown: str) -> list[str]:
    if shown == purl.version:
        return []
    if shown:
        return [f"These docs are for all of {shown}, and may describe another release than {purl.version}."]
    return [
        f"This site is not versioned as {purl.version}, and may describe another release. "
        f"That version's own README is at {replace(purl, readme=True)}."
    ]


def _only_readme(probe: Probe) -> str:
    return "Only the README was searched" + ("." if probe.notes else ", as the package names no docs site.")


def _after(probe: Probe, cause: str) -> str:
    return " ".join([f"{cause}.", *probe.notes]).removesuffix(".")
