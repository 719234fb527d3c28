import itertools
import json
import re

from tests.support.client import serve
from tests.support.gateway import plain, servers
from trotline.paging.tokens import estimate_tokens


async def listed(client):
    return (await client.request("tools/list"))["result"]["tools"]


def subschemas(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from subschemas(child)


async def test_schemas_use_only_what_every_model_accepts():
    async with serve("--tools", "all") as client:
        for tool in await listed(client):
            assert re.fullmatch(r"[A-Za-z0-9_-]{1,48}", tool["name"])
            for schema in subschemas(tool["inputSchema"]):
                assert not {"exclusiveMinimum", "format", "$ref", "oneOf", "anyOf"} & set(schema)
                assert isinstance(schema["type"], str)
                assert {"array": "items", "object": "properties"}.get(schema["type"], "type") in schema


def tokens(tools):
    return estimate_tokens(json.dumps(tools, separators=(",", ":")))


async def test_the_default_list_is_small(tmp_path):
    async with serve() as client:
        tools = await listed(client)
        assert tokens([tool for tool in tools if tool["name"] != "run_code"]) <= 1600
        assert not re.search("mcp_read|tmux|screen", json.dumps(tools))
        assert not re.search("tmux|screen__", await client.text("mcp_discover", query="tmux screen session"))
        assert "--allow-shell" in await client.failure("tmux__list_sessions")
    async with serve(*servers(tmp_path, **{f"server-number-{n}": plain() for n in range(60)})) as client:
        tools = await listed(client)
        assert "mcp_read" in [tool["name"] for tool in tools]
        assert tokens(tools) <= 1900


async def test_results_keep_to_the_setting_by_every_way_in(tmp_path):
    reads = {"annotations": {"readOnlyHint": True}, "outputSchema": {"type": "object"}}
    shape = {"properties": {"tags": {"type": "array"}}}
    (path := tmp_path / "tools.json").write_text(
        json.dumps([{"name": "lines"} | reads, {"name": "echo", "inputSchema": shape}, {"name": "crash"}])
    )
    flags = servers(tmp_path, a=plain("instructions", env={"CATALOGUE": str(path)}))
    async with serve(*flags, "--tools", "all", env={"TROTLINE_MAX_RESULT_TOKENS": "400"}) as client:

        async def call(tool, /, **arguments):
            reply = await client.request("tools/call", {"name": tool, "arguments": arguments})
            return [block["text"] for block in reply["result"]["content"]]

        tools = {tool["name"]: tool for tool in await listed(client)}
        assert "outputSchema" not in tools["a__lines"]
        assert tools["a__echo"]["inputSchema"]["properties"]["tags"]["items"] == {}
        for count in (300, 9000):  # the larger is cut before it is decoded
            inner = {"name": "a__lines", "arguments": {"count": count}}
            for texts, most in (
                (await call("a__lines", count=count), 400),
                (await call("mcp_call", **inner, max_tokens=9000), 400),
                (await call("mcp_read", **inner, max_tokens=150), 150),
            ):
                assert most // 2 < sum(map(estimate_tokens, texts)) <= most and "mcp_read" in texts[0]
        cursor = texts[0].split()[-1]
        assert sum(map(estimate_tokens, await call("mcp_read", cursor=cursor, max_tokens=9000))) <= 400
        many = await call("mcp_read", cursor=cursor, query="log")
        assert "9000 of 9000" in many[0]
        one = await call("mcp_call", cursor=many[0].split()[-1], query="8765")
        assert one[1] == "8766: Line 8765 of the log." and "1 of 9000" in one[0]
        assert (await call("mcp_read", **inner, query="8765"))[1] == one[1]
        rows = {"name": "a__echo", "arguments": {"words": '[{"id": 1}, {"id": 2}]'}}
        assert (await call("mcp_call", **rows, jsonpath="$[*].id"))[1] == "[1,2]"
        assert "not filtered" in (await call("mcp_call", **rows, jsonpath="$[?('a' =~ '(')]"))[0]
        assert "jsonpath is not valid" in await client.failure("mcp_call", name="a__crash", jsonpath="$[")
        assert (await client.failure("mcp_read", name="a__crash")).startswith("not_allowed")
        for outer, name in itertools.product(("mcp_call", "mcp_read"), repeat=2):
            assert "cannot call itself" in await client.failure(outer, name=name)

        found, instructions = await call("mcp_discover", query="a__lines, a::echo and ai_search", limit=1)
        assert [tool["name"] for tool in json.loads(found)] == ["a__lines", "a__echo", "ai_search"]
        assert json.loads(found)[0]["annotations"] == {"readOnlyHint": True}
        assert instructions == "The server a says: Count lines first."
        found, note, names = await call("mcp_discover", query="xyzzy")
        assert found == "[]" and note.startswith("No tool matches") and "\na: lines echo crash" in names


async def test_unlisted_tools_can_be_found_and_called(shared):
    async with shared("--tools", "sparse") as client:
        assert "cache_stats" not in [tool["name"] for tool in await listed(client)]
        assert (await client.json("mcp_discover", query="cache statistics"))[0]["name"] == "cache_stats"
        assert "read_url" in await client.json("mcp_discover", jsonpath="$.tools[*].name")
        assert await client.json("mcp_discover", jsonpath="$.tools[?(@.name=='search')].name") == "search"
        assert len(await client.json("mcp_discover", jsonpath="$.tools[?(@.name =~ /CACHE/i)]")) == 1
        assert await client.text("mcp_discover", jsonpath="$.nothing") == "No matches found"
        assert "at character" in await client.failure("mcp_discover", jsonpath="$.tools[?(@.name ==]")
        direct = await client.json("cache_stats")
        assert await client.json("mcp_call", name="cache_stats") == direct
        assert await client.json("mcp_call", method="tools/call", params='{"name": "cache_stats"}') == direct
