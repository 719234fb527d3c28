"""The actor that keeps a model's worker process."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import trio

from trotline.failures import Failure
from trotline.semantic.files import Kind, ModelFiles
from trotline.semantic.pins import mismatch
from trotline.workers.process import WorkerProcess
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.tasks import start_detached, time_limit

_LOAD_SECONDS = 60
_SLICE_LIMIT = 10
_COOLDOWN_AFTER_BAD_LOAD = 60


class Load(Message[bool], frozen=True):
    """The reply is whether the model knows only English."""

    files: ModelFiles


class Run(Message[Any], frozen=True):
    """Calls a function in the worker. It does one short slice of the work, so that callers take turns."""

    files: ModelFiles
    function: object
    arguments: tuple[object, ...]


class ModelActor(Actor):
    """Jobs run as the actor's own tasks, so a caller that leaves costs no reload and wastes no work."""

    def __init__(self, kind: Kind, load: Callable[[str, str], bool]) -> None:
        self._noun = kind.noun
        self._load = load
        self._worker: WorkerProcess | None = None
        self._stamp = ""
        self._english_only = True
        self._free = trio.Event()
        self._free.set()
        self._outcome: Any = None
        self._cooldown_until = -float("inf")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with trio.open_nursery() as self._nursery:
                yield
                self._nursery.cancel_scope.cancel()
        finally:
            await self._unload()

    @handles(Load)
    async def load(self, message: Load) -> bool:
        await self._in_background(message)
        return self._english_only

    @handles(Run)
    async def run(self, message: Run) -> Any:
        return await self._in_background(message)

    async def _in_background(self, job: Load | Run) -> Any:
        await self._free.wait()
        if trio.current_time() >= self._cooldown_until:
            self._free = trio.Event()
            start_detached(self._nursery, self._work, job)
            await self._free.wait()
        if isinstance(self._outcome, Failure):
            raise self._outcome.with_traceback(None)
        return self._outcome

    async def _work(self, job: Load | Run) -> None:
        self._outcome = None
        try:
            if not (self._worker and self._worker.alive) or await self._replaced(job):
                await self._start(job.files)
            if isinstance(job, Run):
                with time_limit(_SLICE_LIMIT, f"the {self._noun}"):
                    self._outcome = await self._call(job.function, *job.arguments)
        except Failure as failure:
            self._outcome = failure
            await self._unload()
        self._free.set()

    async def _replaced(self, job: Load | Run) -> bool:
        """If so, the loaded model's vectors would be stored as the new one's."""
        if isinstance(job, Run):
            return False
        return await trio.to_thread.run_sync(job.files.stamp) not in ("", self._stamp)

    async def _start(self, files: ModelFiles) -> None:
        await self._unload()
        self._stamp = await trio.to_thread.run_sync(files.stamp)
        if damaged := await trio.to_thread.run_sync(
            files.mismatched
        ):  # it may have changed since it was found
            raise mismatch(self._noun, damaged)
        try:
            with time_limit(_LOAD_SECONDS, f"loading the {self._noun}"):
                # No memory limit: onnxruntime reserves far more addresses than it uses.
                self._worker = await WorkerProcess.start(0, _LOAD_SECONDS, ())
                await self._worker.wait_until_ready()
                self._english_only = await self._call(self._load, str(files.tokenizer), str(files.weights))
        except Failure:
            self._cooldown_until = trio.current_time() + _COOLDOWN_AFTER_BAD_LOAD
            raise

    async def _call(self, function: object, *arguments: object) -> Any:
        assert self._worker
        return await self._worker.run(function, arguments)

    async def _unload(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await worker.kill()
