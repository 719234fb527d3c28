"""Accepts a WebSocket, and pings it for as long as it is served."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection, wrap_server_stream

from trotline_protocol.connection import Connection
from trotline_protocol.jsonrpc import Frame
from trotline_transports.server.options import NetworkOptions
from trotline_transports.server.stream import ClientStream
from trotline_transports.websocket import SUBPROTOCOL, WebSocketFrames

_GOING_AWAY = 1001
_BYTES_FOR_PINGS = 1 << 20


class _ServerFrames(WebSocketFrames):
    def __init__(self, socket: WebSocketConnection, max_frame: int, stream: ClientStream) -> None:
        super().__init__(socket, max_frame)
        self._stream = stream

    async def receive(self) -> Sequence[Frame]:
        """The library hands over one message a turn. Those of one read go on together, to share writes."""
        if frames := [*await self._next()]:
            with self._stream.until_next_read():
                while more := await self._next():
                    frames += more
        return frames

    async def _next(self) -> Sequence[Frame]:
        """The library's limit misses empty fragments, and it keeps them all. So raw bytes are limited too."""
        self._stream.allowance = 4 * self._max_frame + _BYTES_FOR_PINGS  # a character takes up to four
        return await super().receive()

    async def send(self, frames: Sequence[bytes]) -> None:
        async with self._stream.one_write():
            await super().send(frames)


async def accept(
    stream: ClientStream, options: NetworkOptions, serve: Callable[[Connection], Awaitable[None]]
) -> None:
    async with trio.open_nursery() as nursery:
        request = await wrap_server_stream(nursery, stream, max_message_size=options.max_message)
        subprotocol = SUBPROTOCOL if SUBPROTOCOL in request.proposed_subprotocols else None
        socket = await request.accept(subprotocol=subprotocol)
        nursery.start_soon(_keep_alive, socket, options, nursery.cancel_scope)
        with stream.answering():
            await serve(_ServerFrames(socket, options.max_message, stream))
        with trio.move_on_after(1):
            await socket.aclose(_GOING_AWAY)
        nursery.cancel_scope.cancel()


async def _keep_alive(socket: WebSocketConnection, options: NetworkOptions, served: trio.CancelScope) -> None:
    with suppress(ConnectionClosed, trio.TooSlowError):
        while True:
            await trio.sleep(options.keep_alive)
            with trio.fail_after(options.client_timeout):
                await socket.ping()
    served.cancel()
