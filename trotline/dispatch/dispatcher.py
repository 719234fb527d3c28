"""Takes each tool call, and each other request for a child, through the steps and then to its target."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from trotline.dispatch.call import ToolCall
from trotline_actors.progress import progress_sink
from trotline_protocol.jsonrpc import Json

Proceed = Callable[[ToolCall], Awaitable[Json]]
Step = Callable[[Proceed, ToolCall], Awaitable[Json]]
"""It may refuse the call by raising a `Failure`, or pass it on, and may change the call or the result."""


class Dispatcher:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._first: Proceed = lambda call: call.target.run(call)
        for step in reversed(steps):
            self._first = partial(step, self._first)

    async def run(self, call: ToolCall) -> Json:
        outer_sink = progress_sink.set(call.caller.progress)
        try:
            return await self._first(call)
        finally:
            progress_sink.reset(outer_sink)
