"""The indexes of local folders, as `Sites` uses them."""

import os
from typing import NamedTuple

import trio

from trotline.local.addresses import address_of, escaped, full_meanings_of
from trotline.local.allowed import AllowedFolders
from trotline.local.walking import Place
from trotline.sites.addresses import Site
from trotline.sites.coverage import Coverage
from trotline.sites.folders import records
from trotline.sites.folders.indexer import Refresh, Refreshed
from trotline.sites.folders.notes import coverage_of
from trotline.sites.index import Index, Scope, add_site, find_site, keep_all, note_use
from trotline.storage.database import Transaction
from trotline_actors.family import Family


class Folder(NamedTuple):
    scope: Scope
    place: Place


def is_folder(site: Site) -> bool:
    return site.origin.startswith("file:")


class FolderIndexes:
    def __init__(self, allowed: AllowedFolders, index: Index, indexers: Family[int]) -> None:
        self.allowed, self._index, self._indexers = allowed, index, indexers

    async def site_of(self, owner: str, text: str, *, trusted: bool = False) -> tuple[Site, Place]:
        """A file stands for its folder, as a page does."""
        place = await self.allowed.find(owner, text, trusted=trusted)
        place = place if place.is_folder else Place(place.steps[:-1], is_folder=True)
        folder = "".join(f"/{escaped(name)}" for name in place.names)
        return Site(address_of(place.root).removesuffix("/"), f"{folder}/"), place

    async def open(self, owner: str, text: str, *, trusted: bool = False) -> Folder:
        site, place = await self.site_of(owner, text, trusted=trusted)
        return Folder(await self._index.write(_add, owner, site), place)

    async def named(self, owner: str, text: str) -> Scope | None:
        """Gives the index that has this address. The folder need not be there, or be allowed."""
        path = full_meanings_of(text)[0][0]
        paths = (path, await trio.to_thread.run_sync(os.path.realpath, path, abandon_on_cancel=True))
        addresses = [address_of(each).removesuffix("/") + "/" for each in paths]
        found = await self._index.read(find_site, owner, addresses)
        return found[0] if found else None

    async def refresh(self, folder: Folder, query: str, deadline: float, *, fresh: bool = False) -> Refreshed:
        return await self._indexers.ask(folder.scope.host, Refresh(*folder, query, deadline, fresh))

    async def coverage(self, scope: Scope, refreshed: Refreshed | None = None) -> Coverage:
        return coverage_of(await self._index.read(records.count, scope), refreshed or Refreshed())


def _add(file: Transaction, owner: str, site: Site) -> Scope:
    scope = add_site(file, owner, str(site), site)
    keep_all(file, scope)
    note_use(file, scope, "")
    return scope
