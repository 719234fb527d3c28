"""Photographs a page one screen at a time, as its reader would scroll through it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import trio

from trotline.browser.page import Page
from trotline.browser.render import Render

WIDTH, HEIGHT = 1280, 1100
_STEP = 0.88
"""Screens overlap, since a bar that stays at the window's top hides what is under it."""
_MOST_WAIT = 3.0

Choose = Callable[[int, int], list[int]]
"""Given how many screens there are and which one the page opened at, it gives those that are wanted."""


class View(NamedTuple):
    url: str = ""
    title: str = ""
    total: int = 0
    wanted: tuple[int, ...] = ()
    screens: tuple[bytes, ...] = ()
    """These are PNG files, of the first few that are wanted."""
    finished: bool = True
    lacks_videos: bool = False
    is_wide: bool = False


async def photograph(page: Page, render: Render, choose: Choose, most: int, last_moment: float) -> View:
    opened = await page.show(None)
    step = max(opened.height * _STEP, 1)
    count = math.ceil(max(opened.end - 1, 0) / step) + 1
    first = count if opened.top >= opened.end else int(opened.top / step) + 1
    wanted, screens, finished = choose(count, first), list[bytes](), True
    for number in wanted[:most]:
        if screens and trio.current_time() > last_moment:
            break
        await page.show((number - 1) * step)
        with trio.move_on_after(min(_MOST_WAIT, max(last_moment - trio.current_time(), 0))):
            await _until_idle(render)
        finished = finished and not render.busy
        screens.append(await render.tab.screenshot())
    return View(
        opened.address,
        opened.title,
        count,
        tuple(wanted),
        tuple(screens),
        finished,
        render.lacks_videos,
        opened.width > 1.05 * WIDTH,
    )


async def _until_idle(render: Render) -> None:
    """Pictures are asked for a moment after they come into view."""
    while True:
        await trio.sleep(0.1)
        if not render.busy:
            return
