"""The server's end of a WebSocket shares the event loop, and holds a bounded amount."""

import json
from types import SimpleNamespace

import pytest
import trio
from trio.testing import memory_stream_pair

from tests.conformance_server import make_server
from tests.transports.raw import PING, UPGRADE, dial, read_until, request_bytes, text_frame
from trotline_transports.server.listener import open_network_server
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


async def test_a_message_of_endless_empty_fragments_ends_the_connection(monkeypatch):
    monkeypatch.setattr("trotline_transports.server.websockets._BYTES_FOR_PINGS", 1000)
    options = NetworkOptions(max_message=1000, keep_alive=600)
    async with (
        open_network_server(make_server(), options) as (_, port),
        await dial(SimpleNamespace(port=port), request_bytes("GET /ws", UPGRADE)) as stream,
    ):
        await read_until(stream, b"\r\n\r\n")
        for _ in range(20):  # whole messages may come to any size in all
            await stream.send_all(text_frame(json.dumps(PING).encode().ljust(900)))
            assert b"result" in await read_until(stream, b"}}")
        unfinished = b"\x01" + text_frame(b"")[1:]
        await stream.send_all(unfinished + (b"\x00" + unfinished[1:]) * 2000)
        assert await read_until(stream) == b""


async def test_whole_messages_do_not_wait_for_an_unfinished_one_behind_them():
    *whole, last = (text_frame(json.dumps(PING | {"id": f"n{n}"}).encode()) for n in range(200))
    async with (
        open_network_server(make_server(), NetworkOptions(keep_alive=600)) as (_, port),
        await dial(SimpleNamespace(port=port), request_bytes("GET /ws", UPGRADE)) as stream,
    ):
        await read_until(stream, b"\r\n\r\n")
        await stream.send_all(b"".join(whole) + last[:9])
        replies = b""
        with trio.fail_after(60):
            while replies.count(b'"result":{}}') < len(whole):
                replies += await stream.receive_some()
        assert all(replies.count(b'"n%d"' % n) == 1 for n in range(len(whole)))
        await stream.send_all(last[9:])
        assert b'"n199"' in await read_until(stream, b"}}")
