"""One supervised actor: the asks that reach it, and the loop that keeps it running."""

import logging
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import copy
from typing import Any, cast

import trio

from trotline_actors.actor import Actor, Message, Policy, Reply
from trotline_actors.baggage import Carried, baggage
from trotline_actors.failure import Busy, Crashed, Failure, Timeout, Unavailable
from trotline_actors.mailbox import Letter, Mailbox, letter_in_hand
from trotline_actors.progress import progress_sink
from trotline_actors.snapshot import Counts, Snapshot, State
from trotline_actors.tasks import first_error, only_failures, start_detached

log = logging.getLogger(__name__)

ask_observer = Carried[Callable[[str, Message[Any]], AbstractContextManager[object]]]()
"""Each ask runs inside what this gives for the actor's kind and the message, such as a span of a trace."""


class Ref:
    """An actor's address. It outlives crashes, and costs no task while the actor is dormant."""

    def __init__(
        self,
        name: str,
        factory: Callable[[], Actor],
        policy: Policy,
        nursery: trio.Nursery,
        counts: Counts | None = None,
        kind: str = "",
    ) -> None:
        """A family's members share their `counts` and their `kind`, which leaves out their keys."""
        self.name = name
        self._kind = kind or name
        self._factory = factory
        self._policy = policy
        self._nursery = nursery
        self._counts = counts or Counts()
        self._mailbox = Mailbox(policy.workers + policy.mailbox)
        self._state: State = "dormant"
        self._crash_times: deque[float] = deque(maxlen=policy.max_restarts + 1)
        self._last_crash = ""
        self._on_probation = False
        self._starting = False
        self._last_used = trio.current_time()
        self._hire: Callable[[], None] | None = None
        self._workers = 0
        self._work_scope = trio.CancelScope()
        self._life_scope = trio.CancelScope()
        self._dormant = trio.Event()
        self._dormant.set()

    async def ask(self, message: Message[Reply], *, timeout: float | None = None) -> Reply:
        """Return the handler's reply or raise a `Failure`. Cancelling this cancels the handler."""
        if observe := ask_observer.get():
            with observe(self._kind, message):
                return await self._ask(message, timeout)
        return await self._ask(message, timeout)

    async def _ask(self, message: Message[Reply], timeout: float | None) -> Reply:
        timeout = self._policy.timeout if timeout is None else timeout
        asked_at = self._last_used = trio.current_time()
        limit = asked_at + timeout
        letter = self._post(message, min(limit, trio.current_effective_deadline()))
        letter.waiters.append(sink := progress_sink.get())
        if in_hand := letter_in_hand.get():
            in_hand.onward.append((letter, limit))
        try:
            with trio.move_on_at(limit):
                await letter.ended.wait()
        except trio.Cancelled:
            self._counts.cancelled += 1
            raise
        finally:
            answered = letter.ended.is_set()
            self._last_used = trio.current_time()
            self._counts.seconds += self._last_used - asked_at
            letter.waiters.remove(sink)
            if in_hand:
                in_hand.onward.remove((letter, limit))
            if not letter.waiters and not answered:
                self._mailbox.abandon(letter)
        if not answered or isinstance(letter.failure, _Expired):
            self._counts.timed_out += 1
            raise Timeout(f"{self.name} did not answer within {timeout:g} s", "Try again")
        if letter.failure:
            self._counts.failed += 1
            raise copy(letter.failure)  # each waiter gets a traceback of its own
        self._counts.replied += 1
        return cast(Reply, letter.reply)

    def tell(self, message: Message[None]) -> None:
        """Post a message whose reply nobody waits for. Like `ask`, this raises if it is refused."""
        self._last_used = trio.current_time()
        self._post(message, self._last_used + self._policy.timeout)

    def snapshot(self) -> Snapshot:
        return Snapshot(
            name=self.name,
            state=self._state,
            queued=self.queued,
            in_flight=len(self._mailbox.taken),
            counts=copy(self._counts),
            last_crash=self._last_crash,
        )

    @property
    def queued(self) -> int:
        return len(self._mailbox.waiting)

    @property
    def idle(self) -> bool:
        return not self._mailbox

    def retire(self) -> None:
        """Fail what is unanswered and begin to stop, for good."""
        self._state = "stopped"
        self._mailbox.fail([*self._mailbox.waiting, *self._mailbox.taken], self._unavailable())
        self._work_scope.cancel()
        # One that is still starting has no work to wind up, and may be waiting for something that hangs.
        self._life_scope.relative_deadline = 0 if self._starting else self._policy.stop_timeout

    async def stop(self) -> None:
        self.retire()
        await self._dormant.wait()

    def _post(self, message: Message[Reply], deadline: float) -> Letter:
        if self._state in ("down", "stopped"):
            self._counts.refused += 1
            raise self._unavailable()
        letter = self._mailbox.post(message, deadline)
        if letter is None:
            self._counts.refused += 1
            raise Busy(f"{self.name} has too much work waiting", self._policy.when_full)
        if self._state == "dormant":
            self._state = "running"
            self._dormant = trio.Event()
            # Shielded, so that the supervisor can stop its actors one by one even when it is cancelled.
            self._life_scope = trio.CancelScope(shield=True)
            start_detached(self._nursery, self._supervise, name=self.name)
        elif self._hire and self._workers < self._policy.workers:
            self._hire()
        return letter

    def _unavailable(self) -> Unavailable:
        if self._state == "stopped":
            return Unavailable(f"{self.name} has stopped", "Try again once the server is back")
        return Unavailable(
            f"{self.name} keeps crashing ({self._last_crash})", f"Try again in {self._policy.probe_after:g} s"
        )

    async def _supervise(self) -> None:
        try:
            with self._life_scope:
                while self._mailbox:
                    self._work_scope = trio.CancelScope()
                    try:
                        await self._run_once()
                    except Exception as error:  # noqa: BLE001 - this is the supervisor
                        await self._recover(first_error(error))
        finally:  # even on Ctrl-C, since `stop` waits for this under a shield
            self._become("dormant")
            self._dormant.set()

    def _become(self, state: State) -> None:
        if self._state != "stopped":
            self._state = state

    async def _run_once(self) -> None:
        """Start a new instance and serve until it is idle or stopped, or crashes."""
        self._become("running")
        self._starting = True
        try:
            actor = self._factory()
            async with actor.running():
                self._starting = False
                with self._work_scope:
                    await self._serve(actor)
        except Exception as error:
            if self._starting:  # nothing suggests that waiting for another start would help
                self._mailbox.fail(self._mailbox.waiting, self._as_failure(first_error(error)))
            raise

    async def _serve(self, actor: Actor) -> None:
        async with trio.open_nursery() as crew:

            def hire() -> None:
                while self._workers < min(self._policy.workers, len(self._mailbox)):
                    self._workers += 1
                    start_detached(crew, self._work, actor, name=f"{self.name} worker")

            self._workers, self._hire = 0, hire
            try:
                hire()
                await self._until_idle()
            finally:
                self._hire = None
            crew.cancel_scope.cancel()

    async def _until_idle(self) -> None:
        while True:
            now = trio.current_time()
            idle_at = (now if self._mailbox else self._last_used) + self._policy.idle_after
            if idle_at <= now:
                return
            await trio.sleep_until(idle_at)

    async def _work(self, actor: Actor) -> None:
        while True:
            await self._handle(actor, await self._mailbox.take())

    async def _handle(self, actor: Actor, letter: Letter) -> None:
        progress_sink.set(letter.report)
        letter_in_hand.set(letter)
        baggage.set(letter.baggage)
        reply, failure = None, None
        try:
            with letter.scope:
                reply = await actor.handlers[type(letter.message)](actor, letter.message)
        except Failure as expected:
            failure = expected
        except BaseExceptionGroup as group:  # as when a task fails just as the letter is cancelled
            if not only_failures(group):
                raise
            failure = cast(Failure, first_error(group))
        progress_sink.set(None)
        letter_in_hand.set(None)
        baggage.set(None)
        if letter.scope.cancelled_caught:
            failure = _EXPIRED
        elif self._on_probation:
            self._on_probation = False
            self._crash_times.clear()
        self._mailbox.end(letter, reply, failure)

    async def _recover(self, error: BaseException) -> None:
        policy, now = self._policy, trio.current_time()
        self._counts.crashes += 1
        self._last_crash = error.cause if isinstance(error, Failure) else type(error).__name__
        log.error(
            "%s crashed: %s",
            self.name,
            self._last_crash,
            exc_info=None if isinstance(error, Failure) else error,
        )
        self._mailbox.fail(self._mailbox.taken, self._as_failure(error))
        self._crash_times.append(now)
        recent = sum(now - then < policy.restart_window for then in self._crash_times)
        if self._state == "stopped":
            return
        if self._on_probation or recent > policy.max_restarts:
            self._state, self._on_probation, pause = "down", True, policy.probe_after
            self._mailbox.fail(self._mailbox.waiting, self._unavailable())
        else:
            self._state, pause = "restarting", policy.backoff * 2 ** (recent - 1)
        with trio.CancelScope() as self._work_scope:
            await trio.sleep(pause)

    def _as_failure(self, error: BaseException) -> Failure:
        if isinstance(error, Failure):
            return error
        # Only the type: the text of an unexpected error may hold anything, a key included.
        return Crashed(
            f"{self.name} crashed ({type(error).__name__})", "Try again; the server's log has the details"
        )


class _Expired(Timeout):
    """The letter's own deadline cancelled its handler."""


_EXPIRED = _Expired("the deadline passed")
