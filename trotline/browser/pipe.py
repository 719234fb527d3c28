"""The two pipes that carry DevTools messages. Unlike a port, they are closed to the machine's other users."""

from collections import deque

import trio

from trotline.failures import Unavailable

MAX_SENT = 100 << 20
"""The browser stops reading for good at a message of this many bytes."""
MAX_RECEIVED = 256 << 20


class Disconnected(Unavailable):
    """The browser has closed its pipes, or can no longer be understood."""


class Pipe:
    """Each message ends with a NUL byte. One task may send while another receives."""

    def __init__(self, commands: trio.abc.SendStream, replies: trio.abc.ReceiveStream) -> None:
        self._commands = commands
        self._replies = replies
        self._whole: deque[bytearray] = deque()
        self._partial = bytearray()

    async def send(self, message: bytes) -> None:
        try:
            await self._commands.send_all(message + b"\0")
        except trio.BrokenResourceError:
            raise stopped() from None

    async def receive(self) -> bytearray:
        while not self._whole:
            try:
                chunk = await self._replies.receive_some()
            except trio.BrokenResourceError:
                raise stopped() from None
            if not chunk:
                raise stopped()
            first, *others = chunk.split(b"\0")
            self._partial += first
            if len(self._partial) > MAX_RECEIVED:
                raise Disconnected("the browser sent a message that is too large", "Try another source")
            for start in others:
                self._whole.append(self._partial)
                self._partial = bytearray(start)
        return self._whole.popleft()


def stopped() -> Disconnected:
    return Disconnected("the browser stopped unexpectedly", "Try again")
