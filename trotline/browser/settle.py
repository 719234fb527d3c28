"""Deciding when a page has finished building itself."""

from typing import Self

import msgspec
import trio

from trotline.browser.page import Page, PageState
from trotline.browser.render import Render
from trotline.failures import Timeout

_POLL_EVERY = 0.1
_QUIET = 0.4
_QUIET_WHEN_EMPTY = 2.0
_EMPTY_BELOW = 200
"""Characters of text. A menu and "Loading" are still an empty page."""


class Deadlines(msgspec.Struct, frozen=True):
    """How long each kind of laggard is waited for, in seconds, so that all fits within a deadline."""

    last_moment: float
    busy_script: float
    restless_page: float
    """A page that has its text, but never stops changing or asking."""

    @classmethod
    def until(cls, deadline: float) -> Self:
        left = max(0, deadline - trio.current_time())
        return cls(deadline - min(2, left / 4), min(5, left / 3), min(5, left / 3))


async def settle(page: Page, render: Render, deadlines: Deadlines, selector: str) -> bool:
    """Whether the page finished, as opposed to our giving up on it."""
    previous: PageState | None = None
    changed_at = unready_at = trio.current_time()
    with trio.move_on_at(deadlines.last_moment):
        while True:
            state = await _state(page, render, selector, deadlines.busy_script)
            now = trio.current_time()
            if state is None or state != previous or render.busy:
                changed_at = now
            previous = state or previous
            empty = not selector and (state is None or state.characters < _EMPTY_BELOW)
            ready = state is not None and state.loaded and state.found and not render.tab.is_navigating
            if empty or not ready:
                unready_at = now
            quiet_for = now - max(changed_at, render.tab.traffic.last_answer_at)
            if ready and quiet_for >= (_QUIET_WHEN_EMPTY if empty else _QUIET):
                return not page.scripts_stopped
            if now - unready_at > deadlines.restless_page:
                return False
            await trio.sleep(_POLL_EVERY)
    if render.tab.is_navigating:
        page.target.tell("Page.stopLoading")
    if selector and not (previous and previous.found):
        raise Timeout(
            f"nothing on the page matched wait_for_selector {selector[:200]!r} in time",
            "Check the selector, or read the page without it",
        )
    return False


async def _state(page: Page, render: Render, selector: str, timeout: float) -> PageState | None:
    documents = render.documents_asked
    if render.tab.is_navigating:  # the browser holds our calls back until the next document is there
        return None
    with trio.move_on_after(timeout):
        return await page.state(selector)
    if render.documents_asked == documents:
        await page.stop_scripts()
    return None
