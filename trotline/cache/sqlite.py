"""The cache on disk: one SQLite file, which any number of servers share."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from trotline.cache.store import CacheEntry, StoreError, Usage
from trotline.failures import Failure
from trotline.storage.database import Database, Schema, Transaction

Result = TypeVar("Result")

_USE_RESOLUTION = 60
"""Seconds within which another use of an entry is not worth a write."""
_VERSION_1 = (
    """CREATE TABLE entries (
        key TEXT PRIMARY KEY, fresh_until REAL NOT NULL, keep_until REAL NOT NULL, used_at REAL NOT NULL,
        value BLOB NOT NULL
    )""",
    "CREATE INDEX entries_by_use ON entries (used_at)",
    "CREATE INDEX entries_by_expiry ON entries (keep_until)",
)
SCHEMA = Schema(b"TROT", migrations=(_VERSION_1,), rebuildable=True)


class SqliteStore:
    def __init__(self, path: Path, max_bytes: int, *, path_is_ours: bool) -> None:
        self._database = Database(path, SCHEMA, lock_wait=1, path_is_ours=path_is_ours)
        self._max_bytes = max_bytes

    async def get(self, key: str) -> CacheEntry | None:
        now = time.time()
        query = "SELECT value, fresh_until, keep_until, used_at FROM entries WHERE key = ? AND keep_until > ?"
        if not (row := await self._run(lambda entries: entries.row(query, key, now), write=False)):
            return None
        if now - row[3] > _USE_RESOLUTION:
            touch = "UPDATE entries SET used_at = ? WHERE key = ?"
            with suppress(StoreError):  # a full disk need not cost a hit
                await self._run(lambda entries: entries.execute(touch, now, key))
        return CacheEntry(*row[:3])

    async def put(self, key: str, entry: CacheEntry) -> bool:
        def write(entries: Transaction) -> None:
            now = time.time()
            entries.execute("DELETE FROM entries WHERE keep_until <= ? OR key = ?", now, key)
            if fits and entry.keep_until > now:
                row = (key, entry.fresh_until, entry.keep_until, now, entry.value)
                entries.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", *row)
            oldest = """DELETE FROM entries
                        WHERE rowid = (SELECT rowid FROM entries WHERE key != ? ORDER BY used_at LIMIT 1)"""
            while entries.size() > self._max_bytes and entries.execute(oldest, key):
                pass

        fits = len(entry.value) < self._max_bytes // 2
        await self._run(write)
        return fits

    async def usage(self) -> Usage:
        query = "SELECT count(*) FROM entries WHERE keep_until > ?"
        return await self._run(
            lambda entries: Usage(entries.row(query, time.time())[0], entries.size()), write=False
        )

    async def aclose(self) -> None:
        await self._database.aclose()

    async def _run(self, work: Callable[[Transaction], Result], *, write: bool = True) -> Result:
        try:
            return await self._database.run(work, write=write)
        except Failure as failure:
            raise StoreError(failure.cause) from None
