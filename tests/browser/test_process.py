"""How the browser is started, spoken to and ended."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import psutil
import pytest
import trio
import trio.testing

from tests.browser.test_render import PROSE, browser_under, gone, installed, needs_chromium, open_browser
from tests.support.client import eventually
from trotline.browser import devtools, pipe
from trotline.browser.process import command, launch
from trotline.failures import TooLarge, Unavailable

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the wrapper is a shell script")


def script(folder, text):
    path = folder / "wrapper"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@needs_chromium
async def test_no_process_of_the_browser_listens_on_a_port(web):
    async with open_browser(web) as browser:
        assert "bulges" in (await browser.render(web.serve("/page", PROSE))).text
        main, _, _ = browser_under(os.getpid())
        sockets = {}
        for process in (main, *main.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                sockets[process.pid] = process.net_connections("inet")
        assert len(sockets) > 1 and not any(sockets.values()), sockets


@needs_chromium
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
async def test_the_browser_sends_nothing_of_its_own_even_when_a_page_crashes(web, tmp_path):
    async def crashes(browser, url):
        with pytest.raises(Unavailable, match="crashed"):
            await browser.render(url, wait_for_selector="#absent")

    trace = tmp_path / "trace"
    watch = ["strace", "-f", "-yy", "--seccomp-bpf", "-e", "trace=%network,write,tgkill", "-o", str(trace)]
    # The crash handler ends by signalling each thread of the page, and strace quits if a thread dies
    # while it looks at that signal. Without the signals, the page waits five seconds and dies anyway.
    watch += ["-e", "inject=tgkill:retval=0"]
    wrapper = script(tmp_path, f'exec {shlex.join([*watch, installed()])} "$@"')
    others = {each.laddr.port for each in psutil.Process().net_connections() if each.status == "LISTEN"}
    async with open_browser(web, browser_path=wrapper) as browser:
        assert "bulges" in (await browser.render(web.serve("/page", PROSE))).text
        listening = (
            each.laddr.port for each in psutil.Process().net_connections() if each.status == "LISTEN"
        )
        [proxy_port] = set(listening) - others
        async with trio.open_nursery() as nursery:
            nursery.start_soon(crashes, browser, web.serve("/doomed", "<script>fetch('/running')</script>"))
            await eventually(lambda: web.seen("/running"), 30)
            for process in browser_under(os.getpid())[1]:
                with suppress(psutil.NoSuchProcess):
                    if "--type=renderer" in " ".join(process.cmdline()):
                        process.send_signal(signal.SIGABRT)
    calls = trace.read_text().splitlines()
    assert any(re.search(r"send\w+\(\d+<UNIX", call) for call in calls)
    # To learn whether IPv6 has a route, Chromium connects a UDP socket. That sends no packet.
    assert [call for call in calls if re.search(r"(send|write)\w*\(\d+<UDP", call)] == []
    reached = {re.search(r"\{(.*)\}", call)[1] for call in calls if re.search(r"connect\(\d+<TCP", call)}
    assert reached == {f'sa_family=AF_INET, sin_port=htons({proxy_port}), sin_addr=inet_addr("127.0.0.1")'}


@needs_chromium
@needs_sh
async def test_a_wrapper_script_may_print_and_read_and_stay(web, tmp_path):
    wrapper = script(tmp_path, f'echo Starting; cat; {shlex.quote(installed())} "$@" | cat')
    text = "marée " * 100_000  # Many times what a pipe holds goes each way.
    async with open_browser(web, browser_path=wrapper) as browser:
        page = await browser.render(web.serve("/page", f"<meta charset=utf-8><p>{text}</p>"))
    assert text in page.text


@needs_sh
async def test_a_browser_that_cannot_start_is_quoted(tmp_path):
    with pytest.raises(Unavailable, match=r"did not start \(libnss3.so is missing\)"):
        async with launch(script(tmp_path, "echo libnss3.so is missing >&2; exit 127"), 2 << 30):
            pass


@needs_chromium
async def test_the_browser_dies_with_a_killed_server():
    program = (
        "import trio; from trotline.browser.process import launch\n"
        "async def main():\n"
        f"    async with launch({installed()!r}, 2 << 30): print(flush=True); await trio.sleep(60)\n"
        "trio.run(main)"
    )
    server = await trio.lowlevel.open_process([sys.executable, "-c", program], stdout=subprocess.PIPE)
    try:
        await server.stdout.receive_some()
        _, family, folder = browser_under(server.pid)
    finally:
        server.kill()
        await server.wait()
    await eventually(lambda: gone(family, None if sys.platform == "win32" else folder))


@needs_chromium
async def test_a_call_that_is_too_large_or_cancelled_leaves_the_pipe_usable():
    async with launch(installed(), 2 << 30) as pipes, devtools.open_devtools(pipes) as browser:
        with pytest.raises(TooLarge):
            await browser.call("Browser.getVersion", padding="x" * pipe.MAX_SENT)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(partial(browser.call, "Browser.getVersion", padding="x" * (8 << 20)))
            for _ in range(5):  # The message is now partly written.
                await trio.lowlevel.checkpoint()
            nursery.cancel_scope.cancel()
        assert "Chrome/" in (await browser.call("Browser.getVersion"))["userAgent"]


async def test_messages_are_cut_at_each_nul_and_bounded(monkeypatch):
    monkeypatch.setattr(pipe, "MAX_RECEIVED", 8)
    replies = trio.testing.MemoryReceiveStream()
    pipes = pipe.Pipe(trio.testing.MemorySendStream(), replies)
    replies.put_data(b"one\0two\0th")
    assert [await pipes.receive(), await pipes.receive()] == [b"one", b"two"]
    replies.put_data(b"ree\0endless")
    assert await pipes.receive() == b"three"
    replies.put_data(b"ly")
    with pytest.raises(Unavailable, match="too large"):
        await pipes.receive()


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_every_platform_uses_the_pipe_and_windows_never_restarts_the_browser(platform):
    arguments = command("chrome", "folder", 2 << 30, platform)
    assert [each for each in arguments if each.startswith("--remote-")] == ["--remote-debugging-pipe"]
    assert ("--do-not-de-elevate" in arguments) == (arguments[0] == "chrome") == (platform == "win32")
