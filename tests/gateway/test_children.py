"""Children's lives: starting, misbehaving, crashing and ending."""

import json
import shlex
import sys

import psutil
import pytest
import trio

from tests.support.client import eventually, run_cli, serve
from tests.support.gateway import entry, plain, servers


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_children_start_on_need_and_their_catalogues_are_cached(tmp_path):
    starts = tmp_path / "starts"
    flags = servers(tmp_path, **{name: plain(env={"STARTS": str(starts)}) for name in "abc"})
    async with serve(*flags) as client:
        tools = (await client.request("tools/list"))["result"]["tools"]
        assert "Servers: a, b, c" in next(t["description"] for t in tools if t["name"] == "mcp_discover")
        assert not starts.exists()
        assert await client.text("b__echo", words="hi") == "hi"
        assert starts.read_text() == "x"
        names = await client.json("mcp_discover", jsonpath="$.tool_names")
    async with serve(*flags) as client:
        assert await client.json("mcp_discover", jsonpath="$.tool_names") == names
    assert {"a__echo", "c__breed", "c__bare"} <= set(names)
    assert starts.read_text() == "xxx"


async def test_bad_children_are_named_and_affect_no_other(tmp_path):
    good = {name: plain(name) for name in ("banner", "stderr", "stdout", "exit_on_probe", "ignore_probe")}
    bad = {"hang": plain("hang", timeout=1), "absent": entry(["no-such-program"]), "broken": {"args": []}}
    async with serve(*servers(tmp_path, **good, **bad), env={"TROTLINE_DISCOVERY_WAIT": "0.5"}) as client:
        await client.text("mcp_discover", query="echo")
        for name in good:
            assert await client.text(f"{name}__echo", words="hi") == "hi"
        reply = await client.request("tools/call", {"name": "mcp_discover", "arguments": {"query": "echo"}})
        found, note = (block["text"] for block in reply["result"]["content"])
        assert {tool["name"] for tool in json.loads(found)} == {f"{name}__echo" for name in good}
        assert all(f"{name} (" in note for name in bad) and "banner" not in note
        assert (await client.failure("hang__echo")).startswith("timeout: hang has not started after 1 s")
        assert "no-such-program was not found" in await client.failure("absent__echo")
        assert "the entry of broken cannot be used" in await client.failure("broken__echo")
        unknown = (await client.request("tools/call", {"name": "weather"}))["error"]["message"]
        assert "tools are missing" in unknown and "hang (" in unknown


async def test_a_crash_fails_calls_at_once_with_stderr_and_without_keys(tmp_path):
    async with serve(*servers(tmp_path, a=plain(env={"API_KEY": "hunter2hunter2"}))) as client:
        first, *grandchildren = await client.json("a__breed")  # they hold its pipes open
        waiting = await client.start("tools/call", {"name": "a__work", "arguments": {}})
        failure = await client.failure("a__crash")
        assert "a exited with status 3" in failure and "fatal: the key [key] is not valid" in failure
        assert (await client.reply_to(waiting))["result"]["content"][0]["text"] == failure
        assert await client.json("a__pid") != first
        assert sys.platform != "linux" or all(map(gone, grandchildren))
        refused = await client.request("tools/call", {"name": "a__echo"})
        assert refused["error"]["message"] == "It went wrong[key]"
        assert "hunter2" not in client.stderr() + await client.text("monitor_status")


async def test_a_reply_that_cannot_be_used_fails_only_its_own_call(tmp_path):
    start = '{"jsonrpc": "2.0", "id": ID'
    flags = servers(tmp_path, a=plain())
    async with serve(*flags, revision="2024-11-05", env={"TROTLINE_MAX_MESSAGE_BYTES": "100000"}) as client:
        for line in (
            start + "}",
            '{"id": ID, "result": {}}',
            start + ', "result": {"text": "PAD"}}',
            '{"result": {"text": "PAD"}, "jsonrpc": "2.0", "id": ID}',
            start + ', "result": {"content": "text"}}',
            start + ', "result": {"content": [null]}}',
            start + ', "result": {"content": [{"type": "audio"}]}}',
            start + ', "result": {"content": [], "_meta": 3}}',
            start + ', "result": {"resultType": "input_required", "inputRequests": 4}}',
        ):
            assert "reply of a cannot be used" in await client.failure("a__raw", line=line, padding=200_000)
        for line in (
            '{"level": "info", "id": ID, "result": "ok"',
            start + ', "method": "sampling/createMessage", "params": {"text": "PAD"}}',
        ):
            assert await client.text("a__raw", line=line, padding=200_000) == "proper"
        assert await client.text("a__raw", line=start + ', "result": {"mean": NaN}}') == '{"mean":"NaN"}'
        first = '"result": {"content": [{"type": "text", "text": "first"}], "isError": null, "_meta": null}}'
        for line in (f"{start}, {first}", f' {{ "jsonrpc": "2.0", "id": "ID", {first}'):
            assert await client.text("a__raw", line=line) == "first"


