"""Kills, restarts, reloads and disconnects, in seeded rounds that each hold every kind."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import NamedTuple

import psutil

from bench.clients import MODERN
from bench.load.soak.ledger import Ledger
from bench.load.soak.mix import DECK_FAULTS, Mix, Request
from bench.load.soak.rig import CHILDREN, HOSTS, RECORDER, Rig
from bench.load.soak.seats import SEATS, WAYS
from bench.load.soak.traffic import Traffic

ROUND_SECONDS = 20
"""Any shorter, and the supervisor would rightly give up on what we keep killing."""


class _Kill(NamedTuple):
    role: str
    work: Callable[[Mix], Request]
    within: float = 0.01
    """The longest time between giving it the work and killing it."""


_KILLS = {
    "worker": _Kill("worker", lambda mix: mix.make("read")),
    "document worker": _Kill("worker", lambda mix: mix.make("pdf")),
    "indexing worker": _Kill("worker", lambda mix: mix.site("site", pages=24), 0.3),
    "browser": _Kill("browser", Mix.session, 0.6),
    "renderer": _Kill("renderer", lambda mix: mix.make("browser"), 0.3),
    "session's renderer": _Kill("renderer", Mix.session, 0.6),
    **{
        role: _Kill(role, lambda mix: mix.program(seconds=0.3), 0.2)
        for role in ("interpreter", "interpreter's worker")
    },
    **{child: _Kill(child, partial(Mix.make, kind=child)) for child in CHILDREN},
    RECORDER: _Kill(RECORDER, lambda mix: mix.make("task accepted"), 0.02),
}
_SEARCH_SECONDS = 60

EVERY_FAULT = (
    *(f"killed: {part}" for part in (*_KILLS, "redis")),
    *(f"{fault}: {' '.join(way)}" for fault in ("disconnect", "dropped while asked") for way in WAYS),
    *(f"dropped with a task: {transport} {MODERN}" for transport, revision in WAYS if revision == MODERN),
    *DECK_FAULTS,
    "program: endless",
    "page: hangs",
    "reload",
)


class Faults:
    def __init__(self, rig: Rig, ledger: Ledger, traffic: Traffic, mix: Mix, seed: int) -> None:
        self._rig = rig
        self._ledger = ledger
        self._traffic = traffic
        self._mix = mix
        self._chance = random.Random(seed)

    async def round(self, seconds: float, is_over: Callable[[], bool] = lambda: False) -> None:
        faults: list[str | int] = [*_KILLS, "redis", "endless program", "hung page", "reload", *range(SEATS)]
        self._chance.shuffle(faults)
        async with asyncio.TaskGroup() as group:
            for fault in faults:
                if is_over():
                    break
                chance = random.Random(self._chance.random())  # its own, since faults overlap
                if isinstance(fault, int):
                    group.create_task(self._disconnect(fault, chance))
                elif fault == "redis":
                    group.create_task(self._restart_redis(chance))
                elif fault == "endless program":
                    group.create_task(self._traffic.send(self._mix.program("endless")))
                elif fault == "reload":  # It excuses no failure.
                    self._rig.edit(chance.choice(CHILDREN))
                    self._ledger.faults[fault] += 1
                elif fault == "hung page":
                    group.create_task(self._traffic.send(self._mix.session("hangs")))
                else:
                    group.create_task(self._kill(fault, chance))
                await asyncio.sleep(seconds / len(faults))

    async def _disconnect(self, seat: int, chance: random.Random) -> None:
        slow = self._mix.read("read", chance.randrange(HOSTS), delay=0.3)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._traffic.send(slow, seat))
            await asyncio.sleep(chance.uniform(0, 0.3))
            await self._traffic.disconnect(seat)

    async def _restart_redis(self, chance: random.Random) -> None:
        self._rig.redis.stop()
        self._ledger.killed("redis")
        await asyncio.sleep(chance.uniform(0, 1))
        await asyncio.to_thread(self._rig.redis.start)

    async def _kill(self, name: str, chance: random.Random) -> None:
        """It is given work first, so that it exists and is likely to die with a request in hand."""
        (role, make_work, within), deadline = _KILLS[name], monotonic() + _SEARCH_SECONDS
        async with asyncio.TaskGroup() as group:
            work = None
            while monotonic() < deadline:
                victims = [each for each, its in self._rig.family.members().items() if its == role]
                if work is None or work.done():
                    work = group.create_task(self._traffic.send(make_work(self._mix)))
                await asyncio.sleep(chance.uniform(0, within if victims else max(within, 0.1)))
                chance.shuffle(victims)
                with suppress(psutil.NoSuchProcess):
                    if victim := max(victims, key=_is_working, default=None):
                        victim.kill()  # psutil makes sure that the pid has not been reused
                        self._ledger.killed(role, name)
                        return


def _is_working(process: psutil.Process) -> bool:
    return process.status() == psutil.STATUS_RUNNING
