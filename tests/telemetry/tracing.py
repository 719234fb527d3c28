"""A traced client, and a collector on loopback that decodes with OpenTelemetry's own definitions."""

import json
import sys
from types import SimpleNamespace

from tests.support.gateway import entry, servers
from tests.support.isolation import ROOT

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
KEYS = {"traceparent": f"00-{TRACE}-{SPAN}-01", "tracestate": "rojo=1, congo=t6", "baggage": "user=ada;x=1"}
PROGRAM = {"code": 'await call("kid__report", note="s3cret")'}


def witness(folder):
    return servers(folder, kid=entry([sys.executable, str(ROOT / "tests/telemetry/witness.py")]))


async def reported(client, tool="kid__report", arguments=None, **meta):
    reply = await client.request("tools/call", {"name": tool, "arguments": arguments or {}}, **meta)
    return json.loads(reply["result"]["content"][0]["text"])


async def leave(client):
    await client.process.stdin.aclose()
    assert await client.process.wait() == 0


def _attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


class Collector:
    def __init__(self, web):
        self._web = web
        self.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": web.base}
        web.serve("/v1/*", content_type="application/x-protobuf")

    def everything(self):
        return b"".join(each.body for each in self._web.requests if each.place.startswith("/v1/"))

    def spans(self):
        from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

        return [
            SimpleNamespace(
                name=span.name,
                kind=span.SpanKind.Name(span.kind).removeprefix("SPAN_KIND_"),
                trace=span.trace_id.hex(),
                id=span.span_id.hex(),
                parent=span.parent_span_id.hex(),
                failed=span.status.code == span.status.STATUS_CODE_ERROR,
                attributes=_attributes(span),
                service=_attributes(resource.resource)["service.name"],
            )
            for request in self._web.seen("/v1/traces")
            for resource in ExportTraceServiceRequest.FromString(request.body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]

    def named(self, name):
        return [span for span in self.spans() if span.name == name]

    def path_to(self, span_id):
        """The spans from the root down to this one."""
        by_id = {span.id: span for span in self.spans()}
        return [*self.path_to(by_id[span_id].parent), by_id[span_id]] if span_id in by_id else []

    def counts(self):
        """The last count of each histogram, by its name, tool and error."""
        from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

        return {
            (metric.name, *map(_attributes(point).get, ("gen_ai.tool.name", "error.type"))): point.count
            for request in self._web.seen("/v1/metrics")
            for resource in ExportMetricsServiceRequest.FromString(request.body).resource_metrics
            for scope in resource.scope_metrics
            for metric in scope.metrics
            for point in metric.histogram.data_points
        }
