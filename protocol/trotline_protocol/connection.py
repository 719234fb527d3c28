"""Runs a session over any two-way stream of frames."""

import logging
from collections.abc import Sequence
from typing import Protocol

import trio

from trotline_protocol.jsonrpc import Frame
from trotline_protocol.outlet import Outbox
from trotline_protocol.server import Server
from trotline_protocol.session import Gate, Session

log = logging.getLogger(__name__)

_FRAMES_PER_TURN = 32
_FLUSH_SECONDS = 1.0


class Connection(Protocol):
    """All that a transport provides."""

    async def receive(self) -> Sequence[Frame]:
        """The frames that have arrived, waiting for at least one. Empty at the end of input."""

    async def send(self, frames: Sequence[bytes]) -> None:
        """Raises `trio.BrokenResourceError` if the peer has gone."""


async def serve_connection(
    server: Server,
    connection: Connection,
    *,
    grace: float,
    stop: trio.Event | None = None,
    stall_limit: float = 120,
    principal: str = "",
    roles: frozenset[str] = frozenset(),
    gate: Gate | None = None,
) -> None:
    """Serve until the peer goes, input ends or `stop` is set.

    At the end of input, requests in flight have `grace` seconds to finish. On `stop` they fail at once.
    """
    outbox, reading, finishing = Outbox(), trio.CancelScope(), trio.CancelScope()
    async with trio.open_nursery() as everything:

        async def write() -> None:
            try:
                while frames := await outbox.take_all():
                    with trio.fail_after(stall_limit):
                        await connection.send(frames)
            except trio.TooSlowError:
                log.warning("closing a connection whose client has not read for %g s", stall_limit)
            except trio.BrokenResourceError:
                pass
            everything.cancel_scope.cancel()

        async def cut_short(session: Session) -> None:
            with finishing:
                await (trio.Event() if stop is None else stop).wait()
            reading.cancel()
            session.abort()
            requests.cancel_scope.relative_deadline = _FLUSH_SECONDS / 2
            everything.cancel_scope.relative_deadline = _FLUSH_SECONDS

        everything.start_soon(write)
        async with trio.open_nursery() as requests:
            session = Session(server, requests, outbox, principal, gate)
            session.roles = roles
            everything.start_soon(cut_short, session)
            try:
                with reading:
                    await _read(connection, session, outbox)
                    finishing.deadline = trio.current_time() + grace
            finally:
                session.end_subscriptions()
        outbox.close()


async def _read(connection: Connection, session: Session, outbox: Outbox) -> None:
    while frames := await connection.receive():
        for count, frame in enumerate(frames, 1):
            session.receive(frame, outbox)
            if count % _FRAMES_PER_TURN == 0:
                # Quick requests finish meanwhile, so a burst of them is not mistaken for a flood.
                await trio.lowlevel.checkpoint()
            await outbox.wait_while_swamped()
