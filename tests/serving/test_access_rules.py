"""An owner can neither call nor learn the name of what the rules keep from it."""

import json
import os
import re
import subprocess
from functools import partial

import pytest
import trio

from tests.serving.issuer import Issuer
from tests.support.accounts import ADA, Club
from tests.support.app import app
from tests.support.client import MODERN, eventually, run_cli, serve
from tests.support.gateway import FIXTURES, extended, plain
from tests.support.gateway import servers as server_flags
from tests.support.programs import free_port
from tests.support.team import Team, commands_under, team, tokens
from trotline.browser.find import has_browser
from trotline.dispatch.call import Caller
from trotline.failures import Blocked, NotAllowed, NotFound
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.urls import parse_url
from trotline.programs.settings import has_interpreter
from trotline.settings.model import Rule
from trotline_protocol import apps
from trotline_protocol.tasks import extension

NARROW = {
    "allow": ["mcp_*", "run_code", "monitor_status", "health_check", "desk__*", "*__peek*"],
    "deny": ["desk__lines"],
    "read_only": True,
}
SECRETS = (
    "vault",
    "broken",
    "lines",
    "surroundings",
    "grow",
    "test_simple",
    "test://",
    "task_add",
    "site_remove",
)
"""These are hidden servers, and things that are denied, not read-only or not allowed."""
FORBIDDEN = (
    *("desk__lines", "desk::lines", "lines", "desk__grow", "vault__echo", "vault::echo", "test_simple_text"),
    *("broken__x", "memory__task_add", "builtin:memory::task_add", "task_add", "site_remove", "read_url"),
)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    servers = {
        "desk": plain("instructions", read_only_tools=["echo", "lines", "pid"]),
        "vault": FIXTURES,
        "broken": {"args": []},
    }
    access = {"ada": {"metrics": True}, "bob": NARROW, "cy": {"allow": ["desk__echo", "cache_stats"]}}
    settings = {"tokens": tokens("ada", "bob", "cy", "eve"), "access": access, "discovery_wait": 50}
    with team(folder, servers, **settings) as running:
        yield running


def names_in(reply, asked=""):
    """What was asked for may come back in the error."""
    text = json.dumps(reply).replace(json.dumps(asked)[1:-1], "", 2 if asked else 0)
    return [name for name in SECRETS if name in text]


def ways_to_call(name):
    yield name, {}
    yield "mcp_call", {"name": name}
    yield "mcp_read", {"name": name}
    yield "mcp_call", {"method": "tools/call", "params": {"name": name}}
    if has_interpreter():
        yield "run_code", {"code": f"await call({name!r})"}
        yield "run_code", {"code": f"await call('mcp_call', name={name!r})"}


LOOKS = [
    *(
        (method, {})
        for method in ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
    ),
    *(
        ("tools/call", {"name": name, "arguments": arguments})
        for name, arguments in [
            ("mcp_discover", {"jsonpath": "$", "max_tokens": 500_000}),
            ("mcp_discover", {"query": "return simple text, count, add a task", "limit": 50}),
            ("mcp_discover", {"query": "simple text", "limit": 50, "signatures": True}),
            ("mcp_discover", {"query": "xyzzy"}),
            ("mcp_discover", {"query": "desk__linez desk__gorw"}),
            *(("mcp_discover", {"server": name}) for name in ("desk", "memory", "trotline", "absent")),
            *(("mcp_call", {"method": f"{kind}/list"}) for kind in ("tools", "prompts", "resources")),
            ("monitor_status", {}),
            ("health_check", {}),
            ("desk__line", {}),
        ]
    ),
]


