"""The protocol actor: one for each connection, with one task and one cancel scope for each request."""

import itertools
from collections.abc import Awaitable, Callable
from functools import partial

import trio
from msgspec import UNSET, Raw

from trotline_actors.failure import Busy, Unavailable
from trotline_actors.progress import progress_sink
from trotline_protocol import jsonrpc, revisions, roots
from trotline_protocol.call import Call, Request, checked_log_level, current_call
from trotline_protocol.changes import LISTS, Listener
from trotline_protocol.jsonrpc import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    Envelope,
    Frame,
    Json,
    Rejected,
    RequestId,
    RpcError,
)
from trotline_protocol.outlet import BatchOutlet, Outlet
from trotline_protocol.rounds import Questions
from trotline_protocol.server import Server
from trotline_protocol.subscriptions import LISTEN, SUBSCRIBE, UNSUBSCRIBE, note_interest, set_subscription
from trotline_protocol.trace_context import continue_trace

Vet = Callable[[str, Json, Json], None]
"""A transport's own check of a request's method, params and `_meta`. It raises `RpcError`."""
Gate = Callable[[], Awaitable[None]]
"""Runs before each request, and raises a `Failure` or an `RpcError` to refuse it."""

_NUMBERS = itertools.count(1)


class Session:
    def __init__(
        self,
        server: Server,
        nursery: trio.Nursery,
        standing: Outlet,
        principal: str = "",
        gate: Gate | None = None,
        *,
        lasts: bool = True,
    ) -> None:
        """`standing` takes the notices that belong to no request. Unless it `lasts`, it has one request."""
        self._name = f"session {next(_NUMBERS)}" if lasts else ""
        self._standing = standing
        self.principal = principal
        self.negotiated: str | None = None
        self._server = server
        self._nursery = nursery
        self._gate = gate
        self._capabilities: Json = {}
        self._client_info: object = None
        self._log_level: str | None = None
        self._last_revision = ""
        self._calls: dict[RequestId, Call] = {}
        self._held_by_batches = 0
        self._questions = Questions()
        self._listener = Listener(standing, nursery, LISTS, principal)

    @property
    def roles(self) -> frozenset[str]:
        """A transport sets these before each frame, since a session may outlast the token that opened it."""
        return self._listener.roles

    @roles.setter
    def roles(self, roles: frozenset[str]) -> None:
        self._listener.roles = roles

    @property
    def idle(self) -> bool:
        return not self._calls

    def receive(self, frame: Frame, outlet: Outlet, vet: Vet | None = None) -> bool:
        """Act on one frame, and say whether it calls for a reply.

        This never waits, so a cancellation is never stuck behind other work.
        """
        message = jsonrpc.decode(frame)
        if isinstance(message, list):
            return self._receive_batch(message, outlet)
        if call := self._admit(message, outlet, vet):
            self._nursery.start_soon(self._run, call, name=call.request.method)
        return jsonrpc.wants_reply(message)

    def cancel(self, request_id: RequestId) -> None:
        if call := self._calls.get(request_id):
            self._end(call)

    def end_subscriptions(self) -> None:
        """Subscriptions would never finish by themselves."""
        self._server.changes.remove(self._listener)
        for call in [call for call in self._calls.values() if call.request.method == LISTEN]:
            goodbye = {"_meta": {revisions.SUBSCRIPTION_KEY: call.request.id}}
            self._end(call, self._server.encode(call.request, goodbye))

    def abort(self) -> None:
        """End every unanswered request with a failure, because the server is stopping."""
        self.end_subscriptions()
        failure = Unavailable("the server is shutting down", "Send the request again once it is back")
        for call in [call for call in self._calls.values() if not call.answered]:
            self._end(call, self._server.refuse(call.request, failure))

    def close(self) -> None:
        """The client has gone."""
        self._server.changes.remove(self._listener)
        for call in list(self._calls.values()):
            self._end(call)

    async def ask_client(self, call: Call, requests: Json) -> Json:
        if call.request.revision != revisions.MODERN:
            return {
                key: await self._questions.ask(call.outlet, each["method"], each.get("params"))
                for key, each in requests.items()
            }
        answers: Json = {}
        while missing := {key: each for key, each in requests.items() if key not in answers}:
            state = self._server.parking.new_state(self.principal)
            result = {"resultType": "input_required", "inputRequests": missing, "requestState": state}
            call.answered = True
            call.owner.release(call)
            call.outlet.put(self._server.encode(call.request, result))
            await self._server.parking.wait(call, state)
            answers |= call.input_responses
        return answers

    def release(self, call: Call) -> None:
        if self._calls.get(call.request.id) is call:
            del self._calls[call.request.id]
            if call.request.method != LISTEN:
                self._server.admission.leave(self.principal)

    def _admit(self, message: Envelope | Rejected, outlet: Outlet, vet: Vet | None = None) -> Call | None:
        """Return the call that a message starts, if it starts one."""
        if isinstance(message, Rejected):
            self._reject(message, outlet)
        elif message.method is None:
            self._questions.answer(message)
        elif message.id is UNSET or message.id is None:
            self._notice(message.method, message.params)
        else:
            try:
                return self._register(self._read(message.id, message.method, message.params, vet), outlet)
            except RpcError as error:
                self._reject(Rejected(error, message.id), outlet)
        return None

    def _read(self, request_id: RequestId, method: str, raw_params: Raw, vet: Vet | None) -> Request:
        params = jsonrpc.decode_params(raw_params)
        if not isinstance(meta := params.get("_meta") or {}, dict):
            raise RpcError(INVALID_PARAMS, "Invalid params: _meta must be an object")
        if vet:
            vet(method, params, meta)
        if (named := revisions.named_in(meta)) == revisions.MODERN:
            capabilities, level = meta[revisions.CAPABILITIES_KEY], meta.get(revisions.LOG_LEVEL_KEY)
            log_level = None if level is None else checked_log_level(level)
        else:
            if method == "initialize":
                self._initialize(params)
            capabilities, log_level = self._capabilities, self._log_level
        # Scripts often skip the handshake, and there is no harm in serving them.
        revision = self._last_revision = named or self.negotiated or revisions.LEGACY[0]
        token = meta.get("progressToken")
        token = token if isinstance(token, int | str) else None
        info = meta.get(revisions.CLIENT_INFO_KEY, self._client_info)
        if self._server.roots:
            self._server.roots.declared = capabilities.get("roots") is not None
        return Request(
            request_id,
            method,
            params,
            revision,
            capabilities,
            self.principal,
            token,
            log_level,
            info,
            self._name,
            self.roles,
            meta,
        )

    def _initialize(self, params: Json) -> None:
        self.negotiated = revisions.negotiate(params.get("protocolVersion"))
        capabilities, self._client_info = params.get("capabilities"), params.get("clientInfo")
        self._capabilities = capabilities if isinstance(capabilities, dict) else {}
        if self._server.roots:
            self._server.roots.ask = partial(self._questions.ask, self._standing, roots.LIST, None)

    def _register(self, request: Request, outlet: Outlet) -> Call | None:
        server = self._server
        if request.id in self._calls:
            raise RpcError(INVALID_REQUEST, "Invalid request: a request with this id is already in flight")
        if cause := server.admission.refusal(self.principal, len(self._calls) + self._held_by_batches):
            outlet.put(server.refuse(request, Busy(cause, "Wait for some to finish, or raise max_in_flight")))
            return None
        if request.method in (SUBSCRIBE, UNSUBSCRIBE) and request.revision != revisions.MODERN:
            note_interest(request, self._listener)
            server.changes.add(self._listener)
        if parked := server.parking.claim(request):
            parked.attach(request, outlet, self)
        self._calls[request.id] = parked or Call(request, outlet, self)
        if request.method != LISTEN:
            server.admission.enter(self.principal)
        return None if parked else self._calls[request.id]

    async def _run(self, call: Call) -> None:
        progress_sink.set(call.report)
        current_call.set(call)
        try:
            with call.scope, continue_trace(call.request.params.get("_meta")):
                await trio.lowlevel.checkpoint_if_cancelled()
                reply = await self._server.answer(call, self._handle)
                if not (call.scope.cancel_called or call.answered):  # it is, while it waits for a retry
                    call.answered = True
                    # The request keeps its place until there is room, which bounds what a deaf client costs.
                    await call.outlet.send(reply)
        finally:
            call.owner.release(call)
            if call.owner is not self and not (call.answered or call.scope.cancel_called):
                # It was resumed from another connection, whose client still waits.
                failure = Unavailable("the connection that began this request has closed", "Send it afresh")
                call.outlet.put(self._server.refuse(call.request, failure))

    async def _handle(self, call: Call) -> Json | bytes:
        request = call.request
        if self._gate:
            await self._gate()
        if request.revision != revisions.MODERN:
            if request.method == "logging/setLevel":
                self._log_level = checked_log_level(request.params.get("level"))
                return {}
            if request.method in (SUBSCRIBE, UNSUBSCRIBE):
                return await set_subscription(request, self._server.service, self._listener)
        return await self._server.handle(call)

    def _notice(self, method: str, params: Raw) -> None:
        if method == "notifications/initialized" and self.negotiated:
            self._server.changes.add(self._listener)
        elif method == roots.CHANGED and self._server.roots:
            self._server.roots.invalidate()
        elif method == "notifications/cancelled":
            try:
                request_id = jsonrpc.decode_params(params).get("requestId")
            except RpcError:
                return  # a notification gets no reply, not even an error
            if isinstance(request_id, int | str):
                self.cancel(request_id)

    def _end(self, call: Call, reply: bytes | None = None) -> None:
        call.scope.cancel()
        self.release(call)
        if reply:
            call.outlet.put(reply)
        else:
            call.outlet.withdraw()

    def _receive_batch(self, frames: list[Raw], outlet: Outlet) -> bool:
        if self.negotiated != revisions.WITH_BATCHES:
            problem = f"only revision {revisions.WITH_BATCHES} has batches"
        elif not 0 < len(frames) <= self._server.admission.limit:
            problem = f"a batch holds 1 to {self._server.admission.limit} messages"
        else:
            batch = BatchOutlet(outlet)
            calls = [call for frame in frames if (call := self._admit(jsonrpc.decode_member(frame), batch))]
            if calls:
                self._nursery.start_soon(self._run_batch, calls, batch, outlet)
            elif batch.replies:
                outlet.put(batch.joined())
            return bool(calls or batch.replies)
        self._reject(Rejected(RpcError(INVALID_REQUEST, f"Invalid request: {problem}")), outlet)
        return True

    async def _run_batch(self, calls: list[Call], batch: BatchOutlet, outlet: Outlet) -> None:
        async def run_and_hold(call: Call) -> None:
            await self._run(call)
            self._held_by_batches += 1

        async with trio.open_nursery() as nursery:
            for call in calls:
                nursery.start_soon(run_and_hold, call)
        if batch.replies:
            await outlet.send(batch.joined())
        else:
            outlet.withdraw()
        self._held_by_batches -= len(calls)

    def _reject(self, rejected: Rejected, outlet: Outlet) -> None:
        omit_id = rejected.id is None and self._last_revision >= revisions.ERRORS_WITHOUT_ID_SINCE
        outlet.put(jsonrpc.encode_error(UNSET if omit_id else rejected.id, rejected.error))
