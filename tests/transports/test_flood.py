"""A client past its limit is refused, after the same checks as any other."""

import json
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

import pytest
import trio
import trio.testing

from tests.support.client import eventually
from tests.support.network import bearer, http_client
from tests.transports.raw import PING, dial, modern, open_session, read_until, request_bytes, status_of
from trotline_protocol.admission import Admission
from trotline_protocol.server import Server
from trotline_protocol.service import DeclaredService
from trotline_transports.server.listener import open_network_server
from trotline_transports.server.options import NetworkOptions

LIMIT = 2
TOKENS = {"ann": "a", "bob": "b"}


class Hanging(DeclaredService):
    async def call_tool(self, name, arguments):
        if name == "hang":
            await trio.sleep_forever()
        return {"content": [{"type": "text", "text": "done"}]}


def call(request_id, session, name="hang"):
    """With no session, it is of the modern era."""
    post = modern("tools/call", {"name": name}) if "mcp-session-id" not in session else None
    message = (
        json.loads(post["content"]) if post else {**PING, "method": "tools/call", "params": {"name": name}}
    )
    body = json.dumps(message | {"id": request_id}).encode()
    return request_bytes("POST /mcp", (post["headers"] if post else {}) | session, body)


async def answer(stream, data, end=b"}}"):
    await stream.send_all(data)
    return await read_until(stream, end)


@asynccontextmanager
async def flooded(token="", legacy=True):
    """A server, and a client that has reached its limit and been refused once."""
    server = Server("test", "1", Hanging(None, []), Admission(LIMIT))
    options = NetworkOptions(
        tokens=TOKENS if token else {}, origins=("https://app.test",), grace=0, max_message=4096
    )
    async with open_network_server(server, options) as (application, port), AsyncExitStack() as stack:
        rig = SimpleNamespace(port=port, application=application)
        rig.url, rig.session = f"http://127.0.0.1:{port}", bearer(token)
        if legacy:
            async with http_client(rig.url, token) as http:
                rig.session |= await open_session(http)
        for number in range(LIMIT):
            await stack.enter_async_context(await dial(rig, call(number, rig.session)))
        await eventually(lambda: server.admission.in_flight == LIMIT)
        rig.stream = await stack.enter_async_context(await dial(rig))
        rig.refusal = await answer(rig.stream, call("extra", rig.session))
        assert b"busy: " in rig.refusal
        yield rig


@pytest.mark.parametrize(("token", "legacy"), [("", True), ("a", True), ("a", False)])
async def test_each_call_past_the_limit_gets_the_same_refusal(token, legacy):
    async with flooded(token, legacy) as rig:
        request, counted = call("extra", rig.session), rig.application.responses[200]
        assert await answer(rig.stream, request) == rig.refusal
        head, blank, body = request.partition(b"\r\n\r\n")
        await rig.stream.send_all(head + blank)
        await trio.testing.wait_all_tasks_blocked(0.01)
        assert await answer(rig.stream, body) == rig.refusal
        assert rig.application.responses[200] == counted + 2


async def test_cancellations_and_other_clients_get_through():
    async with flooded() as rig, http_client(rig.url) as http:
        other = await open_session(http)
        assert (await http.post("/mcp", json=PING, headers=other)).json()["result"] == {}
        assert b"done" in await answer(rig.stream, call(1, other, "quick"))
        assert await answer(rig.stream, call("extra", rig.session)) == rig.refusal
        cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 0}}
        post = request_bytes("POST /mcp", rig.session, json.dumps(cancel).encode())
        assert b" 202 " in await answer(rig.stream, post, b"\r\n\r\n")
        assert b"done" in await answer(rig.stream, call("extra", rig.session, "quick"))


async def test_a_flood_weakens_no_check():
    async with flooded("a") as rig:
        cases = [
            (bearer("wrong"), 401),
            (bearer("b"), 404),
            ({"host": "rebound.test"}, 403),
            ({"origin": "https://other.test"}, 403),
            ({"mcp-protocol-version": "1"}, 400),
        ]
        for changed, status in cases:
            assert await status_of(rig, call("extra", rig.session | changed)) == status
        from_a_page = await answer(rig.stream, call("extra", rig.session | {"origin": "https://app.test"}))
        assert b"access-control-allow-origin" in from_a_page
        rig.application.draining = True
        assert await status_of(rig, call("extra", rig.session)) == 503


@pytest.mark.parametrize(
    ("legacy", "request_id", "changed", "status"),
    [
        (True, 0, {}, 400),  # that id is in flight
        (True, "extra", {"content-type": "text/plain"}, 415),
        (False, "extra", {"mcp-name": "other"}, 400),
        (False, "x" * 5000, {}, 413),
    ],
    ids=["id", "type", "header", "size"],
)
async def test_a_faulty_call_gets_its_error_and_is_not_told_to_wait(legacy, request_id, changed, status):
    async with flooded("a", legacy) as rig:
        assert await status_of(rig, call(request_id, rig.session | changed)) == status


async def test_requests_sent_together_are_each_answered():
    async with flooded() as rig:
        request = call("extra", rig.session)
        assert await answer(rig.stream, request * 2 + request[:9], rig.refusal * 2) == rig.refusal * 2
        assert await answer(rig.stream, request[9:]) == rig.refusal


async def test_a_body_that_looks_like_a_request_is_not_read_as_one():
    async with flooded() as rig:
        inner = call("extra", rig.session)
        await rig.stream.send_all(request_bytes("POST /messages", {"content-length": len(inner)}))
        await trio.testing.wait_all_tasks_blocked(0.01)
        assert (await answer(rig.stream, inner)).startswith(b"HTTP/1.1 400 ")
