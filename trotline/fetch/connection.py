"""One connection to one origin. This is the only module that knows httpx.

httpx's pool loses slots and sockets when a request is cancelled, and slows as it grows. So each of these has
a pool of one, keeps hold of its own sockets, and is thrown away whole after anything but a clean exchange.

httpx has no public way to choose who opens its sockets, so we set its pool's `_network_backend` and give it
httpcore's `TrioStream`. Without them the guard never sees the address that is connected to, and
`test_the_guard_checks_every_redirect_and_trust_is_not_inherited` fails.
"""

import ssl
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import httpcore
import httpx
import socksio
import trio
from httpcore._backends.trio import TrioStream

from trotline import __version__
from trotline.failures import Failure, HttpError, InvalidArgument, NotFound, Unavailable
from trotline.fetch.decompress import ACCEPTED
from trotline.fetch.guard import AddressGuard, has_public_name, is_public
from trotline.fetch.messages import Request, Response
from trotline.fetch.proxies import CHECK_PROXY, well_formed
from trotline.fetch.sockets import connect, tls_context
from trotline.fetch.spacing import Spacer
from trotline.fetch.urls import Origin
from trotline.settings.certificates import certificate_failure

USER_AGENT = f"Trotline/{__version__} (an MCP server, reading for one user)"

_MAX_COOKIES = 50
_DEFAULT_HEADERS = {"user-agent": USER_AGENT, "accept": "*/*", "accept-encoding": ACCEPTED}


class Dropped(Unavailable):
    """The connection closed before any answer came."""


@dataclass(frozen=True)
class Incoming:
    """A response whose body is still on the wire, and still compressed."""

    status: int
    headers: dict[str, str]
    chunks: AsyncIterator[bytes]
    is_public: bool = True


class RedirectCookies:
    """For the length of one chain of redirects. Many sites set one and redirect until it comes back."""

    def __init__(self) -> None:
        self._jar = httpx.Cookies()

    def collect(self, response: Response) -> None:
        lines = response.headers["set-cookie"].encode("latin-1").split(b"\n")[:_MAX_COOKIES]
        headers, request = [(b"set-cookie", line) for line in lines], _for_cookies(response.url)
        self._jar.extract_cookies(httpx.Response(response.status, headers=headers, request=request))

    def header_for(self, url: str) -> str:
        with suppress(httpx.InvalidURL, UnicodeError):  # sending the request gives the proper failure
            self._jar.set_cookie_header(request := _for_cookies(url))
            return dict(request.headers.raw).get(b"Cookie", b"").decode("latin-1")
        return ""


def _for_cookies(url: str) -> httpx.Request:
    return httpx.Request("GET", url, headers={"host": urlsplit(url).netloc})


class _Sockets(httpcore.AsyncNetworkBackend):
    def __init__(self, guard: AddressGuard | None, *, to_proxy: bool) -> None:
        self._guard = None if to_proxy else guard
        self._to_proxy = to_proxy
        self._stream: trio.SocketStream | None = None
        self.reached_public = False

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        self.close()
        try:
            self._stream = await connect(host, port, self._guard)
        except (NotFound, Unavailable) as failure:
            if self._to_proxy:
                raise Unavailable(f"cannot reach the proxy: {failure.cause}", CHECK_PROXY) from None
            raise
        with suppress(OSError):  # The peer has gone already, and the request will say so.
            self.reached_public = is_public(ip_address(self._stream.socket.getpeername()[0]))
        return TrioStream(self._stream)

    def close(self) -> None:
        if self._stream:
            self._stream.socket.close()
            self._stream = None


