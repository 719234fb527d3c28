"""Start-up, idle memory and call rate over stdio, beside an echo server on the official Python SDK.

Call rates are medians of seven alternating rounds, with the call log on. The start is the median of 20
paired runs, with Trotline installed by uv from a git URL. uv compiles no bytecode, so the first start is
slower, and so is every start under `PYTHONDONTWRITEBYTECODE`.
"""

import itertools
import os
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median

from bench.driver import compile_sources, drive
from bench.peers.install import install_package, install_trotline
from bench.report import Report
from tests.support.isolation import CHECKOUT

ROUNDS = 7
STARTS = 20
IN_FLIGHT = 64
SDK_ECHO = str(Path(__file__).parent / "peers/sdk_echo.py")
SERVERS = {
    "trotline": ([sys.executable, "-m", "trotline", "serve"], "cache_stats", {}, 20_000),
    "sdk": ([sys.executable, SDK_ECHO], "echo", {"text": "hi"}, 2_000),
}


def measure(command: list[str], tool: str, arguments: dict, calls: int) -> tuple[float, float]:
    with drive(command) as server:
        server.request("tools/list", {})
        server.call(tool, **arguments)
        return server.megabytes(), server.rate(tool, itertools.repeat(arguments, calls), IN_FLIGHT)


def start_ms(command: list[str], *, writes_bytecode: bool) -> float:
    # Benchmarks put the checkout on the path, where it would hide the installed package.
    path = [folder for folder in os.environ["PYTHONPATH"].split(os.pathsep) if folder not in CHECKOUT]
    environment = {
        "PYTHONPATH": os.pathsep.join(path),
        "PYTHONPYCACHEPREFIX": "",
        "PYTHONDONTWRITEBYTECODE": "" if writes_bytecode else "1",
    }
    spawned = time.perf_counter()
    with drive(command, environment) as server:
        server.request("tools/list", {})
        return (time.perf_counter() - spawned) * 1000


def compare_starts(label: str, commands: list[list[str]], pairs: int, *, writes_bytecode: bool) -> float:
    times = [[start_ms(each, writes_bytecode=writes_bytecode) for each in commands] for _ in range(pairs)]
    ratios = [ours / theirs for ours, theirs in times]
    ours, theirs = map(median, zip(*times, strict=True))
    print(
        f"{label}: trotline {ours:.0f} ms, sdk {theirs:.0f} ms, ratios {min(ratios):.2f} to {max(ratios):.2f}"
    )
    return median(ratios)


def check_starts(report: Report) -> None:
    """uv compiles neither server. Python does so on the first start, and keeps the result if it may."""
    with tempfile.TemporaryDirectory() as folder:
        commands = [
            [install_trotline(Path(folder, "trotline")), "serve"],
            [install_package(f"mcp=={version('mcp')}", Path(folder, "sdk"), compiled=False), SDK_ECHO],
        ]
        uncompiled = compare_starts("starts with no bytecode", commands, STARTS, writes_bytecode=False)
        compare_starts("first start", commands, 1, writes_bytecode=True)
        usual = compare_starts("later starts", commands, STARTS, writes_bytecode=True)
    report.at_most("time to the tool list, ours over the SDK's", usual, 0.33)
    print(f"the same where no bytecode can be kept: {uncompiled:.2f}")


def check_calls(report: Report) -> None:
    compile_sources()
    rounds = [{name: measure(*server) for name, server in SERVERS.items()} for _ in range(ROUNDS)]
    figures = {name: [median(each[name][n] for each in rounds) for n in range(2)] for name in SERVERS}
    for name, (idle_mb, rate) in figures.items():
        print(f"{name:10} idle {idle_mb:5.1f} MB   {rate:7.0f} calls/s")
    ours, theirs = figures["trotline"], figures["sdk"]
    report.at_least("call rate, ours over the SDK's", ours[1] / theirs[1], 9)
    report.at_most("idle MB", ours[0], 45)


def main() -> None:
    # The servers take turns, so that a busy moment on the machine falls on both.
    report = Report()
    check_calls(report)
    check_starts(report)
    report.finish()


if __name__ == "__main__":
    main()
