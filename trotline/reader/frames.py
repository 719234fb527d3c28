"""Reads a page's frames side by side, each within a share of the time."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import trio
from msgspec.structs import replace

from trotline.failures import Failure
from trotline.reader.source import Source
from trotline_actors.tasks import open_plain_nursery, time_limit

_Read = TypeVar("_Read")

_MAX_FRAMES = 3
_FRAME_SECONDS = 15.0


def spare_seconds() -> float:
    """Half of the time is kept, so that a slow part cannot lose the page."""
    return max(0, trio.current_effective_deadline() - trio.current_time()) / 2


async def read_frames(
    source: Source, addresses: Sequence[str], read: Callable[[Source], Awaitable[_Read]]
) -> dict[str, _Read | Failure]:
    """Gives the first few, in the page's order."""
    outcomes: dict[str, _Read | Failure] = {}
    seconds, wanted = min(_FRAME_SECONDS, spare_seconds()), addresses[:_MAX_FRAMES]

    async def attempt(address: str) -> None:
        try:
            with time_limit(seconds, "reading it"):
                outcomes[address] = await read(_frame_of(source, address))
        except Failure as failure:
            outcomes[address] = failure

    async with open_plain_nursery() as nursery:
        for address in wanted:
            nursery.start_soon(attempt, address)
    return {address: outcomes[address] for address in wanted}


def _frame_of(source: Source, address: str) -> Source:
    return replace(
        source.leading_to(address),
        engine="curl" if source.engine == "curl" else "auto",
        wait_for_selector="",
        options=replace(source.options, target_selector=""),
    )
