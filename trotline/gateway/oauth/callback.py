"""Takes the answer that an issuer sends back through the browser: on loopback, or pasted (RFC 8252)."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qsl

import trio

from trotline.failures import Unavailable
from trotline.fetch.guard import is_loopback, literal_address
from trotline.fetch.urls import parse_url
from trotline_actors.tasks import open_plain_nursery

_REQUEST_SECONDS = 10
_MAX_REQUEST = 1 << 16
_AT_ONCE = 16
_HEAD = "Content-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n"
_TAKEN = f"HTTP/1.1 200 OK\r\n{_HEAD}Trotline has the answer. You can close this page.\n"
_IGNORED = f"HTTP/1.1 400 Bad Request\r\n{_HEAD}This is not the login that Trotline is waiting for.\n"


class Callback:
    def __init__(self, uri: str, *, listens: bool = True) -> None:
        self.uri, self.listens = uri, listens
        self.state = secrets.token_urlsafe(24)
        self._fields: dict[str, str] = {}
        self._answered = trio.Event()

    def offer(self, address: str) -> bool:
        """Whether it answers this login. Any page that the browser has open can send us others."""
        if (fields := self._ours(address)) and not self._answered.is_set():
            self._fields = fields
            self._answered.set()
        return bool(fields)

    async def answer(self) -> dict[str, str]:
        await self._answered.wait()
        return self._fields

    def _ours(self, address: str) -> dict[str, str]:
        fields = dict(parse_qsl(address.strip().partition("?")[2].partition("#")[0], keep_blank_values=True))
        state = fields.get("state", "")
        return fields if state.isascii() and secrets.compare_digest(state, self.state) else {}

    async def _listen(self, listener: trio.SocketListener, accepting: trio.Lock) -> None:
        while True:
            async with accepting:
                stream = await listener.accept()
            async with stream:
                with trio.move_on_after(_REQUEST_SECONDS), suppress(trio.BrokenResourceError):
                    await self._serve(stream)

    async def _serve(self, stream: trio.SocketStream) -> None:
        head = b""
        while b"\r\n\r\n" not in head and len(head) < _MAX_REQUEST and (chunk := await stream.receive_some()):
            head += chunk
        target = head.decode("latin-1").partition(" ")[2].partition(" ")[0]
        try:  # the page goes first, since taking the answer ends the listening
            await stream.send_all((_TAKEN if self._ours(target) else _IGNORED).encode())
        finally:
            self.offer(target)


@asynccontextmanager
async def open_callback(uri: str) -> AsyncIterator[Callback]:
    """With no `uri`, on any free port. One that is not on this machine can only be pasted."""
    origin = parse_url(uri).origin if uri else None
    if origin and not (origin.scheme == "http" and is_loopback(origin.host)):
        yield Callback(uri, listens=False)
        return
    host, port = (literal_address(origin.host), origin.port) if origin else (None, 0)
    try:
        [listener] = await trio.open_tcp_listeners(port, host=str(host or "127.0.0.1"))
    except OSError as error:
        raise Unavailable(
            f"cannot listen for the login on port {port} ({error.strerror})",
            "Close the program that uses it, or change callbackPort",
        ) from None
    callback = Callback(uri or f"http://127.0.0.1:{listener.socket.getsockname()[1]}/callback")
    accepting = trio.Lock()
    async with listener, open_plain_nursery() as nursery:
        for _ in range(_AT_ONCE):  # browsers open connections ahead of need, and leave them silent
            nursery.start_soon(callback._listen, listener, accepting)
        yield callback
        nursery.cancel_scope.cancel()
