"""What a client needs of a transport, and the state of each request in flight."""

import math
from collections.abc import Awaitable, Callable
from typing import Protocol

import trio

from trotline_actors.failure import Failure, Timeout, Unavailable
from trotline_actors.progress import ProgressSink
from trotline_protocol.call import Call
from trotline_protocol.jsonrpc import Envelope, Frame, Json


class HttpRefusal(Unavailable):
    """An HTTP error that holds no reply."""

    def __init__(self, cause: str, next_step: str = "", status: int = 0) -> None:
        super().__init__(cause, next_step)
        self.status = status


class SessionExpired(Unavailable):
    """The server has forgotten the session, so it did not act on the request."""


class Silent(Timeout):
    """The server said nothing of a request for the whole of its timeout."""


Shrink = Callable[[bytes], Awaitable[bytes]]
"""Turns a large reply into a smaller one, so that the event loop need not decode all of it."""


class PendingRequest:
    """It is settled once it has its outcome and its caller has no question open."""

    def __init__(
        self,
        request_id: int,
        method: str,
        params: Json,
        timeout: float,
        call: Call | None,
        sink: ProgressSink | None,
        schema: Json | None,
        max_time: float = math.inf,
        shrink: Shrink | None = None,
    ) -> None:
        self.id, self.method, self.params = request_id, method, params
        self.call, self.sink, self.schema, self.shrink = call, sink, schema, shrink
        self.outcome: Envelope | Failure | bytes | None = None
        """Bytes are a reply that is still to be shrunk."""
        self.non_finite_suffix: str | None = None
        """It is set if the reply had NaN or an infinity, which are now strings."""
        self.succeeded = False
        self.settled = trio.Event()
        self.began = trio.current_time()
        self.ends_by = self.began + max_time
        self.clock = trio.CancelScope(deadline=min(self.began + timeout, self.ends_by))
        self.exchange: trio.CancelScope | None = None
        """Set by a link that gives the request a stream of its own."""
        self.questions: set[trio.CancelScope] = set()
        self._timeout = timeout

    def end(self, outcome: Envelope | Failure | bytes) -> None:
        if self.outcome is None:
            self.outcome = outcome
            self.review()

    def review(self) -> None:
        """Something has happened, so the wait starts afresh. A person's thinking time does not count."""
        if self.outcome is not None and not self.questions:
            self.settled.set()
        else:
            self.clock.deadline = min(
                math.inf if self.questions else trio.current_time() + self._timeout, self.ends_by
            )


Receive = Callable[[Frame, PendingRequest | None], bool]
"""Takes a frame, with the request whose stream it came on, if any. Says whether it was a message."""


class Link(Protocol):
    async def run(self, receive: Receive, *, task_status: trio.TaskStatus[None]) -> None:
        """Carry frames. It ends only by raising a `Failure` that says how the server went away."""

    def send(self, frame: bytes, pending: PendingRequest | None = None) -> None:
        """A request comes with its state. This never waits, and may raise `Busy` for a request."""

    async def begin_session(self, revision: str, frame: bytes) -> None:
        """Deliver the last frame of a legacy handshake, ahead of any later one."""
