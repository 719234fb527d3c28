"""Turns a source into a page: by plain HTTP, in the browser when it needs scripts, or by a Jina Reader."""

import dataclasses
import re
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from typing import Self

import trio
from msgspec.structs import replace

from trotline.browser.browser import Browser
from trotline.browser.render import Check
from trotline.failures import (
    Blocked,
    Busy,
    Failure,
    HttpError,
    LoginWall,
    NeedsBrowser,
    NoText,
    NotFound,
    Timeout,
    Unavailable,
)
from trotline.fetch import freshness
from trotline.fetch.fetcher import Fetcher, redirect_target
from trotline.fetch.login_walls import offers_sign_out, was_refused_data
from trotline.fetch.messages import Response
from trotline.fetch.signing import concealed
from trotline.fetch.statuses import status_failure
from trotline.fetch.urls import parse_url, route_in
from trotline.reader import jina
from trotline.reader.api_pages import may_show_api
from trotline.reader.frames import read_frames
from trotline.reader.jina import JinaSettings
from trotline.reader.page import Page
from trotline.reader.parser import Parser
from trotline.reader.parsing import is_challenge, refresh_target, with_inlined_frames
from trotline.reader.signed import check_signed_in, opening_of
from trotline.reader.source import Source
from trotline.reader.specifications import Specifications
from trotline.workers.pool import Workers
from trotline_actors.progress import report_progress

_Headers = tuple[tuple[str, str], ...]

ACCEPT = ("Accept", "text/html,application/xhtml+xml,text/markdown;q=0.9,*/*;q=0.8")
_MAX_REFRESHES = 3
_FRAME_LEVELS = 2
_SCRIPT = re.compile(rb"(?i)<script")
HAS_MORE = "The page loads more as it is scrolled, so this is only its first part."
_UNFINISHED = "The page had not finished loading, so some of its text may be missing."
_REQUEST_FAILED = "One of the page's own requests failed ({}), so its text may be incomplete or wrong."
_MAY_LACK_TEXT = "The page's scripts did not run, so some of its text may be missing."


class StaysEmpty(NotFound):
    """The page has no text even in the browser, though it may have something to see."""


@dataclasses.dataclass(frozen=True)
class Download:
    response: Response
    """Its headers say how long the page may be reused."""
    page: Page | None
    """None if the server says that the page has not changed."""
    can_revalidate: bool = False
    others: tuple[Response, ...] = ()
    """The frames and refreshes that the page also depends on. Their headers limit its reuse too."""
    is_partial: bool = False
    """A part of the page could not be had, and may be another time."""

    @property
    def checked_at(self) -> float:
        return min(map(freshness.checked_at, (self.response, *self.others)))

    def fresh_for(self, at_most: float) -> float:
        return min(freshness.fresh_for(each, at_most) for each in (self.response, *self.others))

    @property
    def may_store(self) -> bool:
        return all(map(freshness.may_store, (self.response, *self.others)))

    @property
    def is_private(self) -> bool:
        return any(map(freshness.is_private, (self.response, *self.others)))

    @property
    def validators(self) -> dict[str, str]:
        return freshness.validators(self.response) if self.can_revalidate else {}


