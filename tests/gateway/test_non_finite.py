"""A server that writes NaN and Infinity, as Python's json module does."""

import json
import math
import queue
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from trio_websocket import ConnectionClosed, serve_websocket

from tests.support.client import serve
from tests.support.gateway import plain, servers
from trotline.programs.settings import has_interpreter
from trotline_protocol.non_finite import SUFFIX_KEY, note, noted, quote, restore

ROW = {"mean": math.nan, "range": [-math.inf, math.inf], "word": "NaN"}
QUOTED = {"mean": "NaN#1", "range": ["-Infinity#1", "Infinity#1"], "word": "NaN"}
WORDS = st.sampled_from(["NaN", "NaN#1", "-Infinity", '"NaN"', "[NaN]", "\\", '\\", NaN,'])
VALUES = st.recursive(WORDS | st.floats(), lambda each: st.lists(each) | st.dictionaries(WORDS, each))


@given(VALUES, st.sampled_from([None, 1]))
def test_quoting_gives_json_and_loses_nothing(value, indent):
    text = json.dumps([value, math.nan], indent=indent)
    quoted = quote(text.encode())
    strict = json.loads(quoted.json, parse_constant=pytest.fail)
    assert json.dumps(restore(strict, quoted.suffix), indent=indent) == text


def test_a_finished_task_keeps_the_note():
    finished = noted({"taskId": "t", "result": {"content": []}}, "")["result"]
    assert finished == {"content": [{"type": "text", "text": note("")}], "_meta": {SUFFIX_KEY: ""}}


def result_with(rows, is_structured=True):
    value = {"rows": [ROW] * rows}
    structured = {"structuredContent": value} if is_structured else {}
    return {"content": [{"type": "text", "text": json.dumps(value)}], **structured}


def reply_to(message):
    result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "tools": [{"name": "result"}]}
    if message["method"] == "tools/call":
        with open(message["params"]["arguments"]["file"]) as file:
            result = json.load(file)
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})


@pytest.fixture
async def children(web, nursery):
    events = queue.Queue()

    def post(visit):
        if visit.command != "POST" or "id" not in visit.seen.json:
            return visit.reply(status=202)
        event = f"data: {(reply := reply_to(visit.seen.json))}\n\n"
        if visit.seen.place == "/json":
            return visit.reply(reply, content_type="application/json")
        if visit.seen.place == "/events":
            return visit.reply(event, content_type="text/event-stream")
        events.put(event)
        return visit.reply(status=202)

    def stream(visit):
        visit.begin(content_type="text/event-stream", connection="close")
        events.put("event: endpoint\ndata: /messages\n\n")
        for event in iter(events.get, None):
            visit.wfile.write(event.encode())

    async def talk(request):
        socket = await request.accept(subprotocol="mcp")
        with pytest.raises(ConnectionClosed):
            while message := json.loads(await socket.get_message()):
                if "id" in message:
                    await socket.send_message(reply_to(message))

    listener = await nursery.start(partial(serve_websocket, talk, "127.0.0.1", 0, None))
    web.serve("/messages", post)
    yield {
        "stdio": plain("extras"),
        "json": {"url": web.serve("/json", post)},
        "events": {"url": web.serve("/events", post)},
        "sse": {"url": web.serve("/sse", stream), "type": "sse"},
        "socket": {"url": f"ws://127.0.0.1:{listener.port}"},
    }
    events.put(None)


async def test_the_reply_arrives_on_every_transport(tmp_path, children):
    def saved(name, result):
        (path := tmp_path / name).write_text(json.dumps(result))
        return {"file": str(path)}

    small, large = saved("small", result_with(1)), saved("large", result_with(2000))
    as_text = saved("text", result_with(2000, is_structured=False))
    async with serve(*servers(tmp_path, **children)) as client:
        for name in (f"{server}__result" for server in children):
            direct = await client.result(name, **small)
            assert direct["structuredContent"] == {"rows": [QUOTED]}
            assert [each["text"] for each in direct["content"]] == [json.dumps({"rows": [ROW]}), note("#1")]
            assert await client.result("mcp_call", name=name, arguments=small) == direct
            for arguments in (large, as_text):
                call = {"name": name, "arguments": arguments}
                assert '["-Infinity#1","Infinity#1"]' in await client.texts(
                    "mcp_call", **call, jsonpath="$.rows[1999].range"
                )
                cut = await client.texts("mcp_call", **call, max_tokens=300)
                assert [json.loads(each)["rows"][0] for each in cut if each[0] == "{"] == [QUOTED]
                assert any(note("#1") in each for each in cut)
                if has_interpreter():
                    code = f"(await call({name!r}, {arguments!r}))['rows'][-1]"
                    assert await client.text("run_code", code=code) == json.dumps(ROW, separators=(",", ":"))
