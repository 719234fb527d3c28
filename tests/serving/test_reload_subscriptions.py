"""A subscriber misses no change when servers and rules change, and hears of none that is forbidden."""

import json

import psutil
import pytest
import trio

from tests.serving.test_reload import told
from tests.support.client import MODERN, eventually
from tests.support.gateway import FIXTURES
from tests.support.isolation import ROOT
from tests.support.team import team, tokens

URI = "test://watched-resource"
each_era = pytest.mark.parametrize("revision", ["2025-11-25", MODERN])


def updates(client):
    return json.dumps(client.unclaimed).count("resources/updated")


async def subscribe(client, uri):
    if client.revision != MODERN:
        assert "result" in await client.request("resources/subscribe", {"uri": uri})
        return
    wanted = {"resourceSubscriptions": [uri], "toolsListChanged": True}
    await client.start("subscriptions/listen", {"notifications": wanted})
    assert uri in str(await client.next(lambda message: "acknowledged" in message.get("method", "")))


def heard(client):
    return client.next(lambda message: message.get("method") == "notifications/resources/updated")


async def update_until_heard(client, tool, uri):
    """A gap brings two notices at most, so the third is the server's own."""
    before = updates(client)
    with trio.fail_after(60):
        while updates(client) < before + 3:
            await client.result(tool, uri=uri)


@pytest.mark.parametrize(("was_shared", "is_shared"), [(False, False), (False, True), (True, False)])
async def test_subscriptions_outlive_their_servers_restart(tmp_path, was_shared, is_shared):
    entries = {"it": FIXTURES | {"shared": was_shared}}
    with team(tmp_path, entries, tokens=tokens("ada", "bob"), discovery_wait=50) as running:
        async with running.connect("ada", "ws") as ada, running.connect("bob", "ws") as bob:
            for client in (ada, bob):
                await subscribe(client, URI)
            running.servers = {"it": FIXTURES | {"env": {"MODE": "new"}, "shared": is_shared}}
            running.write()
            for client in (ada, bob):
                await heard(client)
                await update_until_heard(client, "it__update_resource", URI)
        with trio.fail_after(60):
            while "_go_on_watching" in (await running.get("/metrics", "ada")).text:  # noqa: ASYNC110
                await trio.sleep(0.2)
        await running.until_health()


@each_era
@pytest.mark.parametrize("is_gone_for_a_while", [False, True])
async def test_a_subscription_follows_its_server_to_a_new_name(tmp_path, revision, is_gone_for_a_while):
    with team(tmp_path, {"old": FIXTURES}, tokens=tokens("ada"), discovery_wait=50) as running:
        async with running.connect("ada", "ws", revision=revision) as ada:
            await subscribe(ada, URI)
            if is_gone_for_a_while:
                running.servers = {}
                running.write()
                assert (await heard(ada))["params"]["uri"] == URI
                assert "error" in await ada.request("resources/read", {"uri": URI})
            running.servers = {"new": FIXTURES}
            running.write()
            await heard(ada)
            await update_until_heard(ada, "new__update_resource", URI)


async def test_a_subscription_does_not_follow_its_server_to_a_forbidden_name(tmp_path):
    shared, access = FIXTURES | {"shared": True}, {"ada": {}, "bob": {"allow": ["old__*", "search"]}}
    with team(
        tmp_path, {"old": shared}, tokens=tokens("ada", "bob"), access=access, discovery_wait=50
    ) as running:
        async with running.connect("ada", "ws") as ada, running.connect("bob", "ws") as bob:
            for client in (ada, bob):
                await subscribe(client, URI)
            running.servers = {"new": shared}
            running.write()
            await heard(bob)
            await update_until_heard(ada, "new__update_resource", URI)
            await bob.request("tools/list")
            assert not updates(bob)


