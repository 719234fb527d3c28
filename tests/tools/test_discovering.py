"""What `mcp_discover` answers, how fresh it is, and the hints after a mistaken call."""

import json
import re

import pytest

from tests.support.app import app
from tests.support.client import serve
from tests.support.gateway import plain, servers
from trotline.dispatch.call import Caller
from trotline.gateway.answers import UNSURE
from trotline.gateway.summary import names_by_server
from trotline.paging.tokens import estimate_tokens
from trotline_protocol.service import nearest_names

PATIENT = {"TROTLINE_DISCOVERY_WAIT": "50"}


def tool(name, description="", required=(), optional=()):
    properties = {each: {"type": "string"} for each in (*required, *optional)}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema}


def offering(folder, name, *tools):
    """Writing it again changes the tools, but not the entry."""
    (path := folder / f"{name}.json").write_text(json.dumps(tools))
    return plain(env={"CATALOGUE": str(path), "STARTS": str(folder / f"{name}.starts")})


def starts(folder, name):
    return len((folder / f"{name}.starts").read_text())


def names(block):
    return [each["name"] for each in json.loads(block)]


async def error(client, tool, /, **arguments):
    return (await client.request("tools/call", {"name": tool, "arguments": arguments}))["error"]["message"]


async def test_an_unsure_answer_names_every_tool_and_a_sure_one_does_not(tmp_path):
    shop = offering(
        tmp_path, "shop", tool("read_query", "Run a SELECT."), tool("list_tables", "List tables.")
    )
    essays = [tool(f"essay_{n}", "Write about a lighthouse. " + "Be thorough. " * 90) for n in range(5)]
    async with serve(
        *servers(tmp_path, shop=shop, pen=offering(tmp_path, "pen", *essays)), env=PATIENT
    ) as client:
        every = await client.json("mcp_discover", jsonpath="$.tool_names")
        found, _, listed = await client.texts("mcp_discover", query="xyzzy plugh")
        lines = [line.split(": ") for line in listed.splitlines()[1:]]
        full = [
            f"{label}__{name}".removeprefix("With no prefix__")
            for label, line in lines
            for name in line.split()
        ]
        assert found == "[]" and UNSURE in listed and sorted(full) == sorted(every)

        guess = await client.texts("mcp_discover", query="lighthouse xyzzy")
        assert (
            0 < len(names(guess[0])) < 3 and "Next closest: pen__essay_" in guess[-1] and UNSURE in guess[-1]
        )
        assert len(await client.json("mcp_discover", query="lighthouse xyzzy", limit=5)) == 5
        for most in (100, 300, 1000):
            small = await client.texts("mcp_discover", query="lighthouse xyzzy", max_tokens=most)
            assert sum(map(estimate_tokens, small)) <= most and isinstance(json.loads(small[0]), list)

        sure = await client.texts("mcp_discover", query="run SELECT", limit=1)
        assert names(sure[0]) == ["shop__read_query"] and sure[-1].endswith("\nshop: list_tables")
        assert UNSURE not in str(sure) and "essay" not in str(sure)
        typo = await client.texts("mcp_discover", query="shop__raed_query")
        assert names(typo[0])[0] == "shop__read_query" and "No tool is named shop__raed_query." in typo[1]


@pytest.mark.parametrize(("count", "each"), [(4, 300), (400, 3)])
def test_many_names_keep_to_the_budget_and_count_what_is_left_out(count, each):
    tools = [{"name": f"s{s}__tool_{n}", "_server": f"s{s}"} for s in range(count) for n in range(each)]
    text = names_by_server(tools, 500)
    note, *lines = text.splitlines()
    shown = [len(re.findall(r"tool_\d+", line)) for line in lines]
    assert 250 < estimate_tokens(text) <= 500 and max(shown) - min(shown) <= 1
    assert note.startswith(f"Names left out: {len(tools) - sum(shown)}, of {count} servers. Pass server")
    assert lines[0].endswith(f"(+{each - shown[0]} more)")


async def test_server_lists_its_tools_and_starts_no_other(tmp_path):
    shop = offering(
        tmp_path, "shop", tool("read_query", "Run a SELECT. It may be slow.", ["query"], ["rows"])
    )
    big = offering(tmp_path, "big", *(tool(f"t{n}", "Does a thing to a query " * 4) for n in range(40)))
    async with serve(*servers(tmp_path, shop=shop, big=big, broken={"args": []}), env=PATIENT) as client:
        listed = await client.texts("mcp_discover", server="Shop")
        outline = {"name": "shop__read_query", "description": "Run a SELECT", "arguments": "query rows?"}
        assert json.loads(listed[0]) == [outline] and "missing" not in str(listed)
        assert not (tmp_path / "big.starts").exists()
        assert names(await client.text("mcp_discover", server="shop", query="query")) == ["shop__read_query"]
        assert 'call("shop__read_query"' in await client.text("mcp_discover", server="shop", signatures=True)
        bare, note = await client.texts("mcp_discover", server="big", max_tokens=600)
        assert json.loads(bare) == [{"name": f"big__t{n}"} for n in range(40)] and "max_tokens" in note
        assert "read_url" in names(await client.text("mcp_discover", server="trotline"))
        nothing, why = await client.texts("mcp_discover", server="broken")
        assert nothing == "[]" and "missing: broken (" in why
        assert "Name one of shop, big" in await client.failure("mcp_discover", server="shpo")
        assert "no server 'tmux'" in await client.failure("mcp_discover", server="tmux")
        assert "both server and jsonpath" in await client.failure("mcp_discover", server="shop", jsonpath="$")


