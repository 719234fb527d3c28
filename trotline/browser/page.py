"""One page, in a browser context that shares no cookies or storage with any other."""

from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
import trio

from trotline.browser import scripts
from trotline.browser.devtools import DevTools, Fields, Rejected
from trotline.failures import HttpError, InvalidArgument, TooLarge, Unavailable
from trotline.fetch.urls import Url
from trotline_actors.tasks import open_plain_nursery

_MAX_PAUSED = 1000


class PageState(msgspec.Struct, frozen=True):
    """Enough of a page's state to tell whether it is still changing."""

    loaded: bool
    characters: int
    found: bool


class Scroll(msgspec.Struct, frozen=True):
    moved: bool
    address: str
    """The page's, before it moved. A feed may change it as its items pass."""


class Position(msgspec.Struct, frozen=True):
    address: str
    title: str
    top: float
    end: float
    """The page cannot be scrolled further down than this."""
    height: float
    width: float


class Tab:
    def __init__(self, devtools: DevTools, session: str, frame: str) -> None:
        self.frame = frame
        self.lost = trio.Event()
        self.scripts_stopped = False
        self.domain = ""
        """The browser takes its registered domain from the Public Suffix List. An IP address has none."""
        self._devtools = devtools
        self._session = session
        self._pause, self.paused_requests = trio.open_memory_channel[Fields](_MAX_PAUSED)

    async def call(self, method: str, /, **fields: object) -> Fields:
        return await self._devtools.call(method, self._session, **fields)

    def tell(self, method: str, /, **fields: object) -> None:
        self._devtools.tell(method, self._session, **fields)

    def hear(self, event: str, fields: Fields) -> None:
        if event == "Fetch.requestPaused":
            with suppress(trio.WouldBlock):  # the request stays paused until the page closes
                self._pause.send_nowait(fields)
        elif event == "Page.frameNavigated" and fields["frame"]["id"] == self.frame:
            self.domain = fields["frame"].get("domainAndRegistry", "")
        elif event == "Page.javascriptDialogOpening":
            self.tell("Page.handleJavaScriptDialog", accept=fields["type"] == "beforeunload")
        elif event in ("Inspector.targetCrashed", "Target.detachedFromTarget"):
            self.lost.set()

    async def check_selector(self, selector: str) -> None:
        if not await self._run(scripts.IS_SELECTOR, selector):
            raise InvalidArgument(
                f"wait_for_selector {selector[:200]!r} is not a CSS selector",
                "Give one such as 'main .price'",
            )

    async def navigate(self, url: Url) -> None:
        address = f"{url}#{url.fragment}" if url.fragment else str(url)  # many applications route by it
        if error := (await self.call("Page.navigate", url=address)).get("errorText"):
            raise HttpError(f"the browser could not open {url.origin} ({error})", "Try another source")

    async def state(self, selector: str) -> PageState | None:
        """None while the page is between two documents."""
        try:
            return PageState(*await self._run(scripts.STATE, selector))
        except Rejected:
            return None

    async def scroll_down(self) -> Scroll:
        return Scroll(*await self._run(scripts.SCROLL_DOWN, None))

    async def scroll_back(self, address: str) -> bool:
        """Whether the page kept the text that it had further down."""
        return bool(await self._run(scripts.SCROLL_BACK, address))

    async def show(self, top: float | None) -> Position:
        """Scrolls there, if given a place."""
        return Position(*await self._run(scripts.SHOW, top))

    async def resize(self, width: int, height: int) -> None:
        await self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    async def screenshot(self) -> bytes:
        return b64decode((await self.call("Page.captureScreenshot", format="png"))["data"])

    async def stop_scripts(self) -> None:
        """For good, and even one that is in an endless loop."""
        self.scripts_stopped = True
        async with open_plain_nursery() as nursery:
            nursery.start_soon(self._interrupt)
            with suppress(Rejected):
                await self.call("Emulation.setScriptExecutionDisabled", value=True)
                await self.call("Page.getFrameTree")  # answered only once the page's thread is free
            nursery.cancel_scope.cancel()

    async def snapshot(self, max_bytes: int) -> tuple[str, bytes]:
        """The page's address, and what a person can see of it as HTML."""
        while True:
            await self.stop_scripts()
            with suppress(Rejected):
                address, html = await self._run(scripts.SNAPSHOT, max_bytes)
                break
            await trio.sleep(0.05)
        if html is None or len(body := html.encode(errors="replace")) > max_bytes:
            raise TooLarge(
                f"the rendered page is larger than the limit of {max_bytes / (1 << 20):g} MiB",
                "Find a smaller version of it, or raise max_download_bytes",
            )
        return address, body

    async def _interrupt(self) -> None:
        while True:
            await trio.sleep(0.1)
            self.tell("Runtime.terminateExecution")

    async def _run(self, function: str, argument: object) -> Any:
        """In a world of our own, where the page's scripts cannot have redefined anything."""
        world = await self.call("Page.createIsolatedWorld", frameId=self.frame, worldName="trotline")
        reply = await self.call(
            "Runtime.callFunctionOn",
            functionDeclaration=function,
            arguments=[{"value": argument}],
            executionContextId=world["executionContextId"],
            returnByValue=True,
            awaitPromise=True,
        )
        if "exceptionDetails" in reply:
            raise Rejected("the browser could not inspect the page", "Try again")
        return reply["result"]["value"]


@asynccontextmanager
async def open_page(devtools: DevTools, user_agent: str) -> AsyncIterator[Tab]:
    # Shielded, because a context whose name we never heard could not be closed.
    with trio.move_on_after(10, shield=True) as creation:
        context = (await devtools.call("Target.createBrowserContext"))["browserContextId"]
    if creation.cancelled_caught:
        raise TimeoutError("the browser does not answer")  # a crash, which replaces it
    session = ""
    try:
        devtools.tell("Browser.setDownloadBehavior", behavior="deny", browserContextId=context)
        target = await devtools.call("Target.createTarget", url="about:blank", browserContextId=context)
        session = (await devtools.call("Target.attachToTarget", **target, flatten=True))["sessionId"]
        page = Tab(devtools, session, frame=target["targetId"])
        devtools.listeners[session] = page.hear
        async with open_plain_nursery() as nursery:
            nursery.start_soon(_fail_when_lost, page)
            page.tell("Inspector.enable")
            page.tell("Page.enable")
            page.tell("Emulation.setUserAgentOverride", userAgent=user_agent)
            # Awaited, or it may not carry over to the process that the first navigation starts.
            await page.call(
                "Page.addScriptToEvaluateOnNewDocument", source=scripts.UNATTENDED + scripts.OPEN_ROOTS
            )
            await page.call("Fetch.enable")
            yield page
            nursery.cancel_scope.cancel()
    finally:
        devtools.listeners.pop(session, None)
        devtools.tell("Target.disposeBrowserContext", browserContextId=context)


async def _fail_when_lost(page: Tab) -> None:
    await page.lost.wait()
    raise Unavailable("the page crashed or closed in the browser", "Try again, or try another source")
