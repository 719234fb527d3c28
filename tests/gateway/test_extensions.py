"""Apps, skills, a request's `_meta` and tools that require a task all work through us."""

import hashlib
import json
import subprocess
import sys

import pytest
from mcp import Client
from mcp.extensions.skills.client import SkillsClientExtension

from tests.support.client import MODERN, TROTLINE, serve
from tests.support.gateway import entry, extended, plain, servers
from tests.support.network import listening
from tests.support.node import peer
from tests.support.team import team, tokens
from trotline.programs.settings import has_interpreter
from trotline_protocol import apps, skills

HOST = {"extensions": apps.DECLARED}
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
ERAS = pytest.mark.parametrize("era", ["legacy", "modern"])


def gateway(folder, entries, *flags, env=None, **options):
    env = {"TROTLINE_DISCOVERY_WAIT": "60"} | (env or {})
    return serve(*servers(folder, **entries), *flags, env=env, **options)


async def result(client, method, **params):
    return (await client.request(method, params))["result"]


async def error(client, method, **params):
    return (await client.request(method, params))["error"]["message"]


async def listed(client, **meta):
    tools = (await client.request("tools/list", **meta))["result"]["tools"]
    assert len({tool["name"] for tool in tools}) == len(tools)
    return {tool["name"]: tool.get("_meta", {}).get("ui") for tool in tools}


@ERAS
async def test_an_app_is_rendered_and_calls_its_tools_by_their_own_names(tmp_path, era):
    entries, env = {"a": extended("a", era), "b": plain()}, {"TROTLINE_LISTED": "a__chart"}
    async with gateway(tmp_path, entries, env=env, capabilities=HOST) as host:
        assert apps.NAME in host.hello["capabilities"]["extensions"]
        tools = await listed(host)
        assert tools["refresh"] == tools["a__refresh"] == tools["meta"] == {"visibility": ["app"]}
        assert tools["chart"]["visibility"] == ["app"] and "think" not in tools
        assert (uri := tools["a__chart"]["resourceUri"]).startswith("ui://")
        assert (await result(host, "resources/read", uri=uri))["contents"] == [
            {"uri": uri, "text": "<html>a</html>", "_meta": {"ui": {"prefersBorder": True}}}
        ]
        assert await host.text("refresh") == await host.text("a__refresh") == "refresh of a"
        for name in ("think", "pid"):  # One is the model's alone, and the other is another server's.
            assert "Unknown tool" in await error(host, "tools/call", name=name)
        assert await host.text("a__think") == "think of a" and await host.text("cache_stats")
    # A client may show an app from an earlier conversation, with no new list.
    async with gateway(tmp_path, entries, env=env, revision=MODERN) as host:
        reply = await host.request("tools/call", {"name": "refresh"}, **{CAPABILITIES: HOST})
        assert reply["result"]["content"][0]["text"] == "refresh of a"


@pytest.mark.parametrize(("capabilities", "tools"), [(HOST, "all"), (HOST, "core"), ({}, "all")])
async def test_the_model_cannot_learn_of_or_call_an_apps_own_tool(tmp_path, capabilities, tools):
    async with gateway(tmp_path, {"a": extended("a")}, "--tools", tools, capabilities=capabilities) as client:
        everything = await client.text("mcp_discover", jsonpath="$", max_tokens=500_000)
        assert "a__chart" in everything
        seen = [
            everything,
            await client.result("mcp_discover", query="refresh or erase a chart", limit=50),
            await client.result("mcp_call", method="tools/list"),
            await client.request("tools/call", {"name": "a__eras"}),
        ]
        assert "a__erase" not in json.dumps(seen)
        is_shown = bool(capabilities) and tools == "all"
        assert ("erase" in json.dumps(await client.request("tools/list"))) == is_shown
        for name in ("erase", "a__erase", "a::erase"):
            calls = [("mcp_call", {"name": name}), ("mcp_read", {"name": name})]
            calls += [("mcp_call", {"method": "tools/call", "params": {"name": name}})]
            calls += [("run_code", {"code": f"await call({name!r})"})] * has_interpreter()
            for tool, arguments in calls + [(name, {})] * (not is_shown):
                reply = await client.request("tools/call", {"name": tool, "arguments": arguments})
                assert f"Unknown tool: {name}." in json.dumps(reply), (tool, arguments)


