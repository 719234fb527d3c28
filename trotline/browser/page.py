"""Runs our scripts in a page that is being read."""

from contextlib import suppress

import msgspec
import trio

from trotline.browser import scripts
from trotline.browser.devtools import Rejected, Target
from trotline.failures import InvalidArgument, TooLarge
from trotline_actors.tasks import open_plain_nursery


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


class Page:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.scripts_stopped = False

    async def check_selector(self, selector: str) -> None:
        if not await self.target.run(scripts.IS_SELECTOR, selector):
            raise InvalidArgument(
                f"wait_for_selector {selector[:200]!r} is not a CSS selector",
                "Give one such as 'main .price'",
            )

    async def state(self, selector: str) -> PageState | None:
        """None while the page is between two documents."""
        try:
            return PageState(*await self.target.run(scripts.STATE, selector))
        except Rejected:
            return None

    async def scroll_down(self) -> Scroll:
        return Scroll(*await self.target.run(scripts.SCROLL_DOWN, None))

    async def scroll_back(self, address: str) -> bool:
        """Whether the page kept the text that it had further down."""
        return bool(await self.target.run(scripts.SCROLL_BACK, address))

    async def show(self, top: float | None) -> Position:
        """Scrolls there, if given a place."""
        return Position(*await self.target.run(scripts.SHOW, top))

    async def stop_scripts(self) -> None:
        """For good, and even one that is in an endless loop."""
        self.scripts_stopped = True
        async with open_plain_nursery() as nursery:
            nursery.start_soon(self._interrupt)
            with suppress(Rejected):
                await self.target.call("Emulation.setScriptExecutionDisabled", value=True)
                await self.target.call("Page.getFrameTree")  # answered only once the page's thread is free
            nursery.cancel_scope.cancel()

    async def snapshot(self, max_bytes: int) -> tuple[str, bytes]:
        """The page's address, and what a person can see of it as HTML."""
        while True:
            await self.stop_scripts()
            with suppress(Rejected):
                address, html = await self.target.run(scripts.SNAPSHOT, max_bytes)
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
            self.target.tell("Runtime.terminateExecution")