class Downloader:
    def __init__(
        self, settings: JinaSettings, fetcher: Fetcher, workers: Workers, browser: Browser, parser: Parser
    ) -> None:
        self._parser = parser
        self._settings = settings
        self._fetcher = fetcher
        self._workers = workers
        self._browser = browser
        self._reader_slots = trio.CapacityLimiter(settings.reader_concurrency)

    def remembering(self, lifetime: float, *, however_small: bool) -> Self:
        """Gives a downloader that does not parse the same bytes twice."""
        other = copy(self)
        other._parser = self._parser.remembering(lifetime, however_small=however_small)
        return other

    async def download(
        self,
        source: Source,
        conditions: Mapping[str, str],
        fetched: Response | None = None,
        *,
        fresh: bool = False,
    ) -> Download:
        """`fetched` is the page's response, if the caller has it already. `fresh` passes others' caches."""
        if self._settings.reader_base_url and not (fetched or source.sign_in):
            return await self._by_jina(source)
        headers = (ACCEPT, freshness.NO_CACHE) if fresh else (ACCEPT,)
        download = await self._with_frames(source, headers, conditions, _FRAME_LEVELS, fetched)
        page = download.page and replace(
            download.page, may_store=download.may_store, is_private=download.is_private
        )
        return dataclasses.replace(download, page=page)

    async def _with_frames(
        self,
        source: Source,
        headers: _Headers,
        conditions: Mapping[str, str],
        levels: int,
        fetched: Response | None = None,
    ) -> Download:
        download = await self._page(source, headers, conditions, fetched)
        page = download.page
        if not page or not levels or not page.summary.frames:
            return download
        outcomes = await read_frames(
            source, page.summary.frames, lambda frame: self._with_frames(frame, headers, {}, levels - 1)
        )
        frames, others, warnings = {}, [*download.others], [*page.warnings]
        is_partial = download.is_partial
        for address, outcome in outcomes.items():
            if isinstance(outcome, Failure):
                warnings.append(f"A frame could not be read ({outcome.kind}), so only its address is given.")
                if isinstance(outcome, Timeout | Unavailable | Busy | HttpError):
                    others.append(_stale(download.response))
                    is_partial = True
            elif outcome.page and not (outcome.page.summary.pages or outcome.page.summary.picture):
                frames[address] = outcome.page
                others += [outcome.response, *outcome.others]
                warnings += outcome.page.warnings
                is_partial |= outcome.is_partial
        if frames:
            page = await self._workers.run(with_inlined_frames, page, frames)
        page = replace(page, warnings=tuple(dict.fromkeys(warnings)))
        # The page's own validators say nothing of its frames.
        return Download(download.response, page, others=tuple(others), is_partial=is_partial)

    async def _page(
        self, source: Source, headers: _Headers, conditions: Mapping[str, str], fetched: Response | None
    ) -> Download:
        may_render = source.engine == "auto"
        if source.engine == "browser" or (
            may_render and source.wait_for_selector and await self._browser.available()
        ):
            return await self._by_browser(source, headers)
        *stubs, response = [fetched] if fetched else await self._fetch(source, headers, conditions)
        check_signed_in(source, redirect_target(response) or response.url, response)
        if response.status == 403 and may_render and await self._browser.available():
            return await self._after_refusal(source, headers, response)
        if response.status == 304 and conditions:
            return Download(response, None)
        if not source.wants_the_page and may_show_api(response):
            return await self._by_specification(source, headers, response, stubs)
        return await self._extracted(source, headers, response, stubs)

    async def _by_specification(
        self, source: Source, headers: _Headers, response: Response, stubs: list[Response]
    ) -> Download:
        specifications = Specifications(self._fetcher, self._workers, self._parser)
        shown = await specifications.displayed_by(source, response, fresh=freshness.NO_CACHE in headers)
        if shown.page:  # The page's own validators say nothing of another file.
            others = (*stubs, *shown.others)
            return Download(response, shown.page, can_revalidate=not others, others=others)
        try:
            download = await self._extracted(source, headers, response, stubs)
        except Failure as failure:
            if not shown.warning:
                raise
            raise type(failure)(f"{failure.cause.rstrip('.')}. {shown.warning}", failure.next_step) from None
        assert download.page
        page = replace(download.page, warnings=(*filter(None, [shown.warning]), *download.page.warnings))
        if shown.has_failed:
            return Download(_stale(download.response), page, others=download.others, is_partial=True)
        return dataclasses.replace(download, page=page)

    async def _extracted(
        self, source: Source, headers: _Headers, response: Response, stubs: list[Response]
    ) -> Download:
        may_render = source.engine == "auto"
        try:
            page = await self._parse(source, response)
        except (NeedsBrowser, NotFound) as failure:
            scripts_may_add_target = source.options.target_selector and b"<script" in response.body
            if may_render and response.status == 200 and isinstance(failure, NeedsBrowser):
                return await self._by_browser(source, headers)
            if (
                may_render
                and response.status == 200
                and scripts_may_add_target
                and await self._browser.available()
            ):
                return await self._by_browser(source, headers)
            raise
        # What the server sent is the same for every route, however much text it has.
        is_routed = route_in(source.url) and _SCRIPT.search(response.body)
        if not (page.summary.is_shell or ((source.wait_for_selector or is_routed) and page.is_html)):
            return Download(response, page, can_revalidate=not stubs, others=tuple(stubs))
        warning = _MAY_LACK_TEXT
        if may_render:
            try:
                return await self._by_browser(source, headers)
            except Failure as failure:
                if is_routed and isinstance(failure, NotFound):  # The shell is another page.
                    raise
                if source.sign_in and isinstance(failure, LoginWall):
                    raise
                warning = f"{_MAY_LACK_TEXT} {failure}"
        if source.wait_for_selector:
            warning = f"wait_for_selector was ignored. {warning}"
        return dataclasses.replace(_provisional(response, page, warning), is_partial=True)

    async def _fetch(
        self, source: Source, headers: _Headers, conditions: Mapping[str, str]
    ) -> list[Response]:
        """The page's response, after those that refreshed to it."""
        report_progress("Downloading")
        response = await self._fetcher.fetch(source.request((*headers, *conditions.items())))
        stubs = []
        for _ in range(_MAX_REFRESHES):
            if response.status != 200 or not (target := refresh_target(response)):
                break
            stubs.append(response)
            response = await self._fetcher.fetch(source.leading_to(target).request(headers))
        return [*stubs, response]

    async def _after_refusal(self, source: Source, headers: _Headers, refusal: Response) -> Download:
        """Some sites refuse whatever is not a browser. No challenge gets to run its scripts."""

        async def check(response: Response) -> None:
            if await self._workers.run(is_challenge, response):
                raise status_failure(refusal)
            if response.status >= 400:
                raise status_failure(response)

        if not await self._workers.run(is_challenge, refusal):
            with suppress(Unavailable):  # the site's answer is the better explanation
                return await self._by_browser(source, headers, check)
        raise status_failure(refusal)

    async def _by_browser(self, source: Source, headers: _Headers, check: Check | None = None) -> Download:
        report_progress("Rendering in the browser")
        fresh = freshness.NO_CACHE in headers
        opening = await opening_of(source, self._fetcher.sign_ins, check, fresh=fresh)
        response, finished, has_more, failure, route = await self._browser.visit(opening)
        if is_refused := bool(source.sign_in and was_refused_data(response, source.sign_in)):
            failure = "HTTP 401, so the sign-in may have expired"
        if opening.signed:
            response = await concealed(response, opening.signed.sign_in)
            route = opening.signed.sign_in.masked(route, response.url)
        check_signed_in(source, response.url + route, response)
        try:
            page = await self._parse(source, response)
        except (NeedsBrowser, NoText) as empty:
            if is_refused:
                raise LoginWall("the page's request for its data got HTTP 401") from None
            if isinstance(empty, NoText):
                raise
            if failure:
                cause = f"the page has no text, and one of its requests failed ({failure})"
                raise HttpError(cause, "Try again later, or try another source") from None
            raise StaysEmpty(
                "the page has no text even after its scripts ran", 'Try wait_for_selector or view="image"'
            ) from None
        page = replace(page, url=page.url + route)
        warnings = [_REQUEST_FAILED.format(failure)] if failure else []
        if has_more or not finished:
            warnings.append(HAS_MORE if has_more else _UNFINISHED)
        download = _provisional(response, page, *warnings) if warnings else Download(response, page)
        return dataclasses.replace(download, is_partial=bool(failure) or _UNFINISHED in warnings)

    async def _by_jina(self, source: Source) -> Download:
        origin = parse_url(source.url).origin
        if not source.trusted:
            self._fetcher.guard.check_host(origin.host, origin.port)
        async with self._reader_slots:
            report_progress("Asking the Jina Reader")
            seconds = trio.current_effective_deadline() - trio.current_time()
            response = await self._fetcher.fetch(jina.request(self._settings, source, seconds))
        page = await self._workers.run(jina.parse, response, source.url, self._settings.reader_api_key)
        return Download(response, page)

    async def _parse(self, source: Source, response: Response) -> Page:
        if 200 <= response.status < 300:
            report_progress("Extracting")
            try:
                return await self._parser.page(response, source.options)
            except LoginWall:
                if source.sign_in and offers_sign_out(response.body):
                    raise Blocked("the page is only a form for a password", "Try another page") from None
                raise
        if response.status in (400, 405, 406, 503) and response.body:  # challenges hide behind these too
            try:
                await self._parser.page(response, source.options)
            except Failure as failure:
                if isinstance(failure, Blocked):
                    raise
        raise status_failure(response)


def _provisional(response: Response, page: Page, *warnings: str) -> Download:
    """Not to be reused, so that the next read tries the browser again."""
    return Download(_stale(response), replace(page, warnings=warnings))


def _stale(response: Response) -> Response:
    control = f"no-cache, {response.headers.get('cache-control', '')}"
    return replace(response, headers=response.headers | {"cache-control": control})
