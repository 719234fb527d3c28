"""Servers, tokens and rules change while the server runs."""

import json
import signal
import sys
from itertools import count

import httpx
import psutil
import pytest
import trio

from tests.browser.test_render import needs_chromium
from tests.support.app import app
from tests.support.client import MODERN, eventually, serve
from tests.support.gateway import plain
from tests.support.gateway import servers as servers_flags
from tests.support.network import connect, http_client
from tests.support.team import commands_under, team, tokens
from trotline.dispatch.call import Caller
from trotline.gateway.entry import ServerFile
from trotline_protocol.headers import for_request
from trotline_protocol.tasks import extension

needs_sighup = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP")


def told(client, kind="tools"):
    return client.next(lambda message: message.get("method") == f"notifications/{kind}/list_changed")


async def is_unknown(client, tool):
    return "Unknown tool" in json.dumps(await client.request("tools/call", {"name": tool}))


async def test_only_the_servers_that_changed_restart(tmp_path):
    servers = {"kept": plain(), "edited": plain(), "removed": plain()}
    with team(tmp_path, servers, tokens=tokens("ada")) as running:
        async with running.connect("ada") as ada:
            before = {name: await ada.json(f"{name}__pid") for name in servers}
            asking = {"name": "edited__work", "arguments": {"seconds": 4, "reports": 40}}
            in_flight = await ada.start("tools/call", asking, progressToken=1)
            await ada.next(lambda message: message.get("method") == "notifications/progress")
            running.servers = {"kept": plain(), "edited": plain(env={"MODE": "new"}), "added": plain()}
            running.write()
            await told(ada)
            assert await ada.json("kept__pid") == before["kept"]
            assert (await ada.json("edited__surroundings"))["env"]["MODE"] == "new"
            assert await ada.text("added__echo", words="here") == "here"
            assert await is_unknown(ada, "removed__pid")
            assert (await ada.reply_to(in_flight))["result"]["content"][0]["text"] == "done"
            await eventually(
                lambda: not any(psutil.pid_exists(before[each]) for each in ("edited", "removed"))
            )


async def test_the_usual_server_file_is_noticed_over_stdio(home):
    async with serve() as client:
        assert "mcp_read" not in json.dumps(await client.request("tools/list"))
        home.mkdir(exist_ok=True)
        (home / "servers.json").write_text(json.dumps({"mcpServers": {"new": plain()}}))
        await told(client)
        assert await client.text("new__echo", words="here") == "here"
        assert "mcp_read" in [
            tool["name"] for tool in (await client.request("tools/list"))["result"]["tools"]
        ]


async def test_a_denial_stays_while_its_server_cannot_be_removed(tmp_path):
    servers, access = {"prod": plain(), "test": plain()}, {"bob": {"deny": ["prod__*"]}}
    with team(tmp_path, servers, tokens=tokens("bob"), access=access) as running:
        running.servers = {"test": {"args": []}}
        running.write()
        await running.until_health("servers")
        running.settings["access"] = {"bob": {}}
        running.write()
        await running.until_health("servers", "settings")
        async with running.connect("bob") as bob:
            assert await is_unknown(bob, "prod__pid")


@pytest.mark.parametrize("access", [{"ada": {"allow": ["serach"]}}, {"aad": {}}])
async def test_a_misspelt_rule_does_not_keep_a_removed_token(tmp_path, access):
    with team(tmp_path, {}, tokens=tokens("ada", "bob")) as running:
        running.settings = {"tokens": tokens("ada"), "access": access}
        running.write()
        await running.until_health("settings")
        assert [(await running.get("/metrics", token)).status_code for token in ("ada", "bob")] == [200, 401]


async def test_a_hung_server_does_not_hold_up_a_revocation(tmp_path):
    servers = {"hung": plain("hang", env={"STARTS": str(starts := tmp_path / "starts")})}
    with team(tmp_path, servers, tokens=tokens("ada", "bob")) as running:
        async with running.connect("bob", "ws") as bob:
            running.settings["access"] = {"ada": {"deny": ["hung__drop"]}}
            running.write()
            await eventually(starts.exists, 60)
            running.settings["tokens"] = tokens("ada")
            running.write()
            await eventually(lambda: bob.socket.closed, 60)
        assert "was not checked" not in running.server.stderr()


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
async def test_a_file_that_moves_behind_a_link_restarts_nothing(tmp_path):
    entry = {"command": sys.executable, "args": ["-S", "tests/gateway/plain_child.py"]}
    with team(tmp_path, {"it": entry}, tokens=tokens("ada"), log_level="info") as running:
        async with running.connect("ada") as ada:
            before = await ada.json("it__pid")
            (moved := tmp_path / "..2027").write_bytes(running.server_file.read_bytes())
            (link := tmp_path / "link").symlink_to(moved)
            link.replace(running.server_file)
            await running.until_logged("reloaded")
            assert await ada.json("it__pid") == before


