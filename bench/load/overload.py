"""Ten times the capacity, a flooding neighbour, a slow host, and how soon a cancellation closes a socket."""

import argparse
import asyncio
import gc
import multiprocessing
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from multiprocessing.synchronize import Event

from bench.clients import Client, connect
from bench.load.cores import pinned, split_cores
from bench.load.origins import Origins, open_origins
from bench.load.pacing import closed_loop, fixed_rate, percentile_ms, summarize
from bench.load.target import Target, open_target
from bench.report import Report

DELAY = 0.2
FLOOD_SECONDS = 15
LEAD_IN = 3
SETTINGS = {"browser_path": "none", "cache_type": "memory", "cache_memory_bytes": 8 << 20}


async def read(client: Client, web: Origins, number: int, **how: object) -> dict:
    return await client.call("read_url", url=web.page(secrets.token_hex(6), **{"delay": DELAY, **how}))


async def capacity(client: Client, web: Origins) -> float:
    """The best useful rate of several closed loops."""
    send = partial(read, client, web)
    await closed_loop(send, 64, 2)
    return max([summarize(await closed_loop(send, n, 5), 5, lead_in=1.5).useful_rate for n in (64, 128, 200)])


@asynccontextmanager
async def on_separate_cores(transport: str) -> AsyncIterator[tuple[Target, Origins]]:
    """The tester and the origins share one core. The server and its workers have the rest."""
    servers, testers = split_cores()
    print(f"server on cores {servers}, tester on {testers}" if servers else "cores cannot be pinned here")
    async with AsyncExitStack() as stack:
        with pinned(servers):
            target = await stack.enter_async_context(open_target(transport, settings=SETTINGS))
        with pinned(testers):
            yield target, await stack.enter_async_context(open_origins())


async def overload(report: Report, transport: str, times: float) -> None:
    async with on_separate_cores(transport) as (target, web), target.connect() as client:
        send, peak = partial(read, client, web), await capacity(client, web)
        calm = summarize(await fixed_rate(send, 20, 2), 2).p50_ms / 1000
        flood = asyncio.create_task(fixed_rate(send, times * peak, FLOOD_SECONDS))
        ends, sizes = time.perf_counter() + FLOOD_SECONDS, []
        for _ in range(FLOOD_SECONDS):
            await asyncio.sleep(min(1, ends - time.perf_counter()))
            sizes.append(target.megabytes())
        probes = await fixed_rate(send, 20, 4)
        during = summarize(await flood, FLOOD_SECONDS, lead_in=LEAD_IN)
        peak = max(peak, await capacity(client, web))
    troubled = [each.intended for each in probes if each.outcome != "ok" or each.latency > 2 * calm]
    print(f"{transport}: peak {peak:.0f} reads/s; at {times:g} times that, {during}")
    print(f"{transport}: useful rate over the peak: {during.useful_rate / peak:.2f}")
    report.at_most(f"{transport}: calls that failed otherwise", sum(during.errors.values()), 0)
    report.at_most(f"{transport}: memory, last second over the fourth", sizes[-1] / sizes[LEAD_IN], 1.1)
    report.at_most(f"{transport}: seconds to recover", max(troubled, default=ends) - ends + 0.05, 1)


def _flood(transport: str, url: str, kind: str, web: Origins, begun: Event) -> None:
    async def run() -> None:
        async with connect(transport, url) as client:
            begun.set()
            if kind == "cheap calls":
                await closed_loop(lambda _: client.call("cache_stats"), 256, 60)
            elif kind == "reads":
                await fixed_rate(partial(read, client, web), 1500 if transport == "ws" else 500, 60)
            else:
                await closed_loop(partial(read, client, web, host=0, fault="hang"), 256, 60)

    asyncio.run(run())


@asynccontextmanager
async def flooding(target: Target, transport: str, kind: str, web: Origins) -> AsyncIterator[None]:
    """From another process, so that it does not hold up the client that we time."""
    context = multiprocessing.get_context("spawn")
    begun = context.Event()
    process = context.Process(
        target=_flood, args=(transport, target.url, kind, Origins(None, web.ports), begun)
    )
    process.start()
    try:
        if not await asyncio.to_thread(begun.wait, 30):
            raise RuntimeError("the flooding client did not start")
        await asyncio.sleep(1)
        yield
        if not process.is_alive():
            raise RuntimeError("the flooding client stopped early")
    finally:
        process.kill()
        process.join()


async def neighbours(report: Report, web: Origins, transport: str) -> None:
    for kind in ("cheap calls", "reads", "reads of a host that hangs"):
        async with open_target(transport, settings=SETTINGS) as target, target.connect() as client:
            await closed_loop(partial(read, client, web), 8, 1)
            async with flooding(target, transport, kind, web):
                polite = summarize(await fixed_rate(lambda _: client.call("cache_stats"), 50, 8), 8)
                own = summarize(await fixed_rate(partial(read, client, web, host=1), 3, 2), 2)
        times = f"p50 {polite.p50_ms} ms, p99 {polite.p99_ms} ms; a read takes {own.p50_ms} ms"
        print(f"{transport}, beside a flood of {kind}: {times}")
        report.at_most(
            f"{transport}: its calls that failed", polite.calls - polite.ok + own.calls - own.ok, 0
        )


async def cancellation(report: Report, web: Origins, transport: str) -> None:
    """Normal load is a third of the capacity."""
    async with open_target(transport, settings=SETTINGS) as target, target.connect() as client:
        cancelled: dict[str, float] = {}

        async def start_and_cancel(number: int) -> dict:
            url = web.page(mark := f"cancelled-{number}", fault="hang")
            pending = await client.start("tools/call", {"name": "read_url", "arguments": {"url": url}})
            await asyncio.sleep(0.3)
            cancelled[mark] = time.time()
            await client.cancel(pending)
            return {}

        send = partial(read, client, web)
        await closed_loop(send, 64, 2)
        normal = summarize(await closed_loop(send, 128, 4), 4, lead_in=1.5).useful_rate / 3
        await asyncio.gather(fixed_rate(send, normal, 11), fixed_rate(start_and_cancel, 30, 10))
        closed = await web.closings()
    waits = [closed.get(mark, float("inf")) - moment for mark, moment in cancelled.items()]
    report.at_most(f"{transport}: p99 ms from cancelling to a closed socket", percentile_ms(waits, 99), 20)


CHECKS = ("overload", "neighbours", "cancellation")


async def _run(checks: list[str], transports: list[str], times: float) -> Report:
    report = Report()
    async with open_origins() as web:
        by_name = {
            "overload": partial(overload, report, times=times),
            "neighbours": partial(neighbours, report, web),
            "cancellation": partial(cancellation, report, web),
        }
        for name in checks:
            for transport in transports:
                if (name, transport) != ("neighbours", "stdio"):  # it has one client
                    await by_name[name](transport)
    return report


def main() -> None:
    parser, transports = argparse.ArgumentParser(description=__doc__), ["stdio", "ws", "http"]
    parser.add_argument("--check", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--transport", nargs="+", choices=[*transports, "sse"], default=transports)
    parser.add_argument("--times", type=float, default=10, help="the flood over the capacity (%(default)s)")
    options = parser.parse_args()
    gc.set_threshold(20_000)  # the tester's own pauses count against the server
    asyncio.run(_run(options.check, options.transport, options.times)).finish()


if __name__ == "__main__":
    main()
