"""The DevTools protocol: calls, replies and each target's events, over the browser's pipes."""

import json  # msgspec refuses the lone surrogates that a page's strings may hold
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from itertools import count
from typing import Any, NamedTuple

import trio

from trotline.browser.pipe import MAX_SENT, Pipe, stopped
from trotline.failures import TooLarge, Unavailable
from trotline_actors.tasks import open_plain_nursery

Fields = dict[str, Any]

_MAX_UNSENT = 4096
_REPLY = re.compile(rb'\{\s*"id":\s*(\d+),\s*"(\w+)"')
_DETACHED = bytearray(b'{"id":0,"error":{"message":"the page has gone"}}')


class Rejected(Unavailable):
    """The browser would not carry out a call, often because the page has moved on."""


class DevTools:
    def __init__(self, pipe: Pipe) -> None:
        self.listeners: dict[str, Callable[[str, Fields], None]] = {}
        """Each session has one, which gets an event's name and fields. The browser's own session is empty."""
        self._pipe = pipe
        self._ids = count(1)
        self._is_closed = False
        self._waiting: dict[int, tuple[str, trio.MemorySendChannel[bytearray]]] = {}
        # One task writes, so that a cancelled call cannot leave half a message in the pipe.
        self._outbox, self._unsent = trio.open_memory_channel[bytes](_MAX_UNSENT)

    async def call(self, method: str, session: str = "", /, **fields: object) -> Fields:
        result: Fields = json.loads(await self.call_raw(method, session, **fields))["result"]
        return result

    async def call_raw(self, method: str, session: str = "", /, **fields: object) -> bytearray:
        """Gives the whole reply as JSON, for a worker to decode."""
        if self._is_closed:
            raise stopped()
        number = next(self._ids)
        sender, replies = trio.open_memory_channel[bytearray](1)
        self._waiting[number] = session, sender
        try:
            await self._outbox.send(_encode(number, method, session, fields))
            reply = await replies.receive()
        finally:
            self._waiting.pop(number, None)
        if self._is_closed:
            raise stopped()
        if (start := _REPLY.match(reply)) and start[2] == b"error":
            reason = json.loads(reply)["error"].get("message")
            raise Rejected(f"the browser refused {method} ({reason})", "Try again")
        return reply

    def tell(self, method: str, session: str = "", /, **fields: object) -> None:
        """A call whose reply does not matter. It works in a cancelled task."""
        with suppress(trio.WouldBlock):  # a browser that far behind has stopped reading
            self._outbox.send_nowait(_encode(next(self._ids), method, session, fields))

    def forget(self, session: str) -> None:
        """The browser never answers what a target that has gone was asked."""
        self.listeners.pop(session, None)
        for number in [number for number, (own, _) in self._waiting.items() if own == session]:
            self._waiting.pop(number)[1].send_nowait(_DETACHED)

    def close(self) -> None:
        """Those who have borrowed the browser may still be waiting."""
        self._is_closed = True
        for session in {session for session, _ in self._waiting.values()}:
            self.forget(session)

    async def read(self) -> None:
        while True:
            data = await self._pipe.receive()
            if reply := _REPLY.match(data):
                if waiter := self._waiting.pop(int(reply[1]), None):
                    waiter[1].send_nowait(data)
            elif listener := self.listeners.get((event := json.loads(data)).get("sessionId", "")):
                listener(event.get("method", ""), event.get("params", {}))

    async def write(self) -> None:
        async for message in self._unsent:
            await self._pipe.send(message)


class Target(NamedTuple):
    """It is a tab, a worker, or a frame that runs in another process than its parent."""

    devtools: DevTools
    session: str
    id: str
    """A tab's or a frame's is also the id of its top frame."""
    kind: str
    parent: "Target | None" = None

    async def call(self, method: str, /, **fields: object) -> Fields:
        return await self.devtools.call(method, self.session, **fields)

    async def call_raw(self, method: str, /, **fields: object) -> bytearray:
        return await self.devtools.call_raw(method, self.session, **fields)

    def tell(self, method: str, /, **fields: object) -> None:
        self.devtools.tell(method, self.session, **fields)

    async def world(self, frame: str) -> int:
        """Gives a world of our own in the frame, where the page's scripts cannot have redefined anything."""
        world = await self.call("Page.createIsolatedWorld", frameId=frame, worldName="trotline")
        return int(world["executionContextId"])

    async def run(self, function: str, argument: object = None, **where: object) -> Any:
        """Calls the function in our world of the top frame, unless given an `objectId` for its `this`."""
        reply = await self.call(
            "Runtime.callFunctionOn",
            functionDeclaration=function,
            arguments=[{"value": argument}],
            returnByValue=True,
            awaitPromise=True,
            **(where or {"executionContextId": await self.world(self.id)}),
        )
        if "exceptionDetails" in reply:
            raise Rejected("the browser could not inspect the page", "Try again")
        return reply["result"].get("value")


def _encode(number: int, method: str, session: str, fields: Fields) -> bytes:
    message = json.dumps(
        {"id": number, "method": method, "params": fields} | ({"sessionId": session} if session else {})
    )
    if len(message) >= MAX_SENT:
        raise TooLarge("the page is too large to hand to the browser", "Read it without the browser")
    return message.encode()


@asynccontextmanager
async def open_devtools(pipe: Pipe) -> AsyncIterator[DevTools]:
    """Raises `Unavailable` through the body when the browser goes away."""
    devtools = DevTools(pipe)
    with closing(devtools):
        async with open_plain_nursery() as nursery:
            nursery.start_soon(devtools.read)
            nursery.start_soon(devtools.write)
            yield devtools
            nursery.cancel_scope.cancel()
