from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import trio

from tests.support.client import eventually
from tests.support.network import bearer
from tests.transports.raw import dial, modern, read_until, request_bytes
from trotline_protocol.admission import Admission
from trotline_protocol.server import Server
from trotline_protocol.service import DeclaredService
from trotline_transports.server.fair_queue import FairQueue
from trotline_transports.server.listener import open_network_server
from trotline_transports.server.options import NetworkOptions


async def test_a_client_with_one_request_does_not_wait_behind_anothers_hundreds():
    queue, started = FairQueue(), []

    async def request(client):
        await queue.admit(client)
        started.append(client)

    async with trio.open_nursery() as nursery:
        for _ in range(200):
            nursery.start_soon(request, "flood")
        await trio.lowlevel.checkpoint()
        await request("polite")
    assert started.index("polite") < 10
    assert len(started) == 201


@pytest.mark.parametrize(("token", "refusal"), [("", b"HTTP/1.1 429 "), ("a", b"busy: 5 requests")])
async def test_a_refusal_does_not_wait_in_a_full_queue(token, refusal, monkeypatch):
    monkeypatch.setattr("trotline_transports.server.fair_queue._STARTS_PER_TICK", 0)  # so that it fills
    monkeypatch.setattr("trotline_transports.server.application._LEAST_BURST", 0)
    server = Server("test", "1", DeclaredService(None, []), Admission(limit=5))
    options, post = NetworkOptions(tokens={"ann": token} if token else {}, grace=0), modern()
    data = request_bytes("POST /mcp", post["headers"] | bearer(token), post["content"])
    async with open_network_server(server, options) as (application, port), AsyncExitStack() as stack:
        address = SimpleNamespace(port=port)
        for _ in range(5):
            await stack.enter_async_context(await dial(address, data))
        await eventually(lambda: application.endpoints.fair_queue.waiting("ann" if token else "") == 5)
        extra = await stack.enter_async_context(await dial(address, data))
        assert refusal in await read_until(extra, refusal)