@pytest.mark.parametrize(
    ("transport", "revision"),
    [("http", MODERN), ("http", "2025-11-25"), ("sse", "2024-11-05"), ("ws", MODERN)],
)
async def test_every_way_in(office, transport, revision):
    async with office.connect("ada") as ada, office.connect("bob", transport, revision=revision) as bob:
        await ada.text("vault__echo", words="running")
        seen_by_ada = [ada.hello, *[await ada.request(*look) for look in LOOKS]]
        assert names_in(seen_by_ada) == [*SECRETS]
        assert names_in(bob.hello) == [] and "desk" in bob.hello["instructions"]
        for look in LOOKS:
            assert names_in(await bob.request(*look)) == [], look
        assert await bob.text("mcp_call", name="desk__echo", arguments={"words": "mine"}) == "mine"
        assert await bob.text("echo", words="no clash with a hidden one") == "no clash with a hidden one"

        absent = await bob.failure("mcp_discover", server="absent")
        for name in ("vault", "broken", "memory"):
            for more in ({}, {"query": "echo"}):
                assert await bob.failure("mcp_discover", server=name, **more) == absent.replace(
                    "absent", name
                )

        for name in FORBIDDEN:
            for tool, arguments in ways_to_call(name):
                reply = await bob.request("tools/call", {"name": tool, "arguments": arguments})
                assert f"Unknown tool: {name}." in json.dumps(reply), (tool, arguments)
                assert names_in(json.dumps(reply).replace(name, "")) == [], (tool, arguments)

        uri, prompt = "test://static-text", "vault__test_simple_prompt"
        word = {"argument": {"name": "a", "value": ""}}
        for method, params in [
            ("resources/read", {"uri": uri}),
            ("resources/read", {"uri": f"trotline://servers/vault/{uri}"}),
            ("resources/read", {"uri": "trotline://engines"}),
            ("prompts/get", {"name": prompt}),
            ("prompts/get", {"name": "search_and_summarize", "arguments": {"topic": "tides"}}),
            ("completion/complete", {"ref": {"type": "ref/prompt", "name": prompt}} | word),
            ("completion/complete", {"ref": {"type": "ref/tool", "name": "search"}} | word),
        ]:
            relayed = {"name": "mcp_call", "arguments": {"method": method, "params": params}}
            assert "result" in await ada.request(method, params), params
            assert "error" in await bob.request(method, params), params
            assert "error" in await bob.request("tools/call", relayed), params

        if revision == MODERN:
            as_task = {"io.modelcontextprotocol/clientCapabilities": extension.CAPABILITY}
            assert "error" in await bob.request("tools/call", {"name": "vault__echo"}, **as_task)
            await bob.start("subscriptions/listen", {"notifications": {"resourceSubscriptions": [uri]}})
            acknowledged = await bob.next(lambda message: "acknowledged" in message.get("method", ""))
            assert acknowledged["params"]["notifications"] == {}
        else:
            assert "error" in await bob.request("resources/subscribe", {"uri": uri})
    assert (await office.get("/metrics", "bob")).status_code == 403
    assert "server vault" in (await office.get("/metrics", "ada")).text


async def test_apps_and_skills_keep_to_the_rules(tmp_path):
    servers = {"desk": extended("desk"), "vault": extended("vault")}
    access = {"ada": {}, "bob": {"allow": ["mcp_*", "desk__chart", "desk__refresh", "*__peek"]}}
    settings = {"tokens": tokens("ada", "bob"), "access": access, "discovery_wait": 50, "tools": "all"}
    host, skill = {"extensions": apps.DECLARED}, "skill://via.trotline/desk/tides"
    with team(tmp_path, servers, **settings) as office:
        async with (
            office.connect("ada", capabilities=host) as ada,
            office.connect("bob", capabilities=host) as bob,
        ):
            for method in ("tools/list", "resources/list", "skills/list"):
                assert "vault" in json.dumps(await ada.request(method))
                seen = json.dumps(await bob.request(method))
                assert not any(name in seen for name in ("vault", "erase", "skill:", "ui://other")), method
            [page] = (await bob.request("resources/list"))["result"]["resources"]
            assert (
                "desk"
                in (await bob.request("resources/read", {"uri": page["uri"]}))["result"]["contents"][0][
                    "text"
                ]
            )
            assert await bob.text("refresh") == "refresh of desk"

            for method, params in [
                ("resources/read", {"uri": "ui://via.trotline/vault/chart/page.html"}),
                ("resources/read", {"uri": "ui://via.trotline/desk/other"}),
                ("resources/read", {"uri": f"{skill}/SKILL.md"}),
                ("skills/get", {"uri": f"{skill}/SKILL.md"}),
                ("resources/directory/read", {"uri": skill}),
            ]:
                relayed = {"name": "mcp_call", "arguments": {"method": method, "params": params}}
                assert "result" in await ada.request(method, params), params
                assert "error" in await bob.request(method, params), params
                assert "error" in await bob.request("tools/call", relayed), params
            assert await ada.text("desk__erase") == "erase of desk"
            for hidden, absent in [
                ("erase", "erasd"),
                ("desk__erase", "desk__erasd"),
                ("vault__refresh", "vaunt__refresh"),
            ]:
                errors = [
                    (await bob.request("tools/call", {"name": name}))["error"] for name in (hidden, absent)
                ]
                assert json.dumps(errors[0]).replace(hidden, absent) == json.dumps(errors[1])


