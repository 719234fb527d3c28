"""Scrolls through a page, so that it loads what it holds back until then."""

from contextlib import suppress

import trio
from msgspec.structs import replace

from trotline.browser.devtools import Rejected
from trotline.browser.page import Page, Scroll
from trotline.browser.render import Render
from trotline.browser.settle import Deadlines, settle

_MOST_ROUNDS = 5
_MOST_SECONDS = 8.0


async def scroll(page: Page, render: Render, deadlines: Deadlines) -> bool:
    """Whether we saw all that scrolling loads. A page that fits the window is not waited for."""
    now = trio.current_time()
    ours = replace(deadlines, last_moment=now + min(_MOST_SECONDS, (deadlines.last_moment - now) / 2))
    first: Scroll | None = None
    reached_end = kept_text = False
    with suppress(Rejected), trio.move_on_at(ours.last_moment):
        if not (first := await page.scroll_down()).moved:
            return True
        reached_end = await _to_the_end(page, render, ours)
    if render.tab.is_navigating:
        page.target.tell("Page.stopLoading")
    elif first and not page.scripts_stopped:
        # A list that keeps only its visible rows must show its first ones again.
        with suppress(Rejected), trio.move_on_at(deadlines.last_moment), trio.move_on_after(2):
            kept_text = await page.scroll_back(first.address)
    return reached_end and kept_text


async def _to_the_end(page: Page, render: Render, deadlines: Deadlines) -> bool:
    for _ in range(_MOST_ROUNDS):
        if not await settle(page, render, deadlines, ""):
            break
        if not (await page.scroll_down()).moved:
            return True
    return False
