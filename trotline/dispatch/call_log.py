"""The record of every call. Calls are written in batches, and only one that may write waits for that."""

import logging
import math
import random
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial

import msgspec
import trio
from msgspec.structs import replace

from trotline.dispatch.call import ToolCall
from trotline.dispatch.dispatcher import Proceed
from trotline.dispatch.outcomes import error_of, outcome_of, without_arguments
from trotline.failures import Failure
from trotline.settings.part import Part
from trotline.storage.actor import DatabaseActor, Transact
from trotline.storage.database import Database, Schema, Transaction
from trotline.workers.wire import pack
from trotline_actors.actor import Message, handles
from trotline_actors.baggage import Carried
from trotline_actors.ref import Ref
from trotline_protocol.jsonrpc import Json, encode
from trotline_protocol.trace_context import current_trace_id

log = logging.getLogger(__name__)

SCHEMA = Schema(
    b"TROL",
    migrations=(("CREATE TABLE batches (id INTEGER PRIMARY KEY, calls BLOB NOT NULL)",),),
    rebuildable=True,
)
STARTED = "started"
"""The outcome of a call that may write, until a later record of it says how it ended."""
_PAUSE = 0.1
_LONGEST_WAIT = 3
_MOST_WAITING = 20_000
_BATCH = 200
_LONGEST_ARGUMENTS = 4000
_forwarded: ContextVar[list[bool] | None] = ContextVar("forwarded", default=None)
_program = Carried[int]()
"""It is the id of the call that is running a program, if that is what the call does."""


class LogSettings(Part, frozen=True):
    call_log: bool
    call_log_arguments: bool


class LoggedCall(msgspec.Struct, array_like=True):
    """It is stored, so add fields only at the end and with defaults."""

    time: float
    owner: str
    client: str
    tool: str
    server: str
    outcome: str
    """`ok`, `error` for a server's own, `cancelled`, `rejected` for a protocol error, or a failure's kind."""
    seconds: float
    size: int
    """This counts the characters of the result's text and data."""
    arguments: str = ""
    id: int = 0
    """The two records of a call that may write share it. Earlier releases gave no other call one."""
    error: str = ""
    program: int = 0
    """This is the id of the call whose program made this one."""
    trace: str = ""


_current: ContextVar[LoggedCall] = ContextVar("current record")


class _Backlog:
    """Holds the records that are not in the file yet, so that they outlive a crash of the actor."""

    def __init__(self) -> None:
        self.records: list[LoggedCall] = []
        self.is_failing = False

    def add(self, record: LoggedCall) -> None:
        if len(self.records) < _MOST_WAITING:
            self.records.append(record)
        else:
            self.warn("too many are waiting to be written")

    def warn(self, problem: str) -> None:
        if not self.is_failing:
            log.warning("calls are not being logged (%s)", problem)
        self.is_failing = True


class _Write(Message[None], frozen=True):
    backlog: _Backlog
    at: float
    """The backlog is written as it stands at this time."""


class CallLogActor(DatabaseActor):
    def __init__(self, database: Database, max_bytes: int) -> None:
        super().__init__(database)
        self._max_bytes = max_bytes
        self._writing = trio.Lock()

    @handles(_Write)
    async def write(self, message: _Write) -> None:
        await trio.sleep_until(message.at)
        async with self._writing:
            if not (records := (backlog := message.backlog).records[:]):
                return
            try:
                await self.database.run(partial(_insert, records, self._max_bytes))
            except Failure as failure:  # They wait for the next call's turn.
                backlog.warn(failure.cause)
            else:
                del backlog.records[: len(records)]
                backlog.is_failing = False


def _insert(records: list[LoggedCall], max_bytes: int, file: Transaction) -> None:
    for start in range(0, len(records), _BATCH):
        file.execute("INSERT INTO batches (calls) VALUES (?)", pack(records[start : start + _BATCH]))
    oldest = "DELETE FROM batches WHERE id = (SELECT min(id) FROM batches) AND id < last_insert_rowid()"
    while file.size() > max_bytes and file.execute(oldest):
        pass


