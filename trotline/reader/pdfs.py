"""Reads as much of a PDF as a call needs: the pages asked for, enough for the budget, or those that match."""

import dataclasses
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import trio
from msgspec.structs import replace

from trotline.cache.cache import Cache, Namespace
from trotline.document.leaves import Position
from trotline.extract.document import Pages
from trotline.extract.pdf.parts import PART_PAGES, Part, has_ocr, named
from trotline.failures import Timeout
from trotline.reader import pdf_jobs
from trotline.reader.page import Page
from trotline.reader.page_ranges import from_page, needs_labels, page_of_fragment, pages_in
from trotline.reader.reading import Reading
from trotline.workers.pool import Workers
from trotline_actors.progress import report_progress

Value = TypeVar("Value")

_PARTS = Namespace("pdf part", Part, version=3)
_TEXTS = Namespace("pdf texts", list[str], version=2)
_LIFETIME = 7 * 86400
_TEXT_PAGES = 200
_MOST_READ_FOR_A_QUERY = 2 * PART_PAGES
_BEST_PAGES = 12
"""Research reads so many. A query reads each page that has all of its words, and so many that have some."""
_SHARE_TO_BEGIN = 0.6
"""Of the time left. After it no more pages are begun, so that those in hand can be given."""


@dataclasses.dataclass(frozen=True)
class Pdfs:
    workers: Workers
    recognisers: Workers
    """For OCR, which needs more time and memory than parsing may have."""
    cache: Cache
    may_cache: bool

    async def prepare(self, reading: Reading, max_tokens: int, *, only_best: bool = False) -> Reading:
        """The reading, with a page that holds the text that it needs, as far as its deadline allows."""
        if reading.page.summary.pages is None:
            unused = ("This is no PDF, so pages was ignored.",) if reading.pages else ()
            return dataclasses.replace(reading, warnings=reading.warnings + unused)
        now = trio.current_time()
        last_start = math.inf if reading.must_be_whole else now + (reading.deadline - now) * _SHARE_TO_BEGIN
        reading = await self.choose_pages(reading)
        needs_all = bool(reading.query) or reading.must_be_whole
        if reading.query and len(_pages(reading.page).unread) > _MOST_READ_FOR_A_QUERY:
            reading, needs_all = await self._narrowed(reading, last_start, only_best)
        page = await self._read_on(reading, None if needs_all else max_tokens, last_start)
        unread = _pages(page).unread if needs_all else ()
        if unread and reading.must_be_whole:
            raise Timeout(
                f"there was no time to read {named(unread)}", "Ask again, or pass pages or a longer timeout"
            )
        notes = (_not_searched(unread),) if unread else ()
        return dataclasses.replace(reading, page=page, warnings=reading.warnings + notes)

    async def _read_on(self, reading: Reading, max_tokens: int | None, last_start: float) -> Page:
        page, has_text = reading.page, False
        with trio.move_on_at(reading.deadline):
            while _pages(page).unread:
                has_text = has_text or await self._fills(page, reading, 1)
                is_late = trio.current_time() > last_start
                if has_text and (is_late or (max_tokens and await self._fills(page, reading, max_tokens))):
                    break
                page = await self._extended(page)
        if _pages(page).unread and not (has_text or await self._fills(page, reading, 1)):
            raise Timeout("no page of the PDF could be read in time", "Try a longer timeout")
        return page

    async def choose_pages(self, reading: Reading) -> Reading:
        page, pages = reading.page, _pages(reading.page)
        numbers: Sequence[int] = await self.numbers_in(page, reading.pages) if reading.pages else pages.wanted
        fragment = reading.fragment
        if (first := page_of_fragment(fragment)) is not None and first in numbers:
            numbers, fragment = from_page(first, numbers, alone=reading.stops_with_section), ""
        elif first is None and fragment and pages.unread:
            fragment = ""  # Its sections are known only by their pages.
            note = "A section of a long or scanned PDF is reached by #page=N, so it is given from the top."
            reading = dataclasses.replace(reading, warnings=(*reading.warnings, note))
        if tuple(numbers) != pages.wanted or (pages.scans and has_ocr() and not reading.resumed):
            page = await self._only(page, numbers)
        return dataclasses.replace(reading, page=page, fragment=fragment, pages="")

    async def numbers_in(self, page: Page, text: str) -> list[int]:
        count, labels = _pages(page).count, list[str]()
        if needs_labels(text, count):
            labels = await self.workers.run(pdf_jobs.page_labels, page.original, count)
        return pages_in(text, count, labels)

    async def _narrowed(self, reading: Reading, last_start: float, only_best: bool) -> tuple[Reading, bool]:
        """The reading has only the pages that match its query, and says whether any do."""
        page = reading.page
        wanted, texts = _pages(page).wanted, dict[int, str]()
        while len(texts) < len(wanted) and (not texts or trio.current_time() < last_start):
            numbers = wanted[len(texts) : len(texts) + _TEXT_PAGES]
            report_progress("Searching the PDF", len(texts), len(wanted))
            found = await self._cached(_TEXTS, page, numbers, self._texts)
            texts.update(zip(numbers, found, strict=True))
        notes: tuple[str, ...] = (_not_searched(wanted[len(texts) :]),) if len(texts) < len(wanted) else ()
        if scans := [number for number, text in texts.items() if not text.strip()]:
            notes += (f"There was no text to search on {named(scans)}. For a scan, pass pages.",)
        exact, near = await self.workers.run(pdf_jobs.matching_pages, texts, reading.query)
        best = [*exact, *near[:_BEST_PAGES]][: _BEST_PAGES if only_best else None]
        if others := sorted(near[_BEST_PAGES:]):
            notes += (
                f"Pages with only some of the words were left out. To search them, pass {named(others)}.",
            )
        reading = dataclasses.replace(reading, warnings=reading.warnings + notes)
        if not best:
            return reading, False
        # Places in these few pages are not those in the whole.
        return dataclasses.replace(reading, page=await self._only(page, sorted(best)), start=Position()), True

    async def _texts(self, page: Page, numbers: Sequence[int]) -> list[str]:
        return await self.workers.run(pdf_jobs.plain_texts, page.original, numbers)

    async def _fills(self, page: Page, reading: Reading, max_tokens: int) -> bool:
        if not _pages(page).done:
            return False
        return await self.workers.run(pdf_jobs.fills, page.without_original(), reading.start, max_tokens)

    async def _only(self, page: Page, numbers: Sequence[int]) -> Page:
        chosen = await self.workers.run(pdf_jobs.only_pages, page.without_original(), numbers)
        return replace(chosen, original=page.original)

    async def _extended(self, page: Page) -> Page:
        part = await self._cached(_PARTS, page, _pages(page).unread[:PART_PAGES], self._read)
        longer = await self.workers.run(pdf_jobs.with_part, page.without_original(), part)
        return replace(longer, original=page.original)

    async def _read(self, page: Page, numbers: Sequence[int]) -> Part:
        """A page that needs OCR begins a part, and the next such page ends it."""
        pages = _pages(page)
        if (part := await self.workers.run(pdf_jobs.read_part, page.original, numbers, {})).numbers:
            report_progress(f"Reading {named(part.numbers)}", pages.done, len(pages.wanted))
            return part
        report_progress(f"Recognising the text of page {numbers[0]}", pages.done, len(pages.wanted))
        scan = await self.workers.run(pdf_jobs.render, page.original, numbers[0])
        recognised = {numbers[0]: await self.recognisers.run(pdf_jobs.recognise, scan)}
        return await self.workers.run(pdf_jobs.read_part, page.original, numbers, recognised)

    async def _cached(
        self,
        namespace: Namespace[Value],
        page: Page,
        numbers: Sequence[int],
        make: Callable[[Page, Sequence[int]], Awaitable[Value]],
    ) -> Value:
        identity = (_pages(page).digest, numbers, has_ocr())
        if self.may_cache and (cached := await self.cache.get(namespace, identity)):
            return cached.value
        value = await make(page, numbers)
        if self.may_cache:
            await self.cache.put(
                namespace,
                identity,
                value,
                fresh_for=_LIFETIME,
                private=not page.may_store,
                local=page.is_private,
            )
        return value


def _pages(page: Page) -> Pages:
    assert page.summary.pages
    return page.summary.pages


def _not_searched(numbers: Sequence[int]) -> str:
    return f"There was no time to search {named(numbers)}. Ask again, or pass pages."
