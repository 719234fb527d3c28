"""Routes each request on the port to its endpoint, once it has passed the checks."""

import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple

import trio

from trotline_actors.failure import Busy, Unavailable
from trotline_protocol import headers as mcp_headers
from trotline_protocol.connection import Connection, serve_connection
from trotline_protocol.server import Server
from trotline_transports.server import websockets
from trotline_transports.server.access import Access, Refusal
from trotline_transports.server.connection_limit import ConnectionLimit
from trotline_transports.server.endpoints import Endpoints, total_sessions
from trotline_transports.server.hypercorn_bridge import serve_http
from trotline_transports.server.options import Identity, NetworkOptions, PageRequest
from trotline_transports.server.request import HttpRequest, read_headers
from trotline_transports.server.stream import ClientStream

log = logging.getLogger(__name__)

_WEBSOCKET_PATH = "/ws"
_HANDSHAKE = ("host", "connection", "sec-websocket-")
_LEAST_BURST = 256
_CLIENT_LEFT = 499
"""nginx's status for a client that left before its answer."""


class _Head(NamedTuple):
    method: str
    path: str
    headers: Mapping[str, str]


class Application:
    def __init__(self, server: Server, nursery: trio.Nursery, options: NetworkOptions) -> None:
        self.server = server
        self.draining = False
        self.connections = 0
        self.responses: Counter[int] = Counter()
        """Responses are counted by their HTTP status."""
        self._options = options
        self._access = Access(options)
        self.connection_limit = ConnectionLimit(
            options.max_connections, len(options.tokens), open_ended=bool(options.verifier)
        )
        self._stopped = trio.Event()
        self._principals: dict[ClientStream, str] = {}
        """Each connection is listed under the principal of its latest request."""
        self.endpoints = endpoints = Endpoints(server, nursery, self._access, options)
        self._routes = {
            "/mcp": {"POST": endpoints.post, "GET": endpoints.get, "DELETE": endpoints.delete},
            "/sse": {"GET": endpoints.open_sse},
            "/messages": {"POST": endpoints.post_message},
            **{path: {"GET": self._page} for path in options.pages},
        }
        nursery.start_soon(endpoints.sessions.expire_idle)

    def configure(self, options: NetworkOptions) -> set[str]:
        """Takes new tokens, rate limits and documents. Gives the principals that lost their connections."""
        before, was_open = self._options.tokens, not self._access.needs_token
        self._options = options
        self._access.configure(options)
        self.connection_limit.share_among(len(options.tokens))
        self.endpoints.sessions.total = total_sessions(options)
        revoked = {name for name, secret in before.items() if options.tokens.get(name) != secret}
        revoked |= {""} if was_open and self._access.needs_token else set()
        for stream in [stream for stream, principal in self._principals.items() if principal in revoked]:
            stream.abort()
        self.endpoints.sessions.end_all_of(revoked)
        return revoked

    def abort_all(self) -> None:
        self.endpoints.abort_all()
        self._stopped.set()

    async def serve(self, stream: ClientStream) -> None:
        self.connections += 1
        try:
            await self._hand_over(stream, self._serve_http)
            if stream.wants_upgrade:
                await self._hand_over(stream, self._accept_websocket)
        finally:
            self.connections -= 1
            self._principals.pop(stream, None)
            self.connection_limit.release(stream)

    async def _hand_over(
        self, stream: ClientStream, serve: Callable[[ClientStream, _Head], Awaitable[None]]
    ) -> None:
        with stream.in_use():
            head = _read_head(await stream.peek_head())
            try:
                await serve(stream, head)
            except Refusal as refusal:
                self._record(head.method[:20], head.path, refusal.status)
                await stream.send_all(_raw_response(refusal))

    async def _serve_http(self, stream: ClientStream, head: _Head) -> None:
        self.connection_limit.check(self.connections)
        if (head.method, head.path) == ("GET", _WEBSOCKET_PATH):
            stream.upgrade()  # `serve` goes on from here
            return
        # No `max_in_flight` bounds the queue of those with neither a token nor a session.
        is_flooded = self.endpoints.fair_queue.waiting("") >= max(self.server.admission.limit, _LEAST_BURST)
        if is_flooded and head.method == "POST" and mcp_headers.is_modern(head.headers):
            problem = "This client sends requests faster than they can be read"
            raise Refusal(429, problem, {"retry-after": "1"})
        await serve_http(self._asgi, stream)

    async def _accept_websocket(self, stream: ClientStream, head: _Head) -> None:
        identity = await self._admit(stream, head.headers)
        if head.path != _WEBSOCKET_PATH:
            raise Refusal(404, f"The WebSocket endpoint is {_WEBSOCKET_PATH}")
        if head.headers.get("upgrade", "").lower() != "websocket":
            raise Refusal(426, "This is a WebSocket endpoint", {"upgrade": "websocket"})
        if not all(value.isascii() for name, value in head.headers.items() if name.startswith(_HANDSHAKE)):
            raise Refusal(400, "The headers of a WebSocket's handshake must be ASCII")
        await self._access.charge(identity.principal)
        await websockets.accept(stream, self._options, partial(self._serve_websocket, identity))

    async def _serve_websocket(self, identity: Identity, connection: Connection) -> None:
        principal = identity.principal

        async def gate() -> None:
            if self.draining:
                raise Unavailable("the server is shutting down", "Connect again")
            if time.time() >= identity.expires:
                raise Unavailable("this connection's token has expired", "Connect again with a new one")
            try:
                await self._access.charge(principal)
            except Refusal as refusal:
                raise Busy(str(refusal)) from None

        self._record("GET", _WEBSOCKET_PATH, 101, principal)
        await serve_connection(
            self.server,
            connection,
            grace=0,
            stop=self._stopped,
            principal=principal,
            roles=identity.roles,
            gate=gate,
        )

    async def _admit(self, stream: ClientStream, headers: Mapping[str, str]) -> Identity:
        self._access.check_source(headers)
        identity = await self._access.identify(headers)
        if self.draining:
            raise Refusal(503, "The server is shutting down", {"retry-after": "1", "connection": "close"})
        self.connection_limit.claim(stream, identity.principal)
        self._principals[stream] = identity.principal
        return identity

    async def _asgi(self, scope: Mapping[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] == "websocket":  # a pooling proxy upgrades a connection that it has used before
            fields = b"".join(b"%b: %b\r\n" % pair for pair in scope["headers"])
            scope["state"]["stream"].upgrade(b"GET %b HTTP/1.1\r\n%b\r\n" % (scope["raw_path"], fields))
            return
        request = HttpRequest(scope, receive, send, self._options)
        with request.stream.answering():
            try:
                await self._route(request)
            except Refusal as refusal:
                request.response_headers |= refusal.headers
                await request.respond(refusal.status, mcp_headers.error_body(str(refusal)))
            finally:
                self._record(request.method, request.path, request.status or _CLIENT_LEFT, request.principal)

    def _record(self, method: str, path: str, status: int, principal: str = "") -> None:
        self.responses[status] += 1
        if log.isEnabledFor(logging.INFO):
            fields = {"method": method, "path": path[:200], "status": status, "token": principal}
            log.info("request", extra={"fields": fields})

    async def _route(self, request: HttpRequest) -> None:
        if page := self._options.open_pages.get(request.path):
            status, content_type, body = await page()
            await request.respond(503 if self.draining else status, body, content_type)
            return
        if show := self._options.browser_pages.get(request.path):
            shown = await show(PageRequest(request.method, request.query, request.headers))
            request.response_headers |= shown.headers
            await request.respond(shown.status, shown.html.encode(), "text/html; charset=utf-8")
            return
        if document := self._options.documents.get(request.path):
            request.response_headers |= _cross_origin_headers("*", request.headers)
            await request.respond(200, b"" if request.method == "OPTIONS" else document)
            return
        if self._access.is_listed(origin := request.headers.get("origin", "")):
            request.response_headers |= _cross_origin_headers(origin, request.headers)
            if request.method == "OPTIONS":  # a browser's preflight carries no token
                await request.respond(200)
                return
        identity = await self._admit(request.stream, request.headers)
        request.principal, request.roles = identity.principal, identity.roles
        if request.path in self._options.pages and not self._options.may_read_pages(identity):
            raise Refusal(403, "This token needs an access rule with metrics = true")
        if not (methods := self._routes.get(request.path)):
            raise Refusal(
                404,
                f"There is nothing here. The endpoints are {', '.join(self._routes)} and {_WEBSOCKET_PATH}",
            )
        if request.method not in methods:
            raise Refusal(405, "That method is not allowed here", {"allow": ", ".join(methods)})
        if request.method == "GET":  # a POST's calls wait their turn in its session
            await self.endpoints.fair_queue.admit(request.principal or request.path)
        await methods[request.method](request)

    async def _page(self, request: HttpRequest) -> None:
        status, content_type, body = await self._options.pages[request.path]()
        await request.respond(status, body, content_type)


def _read_head(head: bytes) -> _Head:
    request_line, *lines = head.splitlines() or [b""]
    method, _, target = request_line.decode("latin-1").partition(" ")
    path = target.partition(" ")[0].partition("?")[0]
    return _Head(method, path, read_headers(line.partition(b":")[::2] for line in lines))


def _cross_origin_headers(origin: str, asked: Mapping[str, str]) -> dict[str, str]:
    return {
        "access-control-allow-origin": origin,
        "access-control-allow-methods": "GET, POST, DELETE",
        "access-control-allow-headers": asked.get("access-control-request-headers", "*"),
        "access-control-expose-headers": f"{mcp_headers.SESSION}, retry-after, www-authenticate",
        "vary": "origin",
    }


def _raw_response(refusal: Refusal) -> bytes:
    body = mcp_headers.error_body(str(refusal))
    headers = {
        "content-type": "application/json",
        "content-length": len(body),
        "connection": "close",
        **refusal.headers,
    }
    lines = [
        f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}",
        *(f"{k}: {v}" for k, v in headers.items()),
    ]
    return "\r\n".join([*lines, "", ""]).encode() + body
