"""Names, denied tools, budgets, and what `mcp_call` says of mistakes."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

from tests.support.client import serve
from tests.support.gateway import plain, servers
from trotline.gateway.resources import fits
from trotline.paging.tokens import estimate_tokens
from trotline.tool_names import listed_name, may_belong_to, spellings


async def error(client, tool, /, **arguments):
    return (await client.request("tools/call", {"name": tool, "arguments": arguments}))["error"]


@given(st.text(min_size=1, max_size=60), st.text(min_size=1, max_size=60))
def test_every_listed_name_is_acceptable_and_leads_back_to_its_server(server, tool):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,48}", listed_name(server, tool))
    assert listed_name(server, f"{tool}.") != listed_name(server, f"{tool}_")
    assert all(may_belong_to(name, server) for name in spellings(server, tool))


def test_templates():
    assert fits("a://{x}/b/{y}.md", "a://1/b/2/3.md") and fits("a://b{?q}", "a://b")
    assert not fits("a://{x}/b", "a://1/c") and not fits("a://b", "a://bc")


async def test_names_and_list_changes(tmp_path):
    long = "fetch.every.open.issue.of.a.repository.with.its.comments"
    async with serve("--tools", "all", *servers(tmp_path, a=plain(), memory=plain())) as client:
        assert await client.text("a::echo", words="hi") == "hi"
        assert "a__echo or memory__echo" in (await error(client, "echo", words="hi"))["message"]
        await client.text("a__grow", name=long)
        await client.next(lambda message: message.get("method") == "notifications/tools/list_changed")
        listed = [tool["name"] for tool in (await client.request("tools/list"))["result"]["tools"]]
        assert len(listed) == len(set(listed)) and {"memory__echo", "memory__task_add"} <= set(listed)
        for name in (next(name for name in listed if name.startswith("a__fetch")), f"a__{long}", long):
            assert await client.text(name, words="hi") == "hi"
        await client.text("a__grow", name="unannounced", quietly=True)
        assert await client.text("a__unannounced", words="hi") == "hi"
        await client.text("memory__task_add", content="Mend the net")
        assert "Mend the net" in await client.text("builtin:memory::task_list")
        await client.text("onboarding", identity="skipper", instructions="Check the tide")
        assert "Check the tide" in await client.text("onboarding__onboarding", identity="skipper")


async def test_a_denied_tool_is_unreachable_by_every_route(tmp_path):
    flags = servers(tmp_path, a=plain(deny=["cr*"]), b=plain(allow=["pid"]))
    async with serve("--tools", "all", *flags) as client:
        pids = [await client.json(f"{name}__pid") for name in "ab"]
        for name in ("a__crash", "a::crash", "crash", "b__crash"):
            for tool, arguments in (
                (name, {}),
                ("mcp_call", {"name": name}),
                ("mcp_call", {"method": "tools/call", "params": {"name": name}}),
            ):
                refusal = await error(client, tool, **arguments)
                assert refusal["code"] == -32602 and "crash" not in str(refusal["data"])
        views = [
            await client.request("tools/list"),
            await client.text("mcp_call", method="tools/list"),
            await client.text("mcp_discover", query="crash"),
            await client.text("mcp_discover", jsonpath="$.tool_names"),
        ]
        assert "__crash" not in str(views) and "b__echo" not in str(views)
        assert [await client.json(f"{name}__pid") for name in "ab"] == pids


async def test_mistakes_get_the_nearest_name_or_the_schema(shared):
    async with shared(children={"a": plain()}) as client:
        for typed in ("a__ecoh", "a::ecoh", "ecoh"):
            assert "Did you mean a__echo" in (await error(client, "mcp_call", name=typed))["message"]
        failure = await client.failure("mcp_call", name="a__echo", arguments={"text": "hi"})
        assert (
            failure.startswith("invalid_argument: a__echo: 'words' is a required")
            and '"required":["words"]' in failure
        )
        own = {"code": -32603, "message": "It went wrong", "data": {"own": True}}
        assert await error(client, "a__echo") == await error(client, "mcp_call", name="a__ask") == own


async def test_a_long_result_is_cut_and_continues_whole(shared):
    words = "".join(f"Line {n}: 潮汐 and tides\n" for n in range(300))
    async with shared(children={"a": plain()}) as client:
        arguments, parts = {"name": "a__echo", "arguments": {"words": words}}, []
        while arguments:
            call = {"name": "mcp_call", "arguments": arguments | {"max_tokens": 500}}
            texts = [
                block["text"] for block in (await client.request("tools/call", call))["result"]["content"]
            ]
            assert sum(map(estimate_tokens, texts)) <= 500
            parts.append(texts[-1])
            arguments = texts[1:] and {"cursor": texts[0].rpartition(" ")[2]}
        assert "".join(parts) == words and len(parts) > 3
        assert "expired" in await client.failure("mcp_call", cursor=f"r{'0' * 18}-5")


async def test_hundreds_of_tools_and_fifty_servers_cost_no_context(tmp_path):
    schema = {"type": "object", "properties": {"what": {"type": "string", "description": "Long. " * 30}}}
    tools = [{"name": f"tool_{n}", "description": f"Does job {n}", "inputSchema": schema} for n in range(600)]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    many = {f"a-server-with-a-long-name-{n}": plain() for n in range(50)}
    async with serve(*servers(tmp_path, **many)) as client:
        listed = (await client.request("tools/list"))["result"]["tools"]
        assert estimate_tokens(json.dumps(listed, separators=(",", ":"))) <= 1900
    async with serve(*servers(tmp_path, a=plain(env={"CATALOGUE": str(tmp_path / "tools.json")}))) as client:
        reply = await client.request("tools/call", {"name": "mcp_discover", "arguments": {}})
        found, note = (block["text"] for block in reply["result"]["content"])
        assert estimate_tokens(found + note) <= 8000
        total = len(await client.json("mcp_discover", jsonpath="$.tool_names"))
        assert note.startswith(f"{total - len(json.loads(found))} more did not fit")
