"""One tab: its frames, the documents in them, and its traffic."""

from base64 import b64decode
from collections.abc import Callable
from typing import NamedTuple

from trotline.browser.devtools import Fields, Target
from trotline.browser.traffic import Asked, Traffic
from trotline.fetch.urls import Url


class Loaded(NamedTuple):
    """This describes the document that a frame holds."""

    id: str = ""
    url: str = "about:blank"
    domain: str = ""
    """The browser takes its registered domain from the Public Suffix List. An IP address has none."""
    is_error: bool = False
    """The browser shows its own page, since it could not load that address."""
    method: str = ""
    status: int = 0


class Tab:
    def __init__(self, top: Target, opener: str, on_answer: Callable[["Tab", Asked], None]) -> None:
        self.top, self.opener = top, opener
        self.targets = {top.session: top}
        self.documents = {top.id: Loaded()}
        """Each frame has one."""
        self.traffic = Traffic(self._answered)
        self._on_answer = on_answer
        self._coming: Asked | None = None

    @property
    def loaded(self) -> Loaded:
        return self.documents[self.top.id]

    @property
    def is_navigating(self) -> bool:
        """The browser holds our calls back until the next document is there."""
        return any(self.is_next(each) and each.document != self.loaded.id for each in self.traffic.pending())

    def is_next(self, asked: Asked) -> bool:
        """Says whether the request is for a document of the tab's own."""
        return asked.kind == "Document" and asked.frame == self.top.id

    def hear(self, event: str, fields: Fields) -> None:
        if event.startswith("Network."):
            self.traffic.hear(event, fields)
        elif event == "Page.frameNavigated":
            self._enter(fields["frame"])
        elif event == "Page.navigatedWithinDocument":
            frame = fields["frameId"]
            self.documents[frame] = self.documents.get(frame, Loaded())._replace(url=fields["url"])
        elif (
            event == "Page.frameDetached"
            and fields["reason"] == "remove"
            and fields["frameId"] != self.top.id
        ):
            self.documents.pop(fields["frameId"], None)
            self.traffic.abandon(lambda asked: asked.frame == fields["frameId"])

    async def navigate(self, url: Url) -> str:
        """Gives the browser's name for the error, if there is one."""
        address = f"{url}#{url.fragment}" if url.fragment else str(url)  # Many applications route by it.
        reply = await self.top.call("Page.navigate", url=address)
        return "" if reply.get("isDownload") else str(reply.get("errorText", ""))

    async def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height}
        await self.top.call("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1, mobile=False)

    async def screenshot(self) -> bytes:
        return b64decode((await self.top.call("Page.captureScreenshot", format="png"))["data"])

    def _answered(self, asked: Asked) -> None:
        if self.is_next(asked):  # A download or a 204 never becomes the tab's document.
            self._coming = asked
        self._on_answer(self, asked)

    def _enter(self, frame: Fields) -> None:
        url = frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", "")
        new = Loaded(frame["loaderId"], url, frame.get("domainAndRegistry", ""), "unreachableUrl" in frame)
        if is_top := frame["id"] == self.top.id:
            self.documents.clear()
            if (asked := self._coming) and (new.is_error or asked.document == new.id):
                new = new._replace(method=asked.method, status=asked.status)
        self.documents[frame["id"]] = new
        self.traffic.abandon(
            lambda asked: (
                (is_top or asked.frame == frame["id"])
                and asked.document != new.id
                and not (asked.kind == "Document" and asked.frame == frame["id"] and not asked.status)
            )
        )
