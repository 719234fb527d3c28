"""The actor of one owner's part of one host. It fetches only while somebody waits for it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from trotline.failures import Failure
from trotline.fetch.messages import Response
from trotline.sites import vectors
from trotline.sites.crawl import Crawl, Outcome
from trotline.sites.index import Scope
from trotline.sites.novelty import SeenLines
from trotline.sites.pacing import Pace
from trotline.sites.visiting import SiteDependencies, Visitor
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.progress import report_progress

_VECTORS_AT_ONCE = 16


class Read(Message[Outcome], frozen=True):
    scope: Scope
    trusted: bool
    words: list[str]
    max_pages: int
    deadline: float
    first: Response | None = None
    only: list[str] = []
    fresh: bool = False


class Embed(Message[None], frozen=True):
    """Give the pages their vectors, in the background unless `wait`."""

    scope: Scope
    wait: bool = False


class Crawler(Actor):
    def __init__(self, using: SiteDependencies) -> None:
        self._using = using
        self._pace = Pace()
        self._seen = SeenLines()
        self._crawls = 0
        self._to_embed, self._wanted = trio.open_memory_channel[Scope](1)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._embed_when_asked)
            yield
            nursery.cancel_scope.cancel()

    @handles(Read)
    async def read(self, message: Read) -> Outcome:
        visitor = Visitor(self._using, message.scope, message.trusted, message.fresh, self._seen)
        crawl = Crawl(visitor, self._pace, message.words, message.max_pages)
        self._crawls += 1
        try:
            return await crawl.run(message.deadline, message.first, message.only)
        finally:
            self._crawls -= 1

    @handles(Embed)
    async def embed(self, message: Embed) -> None:
        if message.wait:
            await self._embed(message.scope, gives_way=False)
        else:
            with suppress(trio.WouldBlock):
                self._to_embed.send_nowait(message.scope)

    async def _embed_when_asked(self) -> None:
        async for scope in self._wanted:
            with suppress(Failure):  # keywords serve meanwhile, and the next search asks again
                await self._embed(scope, gives_way=True)

    async def _embed(self, scope: Scope, *, gives_way: bool) -> None:
        """With `gives_way` it stops for a crawl, which needs the processor more."""
        index, ranker, done = self._using.index, self._using.ranker, 0
        total = await index.read(vectors.count_without_vector, scope, ranker.model_name)
        while done < total and not (gives_way and self._crawls):
            if not (
                summaries := await index.read(
                    vectors.without_vector, scope, ranker.model_name, _VECTORS_AT_ONCE
                )
            ):
                return
            made = await ranker.embed(list(summaries.values()))
            await index.write(vectors.keep_vectors, ranker.model_name, summaries, made)
            report_progress("Making vectors", done := done + len(made), total)
