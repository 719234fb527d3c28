"""Warms the server up, loads it under faults, lets it settle, and compares."""

import argparse
import asyncio
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

import psutil

from bench.load.soak.faults import ROUND_SECONDS, Faults
from bench.load.soak.holdings import Holdings, growth, measure, megabytes
from bench.load.soak.ledger import Ledger
from bench.load.soak.mix import SHARES, Mix, Request
from bench.load.soak.rig import (
    CACHE_BYTES,
    HOSTS,
    INTERPRETERS,
    PER_HOST,
    WORKERS,
    Rig,
    missing_program,
    open_rig,
)
from bench.load.soak.traffic import Traffic, open_traffic
from bench.load.soak.verdict import Sample, Soaked, judge

_IN_FLIGHT = 128
"""On a slow machine the soak takes longer, and does not turn into an overload."""
_SETTLE_SECONDS = 25
"""Less than it takes an idle actor to stop, which would hide what it had leaked."""
_PROGRESS_SECONDS = 10
_TRIES = 20
_POOLS = 2
"""One parses, and one runs SQL."""


@dataclass(frozen=True)
class Plan:
    seconds: float = 0
    requests: int = 1_000_000
    rate: float = 700
    seed: int = 1
    warm_up: int = 20_000
    cheap: int = 5
    patient: bool = False


