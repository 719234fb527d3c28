"""Gives each owner its own instance of every child, so that no sign-in or other state passes between them."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

import trio
from msgspec.structs import replace

from trotline.access.rights import EVERYTHING, Rights
from trotline.access.rules import Rules
from trotline.gateway.child import Child, ChildDependencies
from trotline.gateway.entry import Entry, ServerFile
from trotline.gateway.gateway import Gateway
from trotline.gateway.identity import configuration_of, identity_of
from trotline.gateway.instances import Instances
from trotline.gateway.renewal import renew_subscriptions
from trotline.gateway.spawning import Spawner
from trotline.tool_names import BUILTIN
from trotline_actors.tasks import open_plain_nursery, start_detached

_REMEMBERED_OWNERS = 1000
"""An issuer has any number of subjects. The catalogues of one that is forgotten come back from the cache."""
_VIEWS_FOR_EACH = 16


class Servers(NamedTuple):
    """The servers of one version of the server file."""

    by_name: dict[str, Instances]
    problems: dict[str, str]


class _Owner(NamedTuple):
    views: dict[Rights, Gateway]
    linked: dict[str, str]


def identified(file: ServerFile) -> ServerFile:
    """This reads the disk."""
    entries = (
        replace(entry, identity=identity_of(entry), configuration=configuration_of(entry))
        for entry in file.entries
    )
    return replace(file, entries=tuple(entries))


def _is_same(one: Entry, other: Entry) -> bool:
    """An identity may depend on where the file really is, and Kubernetes moves that at every update."""
    return replace(one, identity="") == replace(other, identity="")


class Gateways:
    def __init__(
        self, file: ServerFile, builtins: Mapping[str, str], dependencies: ChildDependencies, spawn: Spawner
    ) -> None:
        # The built-in servers keep each owner's data apart themselves.
        self._builtins = [
            Entry(name=BUILTIN + name, transport="memory", description=text, timeout=60, shared=True)
            for name, text in builtins.items()
        ]
        self._dependencies, self._spawn = dependencies, spawn
        self._owners: dict[str, _Owner] = {}
        self._living: set[Instances] = set()
        """It includes those that are only staged, and those that still finish their calls."""
        self.servers = Servers({}, {})
        self.adopt(self.stage(identified(file)))

    @property
    def local(self) -> Gateway:
        return self.of("")

    @property
    def has_servers(self) -> bool:
        return any(each.entry.transport != "memory" for each in self.servers.by_name.values())

    def of(self, owner: str, rights: Rights = EVERYTHING) -> Gateway:
        """A gateway stays as it is when the servers change, so ask for it anew for each request."""
        known = self._owners.pop(owner, None) or self._new_owner()
        self._owners[owner] = known  # The dictionary stays in order of use.
        if rights not in known.views:
            if len(known.views) >= _VIEWS_FOR_EACH:
                known.views.clear()
            by_name, problems = self.servers
            children = [each.of(owner) for name, each in by_name.items() if rights.may_reach(name)]
            problems = {name: problem for name, problem in problems.items() if rights.knows_of(name)}
            known.views[rights] = Gateway(children, problems, self._dependencies, rights, known.linked)
        return known.views[rights]

    @contextmanager
    def trial(self, servers: Servers) -> Iterator[list[Child]]:
        """An instance of each server. Only a shared one goes on running afterwards."""
        spare = {
            name: self._new_instances(each.entry)
            for name, each in servers.by_name.items()
            if not each.entry.shared
        }
        try:
            yield [each.of("") for each in (servers.by_name | spare).values()]
        finally:
            for each in spare.values():
                self._retire(each)

    def children(self) -> Iterator[Child]:
        """Every owner's instance of every server, whether or not it runs."""
        return (child for each in self.servers.by_name.values() for child in each.children.values())

    def stage(self, file: ServerFile) -> Servers:
        """Pass the result to `adopt`, or else to `discard`. An unchanged server stays as it is."""
        by_name, current = {}, self.servers.by_name
        # The user's servers come first, so one of theirs named `memory` wins any clash with ours.
        for entry in (*file.entries, *(self._builtins if file.with_builtins else ())):
            is_unchanged = entry.name in current and _is_same(current[entry.name].entry, entry)
            by_name[entry.name] = current[entry.name] if is_unchanged else self._new_instances(entry)
        return Servers(by_name, file.problems)

    def adopt(self, servers: Servers) -> bool:
        """New calls go to these at once, and calls in flight finish where they are. It says if any differ."""
        before = self.servers
        # One that was unchanged when it was staged may have been restarted since.
        by_name = {
            name: before.by_name[name] if each.is_retired else each for name, each in servers.by_name.items()
        }
        self.servers = Servers(by_name, servers.problems)
        if self.servers == before:
            self.servers = before
            return False
        self._dependencies.pins.in_use(by_name)
        for each in self._owners.values():
            each.views.clear()
        for name, old in before.by_name.items():
            if (new := by_name.get(name)) is not old:
                if new:
                    new.take_over(old)
                self._retire(old)
        return True

    def discard(self, servers: Servers) -> None:
        """This stops whichever of them are not in use."""
        for name, staged in servers.by_name.items():
            if staged is not self.servers.by_name.get(name):
                self._retire(staged)

    def restart(self, server: str) -> None:
        """Every instance stops after its calls in flight, and starts again when it is next needed."""
        fresh = self._new_instances(self.servers.by_name[server].entry)
        self.adopt(Servers(self.servers.by_name | {server: fresh}, self.servers.problems))

    def forget(self, owner: str) -> None:
        """The owner's instances stop at once."""
        if owner and owner in self._owners:
            del self._owners[owner]
            for each in self.servers.by_name.values():
                each.forget(owner)

    def keep_owners_apart(self) -> None:
        """A second token has been added, so from now on each instance starts in a private folder."""
        self._dependencies.has_several_owners = True

    async def stop(self) -> None:
        """Each may take a second, so they all stop at once."""
        async with trio.open_nursery() as nursery:
            for each in self._living:
                nursery.start_soon(each.stop)

    def _new_instances(self, entry: Entry) -> Instances:
        self._living.add(instances := Instances(entry, self._dependencies, self._spawn))
        return instances

    def _retire(self, instances: Instances) -> None:
        if not instances.is_retired:
            instances.retire()
            start_detached(self._dependencies.nursery, self._wind_down, instances)

    async def _wind_down(self, instances: Instances) -> None:
        await instances.wind_down()
        self._living.discard(instances)

    def _new_owner(self) -> _Owner:
        if len(self._owners) >= _REMEMBERED_OWNERS:
            servers = self.servers.by_name.values()
            for name in self._owners:
                if name and not any(each.has_started_for(name) for each in servers):
                    self.forget(name)
                    break
        return _Owner({}, {})


@asynccontextmanager
async def open_gateways(
    file: ServerFile,
    builtins: Mapping[str, str],
    make_dependencies: Callable[[trio.Nursery], ChildDependencies],
    spawn: Spawner,
    rules: Rules,
) -> AsyncIterator[Gateways]:
    def gateway_of(owner: str, roles: frozenset[str]) -> Gateway:
        return gateways.of(owner, rules.of(owner, roles))

    async with open_plain_nursery() as nursery:
        gateways = Gateways(file, builtins, dependencies := make_dependencies(nursery), spawn)
        try:
            async with open_plain_nursery() as renewing:  # It ends first, or it might start a child again.
                renewing.start_soon(renew_subscriptions, dependencies.changes, gateway_of)
                yield gateways
                renewing.cancel_scope.cancel()
        finally:
            with trio.CancelScope(shield=True):
                await gateways.stop()
            await dependencies.programs.aclose()
        nursery.cancel_scope.cancel()
