"""Answers a page's requests through our own fetcher, so that the guard, proxies and limits all apply."""

import re
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urljoin

import trio
from msgspec.structs import replace

from trotline.browser.devtools import Fields, Rejected
from trotline.browser.page import Tab
from trotline.failures import Failure, HttpError, InvalidArgument, RefusedAddress
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.freshness import NO_CACHE
from trotline.fetch.host import REDIRECTS
from trotline.fetch.messages import Request, Response
from trotline.fetch.urls import parse_url

Check = Callable[[Response], Awaitable[None]]
"""Raises a `Failure` for a main document whose scripts must not run."""

_AT_ONCE = 16
_LONGEST_BLOCK = 10.0
_MAX_REQUESTS = 1000
_MAX_DOWNLOADS = 5
"""All of a page's requests together may weigh this many times the limit of one."""

_BLOCKING = frozenset({"Script", "Stylesheet", "Document"})
_DATA = frozenset({"XHR", "Fetch"})
_MAY_HOLD_TEXT = _DATA | {"Script", "Document"}
_SKIPPED = frozenset(
    {
        "Image",
        "Media",
        "Font",
        "TextTrack",
        "Manifest",
        "Ping",
        "Prefetch",
        "CSPViolationReport",
        "EventSource",
    }
)
_SEEN = frozenset({"Image", "Font"})
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_CLOSED_ROOT = re.compile(rb"""(<template\s[^<>]{0,200}shadowrootmode=["']?)closed""")
_OF_THE_WIRE = frozenset(
    {"accept-encoding", "connection", "content-encoding", "content-length", "host", "transfer-encoding"}
)


