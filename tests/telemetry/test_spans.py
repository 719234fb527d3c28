"""What a collector gets from a real server, and what the standard variables do."""

import json
from importlib.util import find_spec

import pytest
import trio

from tests.support.client import MODERN, eventually, run_cli, serve
from tests.support.web import article
from tests.telemetry.tracing import KEYS, PROGRAM, SPAN, TRACE, Collector, leave, reported, witness

pytestmark = pytest.mark.skipif(
    not (find_spec("opentelemetry.sdk") and find_spec("pydantic_monty")), reason="needs trotline[otel,code]"
)
SERVED, SENT = "mcp.server.operation.duration", "mcp.client.operation.duration"


@pytest.fixture
def collector(web):
    return Collector(web)


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
async def test_one_trace_leads_from_the_client_through_a_program_to_a_child(collector, tmp_path, revision):
    async with serve(*witness(tmp_path), env=collector.env, revision=revision) as client:
        got = await reported(client, "run_code", PROGRAM, **KEYS)
        await leave(client)
    _, trace, parent, flags = got.pop("traceparent").split("-")
    assert (trace, flags) == (TRACE, "01")
    assert got == {"tracestate": "rojo=1,congo=t6", "baggage": KEYS["baggage"]}
    path = collector.path_to(parent)
    assert [(span.kind, span.name) for span in path] == [
        ("SERVER", "tools/call run_code"),
        ("INTERNAL", "ask interpreter"),
        ("INTERNAL", "execute_tool kid__report"),
        ("INTERNAL", "ask server kid"),
        ("CLIENT", "tools/call report"),
    ]
    assert path[0].parent == SPAN
    assert {(span.trace, span.service) for span in collector.spans()} == {(TRACE, "trotline")}
    assert path[0].attributes == {
        "mcp.method.name": "tools/call",
        "mcp.protocol.version": revision,
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "run_code",
        "jsonrpc.request.id": "2",
    }
    assert b"s3cret" not in collector.everything() and b"user=ada" not in collector.everything()
    assert collector.counts().items() >= {(SERVED, "run_code", None): 1, (SENT, "report", None): 1}.items()


async def test_calls_that_overlap_keep_to_their_own_traces(collector, tmp_path):
    async def call(trace):
        got[trace] = await reported(client, "run_code", PROGRAM, traceparent=f"00-{trace}-{SPAN}-01")

    got = {}
    async with serve(*witness(tmp_path), env=collector.env) as client:
        async with trio.open_nursery() as nursery:
            for number in range(1, 7):
                nursery.start_soon(call, f"{number:032x}")
        untraced = await reported(client, traceparent="00-nonsense")
        await leave(client)
    for trace, keys in got.items():
        assert [span.trace for span in collector.path_to(keys["traceparent"][36:52])] == [trace] * 5
    root = collector.path_to(untraced["traceparent"][36:52])[0]
    assert (root.name, root.parent) == ("tools/call kid__report", "") and root.trace not in got
    assert root.trace in {each["trace_id"] for each in json.loads(run_cli("log", "--json").stdout)}


async def test_each_hop_of_a_fetch_has_only_its_origin_and_the_site_learns_nothing(collector, web):
    url = web.serve("/s3cret-old", status=302, location=web.serve("/s3cret-new", article()))
    async with serve("--allow-private", env=collector.env) as client:
        await client.request(
            "tools/call", {"name": "read_url", "arguments": {"url": f"{url}?s3cret"}}, **KEYS
        )
        await client.failure("read_url", url=f"{web.base}/s3cret-absent")
        await leave(client)
    hops = collector.named("GET")
    assert [(hop.attributes.pop("http.response.status_code"), hop.failed) for hop in hops] == [
        (302, False),
        (200, False),
        (404, True),
    ]
    assert hops[0].attributes == {
        "http.request.method": "GET",
        "url.scheme": "http",
        "server.address": "127.0.0.1",
        "server.port": web.server_port,
    }
    assert [span.name for span in collector.path_to(hops[1].id)] == [
        "tools/call read_url",
        "ask reader",
        "GET",
    ]
    assert b"s3cret" not in collector.everything() and b"bulges" not in collector.everything()
    assert not any(KEYS.keys() & request.headers.keys() for request in web.requests)


