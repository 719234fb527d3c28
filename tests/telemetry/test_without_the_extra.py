"""Trace context, metrics for each tool and the call log need nothing of OpenTelemetry."""

import json
import sys
from importlib.util import find_spec

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import MODERN, open_stdio_client, run_cli, serve
from tests.support.network import connect, serve_http
from tests.telemetry.tracing import KEYS, PROGRAM, SPAN, TRACE, leave, reported, witness
from trotline.dispatch.outcomes import error_of, without_arguments
from trotline.telemetry.tool_metrics import OTHER, Labels
from trotline_protocol.trace_context import continue_trace, trace_context

needs_programs = pytest.mark.skipif(not find_spec("pydantic_monty"), reason="needs trotline[code]")
PARENT = KEYS["traceparent"]
WITHOUT = "import sys; sys.modules['opentelemetry'] = None; from trotline.__main__ import main; main()"


@needs_programs
async def test_children_get_the_callers_context_unchanged_and_there_is_one_warning(tmp_path, web):
    command = [sys.executable, "-c", WITHOUT, "serve", *witness(tmp_path)]
    async with open_stdio_client(command, env={"OTEL_EXPORTER_OTLP_ENDPOINT": web.base}) as client:
        assert await reported(client, **KEYS) == KEYS
        assert await reported(client, "mcp_call", {"name": "kid__report"}, **KEYS) == KEYS
        assert await reported(client, "run_code", PROGRAM, **KEYS) == KEYS
        assert await reported(client) == {}
        assert await reported(client, traceparent=PARENT[:-1], tracestate="a=1") == {}
        await leave(client)
        [warning] = client.stderr().splitlines()
    assert "trotline[otel]" in warning and not web.requests


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (KEYS, list(KEYS)),
        ({"traceparent": f"01-{TRACE}-{SPAN}-00-more"}, ["traceparent"]),
        ({"traceparent": f"{PARENT}-more"}, []),
        ({"traceparent": f"{PARENT}\n"}, []),
        ({"traceparent": PARENT.upper()}, []),
        ({"traceparent": f"ff{PARENT[2:]}"}, []),
        ({"traceparent": PARENT.replace(TRACE, "0" * 32)}, []),
        ({"traceparent": PARENT.replace(SPAN, "0" * 16)}, []),
        (KEYS | {"traceparent": 7}, ["baggage"]),
        (KEYS | {"tracestate": "no value", "baggage": "a=1\r\nb: 2"}, ["traceparent"]),
        (KEYS | {"tracestate": ["a=1"], "baggage": "a=" + "x" * 9000}, ["traceparent"]),
    ],
)
def test_only_what_is_valid_is_carried(given, kept):
    with continue_trace(given):
        assert trace_context.get() == {key: given[key] for key in kept}
    assert trace_context.get() is None


async def test_http_headers_count_unless_meta_has_its_own_parent(tmp_path):
    own = f"00-{'1' * 32}-{SPAN}-00"
    with serve_http(*witness(tmp_path)) as server:
        for transport, revision in [("http", MODERN), ("http", "2025-11-25"), ("sse", "2024-11-05")]:
            async with connect(server.url, transport, revision=revision) as client:
                client.http.headers.update(KEYS)
                assert await reported(client) == KEYS
                assert await reported(client, traceparent=own) == {"traceparent": own}
                for key in KEYS:
                    del client.http.headers[key]
                assert await reported(client) == {}


async def test_metrics_count_and_time_each_tool_even_with_the_log_off():
    with serve_http(env={"TROTLINE_CALL_LOG": "false"}) as server:
        async with connect(server.url, "http") as client:
            for name in ("cache_stats", "cache_stats", "read_url", "absent", "made_up"):
                await client.request("tools/call", {"name": name})
            page = (await client.http.get("/metrics")).text
    samples = [sample for family in text_string_to_metric_families(page) for sample in family.samples]

    def values(name, *labels):
        return {tuple(map(s.labels.get, labels)): s.value for s in samples if s.name == f"trotline_{name}"}

    assert values("tool_calls_total", "tool", "outcome") == {
        ("cache_stats", "ok"): 2,
        ("read_url", "invalid_argument"): 1,
        (OTHER, "rejected"): 2,
    }
    assert values("tool_call_seconds_bucket", "tool", "le")["cache_stats", "300.0"] == 2
    assert values("tool_call_seconds_count", "tool")[(OTHER,)] == 2
    assert values("tool_call_seconds_sum", "tool")[("cache_stats",)] > 0


def test_a_label_has_a_bounded_number_of_values():
    labels = Labels()
    assert len({labels.of(str(number)) for number in range(5000)}) == 1001
    assert (labels.of("7"), labels.of("4999")) == ("7", OTHER)


@needs_programs
async def test_the_log_has_each_calls_id_error_program_and_trace(tmp_path, home):
    code = 'await call("mcp_call", name="kid__refuse", arguments={"note": "swordfish"})'
    async with serve(*(flags := witness(tmp_path))) as client:
        await client.request("tools/call", {"name": "run_code", "arguments": {"code": code}}, **KEYS)
        await client.text("cache_stats")
    program, inner, later = json.loads(run_cli("log", "--json").stdout)
    assert len({program["id"], inner["id"], later["id"]}) == 3
    assert (inner["tool"], inner["program"], inner["error"]) == ("kid__refuse", program["id"], "Nobody has *")
    assert program["trace_id"] == inner["trace_id"] == TRACE and program["error"]
    assert "program" not in program and not later.keys() & {"program", "trace_id", "error"}
    assert not any(b"swordfish" in file.read_bytes() for file in home.glob("*.db*"))
    line = run_cli("log", "--tool", "kid*").stdout
    assert f"{inner['id'][:8]} from {program['id'][:8]}  Nobody has *" in line

    run_cli("call", "kid__refuse", '{"note": "cod"}', *flags, env={"TROTLINE_CALL_LOG_ARGUMENTS": "true"})
    assert json.loads(run_cli("log", "--json").stdout)[-1]["error"] == "Nobody has cod"


@pytest.mark.parametrize(
    ("text", "logged"),
    [
        ("KeyError: no password SWORDFISH (HTTP 403)", "KeyError: no password * (HTTP 403)"),
        ("bad value 'swor...fish' for 417", "bad value '*...*' for *"),
        ("Basic c3dvcmRmaXNo was refused", "Basic * was refused"),
        ("cannot open /home/zo%C3%AB/zoë", "cannot open /*/zo%*%AB/*"),
        ("a\x1b[0m\ud800\nb" + " is" * 200, "a [* b" + " is" * 64 + "…"),
    ],
)
def test_an_error_is_logged_short_and_without_its_echoes(text, logged):
    error = error_of({"isError": True, "content": [{"type": "text", "text": text}]})
    assert (
        without_arguments(error, {"password": "swordfish", "more": {"pin": 417, "in": "/home/zoë"}}) == logged
    )
