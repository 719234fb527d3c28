"""This actor gets a model ready, while whoever asked for that goes on with other work."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress

import trio

from trotline.failures import Failure
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.tasks import start_detached


class Begin(Message[None], frozen=True):
    """The reply comes at once. Only the latest texts and the latest job wait their turn."""

    texts: Sequence[str] = ()
    job: Callable[[], Awaitable[object]] | None = None


class WarmUp(Actor):
    def __init__(self, work: Callable[[Sequence[str]], Awaitable[object]]) -> None:
        self._work = work
        self._busy = False
        self._next: Begin | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with trio.open_nursery() as self._nursery:
            yield
            self._nursery.cancel_scope.cancel()

    @handles(Begin)
    async def begin(self, message: Begin) -> None:
        waiting = self._next or message
        self._next = Begin(message.texts or waiting.texts, message.job or waiting.job)
        if not self._busy:
            self._busy = True
            start_detached(self._nursery, self._run)

    async def _run(self) -> None:
        while self._next is not None:
            wanted, self._next = self._next, None
            with suppress(Failure):  # The next ranking meets the same failure, and reports it.
                await self._work(wanted.texts)
                if wanted.job:
                    await wanted.job()
        self._busy = False
