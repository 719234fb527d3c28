"""A request in flight, and what its handler can learn from the client or tell it, in either era."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Protocol

import msgspec
import trio
from msgspec.structs import replace

from trotline_actors.progress import Progress
from trotline_protocol import revisions
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RequestId, RpcError, encode_notification
from trotline_protocol.outlet import Outlet

LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")

_CAPABILITY_FOR = {
    "elicitation/create": "elicitation",
    "sampling/createMessage": "sampling",
    "roots/list": "roots",
}


class Request(msgspec.Struct):
    id: RequestId
    method: str
    params: Json
    revision: str
    capabilities: Json
    principal: str
    """It is the name of the client's token, and is empty where there are none."""
    progress_token: RequestId | None = None
    log_level: str | None = None
    client_info: object = None
    """The client says this of itself, and nobody has checked it."""
    session: str = ""
    """It names the connection or session, and is empty for a request that stands alone."""
    roles: frozenset[str] = frozenset()
    """These are what the client's token vouches for beside its name, such as its groups."""
    meta: Json = {}
    """This is the `_meta` that the client sent, which outlasts any change to `params`."""


class Owner(Protocol):
    """The session that a call belongs to."""

    async def ask_client(self, call: "Call", requests: Json) -> Json: ...
    def release(self, call: "Call") -> None: ...


class Call:
    """A modern call that asks its client goes on under the retry's id, with the retry's `outlet`."""

    def __init__(self, request: Request, outlet: Outlet, owner: Owner) -> None:
        self.scope = trio.CancelScope()
        self._asking: trio.Lock | None = None
        self.attach(request, outlet, owner)

    def attach(self, request: Request, outlet: Outlet, owner: Owner) -> None:
        self.request, self.outlet, self.owner = request, outlet, owner
        self.answered = False
        self._last_progress: float | None = None

    @property
    def input_responses(self) -> Json:
        """A handler that returned `input_required` itself finds its answers here when it is run again."""
        responses = self.request.params.get("inputResponses", {})
        if not isinstance(responses, dict) or not all(isinstance(each, dict) for each in responses.values()):
            raise RpcError(INVALID_PARAMS, "Invalid params: inputResponses must map keys to results")
        return responses

    @property
    def shows_forms(self) -> bool:
        modes = self.request.capabilities.get("elicitation")
        return modes is not None and not (isinstance(modes, dict) and "url" in modes and "form" not in modes)

    def require(self, requests: Json) -> None:
        """Raise unless the client has said that it can answer all of these."""
        needed = {_CAPABILITY_FOR.get(each.get("method"), "experimental") for each in requests.values()}
        asks_for_form = any(
            each.get("method") == "elicitation/create"
            and (each.get("params") or {}).get("mode", "form") == "form"
            for each in requests.values()
        )
        lacks_form = asks_for_form and not self.shows_forms
        absent = {name for name in needed if self.request.capabilities.get(name) is None}
        if missing := sorted(absent | ({"elicitation"} if lacks_form else set())):
            message = f"The client has not declared the capability {' or '.join(missing)}"
            raise RpcError(
                revisions.MISSING_CAPABILITY,
                message,
                {"requiredCapabilities": {name: {} for name in missing}},
            )

    async def ask(self, requests: Json) -> Json:
        """Put requests (`method` and `params`, by key) to the client, and get its results by key."""
        self.require(requests)
        self._asking = self._asking or trio.Lock()
        async with self._asking:
            await trio.lowlevel.checkpoint_if_cancelled()  # a cancellation may come while the lock is taken
            return await self.owner.ask_client(self, requests)

    def report(self, report: Progress) -> None:
        """This is the kernel's progress sink for the request."""
        token, last = self.request.progress_token, self._last_progress
        done = (last or 0) + 1 if report.done is None else report.done
        if token is None or (last is not None and done <= last):  # MCP's progress only rises
            return
        self._last_progress = done
        params: Json = {"progressToken": token, "progress": done}
        if report.total is not None:
            params["total"] = report.total
        if report.message and self.request.revision >= revisions.PROGRESS_MESSAGES_SINCE:
            params["message"] = report.message
        self._offer("notifications/progress", params)

    def log(self, level: str, data: object, logger: str | None = None) -> None:
        """The message is sent only if the client asked for this level. Like progress, it may be dropped."""
        least = self.request.log_level
        if least and level in LOG_LEVELS and LOG_LEVELS.index(level) >= LOG_LEVELS.index(least):
            self._offer(
                "notifications/message",
                {"level": level, "data": data} | ({"logger": logger} if logger else {}),
            )

    def mark_private(self) -> None:
        """Its result will hold something that should stay in this process. Only a task's is ever stored."""

    def _offer(self, method: str, params: Json) -> None:
        if not (self.answered or self.scope.cancel_called):
            self.outlet.offer(encode_notification(method, params))


class InnerCall(Call):
    """A call made on behalf of another, with answers of its own. Its questions go to the same client."""

    def __init__(self, outer: Call, params: Json, ask: Callable[[Json], Awaitable[Json]]) -> None:
        super().__init__(replace(outer.request, params=params), outer.outlet, outer.owner)
        self.scope, self._outer, self._ask = outer.scope, outer, ask

    async def ask(self, requests: Json) -> Json:
        return await self._ask(requests)

    def mark_private(self) -> None:
        self._outer.mark_private()

    def _offer(self, method: str, params: Json) -> None:
        self._outer._offer(method, params)


current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)
"""Set in a request's own task. It does not travel with asks."""


def checked_log_level(level: object) -> str:
    if not isinstance(level, str) or level not in LOG_LEVELS:
        raise RpcError(
            INVALID_PARAMS, f"Invalid params: the log level must be one of {', '.join(LOG_LEVELS)}"
        )
    return level
