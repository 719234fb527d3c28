"""The owner of every actor's tasks."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import trio

from trotline_actors.actor import Actor, Policy
from trotline_actors.family import Family, Key
from trotline_actors.ref import Ref
from trotline_actors.snapshot import Snapshot
from trotline_actors.tasks import open_plain_nursery


class Supervisor:
    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._children: list[Ref | Family[Any]] = []

    def spawn(self, name: str, factory: Callable[[], Actor], policy: Policy) -> Ref:
        """Add an actor. `factory` is first called when the actor is first asked."""
        ref = Ref(name, factory, policy, self._nursery)
        self._children.append(ref)
        return ref

    def spawn_family(
        self, name: str, factory: Callable[[Key], Actor], policy: Policy, limit: int
    ) -> Family[Key]:
        family = Family(name, factory, policy, limit, self._nursery)
        self._children.append(family)
        return family

    def release(self, child: Ref | Family[Any]) -> None:
        """Forget a child that has stopped for good."""
        if child in self._children:
            self._children.remove(child)

    def snapshots(self) -> list[Snapshot]:
        return [child.snapshot() for child in self._children]

    async def _stop(self) -> None:
        while self._children:
            await self._children.pop().stop()


@asynccontextmanager
async def open_supervisor() -> AsyncIterator[Supervisor]:
    """On leaving, even by cancellation, actors stop in reverse order, each within its time limit."""
    async with open_plain_nursery() as nursery:
        supervisor = Supervisor(nursery)
        try:
            yield supervisor
        finally:
            with trio.CancelScope(shield=True):
                await supervisor._stop()
