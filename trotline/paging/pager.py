"""Keeps the snapshots that cursors name, and keeps the cutting of large things off the event loop."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple, cast

from msgspec import Raw

from trotline.cache.cache import Cache, Namespace
from trotline.failures import InvalidArgument, NotFound
from trotline.paging.cursors import MATCHES, PAGE, RESULT, SITE, THREAD, TOOL_FOR, Cursor
from trotline.settings.part import Part
from trotline.workers.pool import Workers

Given = TypeVarTuple("Given")
Result = TypeVar("Result")

_SNAPSHOTS: dict[str, Namespace[Any]] = {
    PAGE: Namespace("snapshot", Raw, version=1),
    MATCHES: Namespace("matches", Raw, version=1),
    THREAD: Namespace("social snapshot", Raw, version=1),
    RESULT: Namespace("result", Raw, version=1),
    SITE: Namespace("site snapshot", Raw, version=1),
}
_SMALL_BYTES = 48 * 1024
"""Cutting this much takes a few milliseconds, which is less than a wait for a worker may."""
_CACHE_SECONDS = 30
"""Longer than the cache is usually given, since nothing can stand in for a snapshot."""


class Budget(Part, frozen=True):
    max_tokens: int


class Pager:
    def __init__(self, cache: Cache, workers: Workers, lifetime: float, *, long_lived: bool) -> None:
        """The workers must be its own, or a cached page would wait for other documents to be parsed.

        Unless this process is `long_lived`, what only its memory holds is gone before it is asked for.
        """
        self._cache = cache
        self._workers = workers
        self._lifetime = lifetime
        self._long_lived = long_lived

    async def run(self, size: float, cut: Callable[[*Given], Result], *arguments: *Given) -> Result:
        """`size` is the bytes that `cut` works on."""
        return cut(*arguments) if size <= _SMALL_BYTES else await self._workers.run(cut, *arguments)

    async def keep(
        self, kind: str, snapshot: str, owner: str, content: object, *, private: bool, local: bool = False
    ) -> bool:
        """Whether a cursor to it will work. Hand none out otherwise."""
        placement = await self._cache.put(
            _SNAPSHOTS[kind],
            (snapshot, owner),
            content,
            fresh_for=self._lifetime,
            private=private,
            local=local,
            timeout=_CACHE_SECONDS,
        )
        return placement == "store" or (placement == "memory" and self._long_lived)

    async def find(self, kind: str, snapshot: str, owner: str) -> Raw | None:
        """Return the content as MessagePack."""
        stored = await self._cache.get(_SNAPSHOTS[kind], (snapshot, owner), timeout=_CACHE_SECONDS)
        return cast(Raw, stored.value) if stored else None

    async def resume(self, kind: str, cursor: Cursor, owner: str) -> Raw:
        if cursor.kind != kind:
            raise InvalidArgument("that cursor is another tool's", f"Pass it to {TOOL_FOR[cursor.kind]}")
        if (content := await self.find(kind, cursor.snapshot, owner)) is None:
            cause = "the cursor has expired, or was given to another token or by another replica"
            raise NotFound(
                cause,
                "Make the first call again. To keep cursors longer, raise cursor_ttl, "
                "cache_max_bytes or cache_memory_bytes",
            )
        return content
