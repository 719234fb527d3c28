"""Either end of a WebSocket, as a connection: one message to a text frame."""

from collections.abc import Sequence

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection

from trotline_protocol.jsonrpc import Frame, Oversized
from trotline_transports.lines import END_LENGTH

SUBPROTOCOL = "mcp"
_MESSAGE_TOO_BIG = 1009


class WebSocketFrames:
    def __init__(self, socket: WebSocketConnection, max_frame: int) -> None:
        self._socket = socket
        self._max_frame = max_frame

    @property
    def met_its_size_limit(self) -> bool:
        return bool(self._socket.closed and self._socket.closed.code == _MESSAGE_TOO_BIG)

    async def receive(self) -> Sequence[Frame]:
        try:
            message = await self._socket.get_message()
        except ConnectionClosed:
            return ()
        frame = message.encode() if isinstance(message, str) else message
        if len(frame) > self._max_frame:  # the library's limit counts characters, and ours counts bytes
            return [Oversized(self._max_frame, frame[:END_LENGTH], frame[-END_LENGTH:])]
        return [frame]

    async def send(self, frames: Sequence[bytes]) -> None:
        try:
            for frame in frames:
                await self._socket.send_message(frame.decode())
        except ConnectionClosed as closed:
            raise trio.BrokenResourceError from closed
