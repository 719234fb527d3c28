"""`trotline servers` shows the Trotlines that run now, and never passes anything else off as live."""

import json
import os
import signal
from functools import partial

import pytest
import trio

from tests.support.client import eventually, run_cli, serve
from tests.support.gateway import plain, servers
from tests.support.team import team, tokens
from trotline.gateway.entry import Entry
from trotline.gateway.links import Stderr
from trotline.serving.status import Status, StatusFolder, status_folders

pytestmark = pytest.mark.usefixtures("user_home")
KEY = "k3y-0f-the-harbour"


async def command(*words):
    return await trio.to_thread.run_sync(partial(run_cli, "servers", *words))


async def listed(*flags):
    return json.loads((await command("--json", *flags)).stdout)


def states(process):
    return {(each["name"], each["owner"]): each["state"] for each in process["servers"]}


async def until_reported(home, count=1):
    await eventually(lambda: len(list(home.glob("running/*/status.json"))) == count)


def by_default(home, **entries):
    home.mkdir(exist_ok=True)
    servers(home, **entries)


async def test_a_crash_is_shown_with_its_stderr_after_the_restart_and_after_the_exit(home):
    by_default(home, notes=plain(env={"API_KEY": KEY}), spare=plain(), odd={"url": "nowhere"})
    async with serve() as client:
        await client.failure("notes__crash")
        (process,) = (await listed())["running"]
        assert (process["pid"], process["live"]) == (client.process.pid, True)
        assert [*states(process).values()] == ["failed", "idle", "unusable"]
        await client.text("notes__pid")
        notes = (await listed())["running"][0]["servers"][0]
        assert notes["state"] == "running" and "echo" in notes["tools"]
        assert "exited with status 3" in notes["last_error"]
        live = await command("logs", "notes")
    assert "fatal: the key [key] is not valid" in live.stdout and "has ended" not in live.stdout
    later = await command("logs", "notes")
    assert "fatal: the key [key]" in later.stdout and "has ended" in later.stdout
    (file,) = home.glob("running/*/status.json")
    assert KEY not in file.read_text()
    assert os.name == "nt" or not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077


async def test_a_killed_trotline_is_not_shown_as_running(home):
    by_default(home, notes=plain())
    async with serve() as client:
        await client.text("notes__pid")
        assert states((await listed())["running"][0]) == {("notes", None): "running"}
        client.process.kill()
        await client.process.wait()
    shown = await listed()
    assert shown["running"] == []
    assert [(each["state"], "echo" in each["tools"]) for each in shown["not_running"]] == [
        ("not running", True)
    ]
    text = (await command()).stdout
    assert "No Trotline that has servers is running" in text and "cached earlier" in text
    refused = await command("restart", "notes")
    assert refused.returncode == 1 and "no running Trotline has notes" in refused.stderr


async def test_restart_reaches_every_trotline_and_lets_a_call_finish(home):
    by_default(home, notes=plain(), other=plain())
    async with serve() as one, serve() as two:
        before = [await each.text("notes__pid") for each in (one, two)]
        other = await one.text("other__pid")
        await until_reported(home, 2)
        call = await one.start("tools/call", {"name": "notes__work", "arguments": {"seconds": 3}})
        done = await command("restart", "notes", "--json")
        assert [states(each) for each in json.loads(done.stdout)] == [{("notes", None): "running"}] * 2
        assert (await one.reply_to(call))["result"]["content"][0]["text"] == "done"
        assert not {*before} & {await each.text("notes__pid") for each in (one, two)}
        assert await one.text("other__pid") == other
    assert not list(home.glob("running/*"))


async def test_each_owners_instance_is_shown_and_restarted(tmp_path):
    with team(tmp_path, {"notes": plain()}, tokens=tokens("ada", "bob")) as network:
        async with network.connect("ada") as ada:
            before = await ada.text("notes__pid")
            (process,) = (await listed())["running"]
            assert process["http"]
            assert states(process) == {("notes", None): "idle", ("notes", "ada"): "running"}
            assert (await command("restart", "notes")).returncode == 0
            assert await ada.text("notes__pid") != before


@pytest.mark.skipif(os.name == "nt", reason="it suspends a process with a signal")
async def test_a_trotline_that_does_not_answer_is_not_live_and_does_not_restart_later(home):
    by_default(home, notes=plain())
    async with serve() as client:
        before = await client.text("notes__pid")
        await until_reported(home)
        client.process.send_signal(signal.SIGSTOP)
        try:
            done = await command("restart", "notes")
        finally:
            client.process.send_signal(signal.SIGCONT)
        assert done.returncode == 1 and "does not answer" in done.stdout
        assert (await listed())["running"][0]["live"]
        assert await client.text("notes__pid") == before


async def test_a_broken_file_does_not_hide_the_servers_that_still_run(home):
    by_default(home, notes=plain())
    async with serve() as client:
        await client.text("notes__pid")
        (home / "servers.json").write_text("{oops")
        await eventually(lambda: "last good servers" in client.stderr())
        shown = await command()
    assert "notes  running" in shown.stdout and "last good servers" in shown.stdout
    assert shown.returncode == 2 and "not valid JSON" in shown.stderr


async def test_a_trotline_writes_nothing_until_a_server_is_added_and_then_follows_the_edits(home):
    child = plain()
    async with serve() as client:
        await client.request("tools/list")
        assert "You have no servers" in (await command()).stdout
        assert not (home / "running").exists()
        await command("add", "notes", "--", child["command"], *child["args"])
        await until_reported(home)
        (notes,) = (await listed())["running"][0]["servers"]
        assert notes["state"] == "idle" and "echo" in notes["tools"]
        assert await client.text("notes__echo", words="hello") == "hello"
        assert "has applied the change" in (await command("remove", "notes")).stderr
        assert (await listed())["running"][0]["servers"] == []
        assert "has no server" not in run_cli("tools").stderr


async def test_stderr_alone_causes_no_write(home):
    by_default(home, notes=plain("stderr"))
    async with serve() as client:
        await client.text("notes__pid")
        assert "Earlier output was not kept" in (await command("logs", "notes")).stdout
        (file,) = home.glob("running/*/status.json")
        written = file.read_bytes()
        await client.text("notes__work", seconds=1.2)
        assert file.read_bytes() == written


async def test_the_cut_of_a_long_stderr_shows_no_part_of_a_key():
    async def stream():
        yield KEY.encode() + b"." * (8192 - 10)

    stderr = Stderr(Entry(name="it", transport="stdio", secrets=(KEY,)))
    await stderr.collect(stream())
    assert set(stderr.text().partition("\n")[2]) == {"."}


def test_only_the_latest_ended_statuses_are_kept_and_never_at_a_live_ones_cost(tmp_path):
    status = Status(pid=1, http="", server_file="not UTF-8: \udcff", edit_problems=[], servers=[])
    (live := StatusFolder(tmp_path / "running/live")).write(status)
    for number in range(15):
        (ended := StatusFolder(tmp_path / f"running/{number}")).write(status)
        ended.release()
    kept = status_folders(tmp_path / "running")
    assert (len(kept), [each.path for each in kept if each.is_held()]) == (12, [live.path])
    live.release()
