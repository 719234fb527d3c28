"""Each way in takes every kind of tool through the same steps."""

import json
import sys
from contextlib import nullcontext

import pytest

from tests.support.app import app
from tests.support.client import run_cli, serve
from tests.support.gateway import FIXTURES, plain, servers
from trotline import MCPBrowser
from trotline.cli.main import main
from trotline.dispatch.call import Caller
from trotline.dispatch.dispatcher import Dispatcher
from trotline.failures import Unavailable
from trotline.settings.part import Part
from trotline.settings.sources import FIELDS
from trotline.tools.declared import DECLARATIONS
from trotline.tools.declaring import needs_of
from trotline_actors.progress import report_progress

TOOLS = {
    "cache_stats": ("cache_stats", ""),
    "onboarding": ("onboarding", ""),
    "builtin:memory::task_list": ("memory__task_list", "builtin:memory"),
    "plain::pid": ("plain__pid", "plain"),
    "pid": ("plain__pid", "plain"),
}


@pytest.fixture
def seen(monkeypatch):
    """A last step, which records each call and lets only `mcp_call` through."""
    calls = []

    async def refuse(proceed, call):
        if call.target.name == "mcp_call":
            return await proceed(call)
        calls.append(call)
        report_progress("Refusing")
        raise Unavailable("the step refused")

    build = Dispatcher.__init__
    monkeypatch.setattr(Dispatcher, "__init__", lambda self, steps: build(self, [*steps, refuse]))
    return calls


async def test_by_mcp_and_the_python_api(seen, tmp_path):
    async with MCPBrowser(servers(tmp_path, plain=plain())[1]) as browser:
        await browser.call({"method": "initialize", "params": {"clientInfo": {"name": "Editor"}}})
        for name, target in TOOLS.items():
            for params in (
                {"name": name},
                {"name": "mcp_call", "arguments": {"name": name}},
                {"name": "mcp_call", "arguments": {"method": "tools/call", "params": {"name": name}}},
            ):
                assert "the step refused" in json.dumps(
                    await browser.call({"method": "tools/call", "params": params})
                )
                call = seen.pop()
                assert ((call.target.name, call.target.server), call.caller.client) == (target, "Editor")
        with pytest.raises(ValueError, match="the step refused"):
            await browser.onboarding("me")


OTHER_REQUESTS = {
    "resources/read": {"uri": "test://static-text"},
    "prompts/get": {"name": "kit__test_simple_prompt"},
    "completion/complete": {
        "ref": {"type": "ref/prompt", "name": "kit__test_prompt_with_arguments"},
        "argument": {"name": "arg1", "value": "part"},
    },
    "resources/subscribe": {"uri": "test://watched-resource"},
}


async def test_a_step_can_refuse_whatever_else_would_reach_a_child(seen, tmp_path):
    async with MCPBrowser(servers(tmp_path, kit=FIXTURES)[1]) as browser:
        await browser.call({"method": "initialize", "params": {"clientInfo": {"name": "Editor"}}})
        for method, params in OTHER_REQUESTS.items():
            request = {"method": method, "params": params}
            by_tool = {"method": "tools/call", "params": {"name": "mcp_call", "arguments": request}}
            for each in [request] if method == "resources/subscribe" else [request, by_tool]:
                assert "the step refused" in json.dumps(await browser.call(each))
                call = seen.pop()
                assert (call.target.name, call.target.server) == (f"{method} kit", "kit")
                assert (call.caller.client, seen) == ("Editor", [])


async def test_those_requests_are_logged_and_not_held_for_approval(tmp_path):
    flags = servers(tmp_path, kit=FIXTURES)
    async with serve(*flags, env={"TROTLINE_CONFIRM": "writes"}) as client:
        replies = [await client.request(*each) for each in OTHER_REQUESTS.items()]
        await client.text("mcp_call", method="resources/read", params=OTHER_REQUESTS["resources/read"])
    assert all("result" in reply for reply in replies)
    logged = json.loads(run_cli("log", "--json").stdout)
    assert [(each["tool"], each["server"], each["outcome"]) for each in logged] == [
        (f"{method} kit", "kit", "ok") for method in [*OTHER_REQUESTS, "resources/read"]
    ]
    assert logged[0]["size"] == len(replies[0]["result"]["contents"][0]["text"])
    assert logged[1]["size"] == len(replies[1]["result"]["messages"][0]["content"]["text"])
    assert "test://" not in json.dumps(logged)


@pytest.mark.parametrize(
    ("words", "tool"),
    [
        *((["call", name], target[0]) for name, target in TOOLS.items()),
        (["search", "tides"], "search"),
        (["ask", "tides"], "ai_search"),
        (["read", "https://example.com"], "read_url"),
        (["read", __file__], "read_url"),
    ],
    ids=range(len(TOOLS) + 4),
)
def test_by_a_command(seen, words, tool, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["trotline", *words, *servers(tmp_path, plain=plain())])
    monkeypatch.setenv("TROTLINE_CONFIRM", "none")
    monkeypatch.setattr("trotline.cli.main.log_to_stderr", lambda *_, **__: nullcontext())
    with pytest.raises(SystemExit, match="1"):
        main()
    assert [(call.target.name, call.caller.client) for call in seen] == [(tool, "command line")]


async def test_progress_goes_to_the_caller(seen):
    reports = []
    async with app() as services:
        with pytest.raises(Unavailable):
            await services.catalogue.call(Caller(progress=reports.append), "cache_stats", {})
        report_progress("Not of that call")
    assert [each.message for each in reports] == ["Refusing"]


async def test_all_that_a_declaration_needs_is_provided():
    async with app() as services:
        for declaration in DECLARATIONS:
            for kind in set(needs_of(declaration.handler).values()) - {Caller}:
                assert type(services.app[kind]) is kind


def test_each_part_names_only_real_settings():
    parts = [kind for base in (Part, *Part.__subclasses__()) for kind in base.__subclasses__()]
    assert len(parts) > 10
    assert [(kind, name) for kind in parts for name in kind.__struct_fields__ if name not in FIELDS] == []
