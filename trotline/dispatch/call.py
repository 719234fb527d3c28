"""A tool call: who makes it, which tool it is for, and how its result should be shaped."""

import math
from collections.abc import Awaitable, Callable
from typing import Self

import msgspec
import trio

from trotline.access.patterns import Item
from trotline.dispatch.filters import Filter
from trotline_actors.progress import ProgressSink
from trotline_protocol.call import Call
from trotline_protocol.jsonrpc import Json
from trotline_protocol.tasks.call import TaskCall

Shrink = Callable[[bytes], Awaitable[bytes]]


class Caller(msgspec.Struct, frozen=True):
    owner: str = ""
    """The name of the caller's token, which owns its cursors and stored data. Empty where there are none.
    The built-in servers learn it from `request`."""
    client: str = ""
    """The client's program gives this name for itself."""
    ask: Callable[[Json], Awaitable[Json]] | None = None
    """Puts MCP requests (`method` and `params`, by key) to the person, and gives the results by key."""
    progress: ProgressSink | None = None
    request: Call | None = None
    """The MCP request, if there is one, which a child's own questions and logs are relayed to."""
    session: str = ""
    """It names the caller's session, and is empty where each request stands alone."""
    deadline: float = math.inf
    """The time on Trio's clock by which the client must have its answer."""
    is_command: bool = False
    """The call was typed in a shell, by a person or by an agent."""
    turn: trio.Lock | None = None
    """Only a program has one. Each of its calls holds it while that call's approval is decided."""
    roles: frozenset[str] = frozenset()
    """These are the scopes and groups of its OAuth token, as the access rules name them."""

    @classmethod
    def of(cls, call: Call | None, timeout: float = 0) -> Self:
        if call is None:
            return cls()
        request = call.request
        info = request.client_info
        client = str(info.get("name", ""))[:100] if isinstance(info, dict) else ""
        # A client that polls a task does not wait for the call.
        deadline = trio.current_time() + timeout if timeout and not isinstance(call, TaskCall) else math.inf
        return cls(
            request.principal,
            client,
            call.ask,
            call.report,
            call,
            request.session,
            deadline,
            roles=request.roles,
        )

    @property
    def connection(self) -> str:
        """Where each request stands alone, the client's name is all that tells one caller from another."""
        return self.session or f"client {self.client}"

    @property
    def in_program(self) -> bool:
        return self.turn is not None

    @property
    def is_codex(self) -> bool:
        return self.client.startswith("codex")

    @property
    def shows_forms(self) -> bool:
        return self.request.shows_forms if self.request else self.ask is not None


class Target(msgspec.Struct, frozen=True):
    """A tool of ours, of a built-in server or of a child, or a child's method such as `resources/read`."""

    name: str
    """This is the listed name, however the caller spelled it."""
    definition: Json
    run: "Callable[[ToolCall], Awaitable[Json]]"
    """Only the dispatcher calls this."""
    server: str = ""
    """It is empty for a tool of our own."""
    external: bool = False
    """It is a tool of one of the user's servers."""
    always_confirm: bool = False
    """Its server's entry says that it needs approval."""
    forwards: bool = False
    """It only passes a call on to another tool."""
    has_budget: bool = False
    """It is a tool of ours that takes `max_tokens`, and cuts its own result."""
    identity: str = ""
    """This is a digest of what its server is."""
    configuration: str = ""
    """This is a digest of that and of how the server is set up."""
    item: Item | None = None
    """The access rules know it as this. Only a name that led to nothing has none."""

    def hints(self, annotation: str, value: bool = True) -> bool:
        return (
            isinstance(hints := self.definition.get("annotations"), dict) and hints.get(annotation) is value
        )

    @property
    def is_read_only(self) -> bool:
        return self.hints("readOnlyHint")

    @property
    def is_destructive(self) -> bool:
        """The specification's default is that a tool which writes may destroy."""
        return not (self.is_read_only or self.hints("destructiveHint", False))


class ToolCall(msgspec.Struct, frozen=True):
    caller: Caller
    target: Target
    arguments: Json
    max_tokens: int | None = None
    unlisted: bool = False
    """The caller may never have seen the tool's schema."""
    only_reads: bool = False
    """It came by `mcp_read`, so it may reach no tool that writes."""
    filter: Filter | None = None
    uncut: bool = False
    """The result is for a program and not for a model, so `max_result_tokens` does not apply."""
    token_limit: int = 0
    """A step sets this to lower the budget of a tool that has one."""
    shrink: Shrink | None = None
    """A step sets this to see a child's large reply before it is decoded."""
