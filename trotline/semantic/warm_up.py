"""This actor gets a model ready, while whoever asked for that goes on with other work."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from trotline.failures import Failure
from trotline_actors.actor import BackgroundActor, Message, handles


class Begin(Message[None], frozen=True):
    """The reply comes at once. Only the latest texts and the latest job wait their turn."""

    texts: Sequence[str] = ()
    job: Callable[[], Awaitable[object]] | None = None


class WarmUp(BackgroundActor):
    def __init__(self, work: Callable[[Sequence[str]], Awaitable[object]]) -> None:
        self._work = work
        self._busy = False
        self._next: Begin | None = None

    @handles(Begin)
    async def begin(self, message: Begin) -> None:
        waiting = self._next or message
        self._next = Begin(message.texts or waiting.texts, message.job or waiting.job)
        if not self._busy:
            self._busy = True
            self.start_task(self._run)

    async def _run(self) -> None:
        while self._next is not None:
            wanted, self._next = self._next, None
            with suppress(Failure):  # The next ranking meets the same failure, and reports it.
                await self._work(wanted.texts)
                if wanted.job:
                    await wanted.job()
        self._busy = False
