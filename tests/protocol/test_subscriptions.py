"""Who is subscribed to a resource, from when, and who hears of its changes."""

import json
from contextlib import asynccontextmanager

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from tests.support.client import MODERN, Client
from trotline_protocol.admission import Admission
from trotline_protocol.changes import Changes
from trotline_protocol.outlet import Outbox
from trotline_protocol.server import Server
from trotline_protocol.service import DeclaredService
from trotline_protocol.session import Session

LEGACY = "2025-11-25"


class Eager(DeclaredService):
    """A resource changes as soon as it is watched, and `x://slow` takes until `ready` to be."""

    def __init__(self, changes):
        super().__init__(None, [])
        self.changes, self.ready = changes, trio.Event()

    async def subscribe(self, uri):
        if uri == "x://slow":
            await self.ready.wait()
        self.changes.resource_updated(uri)


@asynccontextmanager
async def connected(service, revision):
    async def send(frame):
        client.session.receive(frame, outbox)

    async def deliver():
        while frames := await outbox.take_all():
            for frame in frames:
                client.deliver(frame)

    client, outbox = Client(revision, send), Outbox()
    async with trio.open_nursery() as nursery:
        server = Server("test", "1", service, Admission(64), changes=service.changes)
        client.session = Session(server, nursery, outbox)
        nursery.start_soon(deliver)
        await client.handshake()
        yield client
        nursery.cancel_scope.cancel()


async def notices(client):
    await wait_all_tasks_blocked()
    messages, client.unclaimed = client.unclaimed, []
    return [each["method"].rpartition("/")[2] for each in messages if "method" in each]


@pytest.mark.parametrize("methods", [("subscribe", "unsubscribe"), ("unsubscribe", "subscribe")])
async def test_of_requests_that_arrive_together_the_last_one_holds(methods):
    async with connected(service := Eager(Changes()), LEGACY) as client:
        for _ in range(20):
            for method in methods:
                await client.start(f"resources/{method}", {"uri": "x://a"})
            await notices(client)
            service.changes.resource_updated("x://a")
            assert await notices(client) == ["updated"] * (methods[-1] == "subscribe")


async def test_a_listener_counts_while_a_later_resource_is_set_up_and_misses_nothing():
    async with connected(service := Eager(Changes()), MODERN) as client:
        wanted = {"resourceSubscriptions": ["x://a", "x://slow"]}
        await client.start("subscriptions/listen", {"notifications": wanted})
        assert await notices(client) == [] and service.changes.hearers("x://a", None, "")
        service.ready.set()
        await wait_all_tasks_blocked()
        assert json.dumps(wanted) in json.dumps(client.unclaimed[0])
        assert await notices(client) == ["acknowledged", "updated", "updated"]


async def test_a_session_hears_by_the_roles_of_its_latest_token():
    service = Eager(Changes(lambda principal, roles, source: "ops" in roles))
    async with connected(service, LEGACY) as client:
        client.session.roles = frozenset({"ops"})
        await client.request("resources/subscribe", {"uri": "x://a"})
        assert await notices(client) == ["updated"]
        for role, expected in [("sales", []), ("ops", ["updated"])]:
            client.session.roles = frozenset({role})
            service.changes.resource_updated("x://a")
            assert await notices(client) == expected
