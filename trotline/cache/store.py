"""What a cache store is, and the one that lives in memory."""

import time
from collections import OrderedDict
from typing import Protocol

import msgspec

_ENTRY_OVERHEAD = 256


class CacheEntry(msgspec.Struct, frozen=True):
    """Times are by the wall clock, since other processes read them too."""

    value: bytes
    fresh_until: float
    keep_until: float


class Usage(msgspec.Struct, frozen=True):
    entries: int = 0
    size: int = 0


class StoreError(Exception):
    """The store cannot be used just now."""


class Store(Protocol):
    """A store that other servers may share. Its methods raise `StoreError`."""

    async def get(self, key: str) -> CacheEntry | None: ...
    async def put(self, key: str, entry: CacheEntry) -> bool:
        """Return whether the entry was small enough to keep."""

    async def usage(self) -> Usage: ...
    async def aclose(self) -> None: ...


class MemoryStore:
    """Drops the entries that were used longest ago."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._entries: OrderedDict[str, CacheEntry] = OrderedDict()
        self._size = 0

    def get(self, key: str) -> CacheEntry | None:
        entry = self._entries.get(key)
        if entry is None or entry.keep_until <= time.time():
            self.discard(key)
            return None
        self._entries.move_to_end(key)
        return entry

    def put(self, key: str, entry: CacheEntry) -> bool:
        """Return whether the entry was small enough to keep."""
        self.discard(key)
        if _cost(entry) > self._max_bytes:
            return False
        self._entries[key] = entry
        self._size += _cost(entry)
        while self._size > self._max_bytes:
            self.discard(next(iter(self._entries)))
        return True

    def discard(self, key: str) -> None:
        if entry := self._entries.pop(key, None):
            self._size -= _cost(entry)

    def usage(self) -> Usage:
        return Usage(len(self._entries), self._size)


def _cost(entry: CacheEntry) -> int:
    return len(entry.value) + _ENTRY_OVERHEAD
