"""Programs, in the real interpreter and through the real server."""

import json
import sys

import psutil
import pytest
import trio

from tests.gateway.test_trust import Ledger, ask_and_answer
from tests.support.app import app
from tests.support.client import MODERN, eventually, run_cli, serve
from tests.support.gateway import plain
from tests.support.web import article
from trotline.dispatch.call import Caller
from trotline.failures import Unavailable
from trotline.gateway.signatures import signature
from trotline.programs.settings import has_interpreter

needs_interpreter = pytest.mark.skipif(not has_interpreter(), reason="needs the extra trotline[code]")

RESULTS = {
    "": "",
    "print('a', 1)\n{'é': (1, None)}": 'a 1\n{"é":[1,null]}',
    "(await call('plain__echo', words='[1, 2]'))[1], await call('echo', {'words': 'plain'})": '[2,"plain"]',
    "(await call('cache_stats'))['type']": '"sqlite"',
    "len((await call('plain__lines', count=5000)).splitlines())": "5000",
    "try:\n    await call('read_url', url='ftp://a')\nexcept RuntimeError as e:\n    print(str(e)[:16])": (
        "invalid_argument"
    ),
    "r = await asyncio.gather(call('absent'), asyncio.sleep(0), return_exceptions=True)\n[*map(bool, r)]": (
        "[true,false]"
    ),
    "call('plain__crash')\n1": "1\n[Calls that were never awaited, and so did not run: 1.]",
}
FAILURES = {
    "x = (": ["invalid_argument", "not valid Python at line 1"],
    "def f():\n    yield 1": ["invalid_argument", "subset of Python", "line 2"],
    "await call('plain__pid')\nprint('so far')\n1 / 0": ["line 3", "not undone: plain__pid (ok)", "so far"],
    "await call('read_url', url='http://10.0.0.1/')": ["refused_address: a call failed at line 1"],
    "await call('run_code', code='1')": ["not_allowed"],
    "await call('mcp_call', name='run_code')": ["not_allowed"],
    f"open({__file__!r}).read()": ["PermissionError"],
    "import os\nos.environ['SECRET']": ["not supported"],
    "import socket": ["No module named"],
    "import subprocess": ["No module named"],
    "x = []\nwhile True:\n    x.append('a' * 100_000 + str(len(x)))": ["too_large", "code_memory_bytes"],
    "def f():\n    return f()\nf()": ["too_large", "recursion"],
    "while True:\n    print('a' * 1000)": ["too_large", "code_output_bytes"],
    "while True:\n    await call('cache_stats')": ["too_large", "code_max_calls", "cache_stats (20 ok)"],
}
LIMITS = {
    "TROTLINE_CODE_MEMORY_BYTES": "50000000",
    "TROTLINE_CODE_OUTPUT_BYTES": "100000",
    "TROTLINE_CODE_MAX_CALLS": "20",
    "TROTLINE_MAX_RESULT_TOKENS": "200",
}


@needs_interpreter
async def test_results_and_failures(shared):
    async with shared(children={"plain": plain()}, env=LIMITS | {"SECRET": "s3cret"}) as client:
        for code, parts in FAILURES.items():
            failure = await client.failure("run_code", code=code)
            assert [part for part in parts if part not in failure] == [], failure
        for code, result in RESULTS.items():
            assert await client.text("run_code", code=code) == result
        await client.text("run_code", code="kept = 1")
        assert "NameError" in await client.failure("run_code", code="kept")
        arguments, text = {"code": "for n in range(400):\n    print('Line', n)"}, ""
        while arguments:
            call = {"name": "run_code", "arguments": arguments | {"max_tokens": 300}}
            *note, part = (await client.request("tools/call", call))["result"]["content"]
            text, arguments = text + part["text"], note and {"cursor": note[0]["text"].split()[-1]}
        assert text.splitlines() == [f"Line {n}" for n in range(400)]


def interpreters(client):
    family = psutil.Process(client.process.pid).children(recursive=True)
    return [each for each in family if each.name().startswith("monty")]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@needs_interpreter
async def test_an_endless_loop_holds_up_nobody_and_ends_by_time_or_by_cancelling(web):
    url = web.serve("/begun", article())
    async with serve("--allow-private") as client:
        code = f"await call('read_url', url={url!r})\nwhile True:\n    pass"
        endless = await client.start("tools/call", {"name": "run_code", "arguments": {"code": code}})
        await eventually(lambda: web.requests, 60)
        [process] = interpreters(client)
        assert await client.text("run_code", code="1 + 1") == "2"
        await client.cancel(endless)
        await eventually(lambda: is_gone(process))
        for stuck in ("while True:\n    pass", "await asyncio.sleep(100)", "import time\ntime.sleep(100)"):
            assert (await client.failure("run_code", code=stuck, timeout=0.2)).startswith("timeout")
        assert await client.text("run_code", code="3") == "3"


