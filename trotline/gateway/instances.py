"""One entry of the server file, and each owner's instance of it."""

from typing import NamedTuple

import trio
from msgspec.structs import replace

from trotline.gateway.actor import ChildActor
from trotline.gateway.child import Child, ChildDependencies
from trotline.gateway.entry import Entry
from trotline.gateway.spawning import Spawner
from trotline_actors.actor import Message, Reply
from trotline_actors.family import Family


class _Member(NamedTuple):
    family: Family[str]
    owner: str

    async def ask(self, message: Message[Reply], *, timeout: float | None = None) -> Reply:
        return await self.family.ask(self.owner, message, timeout=timeout)


class Instances:
    def __init__(self, entry: Entry, dependencies: ChildDependencies, spawn: Spawner) -> None:
        self.entry = entry
        self.is_retired = False
        self._dependencies, self._spawn = dependencies, spawn
        self._ref = spawn.shared(entry, lambda: ChildActor(self.children[""]))
        self._family: Family[str] | None = None
        self.children = {"": Child(entry, dependencies, self._ref)}

    def of(self, owner: str) -> Child:
        owner = "" if self.entry.shared else owner
        if owner not in self.children:
            if self._family is None:
                self._family = self._spawn.by_owner(self.entry, lambda name: ChildActor(self.of(name)))
            address = _Member(self._family, owner)
            self.children[owner] = Child(replace(self.entry, owner=owner), self._dependencies, address)
        return self.children[owner]

    def has_started_for(self, owner: str) -> bool:
        return self._family is not None and owner in self._family

    def forget(self, owner: str) -> None:
        if self._family and (child := self.children.pop(owner, None)):
            child.is_retired = True
            self._family.retire(owner)

    def take_over(self, old: "Instances") -> None:
        for owner, child in old.children.items():
            self.of(owner).take_over(child)

    def retire(self) -> None:
        self.is_retired = True
        for child in self.children.values():
            child.subscriptions.end()

    async def wind_down(self) -> None:
        """Each instance stops once the calls that have chosen it are over."""

        async def finish(owner: str, child: Child) -> None:
            await child.wind_down()
            await (self._family.stop_member(owner) if owner and self._family else self._ref.stop())
            child.stopped.set()

        async with trio.open_nursery() as nursery:
            for owner, child in self.children.items():
                nursery.start_soon(finish, owner, child)
        await self.stop()

    async def stop(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._ref.stop)
            if self._family:
                nursery.start_soon(self._family.stop)
        self._spawn.release(self._ref)
        if self._family:
            self._spawn.release(self._family)