async def test_only_a_result_that_an_app_reads_is_left_whole(tmp_path):
    env, rows = {"TROTLINE_MAX_RESULT_TOKENS": "200"}, list(range(2000))
    async with gateway(tmp_path, {"a": extended("a")}, "--tools", "all", env=env, capabilities=HOST) as host:
        for name in ("a__chart", "a__chart", "refresh", "chart"):
            assert (await host.result(name, rows=2000))["structuredContent"] == {"rows": rows}
        assert await host.result("refresh", rows=2, bare=True) == {
            "content": [{"type": "text", "text": "[0, 1]"}]
        }
        assert "cursor" in await host.text("a__think", rows=2000)
        assert "cursor" in await host.text("mcp_call", name="a__chart", arguments={"rows": 2000})


async def test_apps_whose_names_clash(tmp_path):
    entries = {"a": extended("a"), "b": extended("b"), "c": extended("c", "search")}
    async with gateway(tmp_path, entries, "--tools", "all", capabilities=HOST) as host:
        tools, resources = await listed(host), await result(host, "resources/list")
        for server in "ab":
            uri = tools[f"{server}__chart"]["resourceUri"]
            assert uri in [each["uri"] for each in resources["resources"]]
            [page] = (await result(host, "resources/read", uri=uri))["contents"]
            assert page["text"] == f"<html>{server}</html>"
        assert "apps of a and b each have refresh" in await error(host, "tools/call", name="refresh")
        assert tools["c__chart"] is None and "c__refresh" not in tools
        assert "the apps of c are not offered" in host.stderr()


async def test_a_tool_that_was_pinned_without_its_app_is_not_withheld(tmp_path):
    (switch := tmp_path / "no-apps").touch()
    entries, env = {"a": extended("a", env={"NO_APPS": str(switch)})}, {"TROTLINE_PIN_TOOLS": "true"}
    for has_app in (False, True):
        async with gateway(tmp_path, entries, "--tools", "all", env=env, capabilities=HOST) as host:
            assert await host.text("a__chart") == "chart of a"
            assert bool((await listed(host))["a__chart"]) == has_app
        switch.unlink(missing_ok=True)


async def test_skills_keep_their_digests_and_their_servers(tmp_path):
    entries = {
        "a": extended("a"),
        "b": extended("b", "modern", "directories"),
        "c": extended("c", "no_skills"),
    }
    async with gateway(tmp_path, entries | {"d": plain()}, revision=MODERN) as host:
        assert host.hello["capabilities"]["extensions"][skills.NAME] == {"directoryRead": True}
        found = await result(host, "skills/list")
        assert found["cacheScope"] == "private" and list(found["_meta"]["trotline/missing"]) == ["c"]
        for server, skill in zip("ab", found["skills"], strict=True):
            assert skill["uri"] == f"skill://via.trotline/{server}/tides/SKILL.md"
            again = await result(host, "skills/get", uri=skill["uri"])
            assert again["skill"] == skill and again["cacheScope"] == "private"
            for file in skill["resources"]:
                [read] = (await result(host, "resources/read", uri=file["uri"]))["contents"]
                assert file["digest"] == f"sha256:{hashlib.sha256(read['text'].encode()).hexdigest()}"
                assert read["uri"] == file["uri"]

        root = "skill://via.trotline/a/tides"
        assert (await result(host, "resources/directory/read", uri=root))["resources"] == [
            {"uri": f"{root}/SKILL.md", "name": "SKILL.md"},
            {"uri": f"{root}/ports", "name": "ports", "mimeType": "inode/directory"},
        ]
        assert "no skill" in await error(host, "resources/directory/read", uri=f"{root}/SKILL.md")
        [live] = (await result(host, "resources/directory/read", uri="skill://via.trotline/b/tides"))[
            "resources"
        ]
        assert live["uri"] == "skill://via.trotline/b/tides/live.md"
        assert "Several servers" in await error(host, "skills/get", uri="skill://tides/SKILL.md")
        assert "No skill" in await error(host, "skills/get", uri="skill://absent/SKILL.md")


