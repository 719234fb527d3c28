"""Typed values in the cache. Nothing here fails: trouble with the cache costs a warning, never an answer."""

import logging
import time
from collections import Counter
from contextlib import suppress
from hashlib import blake2b
from typing import Generic, Literal, TypeVar

import msgspec

from trotline.cache.actor import Acquire, CacheStatus, Get, Inspect, Placement, Put
from trotline.cache.rate_limiter import RateLimiter
from trotline.cache.store import CacheEntry
from trotline.failures import Failure
from trotline_actors.ref import Ref

log = logging.getLogger(__name__)

Value = TypeVar("Value")
Lookup = Literal["hit", "miss", "revalidated"]


class Namespace(msgspec.Struct, Generic[Value], frozen=True):
    """One kind of cached value. Raise `version` when a change makes stored values wrong."""

    name: str
    type: type[Value]
    version: int

    def key(self, identity: object) -> str:
        """A digest, so that no URL, query or key can be read from a key."""
        digest = blake2b(msgspec.msgpack.encode(identity, order="deterministic"), digest_size=20).hexdigest()
        return f"{self.name}:{self.version}:{digest}"


_RATE_LIMITS = Namespace("turns", float, version=1)  # the name is part of stored keys


class Cached(msgspec.Struct, Generic[Value], frozen=True):
    value: Value
    fresh_until: float

    @property
    def fresh(self) -> bool:
        return self.fresh_until > time.time()


class Cache:
    def __init__(self, actor: Ref, *, shares_limits: bool) -> None:
        self._actor = actor
        self._shares_limits = shares_limits
        self._limiter = RateLimiter()
        self.lookups: Counter[Lookup] = Counter()
        """How requests for answers ended. Callers count, since only they know whether an entry served."""

    async def get(
        self, namespace: Namespace[Value], identity: object, *, timeout: float | None = None
    ) -> Cached[Value] | None:
        try:
            entry = await self._actor.ask(Get(namespace.key(identity)), timeout=timeout)
            if entry is None:
                return None
            return Cached(msgspec.msgpack.decode(entry.value, type=namespace.type), entry.fresh_until)
        except (Failure, msgspec.DecodeError, UnicodeError, TypeError) as error:
            log.warning("could not read from the cache: %s", error)
            return None

    async def put(
        self,
        namespace: Namespace[Value],
        identity: object,
        value: Value,
        *,
        fresh_for: float,
        keep_for: float = 0,
        private: bool = False,
        local: bool = False,
        timeout: float | None = None,
    ) -> Placement:
        """Store a value, which stays available though stale for `keep_for` seconds in all.

        A private one stays in this process's memory. A local one may go to disk, but never to Redis.
        """
        now = time.time()
        try:
            entry = CacheEntry(msgspec.msgpack.encode(value), now + fresh_for, now + max(fresh_for, keep_for))
            return await self._actor.ask(Put(namespace.key(identity), entry, private, local), timeout=timeout)
        except (Failure, UnicodeError, OverflowError) as error:
            log.warning("could not write to the cache: %s", error)
            return "nowhere"

    async def forget(self, namespace: Namespace[Value], identity: object) -> None:
        """An entry that has already expired takes the value's place."""
        try:
            await self._actor.ask(Put(namespace.key(identity), CacheEntry(b"", 0, 0), private=False))
        except (Failure, UnicodeError) as error:
            log.warning("could not write to the cache: %s", error)

    async def acquire(self, identity: object, interval: float, burst: int) -> float:
        """Take a token from a bucket of `burst`, which gains one every `interval`. Gives 0, or the wait."""
        key, shared = _RATE_LIMITS.key(identity), None
        if self._shares_limits and interval:
            with suppress(Failure):
                shared = await self._actor.ask(Acquire(key, interval, burst))
        return self._limiter.acquire(key, interval, burst) if shared is None else shared

    async def status(self) -> CacheStatus:
        return await self._actor.ask(Inspect())
