"""Renders script-built pages in the user's own browser."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple, TypeVar

import trio

from trotline import __version__
from trotline.browser.devtools import DevTools, open_devtools
from trotline.browser.find import find_browser
from trotline.browser.page import Tab, open_page
from trotline.browser.process import launch
from trotline.browser.screens import HEIGHT, WIDTH, Choose, View, photograph
from trotline.browser.scroll import scroll
from trotline.browser.settle import Deadlines, settle
from trotline.browser.traffic import Check, Traffic
from trotline.failures import InvalidArgument, NeedsBrowser
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.messages import Response
from trotline.fetch.urls import Url, parse_url, route_in
from trotline.settings.part import Part
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.ref import Ref
from trotline_actors.tasks import open_plain_nursery

Reply = TypeVar("Reply")

_MAX_SELECTOR_LENGTH = 2000


class BrowserSettings(Part, frozen=True):
    browser_path: str
    max_download_bytes: int
    read_timeout: float


class Rendered(NamedTuple):
    response: Response
    finished: bool
    """False if the page was still building itself, or lacked something that it asked for."""


class Visit(NamedTuple):
    response: Response
    finished: bool
    has_more: bool = False
    """Scrolling would show text that the response lacks."""
    failure: str = ""
    """It names a request for the page's own data or scripts that failed."""
    route: str = ""
    """The page's address ended in this fragment, by which its scripts chose what to show."""


class _Opening(NamedTuple):
    url: Url
    trusted: bool
    selector: str
    check: Check | None
    fresh: bool


class _Render(Message[Visit], frozen=True):
    opening: _Opening
    scrolls: bool


class _Photograph(Message[View], frozen=True):
    opening: _Opening
    choose: Choose
    most: int


class _Identify(Message[str], frozen=True):
    pass


class BrowserActor(Actor):
    _devtools: DevTools
    _user_agent: str

    def __init__(self, settings: BrowserSettings, fetcher: Fetcher) -> None:
        self._settings = settings
        self._fetcher = fetcher

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        program = await trio.to_thread.run_sync(find_browser, self._settings.browser_path)
        async with launch(program) as pipe, open_devtools(pipe) as self._devtools:
            version = await self._devtools.call("Browser.getVersion")
            self._user_agent = f"{version['userAgent']} Trotline/{__version__}"
            yield

    @handles(_Identify)
    async def identify(self, message: _Identify) -> str:
        return str((await self._devtools.call("Browser.getVersion"))["product"])

    @handles(_Render)
    async def render(self, job: _Render) -> Visit:
        deadlines = Deadlines.until(trio.current_effective_deadline())
        async with self._opened(job.opening, deadlines) as (page, traffic):
            await page.navigate(job.opening.url)
            settled = await settle(page, traffic, deadlines, job.opening.selector)
            has_more = settled and job.scrolls and not await scroll(page, traffic, deadlines)
            rendered = await page.snapshot(self._settings.max_download_bytes)
        if early := traffic.early_result():
            return Visit(early, True)
        finished = settled and not traffic.incomplete
        return Visit(
            traffic.document_as(*rendered), finished, has_more, traffic.failure, route_in(rendered[0])
        )

    @handles(_Photograph)
    async def take_pictures(self, job: _Photograph) -> View:
        deadlines = Deadlines.until(trio.current_effective_deadline())
        async with self._opened(job.opening, deadlines, with_pictures=True) as (page, traffic):
            await page.resize(WIDTH, HEIGHT)
            await page.navigate(job.opening.url)
            settled = await settle(page, traffic, deadlines, job.opening.selector)
            view = await photograph(page, traffic, job.choose, job.most, deadlines.last_moment)
        if traffic.early_result():
            return View()
        finished = view.finished and settled and not (traffic.incomplete or traffic.failure)
        return view._replace(url=traffic.document_as(view.url, b"").url, finished=finished)

    @asynccontextmanager
    async def _opened(
        self, job: _Opening, deadlines: Deadlines, *, with_pictures: bool = False
    ) -> AsyncIterator[tuple[Tab, Traffic]]:
        """The body is cancelled if the main document leaves nothing to render."""
        trusted_host = job.url.origin.host if job.trusted else None
        async with open_page(self._devtools, self._user_agent) as page:
            if job.selector:
                await page.check_selector(job.selector)
            traffic = Traffic(
                page,
                self._fetcher,
                self._settings.max_download_bytes,
                trusted_host,
                deadlines.last_moment,
                job.check,
                job.fresh,
                with_pictures,
            )
            async with open_plain_nursery() as nursery:
                nursery.start_soon(traffic.serve, nursery.cancel_scope)
                yield page, traffic
                nursery.cancel_scope.cancel()


class Browser:
    def __init__(self, renderer: Ref, settings: BrowserSettings) -> None:
        self._renderer = renderer
        self._settings = settings

    async def require(self) -> None:
        """Raises `NeedsBrowser` if there is none. That must not count as a crash of the actor."""
        await trio.to_thread.run_sync(find_browser, self._settings.browser_path)

    async def available(self) -> bool:
        try:
            await self.require()
        except NeedsBrowser:
            return False
        return True

    async def version(self) -> str:
        """Starts the browser, which shows that it works."""
        await self.require()
        return await self._renderer.ask(_Identify())

    async def render(self, url: str, *, trusted: bool = False, wait_for_selector: str = "") -> Rendered:
        """The page as it stands when it is quiet, or shortly before the caller's deadline.

        Any status is a response. A document that is not HTML comes back as it was fetched.
        """
        visit = await self.visit(url, trusted=trusted, wait_for_selector=wait_for_selector, scrolls=False)
        return Rendered(visit.response, visit.finished)

    async def visit(
        self,
        url: str,
        *,
        trusted: bool,
        wait_for_selector: str,
        scrolls: bool = True,
        check: Check | None = None,
        fresh: bool = False,
    ) -> Visit:
        """The same, after scrolling through the page as its reader would. `fresh` passes others' caches."""
        opening = _Opening(parse_url(url), trusted, _checked(wait_for_selector), check, fresh)
        return await self._ask(_Render(opening, scrolls))

    async def photograph(
        self,
        url: str,
        choose: Choose,
        most: int,
        *,
        trusted: bool,
        wait_for_selector: str,
        check: Check,
        fresh: bool,
    ) -> View:
        """Gives pictures of the page, with its images and fonts. What is not HTML gets none."""
        opening = _Opening(parse_url(url), trusted, _checked(wait_for_selector), check, fresh)
        return await self._ask(_Photograph(opening, choose, most))

    async def _ask(self, job: Message[Reply]) -> Reply:
        await self.require()
        has_deadline = math.isfinite(trio.current_effective_deadline())
        return await self._renderer.ask(job, timeout=600 if has_deadline else self._settings.read_timeout)


def _checked(selector: str) -> str:
    if len(selector) > _MAX_SELECTOR_LENGTH:
        raise InvalidArgument(
            f"wait_for_selector is longer than {_MAX_SELECTOR_LENGTH} characters", "Give a shorter one"
        )
    return selector.strip()
