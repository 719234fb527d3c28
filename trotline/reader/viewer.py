"""Shows a PDF's pages, or a web page's screens, as pictures."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from trotline.browser.browser import Browser
from trotline.extract.document import Picture
from trotline.failures import Blocked, UnsupportedType
from trotline.fetch.messages import Response
from trotline.fetch.sign_ins import SignIns
from trotline.fetch.statuses import status_failure
from trotline.reader import picture_jobs
from trotline.reader.layout import Notices, header_of
from trotline.reader.page_ranges import as_ranges, from_page, page_of_fragment, pages_in
from trotline.reader.parsing import is_challenge
from trotline.reader.pdfs import Pdfs
from trotline.reader.reading import Reading
from trotline.reader.signed import check_signed_in, opening_of
from trotline.reader.source import Source
from trotline.workers.pool import Workers
from trotline_actors.progress import report_progress
from trotline_protocol.call import current_call

_TOKENS_A_PICTURE = 2000
"""Models charge about this much for one."""
_MOST_PICTURES = 10
_NOT_SHOWN = "Some of the page had not loaded, so the pictures may lack it."
_WIDE = "The page is wider than the window, so its right side is not shown."
_VIDEOS = "Videos are not shown."


class Shown(NamedTuple):
    text: str
    """It has the header, and a line for each picture. Some clients keep only a result's first text."""
    pictures: Sequence[Picture]


@dataclasses.dataclass(frozen=True)
class Viewer:
    workers: Workers
    browser: Browser
    pdfs: Pdfs
    sign_ins: SignIns

    async def pdf(self, reading: Reading, max_tokens: int) -> Shown:
        page, pages = reading.page, reading.page.summary.pages
        assert pages
        numbers: Sequence[int] = await self.pdfs.numbers_in(page, reading.pages)
        if (first := page_of_fragment(reading.fragment)) and first in numbers:
            numbers = from_page(first, numbers, alone=reading.stops_with_section)
        elif reading.fragment:
            unknown = f"#{reading.fragment[:60]} names none of these pages, so it was ignored."
            reading = dataclasses.replace(reading, warnings=(*reading.warnings, unknown))
        report_progress("Drawing the pages")
        drawn = await self.workers.run(picture_jobs.of_pdf, page.original, numbers[: _most(max_tokens)])
        warnings = (*reading.warnings, *_rest(numbers[len(drawn) :]))
        notices = Notices("", "", "", page.cached, warnings)
        lines = "\n".join(f"[{name}] is image {n}." for n, (name, _) in enumerate(drawn, 1))
        header = header_of(page.url, page.summary.metadata.title, "", notices, max_tokens)
        return Shown(f"{header}The PDF has {_pages(pages.count)}.\n{lines}", [each for _, each in drawn])

    async def web_page(
        self, source: Source, pages: str, warnings: Sequence[str], max_tokens: int, *, fresh: bool
    ) -> Shown:
        """Each screen of it counts as a page."""

        async def check(response: Response) -> None:
            if response.status >= 400:
                raise status_failure(response)
            if await self.workers.run(is_challenge, response):
                raise Blocked("the site asks for proof of a person", "Try another source")

        report_progress("Rendering in the browser")
        opening = await opening_of(source, self.sign_ins, check, fresh=fresh)
        view = await self.browser.photograph(
            opening, lambda count, first: pages_in(pages or f"{first}-", count), _most(max_tokens)
        )
        if not view.screens:
            raise UnsupportedType("the content is no web page, PDF or image", "Read it without view")
        if opening.signed:
            check_signed_in(source, view.url, Response(view.url, 200, {}, b""))
            masked = opening.signed.sign_in.masked
            view = view._replace(url=masked(view.url), title=masked(view.title, view.url))
            if call := current_call.get():
                call.mark_private()
        drawn = await self.workers.run(picture_jobs.of_screens, view.screens)
        warnings = [*warnings, *_rest(view.wanted[len(drawn) :])]
        warnings += (
            [_NOT_SHOWN] * (not view.finished) + [_VIDEOS] * view.lacks_videos + [_WIDE] * view.is_wide
        )
        lines = "\n".join(
            f"[Page {number}] is image {n}." for n, number in enumerate(view.wanted[: len(drawn)], 1)
        )
        header = header_of(view.url, view.title, "", Notices("", "", "", "", warnings), max_tokens)
        return Shown(f"{header}In a window, it fills {_pages(view.total)}.\n{lines}", drawn)


def _most(max_tokens: int) -> int:
    return min(max(max_tokens // _TOKENS_A_PICTURE, 1), _MOST_PICTURES)


def _pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"


def _rest(numbers: Sequence[int]) -> list[str]:
    return [f'For more pictures, pass pages="{as_ranges(numbers)}".'] if numbers else []
