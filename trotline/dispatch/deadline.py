"""Ends a call, and says why, just before its client would give up in silence."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import trio

from trotline.dispatch.call import ToolCall
from trotline.dispatch.dispatcher import Proceed
from trotline.failures import Timeout
from trotline_protocol.jsonrpc import Json

_GRACE = 0.5
"""A call that only passes on to another lets that one fail first, since it knows more."""


async def end_in_time(proceed: Proceed, call: ToolCall) -> Json:
    if call.caller.deadline == math.inf:
        return await proceed(call)
    target = call.target
    deadline = call.caller.deadline + _GRACE * target.forwards
    with until(deadline, target.name, may_write=not target.is_read_only):
        return await proceed(call)


@contextmanager
def until(deadline: float, tool: str, *, may_write: bool) -> Iterator[None]:
    with trio.move_on_at(deadline) as scope:
        yield
    if scope.cancelled_caught:
        check = "It may have taken effect, so check before you repeat it. " if may_write else ""
        raise Timeout(
            f"{tool[:200]} was stopped, since it took as long as this client waits for a call",
            f"{check}Ask for less at once. Only the user can raise the client's timeout and call_timeout",
        )
