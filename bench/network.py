"""Call rate over HTTP and WebSocket beside the official Python SDK, and the cost of idle WebSockets.

Figures are medians of seven alternating two-second rounds. The SDK runs on uvloop and httptools, with JSON
replies and no access log. For 2025-11-25 it keeps sessions, which is faster than its stateless mode.
trio-websocket passes on one message in each turn of the scheduler, where stdio takes all that are ready.
"""

import asyncio
import gc
import sys
import time
from contextlib import AsyncExitStack, ExitStack
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from bench.clients import LEGACY, MODERN, connect
from bench.report import Report
from tests.support.network import Listening, listening, serve_http
from trotline_transports.server.listener import allow_many_descriptors
from trotline_transports.server.options import NetworkOptions

ROUNDS = 7
SECONDS = 2
IN_FLIGHT = 64
IDLE_SOCKETS = 5_000
BATCH = 20
SDK = [sys.executable, str(Path(__file__).parent / "peers/sdk_echo.py")]


class Case(NamedTuple):
    server: str
    transport: str
    revision: str


class Figures(NamedTuple):
    rate: float
    server_us: float
    client_us: float


CASES = [
    Case("trotline", "http", MODERN),
    Case("sdk json", "http", MODERN),
    Case("trotline", "http", LEGACY),
    Case("sdk json", "http", LEGACY),
    Case("sdk stateless", "http", LEGACY),
    Case("trotline", "ws", LEGACY),
]


async def measure(case: Case, server: Listening, seconds: float) -> Figures:
    tool, arguments = ("cache_stats", {}) if case.server == "trotline" else ("echo", {"text": "hi"})
    url = f"{server.url}/{'ws' if case.transport == 'ws' else 'mcp'}"
    process = psutil.Process(server.process.pid)

    async def keep_calling(until: float) -> int:
        calls = 0
        while not calls or time.perf_counter() < until:
            if (result := await client.call(tool, **arguments)).get("isError"):
                raise RuntimeError(f"{case} answered {result}")
            calls += 1
        return calls

    def clocks() -> tuple[float, float, float]:
        return time.perf_counter(), sum(process.cpu_times()[:2]), time.process_time()

    async with connect(case.transport, url, revision=case.revision) as client:
        await asyncio.gather(*(keep_calling(0) for _ in range(IN_FLIGHT)))  # opens the connections
        before = clocks()
        calls = sum(await asyncio.gather(*(keep_calling(before[0] + seconds) for _ in range(IN_FLIGHT))))
        wall, server_cpu, client_cpu = (end - start for start, end in zip(before, clocks(), strict=True))
    if client.strays:
        raise RuntimeError(f"{case} sent stray replies: {client.strays}")
    return Figures(calls / wall, server_cpu / calls * 1e6, client_cpu / calls * 1e6)


def compare_rates() -> dict[Case, Figures]:
    with ExitStack() as stack:
        servers = {"trotline": stack.enter_context(serve_http())}
        for mode in ("json", "stateless"):
            servers[f"sdk {mode}"] = stack.enter_context(listening([*SDK, mode]))
        # The cases take turns, so that a busy moment on the machine falls on all. The first round warms up.
        _, *rounds = (
            {case: asyncio.run(measure(case, servers[case.server], seconds)) for case in CASES}
            for seconds in [0.3] + [SECONDS] * ROUNDS
        )
    return {case: Figures(*map(median, zip(*(each[case] for each in rounds), strict=True))) for case in CASES}


async def idle_megabytes(server: Listening) -> tuple[float, float]:
    """Resident memory before the sockets open, and once each has shaken hands and been pinged."""
    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss / 1e6
    async with AsyncExitStack() as stack:
        clients, url = [], f"{server.url}/ws"
        for _ in range(IDLE_SOCKETS // BATCH):
            opening = (stack.enter_async_context(connect("ws", url)) for _ in range(BATCH))
            clients += await asyncio.gather(*opening)
        await asyncio.sleep(NetworkOptions().keep_alive + 1)
        after = process.memory_info().rss / 1e6
        # A socket that was dropped would have cost nothing.
        await asyncio.gather(*(client.request("ping") for client in clients))
        await asyncio.gather(*(client.close() for client in clients))
    return before, after


def main() -> None:
    if sys.platform != "win32" and not (find_spec("uvloop") and find_spec("httptools")):
        sys.exit("The SDK needs uvloop and httptools for its best speed. Install the bench group.")
    allow_many_descriptors()
    gc.set_threshold(20_000)  # spares the client, whichever server it calls
    figures, report = compare_rates(), Report()
    for case, (rate, server_us, client_us) in figures.items():
        cost = f"CPU a call: server {server_us:5.0f} us, client {client_us:4.0f} us"
        print(f"{case.server:14}{case.transport:5}{case.revision} {rate:6.0f} calls/s   {cost}")
    with serve_http() as server:
        before, after = asyncio.run(idle_megabytes(server))
    print(f"{before:.1f} MB with no connection, {after:.1f} MB with {IDLE_SOCKETS} idle WebSockets")

    def sdk_best(*revisions: str) -> float:
        return max(f.rate for c, f in figures.items() if c.server != "trotline" and c.revision in revisions)

    for revision in (MODERN, LEGACY):
        ours = figures[Case("trotline", "http", revision)].rate
        print(f"HTTP rate in {revision}, ours over the SDK's best: {ours / sdk_best(revision):.2f}")
    ours = figures[Case("trotline", "ws", LEGACY)].rate
    report.at_least("WebSocket rate, over the SDK's best HTTP rate", ours / sdk_best(MODERN, LEGACY), 2)
    report.finish()


if __name__ == "__main__":
    main()