async def test_a_skill_is_found_by_its_servers_own_uri(tmp_path):
    async with gateway(tmp_path, {"d": plain(), "a": extended("a")}) as client:
        assert "extensions" not in client.hello["capabilities"]
        uri = "skill://tides/SKILL.md"
        assert "By a." in await client.text("mcp_call", method="resources/read", params={"uri": uri})
        assert (await client.json("mcp_call", method="skills/get", params={"uri": uri}))["skill"][
            "uri"
        ] == uri


@pytest.fixture
def sdk_skills(tmp_path):
    """We serve over HTTP, with the official SDK's server of skills behind us."""
    (ports := tmp_path / "skills" / "tides" / "ports").mkdir(parents=True)
    (ports / "oban.md").write_text("4.2 m")
    (ports.parent / "SKILL.md").write_text("---\nname: tides\ndescription: Read tide tables\n---\nSee ports.")
    program = (
        "import pathlib, sys; from mcp.server import MCPServer;"
        "from mcp.extensions.skills.server import Skills;"
        "MCPServer('sdk', extensions=[Skills(pathlib.Path(sys.argv[1]))]).run()"
    )
    flags = servers(tmp_path, sdk=entry([sys.executable, "-c", program, str(tmp_path / "skills")]))
    command = [*TROTLINE, "serve", "--http", "127.0.0.1:0", "--allow-anonymous", *flags]
    with listening(command, {"TROTLINE_DISCOVERY_WAIT": "60"}) as server:
        yield f"{server.url}/mcp"


async def test_the_sdk_verifies_a_skill_through_us(sdk_skills):
    async with Client(sdk_skills, extensions=[SkillsClientExtension()]) as client:
        reader = client.extension(SkillsClientExtension)
        [skill] = (await reader.list_skills()).skills
        assert (await reader.get_skill(skill.uri)).skill == skill
        assert (await reader.read_file(skill)).text.endswith("See ports.")
        assert (await reader.read_file(skill, "ports/oban.md")).text == "4.2 m"
        inside = await reader.read_directory(skill.uri.replace("SKILL.md", "ports"))
        assert [each.name for each in inside.resources] == ["oban.md"]


@pytest.mark.parametrize("scenario", ["directory", "enumeration", "manifest"])
def test_the_conformance_suite_accepts_the_skills(sdk_skills, scenario, tmp_path):
    command = peer("conformance", "server", "--url", sdk_skills, "--scenario", f"sep-2640-skills-{scenario}")
    subprocess.run([*command, "-o", tmp_path / "out"], capture_output=True, timeout=110)
    [report] = tmp_path.glob("out/*/checks.json")
    checks = json.loads(report.read_bytes())
    assert checks and [check for check in checks if check["status"] != "SUCCESS"] == []


