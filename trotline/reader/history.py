"""Keeps what each owner last read at each address, and tells what has changed since."""

import dataclasses
import time

import msgspec

from trotline import __version__
from trotline.cache.age import ago
from trotline.cache.cache import Cache, Namespace
from trotline.reader.changes import changes_between
from trotline.reader.page import Page
from trotline.reader.reading import Watch
from trotline.workers.pool import Workers

_LIFETIME = 90 * 86400
_MOST_UNASKED = 1 << 20
"""A larger document is kept only if its changes are asked for."""
_REMEMBERED = 1024


class _Read(msgspec.Struct, frozen=True):
    page: Page
    at: float
    release: str


_READS = Namespace("last read", _Read, version=1)


@dataclasses.dataclass(frozen=True)
class History:
    workers: Workers
    cache: Cache
    may_cache: bool
    _kept: dict[Watch, str] = dataclasses.field(default_factory=dict)
    """These pages were kept lately, so a cached one need not be written again at each read."""

    async def changes(self, watch: Watch, page: Page) -> tuple[Page, tuple[str, ...]]:
        """Gives a page of the changes, or the page itself if there was no earlier read, and what to say."""
        earlier = await self.cache.get(_READS, watch)
        if not (earlier and earlier.value.page.is_current):
            return page, ("No earlier read with these arguments is kept, so this is the whole document.",)
        read = earlier.value
        changes, summary = await self.workers.run(changes_between, read.page, page.without_original())
        notes = [f"{summary} the copy read {ago(read.at)}."]
        if read.release != __version__:
            notes.append("Another release of Trotline read that copy, which may account for some.")
        if read.page.warnings or read.page.summary.is_partial:
            notes.append("That copy came with a warning, and may have lacked some text.")
        return changes, tuple(notes)

    async def keep(self, watch: Watch, page: Page, *, is_asked: bool, is_seen: bool) -> None:
        """`is_asked` says that its changes were asked for, so even a `no-store` page may go to disk.

        A page that was not seen whole never replaces another, or its unseen changes would be lost.
        """
        pages = page.summary.pages
        if not is_asked and (
            self._kept.get(watch) == page.id or len(page.packed) > _MOST_UNASKED or (pages and pages.unread)
        ):
            return
        if not is_seen and (earlier := await self.cache.get(_READS, watch)):
            if not is_asked:
                return
            page = earlier.value.page
        self._kept.pop(watch, None)
        await self.cache.put(
            _READS,
            watch,
            _Read(page.without_original(), page.checked_at or time.time(), __version__),
            fresh_for=_LIFETIME,
            private=not (is_asked or (page.may_store and self.may_cache)),
            local=page.is_private or not page.may_store,
        )
        self._kept[watch] = page.id
        if len(self._kept) > _REMEMBERED:
            del self._kept[next(iter(self._kept))]
