"""Runs a call as a task of revision 2025-11-25, so that the caller just gets the result."""

import math
from contextlib import suppress
from functools import partial

import msgspec
import trio
from msgspec.structs import replace

from trotline_actors.failure import Failure, Timeout, Unavailable
from trotline_actors.progress import report_progress
from trotline_actors.tasks import open_plain_nursery
from trotline_protocol import jsonrpc
from trotline_protocol.call import Call
from trotline_protocol.client.link import Link, PendingRequest, SessionExpired, Shrink, Silent
from trotline_protocol.client.peer import OnNotice, Peer
from trotline_protocol.client.roots import RootsRelay
from trotline_protocol.client.tasks import CANCEL_SECONDS, poll
from trotline_protocol.jsonrpc import INTERNAL_ERROR, Envelope, Json, RequestId, RpcError

_RELATED = "io.modelcontextprotocol/related-task"
_ENDED = ("completed", "failed", "cancelled")
_CREATION_SECONDS = 5.0
"""A task's question may overtake the reply that names the task."""


class _Task(msgspec.Struct, rename="camel"):
    task_id: str
    status: str
    status_message: str | None = None
    poll_interval: float | None = None


def task_only_tools(capabilities: Json, tools: list[Json]) -> frozenset[str]:
    """The names of the tools that refuse a plain call."""
    match capabilities:
        case {"tasks": {"requests": {"tools": {"call": dict()}}}}:
            return frozenset(
                tool["name"]
                for tool in tools
                if isinstance(how := tool.get("execution"), dict) and how.get("taskSupport") == "required"
            )
    return frozenset()


class TaskPeer(Peer):
    """A task's progress and questions come after its request was answered, so a stand-in stays pending."""

    def __init__(
        self, name: str, link: Link, nursery: trio.Nursery, on_notice: OnNotice, roots: RootsRelay | None
    ) -> None:
        super().__init__(name, link, nursery, on_notice, roots)
        self._creations: dict[int, PendingRequest | None] = {}
        """The request that creates each task, by the identity of its `task` parameter."""
        self._stand_ins: dict[str, PendingRequest] = {}
        self._created = trio.lowlevel.ParkingLot()

    async def run_task(
        self, method: str, params: Json, meta: Json, timeout: float, call: Call | None, shrink: Shrink | None
    ) -> Json:
        """Each poll must be answered within `timeout`. If this ends first, the task is cancelled."""
        options: Json = {}
        self._creations[id(options)] = None
        try:
            created = await self.request(
                method, params | {"task": options}, meta, timeout, call, None, shrink
            )
        finally:
            creation = self._creations.pop(id(options))
        if "task" not in created or creation is None:
            return created
        task = self._task_in(created["task"])
        stand_in = PendingRequest(creation.id, method, params, math.inf, call, creation.sink, None)
        self._pending[stand_in.id] = self._stand_ins[task.task_id] = stand_in
        self._callers.follow(stand_in)
        self._created.unpark_all()
        try:
            with trio.move_on_at(creation.ends_by):
                return _unrelated(await self._outcome(task, stand_in, timeout, shrink))
            raise Timeout(f"{self.name} was still at work after {creation.ends_by - creation.began:g} s")
        except SessionExpired:  # the tool has run, so the call must not be sent again
            raise Unavailable(f"{self.name} lost its session, and the task with it", "Try again") from None
        finally:
            del self._pending[stand_in.id]
            self._stand_ins.pop(task.task_id, None)
            self._callers.drop(stand_in)
            for question in stand_in.questions:
                question.cancel()
            if stand_in.outcome is None:
                with trio.move_on_after(CANCEL_SECONDS, shield=True), suppress(RpcError, Failure):
                    await self.request("tasks/cancel", {"taskId": task.task_id}, {}, timeout)

    async def _outcome(
        self, task: _Task, stand_in: PendingRequest, timeout: float, shrink: Shrink | None
    ) -> Json:
        """A task that needs input sends its questions only while its result is being asked for."""
        named, said = {"taskId": task.task_id}, ""
        get = partial(self.request, "tasks/get", named, {}, timeout)

        async def poll_while(*statuses: str) -> None:
            nonlocal task, said
            while task.status in statuses:
                if task.status_message and task.status_message != said:
                    report_progress(said := task.status_message)
                try:
                    task = self._task_in(await poll(get, task.poll_interval or 1000))
                except Silent:
                    if not stand_in.questions:
                        raise

        async def poll_to_the_end() -> None:
            with suppress(RpcError):  # a server may forget the task as it sends the result
                await poll_while("working", "input_required")
            await trio.sleep(timeout)
            raise Silent(f"{self.name} said nothing for {timeout:g} s")

        await poll_while("working")
        try:
            async with open_plain_nursery() as nursery:
                nursery.start_soon(poll_to_the_end)
                result = await self.request("tasks/result", named, {}, math.inf, stand_in.call, None, shrink)
                nursery.cancel_scope.cancel()
        except RpcError as error:
            if task.status not in _ENDED:
                raise
            stand_in.end(b"")
            if task.status == "completed" or (task.status_message or "") in error.message:
                raise
            raise RpcError(error.code, f"{error.message} ({task.status_message})", error.data) from None
        stand_in.succeeded = not result.get("isError")
        stand_in.end(b"")
        return result

    def _task_in(self, fields: object) -> _Task:
        try:
            return msgspec.convert(fields, _Task)
        except msgspec.ValidationError as error:
            raise self._malformed(error) from None

    def _close(self, pending: PendingRequest, modern: bool) -> None:
        super()._close(pending, modern)
        if self._creations and (key := id(pending.params.get("task"))) in self._creations:
            self._creations[key] = pending

    async def _relay(
        self,
        request_id: RequestId,
        question: Envelope,
        pending: PendingRequest | None,
        scope: trio.CancelScope,
    ) -> None:
        """A question that names its task goes to that task's caller, or to nobody."""
        params: Json = {}
        with suppress(RpcError):  # the relay itself answers one that cannot be read
            params = jsonrpc.decode_params(question.params)
        match params:
            case {"_meta": {"io.modelcontextprotocol/related-task": {"taskId": str(task_id)}}}:
                with trio.move_on_after(_CREATION_SECONDS):
                    while task_id not in self._stand_ins and self._creations:
                        await self._created.park()
                if not (pending := self._stand_ins.get(task_id)):
                    error = RpcError(INTERNAL_ERROR, "No client is waiting for this task")
                    self._end_question(request_id, jsonrpc.encode_error(request_id, error), None, scope)
                    return
                question = replace(question, params=msgspec.Raw(jsonrpc.encode(_unrelated(params))))
        await super()._relay(request_id, question, pending, scope)


def _unrelated(message: Json) -> Json:
    """Our own client knows nothing of the task."""
    meta = {key: value for key, value in message.get("_meta", {}).items() if key != _RELATED}
    return {key: message[key] for key in message if key != "_meta"} | ({"_meta": meta} if meta else {})
