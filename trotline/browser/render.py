"""Loads a page in order to read it: what it may skip, and what its text then depends on."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from copy import copy
from typing import NamedTuple

import trio
from msgspec.structs import replace

from trotline.browser import paused as pausing
from trotline.browser import scripts
from trotline.browser.chromium import Chromium
from trotline.browser.context import Context, Watcher, has_response
from trotline.browser.devtools import Fields, Rejected, Target
from trotline.browser.errors import ABORTED, failure_of, origin_of
from trotline.browser.gate import Gate
from trotline.browser.tab import Tab
from trotline.browser.traffic import CORS, Asked
from trotline.failures import Failure, HttpError, UnsupportedType
from trotline.fetch.fetcher import redirect_target, too_many_redirects
from trotline.fetch.freshness import NO_CACHE
from trotline.fetch.host import SharedState, too_large
from trotline.fetch.messages import Response
from trotline.fetch.sign_in import SignedIn
from trotline.fetch.urls import Url, parse_url
from trotline_actors.tasks import open_plain_nursery

Check = Callable[[Response], Awaitable[None]]
"""Raises a `Failure` for a main document whose scripts must not run."""

_LONGEST_BLOCK = 10.0
_MAX_REQUESTS = 1000
_MAX_DOWNLOADS = 5
"""All of a page's requests together may weigh this many times the limit of one."""
_BLOCKING = frozenset({"Script", "Stylesheet", "Document"})
_DATA = frozenset({"XHR", "Fetch"})
_MAY_HOLD_TEXT = _DATA | {"Script", "Document"}
_UNREAD = ("Media", "Ping", "CSPViolationReport")
_SEEN = ("Image", "Font")
_HTML_TYPES = ("text/html", "application/xhtml+xml")


class Opening(NamedTuple):
    url: Url
    trusted: bool = False
    selector: str = ""
    check: Check | None = None
    fresh: bool = False
    """It passes others' caches."""
    signed: SignedIn | None = None
    with_pictures: bool = False


