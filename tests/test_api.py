import asyncio
import subprocess
import sys

import anyio
import psutil
import pytest

from tests.support.gateway import plain, servers
from trotline import MCPBrowser
from trotline.settings.model import SettingsError


def call(name, **arguments):
    return {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": name, "arguments": arguments}}


def text(response):
    return response["result"]["content"][0]["text"]


@pytest.mark.parametrize("backend", ["asyncio", "trio"])
def test_a_program_finds_calls_and_cancels(tmp_path, backend):
    async def main():
        async with MCPBrowser(servers(tmp_path, a=plain())[1]) as browser:
            assert browser.discover("$.tools[?(@.name=='a__echo')]._server") == "a"
            assert "memory__task_add" in browser.discover("$.tools[*].name")
            assert browser.discover("$.nothing") is None
            response = await browser.call(call("echo", words="hi") | {"id": "mine"})
            assert (response["id"], text(response)) == ("mine", "hi")
            assert (await browser.call({"method": "nope"}))["error"]["code"] == -32601
            await browser.onboarding("skipper", "Check the tide")
            assert "Check the tide" in await browser.onboarding("skipper")
            with anyio.move_on_after(0.3):
                await browser.call(call("a__work"))
            with anyio.fail_after(10):
                while text(await browser.call(call("a__cancelled"))) != "1":
                    pass
            return int(text(await browser.call(call("a__pid"))))

    assert not psutil.pid_exists(anyio.run(main, backend=backend))


@pytest.mark.quick
async def test_one_server_can_be_chosen(tmp_path):
    path = servers(tmp_path, a=plain(), b=plain())[1]
    browser = MCPBrowser(path, server_name="b", enable_builtin_servers=False)
    await browser.initialize()
    assert browser.discover("$.servers[*].name") == "b"
    await browser.close()
    with pytest.raises(RuntimeError, match="not running"):
        browser.discover("$")
    with pytest.raises(SettingsError, match="Valid values: a, b"):
        await MCPBrowser(path, server_name="c").initialize()


def test_asyncio_cancels_and_close_answers_calls_in_flight(tmp_path):
    async def main():
        browser = MCPBrowser(servers(tmp_path, a=plain())[1])
        starting = asyncio.create_task(browser.initialize())
        await asyncio.sleep(0.01)
        starting.cancel()
        pids = await asyncio.gather(*(browser.call(call("a__pid")) for _ in range(3)))
        assert len(set(map(text, pids))) == 1
        cancelled, waiting = (asyncio.create_task(browser.call(call("a__work"))) for _ in range(2))
        await asyncio.sleep(0)
        await browser.call(call("a__pid"))
        cancelled.cancel()
        async with asyncio.timeout(10):
            while text(await browser.call(call("a__cancelled"))) != "1":
                pass
        await asyncio.gather(browser.close(), browser.close())
        assert "shutting down" in text(await waiting)
        return int(text(pids[0]))

    assert not psutil.pid_exists(asyncio.run(main()))


def test_a_program_that_never_closes_still_exits(tmp_path):
    program = f"""
import asyncio, sys, trotline
browser = trotline.MCPBrowser(sys.argv[1])
print(asyncio.run(browser.call({call("a__pid")}))["result"]["content"][0]["text"])
"""
    command = [sys.executable, "-c", program, servers(tmp_path, a=plain())[1]]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert not psutil.pid_exists(int(done.stdout))
