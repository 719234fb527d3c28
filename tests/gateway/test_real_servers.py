"""Other people's servers give the same results through us as they do directly."""

import os
import subprocess
import sys
from contextlib import AsyncExitStack, contextmanager

import pytest

from tests.support.client import open_stdio_client, serve
from tests.support.gateway import entry, servers
from tests.support.isolation import ROOT
from tests.support.node import peer
from tests.support.programs import free_port, wait_for_port
from trotline_actors.tasks import fan_out

_PROMPT = {"name": "args-prompt", "arguments": {"city": "Oban"}}


async def test_three_servers_at_once(tmp_path):
    (tmp_path / "note.txt").write_text("潮 tide\n", encoding="utf-8")
    commands = {
        "everything": peer("server-everything"),
        "files": peer("server-filesystem", tmp_path),
        "sdk": [sys.executable, str(ROOT / "tests/gateway/sdk_child.py")],
    }
    requests = [
        ("everything", "tools/call", {"name": "get-tiny-image", "arguments": {}}),
        (
            "everything",
            "tools/call",
            {"name": "get-structured-content", "arguments": {"location": "Chicago"}},
        ),
        (
            "everything",
            "tools/call",
            {"name": "get-annotated-message", "arguments": {"messageType": "error"}},
        ),
        ("everything", "tools/call", {"name": "get-sum", "arguments": {"a": "one"}}),
        ("everything", "prompts/get", _PROMPT),
        ("everything", "resources/read", {"uri": "demo://resource/static/document/features.md"}),
        (
            "files",
            "tools/call",
            {"name": "read_text_file", "arguments": {"path": str(tmp_path / "note.txt")}},
        ),
        ("files", "tools/call", {"name": "read_text_file", "arguments": {"path": str(tmp_path / "absent")}}),
        ("sdk", "tools/call", {"name": "tide", "arguments": {"port": "Oban"}}),
        ("sdk", "prompts/get", {"name": "brief", "arguments": {"port": "Oban"}}),
        ("sdk", "resources/read", {"uri": "tides://oban"}),
    ]

    async def compare(request):
        server, method, params = request
        renamed = params | ({"name": f"{server}__{params['name']}"} if "name" in params else {})
        through = await client.request(method, renamed)
        assert through["result"] == (await direct[server].request(method, params))["result"]

    flags = servers(tmp_path, **{name: entry(command) for name, command in commands.items()})
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(serve(*flags, env={"TROTLINE_DISCOVERY_WAIT": "60"}))
        direct = {
            name: await stack.enter_async_context(open_stdio_client(run)) for name, run in commands.items()
        }
        await fan_out(compare, requests, limit=len(requests))


@pytest.mark.parametrize(("mode", "path"), [("streamableHttp", "mcp"), ("sse", "sse")])
async def test_sampling_and_a_task_from_the_typescript_sdk_over_http(tmp_path, mode, path):
    port = free_port()
    command, env = peer("server-everything", mode), os.environ | {"PORT": str(port)}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as remote:  # noqa: ASYNC220
        try:
            wait_for_port(remote, port)
            async with serve(
                *servers(tmp_path, far={"type": "http", "url": f"http://127.0.0.1:{port}/{path}"})
            ) as client:
                await client.handshake({"sampling": {}})
                call = {"name": "far__trigger-sampling-request", "arguments": {"prompt": "Tides?"}}
                request_id = await client.start("tools/call", call)
                asked = await client.next(lambda message: message.get("method") == "sampling/createMessage")
                answer = {"role": "assistant", "model": "m", "content": {"type": "text", "text": "The moon."}}
                await client.send({"jsonrpc": "2.0", "id": asked["id"], "result": answer})
                assert "The moon." in (await client.reply_to(request_id))["result"]["content"][0]["text"]

                await client.handshake({"elicitation": {}})
                task = {
                    "name": "far__simulate-research-query",
                    "arguments": {"topic": "x", "ambiguous": True},
                }
                request_id = await client.start("tools/call", task)
                asked = await client.next(lambda message: message.get("method") == "elicitation/create")
                answer = {"action": "accept", "content": {"interpretation": "current"}}
                await client.send({"jsonrpc": "2.0", "id": asked["id"], "result": answer})
                assert "x (current)" in (await client.reply_to(request_id))["result"]["content"][0]["text"]
        finally:
            remote.kill()


async def test_a_remote_that_comes_late_and_restarts_keeps_its_subscriptions(tmp_path):
    port, uri = free_port(), "demo://resource/static/document/features.md"

    @contextmanager
    def remote():
        command, env = peer("server-everything", "streamableHttp"), os.environ | {"PORT": str(port)}
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
            try:
                wait_for_port(process, port)
                yield
            finally:
                process.kill()

    async with serve(*servers(tmp_path, far={"url": f"http://127.0.0.1:{port}/mcp"})) as client:
        assert "far: cannot connect" in await client.failure("far__echo", message="hi")
        with remote():
            assert await client.text("far__echo", message="hi") == "Echo: hi"
            assert (await client.request("resources/subscribe", {"uri": uri}))["result"] == {}
        assert "far: " in await client.failure("far__echo", message="hi")
        with remote():
            echoes = await fan_out(lambda n: client.text("far__echo", message=n), "abcdef", limit=6)
            assert echoes == [f"Echo: {n}" for n in "abcdef"]
            for _ in ("for the gap", "from the server"):
                notice = await client.next(lambda m: m.get("method") == "notifications/resources/updated")
                assert notice["params"]["uri"] == uri
                await client.text("far__toggle-subscriber-updates")
