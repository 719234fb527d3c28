"""The gateway's call rate and added latency beside FastMCP's proxy, and start-up with fifty children.

Access rules apply only to the owners of a network server, so their cost is measured over a WebSocket.
"""

import asyncio
import itertools
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.clients import connect
from bench.driver import compile_sources, drive
from bench.peers.install import python_peer
from bench.report import Report
from tests.support.gateway import entry, servers
from tests.support.node import peer
from tests.support.team import team, tokens

ROUNDS = 5
IN_FLIGHT = 64
HELLO = {"message": "hi"}
TROTLINE = [sys.executable, "-m", "trotline", "serve"]
RULE = {"allow": ["search", "mcp_*", "every__*"], "deny": ["every__get-env"], "read_only": True}


def measure(command: list[str], tool: str, calls: int) -> tuple[float, float]:
    with drive(command) as server:
        assert server.call(tool, **HELLO)["content"][0]["text"] == "Echo: hi"
        server.rate(tool, itertools.repeat(HELLO, calls // 4), IN_FLIGHT)
        times = []
        for _ in range(500):
            started = time.perf_counter()
            server.call(tool, **HELLO)
            times.append(time.perf_counter() - started)
        return median(times) * 1000, server.rate(tool, itertools.repeat(HELLO, calls), IN_FLIGHT)


async def rate_over_websocket(url: str, calls: int) -> float:
    async def keep_calling(count: int) -> None:
        for _ in range(count):
            assert (await client.call("every__echo", **HELLO))["content"][0]["text"] == "Echo: hi"

    async with connect("ws", f"{url}/ws", token="bob") as client:
        await asyncio.gather(*(keep_calling(calls // 4 // IN_FLIGHT) for _ in range(IN_FLIGHT)))
        started, each = time.perf_counter(), calls // IN_FLIGHT
        await asyncio.gather(*(keep_calling(each) for _ in range(IN_FLIGHT)))
        return each * IN_FLIGHT / (time.perf_counter() - started)


def measure_team(child: list[str], access: dict) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        team(Path(folder), {"every": entry(child)}, tokens=tokens("bob"), access=access) as running,
    ):
        return asyncio.run(rate_over_websocket(running.server.url, 12_800))


def start_ms(command: list[str]) -> float:
    spawned = time.perf_counter()
    with drive(command) as server:
        server.request("tools/list", {})
        return (time.perf_counter() - spawned) * 1000


def main() -> None:
    compile_sources()
    child = peer("server-everything")
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        proxy = [python_peer("fastmcp==4.2.10"), str(Path(__file__).parent / "peers/fastmcp_proxy.py")]
        subjects = {
            "direct": (child, "echo", 20_000),
            "trotline": ([*TROTLINE, *servers(Path(one), every=entry(child))], "every__echo", 20_000),
            "fastmcp": ([*proxy, json.dumps(child)], "echo", 1000),
        }
        rounds, teams = [], []
        for _ in range(ROUNDS):
            rounds.append({name: measure(*each) for name, each in subjects.items()})
            teams.append((measure_team(child, {}), measure_team(child, {"bob": RULE})))
        fifty = [*TROTLINE, *servers(Path(other), **{f"server{n}": entry(child) for n in range(50)})]
        starts = [(start_ms(TROTLINE), start_ms(fifty)) for _ in range(3 * ROUNDS)]
    latency, rate = ({name: median(each[name][n] for each in rounds) for name in subjects} for n in (0, 1))
    for name in subjects:
        print(f"{name:10} median {latency[name]:5.2f} ms   {rate[name]:7.0f} calls/s")
    no_rules, with_rules = map(median, zip(*teams, strict=True))
    print(f"over a WebSocket: {no_rules:.0f} calls/s with no rules, {with_rules:.0f} with rules")
    alone, crowded = (median(each[n] for each in starts) for n in (0, 1))
    print(f"start: {alone:.0f} ms with no children, {crowded:.0f} ms with fifty")
    report = Report()
    report.at_least("call rate, ours over FastMCP's", rate["trotline"] / rate["fastmcp"], 12)
    report.at_least("the same, with rules and over a WebSocket", with_rules / rate["fastmcp"], 12)
    added = (latency["trotline"] - latency["direct"]) / (latency["fastmcp"] - latency["direct"])
    report.at_most("added latency, ours over FastMCP's", added, 0.25)
    report.at_most("start with fifty children, over that with none", crowded / alone, 1.1)
    report.finish()


if __name__ == "__main__":
    main()