@ERAS
async def test_only_the_callers_own_meta_is_passed_on(tmp_path, era):
    own = {"com.example/tenant": {"id": 7}, "com.example.mcp/kept": 1, "locale": "cy"}
    kept_back = [
        "io.modelcontextprotocol/related-task",
        "dev.mcp/x",
        "com.mcp.tools/y",
        "Authorization",
        "baggage",
    ]
    meta = own | dict.fromkeys(kept_back, "ours") | {"progressToken": "ours"}
    entries = {"a": extended("a", era, confirm=["meta"])}
    async with gateway(tmp_path, entries, capabilities={"elicitation": {}}) as client:
        calls = [("a__meta", {}), ("mcp_call", {"name": "a__meta"})]
        calls += [
            ("run_code", {"code": "import json\njson.dumps(await call('a__meta'))"})
        ] * has_interpreter()
        for name, arguments in calls:
            started = await client.start("tools/call", {"name": name, "arguments": arguments}, **meta)
            question = await client.next(lambda message: message.get("method") == "elicitation/create")
            await client.send({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}})
            seen = (await client.reply_to(started))["result"]["content"][0]["text"]
            assert "progressToken" in seen
            if name == "run_code":
                assert "tenant" not in seen
            else:
                assert own.items() <= json.loads(seen).items()
                assert '"ours"' not in json.dumps(json.loads(seen) | {"baggage": ""})


def slow(status, says=None):
    return {"name": "a__slow", "arguments": {"status": status, "says": says}}


def is_progress(message):
    return message.get("method") == "notifications/progress"


async def test_a_task_gives_its_progress_and_outcome_and_is_cancelled_with_its_call(tmp_path):
    async with gateway(tmp_path, {"a": extended("a")}, "--tools", "all") as client:
        assert "taskSupport" not in json.dumps(await client.request("tools/list"))
        assert "taskSupport" not in await client.text("mcp_discover", jsonpath="$", max_tokens=500_000)
        assert await result(client, "tools/call", **slow("completed")) == {
            "content": [{"type": "text", "text": "done"}]
        }
        assert "The tide turned" in await error(client, "tools/call", **slow("failed", "The tide turned"))
        assert await client.json("a__cancelled") == []

        started = await client.start("tools/call", slow("working"), progressToken="mine")
        assert (await client.next(is_progress))["params"] == {"progressToken": "mine", "progress": 7}
        await client.cancel(started)
        for _ in range(1000):
            if cancelled := await client.json("a__cancelled"):
                break
        assert cancelled == ["task-2"]


async def test_a_task_ends_at_the_deadline(tmp_path):
    env = {"TROTLINE_SERVER_TIMEOUT": "3", "TROTLINE_SERVER_MAX_TIME": "3"}
    async with gateway(tmp_path, {"a": extended("a")}, env=env) as client:
        await client.request("resources/list")
        assert "still at work after 3 s" in await client.failure("a__slow", status="working")
        assert await client.json("a__cancelled") == ["task-0"]


async def test_a_tasks_question_goes_to_its_own_caller(tmp_path):
    asks = {"elicitation": {}}
    with team(tmp_path, {"a": extended("a")}, tokens=tokens("one")) as office:
        async with (
            office.connect("one", capabilities=asks) as ada,
            office.connect("one", capabilities=asks) as bob,
        ):
            await bob.start("tools/call", slow("working"), progressToken=1)
            await bob.next(is_progress)
            started = await ada.start("tools/call", slow("input_required", "Which port?"))
            question = await ada.next(lambda message: message.get("method") == "elicitation/create")
            assert question["params"]["message"] == "Which port?" and "_meta" not in question["params"]
            await ada.send({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "decline"}})
            assert "decline" in (await ada.reply_to(started))["result"]["content"][0]["text"]
            assert all(map(is_progress, bob.unclaimed))


async def test_the_task_of_the_reference_server(tmp_path):
    entries = {"it": entry(peer("server-everything"))}
    async with gateway(tmp_path, entries, capabilities={"elicitation": {}}) as client:
        params = {"name": "it__simulate-research-query", "arguments": {"topic": "python", "ambiguous": True}}
        started = await client.start("tools/call", params, progressToken=1)
        question = await client.next(lambda message: message.get("method") == "elicitation/create")
        answer = {"action": "accept", "content": {"interpretation": "snake"}}
        await client.send({"jsonrpc": "2.0", "id": question["id"], "result": answer})
        assert "python (snake)" in (await client.reply_to(started))["result"]["content"][0]["text"]
        assert (await client.next(is_progress))["params"]["message"]