async def test_a_forbidden_tool_looks_like_one_that_does_not_exist(office):
    async with office.connect("bob") as bob:
        for hidden, absent in [("vault__echo", "vaunt__echo"), ("site_remove", "site_remole")]:
            errors = [(await bob.request("tools/call", {"name": name}))["error"] for name in (hidden, absent)]
            assert json.dumps(errors[0]).replace(hidden, absent) == json.dumps(errors[1])


async def test_an_owner_with_no_rule_gets_nothing(office):
    async with office.connect("eve") as eve:
        assert "instructions" not in eve.hello
        for kind in ("tools", "prompts", "resources"):
            assert (await eve.request(f"{kind}/list"))["result"] == {kind: []}
        assert (await eve.request("tools/call", {"name": "cache_stats"}))["error"]["data"] == {
            "available_tools": []
        }


async def test_an_owner_who_cannot_discover_has_its_tools_listed(office):
    async with office.connect("cy") as cy:
        tools = (await cy.request("tools/list"))["result"]["tools"]
        assert [tool["name"] for tool in tools] == ["cache_stats", "desk__echo"]


async def test_favourites_are_listed_for_all_or_for_one(tmp_path):
    access = {"ada": {"listed": ["desk__pid", "scrape"]}, "bob": {"deny": ["desk__cancelled"]}}
    settings = {"listed": ["desk__ech*", "desk__cancelled"], "access": access, "discovery_wait": 50}
    with team(tmp_path, {"desk": plain()}, tokens=tokens("ada", "bob"), **settings) as running:
        for name, more in [("ada", {"scrape", "desk__pid", "desk__cancelled"}), ("bob", set())]:
            async with running.connect(name) as client:
                listed = {tool["name"] for tool in (await client.request("tools/list"))["result"]["tools"]}
            assert {each for each in listed if each.startswith(("desk", "scrape"))} == {"desk__echo", *more}
            assert {"search", "mcp_read"} < listed


@pytest.mark.parametrize(
    ("access", "message"),
    [
        ({"bbo": {}}, "access names 'bbo'. Valid values: bob."),
        ({"group:ops": {}}, "access names 'group:ops'"),
        (
            {"bob": {"allow": ["serach"]}},
            "'serach' in allow of [access.bob] matches no tool. Did you mean 'search'?",
        ),
        ({"bob": {"deny": ["desk__crsh"]}}, "Did you mean 'desk__crash'?"),
        ({"bob": {"deny": ["dsk__*"]}}, "'dsk__*' in deny"),
        ({"bob": {"allow": ["desk"]}}, "Did you mean 'desk__*'?"),
        ({"bob": {"alow": ["search"]}}, "The rule 'bob' of access in"),
        ({"bob": {"allow": "search"}}, "Expected `array | null`, got `str`"),
    ],
)
def test_a_rule_that_matches_nothing_stops_the_start(tmp_path, home, access, message):
    files = Team(tmp_path, {"desk": plain()}, {"tokens": {"bob": "secret"}, "access": access})
    ended = subprocess.run(files.command, env=os.environ, capture_output=True, encoding="utf-8", timeout=60)
    assert ended.returncode == 2 and message in ended.stderr


