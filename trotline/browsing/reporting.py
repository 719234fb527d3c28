"""What a session has to say after its steps: the page or its changes, and a line for each event."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import trio
from msgspec.structs import replace

from trotline.browser.devtools import Rejected
from trotline.browser.tab import Tab
from trotline.browsing import downloads
from trotline.browsing.changes import Extent, changes_between
from trotline.browsing.eyes import Eyes
from trotline.browsing.journal import cited
from trotline.browsing.looking import masked
from trotline.browsing.waiting import Moment, unanswered
from trotline.browsing.window import Download, Window, address_in
from trotline.local.addresses import address_of
from trotline.reader.page import Page
from trotline.workers.pool import Workers

View = Literal["page", "changes", "image"]

_IS_LOADING = "() => document.readyState === 'loading'"
_DOWNLOAD_ENDS = {"too large": "it is larger than max_pdf_bytes", "canceled": "it broke off"}


class Shown(NamedTuple):
    url: str
    lines: list[str]
    page: Page | None = None
    """There is none while a dialog or a navigation keeps the page from answering."""
    extent: Extent = "whole"
    screenshot: bytes = b""


class Reporter:
    def __init__(self, window: Window, eyes: Eyes, workers: Workers, folder: Path) -> None:
        self._window, self._eyes, self._workers, self._folder = window, eyes, workers, folder
        self._given: tuple[tuple[object, ...], Page] | None = None
        """The caller was last told of the page as it was then, in that tab and document."""
        self.waiting_since: Moment | None = None
        """The last answer said that requests from then on were unanswered."""

    def masked(self, text: str) -> str:
        window = self._window
        sign_ins = [each.sign_in for each in window.context.signed_in.values()]
        return masked(sign_ins, window.tab.loaded.url if window.tab else "", text)

    def forget(self) -> None:
        self._given = None

    async def report(self, view: View, since: Moment, *, has_acted: bool) -> Shown:
        window, shown, is_loading = self._window, None, False
        while (tab := window.tab) and not (
            shown or window.dialog or tab.is_navigating or tab.loaded.is_error
        ):
            with suppress(Rejected), window.until_dialog():
                is_loading = await tab.top.run(_IS_LOADING)
                shown = await self._page(tab, view)
        await self._add_downloads()
        lines = [*self._state(since, is_loading=is_loading), *window.journal.take(at_length=not has_acted)]
        shown = shown or Shown(self.masked(tab.loaded.url if tab else ""), [])
        return shown._replace(lines=[*map(self.masked, lines)])

    async def _page(self, tab: Tab, view: View) -> Shown:
        seen = await self._eyes.look(tab)
        page, held = seen.page, self._window.context.signed_in
        # Its cursor must end with the sign-in.
        if sign_in := self._window.context.sign_in_at(tab.loaded.url):
            page = replace(page, sign_in=held[sign_in.origin].ticket)
        if view == "image" and not seen.shows_secret:
            return Shown(page.url, [], page, screenshot=await tab.screenshot())
        if view == "image":
            self._window.journal.add("It is given as text, since it shows a secret of the sign-in.")
        # An application that moves to another path has navigated, though its document is the same.
        where = tab, tab.loaded.id, tab.loaded.url.partition("#")[0].partition("?")[0]
        shown = Shown(page.url, [], page)
        if view == "changes" and self._given and self._given[0] == where:
            shown = Shown(page.url, [], *await self._workers.run(changes_between, self._given[1], page))
        self._given = where, page
        return shown

    def _state(self, since: Moment, *, is_loading: bool) -> list[str]:
        window, tabs = self._window, self._window.context.tabs
        if not (tab := window.tab):
            return ["No page is open."]
        lines = [str(window.dialog)] if window.dialog else []
        if failure := window.failures.pop(tab, None):
            lines.append(f"The page could not be loaded. {cited(str(failure))}")
        elif tab.loaded.is_error:
            lines.append("This page could not be loaded. Use back or reload, or pass url.")
        since = self.waiting_since or since
        self.waiting_since = since if (waiting := unanswered(tab, since)) else None
        if waiting and not window.dialog:
            more = f" and {len(waiting) - 1} more" * (len(waiting) > 1)
            lines.append(
                f"It is still waiting for {address_in(tab, waiting[0].url)}{more}. Use wait, or call again."
            )
        elif tab.is_navigating:
            lines.append("The next page is still loading. Call again.")
        elif is_loading:
            lines.append("The page is still loading, so this is only its beginning. Call again.")
        if len(tabs) > 1 and window.have_tabs_changed:
            names = (
                f"{n} {'(shown)' if each is tab else address_in(tab, each.loaded.url)}"
                for n, each in enumerate(tabs, 1)
            )
            window.journal.add(f"The tabs are {', '.join(names)}.")
        elif window.have_tabs_changed:
            window.journal.add("A tab has closed, and only this one is open.")
        window.have_tabs_changed = False
        return lines

    async def _add_downloads(self) -> None:
        window = self._window
        for key, download in [*window.downloads.items()]:
            line = await self._line_for(key, download)
            if download.state != "inProgress":
                window.downloads.pop(key, None)
            window.journal.add(line)

    async def _line_for(self, key: str, download: Download) -> str:
        name, cause = cited(download.name), _DOWNLOAD_ENDS.get(download.state)
        if download.state == "inProgress":
            return f"{name} is still downloading. Call again."
        if download.state == "completed":
            try:
                context = self._window.context
                signed = context.sign_in_at(download.url) or context.sign_in_at(download.tab.loaded.url)
                path, is_masked = await trio.to_thread.run_sync(
                    downloads.keep, self._folder, key, download.name, signed
                )
                note = " A secret of the sign-in in it is now [key]." * is_masked
                return f"Downloaded {address_of(str(path))}, which read_url can read.{note}"
            except OSError as error:
                cause = error.strerror
        return f"The download of {name} failed: {cause}."
