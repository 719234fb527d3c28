"""The actor of one owner's index of one allowed folder. It reads only while somebody waits for it."""

import dataclasses
import math
import os
import time
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import msgspec
import trio

from trotline.extract.document import Options
from trotline.failures import Busy, Failure, Timeout
from trotline.local.allowed import AllowedFolders
from trotline.local.walking import Listed, Place, Reason
from trotline.reader.parsing import parse
from trotline.reader.reading import begin
from trotline.sites.entries import MOST_PIECES, IndexedPage
from trotline.sites.folders import entries, records
from trotline.sites.index import Scope, make_room
from trotline.sites.visiting import SiteDependencies
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.progress import progress_sink, report_progress
from trotline_actors.tasks import time_limit

_BATCH_FILES, _BATCH_BYTES = 32, 128 << 10
"""A worker's job is about this large, so that other calls wait little for their turn."""
_DOCUMENT_TOKENS = 2_000_000
"""This is more than the index takes of one file."""


class Refreshed(msgspec.Struct):
    left_out: dict[Reason, int] = {}
    closed: list[str] = []
    """These folders could not be listed."""
    notes: list[str] = []


class Refresh(Message[Refreshed], frozen=True):
    scope: Scope
    place: Place
    query: str
    deadline: float
    """No file is read after it. What has changed is dropped from the index even so."""
    fresh: bool = False


class FolderIndexer(Actor):
    """It takes one message at a time, so that two searches do not read the same files."""

    def __init__(self, using: SiteDependencies, allowed: AllowedFolders, at_once: int) -> None:
        self._using, self._allowed, self._at_once = using, allowed, at_once

    @handles(Refresh)
    async def refresh(self, message: Refresh) -> Refreshed:
        index, scope = self._using.index, message.scope
        listing = await self._allowed.listing(message.place)
        now = math.inf if message.deadline == math.inf else time.time()  # With time enough, all are tried.
        gone, changed, waiting = await index.read(records.compare, scope, listing.files, message.fresh, now)
        if gone or changed:
            await index.write(records.outdate, scope, gone, changed)
        refreshed = Refreshed(listing.left_out, listing.closed)
        if unread := [*changed, *waiting]:
            batches = await trio.to_thread.run_sync(_batches, unread, message.query)
            reading = _Reading(self._using, self._allowed, message, iter(batches), len(unread), refreshed)
            await reading.run(self._at_once)
        return refreshed


@dataclasses.dataclass
class _Reading:
    using: SiteDependencies
    allowed: AllowedFolders
    message: Refresh
    batches: Iterator[list[Listed]]
    total: int
    refreshed: Refreshed
    done: int = 0
    failure: Failure | None = None

    async def run(self, at_once: int) -> None:
        self._halfway = (trio.current_time() + self.message.deadline) / 2
        async with trio.open_nursery() as nursery:
            for _ in range(at_once):
                nursery.start_soon(self._take_turns, nursery.cancel_scope)
        if self.failure:
            raise self.failure

    async def _take_turns(self, all_turns: trio.CancelScope) -> None:
        index, scope = self.using.index, self.message.scope
        try:
            while trio.current_time() < self.message.deadline and (batch := next(self.batches, None)):
                room = await index.write(make_room, scope, self.using.settings.sites_max_bytes)
                self.refreshed.notes += room.notes
                if room.lack:
                    self.refreshed.notes += [room.lack] * (room.lack not in self.refreshed.notes)
                    return
                await index.write(records.record, scope, await self._in_time(batch))
                self.done += len(batch)
                report_progress(f"Read {self.done:,} of {self.total:,} files", self.done, self.total)
        except Failure as failure:
            self.failure = failure
            all_turns.cancel()

    async def _in_time(self, batch: list[Listed]) -> list[tuple[Listed, IndexedPage]]:
        began, read = trio.current_time(), list[tuple[Listed, IndexedPage]]()
        token = progress_sink.set(None)
        try:
            with trio.move_on_at(self.message.deadline):
                await self._read(batch, read)
                return read
        finally:
            progress_sink.reset(token)
        # A file that no call has time for must not hold up every search.
        is_too_slow = len(batch) == 1 and began < self._halfway
        return [(batch[0], IndexedPage(problem=Timeout.kind))] if is_too_slow else read

    async def _read(self, batch: list[Listed], read: list[tuple[Listed, IndexedPage]]) -> None:
        found = [IndexedPage(needs_reader=True)] * len(batch)
        if batch[0].size <= _BATCH_BYTES:
            limits = self.allowed.settings.max_file_bytes, self.using.settings.max_unpacked_bytes
            try:
                found = await self.using.workers.run(
                    entries.entries_of_files, [*map(self._path, batch)], *limits
                )
            except Busy:
                raise
            except Failure:
                pass  # One of them ended its worker, and reading each alone shows which.
        pairs = [*zip(batch, found, strict=True)]
        read += [(listed, entry) for listed, entry in pairs if not entry.needs_reader]
        for listed in (listed for listed, entry in pairs if entry.needs_reader):
            try:
                read.append(await self._alone(listed))
            except Busy:
                raise
            except Failure as failure:
                read.append((listed, IndexedPage(problem=failure.kind)))

    async def _alone(self, listed: Listed) -> tuple[Listed, IndexedPage]:
        using, path = self.using, self._path(listed)
        if not await using.workers.run(entries.may_have_text, path):
            return listed, IndexedPage(problem=entries.NO_TEXT)
        with time_limit(using.settings.read_timeout, "reading a file", "Raise read_timeout"):
            file = await self.allowed.read(path)
        entry = await using.workers.run(entries.entry_of_file, file, using.settings.max_unpacked_bytes)
        if not entry.needs_reader:
            return listed, entry
        page = await using.workers.run(parse, file, Options(), using.settings.max_unpacked_bytes)
        # A long PDF gives what can be read in time. Its parts are kept, so the next call gets further.
        seconds = (self.message.deadline - trio.current_time()) * 0.8
        reading = dataclasses.replace(begin(page), deadline=trio.current_time() + seconds)
        page = (await using.pdfs.prepare(reading, _DOCUMENT_TOKENS)).page.without_original()
        entry = await using.workers.run(entries.entry_of_pdf, page)
        is_late = page.summary.pages and page.summary.pages.unread and len(entry.pieces) < MOST_PIECES
        return listed._replace(stamp="") if is_late else listed, entry

    def _path(self, listed: Listed) -> str:
        names = unquote(listed.path, errors="surrogateescape").split("/")
        return os.path.join(self.message.place.root, *names[1:])


def _batches(files: Sequence[Listed], query: str) -> list[list[Listed]]:
    """Those whose paths have a word of the query come first, and small ones before large ones."""
    words, batches, size = [word for word in query.lower().split() if len(word) > 3], list[list[Listed]](), 0
    for each in sorted(
        files, key=lambda each: (not any(word in each.path.lower() for word in words), each.size)
    ):
        if not batches or len(batches[-1]) == _BATCH_FILES or size + each.size > _BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1].append(each)
        size += each.size
    return batches
