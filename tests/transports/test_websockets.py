"""The server's end of a WebSocket shares the event loop."""

import pytest
import trio
from trio.testing import memory_stream_pair

from tests.transports.raw import UPGRADE, read_until, request_bytes, text_frame
from trotline_transports.server.options import NetworkOptions
from trotline_transports.server.stream import ClientStream
from trotline_transports.server.websockets import accept


@pytest.mark.parametrize("opcode", [9, 10], ids=["pings", "pongs"])
async def test_other_tasks_run_during_a_burst_of_tiny_frames(opcode):
    (client, accepted), received, turns = memory_stream_pair(), [], 0

    async def serve(connection):
        received.extend(await connection.receive())

    async with trio.open_nursery() as nursery:
        nursery.start_soon(accept, ClientStream(accepted, None, 30), NetworkOptions(), serve)
        await client.send_all(request_bytes("GET /ws", UPGRADE))
        await read_until(client, b"\r\n\r\n")
        await client.send_all(text_frame(b"", opcode) * 10_000 + text_frame(b"{}"))
        while not received:
            await trio.lowlevel.checkpoint()
            turns += 1
        nursery.cancel_scope.cancel()
    assert received == [b"{}"]
    assert turns > 10