async def test_errors_have_a_type_and_no_text(collector, tmp_path):
    async with serve(*witness(tmp_path), env=collector.env) as client:
        await client.failure("kid__refuse", note="s3cret")
        await client.failure("read_url", url="ftp://s3cret")
        await client.request("tools/call", {"name": "s3cret"})
        await client.request("prompts/get", {"name": "kid__greet"})
        await leave(client)
    served = [span for span in collector.spans() if span.kind == "SERVER"]
    assert [(span.name, span.failed, span.attributes.get("error.type")) for span in served] == [
        ("tools/call kid__refuse", True, "tool_error"),
        ("tools/call read_url", True, "invalid_argument"),
        ("tools/call", True, "-32602"),
        ("prompts/get greet", False, None),
    ]
    assert collector.counts()[SENT, "refuse", "tool_error"] == 1
    assert b"s3cret" not in collector.everything()


async def test_a_cancelled_call_still_ends_its_spans(collector, web):
    url = web.serve("/slow", lambda visit: visit.hang())
    async with serve("--allow-private", env=collector.env) as client:
        request = await client.start("tools/call", {"name": "read_url", "arguments": {"url": url}})
        await eventually(lambda: web.seen("/slow"), 60)
        await client.cancel(request)
        await leave(client)
    call, _, fetch = collector.path_to(collector.named("GET")[0].id)
    assert call.attributes["error.type"] == "cancelled" and fetch.attributes["trotline.cancelled"]


async def test_the_sdk_reads_its_own_variables(collector, web):
    env = collector.env | {
        "OTEL_SERVICE_NAME": "desk",
        "OTEL_TRACES_SAMPLER": "parentbased_always_off",
        "OTEL_EXPORTER_OTLP_HEADERS": "x-team=blue,Bearer s3cret",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true",
    }
    async with serve(env=env) as client:
        await client.text("cache_stats")
        await client.request("tools/call", {"name": "cache_stats", "arguments": {"a": 1}}, **KEYS)
        await leave(client)
        assert "Header format invalid" in client.stderr() and "s3cret" not in client.stderr()
    [span] = collector.named("tools/call cache_stats")
    assert (span.service, span.attributes["gen_ai.tool.call.arguments"]) == ("desk", '{"a":1}')
    assert web.seen("/v1/traces")[0].headers["x-team"] == "blue"


async def test_with_metrics_alone_a_child_gets_the_clients_own_context(collector, tmp_path):
    async with serve(*witness(tmp_path), env=collector.env | {"OTEL_TRACES_EXPORTER": "none"}) as client:
        assert await reported(client, **KEYS) == KEYS
        await leave(client)
    assert not collector.spans() and collector.counts()[SERVED, "kid__report", None] == 1


@pytest.mark.parametrize(
    ("variables", "warning"),
    [
        ({"OTEL_SDK_DISABLED": "TRUE"}, ""),
        ({"OTEL_TRACES_EXPORTER": "none", "OTEL_METRICS_EXPORTER": "none"}, ""),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "off: the protocol grpc is not supported"),
        ({"OTEL_TRACES_EXPORTER": "zipkin", "OTEL_METRICS_EXPORTER": "none"}, "off: the exporter zipkin"),
        ({"OTEL_BSP_MAX_QUEUE_SIZE": "-1"}, "off: the SDK refused"),
    ],
)
def test_what_turns_it_off(collector, web, variables, warning):
    ran = run_cli("call", "cache_stats", env=collector.env | variables)
    assert ran.returncode == 0 and not web.requests
    assert warning in ran.stderr and len(ran.stderr.splitlines()) == bool(warning)


def test_the_console_exporter_leaves_standard_output_alone(web):
    ran = run_cli("read", web.serve("/", article()), env={"OTEL_TRACES_EXPORTER": "console"})
    assert '"name": "execute_tool read_url"' in ran.stderr
    assert "two bulges" in ran.stdout and "trace_id" not in ran.stdout


async def test_a_silent_collector_holds_up_neither_calls_nor_the_exit(collector, web):
    web.serve("/v1/*", lambda visit: visit.hang(600))
    env = collector.env | {"OTEL_BSP_SCHEDULE_DELAY": "10", "OTEL_EXPORTER_OTLP_TIMEOUT": "600"}
    async with serve(env=env) as client:
        await client.text("cache_stats")
        await eventually(lambda: web.requests, 60)
        await client.text("cache_stats")
        with trio.fail_after(20):  # The SDK alone would wait for 30 s.
            await leave(client)
        assert "did not take the last spans" in client.stderr()
