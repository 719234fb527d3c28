"""Runs our scripts in a page that is being read."""

import json
from contextlib import suppress

import msgspec
import trio

from trotline.browser import scripts
from trotline.browser.devtools import Fields, Rejected, Target
from trotline.failures import InvalidArgument, TooLarge
from trotline_actors.tasks import open_plain_nursery

_MOST_ROOTS = 2000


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
                await self._open_declared_roots()
                address, html = await self.target.run(scripts.SNAPSHOT, max_bytes)
                break
            await trio.sleep(0.05)
        if html is None or len(body := html.encode(errors="replace")) > max_bytes:
            raise TooLarge(
                f"the rendered page is larger than the limit of {max_bytes / (1 << 20):g} MiB",
                "Find a smaller version of it, or raise max_download_bytes",
            )
        return address, body

    async def _open_declared_roots(self) -> None:
        """No script can reach a shadow root that the markup declares as closed, unless it is handed one."""
        target = self.target
        root = (await target.call("DOM.getDocument", depth=0))["root"]["backendNodeId"]
        if b'shadowrootmode=\\"closed' not in await target.call_raw(
            "DOM.getOuterHTML", backendNodeId=root, includeShadowDOM=True
        ):
            return
        tree, world = (
            await target.call_raw("DOM.getDocument", depth=-1, pierce=True),
            await target.world(target.id),
        )
        for node in await trio.to_thread.run_sync(_closed_roots, tree):
            found = await target.call("DOM.resolveNode", backendNodeId=node, executionContextId=world)
            await target.run(scripts.OPEN_ROOT, objectId=found["object"]["objectId"])

    async def _interrupt(self) -> None:
        while True:
            await trio.sleep(0.1)
            self.target.tell("Runtime.terminateExecution")


def _closed_roots(tree: bytearray) -> list[int]:
    found: list[int] = []

    def note(node: Fields) -> None:
        if node.get("shadowRootType") == "closed":
            found.append(node["backendNodeId"])

    with suppress(RecursionError):
        json.loads(tree, object_hook=note)
    return found[:_MOST_ROOTS]
