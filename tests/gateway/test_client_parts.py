"""The event-stream parser, mirrored headers, whose question is whose, and notices after a gap."""

from types import SimpleNamespace

import pytest
import trio

from trotline.failures import Unavailable
from trotline_protocol import headers, revisions
from trotline_protocol.client.callers import Callers
from trotline_protocol.client.link import PendingRequest
from trotline_protocol.client.notices import Notices
from trotline_protocol.jsonrpc import RpcError
from trotline_protocol.subscriptions import ACKNOWLEDGED
from trotline_transports.links.events import Event, EventParser

STREAM = "\ufeffdata: a\u2028潮\n\n: comment\n\n"
STREAM += "id: 7\nretry: 250\nevent: endpoint\ndata:b\ndata:  c\n\nid: 8\ndata: cut"


@pytest.mark.parametrize("ending", ["\n", "\r", "\r\n"])
def test_events_are_the_same_however_the_stream_is_cut(ending):
    stream = STREAM.replace("\n", ending).encode()
    for size in range(1, len(stream) + 1):
        parser = EventParser(100)
        events = [each for at in range(0, len(stream), size) for each in parser.feed(stream[at : at + size])]
        assert events == [Event(b"message", "a\u2028潮".encode()), Event(b"endpoint", b"b\n c")]
        parser.restart()
        assert parser.feed(b"data: d\n\n") == [Event(b"message", b"d")]
        assert (parser.last_id, parser.retry) == ("7", 0.25)


@pytest.mark.parametrize("chunk", [b"x" * 101, b"data: x\n" * 51, b"data: " + b"x" * 101 + b"\n\n"])
def test_an_event_has_a_limit(chunk):
    with pytest.raises(Unavailable, match="more than 100 bytes"):
        EventParser(100).feed(chunk)


def test_arguments_are_mirrored_as_text_and_only_in_the_modern_era():
    values = {"port": "Oban", "odd": "a\r\nb: c", "n": 7, "on": True, "none": None, "bad name": "x"}
    schema = {"properties": {name: {"x-mcp-header": name.title()} for name in values}}
    params = {"name": "tide", "arguments": {"where": values}}
    nested = {"properties": {"where": schema}}
    sent = headers.for_modern(
        "tools/call", params | {"_meta": {revisions.VERSION_KEY: revisions.MODERN}}, nested
    )
    assert {name: value for name, value in sent.items() if name.startswith("mcp-param-")} == {
        "mcp-param-port": "Oban",
        "mcp-param-odd": "=?base64?YQ0KYjogYw==?=",
        "mcp-param-n": "7",
        "mcp-param-on": "true",
    }
    assert headers.for_modern("tools/call", params, nested) == {}


def ticket_of(client):
    return PendingRequest(1, "tools/call", {"name": "ask"}, 60, SimpleNamespace(owner=client), None, None)


async def test_an_abandoned_calls_question_reaches_no_other_client(autojump_clock):
    callers = Callers()

    def abandon(client):
        callers.follow(pending := ticket_of(client))
        callers.drop(pending)

    abandon("ann")
    abandon("bob")
    callers.follow(bobs := ticket_of("bob"))
    assert callers.sole() is None
    await trio.sleep(9)
    with trio.fail_after(0.1), pytest.raises(RpcError, match="cannot tell"):
        await callers.asker()
    await trio.sleep(2)
    assert await callers.asker() is bobs


def test_what_is_listened_for_again_is_announced_as_changed():
    heard, honoured = [], {"toolsListChanged": True, "resourceSubscriptions": ["x://a", "x://b"]}
    notices = Notices(lambda method, params: heard.append(params.get("uri", method)))
    notices.receive(ACKNOWLEDGED, {"notifications": honoured})
    assert heard == []
    notices.forget("x://b")
    notices.receive(ACKNOWLEDGED, {"notifications": honoured})
    assert heard == ["notifications/tools/list_changed", "x://a"]
