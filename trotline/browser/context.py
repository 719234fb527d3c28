"""A browser context, which shares no cookies or storage with any other, and the tabs in it."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

import trio

from trotline.browser import cookies, scripts
from trotline.browser.devtools import DevTools, Fields, Rejected, Target
from trotline.browser.errors import failure_of, origin_of
from trotline.browser.gate import USER, Gate
from trotline.browser.tab import Tab
from trotline.browser.traffic import Asked
from trotline.failures import Failure
from trotline.fetch.sign_in import SignedIn, SignIn
from trotline.fetch.urls import Origin

log = logging.getLogger(__name__)

_MOST_TARGETS = 500
_HAS_FRAMES = ("page", "iframe")
_FILL_STORAGE = """if (location.origin === %s && !localStorage.length)
  for (const [key, value] of Object.entries(%s)) localStorage.setItem(key, value);"""


class Watcher:
    """It says how a context's pages are set up, and hears what happens in them. None of it may wait."""

    most_tabs = 1
    script = ""
    """It runs in every document, before the page's own scripts."""
    patterns: Sequence[Fields] = ()
    """Requests that match are paused for `takes`."""
    overrides: Mapping[str, str] = {}
    """These replace the headers of the same names that a paused request has."""

    def prepare(self, target: Target) -> None:
        """The target has not yet run."""

    def opened(self, tab: Tab | None) -> None:
        """It is None for a tab that was closed at once, as one too many."""

    def closed(self, tab: Tab) -> None:
        pass

    def hear(self, tab: Tab, target: Target, event: str, fields: Fields) -> None:
        pass

    def hear_download(self, fields: Fields) -> None:
        """It hears of every context's downloads, since the browser does not say whose they are."""

    def answered(self, tab: Tab, asked: Asked) -> None:
        """A response has begun, or a request has failed."""

    def takes(self, tab: Tab, target: Target, paused: Fields) -> bool:
        """Says whether it will let the paused request go on, or fail it, by itself."""
        return False


