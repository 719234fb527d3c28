"""The client end of a WebSocket, over a stream that the application has opened."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import trio
from trio_websocket import ConnectionRejected, HandshakeError, wrap_client_stream
from wsproto.utilities import ProtocolError

from trotline_actors.failure import Unavailable
from trotline_actors.tasks import open_plain_nursery
from trotline_transports.links.http import refusal
from trotline_transports.websocket import SUBPROTOCOL, WebSocketFrames


@asynccontextmanager
async def open_websocket(
    name: str,
    stream: trio.SocketStream | trio.SSLStream[trio.SocketStream],
    host: str,
    target: str,
    headers: Mapping[str, str],
    max_message: int,
) -> AsyncIterator[WebSocketFrames]:
    try:
        async with open_plain_nursery() as nursery:
            socket = await wrap_client_stream(
                nursery,
                stream,
                host,
                target,
                subprotocols=[SUBPROTOCOL],
                extra_headers=[(header.encode(), value.encode()) for header, value in headers.items()],
                max_message_size=max_message,
            )
            yield WebSocketFrames(socket, max_message)
            nursery.cancel_scope.cancel()
    except ConnectionRejected as rejected:
        raise refusal(name, rejected.status_code) from None
    except (HandshakeError, ProtocolError):
        raise Unavailable(f"{name} does not speak WebSocket", "Check its url and headers") from None
    finally:
        await trio.aclose_forcefully(stream)
