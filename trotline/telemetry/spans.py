"""A span for each call, ask, fetch and request to a child, named as OpenTelemetry's conventions say.

No span holds a result, an error's text or more of a URL than its origin.
"""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import trio
from opentelemetry.context import Context
from opentelemetry.metrics import Histogram, Meter
from opentelemetry.trace import INVALID_SPAN, Span, SpanKind, StatusCode, Tracer, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from trotline.dispatch.call import ToolCall
from trotline.dispatch.dispatcher import Proceed
from trotline.dispatch.outcomes import outcome_of
from trotline.fetch.fetcher import fetch_observer
from trotline.fetch.messages import Response
from trotline.fetch.urls import Origin
from trotline.telemetry.tool_metrics import BUCKETS, Labels
from trotline_actors.actor import Message
from trotline_actors.baggage import Carried
from trotline_actors.ref import ask_observer
from trotline_protocol.client.peer import request_observer
from trotline_protocol.jsonrpc import Json, RpcError, encode
from trotline_protocol.trace_context import trace_context

Attributes = dict[str, str | int]

_TOOL, _PROMPT = "gen_ai.tool.name", "gen_ai.prompt.name"
_LONGEST_ARGUMENTS = 4000
_LONGEST_ID = 100
_W3C = TraceContextTextMapPropagator()
_parent = Carried[Context]()
"""It holds the current span, since OpenTelemetry's own context does not cross mailboxes."""


class Tracing:
    def __init__(self, tracer: Tracer | None, meter: Meter, *, with_arguments: bool) -> None:
        """Without a `tracer` there are only metrics, and the client's trace context is left as it is."""
        self._tracer = tracer
        self._with_arguments = with_arguments
        self._labels = Labels()
        self._served, self._sent = (
            meter.create_histogram(
                f"mcp.{side}.operation.duration",
                "s",
                f"The duration of an MCP request, as its {side} saw it.",
                explicit_bucket_boundaries_advisory=BUCKETS,
            )
            for side in ("server", "client")
        )

    async def trace(self, proceed: Proceed, call: ToolCall) -> Json:
        """This is the first dispatch step. A call from a command, a program or a tool is no MCP request."""
        request, is_outermost = call.caller.request, _parent.get() is None
        method, name = _operation_of(call)
        kind, shared, own, title = SpanKind.INTERNAL, _described(method, name), Attributes(), method
        if is_outermost and request:
            kind, shared["mcp.protocol.version"] = SpanKind.SERVER, request.request.revision
            own["jsonrpc.request.id"] = str(request.request.id)[:_LONGEST_ID]
        elif method == "tools/call":
            title = "execute_tool"
            del shared["mcp.method.name"]
        if self._with_arguments and method == "tools/call":
            text = encode(call.arguments).decode()
            own["gen_ai.tool.call.arguments"] = text[:_LONGEST_ARGUMENTS] + "…" * (
                len(text) > _LONGEST_ARGUMENTS
            )
        with ExitStack() as stack:
            if is_outermost:
                self._observe(stack)
            span = stack.enter_context(self._span(f"{title} {name}".rstrip(), kind, shared | own))
            durations = self._served if kind is SpanKind.SERVER else None
            return await self._operate(span, durations, shared, lambda: proceed(call))

    def _observe(self, stack: ExitStack) -> None:
        stack.enter_context(_parent.set(_W3C.extract(trace_context.get() or {})))
        stack.enter_context(request_observer.set(self._request))
        if self._tracer:
            stack.enter_context(ask_observer.set(self._ask))
            stack.enter_context(fetch_observer.set(self._fetch))

    async def _request(
        self, server: str, request_id: int, method: str, params: Json, send: Callable[[], Awaitable[Json]]
    ) -> Json:
        name = str(params["name"]) if method in ("tools/call", "prompts/get") else ""
        shared = _described(method, name) | {"trotline.server": server}
        attributes = shared | {"jsonrpc.request.id": str(request_id)}
        with self._span(f"{method} {name}".rstrip(), SpanKind.CLIENT, attributes) as span:
            return await self._operate(span, self._sent, shared, send)

    @contextmanager
    def _ask(self, actor: str, message: Message[Any]) -> Iterator[None]:
        attributes: Attributes = {"trotline.actor": actor, "trotline.message": type(message).__name__}
        with self._span(f"ask {actor}", SpanKind.INTERNAL, attributes):
            yield

    async def _fetch(self, origin: Origin, method: str, send: Callable[[], Awaitable[Response]]) -> Response:
        attributes: Attributes = {
            "http.request.method": method,
            "url.scheme": origin.scheme,
            "server.address": origin.host,
            "server.port": origin.port,
        }
        with self._span(method, SpanKind.CLIENT, attributes) as span:
            response = await send()
            span.set_attribute("http.response.status_code", response.status)
            if response.status >= 400:
                _mark(span, {"error.type": str(response.status)})
            return response

    @contextmanager
    def _span(self, name: str, kind: SpanKind, attributes: Attributes) -> Iterator[Span]:
        if self._tracer is None:
            yield INVALID_SPAN
            return
        span = self._tracer.start_span(name, _parent.get(), kind, attributes)
        try:
            with _parent.set(set_span_in_context(span, Context())):
                yield span
        except trio.Cancelled:  # This is how the loser of a race ends, or a loan of the browser.
            span.set_attribute("trotline.cancelled", True)
            raise
        except Exception as error:
            _mark(span, _error_of(error))
            raise
        finally:
            span.end()

    async def _operate(
        self, span: Span, durations: Histogram | None, shared: Attributes, run: Callable[[], Awaitable[Json]]
    ) -> Json:
        """Run an MCP operation, with its span as the parent that children are told of."""
        keys = dict(trace_context.get() or {})
        _W3C.inject(keys, context := set_span_in_context(span, Context()))
        started, error = time.perf_counter(), Attributes()
        try:
            with trace_context.set(keys):
                result = await run()
            if result.get("isError"):
                error = {"error.type": "tool_error"}
            return result
        except BaseException as raised:
            error = _error_of(raised)
            raise
        finally:
            if error:
                _mark(span, error)
            if durations:
                names = {key: self._labels.of(str(shared[key])) for key in (_TOOL, _PROMPT) if key in shared}
                durations.record(time.perf_counter() - started, shared | names | error, context)


def _operation_of(call: ToolCall) -> tuple[str, str]:
    """Return the method, and the tool or prompt. A name that led to nothing could be any text at all."""
    target = call.target
    if target.item is None or "name" in target.definition:
        is_known = target.item is not None or target.definition.get("name") == target.name
        return "tools/call", target.name if is_known else ""
    method = target.name.partition(" ")[0]
    return method, str(call.arguments["name"]) if method == "prompts/get" else ""


def _described(method: str, name: str) -> Attributes:
    attributes: Attributes = {"mcp.method.name": method}
    if method == "tools/call":
        attributes["gen_ai.operation.name"] = "execute_tool"
    if name:
        attributes[_TOOL if method == "tools/call" else _PROMPT] = name
    return attributes


def _error_of(error: BaseException) -> Attributes:
    if isinstance(error, RpcError):
        return {"error.type": str(error.code), "rpc.response.status_code": str(error.code)}
    return {"error.type": outcome_of(error)}


def _mark(span: Span, error: Attributes) -> None:
    span.set_attributes(error)
    span.set_status(StatusCode.ERROR)
