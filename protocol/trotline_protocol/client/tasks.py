"""Follows a task that a server returned, so that the caller just gets the result."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import msgspec
import trio

from trotline_actors.failure import Failure, Unavailable
from trotline_actors.progress import report_progress
from trotline_protocol.call import Call
from trotline_protocol.client.shapes import checked
from trotline_protocol.jsonrpc import INTERNAL_ERROR, Json, RpcError
from trotline_protocol.tasks import extension

Send = Callable[[str, Json], Awaitable[Json]]

CANCEL_SECONDS = 1.0
_LEAST_INTERVAL = 0.05
_MAX_FAILED_POLLS = 5


class _Error(msgspec.Struct):
    code: int = INTERNAL_ERROR
    message: str = ""
    data: object = None


class _Task(msgspec.Struct, rename="camel"):
    task_id: str
    status: str
    status_message: str = ""
    poll_interval_ms: float = 1000
    input_requests: dict[str, Json] = {}
    result: Json | None = None
    error: _Error | None = None


async def poll(ask: Callable[[], Awaitable[Json]], interval_ms: float, *, at_once: bool = False) -> Json:
    """The work goes on without us, so a lost connection need not end it."""
    interval = max(interval_ms / 1000, _LEAST_INTERVAL)
    if not at_once:
        await trio.sleep(interval)
    for _ in range(_MAX_FAILED_POLLS - 1):
        with suppress(Unavailable):
            return await ask()
        await trio.sleep(interval)
    return await ask()


async def follow_task(server: str, created: Json, send: Send, call: Call | None) -> Json:
    """If this ends before the task does, the task is cancelled."""
    try:
        task = await _until_finished(server, msgspec.convert(created, _Task), send, call)
        if task.status == "completed" and task.result is not None:
            return checked(task.result)
    except msgspec.ValidationError as error:
        raise Unavailable(f"the task of {server} cannot be used ({error})", "Tell its author") from None
    if task.error:
        raise RpcError(task.error.code, task.error.message or task.status_message, task.error.data)
    why = f": {task.status_message[:300]}" if task.status_message else ""
    raise Unavailable(f"the task of {server} ended as {task.status}, with no result{why}", "Try again")


async def _until_finished(server: str, task: _Task, send: Send, call: Call | None) -> _Task:
    named, said = {"taskId": task.task_id}, ""
    answered: set[str] = set()
    at_once = task.status != "working"  # Any other status has details, which only a poll gives.
    try:
        while True:
            if task.status_message not in ("", said):
                report_progress(said := task.status_message)
            state = await poll(partial(send, extension.GET, named), task.poll_interval_ms, at_once=at_once)
            task, at_once = msgspec.convert(state, _Task), False
            if task.status in ("completed", "failed", "cancelled"):
                return task
            if questions := {key: each for key, each in task.input_requests.items() if key not in answered}:
                if call is None:
                    raise RpcError(
                        INTERNAL_ERROR, f"{server} asks for input, and no client is here to answer"
                    )
                answers = await call.ask(questions)
                await send(extension.UPDATE, named | {"inputResponses": answers})
                answered |= questions.keys()
    except BaseException:
        with trio.move_on_after(CANCEL_SECONDS, shield=True), suppress(RpcError, Failure):
            await send(extension.CANCEL, named)
        raise