class Traffic:
    def __init__(
        self,
        page: Tab,
        fetcher: Fetcher,
        max_download: int,
        trusted_host: str | None,
        last_moment: float,
        check: Check | None,
        fresh: bool,
        with_pictures: bool = False,
    ) -> None:
        self.lacks_frames = False
        """Whether the page asked for a video, or for a frame that we do not load."""
        self._skipped = _SKIPPED - _SEEN if with_pictures else _SKIPPED
        self.navigating = False
        self.incomplete = False
        """Whether we gave up on something that the page asked for, which another try may get."""
        self.documents_asked = 0
        self.last_answer_at = trio.current_time()
        self._page = page
        self._check = check
        self._fresh = fresh
        self._fetcher = fetcher
        self._trusted_host = trusted_host
        self._last_moment = last_moment
        self._bytes_left = max_download * _MAX_DOWNLOADS
        self._requests_left = _MAX_REQUESTS
        self._slots = trio.Semaphore(_AT_ONCE)
        self._pending = 0
        self._redirects = 0
        self._document: Response | None = None
        self._loaded: list[tuple[bool, Response]] = []
        """These have no bodies. Each is marked if it counts as content from any site."""
        self._failed: dict[tuple[str, int], str] = {}
        """It gives the cause for a request's URL and the hash of its body."""
        self._early: Response | Failure | None = None
        self._navigation = trio.CancelScope()

    @property
    def busy(self) -> bool:
        return self._pending > 0

    @property
    def failure(self) -> str:
        """Names a request to the page's own site that failed, and that no retry made good."""
        for (url, _), cause in self._failed.items():
            if self._is_own(url):
                return f"{parse_url(url).origin}: {cause}"
        return ""

    async def serve(self, render: trio.CancelScope) -> None:
        """Cancels `render` when the main document leaves nothing to render. See `early_result`."""
        async with trio.open_nursery() as nursery:
            async for paused in self._page.paused_requests:
                self._requests_left -= 1
                if self._requests_left < 0 or self._bytes_left < 0:
                    self.incomplete = True
                    self._refuse(paused)
                elif paused["resourceType"] == "Document" and paused["frameId"] == self._page.frame:
                    nursery.start_soon(self._answer_main, paused, render)
                elif self._is_needed(paused):
                    nursery.start_soon(self._answer_part, paused)
                else:
                    self.lacks_frames |= paused["resourceType"] in ("Document", "Media")
                    self._refuse(paused)

    def early_result(self) -> Response | None:
        if isinstance(self._early, Failure):
            raise self._early
        return self._early and replace(self._early, earlier=self._sources())

    def document_as(self, address: str, html: bytes) -> Response:
        if not self._document or not address.startswith(("http://", "https://")):
            raise HttpError("the page led the browser to something that it cannot show", "Try another source")
        headers = {name: value for name, value in self._document.headers.items() if name not in _OF_THE_WIRE}
        headers["content-type"] = "text/html; charset=utf-8"
        url, earlier = address.partition("#")[0], self._sources()
        return replace(self._document, url=url, headers=headers, body=html, earlier=earlier)

    def _sources(self) -> tuple[Response, ...]:
        """Their headers limit the page's reuse. Other sites' scripts and beacons are mostly analytics."""
        return tuple(each for is_content, each in self._loaded if is_content or self._is_own(each.url))

    def _is_own(self, url: str) -> bool:
        if not self._document:
            return False
        site = self._page.domain or parse_url(self._document.url).origin.host
        return f".{parse_url(url).origin.host}".endswith(f".{site}")

    def _is_needed(self, paused: Fields) -> bool:
        if paused["resourceType"] == "Document" and self._document:
            # Only a frame of the page's own origin can be read into the snapshot.
            origin = parse_url(self._document.url).origin
            return bool(paused["request"]["url"].startswith(f"{origin.scheme}://{origin}/"))
        return paused["resourceType"] not in self._skipped

    async def _answer_main(self, paused: Fields, render: trio.CancelScope) -> None:
        self._navigation.cancel()  # the browser has given up any earlier one
        self.documents_asked += 1
        self.navigating = True
        with trio.CancelScope() as self._navigation:
            try:
                response = await self._fetch(paused, obey_retry_after=True)
                if _is_redirect(response):
                    self._count_redirect(response)
                    await self._fulfil(paused, response)
                elif _is_html(response):
                    if self._check:
                        await self._check(response)
                    self._document, self._redirects = response, 0
                    await self._fulfil(paused, response, as_page=True)
                elif self._document and not response.body:
                    self._refuse(paused)  # the page stays where it is
                else:
                    self._early = response
            except Failure as failure:
                self._early = failure
            self.navigating = False
            if self._early:
                render.cancel()

    def _count_redirect(self, response: Response) -> None:
        self._redirects += 1
        if self._redirects > self._fetcher.max_redirects:
            raise self._fetcher.too_many_redirects(parse_url(response.url).origin)

    async def _answer_part(self, paused: Fields) -> None:
        timeout = float("inf")
        if paused["resourceType"] in _BLOCKING:  # fail it while the rest of the page still has time to run
            timeout = min(_LONGEST_BLOCK, max(0, self._last_moment - trio.current_time()) / 2)
        self._pending += 1
        try:
            with suppress(Failure), trio.move_on_after(timeout) as waiting:
                async with self._slots:
                    await self._fulfil(paused, await self._fetch(paused, obey_retry_after=False))
                return
            self.incomplete |= waiting.cancelled_caught
            self._refuse(paused, "Failed")
        finally:
            self._pending -= 1
            self.last_answer_at = trio.current_time()

    async def _fetch(self, paused: Fields, *, obey_retry_after: bool) -> Response:
        asked, kind = paused["request"], paused["resourceType"]
        headers = {
            name: value for name, value in asked["headers"].items() if name.lower() not in _OF_THE_WIRE
        }
        if self._fresh:
            headers = {name: value for name, value in headers.items() if name.lower() != "cache-control"}
            headers.update([NO_CACHE])
        request = Request(
            asked["url"],
            asked["method"],
            tuple(headers.items()),
            b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ())),
            trusted=parse_url(asked["url"]).origin.host == self._trusted_host,
            follow_redirects=False,
        )
        key = request.url, hash(request.body)
        try:
            response = await self._fetcher.fetch(request, obey_retry_after=obey_retry_after)
        except Failure as failure:
            if kind in _MAY_HOLD_TEXT:
                self._failed[key] = failure.kind
            raise
        self._bytes_left -= len(response.body)
        if kind in _MAY_HOLD_TEXT:
            has_data = kind in _DATA and response.status == 200 and bool(response.body)
            self._loaded.append((has_data or kind == "Document", replace(response, body=b"")))
            if response.status >= 500 or response.status in (408, 429):
                self._failed[key] = f"HTTP {response.status}"
            else:
                self._failed.pop(key, None)
        return response

    async def _fulfil(self, paused: Fields, response: Response, *, as_page: bool = False) -> None:
        headers = {name: value for name, value in response.headers.items() if name not in _OF_THE_WIRE}
        if _is_redirect(response):
            headers["location"] = _checked_location(response)
        body = response.body
        if as_page:
            body = _CLOSED_ROOT.sub(rb"\1open", body)  # no script could read a closed one
            headers.pop("content-disposition", None)
            headers.setdefault("content-type", "text/html")
        lines = "\0".join(f"{name}: {line}" for name, value in headers.items() for line in value.split("\n"))
        with suppress(Rejected):
            await self._page.call(
                "Fetch.fulfillRequest",
                requestId=paused["requestId"],
                responseCode=response.status,
                responsePhrase="-",  # without one, the browser refuses a status that it does not know
                binaryResponseHeaders=b64encode(lines.encode("latin-1", "replace")).decode(),
                body=b64encode(body).decode(),
            )
            return
        self._refuse(paused)

    def _refuse(self, paused: Fields, reason: str = "Aborted") -> None:
        self._page.tell("Fetch.failRequest", requestId=paused["requestId"], errorReason=reason)


def _is_redirect(response: Response) -> bool:
    return response.status in REDIRECTS and "location" in response.headers


def _is_html(response: Response) -> bool:
    start = response.body[:1024].lstrip()
    if not response.body or start.startswith(b"%PDF-"):
        return False
    declared = response.headers.get("content-type", "").lower()
    return declared.startswith(_HTML_TYPES) if declared else start.startswith(b"<")


def _checked_location(response: Response) -> str:
    """The browser can open files and its own pages without asking us, so it is sent only to the web."""
    try:
        url = parse_url(urljoin(response.url, response.headers["location"]))
    except (InvalidArgument, ValueError):
        raise RefusedAddress(
            f"{parse_url(response.url).origin} redirected to something that is not a web address",
            "Try another source",
        ) from None
    return f"{url}#{url.fragment}" if url.fragment else str(url)
