"""The cache actor. When its store fails, memory stands in until the store works again."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar, cast

import msgspec
import trio

from trotline.cache.sqlite import SqliteStore
from trotline.cache.store import CacheEntry, MemoryStore, Store, StoreError, Usage
from trotline.settings.part import Folders
from trotline_actors.actor import Actor, Message, handles

if TYPE_CHECKING:
    from trotline.cache.redis import RedisStore

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Placement = Literal["store", "memory", "nowhere"]

_RETRY_STORE_AFTER = 5.0
_USAGE_LIFETIME = 1.0


class CacheSettings(Folders, frozen=True):
    cache_type: str
    cache_path: str
    cache_max_bytes: int
    cache_memory_bytes: int
    redis_url: str
    redis_private_results: bool


class Get(Message[CacheEntry | None], frozen=True):
    key: str


class Put(Message[Placement], frozen=True):
    key: str
    entry: CacheEntry
    private: bool
    local: bool = False


class Acquire(Message[float | None], frozen=True):
    """The reply is None if rate limits are not shared just now."""

    key: str
    interval: float
    burst: int


class CacheStatus(msgspec.Struct, frozen=True):
    usage: Usage
    problem: str
    """Why the store is not in use, if it is not."""


class Inspect(Message[CacheStatus], frozen=True):
    @property
    def shared(self) -> bool:
        return True


class CacheActor(Actor):
    def __init__(self, settings: CacheSettings) -> None:
        self._settings = settings
        self._memory = MemoryStore(settings.cache_memory_bytes)
        self._store: Store | None = None
        self._remote = settings.cache_type == "redis"
        self._problem = ""
        self._retry_at = 0.0
        self._usage = Usage()
        self._usage_expires = 0.0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with trio.open_nursery() as nursery:
            self._store = await trio.to_thread.run_sync(
                _make_store, self._settings, nursery, limiter=trio.CapacityLimiter(1)
            )
            try:
                yield
            finally:
                if self._store:
                    await self._store.aclose()
            nursery.cancel_scope.cancel()

    @handles(Get)
    async def get(self, message: Get) -> CacheEntry | None:
        held = self._memory.get(message.key)
        if held and not self._remote:
            return held
        stored = await self._try(lambda store: store.get(message.key))
        return max(filter(None, (stored, held)), key=lambda entry: entry.fresh_until, default=None)

    @handles(Put)
    async def put(self, message: Put) -> Placement:
        key, entry, self._usage_expires = message.key, message.entry, 0.0
        may_store = not message.private or (self._remote and self._settings.redis_private_results)
        may_store = may_store and not (message.local and self._remote)
        # The copy keeps this replica's cursors working through an outage.
        held = self._remote and self._memory.put(key, entry)
        if may_store and await self._try(lambda store: store.put(key, entry)):
            if not self._remote:
                self._memory.discard(key)
            return "store"
        return "memory" if held or self._memory.put(key, entry) else "nowhere"

    @handles(Acquire)
    async def acquire(self, message: Acquire) -> float | None:
        return await self._try(
            lambda store: cast("RedisStore", store).acquire(message.key, message.interval, message.burst)
        )

    @handles(Inspect)
    async def inspect(self, message: Inspect) -> CacheStatus:
        if trio.current_time() >= self._usage_expires:
            stored = await self._try(lambda store: store.usage()) or Usage()
            held = Usage() if self._remote and not self._problem else self._memory.usage()
            self._usage = Usage(stored.entries + held.entries, stored.size + held.size)
            self._usage_expires = trio.current_time() + _USAGE_LIFETIME
        return CacheStatus(self._usage, self._problem)

    async def _try(self, work: Callable[[Store], Awaitable[Result]]) -> Result | None:
        if self._store is None or trio.current_time() < self._retry_at:
            return None
        # One caller finds out whether it is back. Those from before the failure have no news.
        if probing := bool(self._problem):
            self._retry_at = trio.current_time() + _RETRY_STORE_AFTER
        try:
            result = await work(self._store)
        except StoreError as error:
            if probing or not self._problem:
                if str(error) != self._problem:
                    log.warning("the cache is kept in memory for now, because its store failed: %s", error)
                self._problem, self._retry_at = str(error), trio.current_time() + _RETRY_STORE_AFTER
            return None
        if probing:
            self._problem, self._retry_at = "", 0.0
        return result


def _make_store(settings: CacheSettings, nursery: trio.Nursery) -> Store | None:
    """Runs in a thread, since the imports are slow."""
    if settings.cache_type == "redis":
        from trotline.cache.redis import RedisStore

        return RedisStore(settings.redis_url, nursery)
    if settings.cache_type == "memory":
        return None

    path = (
        Path(settings.cache_path).expanduser()
        if settings.cache_path
        else settings.folder("cache") / "cache.db"
    )
    return SqliteStore(path, settings.cache_max_bytes, path_is_ours=not settings.cache_path)
