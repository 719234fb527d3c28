"""Opens a page or a cursor, and gives out its text within a budget."""

import dataclasses
import re
import time
import zlib
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, Literal
from urllib.parse import unquote

import msgspec
import trio
from msgspec import UNSET
from msgspec.structs import replace

from trotline.cache.age import WORTH_TELLING
from trotline.document.leaves import Position
from trotline.extract.document import Options
from trotline.extract.pdf.parts import named
from trotline.failures import KINDS, InvalidArgument, NotFound, TooLarge, UnsupportedType
from trotline.fetch.login_walls import explaining_logins, of_ended_sign_in
from trotline.fetch.robots import Robots
from trotline.fetch.sign_ins import SignIns
from trotline.fetch.urls import Origin, parse_url, route_in
from trotline.local.addresses import is_local
from trotline.local.allowed import AllowedFolders
from trotline.paging.cursors import MATCHES, PAGE, Cursor, malformed
from trotline.paging.pager import Pager
from trotline.ranking.ranker import Ranker
from trotline.reader.asker import Asker, continued, question_in
from trotline.reader.history import History
from trotline.reader.loader import Load
from trotline.reader.matches import Matches, Place
from trotline.reader.migration import migrated
from trotline.reader.page import Page
from trotline.reader.parser import Parser
from trotline.reader.pdfs import Pdfs
from trotline.reader.question import Exported
from trotline.reader.reading import WHOLE, Laid, Layout, Reading, begin, lay_out
from trotline.reader.source import Source
from trotline.settings.part import Part
from trotline.workers.allowance import growing_time_limit
from trotline.workers.pool import Workers
from trotline_actors.ref import Ref
from trotline_actors.tasks import time_limit
from trotline_protocol.call import current_call

_MODEL_SECONDS = 1.5
_SAME_SUBJECT = 0.3
"""The cosine that some passage must reach, on a page that has no word of the query."""
_DATA_FILE = re.compile(r"\.(?:json[lc]?|ndjson|geojson|ya?ml)(?:\?|$)", re.I)
_OTHER_QUERY = "This cursor continues the matches of an earlier query, so query was ignored."


class ReaderSettings(Part, frozen=True):
    read_timeout: float
    obey_robots: bool
    reader_base_url: str
    cache_type: str
    cache_ttl: float


class LeftOver(msgspec.Struct, frozen=True):
    """A query's cursor names this. It has none of the page's text, nor the query's."""

    page: str
    """This is the id of the page's own snapshot."""
    query_checksum: int
    matches: Matches
    pdf_pages: tuple[int, ...]

    def resume(self, reading: Reading, cursor: Cursor, query: str) -> Reading:
        if len(cursor.place) != 2:
            raise malformed()
        warnings = (_OTHER_QUERY,) * (
            bool(query) and _checksum(query, cursor.snapshot) != self.query_checksum
        )
        return dataclasses.replace(
            reading,
            query="",
            matches=self.matches,
            next_match=Place(*cursor.place),
            matches_id=cursor.snapshot,
            warnings=warnings,
            resumed=True,
        )