async def test_a_restart_between_staging_and_adopting_is_kept(tmp_path):
    async with app(servers=servers_flags(tmp_path, it=plain())[1]) as services:
        gateways = services.gateways
        staged = gateways.stage(ServerFile((gateways.local.named("it").entry,)))
        gateways.restart("it")
        assert not gateways.adopt(staged)
        gateways.discard(staged)
        assert await services.catalogue.call(Caller(), "it__pid", {})


@pytest.mark.parametrize("secret", [None, "rotated"])
async def test_a_removed_token_loses_all_that_it_has_open(tmp_path, secret):
    access = {"ada": {}, "bob": {}}
    with team(tmp_path, {"it": plain()}, tokens=tokens("ada", "bob"), access=access) as running:
        as_task = {"io.modelcontextprotocol/clientCapabilities": extension.CAPABILITY}
        async with (
            running.connect("ada", "ws") as ada,
            running.connect("bob", "ws", revision=MODERN) as bob,
            http_client(running.server.url, "bob") as http,
            http.stream("GET", "/sse") as events,
        ):
            instance = await bob.json("it__pid")
            work = bob.envelope("tools/call", {"name": "it__work", "arguments": {}}, **as_task)
            started = await http.post("/mcp", json=work, headers=for_request("tools/call", work["params"]))
            task = started.json()["result"]["taskId"]
            running.settings["tokens"] = tokens("ada") | ({"bob": secret} if secret else {})
            running.write()
            with pytest.raises(httpx.TransportError):
                await events.aread()
            await eventually(lambda: bob.socket.closed and not psutil.pid_exists(instance))
            assert (await http.get("/sse")).status_code == 401
            assert await ada.text("it__echo", words="still here") == "still here"
        if secret:
            async with running.connect(secret, revision=MODERN) as bob:
                state = await bob.request("tasks/get", {"taskId": task}, **as_task)
                assert state["result"]["status"] == "cancelled"
        else:  # Its rule is left over, which must not keep the token alive.
            await running.until_health("access")
            await running.until_logged("the next start will fail: access names 'bob'")


@needs_chromium
async def test_a_replaced_token_loses_its_open_pages(tmp_path, web):
    web.serve("/", "<button>Stay</button>")
    settings = {"tokens": tokens("ada", "bob"), "allow_host": [f"127.0.0.1:{web.server_port}"]}
    with team(tmp_path, {}, **settings) as running:
        async with running.connect("ada", "ws") as ada, running.connect("bob", "ws") as bob:
            for client in (ada, bob):
                assert "Stay" in await client.text("browse", url=web.base, session="desk", timeout=90)
            running.settings["tokens"] = tokens("ada") | {"bob": "rotated"}
            running.write()
            await eventually(lambda: bob.socket.closed)
            assert "Stay" in await ada.text("browse", session="desk")
        async with running.connect("rotated") as bob:
            answer = await bob.request("tools/call", {"name": "browse", "arguments": {"session": "desk"}})
            assert "the token that opened it was withdrawn" in str(answer)


async def test_with_its_last_token_removed_the_server_admits_nobody(tmp_path):
    with team(tmp_path, {}, tokens=tokens("ada"), allow_anonymous=True, log_level="info") as running:
        del running.settings["tokens"]
        running.write()
        await running.until_logged("reloaded")
        assert [(await running.get("/metrics", token)).status_code for token in ("ada", None)] == [401, 401]


async def test_a_first_token_shuts_out_anonymous_clients(tmp_path):
    with team(tmp_path, {}, allow_anonymous=True) as running:
        async with running.connect(None, "ws") as anonymous:
            running.settings["tokens"] = tokens("ada")
            running.write()
            await eventually(lambda: anonymous.socket.closed)
        assert [(await running.get("/metrics", token)).status_code for token in ("ada", None)] == [200, 401]


