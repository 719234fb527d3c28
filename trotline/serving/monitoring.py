"""`/healthz` and `/metrics`, from the same snapshots that the health tools read."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate

import trio
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import HistogramMetricFamily

from trotline import __version__
from trotline.app import App
from trotline.cache.cache import Cache
from trotline.routes.manager import RouteManager
from trotline.telemetry.tool_metrics import BUCKETS, Tally, ToolMetrics
from trotline.tools.monitor import Monitor
from trotline_actors.supervisor import Supervisor
from trotline_protocol.jsonrpc import encode
from trotline_transports.server.application import Application

Sample = tuple[dict[str, object], float]

_ENDINGS = ("replied", "failed", "refused", "timed_out", "cancelled")


async def health(app: App, other_problems: Iterable[str] = ()) -> tuple[int, str, bytes]:
    """200 even when degraded, since the server still answers. It is public, so it names only parts."""
    parts = sorted({part.split()[0] for part in await app[Monitor].problems()}.union(other_problems))
    report = {"status": "degraded", "problems": parts} if parts else {"status": "ok"}
    return 200, "application/json", encode(report)


async def metrics(app: App, application: Application) -> tuple[int, str, bytes]:
    # A server that is finishing its calls after a reload has the name of the one that replaces it.
    actors = {each.name: each for each in app[Supervisor].snapshots()}.values()
    status = await app[Cache].status()
    asks: list[Sample] = [
        ({"actor": a.name, "outcome": end}, getattr(a.counts, end)) for a in actors for end in _ENDINGS
    ]
    routes: list[Sample] = [
        ({"route": name, "outcome": outcome}, count)
        for name, route in app[RouteManager].healths().items()
        for outcome, count in route.outcomes.items()
    ]
    tools = app[ToolMetrics].by_tool
    calls: list[Sample] = [
        ({"tool": name, "outcome": outcome}, count)
        for name, tally in tools.items()
        for outcome, count in tally.outcomes.items()
    ]
    families: dict[str, tuple[str, Iterable[Sample]]] = {
        "info": ("The version", [({"version": __version__}, 1)]),
        "actor_up": (
            "Whether the actor takes asks",
            [({"actor": a.name}, a.state in ("running", "dormant")) for a in actors],
        ),
        "actor_queued": ("Asks that wait", [({"actor": a.name}, a.queued) for a in actors]),
        "actor_in_flight": ("Asks in hand", [({"actor": a.name}, a.in_flight) for a in actors]),
        "actor_asks_total": ("Asks, by how they ended", asks),
        "actor_wait_seconds_total": (
            "Time that askers waited",
            [({"actor": a.name}, a.counts.seconds) for a in actors],
        ),
        "actor_crashes_total": ("Crashes", [({"actor": a.name}, a.counts.crashes) for a in actors]),
        "tool_calls_total": ("Calls, by how they ended", calls),
        "route_requests_total": ("Requests to outside services", routes),
        "cache_lookups_total": (
            "Look-ups",
            [({"result": name}, n) for name, n in app[Cache].lookups.items()],
        ),
        "cache_store_up": ("Whether the cache's store is in use", [({}, not status.problem)]),
        "connections": ("Open connections", [({}, application.connections)]),
        "sessions": ("Open HTTP sessions", [({}, len(application.endpoints.sessions))]),
        "requests_in_flight": ("MCP requests in flight", [({}, application.server.admission.in_flight)]),
        "tasks": ("Trio's tasks", [({"function": name}, n) for name, n in _count_tasks().items()]),
        "http_responses_total": (
            "Responses",
            [({"status": status}, n) for status, n in application.responses.items()],
        ),
    }
    collected = [_family(f"trotline_{name}", *family) for name, family in families.items()]
    return 200, CONTENT_TYPE_PLAIN_0_0_4, generate_latest(_Collected([*collected, _durations(tools)]))


@dataclass(frozen=True)
class _Collected:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def _count_tasks() -> Counter[str]:
    """By function, since a task's name may hold a host."""
    counts, unvisited = Counter[str](), [trio.lowlevel.current_root_task()]
    while unvisited:
        if task := unvisited.pop():
            counts[getattr(task.coro, "__qualname__", "unknown")] += 1
            unvisited.extend(child for nursery in task.child_nurseries for child in nursery.child_tasks)
    return counts


def _durations(tools: Mapping[str, Tally]) -> Metric:
    family = HistogramMetricFamily("trotline_tool_call_seconds", "Time that calls took.", labels=["tool"])
    bounds = [*(str(float(each)) for each in BUCKETS), "+Inf"]
    for name, tally in tools.items():
        family.add_metric([name], list(zip(bounds, accumulate(tally.buckets), strict=True)), tally.seconds)
    return family


def _family(name: str, about: str, samples: Iterable[Sample]) -> Metric:
    family = Metric(
        name.removesuffix("_total"), f"{about}.", "counter" if name.endswith("_total") else "gauge"
    )
    for labels, value in samples:
        family.add_sample(name, {label: str(text) for label, text in labels.items()}, value)
    return family
