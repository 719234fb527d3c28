"""No client can end the real server, disturb another connection or leave anything behind."""

import json
import socket
import struct

import pytest
import trio
from wsproto.connection import CLIENT, Connection
from wsproto.events import CloseConnection, Ping, Pong, TextMessage

from tests.support.client import MODERN, eventually
from tests.support.network import connect, http_client, serve_http
from tests.transports.raw import (
    PING,
    UPGRADE,
    dial,
    modern,
    open_session,
    read_until,
    request_bytes,
    settles,
    status_of,
    text_frame,
)

LIMIT = 1 << 20
OPEN_WEBSOCKET = request_bytes("GET /ws", UPGRADE)


@pytest.fixture(scope="module")
def shared_server():
    env = {
        "TROTLINE_CLIENT_TIMEOUT": "2",
        "TROTLINE_KEEP_ALIVE": "0.3",
        "TROTLINE_MAX_MESSAGE_BYTES": str(LIMIT),
    }
    with serve_http("--allow-private", "--tools", "all", env=env) as server:
        yield server
    assert server.process.returncode == 0


@pytest.fixture
async def server(shared_server):
    logged = len(shared_server.stderr())
    async with connect(shared_server.url, "ws") as bystander:
        yield shared_server
        await bystander.json("cache_stats")
    await settles(shared_server, connections=1, requests_in_flight=0)
    assert "Traceback" not in shared_server.stderr()[logged:]


async def reset(stream):
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    await stream.aclose()


async def test_odd_requests_and_headers(server):
    post = modern()
    cases = [
        (request_bytes("GET /ws", UPGRADE | {"sec-websocket-protocol": "caf\u00e9"}), 400),
        (request_bytes("GET /ws", UPGRADE | {"x-caf\u00e9": "1"}), 400),
        (request_bytes("GET /ws", UPGRADE | {"cookie": "caf\u00e9=1"}), 101),
        (request_bytes("GET /ws", UPGRADE | {"sec-websocket-version": "99"}), 426),
        (request_bytes("GET /ws", {"upgrade": "websocket"}), 400),
        (request_bytes("GET /ws"), 426),
        (request_bytes("GET /mcp", UPGRADE), 404),
        (request_bytes("GET /mcp", UPGRADE | {"sec-websocket-protocol": "caf\u00e9"}), 0),
        (request_bytes("GET /healthz", {"upgrade": "h2c", "http2-settings": "!"}), 200),
        (request_bytes("GET /mcp", {"host": "[", "origin": "http://["}), 403),
        (request_bytes("GET /mcp", {"mcp-session-id": "caf\u00e9"}), 404),
        (request_bytes("GET /%ff%00"), 404),
        (request_bytes("GET /caf\u00e9"), 400),
        (request_bytes("PUT /mcp"), 405),
        (request_bytes("GET /mcp"), 405),
        (request_bytes("POST /messages?session_id=%ff&&="), 404),
        (request_bytes("POST /mcp", {"content-length": "-1"}), 400),
        (request_bytes("POST /mcp", {"transfer-encoding": "chunked"}) + b"zz\r\n", 400),
        (request_bytes("POST /mcp", {"content-type": "text/plain"}, b"{}"), 415),
        (request_bytes("POST /mcp", post["headers"] | {"mcp-method": "caf\u00e9"}, post["content"]), 400),
        (request_bytes("POST /mcp", {"mcp-protocol-version": "1"}, json.dumps(PING).encode()), 400),
        *((request_bytes("POST /mcp", {}, body), 400) for body in (b"", b"\xff", b"[]", b"[" * 100_000)),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 403),
        (b"\x16\x03\x01\x00\x05hello\r\n\r\n", 400),
        (b"GET /mcp HTTP/1.1\r\nx: " + b"x" * 70_000, 431),
    ]
    assert [await status_of(server, data) for data, _ in cases] == [status for _, status in cases]


async def test_oversized_bodies_get_413(server):
    async def chunks():
        for _ in range(40):
            yield b" " * 100_000

    async with http_client(server.url) as http:
        for content in (b" " * (LIMIT + 1), b" " * (8 * LIMIT), chunks()):
            response = await http.post("/mcp", content=content)
            assert (response.status_code, str(LIMIT) in response.text) == (413, True)
        post = modern()
        largest = await http.post("/mcp", content=post["content"].ljust(LIMIT), headers=post["headers"])
        assert largest.json()["result"]["tools"]


