"""The browser's only way to the network: a proxy on loopback that applies the guard and the user's proxy.

Other users of the machine can connect to its port, so it serves only those who know a gate's password.
"""

import base64
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from ipaddress import ip_address

import h11
import trio

from trotline.browser.gate import USER, Gate
from trotline.failures import Failure, TooLarge, Unavailable
from trotline.fetch.connection import Connection, Incoming
from trotline.fetch.guard import has_public_name, is_public
from trotline.fetch.messages import Request
from trotline.fetch.proxies import CHECK_PROXY, proxy_for
from trotline.fetch.tunnels import open_tunnel
from trotline.fetch.urls import Origin, parse_url
from trotline_actors.tasks import open_plain_nursery, time_limit

_MOST_UNKNOWN = 256
"""This many connections may be waiting to say whose they are."""
_HEAD_SECONDS = 10
_CONNECT_SECONDS = 15
_LARGEST_HEAD = 1 << 20
_LARGEST_BODY = 256 << 20
_OF_ONE_HOP = frozenset(
    {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
    | {"proxy-authenticate", "proxy-authorization", "proxy-connection"}
)
_WHO = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="Trotline"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
)
_ENDED = (trio.BrokenResourceError, trio.ClosedResourceError, h11.ProtocolError)


class Proxy:
    def __init__(self, port: int, proxies: Mapping[str, str]) -> None:
        self.port = port
        self._proxies = proxies
        self._gates: dict[bytes, Gate] = {}
        self._unknown = 0

    @contextmanager
    def admitting(self, gate: Gate) -> Iterator[None]:
        key = b"Basic " + base64.b64encode(f"{USER}:{gate.password}".encode())
        self._gates[key] = gate
        try:
            yield
        finally:
            del self._gates[key]
            gate.cut()

    async def serve(self, stream: trio.SocketStream) -> None:
        """A failure only closes the connection, since the browser would show any answer as the site's."""
        with suppress(Failure, *_ENDED):
            browser = _Client(stream)
            if not (head := await self._head(browser)):
                return
            if not (gate := self._gates.get(dict(head.headers).get(b"proxy-authorization", b""))):
                await stream.send_all(_WHO)
                return
            target, is_tunnel = head.target.decode(), head.method == b"CONNECT"
            if is_tunnel:  # A WebSocket without TLS takes a tunnel too.
                target = f"{'http' if target.endswith(':80') else 'https'}://{target}"
            origin = parse_url(target).origin
            with gate.connection(origin):
                proxy = proxy_for(origin, self._proxies)
                await (_tunnel if is_tunnel else partial(_forward, head))(browser, gate, origin, proxy)

    async def _head(self, browser: "_Client") -> h11.Request | None:
        self._unknown += 1
        try:
            with trio.move_on_after(_HEAD_SECONDS if self._unknown <= _MOST_UNKNOWN else 0):
                if isinstance(event := await browser.receive(), h11.Request):
                    return event
        finally:
            self._unknown -= 1
        return None


class _Client:
    def __init__(self, stream: trio.SocketStream) -> None:
        self.stream = stream
        self._http = h11.Connection(h11.SERVER, _LARGEST_HEAD)

    async def receive(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(bytes(await self.stream.receive_some()))
        return event

    async def body(self) -> bytes:
        body = bytearray()
        while isinstance(event := await self.receive(), h11.Data):
            body += event.data
            if len(body) > _LARGEST_BODY:
                raise TooLarge(f"the page sent more than {_LARGEST_BODY >> 20} MiB at once", "Send less")
        return bytes(body)

    async def send(self, event: h11.Event) -> None:
        await self.stream.send_all(self._http.send(event) or b"")


async def _tunnel(browser: _Client, gate: Gate, origin: Origin, proxy: str | None) -> None:
    async def carry(source: trio.abc.Stream, sink: trio.abc.Stream) -> None:
        with suppress(*_ENDED):
            async for chunk in source:
                gate.count(len(chunk))
                await sink.send_all(chunk)
        nursery.cancel_scope.cancel()

    with time_limit(_CONNECT_SECONDS, f"connecting to {origin}"):
        site = await open_tunnel(origin, gate.guard_for(origin), proxy)
    try:
        gate.note(origin, has_public_name(origin.host) if proxy else _is_public(site))
        await browser.stream.send_all(b"HTTP/1.1 200 Connected\r\n\r\n")
        async with open_plain_nursery() as nursery:
            nursery.start_soon(carry, browser.stream, site)
            await carry(site, browser.stream)
    finally:
        await trio.aclose_forcefully(site)


def _is_public(site: trio.abc.Stream) -> bool:
    with suppress(OSError):  # The peer has gone already.
        return isinstance(site, trio.SocketStream) and is_public(ip_address(site.socket.getpeername()[0]))
    return False


async def _forward(
    head: h11.Request, browser: _Client, gate: Gate, origin: Origin, proxy: str | None
) -> None:
    """A connection carries one request, so that nothing meant for another site can follow it."""

    async def until_hung_up() -> None:
        with suppress(*_ENDED):
            await browser.stream.receive_some(1)
        nursery.cancel_scope.cancel()

    headers = ((name.decode(), value.decode("latin-1")) for name, value in head.headers)
    own = tuple(header for header in headers if header[0] not in _OF_ONE_HOP)
    request = Request(head.target.decode(), head.method.decode(), own, await browser.body())
    connection = Connection(origin, gate.guard_for(origin), proxy)
    try:
        async with open_plain_nursery() as nursery:
            nursery.start_soon(until_hung_up)
            async with connection.exchange(request) as incoming:
                gate.note(origin, incoming.is_public)
                await browser.send(_response(incoming, origin))
                async for chunk in incoming.chunks:
                    gate.count(len(chunk))
                    await browser.send(h11.Data(chunk))
            await browser.send(h11.EndOfMessage())
            nursery.cancel_scope.cancel()
    finally:
        connection.close()


def _response(incoming: Incoming, origin: Origin) -> h11.Response:
    if incoming.status == 407:  # The browser would take it for ours, and forget the gate's password.
        raise Unavailable(f"a proxy on the way to {origin} asks for a login", CHECK_PROXY)
    dropped = _OF_ONE_HOP | ({"content-length"} if "transfer-encoding" in incoming.headers else set())
    headers = [
        (name.encode(), line.encode("latin-1"))
        for name, value in incoming.headers.items()
        for line in value.split("\n")
        if name not in dropped
    ]
    return h11.Response(status_code=incoming.status, headers=[*headers, (b"connection", b"close")])


@asynccontextmanager
async def open_proxy(proxies: Mapping[str, str]) -> AsyncIterator[Proxy]:
    try:
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(socket.create_server(("127.0.0.1", 0))))
    except OSError as error:
        raise Unavailable(
            f"the browser's proxy cannot listen on loopback ({error.strerror})", "Try again"
        ) from None
    proxy = Proxy(listener.socket.getsockname()[1], proxies)
    async with listener, open_plain_nursery() as nursery:
        nursery.start_soon(trio.serve_listeners, proxy.serve, [listener])
        yield proxy
        nursery.cancel_scope.cancel()
