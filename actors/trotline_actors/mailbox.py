"""A bounded channel of letters, each of which ends exactly once."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any

import trio

from trotline_actors.actor import Message
from trotline_actors.baggage import baggage
from trotline_actors.failure import Failure
from trotline_actors.progress import Progress, ProgressSink


class Letter:
    """A message, everyone who waits for its reply, and the scope that its handler runs in."""

    def __init__(self, message: Message[Any], deadline: float) -> None:
        self.message = message
        self.baggage = baggage.get()
        self.scope = trio.CancelScope(deadline=deadline)
        self.waiters: list[ProgressSink | None] = []
        """Each waiting asker is listed by the sink that takes its progress."""
        self.ended = trio.Event()
        self.reply: Any = None
        self.failure: Failure | None = None
        self.onward: list[tuple[Letter, float]] = []
        """These are the asks that its handler waits for, with the time at which each gives up by itself."""

    def extend(self, deadline: float) -> None:
        """Give more time to the handler, and to the asks that inherited its earlier deadline."""
        self.scope.deadline = max(self.scope.deadline, deadline)
        for letter, limit in self.onward:
            letter.extend(min(deadline, limit))

    def report(self, progress: Progress) -> None:
        for sink in filter(None, self.waiters):
            sink(progress)


letter_in_hand: ContextVar[Letter | None] = ContextVar("letter_in_hand", default=None)


class Mailbox:
    """The mailbox holds every letter from its posting to its end. Only `take` waits."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._sender, self._receiver = trio.open_memory_channel[Letter](capacity)
        self._shared: dict[Message[Any], Letter] = {}
        self.waiting: set[Letter] = set()
        self.taken: set[Letter] = set()

    def __len__(self) -> int:
        return len(self.waiting) + len(self.taken)

    def post(self, message: Message[Any], deadline: float) -> Letter | None:
        """Return the letter that will answer this message, or None if there is no room."""
        letter = self._shared.get(message) if message.shared else None
        if letter and not letter.scope.cancel_called:
            letter.extend(deadline)
            return letter
        if len(self) >= self._capacity:
            return None
        letter = Letter(message, deadline)
        try:
            self._sender.send_nowait(letter)
        except trio.WouldBlock:
            self._drop_ended()
            self._sender.send_nowait(letter)
        self.waiting.add(letter)
        if message.shared:
            self._shared[message] = letter
        return letter

    def _drop_ended(self) -> None:
        """A channel cannot give up a letter from its middle, so an abandoned one stays until now."""
        for _ in range(self._capacity):
            if (letter := self._receiver.receive_nowait()) in self.waiting:
                self._sender.send_nowait(letter)

    async def take(self) -> Letter:
        """Return the next letter that somebody still waits for. Nothing is lost if this is cancelled."""
        while True:
            await trio.lowlevel.checkpoint_if_cancelled()
            try:  # one worker can then answer all that is waiting in one turn of the scheduler
                letter = self._receiver.receive_nowait()
            except trio.WouldBlock:
                letter = await self._receiver.receive()
            if letter in self.waiting:
                self.waiting.remove(letter)
                self.taken.add(letter)
                return letter

    def end(self, letter: Letter, reply: object = None, failure: Failure | None = None) -> None:
        """Settle a letter. Only the first call has any effect."""
        if letter.ended.is_set():
            return
        letter.reply, letter.failure = reply, failure
        letter.ended.set()
        self.waiting.discard(letter)
        self.taken.discard(letter)
        if letter.message.shared and self._shared.get(letter.message) is letter:
            del self._shared[letter.message]

    def abandon(self, letter: Letter, failure: Failure | None = None) -> None:
        """Settle a letter without its handler, which is cancelled."""
        letter.scope.cancel()
        self.end(letter, failure=failure)

    def fail(self, letters: Iterable[Letter], failure: Failure) -> None:
        for letter in list(letters):
            self.abandon(letter, failure)
