"""A capped set of like actors, one for each key."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import Generic, TypeVar

import trio

from trotline_actors.actor import Actor, Message, Policy, Reply
from trotline_actors.failure import Busy, Unavailable
from trotline_actors.ref import Ref
from trotline_actors.snapshot import Counts, Snapshot

Key = TypeVar("Key", bound=Hashable)


class Family(Generic[Key]):
    """Members appear on first use. At the cap, the idle member used longest ago makes way."""

    def __init__(
        self, name: str, factory: Callable[[Key], Actor], policy: Policy, limit: int, nursery: trio.Nursery
    ) -> None:
        self.name = name
        self._factory = factory
        self._policy = policy
        self._limit = limit
        self._nursery = nursery
        self._members: dict[Key, Ref] = {}
        self._counts = Counts()
        self._stopped = False

    async def ask(self, key: Key, message: Message[Reply], *, timeout: float | None = None) -> Reply:
        member = self._members.pop(key, None) or self._admit(key)
        self._members[key] = member  # the dictionary stays in order of use
        return await member.ask(message, timeout=timeout)

    def retire(self, key: Key) -> None:
        """The member stops, if there is one. A later ask makes a new one."""
        if member := self._members.pop(key, None):
            member.retire()

    async def stop_member(self, key: Key) -> None:
        """The same, but it returns once the member has stopped."""
        if member := self._members.get(key):
            await member.stop()
            self.retire(key)

    def __contains__(self, key: Key) -> bool:
        return key in self._members

    def snapshot(self) -> Snapshot:
        """One snapshot for the whole family, so that its size does not depend on the keys in use."""
        members = [member.snapshot() for member in self._members.values()]
        awake = any(member.state != "dormant" for member in members)
        return Snapshot(
            name=self.name,
            state="stopped" if self._stopped else "running" if awake else "dormant",
            queued=sum(member.queued for member in members),
            in_flight=sum(member.in_flight for member in members),
            counts=copy(self._counts),
            last_crash=next((member.last_crash for member in reversed(members) if member.last_crash), ""),
        )

    async def stop(self) -> None:
        self._stopped = True
        async with trio.open_nursery() as nursery:
            for member in self._members.values():
                nursery.start_soon(member.stop)

    def _admit(self, key: Key) -> Ref:
        if self._stopped:
            self._counts.refused += 1
            raise Unavailable(f"{self.name} has stopped", "Try again once the server is back")
        if len(self._members) >= self._limit:
            for oldest, member in self._members.items():
                if member.idle:
                    self._members.pop(oldest).retire()
                    break
            else:
                self._counts.refused += 1
                raise Busy(f"all {self._limit} {self.name} actors are at work", self._policy.when_full)
        name = f"{self.name} {key}"
        return Ref(name, lambda: self._factory(key), self._policy, self._nursery, self._counts, self.name)
