"""The actor of one session: a browser context that takes steps, and says what came of them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import NamedTuple

import trio

from trotline.browser.browser import borrowed
from trotline.browser.devtools import Rejected
from trotline.browser.gate import Gate
from trotline.browser.pipe import Disconnected
from trotline.browser.tab import Tab
from trotline.browsing import downloads
from trotline.browsing.acting import Action
from trotline.browsing.eyes import Eyes
from trotline.browsing.opening import open_address, share_sign_ins, uncached, vet
from trotline.browsing.reporting import Reporter, Shown, View
from trotline.browsing.state import Progress, Record, Using
from trotline.browsing.steps import ONLY_LOOKING, Step
from trotline.browsing.waiting import Moment, settle
from trotline.browsing.window import Window
from trotline.failures import Failure, InvalidArgument, NotFound, Timeout, Unavailable
from trotline.fetch.urls import Url
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.tasks import open_plain_nursery

HANG_SECONDS = 15


class Outcome(NamedTuple):
    shown: Shown | None = None
    failure: Failure | None = None
    unapproved: str = ""
    """It stopped before a step on this site, where its owner is signed in."""


class Act(Message[Outcome], frozen=True):
    url: Url | None
    steps: Sequence[Step]
    view: View
    approved: frozenset[str]
    deadline: float
    """Steps end by then, and the page is looked at afterwards."""
    progress: Progress


class Session(Actor):
    def __init__(self, using: Using, record: Record) -> None:
        self._using, self._record = using, record
        self._calls = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        using, record = self._using, self._record
        folder = using.folders.downloads_of(record.owner)
        reason = "the session crashed"
        try:
            async with borrowed(using.browser.actor) as chromium, open_plain_nursery() as nursery:
                self._window = window = Window(
                    nursery, partial(vet, using), using.folders.settings.max_file_bytes
                )
                async with chromium.context(Gate(using.network.guard), window) as window.context:
                    self._eyes = Eyes(window.context, using.workers, record.next_ref)
                    self._reporter = Reporter(window, self._eyes, using.workers, folder)
                    await self._allow_downloads()
                    nursery.start_soon(self._fail_when_hung)
                    yield
                    reason = "the session was idle for too long"
                nursery.cancel_scope.cancel()
        except Failure as failure:
            reason = failure.cause
            raise
        finally:
            record.lost = record.lost or reason * record.is_open
            record.is_open, record.tickets = False, []

    @handles(Act)
    async def act(self, message: Act) -> Outcome:
        window, progress = self._window, message.progress
        failure: Failure | None = None
        window.messages, self._calls = 0, self._calls + 1
        try:
            try:
                with trio.move_on_at(message.deadline) as limit:
                    if site := await self._run(message):
                        return Outcome(unapproved=site)
                if limit.cancelled_caught and (progress.done < len(message.steps) or not progress.has_opened):
                    failure = Timeout("the call's time ran out", "Take fewer steps at once, or raise timeout")
            except Disconnected:
                raise
            except Failure as stopped:
                failure = stopped
            is_busy = window.dialog or (window.tab and window.tab.is_navigating)
            await window.context.renew_sign_ins(None if is_busy else window.tab)
            has_acted = bool(message.url or message.steps)
            shown = await self._reporter.report(message.view, progress.began, has_acted=has_acted)
            if failure:  # It may quote the page.
                failure = type(failure)(*map(self._reporter.masked, (failure.cause, failure.next_step)))
            return Outcome(shown, failure)
        finally:
            self._record.next_ref, self._record.is_open = self._eyes.next_ref, bool(window.tab)

    async def _run(self, message: Act) -> str:
        """Gives the site on which the next step needs approval, if it does."""
        window, progress = self._window, message.progress
        await share_sign_ins(self._using, self._record, window)
        if progress.paused_at and progress.paused_at != self._state(self._calls - 1):
            raise NotFound("the page changed while the user was being asked", "See what it says now")
        if message.url and not progress.has_opened:
            self._reporter.forget()
            await open_address(
                self._using, self._record, window, message.url, progress, has_steps=bool(message.steps)
            )
        elif window.tab and (window.tab.is_navigating or not message.steps):
            await self._settle(self._reporter.waiting_since or progress.began)
        progress.has_opened = True
        for step in message.steps[progress.done :]:
            if not (tab := window.tab):
                raise InvalidArgument("no page is open", "Pass url")
            signed = filter(None, (window.context.sign_in_at(each.url) for each in tab.documents.values()))
            if step.do not in ONLY_LOOKING and (
                sites := {str(each.origin) for each in signed} - message.approved
            ):
                progress.paused_at = self._state(self._calls)
                return min(sites)
            await self._take(step, tab, progress)
        return ""

    def _state(self, calls: int) -> object:
        return calls, (tab := self._window.tab), tab and tab.loaded

    async def _take(self, step: Step, tab: Tab, progress: Progress) -> None:
        window = self._window
        action = Action(window, self._eyes, tab, step, self._file_at)
        try:
            with uncached(tab) if step.do == "reload" else nullcontext():
                if step.do in ("accept", "dismiss", "tab", "close"):
                    await self._manage(step, tab)
                else:
                    await self._act(action, step)
                progress.done, action.hands.have_acted = progress.done + 1, False
                await self._settle(action.began, action)
            if window.take_chooser():
                window.journal.add("The page asks for a file. Use upload on the same control.")
        finally:
            progress.has_begun = action.hands.have_acted
            action.release()

    async def _act(self, action: Action, step: Step) -> None:
        window = self._window
        if window.dialog and window.dialog.kind == "alert":  # It has only one answer.
            window.journal.add(f"An alert was closed: {window.dialog.words}")
            window.answer_dialog(accept=True)
        try:
            # Keys and clicks that were meant, and approved, for one page must not reach the next.
            with window.until_dialog(or_new_page=step.do != "wait") as attention:
                await action.take()
        except Rejected:  # What it did may have taken the page away.
            if not action.hands.have_acted:
                raise
        if attention.cancelled_caught and (step.do == "type" or not action.hands.have_acted):
            if window.dialog:
                raise InvalidArgument("a dialog is open", "Use accept or dismiss first")
            raise NotFound("the tab went to another page meanwhile", "See what that page says")

    async def _manage(self, step: Step, tab: Tab) -> None:
        window, tabs = self._window, self._window.context.tabs
        if step.do == "close":
            await window.context.devtools.call("Target.closeTarget", targetId=tab.top.id)
            window.context.drop(tab.top.session)
        elif step.do == "tab":
            if not (step.words.isdecimal() and 1 <= int(step.words[:4]) <= len(tabs)):
                raise InvalidArgument(
                    f"there is no tab {step.words[:20]}", f"Give a number from 1 to {len(tabs)}"
                )
            window.show(tabs[int(step.words) - 1])
        elif window.dialog:
            window.answer_dialog(accept=step.do == "accept", text=None if step.text is None else step.words)
        else:
            raise InvalidArgument(
                "the browser has no dialog open", "For a dialog in the page, click its button"
            )

    async def _settle(self, since: Moment, action: Action | None = None) -> None:
        with self._window.until_dialog():
            await settle(self._window, since, action.element if action else None)

    async def _file_at(self, path: str) -> str:
        if (place := await self._using.folders.find(self._record.owner, path)).is_folder:
            raise InvalidArgument("that is a folder", "Give the path of a file")
        return place.path

    async def _allow_downloads(self) -> None:
        context, folder = self._window.context, self._using.folders.downloads_of(self._record.owner)
        with suppress(OSError):  # Downloads then stay refused, and each is reported as failed.
            arrivals = await trio.to_thread.run_sync(downloads.arrivals_in, folder)
            where = {"downloadPath": str(arrivals), "browserContextId": context.name}
            await context.devtools.call(
                "Browser.setDownloadBehavior", behavior="allowAndName", eventsEnabled=True, **where
            )

    async def _fail_when_hung(self) -> None:
        """A page that is stuck would otherwise keep a core busy for as long as the session lasts."""
        window = self._window
        while True:
            await trio.sleep(2)
            for tab in [*window.context.tabs]:
                before = window.interruptions, tab.loaded.id
                with suppress(Rejected), trio.move_on_after(HANG_SECONDS) as waiting:
                    await tab.top.call("Page.getFrameTree")
                is_excused = (
                    window.dialogs or tab.is_navigating or before != (window.interruptions, tab.loaded.id)
                )
                if waiting.cancelled_caught and not is_excused:
                    raise Unavailable(f"the page did not respond for {HANG_SECONDS} s", "Try another source")
