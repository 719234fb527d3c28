"""A client's connection, as hypercorn and trio-websocket see it."""

import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import trio

_MAX_HEAD = 1 << 16
_PIECE = 1 << 16
_LEAST_READ = 1 << 15
"""A backlog is taken in before new work starts, or the work would keep refusals waiting in the socket."""
_LINGER_SECONDS = 2


class ClientStream(trio.abc.Stream):
    """The stream gives each request's head and each write a deadline, even under hypercorn's shield."""

    def __init__(self, stream: trio.abc.Stream, socket: trio.socket.SocketType, timeout: float) -> None:
        self.socket = socket
        self.wants_upgrade = False
        self.allowance = math.inf
        """The connection is closed once it has received this many more bytes."""
        self._stream = stream
        self._timeout = timeout
        self._serving = trio.CancelScope()
        self._until_lost = trio.CancelScope()
        self._lost = False
        self._until_read = trio.CancelScope()
        self._is_reading = False
        self._requests = 0
        self._unread = b""
        self._gathered: bytearray | None = None
        self._writing = trio.Lock()

    @property
    def writing(self) -> bool:
        return self._writing.locked()

    def in_use(self) -> trio.CancelScope:
        """A library serves the stream in this scope. Closing, a failed write or a late request cancels it."""
        self._serving = trio.move_on_after(self._timeout)
        return self._serving

    @contextmanager
    def answering(self) -> Iterator[None]:
        """A request has arrived, so no head is due until it has been answered."""
        self._requests += 1
        self._serving.deadline = math.inf
        try:
            yield
        finally:
            self._requests -= 1

    def until_client_is_lost(self) -> trio.CancelScope:
        """The scope is for the one request in hand. It is cancelled when the client goes."""
        self._until_lost = trio.CancelScope()
        if self._lost:
            self._until_lost.cancel()
        return self._until_lost

    def until_next_read(self) -> trio.CancelScope:
        """The scope is cancelled once the library has had all that came from the socket, and wants more."""
        self._until_read = trio.CancelScope()
        if self._is_reading:
            self._until_read.cancel()
        return self._until_read

    def upgrade(self, head: bytes = b"") -> None:
        """Stop serving HTTP, so that a WebSocket can follow. `head` is the request, if it has been read."""
        self.wants_upgrade = True
        self._unread = head + self._unread
        self._serving.cancel()

    def abort(self) -> None:
        self.socket.close()
        self._serving.cancel()

    async def peek_head(self) -> bytes:
        """Return a request's line and headers, and leave them to be received."""
        while b"\n\r\n" not in self._unread and b"\n\n" not in self._unread and len(self._unread) < _MAX_HEAD:
            if not (data := await self._stream.receive_some()):
                break
            self._unread += data
        return self._unread.partition(b"\r\n\r\n")[0]

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        if self._unread:
            await trio.lowlevel.checkpoint()  # What was put back is for the WebSocket.
        else:
            await self._read(max(max_bytes or 0, _LEAST_READ))
        data = self._unread[:max_bytes]
        self._unread = self._unread[len(data) :]
        self.allowance -= len(data)
        if self.allowance < 0:
            self.abort()
        if not data:
            self._lost = True
            self._until_lost.cancel()
        elif not self._requests:  # a head that came with the last request has only hypercorn's idle limit
            self._serving.deadline = min(self._serving.deadline, trio.current_time() + self._timeout)
        return data

    async def _read(self, max_bytes: int) -> None:
        self._is_reading = True
        self._until_read.cancel()
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            data = await self._stream.receive_some(max_bytes)
            self._unread += data
        self._is_reading = False

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        if self._gathered is not None:
            self._gathered += data
            return
        try:
            async with self._writing:
                for start in range(0, len(data), _PIECE):  # a slow client may go on for as long as it reads
                    with trio.fail_after(self._timeout):
                        await self._stream.send_all(data[start : start + _PIECE])
        except (trio.TooSlowError, trio.BrokenResourceError, trio.ClosedResourceError) as error:
            self.abort()
            raise trio.BrokenResourceError("the client has gone, or stopped reading") from error

    @asynccontextmanager
    async def one_write(self) -> AsyncIterator[None]:
        """Hold back what is sent in the body, and send it all at the end."""
        self._gathered = gathered = bytearray()
        try:
            yield
        finally:
            self._gathered = None
            await self.send_all(gathered)

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def aclose(self) -> None:
        """The socket stays open, for the listener to `linger` on."""
        self._serving.cancel()
        await trio.lowlevel.checkpoint()

    async def linger(self) -> None:
        """Closing with input unread resets the connection, and the client may then miss our last words."""
        with suppress(OSError, trio.ClosedResourceError), trio.move_on_after(_LINGER_SECONDS):
            self.socket.shutdown(trio.socket.SHUT_WR)
            while await self.socket.recv(_MAX_HEAD):
                pass