async def test_a_server_that_was_started_to_check_a_rule_stops_again(tmp_path):
    starts = tmp_path / "starts"
    servers = {"desk": plain(env={"STARTS": str(starts)}), "lazy": plain(env={"STARTS": str(starts)})}
    access = {"bob": {"allow": ["desk__echo", "lazy__*"]}}
    with team(tmp_path, servers, tokens=tokens("bob"), access=access) as running:
        assert starts.read_text() == "x"
        await eventually(
            lambda: not any("plain_child" in str(each) for each in commands_under(running.server))
        )


async def test_a_server_that_is_down_does_not_stop_the_start(tmp_path):
    access = {"bob": {"deny": ["down__drop"]}}
    with team(
        tmp_path, {"down": {"command": "absent-program"}}, tokens=tokens("bob"), access=access
    ) as running:
        await running.until_logged("'down__drop' in deny of [access.bob] was not checked")


async def test_a_pattern_is_checked_once_its_server_comes_up(tmp_path):
    servers, access = {"late": plain(cwd=str(tmp_path / "later"))}, {"bob": {"deny": ["late__crsh"]}}
    with team(tmp_path, servers, tokens=tokens("bob"), access=access) as running:
        await running.until_logged("was not checked")
        (tmp_path / "later").mkdir()
        async with running.connect("bob") as bob:
            await bob.text("late__pid")
        await running.until_health("access")
        await running.until_logged("Did you mean 'late__crash'?")


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGTERM")
async def test_the_check_at_the_start_can_be_interrupted(tmp_path, home):
    servers = {"hung": plain("hang", env={"STARTS": str(starts := tmp_path / "starts")})}
    files = Team(tmp_path, servers, {"tokens": tokens("bob"), "access": {"bob": {"deny": ["hung__x"]}}})
    async with trio.open_nursery() as nursery:
        process = await nursery.start(partial(trio.run_process, files.command, stderr=subprocess.PIPE))
        await eventually(starts.exists, 60)
        process.terminate()
        assert b"".join([chunk async for chunk in process.stderr]) == b""


async def test_the_rest_of_a_cut_result_is_within_reach(tmp_path):
    settings = {"access": {"bob": {"allow": ["it__lines"]}}, "max_result_tokens": 500}
    with team(tmp_path, {"it": plain()}, tokens=tokens("bob"), **settings) as running:
        async with running.connect("bob") as bob:
            tools = (await bob.request("tools/list"))["result"]["tools"]
            assert [tool["name"] for tool in tools] == ["mcp_read", "it__lines"]
            note = await bob.text("it__lines", count=300)
            assert "mcp_read" in note and "mcp_call" not in note
            assert "of the log" in str(await bob.texts("mcp_read", cursor=note.split()[-1]))


async def test_a_cursor_does_not_outlive_the_grant_of_its_folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (file := folder / "log.txt").write_text("".join(f"Day {n} was calm.\n\n" for n in range(900)))
    async with app(access={"ada": {"folders": [str(folder)]}}) as services:
        read = partial(services.catalogue.call, Caller("ada"), "read_url")
        first = (await read({"url": str(file), "max_tokens": 500}))["content"][0]["text"]
        rest = {"cursor": re.search(r"Next Cursor: (\S+)", first)[1]}
        assert "was calm" in (await read(rest))["content"][0]["text"]
        services.rules.replace({"ada": Rule()}, ())
        with pytest.raises(NotAllowed):
            await read(rest)


async def test_a_misspelt_favourite_is_reported(tmp_path):
    async with serve(
        *server_flags(tmp_path, it=plain()), env={"TROTLINE_LISTED": "it__pd,it__pid"}
    ) as client:
        while "it__pid" not in json.dumps(await client.request("tools/list")):
            pass
        await eventually(lambda: "'it__pd' in listed matches no tool" in client.stderr())
        assert "'it__pid'" not in client.stderr()


