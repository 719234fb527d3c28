"""Runs one program in a leased interpreter, and makes the calls that the program asks for."""

import dataclasses
from collections import deque
from collections.abc import Awaitable, Callable

import msgspec
import trio

from trotline.failures import Failure
from trotline.programs import interpreter
from trotline.programs.interpreter import Answer, Error, Limits, Step, Wanted
from trotline.programs.settings import CodeSettings
from trotline.workers.process import WorkerProcess
from trotline_actors.progress import report_progress
from trotline_actors.tasks import open_plain_nursery, time_limit
from trotline_protocol.jsonrpc import Json

CALLS_AT_ONCE = 16
LONGEST_RUN = 3600
_START_SECONDS = 30
_GRACE = 0.5
"""For the interpreter to report a timeout itself, with what was printed."""
_ADDRESS_SPACE = 3 << 30
"""For the worker and the interpreter's threads, beyond the program's own memory."""


@dataclasses.dataclass
class Outcome:
    printed: list[str] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)
    value: str = ""
    error: Error | None = None
    calls: list[list[str]] = dataclasses.field(default_factory=list)
    """Each that was begun: its tool, and `ok`, `failed` or `cancelled`."""
    never_awaited: int = 0
    is_mid_step: bool = False
    """The interpreter was stopped while it still held what it had printed since its last wait."""


class Program(msgspec.Struct, frozen=True):
    code: str
    limits: Limits
    call: Callable[[str, Json], Awaitable[Answer]]
    clock: trio.CancelScope
    """The run enters it and gives it its deadline. The asker moves that while a person is being asked."""


async def start_interpreter(settings: CodeSettings) -> WorkerProcess:
    memory = _ADDRESS_SPACE + 4 * settings.code_memory_bytes
    return await WorkerProcess.start(memory, LONGEST_RUN, ["pydantic_monty"])


async def execute(program: Program, worker: WorkerProcess) -> Outcome:
    pid, outcome, is_done = None, Outcome(), False
    try:
        with time_limit(_START_SECONDS, "starting the interpreter"):
            pid = await worker.run(interpreter.open_session, (program.limits,))
        program.clock.relative_deadline = program.limits.seconds + _GRACE
        try:
            with program.clock:
                await _Execution(worker, program, outcome).run()
                is_done = True
            outcome.error = outcome.error if is_done else Error("time")
        except Failure as failure:
            outcome.error = Error("memory" if failure.kind == "too_large" else "crash", failure.cause)
        return outcome
    finally:
        if pid and not is_done:
            interpreter.kill(pid)
        if not is_done or (outcome.error and outcome.error.kind in ("time", "memory", "output", "crash")):
            await worker.kill()


class _Execution:
    def __init__(self, worker: WorkerProcess, program: Program, outcome: Outcome) -> None:
        self._worker, self._program, self._outcome = worker, program, outcome
        self._slots = trio.CapacityLimiter(CALLS_AT_ONCE)
        self._answers: deque[tuple[int, Answer]] = deque()
        self._answered = trio.Event()
        self._wanted = self._finished = 0

    async def run(self) -> None:
        outcome = self._outcome
        async with open_plain_nursery() as nursery:
            step = await self._step(interpreter.start, self._program.code)
            while not step.is_done:
                outcome.printed.append(step.printed)
                for wanted in step.calls:
                    nursery.start_soon(self._answer, wanted)
                await self._answered.wait()
                answers, self._answered = dict(self._answers), trio.Event()
                self._answers.clear()
                step = await self._step(interpreter.resume, answers)
            nursery.cancel_scope.cancel()
        outcome.printed.append(step.printed)
        outcome.value, outcome.error = step.value, step.error
        outcome.never_awaited = self._wanted - len(outcome.calls)

    async def _step(self, function: object, argument: object) -> Step:
        self._outcome.is_mid_step = True
        step: Step = await self._worker.run(function, (argument,))
        self._outcome.is_mid_step = False
        self._outcome.notes += step.notes
        self._wanted += sum(wanted.sleep is None for wanted in step.calls)
        return step

    async def _answer(self, wanted: Wanted) -> None:
        answer = Answer()
        if wanted.sleep is not None:
            await trio.sleep(wanted.sleep)
        else:
            async with self._slots:
                self._outcome.calls.append(record := [wanted.tool, "cancelled"])
                answer = await self._program.call(wanted.tool, msgspec.json.decode(wanted.arguments))
            record[1] = "ok" if answer.failure is None else "failed"
            self._finished += 1
            report_progress(f"Called {wanted.tool[:100]}", self._finished)
        self._answers.append((wanted.id, answer))
        self._answered.set()
