"""What the server holds at rest, and how far that has grown."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import aiohttp
import psutil

from bench.load.soak.rig import HOSTS, PER_HOST, Rig

_MEMORY_RATIO = 1.15
_FAMILY_MEMORY_RATIO = 1.25
_POOLED_SOCKETS = (HOSTS + 2) * PER_HOST + 16 + 2
"""To each origin, one to Redis for each worker of the cache actor, and two to the collector."""
_TASKS_OF_A_REDIS_CONNECTION = (
    "TaskGroup.start.<locals>.run_coro_with_task_status",
    *["TaskHandle._run_coro"] * 2,
)
_SPARE_WORKER = "Ref._work"
"""An actor keeps these tasks, up to a cap, so they show its busiest moment. Stuck ones are busy."""


@dataclass(frozen=True)
class Holdings:
    megabytes: float
    family_megabytes: float
    descriptors: int
    """Apart from `pooled`."""
    pooled: int
    redis_in_use: bool
    processes: Counter[str]
    tasks: Counter[str]
    """By function, apart from spare workers and those of open connections to Redis."""
    spare_workers: int
    busy: float
    """Requests, asks, sessions and clients' connections."""
    crashes: dict[str, float]


def megabytes(processes: Iterable[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


async def read_metrics(rig: Rig) -> dict[str, float]:
    headers = {"authorization": f"Bearer {next(iter(rig.tokens.values()))}"}
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30), raise_for_status=True) as http,
        http.get(f"{rig.server.url}/metrics", headers=headers) as response,
    ):
        text = await response.text()
    return {name: float(value) for name, value in re.findall(r"(?m)^trotline_(.*) (\S+)$", text)}


async def measure(rig: Rig) -> Holdings:
    server = psutil.Process(rig.server.process.pid)
    ports = Counter(each.raddr.port for each in server.net_connections("tcp") if each.raddr)
    pooled = sum(ports[port] for port in (rig.redis.port, rig.files.port, rig.collector.port, *rig.web.ports))
    descriptors = server.num_handles() if psutil.WINDOWS else server.num_fds()
    metrics = await read_metrics(rig)
    tasks = Counter(_by_label(metrics, "tasks"))
    tasks -= Counter(_TASKS_OF_A_REDIS_CONNECTION * ports[rig.redis.port])
    spare_workers = tasks.pop(_SPARE_WORKER, 0)
    asks = sum(sum(_by_label(metrics, name).values()) for name in ("actor_queued", "actor_in_flight"))
    return Holdings(
        megabytes=megabytes([server]),
        family_megabytes=megabytes(rig.family.members()),
        descriptors=descriptors - pooled,
        pooled=pooled,
        redis_in_use=bool(metrics["cache_store_up"]),
        processes=rig.family.census(),
        tasks=tasks,
        spare_workers=spare_workers,
        busy=asks + metrics["requests_in_flight"] + metrics["sessions"] + metrics["connections"] - 1,
        crashes=_by_label(metrics, "actor_crashes_total"),
    )


def growth(warm: Holdings, last: Holdings) -> dict[str, tuple[float, float]]:
    """Each figure, and the most that it may be."""
    return {
        "requests, asks, sessions and connections left": (last.busy, 0),
        "the server's memory, over its baseline": (last.megabytes / warm.megabytes, _MEMORY_RATIO),
        "its descendants' memory, over theirs": (
            last.family_megabytes / warm.family_megabytes,
            _FAMILY_MEMORY_RATIO,
        ),
        "descriptors gained, outside pools": (last.descriptors - warm.descriptors, 0),
        "pooled sockets": (last.pooled, _POOLED_SOCKETS),
        "processes gained": ((last.processes - warm.processes).total(), 0),
        "tasks gained, outside pools": ((last.tasks - warm.tasks).total(), 0),
        "caches that have not gone back to Redis": (not last.redis_in_use, 0),
    }


def _by_label(metrics: dict[str, float], family: str) -> dict[str, int]:
    return {name.split('"')[1]: int(n) for name, n in metrics.items() if name.startswith(f"{family}{{")}
