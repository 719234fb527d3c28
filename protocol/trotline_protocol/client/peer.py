"""JSON-RPC with one server: our requests to it, and its requests and notices on their way to our callers."""

import itertools
import math
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import msgspec
import trio

from trotline_actors.baggage import Carried
from trotline_actors.failure import Failure, Timeout, Unavailable
from trotline_actors.progress import Progress, progress_sink
from trotline_protocol import jsonrpc, non_finite, revisions
from trotline_protocol.call import Call
from trotline_protocol.client.callers import MAY_ASK, Callers
from trotline_protocol.client.link import Link, PendingRequest, Shrink, Silent
from trotline_protocol.client.roots import RootsRelay
from trotline_protocol.client.shapes import checked
from trotline_protocol.jsonrpc import (
    INTERNAL_ERROR,
    METHOD_NOT_FOUND,
    Envelope,
    Frame,
    Json,
    Oversized,
    Rejected,
    RequestId,
    RpcError,
)
from trotline_protocol.roots import LIST as LIST_ROOTS
from trotline_protocol.trace_context import trace_context

OnNotice = Callable[[str, Json], None]

request_observer = Carried[Callable[[str, int, str, Json, Callable[[], Awaitable[Json]]], Awaitable[Json]]]()
"""It gets the server's name, each request's id, method and params, and the function that sends it."""

_RELAYED = ("elicitation/create", "sampling/createMessage")
_NEVER_CANCELLED = ("initialize", "server/discover")
_MAX_QUESTIONS = 256
_ID = re.compile(rb'"id"\s*:\s*(\d{1,18})')
_LIKE_A_REPLY = re.compile(rb'\{\s*(?:"(?:jsonrpc|id)"\s*:[^,{]+,\s*)*"(?:jsonrpc|result)"')
_RESULT = re.compile(rb'\{\s*(?:"(?:jsonrpc|id)"\s*:[^,{]+,\s*)*"result"')
_LARGE_BYTES = 1 << 16