@dataclasses.dataclass(frozen=True)
class Reader:
    settings: ReaderSettings
    loader: Ref
    robots: Robots
    pager: Pager
    ranker: Ranker
    workers: Workers
    pdfs: Pdfs
    parser: Parser
    asker: Asker
    history: History
    sign_ins: SignIns
    folders: AllowedFolders

    async def signed_in(self, source: Source, owner: str) -> Source:
        """Only an address that the caller chose is read with the owner's sign-in."""
        return replace(
            source, sign_in=await self.sign_ins.ticket(owner, parse_url(source.url).origin) or UNSET
        )

    async def load(
        self,
        source: Source,
        timeout: float | None = None,
        *,
        owner: str = "",
        fresh: bool = False,
        our_choice: bool = False,
        is_questioned: bool = False,
    ) -> Page:
        """A page that we picked ourselves, rather than the caller, is subject to robots.txt."""
        url = parse_url(source.url)
        route = "" if _DATA_FILE.search(str(url)) else route_in(f"#{url.fragment}")
        logins = nullcontext() if our_choice else explaining_logins(owner, url.origin, source.sign_in or None)
        with self.time_limit(url.origin, timeout), logins:
            if our_choice or self.settings.obey_robots:
                await self.robots.check(url, trusted=source.trusted)
            page = await self.loader.ask(
                Load(replace(source, url=f"{url}{route}"), owner, fresh, is_questioned)
            )
            return noting_privacy(
                page if page.is_current else (await self.workers.run(migrated, page, 0, 0))[0]
            )

    def time_limit(self, what: Origin | str, timeout: float | None) -> AbstractContextManager[object]:
        step = "Try a longer timeout, or raise read_timeout"
        limit = time_limit if timeout else growing_time_limit
        return limit(timeout or self.settings.read_timeout, f"reading {what}", step)

    async def inside(self, page: Page, fragment: str, options: Options) -> tuple[Page, str]:
        """Gives the file that a fragment names in an archive or a message, and that file's own fragment."""
        if not (page.summary.holds_files and fragment):
            return page, fragment
        path, _, own = fragment.partition("#")
        parser = self.parser.remembering(self.settings.cache_ttl, however_small=False)
        return await parser.inside(page, unquote(path), options), own

    def deadline(self, timeout: float | None = None) -> float:
        return trio.current_time() + (timeout or self.settings.read_timeout)

    async def with_text(self, page: Page, query: str = "", max_tokens: int = 20_000) -> Page:
        """For those who read a page's blocks themselves. Of a long PDF, it has the start or what matches."""
        if page.summary.picture:
            raise UnsupportedType("the content is an image", "Look at it with read_url")
        reading = dataclasses.replace(begin(page, query=query), deadline=self.deadline())
        return (await self.pdfs.prepare(reading, max_tokens, only_best=True)).page.without_original()

    async def resume(self, cursor: Cursor, owner: str, query: str = "") -> Reading:
        if cursor.kind == MATCHES:
            left = await self.left_over(cursor, owner)
            page = await self._snapshot(Cursor(PAGE, left.page, ()), owner)
            return left.resume(Reading(page), cursor, query)
        page = await self._snapshot(cursor, owner)
        if page.is_current and len(cursor.place) > 2:
            end = cursor.place[3] if cursor.place[3:] else None
            return Reading(page, query, start=Position(*cursor.place[:3]), end=end, resumed=True)
        if page.is_current or len(cursor.place) < 2:
            raise malformed()
        if cursor.place[2:]:  # It counted in the page's own HTML, which is no longer kept.
            raise NotFound("the cursor is from an earlier release", "Make the first call again")
        page, start = await self.workers.run(migrated, page, cursor.place[0], cursor.place[1])
        is_kept = await self._keep(PAGE, page.id, owner, page, page)
        return Reading(page, query, start=start, resumed=True, resumable=is_kept)

    async def left_over(self, cursor: Cursor, owner: str) -> LeftOver:
        return msgspec.msgpack.decode(await self.pager.resume(MATCHES, cursor, owner), type=LeftOver)

    async def _snapshot(self, cursor: Cursor, owner: str) -> Page:
        page = msgspec.msgpack.decode(await self.pager.resume(PAGE, cursor, owner), type=Page)
        if page.sign_in and not await self.sign_ins.is_current(page.sign_in):
            raise of_ended_sign_in()
        if owner and is_local(page.url):  # The grant of its folder may have been taken back.
            with suppress(NotFound):
                await self.folders.find(owner, page.url)
        is_old = 0 < page.checked_at < time.time() - WORTH_TELLING
        return noting_privacy(replace(page, is_reused=True) if is_old else page)

    async def present(self, reading: Reading, layout: Layout, max_tokens: int, owner: str) -> Any:
        """What `layout` makes of the reading. Any cursor in it works, and only for `owner`."""
        return (await self.present_with_cursor(reading, layout, max_tokens, owner))[0]

    async def present_with_cursor(
        self, reading: Reading, layout: Layout, max_tokens: int, owner: str
    ) -> tuple[Any, str]:
        opened, reading = reading.page, continued(reading)
        watch = reading.watch
        if question_in(reading) or reading.only_changes:
            reading = await self._with_all_pages(reading)
        else:
            reading = await self._with_pages(reading, max_tokens)
        read, is_narrowed = (
            reading.page,
            reading.query or reading.fragment or reading.question or any(reading.start),
        )
        if watch and reading.only_changes:
            changes, notes = await self.history.changes(watch, read)
            reading = dataclasses.replace(reading, page=changes, warnings=notes + reading.warnings)
        if question := question_in(reading):
            reading = await self.asker.answered(reading, question, max_tokens)
        page = reading.page
        reading = dataclasses.replace(
            reading, page=page.without_original(), cached=page.cached, stopped_by=None
        )
        laid = await self._lay_out(layout, reading, max_tokens)
        if laid.unranked:
            reading = await self._ranked(reading, laid.unranked)
            laid = await self._lay_out(layout, reading, max_tokens)
        is_whole = not laid.cursor
        is_kept = is_whole or reading.snapshot or (reading.resumed and page is opened)
        is_kept = is_kept or await self._keep(PAGE, page.id, owner, page, page)
        if is_kept and laid.left:
            pages = page.summary.pages.wanted[: page.summary.pages.done] if page.summary.pages else ()
            left_over = LeftOver(
                reading.snapshot or page.id, _checksum(reading.query, reading.matches_id), laid.left, pages
            )
            # The command that reads a local file ends before its cursor is used.
            source = None if reading.snapshot else page
            is_kept = await self._keep(MATCHES, reading.matches_id, owner, left_over, source)
        if not is_kept:
            laid = await self._lay_out(layout, dataclasses.replace(reading, resumable=False), max_tokens)
        # It is kept last, so that changes which could not be given are not lost.
        if watch:
            is_seen = not is_narrowed and bool(is_kept if reading.only_changes else is_whole)
            await self.history.keep(watch, read, is_asked=reading.only_changes, is_seen=is_seen)
        return laid.value, laid.cursor

    async def export(self, reading: Reading, form: Literal["json", "csv"]) -> Exported:
        """Gives the whole answer to the reading's `sql` or `jsonpath`, as a value or a file."""
        if reading.page.answered:
            raise InvalidArgument("that cursor continues an answer in text", "Pass url and no cursor")
        reading = await self._with_all_pages(reading)
        exported = await self.asker.exported(reading, question_in(reading), form)
        if reading.watch:
            await self.history.keep(reading.watch, reading.page, is_asked=False, is_seen=False)
        return exported

    async def _with_all_pages(self, reading: Reading) -> Reading:
        """A total over some of a PDF's pages would look right."""
        whole = dataclasses.replace(reading, query="", matches=None)
        whole = await self._with_pages(whole, WHOLE, needs_all=True)
        return dataclasses.replace(whole, query=reading.query)

    async def _with_pages(self, reading: Reading, max_tokens: int, *, needs_all: bool = False) -> Reading:
        summary, must_be_whole = reading.page.summary, reading.must_be_whole
        if must_be_whole and (failure := reading.stopped_by):
            cause = f"a program gets every page that it asks for, or none. {reading.page.warnings[0]}"
            raise KINDS[failure.kind](cause, failure.next_step)
        if must_be_whole and summary.is_partial:
            cause = f"a program gets a whole document or none. {' '.join(summary.warnings)}"
            raise TooLarge(cause, "Outside a program, read_url gives the part that can be read")
        if not reading.matches:
            reading = dataclasses.replace(reading, must_be_whole=must_be_whole or needs_all)
            reading = await self.pdfs.prepare(reading, max_tokens)
        if must_be_whole and (pages := reading.page.summary.pages) and pages.scans:
            cause = f"a program gets a whole document or none, and only OCR could read {named(pages.scans)}"
            raise UnsupportedType(cause, "Pass pages to read the others")
        return reading

    async def _keep(self, kind: str, name: str, owner: str, content: object, page: Page | None) -> bool:
        """The content is as private as the page that it is from."""
        in_memory = page and (not page.may_store or (page.is_private and self.settings.cache_type == "redis"))
        is_signed = bool(page and page.sign_in)
        return await self.pager.keep(kind, name, owner, content, private=bool(in_memory), local=is_signed)

    async def _lay_out(self, layout: Layout, reading: Reading, max_tokens: int) -> Laid:
        if reading.query or reading.matches:  # making passages is as slow as parsing
            return await self.workers.run(lay_out, layout, reading, max_tokens)
        return await self.pager.run(len(reading.page.packed), lay_out, layout, reading, max_tokens)

    async def _ranked(self, reading: Reading, matches: Matches) -> Reading:
        keyword = [matches.scores[n] for n in matches.candidates]
        ranking = await self.ranker.rank_passages(
            reading.query, [*matches.candidates.values()], keyword=keyword, wait=_MODEL_SECONDS
        )
        related = any(keyword) or max(filter(None, ranking.semantic), default=0) >= _SAME_SUBJECT
        related = any(ranking.scores) if ranking.gap else related
        return dataclasses.replace(
            reading,
            matches=matches.ranked(ranking.scores) if related else Matches(matches.size),
            warnings=reading.warnings + (ranking.note,) * (ranking.provisional or ranking.is_barred),
        )


def _checksum(query: str, salt: str) -> int:
    return zlib.crc32(f"{salt}{query}".encode(errors="replace"))


def noting_privacy(page: Page) -> Page:
    """A task's result is stored, and one that holds a `no-store` or private page must stay out of Redis."""
    if (page.is_private or not page.may_store) and (call := current_call.get()):
        call.mark_private()
    return page
