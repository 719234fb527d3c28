"""The gateway's call rate and added latency beside FastMCP's proxy, and start-up with fifty children."""

import itertools
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.driver import compile_sources, drive
from bench.peers.install import python_peer
from bench.report import Report
from tests.support.gateway import entry, servers
from tests.support.node import peer

ROUNDS = 5
IN_FLIGHT = 64
HELLO = {"message": "hi"}
TROTLINE = [sys.executable, "-m", "trotline", "serve"]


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
        rounds = [{name: measure(*each) for name, each in subjects.items()} for _ in range(ROUNDS)]
        fifty = [*TROTLINE, *servers(Path(other), **{f"server{n}": entry(child) for n in range(50)})]
        starts = [(start_ms(TROTLINE), start_ms(fifty)) for _ in range(3 * ROUNDS)]
    latency, rate = ({name: median(each[name][n] for each in rounds) for name in subjects} for n in (0, 1))
    for name in subjects:
        print(f"{name:10} median {latency[name]:5.2f} ms   {rate[name]:7.0f} calls/s")
    alone, crowded = (median(each[n] for each in starts) for n in (0, 1))
    print(f"start: {alone:.0f} ms with no children, {crowded:.0f} ms with fifty")
    report = Report()
    report.at_least("call rate, ours over FastMCP's", rate["trotline"] / rate["fastmcp"], 12)
    added = (latency["trotline"] - latency["direct"]) / (latency["fastmcp"] - latency["direct"])
    report.at_most("added latency, ours over FastMCP's", added, 0.25)
    report.at_most("start with fifty children, over that with none", crowded / alone, 1.1)
    report.finish()


if __name__ == "__main__":
    main()