class Peer:
    def __init__(
        self,
        name: str,
        link: Link,
        nursery: trio.Nursery,
        on_notice: OnNotice,
        roots: RootsRelay | None = None,
    ) -> None:
        self.roots = roots
        self.name = name
        self.link = link
        self._nursery = nursery
        self._on_notice = on_notice
        self.max_time = math.inf
        """The seconds that a request with a timeout may take, whatever its progress."""
        self.signs_of_life = 0
        """Replies and progress reports so far."""
        self._ids = itertools.count(1)
        self._pending: dict[RequestId, PendingRequest] = {}
        self._callers = Callers()
        self._questions: dict[RequestId, trio.CancelScope] = {}

    @property
    def awaits_answers(self) -> bool:
        return bool(self._questions)

    def request(
        self,
        method: str,
        params: Json,
        meta: Json,
        timeout: float,
        call: Call | None = None,
        schema: Json | None = None,
        shrink: Shrink | None = None,
    ) -> Awaitable[Json]:
        """`timeout` is the time that may pass without progress. Questions and logs go to `call`."""
        request_id = next(self._ids)
        arguments = request_id, method, params, meta, timeout, call, schema, shrink
        if observe := request_observer.get():
            return observe(self.name, request_id, method, params, partial(self._request, *arguments))
        return self._request(*arguments)

    async def _request(
        self,
        request_id: int,
        method: str,
        params: Json,
        meta: Json,
        timeout: float,
        call: Call | None,
        schema: Json | None,
        shrink: Shrink | None,
    ) -> Json:
        modern, for_caller = revisions.VERSION_KEY in meta, method in MAY_ASK
        if self.roots and for_caller and not modern:
            await self.roots.update(call)
        if call and for_caller and not modern:
            await self._callers.stagger(call, str(params.get("name")))
        meta = meta | traced if (traced := trace_context.get()) else meta
        meta = meta | {"progressToken": request_id} if for_caller else meta
        params = params | {"_meta": meta} if meta else params
        max_time = math.inf if timeout == math.inf else max(self.max_time, timeout)
        pending = PendingRequest(
            request_id, method, params, timeout, call, progress_sink.get(), schema, max_time, shrink
        )
        self._pending[request_id] = pending
        try:
            self.link.send(jsonrpc.encode_request(request_id, method, params), pending)
            if for_caller:
                self._callers.follow(pending)
            with pending.clock:
                await pending.settled.wait()
            if shrink and isinstance(pending.outcome, bytes):
                pending.outcome = await self._shrunk(pending, pending.outcome, shrink)
            return self._result(pending, timeout)
        finally:
            self._callers.drop(pending)
            self._close(pending, modern)

    async def _shrunk(self, pending: PendingRequest, frame: bytes, shrink: Shrink) -> Envelope | Failure:
        reply = jsonrpc.decode(await shrink(frame))
        if isinstance(reply, Rejected) and (quoted := await trio.to_thread.run_sync(non_finite.quote, frame)):
            reply, pending.non_finite_suffix = jsonrpc.decode(await shrink(quoted.json)), quoted.suffix
        return reply if isinstance(reply, Envelope) else self._malformed("it is not JSON-RPC")

    def receive(self, frame: Frame, related: PendingRequest | None) -> bool:
        if isinstance(frame, bytes):
            frame = jsonrpc.without_lone_surrogates(frame)
        if isinstance(frame, bytes) and len(frame) > _LARGE_BYTES and _RESULT.match(frame):
            pending = self._find(jsonrpc.find_id(frame[:512], frame[-512:]))
            if pending and pending.shrink:
                self.signs_of_life += 1
                pending.end(frame)
                return True
        message, suffix = jsonrpc.decode(frame), None
        if isinstance(message, Rejected) and isinstance(frame, bytes) and (quoted := non_finite.quote(frame)):
            message, suffix = jsonrpc.decode(quoted.json), quoted.suffix
        if isinstance(message, Rejected):
            self._unreadable(frame, message)
        members = map(jsonrpc.decode_member, message) if isinstance(message, list) else (message,)
        understood = False
        for member in members:
            if not isinstance(member, Rejected):
                understood = True
                with suppress(RpcError):  # a notice that cannot be read has nobody to tell
                    self._dispatch(member, related, suffix)
        return understood

    def _unreadable(self, frame: Frame, rejected: Rejected) -> None:
        """Its caller should not wait out the deadline. A log line or a question may have an id too."""
        head = frame.head if isinstance(frame, Oversized) else frame[:512]
        if not _LIKE_A_REPLY.match(head) or b'"method"' in head.partition(b'"result"')[0]:
            return
        leading = _ID.search(head[1:].partition(b"{")[0])
        if pending := self._find(int(leading[1]) if leading else rejected.id):
            pending.end(self._malformed(rejected.error.message.replace("Invalid request: ", "")))

    def _malformed(self, why: object) -> Failure:
        return Unavailable(
            f"the reply of {self.name} cannot be used ({why})", "Try other arguments, or tell its author"
        )

    def _result(self, pending: PendingRequest, timeout: float) -> Json:
        if pending.outcome is None:
            allowed = pending.ends_by - pending.began
            if allowed > timeout + 1e-6 and pending.clock.deadline == pending.ends_by:
                raise Timeout(f"{self.name} was still at work after {allowed:g} s")
            raise Silent(f"{self.name} said nothing for {timeout:g} s")
        if isinstance(pending.outcome, Failure):
            raise pending.outcome
        assert isinstance(pending.outcome, Envelope)
        try:
            result = checked(jsonrpc.outcome_of(pending.outcome))
        except msgspec.ValidationError as error:
            raise self._malformed(error) from None
        pending.succeeded = not result.get("isError")
        suffix = pending.non_finite_suffix
        return result if suffix is None else non_finite.noted(result, suffix)

    def _close(self, pending: PendingRequest, modern: bool) -> None:
        del self._pending[pending.id]
        for question in pending.questions:
            question.cancel()
        abandoned = pending.outcome is None
        if pending.exchange:  # a stream that is read to its end leaves its connection for the next
            pending.exchange.relative_deadline = 0 if abandoned else 1
        if abandoned and pending.method not in _NEVER_CANCELLED and not (modern and pending.exchange):
            self.link.send(jsonrpc.encode_notification("notifications/cancelled", {"requestId": pending.id}))

    def _dispatch(self, message: Envelope, related: PendingRequest | None, suffix: str | None) -> None:
        request_id = message.id if isinstance(message.id, int | str) else None
        if message.method is None:
            self.signs_of_life += 1
            if (pending := self._find(request_id)) and pending.outcome is None:
                pending.non_finite_suffix = suffix
                pending.end(message)
        elif request_id is None:
            self._notice(message.method, jsonrpc.decode_params(message.params), related)
        elif message.method == "ping":
            self.link.send(jsonrpc.encode_result(request_id, {}))
        elif message.method in _RELAYED and len(self._questions) < _MAX_QUESTIONS:
            self._questions[request_id] = scope = trio.CancelScope()
            self._nursery.start_soon(self._relay, request_id, message, related, scope)
        elif message.method == LIST_ROOTS and self.roots and len(self._questions) < _MAX_QUESTIONS:
            self.roots.note_interest()
            self._questions[request_id] = scope = trio.CancelScope()
            self._nursery.start_soon(self._list_roots, self.roots, request_id, related, scope)
        else:
            self.link.send(jsonrpc.encode_error(request_id, RpcError(METHOD_NOT_FOUND, "Method not found")))

    def _find(self, request_id: object) -> PendingRequest | None:
        if isinstance(request_id, str) and request_id.isdecimal() and len(request_id) < 19:
            request_id = int(request_id)  # some servers keep ids and progress tokens as text
        return self._pending.get(request_id) if isinstance(request_id, int) else None

    def _notice(self, method: str, params: Json, related: PendingRequest | None) -> None:
        if method == "notifications/progress":
            if pending := self._find(params.get("progressToken")):
                self.signs_of_life += 1
                pending.review()
                if pending.sink:
                    done, total = (_number(params.get(key)) for key in ("progress", "total"))
                    pending.sink(Progress(str(params.get("message") or ""), done, total))
        elif method == "notifications/message":
            if (pending := related or self._callers.sole()) and pending.call:
                logger = str(params.get("logger") or self.name)
                pending.call.log(str(params.get("level")), params.get("data"), logger)
        elif method == "notifications/cancelled":
            if isinstance(asked := params.get("requestId"), int | str) and asked in self._questions:
                self._questions[asked].cancel()
        else:
            self._on_notice(method, params)

    async def _list_roots(
        self,
        roots: RootsRelay,
        request_id: RequestId,
        pending: PendingRequest | None,
        scope: trio.CancelScope,
    ) -> None:
        if pending := pending or self._callers.sole():
            pending.questions.add(scope)
        reply = jsonrpc.encode_error(request_id, RpcError(INTERNAL_ERROR, "The client gave no roots"))
        with scope, suppress(RpcError, Failure):
            reply = jsonrpc.encode_result(request_id, await roots.answer(pending.call if pending else None))
        self._end_question(request_id, reply, pending, scope)

    async def _relay(
        self,
        request_id: RequestId,
        question: Envelope,
        pending: PendingRequest | None,
        scope: trio.CancelScope,
    ) -> None:
        reply = jsonrpc.encode_error(request_id, RpcError(INTERNAL_ERROR, "The request was cancelled"))
        try:
            with scope:
                pending = pending or await self._callers.asker()
                if pending.call is None or pending.id not in self._pending:
                    raise RpcError(METHOD_NOT_FOUND, "There is no client here that could answer")
                pending.questions.add(scope)
                pending.review()
                asked = {"method": question.method, "params": jsonrpc.decode_params(question.params)}
                answer = (await pending.call.ask({"input": asked}))["input"]
                reply = jsonrpc.encode_result(request_id, _with_defaults(asked["params"], answer))
        except RpcError as error:
            code = METHOD_NOT_FOUND if error.code == revisions.MISSING_CAPABILITY else error.code
            reply = jsonrpc.encode_error(request_id, RpcError(code, error.message, error.data))
        except Failure as failure:
            reply = jsonrpc.encode_error(request_id, RpcError(INTERNAL_ERROR, str(failure)))
        self._end_question(request_id, reply, pending, scope)

    def _end_question(
        self, request_id: RequestId, reply: bytes, pending: PendingRequest | None, scope: trio.CancelScope
    ) -> None:
        self._questions.pop(request_id, None)
        self.link.send(reply)
        if pending:
            pending.questions.discard(scope)
            pending.review()


def _with_defaults(question: object, answer: Json) -> Json:
    """A form's defaults stand for the fields that were left out, since not every client fills them in."""
    match question, answer.get("action"), answer.get("content") or {}:
        case {"requestedSchema": {"properties": dict(fields)}}, "accept", dict(content):
            defaults = {
                name: field["default"]
                for name, field in fields.items()
                if isinstance(field, dict) and field.get("default") is not None
            }
            return answer | {"content": defaults | content} if defaults else answer
    return answer


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None
