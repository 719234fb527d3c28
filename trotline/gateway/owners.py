"""Gives each owner its own instance of every child, so that no sign-in or other state passes between them."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

import trio
from msgspec.structs import replace

from trotline.gateway.actor import ChildActor
from trotline.gateway.child import Child, ChildDependencies
from trotline.gateway.entry import Entry, ServerFile
from trotline.gateway.gateway import Gateway
from trotline.gateway.identity import configuration_of, identity_of
from trotline.gateway.names import BUILTIN
from trotline_actors.actor import Actor, Message, Reply
from trotline_actors.family import Family
from trotline_actors.ref import Ref
from trotline_actors.tasks import open_plain_nursery

INSTANCES = "instances of"
"""This begins the name of each family of owners' instances."""
_REMEMBERED_OWNERS = 1000
"""An issuer has any number of subjects. The catalogues of one that is forgotten come back from the cache."""


class Spawners(NamedTuple):
    shared: Callable[[Entry, Callable[[], Actor]], Ref]
    """This makes the instance of the user at this machine, which is also the one that `shared` means."""
    by_owner: Callable[[Entry, Callable[[str], Actor]], Family[str]]


class _Member(NamedTuple):
    family: Family[str]
    owner: str

    async def ask(self, message: Message[Reply], *, timeout: float | None = None) -> Reply:
        return await self.family.ask(self.owner, message, timeout=timeout)


class Gateways:
    def __init__(
        self, file: ServerFile, builtins: Mapping[str, str], dependencies: ChildDependencies, spawn: Spawners
    ) -> None:
        """The user's servers come first, so one of theirs named `memory` wins any clash with ours."""
        # The built-in servers keep each owner's data apart themselves.
        ours = [
            Entry(name=BUILTIN + name, transport="memory", description=text, timeout=60, shared=True)
            for name, text in builtins.items()
        ]
        entries = [
            replace(entry, identity=identity_of(entry), configuration=configuration_of(entry))
            for entry in file.entries
        ]
        entries += ours if file.with_builtins else []
        self._dependencies, self._spawn = dependencies, spawn
        self._refs = [spawn.shared(entry, partial(self._new_actor, entry.name, "")) for entry in entries]
        self._families: dict[str, Family[str]] = {}
        self._by_owner: dict[str, Gateway] = {}
        children = [Child(entry, dependencies, ref) for entry, ref in zip(entries, self._refs, strict=True)]
        self.local = Gateway(children, file.problems, dependencies)

    def of(self, owner: str) -> Gateway:
        if not owner:
            return self.local
        gateway = self._by_owner.pop(owner, None) or self._new_gateway(owner)
        self._by_owner[owner] = gateway  # The dictionary stays in order of use.
        return gateway

    async def stop(self) -> None:
        """Each may take a second, so they all stop at once."""
        async with trio.open_nursery() as nursery:
            for ref in self._refs:
                nursery.start_soon(ref.stop)
            for family in self._families.values():
                nursery.start_soon(family.stop)

    def _new_gateway(self, owner: str) -> Gateway:
        if len(self._by_owner) >= _REMEMBERED_OWNERS:
            for name in self._by_owner:
                if not any(name in family for family in self._families.values()):
                    del self._by_owner[name]
                    break
        children = [
            child if child.entry.shared else self._own_child(child.entry, owner)
            for child in self.local.children
        ]
        return Gateway(children, self.local.problems, self._dependencies)

    def _own_child(self, entry: Entry, owner: str) -> Child:
        if entry.name not in self._families:
            self._families[entry.name] = self._spawn.by_owner(entry, partial(self._new_actor, entry.name))
        address = _Member(self._families[entry.name], owner)
        return Child(replace(entry, owner=owner), self._dependencies, address)

    def _new_actor(self, server: str, owner: str) -> Actor:
        return ChildActor(next(child for child in self.of(owner).children if child.name == server))


@asynccontextmanager
async def open_gateways(
    file: ServerFile,
    builtins: Mapping[str, str],
    make_dependencies: Callable[[trio.Nursery], ChildDependencies],
    spawn: Spawners,
) -> AsyncIterator[Gateways]:
    async with open_plain_nursery() as nursery:
        gateways = Gateways(file, builtins, dependencies := make_dependencies(nursery), spawn)
        try:
            yield gateways
        finally:
            with trio.CancelScope(shield=True):
                await gateways.stop()
            await dependencies.programs.aclose()
        nursery.cancel_scope.cancel()
