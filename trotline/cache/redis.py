"""The cache in Redis, through which replicas also share cursors, cooldowns and rate limits."""

import logging
import math
import re
import struct
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar, cast

import trio
from coredis import Redis
from coredis.exceptions import RedisError
from coredis.retry import NoRetryPolicy

from trotline.cache.store import CacheEntry, StoreError, Usage
from trotline.settings.certificates import certificate_failure
from trotline_actors.tasks import detach

Result = TypeVar("Result")

PREFIX = "trotline:1:"
"""The number is the version of what follows: a key's name, and `_TIMES` before its value."""

_TIMES = struct.Struct("!dd")
_TIMEOUT = 1.0

# `RateLimiter.acquire`, by Redis's clock, so that replicas need not agree on the time.
_ACQUIRE = """
local time = redis.call('TIME')
local now, interval, burst = time[1] + time[2] / 1e6, tonumber(ARGV[1]), tonumber(ARGV[2])
local full_at = math.max(tonumber(redis.call('GET', KEYS[1])) or now, now)
local wait = full_at - now - interval * (burst - 1)
if wait > 1e-3 then return tostring(wait) end
local lifetime = math.ceil((full_at + interval - now) * 1000) + 1
redis.call('SET', KEYS[1], string.format('%.6f', full_at + interval), 'PX', lifetime)
return '0'
"""

logging.getLogger("coredis").setLevel(logging.CRITICAL)  # the cache actor reports each outage, once


@dataclass(frozen=True)
class _Pool:
    client: Redis[bytes]
    life: trio.CancelScope


def _checking_the_name(url: str) -> str:
    """Unless told to, coredis accepts a certificate that was issued for any other host."""
    if not url.startswith("rediss:") or re.search(r"(?i)[?&]ssl_(?:check_hostname=|cert_reqs=none)", url):
        return url
    return f"{url}{'&' if '?' in url else '?'}ssl_check_hostname=true"


class RedisStore:
    def __init__(self, url: str, nursery: trio.Nursery) -> None:
        self._url = url
        self._nursery = nursery
        self._pool: _Pool | None = None
        self._opening = trio.Lock()

    async def get(self, key: str) -> CacheEntry | None:
        stored = await self._run(lambda redis: redis.get(PREFIX + key))
        if stored is None or len(stored) < _TIMES.size:
            return None
        return CacheEntry(stored[_TIMES.size :], *_TIMES.unpack_from(stored))

    async def put(self, key: str, entry: CacheEntry) -> bool:
        if entry.keep_until <= time.time():
            await self._run(lambda redis: redis.delete([PREFIX + key]))
            return True
        value = _TIMES.pack(entry.fresh_until, entry.keep_until) + entry.value
        lifetime = max(1, math.ceil((entry.keep_until - time.time()) * 1000))
        await self._run(lambda redis: redis.set(PREFIX + key, value, px=lifetime))
        return True

    async def acquire(self, key: str, interval: float, burst: int) -> float:
        wait = await self._run(lambda redis: redis.eval(_ACQUIRE, [PREFIX + key], [interval, burst]))
        return float(cast(bytes, wait))

    async def usage(self) -> Usage:
        """Of the whole database, which may hold others' keys."""
        memory = await self._run(lambda redis: redis.info("memory"))
        entries = await self._run(lambda redis: redis.dbsize())
        return Usage(entries, cast(int, memory.get("used_memory_dataset", 0)))

    async def aclose(self) -> None:
        self._drop(self._pool)

    async def _run(self, work: Callable[[Redis[bytes]], Awaitable[Result]]) -> Result:
        # A pool that is cancelled while it connects loses a slot. So only we cancel it, and then drop it.
        pool, cause = None, f"no answer in {_TIMEOUT:g} s"
        with trio.move_on_after(_TIMEOUT, shield=True):
            try:
                async with self._opening:
                    pool = self._pool = self._pool or await self._nursery.start(self._hold_pool)
                return await work(pool.client)
            except (RedisError, OSError) as error:
                untrusted = certificate_failure("Redis", error)
                cause = (
                    f"{untrusted.cause}. {untrusted.next_step}"
                    if untrusted
                    else str(error) or type(error).__name__
                )
        self._drop(pool)
        raise StoreError(cause)

    async def _hold_pool(self, task_status: trio.TaskStatus[_Pool]) -> None:
        await detach()
        try:
            client = Redis.from_url(
                _checking_the_name(self._url), retry_policy=NoRetryPolicy(), decode_components=True
            )
        except ValueError:  # its text may quote the password
            raise RedisError("redis_url is not a valid URL") from None
        with trio.CancelScope() as life:
            async with client:
                task_status.started(_Pool(client, life))
                await trio.sleep_forever()

    def _drop(self, pool: _Pool | None) -> None:
        if pool and pool is self._pool:
            pool.life.relative_deadline = _TIMEOUT  # by when its other users have left
            self._pool = None
