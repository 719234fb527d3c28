"""The user's own browser: the actor that keeps it running, and the one that renders pages in it."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple, TypeVar

import trio

from trotline.browser.chromium import Chromium, open_chromium
from trotline.browser.cookies import check_shown
from trotline.browser.find import find_browser, has_browser
from trotline.browser.page import Page
from trotline.browser.render import Opening, Render
from trotline.browser.screens import HEIGHT, WIDTH, Choose, View, photograph
from trotline.browser.scroll import scroll
from trotline.browser.settle import Deadlines, settle
from trotline.failures import InvalidArgument
from trotline.fetch.host import SharedState
from trotline.fetch.messages import Response
from trotline.fetch.urls import parse_url, route_in
from trotline.settings.part import Part
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.ref import Ref
from trotline_actors.tasks import open_plain_nursery

Reply = TypeVar("Reply")

_MAX_SELECTOR_LENGTH = 2000


class BrowserSettings(Part, frozen=True):
    browser_path: str
    browser_memory_bytes: int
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


class _Borrow(Message[None], frozen=True):
    """It is never answered, so the browser runs for as long as somebody waits, and they hear of its end."""

    borrower: trio.MemorySendChannel[Chromium]


class _Render(Message[Visit], frozen=True):
    opening: Opening
    scrolls: bool


class _Photograph(Message[View], frozen=True):
    opening: Opening
    choose: Choose
    most: int


class BrowserActor(Actor):
    def __init__(self, settings: BrowserSettings, network: SharedState) -> None:
        self._settings, self._network = settings, network

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        program = await trio.to_thread.run_sync(find_browser, self._settings.browser_path)
        proxies, page_bytes = await self._network.proxies(), self._settings.browser_memory_bytes
        async with open_chromium(program, proxies, page_bytes) as self._chromium:
            yield

    @handles(_Borrow)
    async def lend(self, message: _Borrow) -> None:
        message.borrower.send_nowait(self._chromium)
        await self._chromium.is_stuck.wait()
        raise TimeoutError("the browser does not answer")  # This is a crash, which replaces it.


@asynccontextmanager
async def borrowed(browser: Ref) -> AsyncIterator[Chromium]:
    """Raises `Unavailable` through the body if the browser stops."""
    borrower, loans = trio.open_memory_channel[Chromium](1)
    async with open_plain_nursery() as nursery:
        nursery.start_soon(browser.ask, _Borrow(borrower))
        yield await loans.receive()
        nursery.cancel_scope.cancel()


class Renderer(Actor):
    def __init__(self, browser: Ref, network: SharedState) -> None:
        self._browser, self._network = browser, network

    @handles(_Render)
    async def render(self, job: _Render) -> Visit:
        async with self._opened(job.opening) as (page, render, deadlines):
            await render.navigate()
            settled = await settle(page, render, deadlines, job.opening.selector)
            has_more = settled and job.scrolls and not await scroll(page, render, deadlines)
            address, html = await page.snapshot(self._network.settings.max_download_bytes)
        if early := render.early_result():
            return Visit(early, True)
        finished = settled and not render.incomplete
        return Visit(render.document_as(address, html), finished, has_more, render.failure, route_in(address))

    @handles(_Photograph)
    async def take_pictures(self, job: _Photograph) -> View:
        async with self._opened(job.opening._replace(with_pictures=True)) as (page, render, deadlines):
            await render.tab.resize(WIDTH, HEIGHT)
            await render.navigate()
            settled = await settle(page, render, deadlines, job.opening.selector)
            view = await photograph(page, render, job.choose, job.most, deadlines.last_moment)
            if job.opening.signed:
                await check_shown(render.tab.top, job.opening.signed.sign_in)
        if render.early_result():
            return View()
        finished = view.finished and settled and not (render.incomplete or render.failure)
        return view._replace(url=render.document_as(view.url, b"").url, finished=finished)

    @asynccontextmanager
    async def _opened(self, opening: Opening) -> AsyncIterator[tuple[Page, Render, Deadlines]]:
        async with borrowed(self._browser) as chromium:
            deadlines, render = (
                Deadlines.until(trio.current_effective_deadline()),
                Render(opening, self._network),
            )
            async with render.in_tab(chromium, deadlines.last_moment) as tab:
                page = Page(tab.top)
                if opening.selector:
                    await page.check_selector(opening.selector)
                yield page, render, deadlines


class Browser:
    def __init__(self, browser: Ref, renderer: Ref, settings: BrowserSettings) -> None:
        self.actor, self._renderer, self._settings = browser, renderer, settings

    async def require(self) -> None:
        """Raises `NeedsBrowser` if there is none. That must not count as a crash of the actor."""
        await trio.to_thread.run_sync(find_browser, self._settings.browser_path)

    async def available(self) -> bool:
        return await trio.to_thread.run_sync(has_browser, self._settings.browser_path)

    async def version(self) -> str:
        """Starts the browser, which shows that it works."""
        await self.require()
        async with borrowed(self.actor) as chromium:
            return chromium.product

    async def render(self, url: str, *, trusted: bool = False, wait_for_selector: str = "") -> Rendered:
        """The page as it stands when it is quiet, or shortly before the caller's deadline.

        Any status is a response. A document that is not HTML comes back as it was fetched.
        """
        visit = await self.visit(Opening(parse_url(url), trusted, wait_for_selector), scrolls=False)
        return Rendered(visit.response, visit.finished)

    async def visit(self, opening: Opening, *, scrolls: bool = True) -> Visit:
        """The same, after scrolling through the page as its reader would."""
        return await self._ask(_Render(_checked(opening), scrolls))

    async def photograph(self, opening: Opening, choose: Choose, most: int) -> View:
        """Gives pictures of the page, with its images, fonts and frames. What is not HTML gets none."""
        return await self._ask(_Photograph(_checked(opening), choose, most))

    async def _ask(self, job: Message[Reply]) -> Reply:
        await self.require()
        has_deadline = math.isfinite(trio.current_effective_deadline())
        return await self._renderer.ask(job, timeout=600 if has_deadline else self._settings.read_timeout)


def _checked(opening: Opening) -> Opening:
    if len(opening.selector) > _MAX_SELECTOR_LENGTH:
        raise InvalidArgument(
            f"wait_for_selector is longer than {_MAX_SELECTOR_LENGTH} characters", "Give a shorter one"
        )
    return opening._replace(selector=opening.selector.strip())
