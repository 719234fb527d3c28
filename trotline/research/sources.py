"""Reads the best of a search's pages at once, under one deadline."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import trio

from trotline.extract.document import Options
from trotline.failures import Failure, NotFound, Timeout
from trotline.reader.page import Page
from trotline.reader.reader import Reader
from trotline.reader.source import Source
from trotline.search.model import Hit
from trotline_actors.progress import progress_sink, report_progress
from trotline_actors.tasks import open_plain_nursery

_SPARES = 2
_GRACE = 0.2
"""A better hit may trail the spares this long. Otherwise chance would often drop the best page."""
_LEAST_WAIT = 1.2
"""A better hit gets this long in all, or lesser pages that are cached or quick would always beat it."""
_SLOW_AFTER = 3.0
"""A page that takes longer gets a replacement, and may still finish first."""
_TIMEOUT = 4.0
"""With no replacement left, stragglers get their share of this: less, the more pages are in hand."""


@dataclass(frozen=True)
class Gathered:
    pages: list[tuple[Hit, Page]]
    """The pages are in search order."""
    failures: list[tuple[Hit, Failure]]
    """The failures are in search order. Pages still loading are here only if too few were read."""
    deadline_exceeded: bool


@contextmanager
def without_progress() -> Iterator[None]:
    """Keeps the reports of the steps inside from mixing with those of the whole."""
    token = progress_sink.set(None)
    try:
        yield
    finally:
        progress_sink.reset(token)


async def gather_pages(
    reader: Reader,
    hits: Sequence[Hit],
    *,
    query: str,
    wanted: int,
    deadline: float,
    owner: str = "",
    options: Options = Options(),  # noqa: B008 - it is frozen
) -> Gathered:
    """`deadline` is on Trio's clock. Each page that arrives is reported as so many done of `wanted`."""
    pages: dict[int, Page] = {}
    failures: dict[int, Failure] = {}
    loading: dict[int, float] = {}
    send, receive = trio.open_memory_channel[tuple[int, Page | Failure]](len(hits))

    async def read(index: int) -> None:
        try:
            with without_progress():
                source = Source(hits[index].link, options=options)
                page = await reader.load(source, owner=owner, our_choice=True)
                page = await reader.with_text(page, query)
        except Failure as failure:
            send.send_nowait((index, failure))
        else:
            send.send_nowait((index, page))

    async def take_next(until: float) -> bool:
        with trio.move_on_at(until):
            index, outcome = await receive.receive()
            del loading[index]
            if isinstance(outcome, Failure):
                failures[index] = outcome
            elif any(page.url == outcome.url for page in pages.values()):
                failures[index] = NotFound("it leads to a page that was already read")
            else:
                pages[index] = outcome
                if len(pages) <= wanted:
                    report_progress(f"Read {hits[index].link[:100]}", len(pages), wanted)
            return True
        return False

    started, began = 0, trio.current_time()
    with trio.move_on_at(deadline) as scope:
        async with open_plain_nursery() as nursery:
            while len(pages) < wanted and (loading or started < len(hits)):
                now = trio.current_time()
                slow_at = [since + _SLOW_AFTER for since in loading.values() if since + _SLOW_AFTER > now]
                if started == len(hits):
                    straggler_wait = _TIMEOUT * len(loading) / (len(loading) + len(pages))
                    if not await take_next(now + straggler_wait if pages else math.inf):
                        break
                elif len(pages) + len(slow_at) < wanted + _SPARES:
                    nursery.start_soon(read, started)
                    loading[started] = now
                    started += 1
                else:
                    await take_next(min(slow_at))
            until = max(trio.current_time() + _GRACE, began + _LEAST_WAIT)
            while len(pages) >= wanted and min(loading, default=math.inf) < sorted(pages)[wanted - 1]:
                if not await take_next(until):
                    break
            nursery.cancel_scope.cancel()
    too_few = len(pages) < wanted
    if too_few:
        failures |= dict.fromkeys(loading, Timeout("the page was too slow"))
    return Gathered(
        [(hits[index], pages[index]) for index in sorted(pages)[:wanted]],
        [(hits[index], failures[index]) for index in sorted(failures)],
        scope.cancelled_caught and too_few,
    )