class CallLog:
    def __init__(self, actor: Ref, settings: LogSettings) -> None:
        self._actor = actor
        self._settings = settings
        self._backlog = _Backlog()
        self._next_write = -math.inf

    async def record(self, proceed: Proceed, call: ToolCall) -> Json:
        """This is the first step. A call that only passes on to another is recorded as that one."""
        if not self._settings.call_log:
            return await proceed(call)
        if (outer := _forwarded.get()) is not None:
            outer.append(True)
        inner: list[bool] = []
        token = _forwarded.set(inner) if call.target.forwards else None
        caller, target, started = call.caller, call.target, time.perf_counter()
        record = LoggedCall(
            time.time(), caller.owner, caller.client, target.name, target.server, "internal_error", 0, 0
        )
        record.id, record.trace = random.getrandbits(63), current_trace_id()
        if caller.in_program:
            record.program = _program.get() or 0
        if self._settings.call_log_arguments:
            text = encode(call.arguments).decode()
            record.arguments = text[:_LONGEST_ARGUMENTS] + "…" * (len(text) > _LONGEST_ARGUMENTS)
        _current.set(record)
        try:
            if target.server or target.forwards or caller.in_program:  # None of these runs a program.
                result = await proceed(call)
            else:
                with _program.set(record.id):
                    result = await proceed(call)
            record.outcome, record.size = outcome_of(result), _size(result)
            if record.outcome == "error" and not inner:
                record.error = self._error_of(result, call)
            return result
        except BaseException as error:
            record.outcome, record.error = outcome_of(error), "" if inner else self._error_of(error, call)
            raise
        finally:
            if token:
                _forwarded.reset(token)
            if not inner:
                record.seconds = time.perf_counter() - started
                self._add(record)

    async def record_start(self, proceed: Proceed, call: ToolCall) -> Json:
        """This step follows approval. A write must be in the log even if Trotline is killed while it runs."""
        target = call.target
        if self._settings.call_log and target.definition and not (target.is_read_only or target.forwards):
            self._add(replace(_current.get(), outcome=STARTED))
            if not self._backlog.is_failing:  # Such a log has had its warning, and holds up no call.
                await self.flush()
        return await proceed(call)

    def _error_of(self, ending: Json | BaseException, call: ToolCall) -> str:
        """An error often echoes the arguments, which are logged only if the user asks for that."""
        text = error_of(ending)
        return (
            without_arguments(text, call.arguments)
            if text and not self._settings.call_log_arguments
            else text
        )

    def _add(self, record: LoggedCall) -> None:
        self._backlog.add(record)
        if (now := trio.current_time()) >= self._next_write:
            self._next_write = now + _PAUSE
            with suppress(Failure):  # The record stays in the backlog for a later write.
                self._actor.tell(_Write(self._backlog, self._next_write))

    async def flush(self) -> None:
        if self._backlog.records:
            with suppress(Failure):
                await self._actor.ask(_Write(self._backlog, -math.inf), timeout=_LONGEST_WAIT)

    async def newest(self, wanted: Callable[[LoggedCall], bool], most: int) -> list[LoggedCall]:
        """Return the `most` newest records, or all of them for 0, with the oldest first."""

        def read(file: Transaction) -> list[LoggedCall]:
            found: list[LoggedCall] = []
            seen: set[int] = set()
            for (calls,) in file.rows("SELECT calls FROM batches ORDER BY id DESC"):
                for record in reversed(msgspec.msgpack.decode(calls, type=list[LoggedCall])):
                    if not (record.id and record.id in seen) and wanted(record):
                        found.append(record)
                    seen.add(record.id)
            found.reverse()  # Calls of the same instant stay in order.
            return sorted(found, key=lambda each: each.time)[-most:]

        return await self._actor.ask(Transact(read, write=False))


def _size(result: Json) -> int:
    size = 0
    blocks = result.get("content") or result.get("contents") or result.get("messages")
    for block in blocks if isinstance(blocks, list) else ():
        if isinstance(part := block, dict):
            for wrapper in ("content", "resource"):
                part = inner if isinstance(inner := part.get(wrapper), dict) else part
            value = part.get("text") or part.get("data") or part.get("blob")
            size += len(value) if isinstance(value, str) else 0
    return size