class Render(Watcher):
    script = scripts.UNATTENDED + scripts.OPEN_ROOTS
    tab: Tab

    def __init__(self, opening: Opening, network: SharedState) -> None:
        self.lacks_videos = False
        self.documents_asked = 0
        trusted_host = opening.url.origin.host if opening.trusted else ""
        settings = network.settings
        self.gate = Gate(
            network.guard, trusted_host, settings.max_download_bytes * _MAX_DOWNLOADS + settings.max_pdf_bytes
        )
        self._opening, self._network = opening, network
        self._skipped = _UNREAD if opening.with_pictures else _UNREAD + _SEEN
        self.patterns = [
            {"resourceType": "Document", "requestStage": "Response"},
            *({"resourceType": kind} for kind in (*self._skipped, *(_DATA if opening.fresh else ()))),
        ]
        self.overrides = dict([NO_CACHE] * opening.fresh)
        self._gave_up = False
        self._is_over = False
        self._redirects = 0
        self._asked_at = time.time()
        self._document: Response | None = None
        self._loaded: list[tuple[bool, Response]] = []
        """These have no bodies. Each is marked if it counts as content from any site."""
        self._failed: dict[tuple[str, int], str] = {}
        """It gives the cause for a request's URL and the hash of its body."""
        self._early: Response | Failure | None = None
        self._navigation = trio.CancelScope()

    @property
    def busy(self) -> bool:
        return any(not self.tab.is_next(each) for each in self.tab.traffic.pending())

    @property
    def incomplete(self) -> bool:
        """We gave up on something that the page asked for, which another try may get."""
        return self._gave_up or self.gate.bytes_left < 0

    @property
    def failure(self) -> str:
        """Names a request to the page's own site that failed, and that no retry made good."""
        own = (f"{origin_of(url)}: {cause}" for (url, _), cause in self._failed.items() if self._is_own(url))
        return next(own, "")

    @asynccontextmanager
    async def in_tab(self, chromium: Chromium, last_moment: float) -> AsyncIterator[Tab]:
        """The body is cancelled if the main document leaves nothing to render. See `early_result`."""
        await self._network.cooldowns.wait_for(self._opening.url.origin)
        async with chromium.context(self.gate, self) as context:
            async with open_plain_nursery() as self._nursery:
                try:
                    self.tab = await context.new_tab()
                    if self._opening.signed:
                        await context.sign_in(self._opening.signed, self.tab)
                    self._nursery.start_soon(self._unblock, last_moment)
                    yield self.tab
                finally:
                    self._is_over = True
                self._nursery.cancel_scope.cancel()
            await self._leave(context)

    async def navigate(self) -> None:
        if error := await self.tab.navigate(self._opening.url):
            self._end(failure_of(self.gate, str(self._opening.url), error))
            await trio.lowlevel.checkpoint()

    def early_result(self) -> Response | None:
        if isinstance(self._early, Failure):
            raise self._early
        return self._early and replace(self._early, earlier=self._sources())

    def document_as(self, address: str, html: bytes) -> Response:
        if not self._document or not address.startswith(("http://", "https://")):
            raise HttpError("the page led the browser to something that it cannot show", "Try another source")
        if b"<body>%PDF-" in html[:100]:
            raise UnsupportedType("the site sends a PDF as a web page", "Read it without the browser")
        headers = self._document.headers | {"content-type": "text/html; charset=utf-8"}
        url, earlier = address.partition("#")[0], self._sources()
        return replace(self._document, url=url, headers=headers, body=html, earlier=earlier)

    def prepare(self, target: Target) -> None:
        target.tell("Network.setCacheDisabled", cacheDisabled=self._opening.fresh)
        target.tell("Network.setBypassServiceWorker", bypass=True)

    def closed(self, tab: Tab) -> None:
        self._end(HttpError("the page closed itself in the browser", "Try another source"))

    def hear(self, tab: Tab, target: Target, event: str, fields: Fields) -> None:
        if event == "Page.javascriptDialogOpening":
            target.tell("Page.handleJavaScriptDialog", accept=fields["type"] == "beforeunload")

    def takes(self, tab: Tab, target: Target, paused: Fields) -> bool:
        kind = paused["resourceType"]
        if kind == "Document" and paused["frameId"] == tab.top.id:
            if self._is_over:  # The page lives on for a moment, with nobody left to vet where it goes.
                pausing.refuse(target, paused)
                return True
            if not has_response(paused):
                self.documents_asked, self._asked_at = self.documents_asked + 1, time.time()
            elif "responseStatusCode" in paused:
                self._nursery.start_soon(self._vet, target, paused)
                return True
            return False
        # Only a frame of the page's own origin can be read into the snapshot.
        is_foreign = kind == "Document" and origin_of(paused["request"]["url"]) != origin_of(tab.loaded.url)
        if is_skipped := kind in self._skipped or (is_foreign and not self._opening.with_pictures):
            self.lacks_videos |= kind == "Media"
            pausing.refuse(target, paused)
        return is_skipped

    def answered(self, tab: Tab, asked: Asked) -> None:
        key = asked.url, asked.body_hash
        if (
            asked.error == ABORTED
            or asked.kind not in _MAY_HOLD_TEXT
            or (tab.is_next(asked) and not asked.error)
        ):
            return
        if tab.is_next(asked):
            self._end(failure_of(self.gate, asked.url, asked.error))
        elif len(self._loaded) + len(self._failed) > _MAX_REQUESTS:
            self.gate.count(int(self.gate.bytes_left) + 1)
        elif asked.error and not asked.error.startswith(CORS):  # Any browser would refuse that.
            self._failed[key] = failure_of(self.gate, asked.url, asked.error).kind
        else:
            has_data = (
                asked.kind in _DATA and asked.status == 200 and asked.headers.get("content-length") != "0"
            )
            response = Response(asked.url, asked.status, asked.headers, b"")
            self._loaded.append(
                (has_data or asked.kind == "Document", self._dated(response, asked.requested_at))
            )
            if asked.status >= 500 or asked.status in (408, 429):
                self._failed[key] = f"HTTP {asked.status}"
            else:
                self._failed.pop(key, None)

    async def _leave(self, context: Context) -> None:
        with trio.move_on_after(5):
            await context.renew_sign_ins(None if self._early or self.tab.is_navigating else self.tab)

    async def _unblock(self, last_moment: float) -> None:
        """A script that never comes is failed while the rest of the page still has time to run."""
        while True:
            await trio.sleep(0.1)
            for asked in self.tab.traffic.pending():
                if self.tab.is_next(asked) and asked.size > (
                    most := self._network.settings.max_download_bytes
                ):
                    self._end(too_large(parse_url(asked.url).origin, most, "max_download_bytes"))
                patience = min(_LONGEST_BLOCK, (last_moment - asked.began) / 2)
                is_late = asked.kind in _BLOCKING and trio.current_time() > asked.began + patience
                if is_late and not self.tab.is_next(asked) and (origin := origin_of(asked.url)):
                    self._gave_up = True
                    self.gate.cut(origin)

    async def _vet(self, target: Target, paused: Fields) -> None:
        self._navigation.cancel()  # The browser has given up any earlier one.
        with trio.CancelScope() as self._navigation:
            try:
                with suppress(Rejected):
                    await self._pass_on(target, paused)
            except Failure as failure:
                self._end(failure)

    async def _pass_on(self, target: Target, paused: Fields) -> None:
        response, settings = self._dated(pausing.head_of(paused), self._asked_at), self._network.settings
        self._loaded.append((True, response))
        self._network.cooldowns.note(origin := parse_url(response.url).origin, response)
        if redirect_target(response):
            self._redirects += 1
            if self._redirects > settings.max_redirects:
                raise too_many_redirects(origin, settings.max_redirects)
            target.tell("Fetch.continueRequest", requestId=paused["requestId"])
            return
        if _is_surely_a_page(response) and not self._opening.check:
            # Only the browser can tell a compressed page that breaks off from one that ends.
            self._document, self._redirects = response, 0
            target.tell("Fetch.continueRequest", requestId=paused["requestId"])
            return
        body = await pausing.take_body(target, paused, settings.max_download_bytes, settings.max_pdf_bytes)
        if failure := self.gate.failure_at(origin):
            raise copy(failure)
        if _is_html(response := replace(response, body=body)):
            if self._opening.check:
                await self._opening.check(response)
            self._document, self._redirects = response, 0
            headers = {"content-type": "text/html"} | response.headers | {"content-disposition": "inline"}
            await pausing.give(target, paused, replace(response, headers=headers))
        elif self._document and not body:
            pausing.refuse(target, paused)  # The page stays where it is.
        else:
            self._end(response)

    def _end(self, early: Response | Failure) -> None:
        self._early = self._early or early
        self._nursery.cancel_scope.cancel()

    def _dated(self, response: Response, requested_at: float) -> Response:
        origin = origin_of(response.url)
        return replace(
            response, requested_at=requested_at, is_public=bool(origin and self.gate.is_public(origin))
        )

    def _sources(self) -> tuple[Response, ...]:
        """Their headers limit the page's reuse. Other sites' scripts and beacons are mostly analytics."""
        return tuple(each for is_content, each in self._loaded if is_content or self._is_own(each.url))

    def _is_own(self, url: str) -> bool:
        if not (self._document and (origin := origin_of(url))):
            return False
        site = self.tab.loaded.domain or parse_url(self._document.url).origin.host
        return f".{origin.host}".endswith(f".{site}")


def _is_surely_a_page(head: Response) -> bool:
    headers = head.headers
    is_html = headers.get("content-type", "").lower().startswith(_HTML_TYPES)
    is_shown = headers.get("content-length") != "0" and "content-disposition" not in headers
    return head.status in (200, 203) and is_html and is_shown


def _is_html(response: Response) -> bool:
    start = response.body[:1024].lstrip()
    if not response.body or start.startswith(b"%PDF-"):
        return False
    declared = response.headers.get("content-type", "").lower()
    return declared.startswith(_HTML_TYPES) if declared else start.startswith(b"<")