async def test_a_built_in_server_follows_its_namesake_and_is_still_found(tmp_path):
    async with serve(*servers(tmp_path, memory=offering(tmp_path, "memory", tool("keep")))) as client:
        assert names(await client.text("mcp_discover", server="memory"))[:2] == [
            "memory__keep",
            "memory__task_add",
        ]
        assert names(await client.text("mcp_discover", query="add task"))[0] == "memory__task_add"


@pytest.mark.parametrize("name", ["task_list", "memory__task_list", "memory::task_list"])
async def test_a_name_that_both_have_calls_the_users_even_before_it_has_started(tmp_path, name):
    memory = offering(tmp_path, "memory", tool("task_list"))
    async with serve(*servers(tmp_path, memory=memory), env=PATIENT) as client:
        await client.text("builtin:memory::task_list")
        assert not (tmp_path / "memory.starts").exists()
        assert await error(client, name) == "It went wrong"  # Only the user's server says this.


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ("mcp_discover", {"query": "mend the nets"}),
        ("mcp_discover", {"query": "a__echo"}),
        ("mcp_discover", {"server": "a"}),
        ("mcp_call", {"name": "echo", "arguments": {"words": "a__echo"}}),
    ],
)
async def test_a_tool_added_since_the_catalogue_was_cached_is_found(tmp_path, call, arguments):
    flags = servers(tmp_path, a=offering(tmp_path, "a", tool("pid")))
    async with serve(*flags, env=PATIENT) as client:
        await client.text("mcp_discover", server="a")
    offering(tmp_path, "a", tool("pid"), tool("echo", "Mend nets."))
    async with serve(*flags, env=PATIENT) as client:
        assert names(await client.text("mcp_discover", query="a__pid", limit=1)) == ["a__pid"]
        assert starts(tmp_path, "a") == 1
        answer = await client.text(call, **arguments)
        assert answer == "a__echo" or "a__echo" in names(answer)


async def test_a_running_server_is_asked_again_after_a_call_but_not_for_every_query(tmp_path):
    async with serve(*servers(tmp_path, a=offering(tmp_path, "a", tool("pid"))), env=PATIENT) as client:
        await client.text("mcp_discover", server="a")
        offering(tmp_path, "a", tool("pid"), tool("echo"))
        assert names(await client.text("mcp_discover", server="a")) == ["a__pid"]
        await client.text("a__pid")
        assert "\na: pid echo" in (await client.texts("mcp_discover", query="xyzzy"))[-1]


async def test_a_sure_answer_checks_its_own_old_catalogue_and_names_the_others(tmp_path):
    entries = {name: offering(tmp_path, name, tool("pid")) for name in "abc"}
    settings = {"servers": servers(tmp_path, **entries)[1], "discovery_wait": 50}
    async with app(**settings) as services:
        await services.catalogue.survey()
    offering(tmp_path, "a", tool("pid", "It is new."))
    (tmp_path / "c.starts").unlink()
    (tmp_path / "c.starts").mkdir()  # It now crashes as it starts.
    async with app(**settings) as services:

        async def discover(**arguments):
            result = await services.catalogue.call(Caller(), "mcp_discover", arguments)
            return [block["text"] for block in result["content"]]

        await services.catalogue.survey()
        for child in services.gateway.servers:
            child.listed_at -= 2 * 86400
        found, note = await discover(query="a__pid", limit=1)
        assert "It is new." in found and "over a day ago: b, c." in note and starts(tmp_path, "b") == 1
        found, note = await discover(server="c")
        assert (
            names(found) == ["c__pid"]
            and "have not confirmed their tools, which may have changed: c." in note
        )


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("db__raed_query", ["db__read_query", "shop__read_query"]),
        ("shop.read_query", ["shop__read_query", "db__read_query"]),
        ("mcp__shop__ReadQuery", ["shop__read_query", "db__read_query"]),
        ("screenshot", ["playwright__browser_take_screenshot"]),
        ("playwright_browser_close", ["playwright__browser_close"]),
        ("playwright__xyzzy", []),
        ("", []),
    ],
)
def test_nearest_names(typed, nearest):
    browser = ["playwright__browser_take_screenshot", "playwright__browser_close"]
    assert nearest_names(typed, ["db__read_query", "shop__read_query", *browser]) == nearest


async def test_arguments_outside_arguments_get_a_hint(tmp_path):
    tools = tool("echo", required=["words"]), tool("ask", required=["query"]), tool("pid", optional=["query"])
    flags = servers(tmp_path, a=offering(tmp_path, "a", *tools, tool("lines")))
    async with serve(*flags, env=PATIENT) as client:
        inside = "go inside `arguments`"
        assert inside in await client.failure("mcp_call", name="a__echo", words="hi")
        assert inside in await error(client, "mcp_call", name="a__lines", count=2)
        taken = "query was taken as a filter"
        for name in ("a__ask", "ask", "search"):
            assert taken in await client.failure("mcp_call", name=name, query="SELECT 1")
        assert taken in await client.text("mcp_call", name="a__pid", query="mine")
        assert taken not in str(
            await client.texts("mcp_call", name="a__lines", arguments={"count": 2}, query="log")
        )
