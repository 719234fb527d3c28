"""Waits for what a step has started: requests, navigations, downloads, short timers and animations."""

import time
from contextlib import suppress
from typing import NamedTuple, Self

import trio

from trotline.browser.devtools import Rejected
from trotline.browser.tab import Tab
from trotline.browser.traffic import Asked
from trotline.browsing import watch
from trotline.browsing.elements import GROUP, Element
from trotline.browsing.journal import cited
from trotline.browsing.window import Window
from trotline.failures import NotFound

_REQUEST_SECONDS = 10
"""A request that takes longer may be one that is meant never to end."""
_PICTURE_SECONDS = 1
_TIMER_SECONDS = 3
_MOST_SLOW = 100


class Moment(NamedTuple):
    ours: float
    wall: float
    """A page's scripts know only this clock."""

    @classmethod
    def now(cls) -> Self:
        return cls(trio.current_time(), time.time())


async def settle(window: Window, since: Moment, element: Element | None = None) -> None:
    """It follows the session to another tab. The caller sets the deadline for a navigation or a download."""
    began, timer_seconds = trio.current_time(), float(_TIMER_SECONDS)
    while tab := window.tab:
        await _until_answered(window, tab, since.ours, began)
        count, asked_at = tab.traffic.count, trio.current_time()
        times = {"since": int(since.wall * 1000), "until": (time.time() + max(timer_seconds, 0.1)) * 1000}
        is_still = False
        with suppress(Rejected):
            await _until_still(window, tab, times, element)
            is_still = True
        timer_seconds -= trio.current_time() - asked_at
        is_spent = timer_seconds <= 0 or trio.current_time() > began + _REQUEST_SECONDS
        if (
            tab is window.tab
            and not tab.is_navigating
            and (is_spent or (is_still and count == tab.traffic.count))
        ):
            await _until_answered(window, tab, since.ours, began)
            return
        await trio.sleep(0 if is_still else 0.02)


def _path(asked: Asked) -> str:
    return asked.url.partition("?")[0]


def unanswered(tab: Tab, since: Moment) -> list[Asked]:
    return [
        each
        for each in tab.traffic.pending(since.ours)
        if each.kind in ("Document", "Script", "XHR", "Fetch")
    ]


async def _until_answered(window: Window, tab: Tab, since: float, began: float) -> None:
    while True:
        now, changed = trio.current_time(), tab.traffic.changed
        pending = (each for each in tab.traffic.pending() if each.began >= since or tab.is_next(each))
        if (until := max((_patience(window, tab, each, began) for each in pending), default=now)) <= now:
            if now >= began + _REQUEST_SECONDS and len(window.slow) < _MOST_SLOW:
                window.slow.update(_path(each) for each in tab.traffic.pending(since) if each.method == "GET")
            return
        with trio.move_on_at(until):
            await changed.wait()


def _patience(window: Window, tab: Tab, asked: Asked, began: float) -> float:
    if asked.kind == "Expected" or (tab.is_next(asked) and asked.document != tab.loaded.id):
        return asked.until
    is_brief = asked.kind in ("Image", "Font") or _path(asked) in window.slow
    return min(
        asked.until, began + _REQUEST_SECONDS, asked.began + _PICTURE_SECONDS if is_brief else asked.until
    )


async def _until_still(window: Window, tab: Tab, times: dict[str, float], element: Element | None) -> None:
    refusals = None
    if element and element.tab is tab and element.control.place.frame != tab.top.id:
        with suppress(NotFound):  # Its frame has moved on.
            target, handle = await element.handle(in_our_world=False)
            refusals = await target.run(watch.SETTLED, times, objectId=handle)
    top = await tab.top.call("Runtime.evaluate", expression="window", objectGroup=GROUP)
    refusals = await tab.top.run(watch.SETTLED, times, objectId=top["result"].get("objectId")) or refusals
    match refusals:
        case [[str(field), str(reason)], *_]:
            window.journal.add_once(f'The form was not sent. "{cited(field)}": {cited(reason)}')
