"""Has a worker parse a response or a packed file, unless the same bytes were parsed a short while ago."""

import dataclasses
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import Self

import trio

from trotline import __version__
from trotline.cache.cache import Cache, Namespace
from trotline.extract.document import Options
from trotline.extract.next_link import COUNTING_HEADERS
from trotline.fetch import freshness
from trotline.fetch.messages import Response
from trotline.reader.page import Page
from trotline.reader.parsing import parse, parse_inside
from trotline.workers.allowance import weight
from trotline.workers.pool import Workers

_PARSED = Namespace("parsed", Page, version=1)
_LARGE = 2 << 20


@dataclasses.dataclass(frozen=True)
class Parser:
    workers: Workers
    cache: Cache
    max_unpacked_bytes: int
    lifetime: float = 0
    """It remembers a large document this long. The site is still asked, so nothing stale can come of it."""
    least_weight: int = _LARGE

    def remembering(self, lifetime: float, *, however_small: bool) -> Self:
        return dataclasses.replace(self, lifetime=lifetime, least_weight=0 if however_small else _LARGE)

    async def page(self, response: Response, options: Options) -> Page:
        async def work() -> Page:
            self.workers.expect(response.body)
            return await self.workers.run(parse, response, options, self.max_unpacked_bytes)

        if not self.lifetime or weight(response.body) < self.least_weight:
            return await work()
        digest = await trio.to_thread.run_sync(lambda: sha256(response.body).digest())
        headers = [response.headers.get(name) for name in ("content-type", "link", *COUNTING_HEADERS)]
        privacy = freshness.may_store(response), freshness.is_private(response)
        return await self._once((digest, response.url, response.status, headers, privacy, options), work)

    async def inside(self, page: Page, path: str, options: Options) -> Page:
        async def work() -> Page:
            self.workers.expect(memoryview(page.original))
            return await self.workers.run(parse_inside, page, path, options, self.max_unpacked_bytes)

        if not self.lifetime or weight(memoryview(page.original)) < self.least_weight:
            return await work()
        return (await self._once((page.id, path, options), work)).obtained_as(page)

    async def _once(self, identity: tuple[object, ...], work: Callable[[], Awaitable[Page]]) -> Page:
        identity += (__version__, self.max_unpacked_bytes)
        if kept := await self.cache.get(_PARSED, identity):
            return kept.value
        page = await work()
        if not page.summary.pages:  # A PDF's parts are kept as they are read.
            await self.cache.put(
                _PARSED, identity, page, fresh_for=self.lifetime, private=not page.may_store, local=True
            )
        return page