@needs_interpreter
async def test_gathered_calls_run_at_once_up_to_a_bound_and_stop_with_the_program(web):
    hanging = set()

    def hang(visit):
        hanging.add(visit)
        if visit.hang():
            hanging.remove(visit)

    url = web.serve("/*", hang)[:-1]
    code = f"await asyncio.gather(*[call('read_url', url={url!r} + str(n)) for n in range(40)])"
    async with app(allow_private=True, per_host_requests=64) as services:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(services.catalogue.call, Caller(), "run_code", {"code": code})
            await eventually(lambda: len(hanging) >= 16, 60)
            nursery.cancel_scope.cancel()
        await eventually(lambda: not hanging)
    assert len(web.requests) == 16


@needs_interpreter
@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
async def test_each_call_is_approved_and_logged_as_the_callers_own(tmp_path, revision):
    ledger = Ledger(tmp_path)
    code = "await call('wipe', n=1)\nprint(await call('balance', asks=True))\nawait call('wipe', n=2)"
    async with serve(*ledger.flags("modern", confirm=["wipe"]), revision=revision) as client:
        await client.handshake({"elicitation": {}})
        params = {"name": "run_code", "arguments": {"code": code}}
        text, shown = await ask_and_answer(client, params, ["accept", "accept", "decline"])
    assert text.startswith("not_allowed") and "Doneasked" in text and '"n": 2' in shown[2]
    assert ledger.ran == [["wipe", {"n": 1}], ["balance", {"asks": True}]]
    assert [(each["tool"], each["outcome"]) for each in json.loads(run_cli("log", "--json").stdout)] == [
        ("run_code", "error"),
        ("ledger__wipe", "ok"),
        ("ledger__balance", "input_required"),
        ("ledger__balance", "ok"),
        ("ledger__wipe", "not_allowed"),
    ]


@needs_interpreter
def test_the_command_runs_a_file_as_an_editor_saves_it(tmp_path):
    (path := tmp_path / "tides.py").write_text(
        "print('Ebb')\nif True:\n    print('é')\n", "utf-8-sig", newline="\r\n"
    )
    assert run_cli("run", str(path)).stdout == "Ebb\né\n"
    failed = run_cli("run", "-", input="1 / 0")
    assert failed.returncode == 1 and "ZeroDivisionError" in failed.stderr


async def test_without_the_extra_the_tool_is_unlisted_and_says_how_to_add_it(monkeypatch):
    for module in ("trotline.programs.runner", "trotline.tools.declared"):
        monkeypatch.setattr(sys.modules[module], "has_interpreter", lambda: False)
    async with app() as services:
        assert "run_code" not in [tool["name"] for tool in await services.catalogue.list_tools()]
        with pytest.raises(Unavailable, match=r"trotline\[code\]"):
            await services.catalogue.call(Caller(), "run_code", {"code": "1"})


async def test_signatures():
    day = {"properties": {"high": {"type": ["number", "null"]}, "next": {"$ref": "#/$defs/day"}}}
    properties = {
        "unit": {"enum": ["C", "F"], "default": "C"},
        "city": {"type": "string", "description": "Its\nname"},
        "from": {"type": "array", "items": {"type": "integer"}},
    }
    tool = {
        "name": "sky__forecast",
        "description": "The forecast.",
        "annotations": {"readOnlyHint": True},
        "inputSchema": {"properties": properties, "required": ["city"]},
        "outputSchema": {
            "properties": {"day": {"$ref": "#/$defs/day"}},
            "required": ["day"],
            "$defs": {"day": day},
        },
    }
    assert signature(tool).splitlines() == [
        'await call("sky__forecast", city: str, unit: "C" | "F" = "C", **"from": list[int] = ...) '
        "-> {day: {high?: float | None, next?: {high?: Any, next?: Any}}}",
        "  # [read-only] The forecast.",
        "  # city: Its name",
    ]
    async with app() as services:
        arguments = {"query": "site_remove", "limit": 1, "signatures": True}
        found = await services.catalogue.call(Caller(), "mcp_discover", arguments)
    assert found["content"][0]["text"].startswith('await call("site_remove", url: str)\n')