class _Soak:
    def __init__(self, rig: Rig, plan: Plan) -> None:
        self.ledger = Ledger()
        self.samples: list[Sample] = []
        self._rig = rig
        self._plan = plan
        self._requests = iter(Mix(rig.web, rig.files, plan.seed, cheap=plan.cheap))
        # How many of these are made depends on timing, which must not change the seeded ones.
        self._extras = Mix(rig.web, rig.files, plan.seed, first_mark=900_000_000)

    async def warm_up(self) -> Holdings:
        async with open_traffic(self._rig, self.ledger) as traffic:
            # A site that stays keeps each token's crawler. One that has lost its host idles for 15 minutes.
            for seat in range(len(self._rig.tokens)):
                await traffic.send(replace(self._extras.site("site"), kind="lasting site"), seat)
            await self._start_everything(traffic)
            # Each page is stored twice, and holds 14 kB on average.
            for _ in range(CACHE_BYTES // (14_000 * HOSTS * PER_HOST)):
                await self._read_from_every_host(traffic)
            await self._send(traffic, self._plan.warm_up, 0)
        return await self.settle()

    async def load(self) -> None:
        plan, began = self._plan, monotonic()
        async with open_traffic(self._rig, self.ledger) as traffic, asyncio.TaskGroup() as group:
            faults = Faults(self._rig, self.ledger, traffic, self._extras, plan.seed)
            progress = group.create_task(self._show_progress())
            sending = group.create_task(self._send(traffic, plan.requests, plan.seconds))
            # A short run still gets one whole round.
            await faults.round(min(ROUND_SECONDS, max(plan.seconds, plan.requests / plan.rate)))
            await asyncio.wait([sending], timeout=began + ROUND_SECONDS - monotonic())
            while not sending.done():
                await faults.round(ROUND_SECONDS, sending.done)
            await sending
            progress.cancel()

    async def settle(self, warm: Holdings | None = None) -> Holdings:
        """With every part running and nothing to do. It waits a while for a return to `warm`."""
        async with open_traffic(self._rig, self.ledger) as traffic:
            await self._start_everything(traffic)
        deadline, before = monotonic() + _SETTLE_SECONDS, None
        while True:
            held = await measure(self._rig)
            basis = warm or before
            calm = basis and all(figure <= most for figure, most in growth(basis, held).values())
            steady = warm or (before and not before.busy and "renderer" not in before.processes)
            if (calm and steady) or monotonic() > deadline:
                return held
            before = held
            await asyncio.sleep(0.25)

    async def _start_everything(self, traffic: Traffic) -> None:
        await asyncio.gather(*(traffic.send(self._extras.make(kind)) for kind in SHARES))
        await self._read_from_every_host(traffic)
        await self._fill(traffic, "interpreter", INTERPRETERS, partial(self._extras.program, seconds=0.2))
        await self._fill(traffic, "worker", _POOLS * WORKERS, partial(self._extras.sql, steps=200_000))

    async def _fill(self, traffic: Traffic, role: str, size: int, make_work: Callable[[], Request]) -> None:
        """A pool grows only when jobs overlap, and growth after the baseline would look like a leak."""
        for _ in range(_TRIES):
            await asyncio.gather(*(traffic.send(make_work()) for _ in range(size)))
            if self._rig.family.census()[role] >= size:
                return

    async def _read_from_every_host(self, traffic: Traffic) -> None:
        reads = [self._extras.read("read", host, 0.05) for host in range(HOSTS) for _ in range(PER_HOST)]
        await asyncio.gather(*map(traffic.send, reads))

    async def _send(self, traffic: Traffic, requests: int, seconds: float) -> None:
        room, due = asyncio.Semaphore(_IN_FLIGHT), monotonic()
        stop = due + seconds
        async with asyncio.TaskGroup() as group:
            for number, request in enumerate(self._requests):
                if number >= requests and monotonic() >= stop:
                    break
                if self._plan.patient and (request.kind, request.fault) == ("search", "origin: hang"):
                    request = replace(request, cancel_after=1)  # or it would wait out the long deadline
                await room.acquire()
                group.create_task(traffic.send(request)).add_done_callback(lambda _: room.release())
                due = max(due + 1 / self._plan.rate, monotonic() - 0.1)  # no burst after a stall
                await asyncio.sleep(due - monotonic())

    async def _show_progress(self) -> None:
        ledger, server = self.ledger, psutil.Process(self._rig.server.process.pid)
        began, before = monotonic(), ledger.sent
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            own, family = megabytes([server]), megabytes(self._rig.family.members())
            self.samples.append(sample := Sample(monotonic() - began, ledger.sent - before, own, family))
            _say(
                f"{sample.seconds:.0f} s: {sample.requests} requests, {ledger.faults.total()} faults, "
                f"{ledger.wrongs.total()} wrong, {own:.1f} MB and {family:.0f} MB in descendants"
            )


def _report_loop_error(loop: asyncio.AbstractEventLoop, context: dict) -> None:
    if context["message"] != "Unclosed connection":  # as a client that vanishes is meant to leave it
        loop.default_exception_handler(context)


async def soak(plan: Plan) -> Soaked:
    asyncio.get_running_loop().set_exception_handler(_report_loop_error)
    async with open_rig(patient=plan.patient) as rig:
        run = _Soak(rig, plan)
        _say(f"warming up, with seed {plan.seed}")
        warm = await run.warm_up()
        _say(f"loading for at least {plan.seconds:g} s and {plan.requests} requests")
        await run.load()
        _say("settling")
        last = await run.settle(warm)
        run.ledger.audit(rig.runs())
        run.ledger.audit_forms(rig.files.sent)
    run.ledger.close()
    return Soaked(run.ledger, warm, last, rig.server.last_words, run.samples, rig.collector.exports["traces"])


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="A long mixed load on the real server, under seeded faults.")
    parser.add_argument(
        "--requests",
        type=int,
        metavar="N",
        help=f"the least number of requests under load ({Plan.requests}, or 0 with --seconds)",
    )
    parser.add_argument("--patient", action="store_true", help="lengthen deadlines, for a busy machine")
    for name, kind, about in (
        ("seconds", float, "the least time under load"),
        ("rate", float, "requests a second, not counting those that follow from others"),
        ("cheap", int, "multiplies the share of cheap requests, which are four in five at 1"),
        ("seed", int, "chooses the requests and the faults"),
        ("warm_up", int, "requests before the baseline is taken"),
    ):
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=kind, default=getattr(Plan, name), help=f"{about} (%(default)s)")
    options = parser.parse_args()
    if options.requests is None:
        options.requests = 0 if options.seconds else Plan.requests
    plan = Plan(**vars(options))
    if not (min(plan.rate, plan.cheap) > 0 and min(plan.seconds, plan.requests, plan.warm_up) >= 0):
        parser.error("--rate and --cheap must be above 0, and the other amounts at least 0")
    if missing := missing_program():
        parser.exit(2, f"The soak needs {missing}.\n")
    judge(asyncio.run(soak(plan))).finish()
