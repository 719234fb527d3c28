"""The actor that lends out worker processes, and kills one that comes back in the middle of a job."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Generic, TypeVar, TypeVarTuple, cast

import trio

from trotline.workers.allowance import ask_for_time, time_factor
from trotline.workers.process import WorkerProcess, result_type
from trotline.workers.wire import pack_job
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.ref import Ref
from trotline_actors.tasks import time_limit

Given = TypeVarTuple("Given")
Result = TypeVar("Result")

_START_SECONDS = 30
_USEFUL_BACKLOG = 0.15
"""Seconds of waiting work, which is enough that no worker runs dry."""


class Lease(Message[Result], Generic[Result], frozen=True):
    use: Callable[[WorkerProcess], Awaitable[Result]]
    """This function has a worker to itself. If it spoils the worker, it must kill it."""


class PoolActor(Actor):
    def __init__(self, start: Callable[[], Awaitable[WorkerProcess]]) -> None:
        self._start = start
        self._idle: list[WorkerProcess] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for worker in self._idle:
                await worker.kill()

    @handles(Lease)
    async def lease(self, message: Lease[Result]) -> Result:
        worker = await self._take()
        try:
            with time_limit(_START_SECONDS, "starting a worker process"):
                await worker.wait_until_ready()
            return await message.use(worker)
        finally:
            if worker.is_mid_job or not worker.alive:
                await worker.kill()
            else:  # one that is still starting is kept too, since starting over would waste its start
                self._idle.append(worker)

    async def _take(self) -> WorkerProcess:
        while self._idle:
            if (worker := self._idle.pop()).alive:
                return worker
            await worker.kill()
        return await self._start()


class Workers:
    """Runs single functions in a pool, each within a time limit that grows with a large input.

    The setting `limit_name` gives the usual limit. A timeout names the `work`, and gives the `advice`.
    """

    def __init__(
        self,
        pool: Ref,
        size: int,
        seconds: float,
        limit_name: str = "parse_timeout",
        work: str = "parsing the content",
        advice: str = "Try another source",
    ) -> None:
        self._pool = pool
        self._size = size
        self._seconds = seconds
        self._work, self._step = work, f"{advice}, or raise {limit_name}"
        self._job_seconds = 0.02

    def excess(self) -> float:
        """How many more jobs are waiting than it takes to keep every worker busy."""
        return self._pool.queued - self._size * max(2, _USEFUL_BACKLOG / self._job_seconds)

    def expect(self, document: bytes | memoryview) -> None:
        """Have those who wait for this document wait as much longer as its job may take."""
        if seconds := self._seconds * (time_factor(document) - 1):
            ask_for_time(seconds)

    async def run(self, function: Callable[[*Given], Result], *arguments: *Given) -> Result:
        """Call a function in a worker. A `Failure` comes back as itself.

        The function and its arguments must pickle, and msgspec must know the type that it says it returns.
        """
        return cast(Result, await self._pool.ask(Lease(partial(self._run_job, function, arguments, None))))

    async def run_as(
        self, returns: type[Result], function: Callable[..., object], *arguments: object
    ) -> Result:
        """Do the same, and read the result as `returns`."""
        return cast(Result, await self._pool.ask(Lease(partial(self._run_job, function, arguments, returns))))

    async def _run_job(
        self, function: object, arguments: tuple[Any, ...], returns: object, worker: WorkerProcess
    ) -> Any:
        began, job = trio.current_time(), pack_job((function, arguments))
        try:
            with time_limit(self._seconds * time_factor(*job), self._work, self._step):
                return await worker.run_packed(job, result_type(function, returns))
        finally:
            if not worker.is_mid_job:
                self._job_seconds += (max(trio.current_time() - began, 1e-4) - self._job_seconds) / 20