async def test_oversized_binary_and_broken_frames(server):
    async with connect(server.url, "ws") as client:
        await client.socket.send_message(json.dumps(PING).encode())
        assert (await client.reply_to("ping"))["result"] == {}
        for junk in (b"\xff\x00", b"", "", "{"):
            await client.socket.send_message(junk)
            assert (await client.next())["error"]["code"] == -32700
        await client.socket.send_message(
            json.dumps(PING | {"params": {"x": "é" * (LIMIT // 2)}}, ensure_ascii=False)
        )
        assert f"limit of {LIMIT} bytes" in (await client.reply_to("ping"))["error"]["message"]
    too_big = (1009).to_bytes(2) + b"Exceeded maximum message size"
    for frame, goodbye in [
        (text_frame(b" " * (LIMIT + 1)), too_big),
        (text_frame(b" " * (8 * LIMIT)), too_big),
        (text_frame(b"\xff"), b""),
        (text_frame(b"", opcode=5), b""),
    ]:
        async with await dial(server, OPEN_WEBSOCKET) as stream:
            await read_until(stream, b"\r\n\r\n")
            await stream.send_all(frame)
            assert goodbye in await read_until(stream)


async def test_a_websocket_joins_fragments_and_answers_pings_and_goodbyes(server):
    client, message = Connection(CLIENT), json.dumps(PING | {"id": "é"}, ensure_ascii=False)
    pieces = [TextMessage(message[:9], message_finished=False), Ping(b"there?"), TextMessage(message[9:])]
    async with await dial(server, OPEN_WEBSOCKET) as stream:
        await read_until(stream, b"\r\n\r\n")
        await stream.send_all(b"".join(map(client.send, pieces)))
        client.receive_data(await read_until(stream, b"}}"))
        await stream.send_all(client.send(CloseConnection(1000)))
        client.receive_data(await read_until(stream))
    pong, reply, goodbye = client.events()
    assert (pong, json.loads(reply.data)["id"], goodbye.code) == (Pong(b"there?"), "é", 1000)


async def test_a_connection_that_has_served_http_can_become_a_websocket(server):
    async with await dial(server, request_bytes("GET /healthz")) as stream:
        await read_until(stream, b"}")
        await stream.send_all(request_bytes("GET /ws?x=1", UPGRADE | {"sec-websocket-protocol": "mcp"}))
        assert b"sec-websocket-protocol: mcp" in (await read_until(stream, b"\r\n\r\n")).lower()
        await stream.send_all(text_frame(json.dumps(PING).encode()))
        assert b'"id":"ping","result":{}}' in await read_until(stream, b"}}")


async def test_a_faulty_websocket_handshake_is_answered(server):
    assert await status_of(server, OPEN_WEBSOCKET.replace(b": 13\r\n", b": 8\r\n")) == 426


async def test_slow_senders_are_cut_off(server):
    async def trickle(opening, answer):
        async def drip():
            while True:
                await trio.sleep(0.2)
                try:
                    await stream.send_all(b"x")
                except trio.BrokenResourceError:
                    return

        async with await dial(server, opening) as stream, trio.open_nursery() as dripping:
            dripping.start_soon(drip)
            assert answer in await read_until(stream)
            dripping.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(trickle, b"", b"")
        nursery.start_soon(trickle, b"GET /ws HTTP/1.1\r\nx: ", b"")
        nursery.start_soon(trickle, request_bytes("GET /healthz") + b"GET /mcp HTTP/1.1\r\nx: ", b" 200 ")
        nursery.start_soon(trickle, request_bytes("POST /mcp", {"content-length": 9999}), b" 408 ")


async def test_clients_that_stop_reading_are_cut_off(server):
    async def deaf(data):
        connection = trio.socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        await connection.connect(("127.0.0.1", server.port))
        streams.append(stream := trio.SocketStream(connection))
        await stream.send_all(data)
        return stream

    streams, large = [], json.dumps(PING | {"id": "x" * 900_000}).encode()  # each reply repeats the id
    websocket = await deaf(OPEN_WEBSOCKET)
    await read_until(websocket, b"\r\n\r\n")
    await websocket.send_all(text_frame(large) * 8)
    await deaf(request_bytes("POST /mcp", **modern()) * 500)
    announcement = await read_until(await deaf(request_bytes("GET /sse")), b"\n\n")
    endpoint = announcement.partition(b"data: ")[2].split()[0].decode()
    async with http_client(server.url) as http:
        for _ in range(8):
            await http.post(endpoint, content=large)
        await settles(server, connections=3)
        assert (await http.post(endpoint, json=PING)).status_code == 404
    for stream in streams:
        await stream.aclose()


@pytest.mark.parametrize("leave", [reset, trio.aclose_forcefully])
async def test_clients_that_vanish_in_mid_stream(leave, server, web):
    read = modern(
        "tools/call",
        {"name": "read_url", "arguments": {"url": web.serve("/", lambda v: v.hang())}},
        progressToken=1,
    )
    post = request_bytes("POST /mcp", **read)
    async with http_client(server.url) as http:
        session = await open_session(http)
    for data, marker in [
        (post[:20], None),
        (post[:-20], None),
        (post, b"event-stream"),
        (post + b"\r\n", b"event-stream"),
        (post + post, b"event-stream"),
        (request_bytes("GET /healthz"), b"}"),
        (request_bytes("GET /sse"), b"endpoint"),
        (request_bytes("GET /mcp", session), b"\r\n\r\n"),
        (OPEN_WEBSOCKET, None),
    ]:
        stream = await dial(server, data)
        assert not marker or marker in await read_until(stream, marker)
        await leave(stream)
    async with connect(server.url, "ws", revision=MODERN) as client:
        await client.send(read["content"])
        await client.json("cache_stats")
    await settles(server, connections=2, requests_in_flight=0)
    await eventually(lambda: not web.open_connections)
