"""Runs the calls of clients that can poll. The work belongs to the server, and not to a connection."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import msgspec
import trio

from trotline_actors.failure import Busy
from trotline_actors.progress import progress_sink
from trotline_actors.tasks import open_plain_nursery
from trotline_protocol import jsonrpc
from trotline_protocol.call import Call, current_call
from trotline_protocol.jsonrpc import INVALID_PARAMS, Envelope, Json, RpcError
from trotline_protocol.methods import parse_params
from trotline_protocol.tasks import extension
from trotline_protocol.tasks.call import TaskCall
from trotline_protocol.tasks.finished import OWNERS, FinishedTasks
from trotline_protocol.tasks.state import TaskState, TaskStore

Work = Callable[[Call], Awaitable[bytes]]
"""Gives the encoded response, and raises nothing but cancellation."""

_SYNC_SECONDS = 0.5
_LAST_WORD_SECONDS = 1.0


class TaskLimits(msgspec.Struct, frozen=True):
    task_after: float = 1
    task_ttl: float = 3600
    max_tasks: int = 256
    tasks_max_bytes: int = 64 << 20


class _Named(msgspec.Struct):
    taskId: str


class Tasks:
    def __init__(self, nursery: trio.Nursery, limits: TaskLimits, store: TaskStore | None) -> None:
        self._nursery = nursery
        self._limits = limits
        self._store = store
        self._running: dict[str, TaskCall] = {}
        self._by_owner: Counter[str] = Counter()
        self._finished = FinishedTasks(limits.tasks_max_bytes)

    async def run(self, outer: Call, work: Work) -> Json | bytes:
        """The response if it comes soon, and otherwise a task."""
        self._admit(outer.request.principal)
        call, published = TaskCall(outer, self._limits.task_ttl), trio.Event()
        self._running[call.state.id] = call
        self._by_owner[call.state.owner] += 1
        self._nursery.start_soon(self._run, call, work, published, name="task")
        try:
            with trio.move_on_after(self._limits.task_after):
                await call.decided.wait()
            call.become_task()
            if not call.is_task:
                return call.reply
            await published.wait()
        except trio.Cancelled:  # the client never learnt the id
            call.scope.cancel()
            raise
        return {"resultType": "task", **call.state.summary()}

    async def handle(self, call: Call) -> Json:
        """One of the extension's methods."""
        request = call.request
        extension.require(request.capabilities)
        task_id, owner = parse_params(request.params, _Named).taskId, request.principal
        running = self._running.get(task_id)
        state = running.state if running else self._finished.get(task_id)
        if state is None and self._store and (state := await self._store.find(owner, task_id)):
            return await _handle_remote(self._store, state, call)
        if state is None or state.owner != owner:
            raise RpcError(INVALID_PARAMS, "Invalid params: there is no such task, or it has expired")
        if request.method == extension.GET:
            self._finished.mark_delivered(state)
            return state.details()
        if running and request.method == extension.UPDATE:
            running.answer(call.input_responses)
        elif running:
            running.scope.cancel()
        return {}

    def cancel_all(self, owner: str) -> None:
        for call in self._running.values():
            if call.state.owner == owner:
                call.scope.cancel()

    def _admit(self, owner: str) -> None:
        """Before any work is done, since a call that has begun may have had effects."""
        most = self._limits.max_tasks
        if self._by_owner[owner] >= most or len(self._running) >= OWNERS * most:
            raise Busy("too many tasks are running", "Wait for some or cancel them, or raise max_tasks")
        if not self._finished.make_room(owner, 0):
            raise Busy("too many tasks' results are waiting", "Fetch them, or raise tasks_max_bytes")

    async def _run(self, call: TaskCall, work: Work, published: trio.Event) -> None:
        progress_sink.set(call.report)
        current_call.set(call)
        if self._store is None:
            published.set()
            await self._work(call, work)
            return
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._share, self._store, call, published)
            await self._work(call, work)

    async def _work(self, call: TaskCall, work: Work) -> None:
        state, lifetime, reply = call.state, self._limits.task_ttl, b""
        try:
            with call.scope, trio.move_on_after(lifetime) as limit:
                await trio.lowlevel.checkpoint_if_cancelled()
                reply = await work(call)
            if limit.cancelled_caught:
                call.become_task()
                state.fail(f"The task was stopped after {lifetime:g} s. Ask for less, or raise task_ttl")
            elif not reply:
                state.status, state.message = "cancelled", ""
            elif call.is_task:
                self._record(state, reply)
            else:
                call.reply = reply
        except trio.Cancelled:
            call.become_task()
            state.fail("The server shut down before the task was done. Make the call again")
            raise
        finally:
            del self._running[state.id]
            self._by_owner[state.owner] -= 1
            if not self._by_owner[state.owner]:
                del self._by_owner[state.owner]
            if call.is_task:
                state.questions, state.updated = {}, time.time()
                state.expires = state.updated + lifetime
                self._finished.add(state)
                if state.status == "cancelled":  # its client need never ask again
                    self._finished.mark_delivered(state)
            call.decided.set()
            call.changed.set()

    def _record(self, state: TaskState, reply: bytes) -> None:
        response = jsonrpc.decode(reply)
        assert isinstance(response, Envelope)
        outcome = bytes(response.result or response.error)
        if self._finished.make_room(state.owner, len(outcome)):
            state.status, state.outcome = "completed" if response.result else "failed", outcome
            state.message = ""
        else:
            state.fail(
                f"The call ran, but there is no room to keep its result of {len(outcome):,} bytes. "
                "Ask for less, fetch other tasks' results, or raise tasks_max_bytes"
            )

    async def _share(self, store: TaskStore, call: TaskCall, published: trio.Event) -> None:
        """Publishing over and over is the heartbeat. It goes on until the last state is in the store."""
        state = call.state
        try:
            await call.decided.wait()
            while call.is_task and (not state.finished or self._finished.get(state.id)):
                call.changed, finished = trio.Event(), state.finished
                stored = await store.publish(state)
                published.set()
                if finished and stored:
                    if store.shares_outcome(state):
                        self._finished.mark_delivered(state)
                    return
                with trio.move_on_after(_SYNC_SECONDS):
                    await call.changed.wait()
                if not state.finished:
                    call.answer(await store.answers(state, list(state.questions)))
                    if await store.is_cancelled(state):
                        call.scope.cancel()
        except trio.Cancelled:
            with trio.move_on_after(_LAST_WORD_SECONDS, shield=True):
                while state.id in self._running:
                    call.changed = trio.Event()
                    await call.changed.wait()
                if published.is_set():
                    await store.publish(state)
            raise
        finally:
            published.set()


async def _handle_remote(store: TaskStore, state: TaskState, call: Call) -> Json:
    if call.request.method == extension.GET:
        return store.details(state)
    if call.request.method == extension.UPDATE:
        answers = {key: each for key, each in call.input_responses.items() if key in state.questions}
        await store.answer(state, answers)
    elif not state.finished:
        await store.cancel(state)
    return {}


@asynccontextmanager
async def open_tasks(limits: TaskLimits, store: TaskStore | None = None) -> AsyncIterator[Tasks]:
    """Tasks that are still running at the end fail."""
    async with open_plain_nursery() as nursery:
        yield Tasks(nursery, limits, store)
        nursery.cancel_scope.cancel()
