"""Turns OpenTelemetry on if its standard variables ask for that. Otherwise none of it is imported."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

import trio

from trotline.dispatch.dispatcher import Step

if TYPE_CHECKING:
    from trotline.telemetry.sdk import Sdk

log = logging.getLogger(__name__)

_PROTOCOL = "http/protobuf"
_LAST_EXPORT_SECONDS = 1.5
_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


@asynccontextmanager
async def open_tracing() -> AsyncIterator[list[Step]]:
    """Give the dispatch steps to add. Like the SDK, this reads the process's own environment."""
    problems: list[str] = []
    traces, metrics = _exporters("TRACES", problems), _exporters("METRICS", problems)
    sdk = await trio.to_thread.run_sync(_start, traces, metrics, problems) if traces or metrics else None
    if problems:
        log.warning("OpenTelemetry is %s: %s", "partly off" if sdk else "off", "; ".join(sorted({*problems})))
    if sdk is None:
        yield []
        return
    try:
        yield [sdk.tracing.trace]
    finally:
        await _stop(sdk)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


def _otlp_option(signal: str, option: str) -> str:
    return _variable(f"OTEL_EXPORTER_OTLP_{signal}_{option}") or _variable(f"OTEL_EXPORTER_OTLP_{option}")


def _exporters(signal: str, problems: list[str]) -> set[str]:
    if _variable("OTEL_SDK_DISABLED") == "true":
        return set()
    named = _variable(f"OTEL_{signal}_EXPORTER") or ("otlp" if _otlp_option(signal, "ENDPOINT") else "")
    names = {name.strip() for name in named.split(",")} - {"", "none"}
    for name in names - {"otlp", "console"}:
        problems.append(f"the exporter {name} is not supported, so set OTEL_{signal}_EXPORTER=otlp")
        names.remove(name)
    if "otlp" in names and (protocol := _otlp_option(signal, "PROTOCOL")) not in ("", _PROTOCOL):
        problems.append(f"the protocol {protocol} is not supported, so use {_PROTOCOL}, usually on port 4318")
        names.remove("otlp")
    return names


def _start(traces: set[str], metrics: set[str], problems: list[str]) -> "Sdk | None":
    with_arguments = _variable(_CAPTURE) in ("true", "span_only", "span_and_event")
    try:
        from trotline.telemetry.sdk import Sdk

        return Sdk(traces, metrics, with_arguments=with_arguments)
    except ImportError:
        problems.append("its variables are set, so install the extra trotline[otel], or unset them")
    except (ValueError, OSError) as error:
        problems.append(f"the SDK refused one of the OTEL_ variables ({error})")
    return None


async def _stop(sdk: "Sdk") -> None:
    """The SDK would go on trying a dead collector for many seconds."""
    in_thread = partial(trio.to_thread.run_sync, abandon_on_cancel=True, limiter=trio.CapacityLimiter(2))
    with trio.move_on_after(_LAST_EXPORT_SECONDS, shield=True) as patience:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(in_thread, sdk.traces.shutdown)
            nursery.start_soon(in_thread, sdk.metrics.shutdown)
    if patience.cancelled_caught:
        log.warning("the OpenTelemetry collector did not take the last spans or metrics in time")