async def test_a_start_outlasts_a_short_timeout(tmp_path):
    starts = tmp_path / "starts"
    async with serve(*servers(tmp_path, a=plain("slow", timeout=0.3, env={"STARTS": str(starts)}))) as client:
        assert "a has not started after 0.3 s" in await client.failure("a__echo", words="hi")
        call = {"name": "a__echo", "arguments": {"words": "hi"}}
        with trio.fail_after(30):
            while (await client.request("tools/call", call))["result"].get("isError"):
                pass
    assert starts.read_text() == "x"


async def test_progress_extends_the_deadline_and_silence_ends_it(tmp_path):
    async with serve(*servers(tmp_path, a=plain(timeout=1.5))) as client:
        long = await client.start(
            "tools/call", {"name": "a__work", "arguments": {"seconds": 2, "reports": 20}}
        )
        assert (await client.failure("a__work")).startswith("timeout: a said nothing for 1.5 s")
        assert (await client.reply_to(long))["result"]["content"][0]["text"] == "done"
        assert await client.json("a__cancelled") == 1


async def test_a_child_gets_a_minimal_environment_and_stops_when_idle(tmp_path):
    flags = servers(tmp_path, a=plain(env={"OWN": "1"}, cwd=str(tmp_path), idle_timeout=0.2))
    async with serve(*flags, env={"SERPER_API_KEY": "secret"}) as client:
        seen = await client.json("a__surroundings")
        assert (seen["env"]["OWN"], seen["cwd"]) == ("1", str(tmp_path))
        assert "PATH" in seen["env"] and not {"SERPER_API_KEY", "TROTLINE_HOME"} & seen["env"].keys()
        pid = await client.json("a__pid")
        await eventually(lambda: gone(pid))
        assert await client.json("a__pid") != pid


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can find a process that left its group")
@pytest.mark.parametrize("how", ["kill", "terminate"])
async def test_no_descendant_outlives_us(tmp_path, how):
    async with serve(*servers(tmp_path, a=plain("stubborn"))) as client:
        family = await client.json("a__breed")
        everyone = [each.pid for each in psutil.Process(client.process.pid).children(recursive=True)]
        assert set(family) <= set(everyone)
        getattr(client.process, how)()
        await eventually(lambda: all(map(gone, everyone)))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_a_wrapper_around_trotline_does_not_recurse(tmp_path):
    wrapper = tmp_path / "wrapper"
    flags = servers(tmp_path, me=entry([str(wrapper)], env={"TROTLINE_HOME": str(tmp_path / "inner")}))
    wrapper.write_text(
        f"#!/bin/sh\nexec {shlex.join([sys.executable, '-m', 'trotline', 'serve', *flags])} --tools all"
    )
    wrapper.chmod(0o755)
    listed = run_cli("tools", "--json", *flags, env={"TROTLINE_DISCOVERY_WAIT": "30"})
    names = [tool["name"] for tool in json.loads(listed.stdout)]
    assert "me__search" in names and not any(name.startswith("me__me__") for name in names)


def test_the_commands_reach_children(tmp_path):
    flags = servers(tmp_path, a=plain(read_only_tools=["echo"]), absent=entry(["no-such-program"]))
    assert run_cli("call", "a__echo", '{"words": "hi"}', *flags).stdout == "hi\n"
    found = run_cli("tools", "surroundings", *flags)
    assert found.stdout.startswith("a__surroundings") and "absent" in found.stderr
    doctor = run_cli("doctor", "servers", "--json", *flags)
    assert {each["name"]: each["ok"] for each in json.loads(doctor.stdout)} == {
        "server a": True,
        "server absent": False,
    }