class Connection:
    def __init__(self, origin: Origin, guard: AddressGuard | None, proxy: str | None) -> None:
        self._origin = origin
        self._guard = guard
        self._proxy = proxy and well_formed(proxy)
        self._sockets = _Sockets(guard, to_proxy=bool(proxy))
        self._transport: httpx.AsyncHTTPTransport | None = None

    @property
    def used(self) -> bool:
        return self._transport is not None

    def close(self) -> None:
        self._sockets.close()
        self._transport = None

    @asynccontextmanager
    async def exchange(self, request: Request, spacer: Spacer | None = None) -> AsyncIterator[Incoming]:
        """The connection is kept only if the body was read to its end."""
        if self._proxy and self._guard:
            self._guard.check_host(self._origin.host, self._origin.port)
        response, reusable = None, False
        try:
            outgoing = _translate(request, self._origin)
            if spacer and request.spacing:
                outgoing.extensions["trace"] = partial(_wait_before_writing, spacer, request.spacing)
            response = await self._open().handle_async_request(outgoing)
            chunks = response.aiter_raw()
            public = has_public_name(self._origin.host) if self._proxy else self._sockets.reached_public
            try:
                yield Incoming(response.status_code, _headers(response), chunks, public)
                reusable = response.is_closed
            finally:
                await _finalise(chunks, response)
        except (httpx.TransportError, ssl.SSLError, httpcore.ProtocolError, socksio.SOCKSError) as error:
            raise self._failure(error, answered=response is not None) from None
        finally:
            if not reusable:
                self.close()

    def _open(self) -> httpx.AsyncHTTPTransport:
        if self._transport is None:
            limits = httpx.Limits(max_connections=1, keepalive_expiry=30)
            try:
                proxy = self._proxy and httpx.Proxy(
                    self._proxy, ssl_context=tls_context() if self._proxy.startswith("https:") else None
                )
                self._transport = httpx.AsyncHTTPTransport(
                    verify=tls_context(), limits=limits, proxy=proxy or None
                )
            except (ValueError, httpx.InvalidURL):
                raise Unavailable("the proxy's address is not valid", CHECK_PROXY) from None
            self._transport._pool._network_backend = self._sockets
        return self._transport

    def _failure(self, error: BaseException, *, answered: bool) -> Failure:
        origin = self._origin
        if untrusted := certificate_failure(str(origin), error):
            return untrusted
        if isinstance(error, httpx.ProxyError | socksio.SOCKSError):
            return Unavailable(
                f"the proxy would not connect to {origin} ({str(error)[:80]})", "Check the proxy"
            )
        if isinstance(error, httpx.LocalProtocolError):  # its text would quote the header
            return InvalidArgument("a request header holds characters that HTTP forbids", "Check your keys")
        if answered:
            return HttpError(f"{origin} broke off in the middle of its response", "Try again")
        if isinstance(error, httpx.ConnectError | ssl.SSLError):
            return Unavailable(f"the TLS handshake with {origin} failed", "Check the scheme and the port")
        return Dropped(f"{origin} closed the connection without a valid HTTP response", "Try again later")


async def _wait_before_writing(spacer: Spacer, spacing: float, event: str, details: dict[str, Any]) -> None:
    """httpcore calls this at each step. Opening a proxy's tunnel is part of connecting."""
    if event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
        await spacer.wait(spacing)


def _translate(request: Request, origin: Origin) -> httpx.Request:
    # Left to find the host itself, httpx refuses names that browsers open, such as those with emoji.
    headers = (
        {"host": str(origin)} | _DEFAULT_HEADERS | {name.lower(): value for name, value in request.headers}
    )
    encoded = [(name.title(), value.encode("latin-1", "replace")) for name, value in headers.items()]
    try:
        return httpx.Request(
            request.method,
            request.url,
            headers=[(n.encode(), v) for n, v in encoded],
            content=request.body or None,
        )
    except (httpx.InvalidURL, UnicodeError):
        raise InvalidArgument("the URL is malformed", "Give a URL such as https://example.com/page") from None


def _headers(response: httpx.Response) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in response.headers.raw:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        if name not in headers:
            headers[name] = value
        elif name not in ("location", "content-type", "etag", "last-modified"):
            headers[name] += ("\n" if name == "set-cookie" else ", ") + value
    return headers


async def _finalise(chunks: Any, response: httpx.Response) -> None:
    """Unwind httpx's generators now rather than at garbage collection. Closing does not wait for the peer."""
    if not response.is_closed:
        with trio.move_on_after(1, shield=True):
            await chunks.aclose()
            await response.aclose()
