"""One HTTP request and its response, over ASGI."""

from collections.abc import Iterable, Mapping
from typing import Any

import trio

from trotline_protocol.outlet import Outbox
from trotline_transports.server.access import Refusal
from trotline_transports.server.options import NetworkOptions
from trotline_transports.server.stream import ClientStream

_EVENT_STREAM = {"content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no"}
_DISCARD_SECONDS = 2


def read_headers(pairs: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """A repeated header is joined, so that it cannot pass a check as one value and be used as another."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in pairs:
        name, value = raw_name.decode("latin-1").lower(), raw_value.strip().decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


class HttpRequest:
    def __init__(self, scope: Mapping[str, Any], receive: Any, send: Any, options: NetworkOptions) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"].rstrip("/")
        self.query: str = scope["query_string"].decode("latin-1")
        self.headers = read_headers(scope["headers"])
        self.stream: ClientStream = scope["state"]["stream"]
        self.principal = ""
        self.roles: frozenset[str] = frozenset()
        self.response_headers: dict[str, str] = {}
        self.status = 0
        self._receive = receive
        self._send = send
        self._options = options
        self._body_ended = False
        self._gone = False

    @property
    def accepts_events(self) -> bool:
        accepted = self.headers.get("accept", "*/*")
        return "text/event-stream" in accepted or "*/*" in accepted

    async def json_body(self) -> bytes:
        if "json" not in self.headers.get("content-type", "json").lower():
            raise Refusal(415, "Send Content-Type: application/json")
        limit, body = self._options.max_message, bytearray()
        declared = self.headers.get("content-length", "")
        too_large = declared.isdecimal() and (len(declared) > 18 or int(declared) > limit)
        with trio.move_on_after(self._options.client_timeout):
            while not (self._body_ended or too_large):
                body += await self._next_piece()
                too_large = len(body) > limit
        if too_large:
            raise Refusal(413, f"The message is larger than the limit of {limit} bytes (max_message_bytes)")
        if self._gone or not self._body_ended:
            raise Refusal(408, "The request's body did not arrive within client_timeout")
        return bytes(body)

    async def respond(self, status: int, body: bytes = b"", content_type: str = "application/json") -> None:
        # A client that is still sending would miss our answer.
        if not await self._discard_body():
            self.response_headers["connection"] = "close"
        await self._start(
            status, {"content-length": str(len(body))} | ({"content-type": content_type} if body else {})
        )
        if self._body_ended:
            await self._send({"type": "http.response.body", "body": body})
            return
        async with trio.open_nursery() as nursery:  # hypercorn cannot finish while its queue to us is full
            nursery.start_soon(self._discard_body)
            await self._send({"type": "http.response.body", "body": body})
            nursery.cancel_scope.cancel()

    def until_disconnected(self) -> trio.CancelScope:
        """Cancels its body when the client goes. ASGI's `send` would never tell."""
        return self.stream.until_client_is_lost()

    async def _discard_body(self) -> bool:
        if not self._body_ended:
            with trio.move_on_after(_DISCARD_SECONDS):
                while not self._body_ended:
                    await self._next_piece()
        return self._body_ended

    async def start_events(self) -> None:
        if not await self._discard_body():
            raise Refusal(408, "The request's body did not arrive in time")
        await self._start(200, _EVENT_STREAM)

    async def send_events(self, frames: Iterable[bytes], name: bytes = b"message") -> None:
        await self._write(b"".join(b"event: %b\ndata: %b\n\n" % (name, frame) for frame in frames))

    async def pump(self, outbox: Outbox) -> None:
        """Send frames as events until the outbox closes, and a comment in each long pause."""
        while True:
            with trio.move_on_after(self._options.keep_alive) as quiet:
                frames = await outbox.take_all()
            if quiet.cancelled_caught:
                await self._write(b":\n\n")
            elif frames:
                await self.send_events(frames)
            else:
                return

    async def end_events(self) -> None:
        await self._send({"type": "http.response.body", "body": b""})

    async def _write(self, data: bytes) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def _start(self, status: int, headers: Mapping[str, str]) -> None:
        self.status = status
        pairs = [
            (name.encode(), value.encode("latin-1"))
            for name, value in {**self.response_headers, **headers}.items()
        ]
        await self._send({"type": "http.response.start", "status": status, "headers": pairs})

    async def _next_piece(self) -> bytes:
        message = await self._receive()
        self._gone = message["type"] == "http.disconnect"
        self._body_ended = not message.get("more_body")
        piece: bytes = message.get("body", b"")
        return piece
