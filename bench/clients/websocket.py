"""MCP over a WebSocket: one message to a text frame."""

import aiohttp
import msgspec

from bench.clients.http import BROKEN, Pooled
from bench.clients.link import MAX_MESSAGE, Disconnected, HttpRefused, Receiver


class WebSocket(Pooled):
    _socket: aiohttp.ClientWebSocketResponse | None = None

    async def open(self, client: Receiver) -> None:
        self.client = client
        try:
            self._socket = await self.pool.ws_connect(self.url, protocols=["mcp"], max_msg_size=MAX_MESSAGE)
        except aiohttp.WSServerHandshakeError as error:
            raise HttpRefused(error.status) from error
        except BROKEN as error:
            raise Disconnected(repr(error)) from error
        self.spawn(self._read())

    async def send(self, message: dict) -> None:
        try:
            await self._socket.send_frame(msgspec.json.encode(message), aiohttp.WSMsgType.TEXT)
        except BROKEN as error:
            raise Disconnected(repr(error)) from error

    async def say_goodbye(self) -> None:
        if self._socket:
            await self._socket.close()

    async def _read(self) -> None:
        try:
            async for message in self._socket:  # this also answers pings
                if message.type is not aiohttp.WSMsgType.ERROR:
                    self.client.deliver(message.data)
        finally:
            self.client.end("the WebSocket closed")