async def test_a_subscriber_waits_for_a_server_that_cannot_start_at_first(tmp_path):
    """Meanwhile a read would go to another server that has the URI."""
    folder, other = tmp_path / "later", FIXTURES | {"shared": True}
    entries = {"it": FIXTURES, "other": other}
    with team(tmp_path, entries, tokens=tokens("ada"), discovery_wait=50) as running:
        async with running.connect("ada", "ws") as ada:
            await subscribe(ada, URI)
            running.servers = {
                "it": FIXTURES | {"cwd": str(folder), "env": {"PYTHONPATH": str(ROOT)}},
                "other": other,
            }
            running.write()
            await heard(ada)
            assert "does not exist" in await ada.failure("it__update_resource", uri=URI)
            folder.mkdir()
            await heard(ada)
            await update_until_heard(ada, "it__update_resource", URI)


async def test_a_denied_subscriber_hears_nothing_of_a_renaming(tmp_path):
    shared = FIXTURES | {"shared": True}
    with team(tmp_path, {"old": shared}, tokens=tokens("ada", "bob"), discovery_wait=50) as running:
        async with running.connect("ada", "ws") as ada, running.connect("bob", "ws") as bob:
            for client in (ada, bob):
                await subscribe(client, URI)
            for name in ("old", "new"):
                running.servers = {name: shared}
                running.settings["access"] = {"ada": {}, "bob": {"deny": [f"{name}__*"]}}
                running.write()
                await told(ada)
                await update_until_heard(ada, f"{name}__update_resource", URI)
            await bob.request("tools/list")
            assert not updates(bob)


async def test_a_subscriber_hears_of_what_a_crash_may_have_changed(tmp_path):
    with team(tmp_path, {"it": FIXTURES}, tokens=tokens("ada"), discovery_wait=50) as running:
        async with running.connect("ada", "ws") as ada:
            await subscribe(ada, URI)
            for process in psutil.Process(running.server.process.pid).children():
                if "tests.conformance_server" in process.cmdline():
                    process.kill()
            assert (await heard(ada))["params"]["uri"] == URI


@each_era
async def test_a_subscription_is_silent_while_a_rule_forbids_it(tmp_path, revision):
    entries = {"it": FIXTURES | {"shared": True}}
    with team(tmp_path, entries, tokens=tokens("ada", "bob"), discovery_wait=50) as running:
        async with (
            running.connect("ada", "ws") as ada,
            running.connect("bob", "ws", revision=revision) as bob,
        ):
            for client in (ada, bob):
                await subscribe(client, URI)
            await update_until_heard(bob, "it__update_resource", URI)
            running.settings["access"] = {"ada": {}, "bob": {"deny": ["it__*"]}}
            running.write()
            await told(bob)
            before = updates(bob)
            await update_until_heard(ada, "it__update_resource", URI)
            await bob.request("tools/list")
            assert updates(bob) == before
            running.settings["access"] = {"ada": {}, "bob": {}}
            running.write()
            await eventually(lambda: updates(bob) > before, 60)
            await update_until_heard(bob, "it__update_resource", URI)


async def test_a_subscriber_does_not_hear_of_a_forbidden_servers_resource_with_the_same_uri(tmp_path):
    entries = dict.fromkeys(("a", "b"), FIXTURES | {"shared": True})
    access = {"ada": {"allow": ["a__*"]}, "bob": {"allow": ["b__*"]}}
    with team(tmp_path, entries, tokens=tokens("ada", "bob"), access=access, discovery_wait=50) as running:
        async with running.connect("ada", "ws") as ada, running.connect("bob", "ws") as bob:
            for client in (ada, bob):
                await subscribe(client, URI)
            await update_until_heard(ada, "a__update_resource", URI)
            running.servers = entries | {"a": entries["a"] | {"env": {"MODE": "new"}}}
            running.write()
            await told(ada)
            await update_until_heard(ada, "a__update_resource", URI)
            await bob.request("tools/list")
            assert not updates(bob)
