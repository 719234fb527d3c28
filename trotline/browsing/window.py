"""Hears what a session's pages do, and knows which tab and dialog are in front."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import trio

from trotline.browser.context import Context, Watcher
from trotline.browser.devtools import Fields, Target
from trotline.browser.errors import ABORTED, origin_of
from trotline.browser.paused import head_of
from trotline.browser.tab import Tab
from trotline.browser.traffic import Asked
from trotline.browsing import watch
from trotline.browsing.journal import Journal, cited
from trotline.failures import Failure, RefusedAddress
from trotline.fetch.messages import Response
from trotline.fetch.statuses import status_failure

WIDTH, HEIGHT = 1280, 900
_MOST_MESSAGES = 5000
"""A console that says more than this between two calls is no longer listened to."""
_MOST_DOWNLOADS = 20
_REFUSALS = (202, 403, 405, 429, 503)
"""A challenge comes with one of these statuses."""
_NO_BODY = "ERR_HTTP_RESPONSE_CODE_FAILURE"
"""The browser shows a page of its own for an error that has no body."""
_UNASKED = ("Other", "Ping", "Prefetch", "CSPViolationReport", "Manifest")


class Dialog(NamedTuple):
    target: Target
    kind: str
    message: str
    default: str

    @property
    def words(self) -> str:
        return f'"{cited(self.message)}"'

    def __str__(self) -> str:
        if self.kind == "beforeunload":
            return "The page asks whether to leave it and lose your changes. Use accept or dismiss."
        how = {"alert": "accept", "prompt": "accept, with text, or dismiss"}.get(
            self.kind, "accept or dismiss"
        )
        return f"A dialog is open ({self.kind}): {self.words}. Use {how}."


@dataclass
class Download:
    name: str
    url: str
    tab: Tab
    state: str = "inProgress"


class Window(Watcher):
    most_tabs = 8
    script = watch.WATCH
    patterns = ({"resourceType": "Document", "requestStage": "Response"},)
    context: Context

    def __init__(
        self,
        nursery: trio.Nursery,
        vet: "Callable[[Window, Tab, Target, Fields], Awaitable[None]]",
        largest_download: int,
    ) -> None:
        self.journal = Journal()
        self.tab: Tab | None = None
        self.dialogs: dict[Tab, Dialog] = {}
        self.downloads: dict[str, Download] = {}
        self.failures: dict[Tab, Failure] = {}
        """A tab has one if its last navigation failed."""
        self.slow: set[str] = set()
        """These addresses have outlasted a step's patience, as a long poll does."""
        self.chooser: tuple[Target, int] | None = None
        self.dragged: Fields | None = None
        self.have_tabs_changed = False
        self.messages = 0
        self.interruptions = 0
        """This counts the dialogs, during which a page answers nothing."""
        self._nursery, self._vet, self._largest_download = nursery, vet, largest_download
        self._attention = trio.CancelScope()
        self._minds_new_page = False
        self._last_head: Response | None = None

    @property
    def dialog(self) -> Dialog | None:
        return self.dialogs.get(self.tab) if self.tab else None

    @contextmanager
    def until_dialog(self, *, or_new_page: bool = False) -> Iterator[trio.CancelScope]:
        """A page answers nothing while it has a dialog open."""
        self._minds_new_page = or_new_page
        with trio.CancelScope() as self._attention:
            if self.dialog:
                self._attention.cancel()
            yield self._attention

    def show(self, tab: Tab) -> None:
        self.tab, self.have_tabs_changed = tab, self.have_tabs_changed or self.tab is not None
        tab.top.tell("Page.bringToFront")

    def answer_dialog(self, *, accept: bool, text: str | None = None) -> None:
        if self.tab and (dialog := self.dialogs.pop(self.tab, None)):
            words = dialog.default if text is None else text
            dialog.target.tell("Page.handleJavaScriptDialog", accept=accept, promptText=words)

    def take_chooser(self) -> tuple[Target, int] | None:
        """Gives the field for which the page has asked for a file."""
        chooser, self.chooser = self.chooser, None
        return chooser

    def prepare(self, target: Target) -> None:
        target.tell("Runtime.enable")
        target.tell("Page.setInterceptFileChooserDialog", enabled=True)
        if target.kind == "page":
            target.tell("Emulation.setFocusEmulationEnabled", enabled=True)
            target.tell(
                "Emulation.setDeviceMetricsOverride",
                width=WIDTH,
                height=HEIGHT,
                deviceScaleFactor=1,
                mobile=False,
            )

    def opened(self, tab: Tab | None) -> None:
        if self.tab:
            self.tab.traffic.end("tab")
            self.journal.add(
                "A new tab opened." if tab else f"A new tab was refused, as {self.most_tabs} are open."
            )
            if tab:
                tab.traffic.expect("navigation", 0.5)
        if tab:
            self.show(tab)

    def closed(self, tab: Tab) -> None:
        self.dialogs.pop(tab, None)
        self.failures.pop(tab, None)
        self.have_tabs_changed = True
        tab.traffic.abandon(lambda _: True)
        if tab is self.tab:
            self.tab, tabs = None, self.context.tabs
            if tabs:
                self.show(next((each for each in tabs if each.top.id == tab.opener), tabs[-1]))
        for key in (
            key for key, each in self.downloads.items() if each.tab is tab and each.state == "inProgress"
        ):
            if self.tab:  # A tab that only began a download closes by itself.
                self.downloads[key].tab = self.tab
                self.tab.traffic.expect(key, 30, self.downloads[key].name)

    def takes(self, tab: Tab, target: Target, paused: Fields) -> bool:
        if "responseStatusCode" in paused and paused["frameId"] == tab.top.id:
            self._last_head = head_of(paused)
        if is_doubtful := paused.get("responseStatusCode") in _REFUSALS and paused["frameId"] == tab.top.id:
            self._nursery.start_soon(self._vet, self, tab, target, paused)
        return is_doubtful

    def hear(self, tab: Tab, target: Target, event: str, fields: Fields) -> None:
        match event:
            case "Page.javascriptDialogOpening":
                self.dialogs[tab] = Dialog(
                    target, fields["type"], fields["message"], fields.get("defaultPrompt", "")
                )
                if tab is not self.tab:
                    self.show(tab)
                self._attention.cancel()
            case "Page.javascriptDialogClosed":
                self.dialogs.pop(tab, None)
                self.interruptions += 1
            case "Page.frameRequestedNavigation" | "Page.frameStartedLoading":
                tab.traffic.expect("navigation", 0.5)
            case "Page.frameNavigated" | "Page.navigatedWithinDocument" | "Page.frameStoppedLoading":
                tab.traffic.end("navigation")
                if (
                    self._minds_new_page
                    and tab is self.tab
                    and fields.get("frame", {}).get("id") == tab.top.id
                ):
                    self._attention.cancel()
            case "Page.windowOpen" if fields.get("userGesture"):
                tab.traffic.expect("tab", 1)
            case "Page.fileChooserOpened" if "backendNodeId" in fields:
                self.chooser = target, fields["backendNodeId"]
                tab.traffic.end("chooser")
            case "Input.dragIntercepted":
                self.dragged = fields["data"]
            case "Runtime.consoleAPICalled" | "Runtime.exceptionThrown":
                self._hear_console(target, fields)

    def answered(self, tab: Tab, asked: Asked) -> None:
        if tab.is_next(asked) and asked.error != ABORTED:
            self.failures.pop(tab, None)
        if asked.error == ABORTED or asked.kind in _UNASKED or not (asked.error or asked.status >= 400):
            return
        failure = self.context.failure_of(asked.url, asked.error) if asked.error else None
        if tab.is_next(asked):
            if asked.error.endswith(_NO_BODY) and self._last_head:
                self.failures[tab] = status_failure(self._last_head)
            elif failure:
                self.failures[tab] = failure
            else:
                self.journal.add(f"The page came with HTTP {asked.status}.")
            return
        cause, origin = asked.error.removeprefix("net::") or f"HTTP {asked.status}", origin_of(asked.url)
        if known := failure and origin and self.context.gate.failure_at(origin):
            cause = str(known) if isinstance(known, RefusedAddress) else known.cause
        self.journal.add(
            f"A request failed: {asked.method} {address_in(tab, asked.url)} ({cited(cause)})",
            "failed request",
        )

    def hear_download(self, fields: Fields) -> None:
        key, frame = fields["guid"], fields.get("frameId")
        if tab := next((tab for tab in self.context.tabs if frame in tab.documents), None):
            self.downloads[key] = Download(fields["suggestedFilename"], fields["url"], tab)
            tab.traffic.expect(key, 30, fields["url"])
        if not (download := self.downloads.get(key)) or download.state != "inProgress":
            return
        download.state = fields.get("state", "inProgress")
        if max(fields.get("totalBytes", 0), fields.get("receivedBytes", 0)) > self._largest_download:
            download.state = "too large"
        if len(self.downloads) > _MOST_DOWNLOADS:
            download.state = "too many"
            del self.downloads[key]
            self.journal.add(f"A download was refused, as the page began more than {_MOST_DOWNLOADS}.")
        if download.state.startswith("too"):
            self.context.devtools.tell("Browser.cancelDownload", guid=key, browserContextId=self.context.name)
        if download.state != "inProgress":
            download.tab.traffic.end(key)

    def _hear_console(self, target: Target, fields: Fields) -> None:
        self.messages += 1
        if self.messages > _MOST_MESSAGES:
            target.tell("Runtime.disable")
            target.tell("Runtime.discardConsoleEntries")
            self.journal.add("The page floods its console, so its errors are no longer reported.")
        elif details := fields.get("exceptionDetails"):
            file = details.get("url", "").partition("?")[0].rpartition("/")[2]
            where = f" ({cited(file)}:{details['lineNumber'] + 1})" * bool(file)
            self.journal.add(
                f"Console error: {_said([details.get('exception', {})]) or details['text']}{where}",
                "console error",
            )
        elif fields["type"] in ("error", "assert"):
            self.journal.add(f"Console error: {_said(fields['args'])}", "console error")


def address_in(tab: Tab, url: str) -> str:
    """It leaves out the query, which may hold a key, and the tab's own origin."""
    url, own = url.partition("?")[0], origin_of(tab.loaded.url)
    return cited(url.removeprefix(f"{own.scheme}://{own}") if own and origin_of(url) == own else url, 120)


def _said(values: list[Fields]) -> str:
    words = (str(each.get("value", each.get("description", ""))) for each in values[:10])
    return cited(" ".join(each.partition("\n    at ")[0] for each in words))
