"""What all of a server's sessions share, and how one request becomes its response."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from trotline_actors.failure import Failure
from trotline_protocol import headers, methods, revisions
from trotline_protocol.admission import Admission
from trotline_protocol.arguments import BadArguments
from trotline_protocol.call import Call, Request, current_call
from trotline_protocol.changes import Changes
from trotline_protocol.jsonrpc import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    Json,
    RpcError,
    encode_error,
    encode_result,
)
from trotline_protocol.results import failure_result
from trotline_protocol.roots import Roots
from trotline_protocol.rounds import Parking
from trotline_protocol.service import Service
from trotline_protocol.subscriptions import LISTEN, listen
from trotline_protocol.tasks import extension
from trotline_protocol.tasks.call import TaskCall
from trotline_protocol.tasks.runner import Tasks

log = logging.getLogger(__name__)

_CAPABILITIES: Json = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"listChanged": True, "subscribe": True},
    "completions": {},
    "logging": {},
}
_MAX_ROUNDS = 20


@dataclass(frozen=True)
class Server:
    name: str
    version: str
    service: Service
    admission: Admission = field(default_factory=Admission)
    page_size: int = 1000
    """Large, since many clients never ask for a second page."""
    changes: Changes = field(default_factory=Changes)
    parking: Parking = field(default_factory=Parking)
    instructions: Callable[[], str] = str
    """This tells the client in hand what the server is for. Those that load tools on demand choose by it."""
    tasks: Tasks | None = None
    input_schema: Callable[[str], Awaitable[Json | None]] | None = None
    """Finds a listed tool's schema by its name, which says what HTTP headers a call must come with."""
    roots: Roots | None = None
    """Give this only to a server that has one client, on its own machine."""
    extensions: Json = field(default_factory=dict)
    """These are declared beside the tasks extension, with their settings."""

    @cached_property
    def info(self) -> Json:
        return {"name": self.name, "version": self.version}

    def _introduction(self, extensions: Json) -> Json:
        text, capabilities = (
            self.instructions(),
            _CAPABILITIES | ({"extensions": extensions} if extensions else {}),
        )
        return {"capabilities": capabilities} | ({"instructions": text} if text else {})

    async def answer(self, call: Call, handler: Callable[[Call], Awaitable[Json | bytes]]) -> bytes:
        """The encoded response. Raises nothing but cancellation."""
        try:
            result = await handler(call)
            return result if isinstance(result, bytes) else self.encode(call.request, result)
        except (Failure, RpcError) as error:
            return self.refuse(call.request, error)
        except Exception as error:  # the connection's edge: a bug costs one request
            log.exception("%s failed", call.request.method)
            message = f"Internal error ({type(error).__name__}); the server's log has the details"
            return encode_error(call.request.id, RpcError(INTERNAL_ERROR, message))

    def refuse(self, request: Request, error: Failure | RpcError) -> bytes:
        """A tool's failure is a result, which the model reads. Any other is a protocol error."""
        if isinstance(error, RpcError):
            return encode_error(request.id, revisions.adapt_error(request.revision, error))
        bad_arguments = isinstance(error, BadArguments)
        too_old = bad_arguments and request.revision < revisions.ARGUMENT_ERRORS_AS_RESULTS_SINCE
        if request.method == "tools/call" and not too_old:
            return self.encode(request, failure_result(error))
        return encode_error(
            request.id, RpcError(INVALID_PARAMS if bad_arguments else INTERNAL_ERROR, str(error))
        )

    def encode(self, request: Request, result: Json) -> bytes:
        adapted = revisions.adapt_result(
            request.revision, request.method, result, self.info, request.capabilities
        )
        return encode_result(request.id, adapted)

    async def vet_mirrored(self, http_headers: Mapping[str, str]) -> None:
        """The gate of a modern HTTP request. `headers.vet` cannot wait for a tool's schema."""
        if self.input_schema and (call := current_call.get()) and call.request.method == "tools/call":
            invocation = methods.parse_params(call.request.params, methods.Invocation)
            if schema := await self.input_schema(invocation.name):
                headers.vet_arguments(http_headers, schema, invocation.decoded_arguments())

    async def handle(self, call: Call) -> Json | bytes:
        """Any method that needs nothing of a session. Bytes are a response that is already encoded."""
        request = call.request
        modern = request.revision == revisions.MODERN
        match request.method:
            case "tools/call":
                may_poll = modern and extension.is_declared(request.capabilities)
                if may_poll and self.tasks and not isinstance(call, TaskCall):
                    return await self.tasks.run(call, partial(self.answer, handler=self.handle))
            case "initialize" if not modern:
                # The legacy schemas have no extensions, so only a client that speaks of them is told.
                hello = self._introduction(self.extensions if "extensions" in request.capabilities else {})
                return {"protocolVersion": request.revision, "serverInfo": self.info, **hello}
            case "ping" if not modern:
                return {}
            case "server/discover" if modern:
                hello = self._introduction(self.extensions | ({extension.NAME: {}} if self.tasks else {}))
                return {"supportedVersions": revisions.SUPPORTED, **hello}
            case method if method in extension.METHODS and modern and self.tasks:
                return await self.tasks.handle(call)
            case method if method == LISTEN and modern:
                if isinstance(wanted := request.params.get("notifications"), dict) and wanted.get("taskIds"):
                    extension.require(request.capabilities)
                return await listen(call, self.service, self.changes)
        for _ in range(_MAX_ROUNDS):
            result = await methods.invoke(self.service, request.method, request.params, self.page_size)
            if result.get("resultType") != "input_required":
                return result
            call.require(questions := result.get("inputRequests", {}))
            if modern and not (isinstance(call, TaskCall) and call.is_task):
                return result
            # Neither a legacy client nor one that polls a task sends a retry, so we make it.
            answers = {
                "inputResponses": await call.ask(questions),
                "requestState": result.get("requestState"),
            }
            request.params = request.params | answers
        raise RpcError(INTERNAL_ERROR, f"The request still needed input after {_MAX_ROUNDS} rounds")