async def test_rules_apply_to_open_connections(tmp_path):
    with team(tmp_path, {"it": plain()}, tokens=tokens("bob")) as running:
        async with running.connect("bob", "ws") as bob:
            await bob.text("it__pid")
            running.settings["access"] = {"bob": {"deny": ["it__pid"]}}
            running.write()
            await told(bob)
            assert await is_unknown(bob, "it__pid") and not await is_unknown(bob, "it__cancelled")


@pytest.mark.parametrize(
    ("file", "text", "part", "logged"),
    [
        ("config", "tokens = {", "settings", "is not valid TOML"),
        ("config", "", "settings", "is empty"),
        ("config", "# All gone.\n", "settings", "is empty"),
        ("server_file", "\n", "servers", "is empty"),
        ("server_file", json.dumps({"mcpServers": {"renamed": plain()}}), "settings", "'it__pid' in deny"),
        ("config", None, "settings", "Cannot read the settings file"),
        (
            "config",
            "tokens = {bob='bob'}\n[access.bob]\ndeny = ['it__pd']",
            "settings",
            "Did you mean 'it__pid'",
        ),
        ("config", "tokens = {bob='bob', cy='bob'}", "settings", "a secret of its own"),
        ("server_file", '{"mcpServers": {', "servers", "the last good servers stay"),
        (
            "server_file",
            '{"mcpServers": {"it": {"args": []}}}',
            "servers",
            "an entry that cannot be used. it:",
        ),
    ],
)
async def test_a_broken_edit_keeps_the_last_good_state(tmp_path, file, text, part, logged):
    with team(
        tmp_path, {"it": plain()}, tokens=tokens("bob"), access={"bob": {"deny": ["it__pid"]}}
    ) as running:
        async with running.connect("bob") as bob:
            await bob.text("it__grow", name="sign_of_life", quietly=True)
            path = getattr(running, file)
            path.unlink() if text is None else running.save(path, text)
            await running.until_health(part)
            await running.until_logged(logged)
            assert await is_unknown(bob, "it__pid")
            assert await bob.text("it__sign_of_life", words="yes") == "yes"
            running.write()
            await running.until_health()


async def test_a_setting_that_takes_a_restart_is_named(tmp_path):
    with team(tmp_path, {}, tokens=tokens("ada")) as running:
        running.settings["allow_private"] = True
        running.write()
        await running.until_logged("take a restart: allow_private")


@needs_sighup
async def test_a_hundred_reloads_under_load_lose_nothing(tmp_path):
    journal, numbers, answered = tmp_path / "journal", count(), []

    def entry(version):
        return plain("extras", env={"JOURNAL": str(journal), "VERSION": str(version)})

    servers = {"own": entry(0), "common": entry(0) | {"shared": True}, "steady": entry(0)}
    with team(tmp_path, servers, tokens=tokens("ada", "bob"), call_log=False) as running:
        versions = dict.fromkeys(servers, 0)

        async def keep_calling(client, server):
            while True:
                mark = f"mark{next(numbers)}"
                echoed, version = await client.json(f"{server}__note", mark=mark)
                assert echoed == mark
                answered.append(mark)
                versions[server] = int(version)
                if finished.is_set():
                    return

        finished = trio.Event()
        async with (
            connect(running.server.url, "ws", token="ada") as ada,
            connect(running.server.url, "ws", token="bob", revision=MODERN) as bob,
            trio.open_nursery() as nursery,
        ):
            for client, server in [
                (ada, "own"),
                (ada, "own"),
                (ada, "common"),
                (bob, "common"),
                (bob, "steady"),
            ]:
                nursery.start_soon(keep_calling, client, server)
            steady = await bob.json("steady__pid")
            for version in range(1, 101):
                name = ("own", "common")[version % 2]
                running.servers[name] = running.servers[name] | entry(version)
                running.settings["tokens"] = tokens("ada", "bob", f"guest{version}")
                running.write()
                running.server.process.send_signal(signal.SIGHUP)
                await eventually(lambda: versions[name] == version, 60)  # noqa: B023 - it is used at once
                ada.unclaimed[:] = [each for each in ada.unclaimed if "id" in each]
            finished.set()
            assert await bob.json("steady__pid") == steady

        await eventually(lambda: sum("extras" in each for each in commands_under(running.server)) == 3, 30)
        assert sorted(journal.read_text().split()) == sorted(answered)
        assert len(answered) == next(numbers) > 100