class Context:
    def __init__(self, devtools: DevTools, name: str, gate: Gate, user_agent: str, watcher: Watcher) -> None:
        self.devtools, self.name, self.gate, self.watcher = devtools, name, gate, watcher
        self.tabs: list[Tab] = []
        self.crashed = trio.Event()
        self.signed_in: dict[Origin, SignedIn] = {}
        self._user_agent = user_agent
        self._has_tab = trio.Event()

    async def new_tab(self) -> Tab:
        self._has_tab = trio.Event()
        await self.devtools.call("Target.createTarget", url="about:blank", browserContextId=self.name)
        await self._has_tab.wait()
        tab = self.tabs[-1]
        # What it was told may not otherwise carry over to the process that its first navigation starts.
        await tab.top.call("Page.getFrameTree")
        return tab

    async def sign_in(self, signed: SignedIn, tab: Tab) -> None:
        """The tab is about to go to the site."""
        sign_in = signed.sign_in
        self.signed_in[sign_in.origin] = signed
        await cookies.put(self.devtools, self.name, sign_in)
        if sign_in.storage:
            origin = f"{sign_in.origin.scheme}://{sign_in.origin}"
            source = _FILL_STORAGE % (json.dumps(origin), json.dumps(sign_in.storage))
            await tab.top.call("Page.addScriptToEvaluateOnNewDocument", source=source)
        for target in (target for each in self.tabs for target in each.targets.values()):
            self._intercept(target)

    async def renew_sign_ins(self, tab: Tab | None) -> None:
        """The tab's storage is read if it shows the site, so its scripts must not be stuck."""
        jar = await cookies.of(self.devtools, self.name) if self.signed_in else []
        for origin, signed in [*self.signed_in.items()]:
            storage = None
            if (
                tab
                and signed.sign_in.storage
                and origin_of(tab.loaded.url) == origin
                and not tab.loaded.is_error
            ):
                with suppress(Rejected), trio.move_on_after(2):
                    storage = await cookies.storage_of(tab.top)
            await signed.renew(jar, storage)

    async def take_up(self, newer: SignedIn) -> None:
        """Another reader may have had the site replace a cookie, and the old one may no longer work."""
        jar = {(each.key, each.value) for each in await cookies.of(self.devtools, self.name)}
        if any((each.key, each.value) not in jar for each in newer.sign_in.cookies if each.is_live):
            await cookies.put(self.devtools, self.name, newer.sign_in)
            self.signed_in[newer.sign_in.origin] = newer

    def sign_in_at(self, url: str) -> SignIn | None:
        origin, held = origin_of(url), (each.sign_in for each in self.signed_in.values())
        return next((each for each in held if origin and each.reaches(origin)), None)

    def failure_of(self, url: str, error: str) -> Failure:
        return failure_of(self.gate, url, error)

    def supervise(self, listener: Callable[..., None], *arguments: object) -> None:
        """One task hears every context, so an error here must end this one and not the browser."""
        try:
            listener(*arguments)
        except Exception:
            log.exception("following a page failed")
            self.crashed.set()

    def adopt(self, fields: Fields, tab: Tab | None = None, parent: Target | None = None) -> None:
        """The browser has made a tab, or a frame or a worker in one, which waits for our word to run."""
        about = fields["targetInfo"]
        target = Target(self.devtools, fields["sessionId"], about["targetId"], about["type"], parent)
        if is_new := tab is None:
            if len(self.tabs) >= self.watcher.most_tabs:
                target.tell("Runtime.runIfWaitingForDebugger")  # Its opener would otherwise hang.
                self.devtools.tell("Target.closeTarget", targetId=target.id)
                self.watcher.opened(None)
                return
            self.tabs.append(Tab(target, about.get("openerId", ""), self.watcher.answered))
        tab = tab or self.tabs[-1]
        if len(tab.targets) < _MOST_TARGETS:
            tab.targets[target.session] = target
            self.devtools.listeners[target.session] = partial(self.supervise, self._hear, tab, target)
            self._prepare(target)
        if is_new:
            self.watcher.opened(tab)
            self._has_tab.set()

    def drop(self, session: str) -> None:
        for tab in [tab for tab in self.tabs if session in tab.targets]:
            gone = tab.targets.pop(session)
            self.devtools.forget(session)
            for inner in [each for each in tab.targets.values() if each.parent is gone]:
                self.drop(inner.session)
            if gone is tab.top:
                self.tabs.remove(tab)
                self.watcher.closed(tab)

    def forget(self) -> None:
        for session in [session for tab in self.tabs for session in tab.targets]:
            self.devtools.forget(session)

    def _prepare(self, target: Target) -> None:
        target.tell("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=4096)
        target.tell("Network.setUserAgentOverride", userAgent=self._user_agent)
        if target.kind in _HAS_FRAMES:
            target.tell("Inspector.enable")
            target.tell("Page.enable")
            target.tell("Page.addScriptToEvaluateOnNewDocument", source=scripts.DRAIN + self.watcher.script)
        self._intercept(target)
        self.watcher.prepare(target)
        target.tell("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True)
        target.tell("Runtime.runIfWaitingForDebugger")

    def _intercept(self, target: Target) -> None:
        """The browser asks for the proxy's password only for a paused request, and then remembers it."""
        with_headers = (origin for origin, each in self.signed_in.items() if each.sign_in.headers)
        patterns = [{"resourceType": "Document"}, *self.watcher.patterns]
        patterns += [{"urlPattern": f"{origin.scheme}://{origin}/*"} for origin in with_headers]
        if target.kind in _HAS_FRAMES:
            target.tell("Fetch.enable", patterns=patterns, handleAuthRequests=True)

    def _hear(self, tab: Tab, target: Target, event: str, fields: Fields) -> None:
        if event == "Target.attachedToTarget":
            self.adopt(fields, tab, target)
        elif event == "Target.detachedFromTarget":
            self.drop(fields["sessionId"])
        elif event == "Inspector.targetCrashed" and target is tab.top:
            self.crashed.set()
        elif event == "Fetch.authRequired":
            answer = {"response": "CancelAuth"}
            if fields["authChallenge"].get("source") == "Proxy":
                answer = {"response": "ProvideCredentials", "username": USER, "password": self.gate.password}
            target.tell("Fetch.continueWithAuth", requestId=fields["requestId"], authChallengeResponse=answer)
        elif event == "Fetch.requestPaused":
            if not self.watcher.takes(tab, target, fields):
                self._resume(tab, target, fields)
        else:
            tab.hear(event, fields)
            self.watcher.hear(tab, target, event, fields)

    def _resume(self, tab: Tab, target: Target, paused: Fields) -> None:
        """A redirect drops the headers that are changed here."""
        own = {name.lower(): value for name, value in paused["request"]["headers"].items()}
        new = {name.lower(): value for name, value in self.watcher.overrides.items() if name.lower() in own}
        new |= {name.lower(): value for name, value in self._sign_in_headers(tab, paused).items()}
        headers = [{"name": name, "value": value} for name, value in (own | new).items()]
        changes = {"headers": headers} if new and not has_response(paused) else {}
        target.tell("Fetch.continueRequest", requestId=paused["requestId"], **changes)

    def _sign_in_headers(self, tab: Tab, paused: Fields) -> Mapping[str, str]:
        """Another site's page must not send requests in the person's name."""
        request, frame = paused["request"], paused.get("frameId", "")
        if not ((origin := origin_of(request["url"])) and (signed := self.signed_in.get(origin))):
            return {}
        is_visit = (paused["resourceType"], request["method"], frame) == ("Document", "GET", tab.top.id)
        # A form may be sent into a new tab, which has no address yet.
        askers = tab.documents.get(frame, tab.loaded).url, request["headers"].get("Origin", "")
        is_own = origin in map(origin_of, askers)
        return signed.sign_in.headers if is_visit or is_own else {}


def has_response(paused: Fields) -> bool:
    return "responseStatusCode" in paused or "responseErrorReason" in paused