async def test_refusals_and_likely_slips_are_logged(tmp_path, home):
    rule = {"allow": ["search", "mcp_*", "db__*"], "read_only": True, "folders": [str(tmp_path / "absent")]}
    settings = {"tokens": tokens("bob", "cy"), "access": {"bob": rule}}
    with team(tmp_path, {"db": plain()}, {"TROTLINE_HOME": str(home)}, **settings) as running:
        async with running.connect("bob") as bob:
            assert "operate a page" not in bob.hello["instructions"]
            for name in ("cache_stats", "db__pid"):
                await bob.request("tools/call", {"name": name})
            assert "no tool that you may use" in str(await bob.texts("mcp_discover", server="db"))
    for warning in ("'cy' has no access rule", "absent in [access.bob] does not exist", "in read_only_tools"):
        assert warning in running.server.last_words
    records = json.loads(run_cli("log", "--json", "--outcome", "not_allowed").stdout)
    assert [(each["owner"], each["tool"]) for each in records] == [("bob", "cache_stats"), ("bob", "db__pid")]


async def test_scopes_and_groups(web, tmp_path):
    issuer = Issuer(web, f"https://mcp.example:{free_port()}")
    access = {
        "scope:tools.read": {"allow": ["cache_stats"]},
        "scope:tools.write": {"allow": ["list_engines"]},
        "group:Ops team": {"allow": ["monitor_status"]},
        f"{issuer.url}#mallory": {"deny": ["*"]},
    }
    settings = {"oauth_issuer": issuer.url, "oauth_audience": issuer.audience, "access": access}
    with team(tmp_path, {}, oauth_groups_claim="teams", **settings) as running:
        metadata = (await running.get("/.well-known/oauth-protected-resource")).json()
        assert metadata["scopes_supported"] == ["tools.read", "tools.write"]
        for token, status in [(None, 401), (issuer.token(scope="openid", groups=["Ops team"]), 403)]:
            refusal = await running.get("/mcp", token)
            challenge = refusal.headers["www-authenticate"]
            assert refusal.status_code == status and 'scope="tools.read tools.write"' in challenge
            assert ('error="insufficient_scope"' in challenge) == (status == 403)

        async def listed(client):
            return {tool["name"] for tool in (await client.request("tools/list"))["result"]["tools"]}

        for claims, expected in [
            ({"scope": "openid tools.read"}, {"cache_stats"}),
            ({"scp": ["tools.read", "tools.write"]}, {"cache_stats", "list_engines"}),
            ({"teams": ["Ops team", 7], "scope": "tools.read"}, {"cache_stats", "monitor_status"}),
            ({"sub": "mallory", "scope": "tools.read"}, set()),
        ]:
            for transport in ("http", "sse", "ws"):
                async with running.connect(issuer.token(**claims), transport) as client:
                    assert await listed(client) == expected
        async with running.connect(issuer.token(scope="tools.write")) as client:
            client.http.headers["authorization"] = f"Bearer {issuer.token(scope='tools.read')}"
            assert await listed(client) == {"cache_stats"}


async def test_folders_and_sign_ins_go_by_the_token_in_hand(web, tmp_path):
    club = Club(web)
    url, folder = club.page("/log"), tmp_path / "docs"
    folder.mkdir()
    (folder / "plan.txt").write_text("The plan is to sail at dawn.")
    access = {"scope:all": {"folders": [str(folder)]}, "scope:public": {"sign_ins": ["*.example.com"]}}
    async with app(allow_private=True, access=access) as services:
        cookies = (Cookie("sessionid", ADA, "127.0.0.1"),)
        await services.sign_ins.keep("ada", SignIn("", parse_url(url).origin, cookies))

        async def call(scope, tool, **arguments):
            caller = Caller("ada", roles=frozenset({f"scope:{scope}"}))
            return (await services.catalogue.call(caller, tool, arguments))["content"][0]["text"]

        assert "at dawn" in await call("all", "read_url", url=str(folder / "plan.txt"))
        assert "at dawn" in await call("all", "search_site", url=str(folder), query="plan")
        assert "logbook of Ada" in await call("all", "read_url", url=url)
        assert "logbook of Ada" in await call("all", "search_site", url=url, query="logbook")
        with pytest.raises(NotAllowed):
            await call("public", "read_url", url=str(folder / "plan.txt"))
        with pytest.raises(Blocked):
            await call("public", "read_url", url=url)
        with pytest.raises(NotFound, match="nothing is indexed"):
            await call("public", "search_site", query="logbook plan")
        if has_browser(""):
            assert "logbook of Ada" in await call("all", "browse", url=url)
            assert "logbook of Ada" not in await call("public", "browse", url=url)
