"""The actor of one session: a browser context that takes steps, and says what came of them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import trio
from msgspec.structs import replace

from trotline.browser import paused as pausing
from trotline.browser.browser import Browser, borrowed
from trotline.browser.devtools import Fields, Rejected, Target
from trotline.browser.errors import ABORTED
from trotline.browser.gate import Gate
from trotline.browser.pipe import Disconnected
from trotline.browser.tab import Tab
from trotline.browsing import downloads
from trotline.browsing.acting import Action
from trotline.browsing.eyes import Eyes
from trotline.browsing.reporting import Reporter, Shown, View
from trotline.browsing.steps import ONLY_LOOKING, Step
from trotline.browsing.waiting import Moment, settle
from trotline.browsing.window import Window
from trotline.failures import Blocked, Failure, InvalidArgument, Timeout, Unavailable
from trotline.fetch.host import SharedState
from trotline.fetch.sign_in import SignedIn
from trotline.fetch.urls import Url, parse_url
from trotline.local.allowed import AllowedFolders
from trotline.reader.parsing import is_challenge
from trotline.workers.pool import Workers
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.tasks import open_plain_nursery

HANG_SECONDS = 15


class Using(NamedTuple):
    browser: Browser
    network: SharedState
    workers: Workers
    folders: AllowedFolders


@dataclass
class Record:
    """It outlives the session's actor."""

    owner: str
    next_ref: int = 1
    is_open: bool = False
    lost: str = ""
    """The page was lost for this reason, and no answer has said so yet."""
    calls: int = 0
    signed_in: list[SignedIn] = field(default_factory=list)


@dataclass
class Progress:
    """The caller can read it however the call ends."""

    has_opened: bool = False
    done: int = 0
    has_begun: bool = False
    """The step after those may have sent the page something."""
    began: Moment = field(default_factory=Moment.now)


class Outcome(NamedTuple):
    shown: Shown | None = None
    failure: Failure | None = None
    unapproved: str = ""
    """It stopped before a step on this site, where its owner is signed in."""


class Act(Message[Outcome], frozen=True):
    url: Url | None
    signed: SignedIn | None
    steps: Sequence[Step]
    view: View
    approved: frozenset[str]
    deadline: float
    """Steps end by then, and the page is looked at afterwards."""
    progress: Progress


class Session(Actor):
    def __init__(self, using: Using, record: Record) -> None:
        self._using, self._record = using, record

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        using, record = self._using, self._record
        folder = using.folders.downloads_of(record.owner)
        reason = "the session was idle for too long"
        try:
            async with borrowed(using.browser.actor) as chromium, open_plain_nursery() as nursery:
                self._window = window = Window(nursery, self._vet, using.folders.settings.max_file_bytes)
                async with chromium.context(Gate(using.network.guard), window) as window.context:
                    self._eyes = Eyes(window.context, using.workers, record.next_ref)
                    self._reporter = Reporter(window, self._eyes, using.workers, folder)
                    await self._allow_downloads()
                    nursery.start_soon(self._fail_when_hung)
                    yield
                nursery.cancel_scope.cancel()
        except Failure as failure:
            reason = failure.cause
            raise
        finally:
            record.lost = record.lost or reason * record.is_open
            record.is_open, record.signed_in = False, []

    @handles(Act)
    async def act(self, message: Act) -> Outcome:
        window, progress = self._window, message.progress
        failure: Failure | None = None
        window.messages = 0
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
            return Outcome(
                await self._reporter.report(message.view, progress.began, has_acted=has_acted), failure
            )
        finally:
            self._record.next_ref, self._record.is_open = self._eyes.next_ref, bool(window.tab)

    async def _run(self, message: Act) -> str:
        """Gives the site on which the next step needs approval, if it does."""
        window, progress = self._window, message.progress
        if message.url and not progress.has_opened:
            await self._open(message.url, message.signed, progress)
        elif window.tab and window.tab.is_navigating:
            await self._settle(progress.began)
        progress.has_opened = True
        for step in message.steps[progress.done :]:
            if not (tab := window.tab):
                raise InvalidArgument("no page is open", "Pass url")
            signed = filter(None, (window.context.sign_in_at(each.url) for each in tab.documents.values()))
            if step.do not in ONLY_LOOKING and (
                sites := {str(each.origin) for each in signed} - message.approved
            ):
                return min(sites)
            await self._take(step, tab, progress)
        return ""

    async def _open(self, url: Url, signed: SignedIn | None, progress: Progress) -> None:
        window, context = self._window, self._window.context
        await self._using.network.cooldowns.wait_for(url.origin)
        window.answer_dialog(accept=False)
        tab = window.tab or await context.new_tab()
        self._record.is_open = True
        if signed and signed.sign_in.origin not in context.signed_in:
            await context.sign_in(signed, tab)
            self._record.signed_in.append(signed)
        self._reporter.forget()
        window.failures.pop(tab, None)
        with window.until_dialog():
            error = await tab.navigate(url)
            if error and (error != ABORTED or tab in window.failures):
                await settle(window, progress.began)
                raise window.failures.pop(tab, None) or context.failure_of(str(url), error)
        progress.has_opened = True
        await self._settle(progress.began)
        if failure := window.failures.pop(tab, None):
            raise failure

    async def _take(self, step: Step, tab: Tab, progress: Progress) -> None:
        window = self._window
        action = Action(window, self._eyes, tab, step, self._file_at)
        try:
            if step.do in ("accept", "dismiss", "tab", "close"):
                await self._manage(step, tab)
            else:
                await self._act(action)
            progress.done, progress.has_begun = progress.done + 1, False
            action.hands.have_acted = False
            await self._settle(action.began, action)
            if window.take_chooser():
                window.journal.add("The page asks for a file. Use upload on the same control.")
        finally:
            progress.has_begun = action.hands.have_acted
            action.release()

    async def _act(self, action: Action) -> None:
        window = self._window
        if window.dialog and window.dialog.kind == "alert":  # It has only one answer.
            window.journal.add(f"An alert was closed: {window.dialog.words}")
            window.answer_dialog(accept=True)
        try:
            with window.until_dialog() as attention:
                await action.take()
        except Rejected:  # What it did may have taken the page away.
            if not action.hands.have_acted:
                raise
        if attention.cancelled_caught and not action.hands.have_acted:
            raise InvalidArgument("a dialog is open", "Use accept or dismiss first")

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

    async def _vet(self, tab: Tab, target: Target, paused: Fields) -> None:
        """No challenge gets to run its scripts."""
        using, response = self._using, pausing.head_of(paused)
        limit = using.network.settings.max_download_bytes
        try:
            using.network.cooldowns.note(origin := parse_url(response.url).origin, response)
            with trio.move_on_after(HANG_SECONDS):
                response = replace(response, body=await pausing.take_body(target, paused, limit, limit))
                if await using.workers.run(is_challenge, response):
                    raise Blocked(f"{origin} asks for proof of a person", "Try another source")
                await pausing.give(target, paused, response)
                return
        except Failure as failure:
            self._window.failures[tab] = failure
        pausing.refuse(target, paused)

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
