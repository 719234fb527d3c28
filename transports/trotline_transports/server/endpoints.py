"""Streamable HTTP in both eras, and the older pair of `/sse` and `/messages`."""

import secrets
from collections.abc import Mapping
from functools import partial
from urllib.parse import parse_qsl

import trio

from trotline_protocol import headers, jsonrpc, revisions
from trotline_protocol.outlet import Exchange, Outbox
from trotline_protocol.server import Server
from trotline_protocol.session import Gate, Session
from trotline_protocol.trace_context import continue_trace
from trotline_transports.server.access import Access, Refusal
from trotline_transports.server.fair_queue import FairQueue
from trotline_transports.server.options import NetworkOptions
from trotline_transports.server.request import HttpRequest
from trotline_transports.server.sessions import Sessions, StoredSession

_VERIFIED_SHARES = 4
"""A verifier may admit any number of principals. Together they get the sessions of this many tokens."""


def total_sessions(options: NetworkOptions) -> int:
    return max(1, len(options.tokens) + (_VERIFIED_SHARES if options.verifier else 0)) * options.max_sessions


class Endpoints:
    def __init__(
        self, server: Server, nursery: trio.Nursery, access: Access, options: NetworkOptions
    ) -> None:
        """Requests run in `nursery`, since they may outlive the connection that brought them."""
        self.sessions = Sessions(options.max_sessions, total_sessions(options), options.session_idle)
        self.fair_queue = FairQueue()
        """Calls wait in it once their session has taken them, so no refusal or cancellation waits."""
        self._server = server
        self._nursery = nursery
        self._access = access
        self._options = options
        self._stateless: set[Session] = set()

    def abort_all(self) -> None:
        self.sessions.abort_all()
        for session in self._stateless:
            session.abort()

    async def post(self, request: HttpRequest) -> None:
        frame, exchange = await self._read(request), Exchange()
        if headers.SESSION in request.headers and not headers.is_modern(request.headers):
            stored = self._find(request.headers, request.principal)
            stored.session.roles = request.roles
            vet = partial(headers.vet, request.headers, True)
            with continue_trace(request.headers):  # The request's task inherits it.
                wants_reply = stored.session.receive(frame, exchange, vet)
            # In this era, a disconnection cancels nothing.
            await self._deliver(request, exchange, wants_reply)
            return
        if is_modern := headers.is_modern(request.headers):
            gate: Gate = partial(self._modern_gate, request.principal, request.headers)
        else:
            gate = self._session_gate(request.principal)
        session = Session(
            self._server, self._nursery, standing := Outbox(), request.principal, gate, lasts=not is_modern
        )
        session.roles = request.roles
        self._stateless.add(session)
        try:
            with continue_trace(request.headers):
                wants_reply = session.receive(frame, exchange, partial(headers.vet, request.headers, False))
            if session.negotiated:
                self.sessions.add(stored := StoredSession(session, standing, "mcp"))
                request.response_headers[headers.SESSION] = stored.id
            await self._deliver(request, exchange, wants_reply)
        finally:
            self._stateless.remove(session)
            if not session.negotiated:
                session.close()

    async def get(self, request: HttpRequest) -> None:
        stored = self._find(request.headers, request.principal)
        if not request.accepts_events:
            raise Refusal(406, "Send Accept: text/event-stream")
        await self._access.charge(request.principal)
        if stored.stream:  # the client has lost the old one, though we may not know yet
            stored.stream.cancel()
        await self._stream(request, stored)

    async def delete(self, request: HttpRequest) -> None:
        self.sessions.end(self._find(request.headers, request.principal))
        await request.respond(200)

    async def open_sse(self, request: HttpRequest) -> None:
        await self._access.charge(request.principal)
        standing, gate = Outbox(), self._session_gate(request.principal)
        stored = StoredSession(
            Session(self._server, self._nursery, standing, request.principal, gate), standing, "sse"
        )
        self.sessions.add(stored)
        try:
            await self._stream(request, stored, endpoint=f"/messages?session_id={stored.id}")
        finally:
            self.sessions.end(stored)

    async def post_message(self, request: HttpRequest) -> None:
        query = dict(parse_qsl(request.query))
        if not (session_id := query.get("session_id") or query.get("sessionId")):
            raise Refusal(400, "Post to the endpoint that /sse announced")
        self.sessions.find(session_id, request.principal, "sse")
        frame = await self._read(request)
        stored = self.sessions.find(session_id, request.principal, "sse")  # it may have ended meanwhile
        if stored.standing.swamped:
            raise Refusal(429, "Read your event stream before sending more", {"retry-after": "1"})
        stored.session.roles = request.roles
        with continue_trace(request.headers):
            stored.session.receive(frame, stored.standing)
        await request.respond(202)

    def _session_gate(self, principal: str) -> Gate:
        """Without a token, each session is a client."""
        return partial(self.fair_queue.admit, principal or secrets.token_hex(8))

    async def _modern_gate(self, principal: str, given: Mapping[str, str]) -> None:
        await self.fair_queue.admit(principal)
        await self._server.vet_mirrored(given)

    def _find(self, given: Mapping[str, str], principal: str) -> StoredSession:
        if headers.SESSION not in given or headers.is_modern(given):
            raise Refusal(405, "Without a session, only POST is allowed", {"allow": "POST"})
        if given.get(headers.VERSION, revisions.MODERN) not in revisions.SUPPORTED:
            raise Refusal(400, f"MCP-Protocol-Version must be one of {', '.join(revisions.SUPPORTED)}")
        return self.sessions.find(given[headers.SESSION], principal, "mcp")

    async def _read(self, request: HttpRequest) -> bytes:
        frame = await request.json_body()
        # A cancellation, or an answer to our question, gets through even over the limit.
        if self._access.limits_rate and jsonrpc.wants_reply(message := jsonrpc.decode(frame)):
            for _ in message[: self._server.admission.limit] if isinstance(message, list) else [message]:
                await self._access.charge(request.principal)
        return frame

    async def _deliver(self, request: HttpRequest, exchange: Exchange, wants_reply: bool) -> None:
        if not wants_reply:
            await request.respond(202)
            return
        try:
            with request.until_disconnected():
                await self._answer(request, exchange, await _first_frames(exchange, self._options.keep_alive))
        finally:
            exchange.discard()

    async def _answer(self, request: HttpRequest, exchange: Exchange, early: list[bytes]) -> None:
        """As plain JSON if the reply is all that there is to send, and otherwise as a stream of events."""
        if exchange.closed:  # frames may have come between the end of the wait and now
            early += await exchange.take_all()
        if not request.accepts_events:
            while await exchange.take_all():
                pass
        if exchange.reply and not (early and request.accepts_events):
            await request.respond(
                headers.status_of(exchange.reply, modern=headers.is_modern(request.headers)), exchange.reply
            )
        elif not request.accepts_events:
            await request.respond(202)
        else:
            await request.start_events()
            await request.send_events(early)
            await request.pump(exchange)
            await request.send_events([exchange.reply] if exchange.reply else [])
            await request.end_events()

    async def _stream(self, request: HttpRequest, stored: StoredSession, endpoint: str = "") -> None:
        stored.stream = scope = trio.CancelScope()
        try:
            with request.until_disconnected():
                await request.start_events()
                await request.send_events([endpoint.encode()] if endpoint else [], b"endpoint")
                with scope:
                    await request.pump(stored.standing)
                await request.end_events()
        finally:
            if stored.stream is scope:
                stored.stream = None


async def _first_frames(exchange: Exchange, seconds: float) -> list[bytes]:
    with trio.move_on_after(seconds):
        return await exchange.take_all()
    return []
