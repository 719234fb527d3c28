"""Puts children's actors under the supervisor."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from trotline.gateway.entry import Entry
from trotline.settings.part import Part
from trotline_actors.actor import Actor, Policy
from trotline_actors.family import Family
from trotline_actors.ref import Ref
from trotline_actors.supervisor import Supervisor

_SERVER, _INSTANCES = "server ", "instances of "


class InstanceSettings(Part, frozen=True):
    server_idle: float
    instance_idle: float
    max_instances: int


class Spawner:
    def __init__(self, supervisor: Supervisor, policy: Policy, settings: InstanceSettings) -> None:
        self._supervisor, self._policy, self._settings = supervisor, policy, settings
        self.release = supervisor.release

    def shared(self, entry: Entry, actor: Callable[[], Actor]) -> Ref:
        """This makes the instance of the user at this machine, which is also the one that `shared` means."""
        return self._supervisor.spawn(_SERVER + entry.name, actor, self._policy_for(entry, math.inf))

    def by_owner(self, entry: Entry, actor: Callable[[str], Actor]) -> Family[str]:
        policy = self._policy_for(entry, self._settings.instance_idle)
        return self._supervisor.spawn_family(
            _INSTANCES + entry.name, actor, policy, self._settings.max_instances
        )

    def _policy_for(self, entry: Entry, idle_after: float) -> Policy:
        return replace(
            self._policy, idle_after=entry.idle_timeout or self._settings.server_idle or idle_after
        )


def server_of(actor: str) -> str | None:
    """The server that an actor of this name belongs to, if any."""
    return next((actor.removeprefix(each) for each in (_SERVER, _INSTANCES) if actor.startswith(each)), None)


def is_owners_own(actor: str) -> bool:
    return actor.startswith(_INSTANCES)
