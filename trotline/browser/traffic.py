"""What a tab has asked the network for and is still waiting for, from the browser's own events."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from trotline.browser.devtools import Fields

CORS = "CORS"
_MOST_PENDING = 2000
_ENDLESS = frozenset({"EventSource", "Media", "Ping", "Prefetch", "CSPViolationReport", "Preflight", "Other"})
"""A page does not wait for these."""


@dataclass
class Asked:
    url: str
    method: str
    kind: str
    frame: str
    document: str
    """It is the id of the document that asked, or of the one that it loads."""
    body_hash: int
    began: float = field(default_factory=trio.current_time)
    requested_at: float = field(default_factory=time.time)
    status: int = 0
    size: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    error: str = ""
    """It is the browser's name for why there was no whole response."""
    until: float = math.inf
    """It is not waited for after this."""


class Traffic:
    def __init__(self, on_answer: Callable[[Asked], None]) -> None:
        self.last_answer_at = trio.current_time()
        self.count = 0
        """It rises with each request."""
        self.changed = trio.Event()
        self._on_answer = on_answer
        self._pending: dict[str, Asked] = {}
        self._sockets: dict[str, str] = {}

    def pending(self, since: float = -math.inf) -> list[Asked]:
        now = trio.current_time()
        return [each for each in self._pending.values() if each.began >= since and each.until > now]

    def expect(self, what: str, seconds: float, address: str = "") -> None:
        """The page has begun something that is no request, such as opening a tab."""
        self._begin(what, Asked(address, "", "Expected", "", "", 0, until=trio.current_time() + seconds))

    def end(self, key: str) -> Asked | None:
        if asked := self._pending.pop(key, None):
            self.last_answer_at = trio.current_time()
            self._wake()
        return asked

    def abandon(self, is_gone: Callable[[Asked], bool]) -> None:
        """The browser says no more of the requests of a document that has gone."""
        for key in [key for key, each in self._pending.items() if is_gone(each)]:
            self.end(key)

    def hear(self, event: str, fields: Fields) -> None:
        key = fields.get("requestId", "")
        if event == "Network.requestWillBeSent":
            self._ask(key, fields)
        elif event == "Network.webSocketFrameSent":
            self.expect(key, 0.5)
        elif event == "Network.webSocketCreated":
            self._sockets[key] = fields["url"]
            if len(self._sockets) > _MOST_PENDING:
                del self._sockets[next(iter(self._sockets))]
        elif event == "Network.webSocketFrameError" and (url := self._sockets.pop(key, "")):
            error = fields["errorMessage"] or "it could not connect"
            self._on_answer(
                Asked(f"http{url.removeprefix('ws')}", "WebSocket", "WebSocket", "", "", 0, error=error)
            )
        elif event == "Network.dataReceived" and (asked := self._pending.get(key)):
            asked.size += fields["dataLength"]
        elif event == "Network.responseReceived" and (asked := self._pending.get(key)):
            self._answer(asked, fields["response"])
        elif event == "Network.responseReceivedExtraInfo" and (asked := self._pending.get(key)):
            if asked.kind != "Document":  # If CORS then hides the response, this is all that we hear of it.
                asked.status, asked.headers = fields["statusCode"], _lowered(fields["headers"])
        elif event in ("Network.loadingFinished", "Network.webSocketFrameReceived"):
            self.end(key)
        elif event == "Network.loadingFailed" and (asked := self.end(key)):
            cors = fields.get("corsErrorStatus", {}).get("corsError")
            asked.error = f"{CORS}: {cors}" if cors else fields.get("blockedReason") or fields["errorText"]
            self._on_answer(asked)

    def _ask(self, key: str, fields: Fields) -> None:
        request, kind = fields["request"], fields.get("type", "Other")
        if (redirected := self._pending.pop(key, None)) and "redirectResponse" in fields:
            self._answer(redirected, fields["redirectResponse"])
        if request["url"].startswith(("http://", "https://")):
            frame, body = fields.get("frameId", ""), hash(request.get("postData", ""))
            asked = Asked(request["url"], request["method"], kind, frame, fields.get("loaderId", ""), body)
            asked.until = -math.inf if kind in _ENDLESS else math.inf
            self._begin(key, asked)

    def _answer(self, asked: Asked, response: Fields) -> None:
        asked.status, asked.headers = response["status"], _lowered(response["headers"])
        self._on_answer(asked)

    def _begin(self, key: str, asked: Asked) -> None:
        self._pending[key] = asked
        if len(self._pending) > _MOST_PENDING:
            del self._pending[next(iter(self._pending))]
        self.count += 1
        self._wake()

    def _wake(self) -> None:
        self.changed.set()
        self.changed = trio.Event()


def _lowered(headers: dict[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}
