"""Sends requests from the clients in turn, and enters what comes of them in the ledger."""

import asyncio
import itertools
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

import msgspec

from bench.clients import MODERN, Disconnected, RpcFailed
from bench.load.pacing import outcome_of, text_of
from bench.load.soak.conversations import Conversation, Ending
from bench.load.soak.ledger import Entry, Ledger, holds
from bench.load.soak.mix import CHEAP, CONVERSATIONS, SITES, Request, continuation, removal, second_search
from bench.load.soak.rig import DENIED, Rig
from bench.load.soak.seats import PATIENCE, SEATS, WAYS, Seat

_CURSOR = re.compile(r"(?m)^Next Cursor: (\S+)")
_INCOMPLETE = re.compile(r'"complete": ?false')
_ORDER_WHEN_CHEAP = [*range(SEATS), *[n for n in range(SEATS) if WAYS[n % len(WAYS)][0] == "ws"] * 2]
"""Two in three go over WebSocket, where they take a fifth of the CPU."""


class Traffic:
    def __init__(self, rig: Rig, ledger: Ledger) -> None:
        self._rig = rig
        self._ledger = ledger
        self._seats: list[Seat] = []
        self._steady: list[Seat] = []
        """Never disconnected at random, since a question lost on the way stays open for ten minutes."""
        self._turns: dict[str, itertools.count] = defaultdict(itertools.count)

    async def send(self, request: Request, seat: int | None = None) -> None:
        """From the next client in turn. What follows a read or a crawl comes from another with its token."""
        if request.kind in CONVERSATIONS:
            await self._enter(request, *self._converse(request))
            return
        if seat is None:
            order = _ORDER_WHEN_CHEAP if request.kind in CHEAP else range(SEATS)
            seat = order[next(self._turns[request.kind]) % len(order)]
        ending, text = await self._exchange(request, seat)
        while request.fault and ending == "disconnected":  # or a short run could miss that fault
            ending, text = await self._exchange(request, seat)
        tokens = len(self._rig.tokens)
        other = seat + tokens if seat + tokens < SEATS else seat % tokens
        if request.kind == "read" and (cursor := _CURSOR.search(text)):
            await self._exchange(continuation(request, cursor[1]), other)
        elif request.kind in SITES and ending == "ok":
            await self._exchange(second_search(request), other)
            await self._exchange(removal(request), seat)

    async def disconnect(self, number: int) -> None:
        """That client vanishes with its requests in flight, and a new one takes its seat."""
        new = await self._connect(number)
        old, self._seats[number] = self._seats[number], new
        await old.abort()
        await self._leave(old)
        self._ledger.faults[f"disconnect: {old.way}"] += 1

    async def open(self) -> None:
        for number in range(SEATS):
            self._seats.append(await self._connect(number))
            self._steady.append(await self._connect(number))

    async def close(self) -> None:
        for seats in (self._seats, self._steady):
            while seats:
                await self._leave(seats.pop())

    async def _connect(self, number: int) -> Seat:
        seat = Seat(self._rig, number)
        try:
            await seat.open()
        except BaseException:
            await seat.close()
            raise
        return seat

    async def _leave(self, seat: Seat) -> None:
        await seat.close()
        self._ledger.add_strays(seat.strays)

    @asynccontextmanager
    async def _visit(self, number: int) -> AsyncIterator[Seat]:
        seat = await self._connect(number)
        try:
            yield seat
        finally:
            await self._leave(seat)

    def _converse(self, request: Request) -> tuple[Seat, Awaitable[Ending]]:
        modern = [each for each in self._steady if each.revision == MODERN]
        able = modern if request.kind.startswith("task") else self._steady
        seat = able[next(self._turns[request.kind]) % len(able)]
        stranger = next(each for each in modern if each.token != seat.token)
        return seat, Conversation(request, self._ledger, seat, stranger, self._visit).run()

    async def _exchange(self, request: Request, number: int) -> Ending:
        return await self._enter(request, seat := self._seats[number], _ask(seat, request))

    async def _enter(self, request: Request, seat: Seat, asking: Awaitable[Ending]) -> Ending:
        entry = Entry(
            request.kind, request.mark, request.proof, request.needs, request.fault, request.expects
        )
        self._ledger.begin(entry)
        try:
            async with asyncio.timeout(PATIENCE):
                ending, text = await asking
        except TimeoutError:
            ending, text = "unanswered", ""
        except Disconnected as error:
            ending, text = "disconnected" if seat.vanished else "dropped", str(error)
        except RpcFailed as error:
            ending, text = (
                "unknown_tool" if f"Unknown tool: {DENIED}." in str(error) else "rpc_error",
                str(error),
            )
        self._ledger.end(entry, ending, text)
        return ending, text


@asynccontextmanager
async def open_traffic(rig: Rig, ledger: Ledger) -> AsyncIterator[Traffic]:
    traffic = Traffic(rig, ledger)
    try:
        await traffic.open()
        yield traffic
    finally:
        await traffic.close()


async def _ask(seat: Seat, request: Request) -> Ending:
    pending = await seat.start(request.method, request.params)
    if request.cancel_after is not None:
        await asyncio.wait([pending.result], timeout=request.cancel_after)
        if not pending.result.done():
            await seat.cancel(pending)
            return "cancelled", ""
    result = await pending.result
    ending, text = outcome_of(result), text_of(result) or msgspec.json.encode(result).decode()
    # A crawl that lost a page to a kill still answers, and must say that it is incomplete.
    is_short = request.kind == "site" or (request.kind in SITES and not holds(text, request.proof))
    if is_short and _INCOMPLETE.search(text):
        return "incomplete", text
    return ending, text
