"""Where a session's outgoing frames go."""

from contextlib import suppress
from typing import Protocol

import trio

_MAX_FRAMES = 1 << 18
"""An outbox is swamped at half of this, so `put`, which cannot wait, always finds room."""
_REPLY_BYTES = 1 << 20
_REFUSAL_BYTES = 16 << 20
"""It is swamped too once `put` has added this much. Requests to a child go in that way as well."""


class Outlet(Protocol):
    async def send(self, frame: bytes) -> None:
        """Deliver a reply, waiting for room. If cancelled, nothing is delivered."""

    def put(self, frame: bytes) -> None:
        """Deliver a short refusal at once. The reader calls this, and the reader never waits."""

    def offer(self, frame: bytes) -> None:
        """Deliver progress, or drop it if there is no room."""

    async def relay(self, frame: bytes) -> None:
        """Deliver a notice or a request of our own, waiting for room."""

    def withdraw(self) -> None:
        """The request was cancelled, so no reply will come."""


class Outbox:
    """An outlet that holds frames in a channel for one writer. Their bytes are bounded too."""

    def __init__(self) -> None:
        self._sender, self._receiver = trio.open_memory_channel[bytes](_MAX_FRAMES)
        self._frames = self._bytes = self._refusal_bytes = 0
        self._emptied = trio.Event()
        self.closed = False

    async def send(self, frame: bytes) -> None:
        while not self._has_room:
            await self._emptied.wait()
        self._append(frame)

    relay = send

    def put(self, frame: bytes) -> None:
        self._refusal_bytes += len(frame)
        self._append(frame)

    def offer(self, frame: bytes) -> None:
        if self._has_room:
            self._append(frame)

    def withdraw(self) -> None:
        pass

    @property
    def swamped(self) -> bool:
        """Whether the peer has left megabytes of refusals unread: not even refusing is free."""
        return self._refusal_bytes >= _REFUSAL_BYTES or self._frames >= _MAX_FRAMES // 2

    async def wait_while_swamped(self) -> None:
        while self.swamped:
            await self._emptied.wait()

    async def take_all(self) -> list[bytes]:
        """Return all that is waiting, for one write. The list is empty only once the outbox is closed."""
        frames = []
        with suppress(trio.WouldBlock, trio.EndOfChannel):
            frames.append(await self._receiver.receive())
            while True:
                frames.append(self._receiver.receive_nowait())
        self._make_room()
        return frames

    def close(self) -> None:
        self.closed = True
        self._sender.close()

    def discard(self) -> None:
        """Nobody is reading any more, so nobody may be left waiting for room."""
        self.close()
        self._receiver.close()
        self._make_room()

    @property
    def _has_room(self) -> bool:
        return self._bytes < _REPLY_BYTES

    def _make_room(self) -> None:
        self._frames = self._bytes = self._refusal_bytes = 0
        self._emptied.set()
        self._emptied = trio.Event()

    def _append(self, frame: bytes) -> None:
        if not self.closed:
            self._sender.send_nowait(frame)
            self._frames += 1
            self._bytes += len(frame)


class Exchange(Outbox):
    """The outlet of one request that has a stream to itself, as over HTTP. It closes with the reply."""

    reply: bytes | None = None

    async def send(self, frame: bytes) -> None:
        self.put(frame)

    def put(self, frame: bytes) -> None:
        self.reply = frame
        self.close()

    def withdraw(self) -> None:
        self.close()


class BatchOutlet:
    """Gathers the replies to a batch, and lets progress through."""

    def __init__(self, outlet: Outlet) -> None:
        self.replies: list[bytes] = []
        self.offer = outlet.offer
        self.relay = outlet.relay

    def joined(self) -> bytes:
        return b"[%b]" % b",".join(self.replies)

    def withdraw(self) -> None:
        pass

    async def send(self, frame: bytes) -> None:
        self.replies.append(frame)

    def put(self, frame: bytes) -> None:
        self.replies.append(frame)
