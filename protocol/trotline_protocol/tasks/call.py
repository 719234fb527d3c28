"""A call that may outlast its request."""

import itertools
import os
import time

import trio
from msgspec.structs import replace

from trotline_actors.progress import Progress
from trotline_actors.tasks import time_limit
from trotline_protocol.call import Call
from trotline_protocol.jsonrpc import Json
from trotline_protocol.rounds import ANSWER_SECONDS
from trotline_protocol.tasks.state import TaskState

_MESSAGE_CHARACTERS = 1000


class TaskCall(Call):
    """Until it becomes a task, it speaks through the request. After that, only through its `state`."""

    def __init__(self, outer: Call, lifetime: float) -> None:
        super().__init__(replace(outer.request), outer.outlet, outer.owner)
        now = time.time()
        self.state = TaskState(os.urandom(16).hex(), outer.request.principal, now, now, now + lifetime)
        self.is_task = False
        self.reply = b""
        """It holds the response if the call ended without becoming a task."""
        self.decided = trio.Event()
        """It is set once the call has become a task, or has ended."""
        self.changed = trio.Event()
        """It is set when other replicas should hear of the state at once."""
        self._numbers = itertools.count(1)
        self._answers: Json = {}
        self._waiters = trio.lowlevel.ParkingLot()

    def become_task(self) -> None:
        if not self.decided.is_set():
            self.is_task = self.answered = True
            self.decided.set()

    def mark_private(self) -> None:
        self.state.private = True

    def report(self, report: Progress) -> None:
        if not self.state.finished:
            count = "" if report.done is None else f"{report.done:.10g}"
            count += f" of {report.total:.10g}" if count and report.total is not None else ""
            text = report.message[:_MESSAGE_CHARACTERS].encode(errors="replace").decode()
            self.state.message = f"{text} ({count})" if text and count else text or count
            self.state.updated = time.time()
        super().report(report)

    async def ask(self, requests: Json) -> Json:
        """A person takes a while, so a question makes it a task at once."""
        self.require(requests)
        self.become_task()
        # A task never uses a key twice.
        keys = {f"{key}-{next(self._numbers)}": key for key in requests}
        self._set_questions(self.state.questions | {unique: requests[key] for unique, key in keys.items()})
        try:
            with time_limit(ANSWER_SECONDS, "the client's answer"):
                await trio.lowlevel.checkpoint()
                while not keys.keys() <= self._answers.keys():
                    await self._waiters.park()
            return {key: self._answers[unique] for unique, key in keys.items()}
        finally:
            self._answers = {key: each for key, each in self._answers.items() if key not in keys}
            self._set_questions({key: each for key, each in self.state.questions.items() if key not in keys})

    def answer(self, answers: Json) -> None:
        """Those to no open question are ignored."""
        if taken := {key: each for key, each in answers.items() if key in self.state.questions}:
            self._answers |= taken
            self._set_questions({key: each for key, each in self.state.questions.items() if key not in taken})
            self._waiters.unpark_all()

    def _set_questions(self, questions: Json) -> None:
        if not self.state.finished:
            self.state.questions, self.state.updated = questions, time.time()
            self.state.status = "input_required" if questions else "working"
            self.changed.set()
