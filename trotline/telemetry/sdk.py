"""Sets up the official SDK, which reads its own variables. Nothing is global, as a host may use it too."""

import logging
import sys

from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

from trotline import __version__
from trotline.telemetry.spans import Tracing


class Sdk:
    def __init__(self, traces: set[str], metrics: set[str], *, with_arguments: bool) -> None:
        """The sets name each signal's exporters. The console is standard error, since MCP has the output."""
        logging.getLogger("opentelemetry.util.re").addFilter(_hide_header)
        resource = _resource()
        self.traces = TracerProvider(resource=resource, shutdown_on_exit=False)
        for name in traces:
            exporter = OTLPSpanExporter() if name == "otlp" else ConsoleSpanExporter(out=sys.stderr)
            self.traces.add_span_processor(BatchSpanProcessor(exporter))
        readers = [
            PeriodicExportingMetricReader(
                OTLPMetricExporter() if name == "otlp" else ConsoleMetricExporter(out=sys.stderr)
            )
            for name in metrics
        ]
        self.metrics = MeterProvider(readers, resource, shutdown_on_exit=False)
        self.tracing = Tracing(
            self.traces.get_tracer("trotline", __version__) if traces else None,
            self.metrics.get_meter("trotline", __version__),
            with_arguments=with_arguments,
        )


def _resource() -> Resource:
    found = Resource({SERVICE_VERSION: __version__}).merge(Resource.create())
    is_named = not str(found.attributes[SERVICE_NAME]).startswith("unknown_service")
    return found if is_named else found.merge(Resource({SERVICE_NAME: "trotline"}))


def _hide_header(record: logging.LogRecord) -> bool:
    """The SDK's warning about a malformed header quotes it, and it is usually a key."""
    if isinstance(record.args, tuple):
        record.args = ("[key]",) * len(record.args)
    return True
