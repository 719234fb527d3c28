"""This actor keeps a model's worker process."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import trio

from trotline.failures import Failure
from trotline.semantic import runtime
from trotline.semantic.files import Kind, ModelFiles
from trotline.semantic.pins import mismatch
from trotline.workers.process import WorkerProcess
from trotline_actors.actor import BackgroundActor, Message, handles
from trotline_actors.tasks import time_limit

_LOAD_SECONDS = 60
_SLICE_LIMIT = 10
_COOLDOWN_AFTER_BAD_LOAD = 60

Method = Callable[..., object]


class Load(Message[bool], frozen=True):
    """The reply is whether the model knows only English."""

    files: ModelFiles


class Run(Message[Any], frozen=True):
    """The worker's model runs a method. That does one short slice of work, so that callers take turns."""

    files: ModelFiles
    method: Method
    arguments: tuple[object, ...]


class ModelActor(BackgroundActor):
    """Jobs run as the actor's own tasks, so a caller that leaves costs no reload and wastes no work."""

    def __init__(self, kind: Kind, model: type[runtime.LoadedModel]) -> None:
        self._noun = kind.noun
        self._model = model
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
            async with super().running():
                yield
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
            self.start_task(self._work, job)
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
                assert self._worker
                returns = job.method.__annotations__["return"]
                with time_limit(_SLICE_LIMIT, f"the {self._noun}"):
                    self._outcome = await self._worker.run(
                        runtime.call, (job.method, *job.arguments), returns
                    )
        except Failure as failure:
            self._outcome = failure
            await self._unload()
        self._free.set()

    async def _replaced(self, job: Load | Run) -> bool:
        """A replaced model must be loaded anew, or the old one's vectors would be stored as its own."""
        if isinstance(job, Run):
            return False
        return await trio.to_thread.run_sync(job.files.stamp) not in ("", self._stamp)

    async def _start(self, files: ModelFiles) -> None:
        await self._unload()
        self._stamp = await trio.to_thread.run_sync(files.stamp)
        # A file may have changed since it was found.
        if damaged := await trio.to_thread.run_sync(files.mismatched):
            raise mismatch(self._noun, damaged)
        try:
            with time_limit(_LOAD_SECONDS, f"loading the {self._noun}"):
                # There is no memory limit, as onnxruntime reserves far more addresses than it uses.
                self._worker = await WorkerProcess.start(0, _LOAD_SECONDS)
                await self._worker.wait_until_ready()
                arguments = (self._model, self._noun, str(files.tokenizer), str(files.weights))
                self._english_only = await self._worker.run(runtime.load, arguments, bool)
        except Failure:
            self._cooldown_until = trio.current_time() + _COOLDOWN_AFTER_BAD_LOAD
            raise

    async def _unload(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await worker.kill()
