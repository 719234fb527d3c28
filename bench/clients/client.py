"""Matches replies to requests, and counts the replies that match none."""

import asyncio
import secrets
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec

from bench.clients.link import GOODBYE_SECONDS, Disconnected, Link
from trotline_protocol.jsonrpc import METHOD_NOT_FOUND
from trotline_protocol.revisions import CAPABILITIES_KEY, CLIENT_INFO_KEY, MODERN, VERSION_KEY

LEGACY = "2025-11-25"

_IDENTITY = {"name": "bench", "version": "0"}
_MODERN_META = {VERSION_KEY: MODERN, CAPABILITIES_KEY: {}, CLIENT_INFO_KEY: _IDENTITY}


class RpcFailed(Exception):
    def __init__(self, error: Mapping) -> None:
        super().__init__(f"{error.get('code')}: {error.get('message')}")
        self.code = error.get("code")


class Pending(NamedTuple):
    id: str
    result: asyncio.Future
    """Raises `RpcFailed` or `Disconnected`. Its deadline is the caller's to set."""


class Client:
    def __init__(self, link: Link, revision: str, timeout: float) -> None:
        self.link = link
        self.revision = revision
        self.strays: Counter[str] = Counter()
        """`duplicate`, `unknown` and `malformed` are faults. `late`, after a cancellation, can be a race."""
        self.notifications: deque[dict] = deque(maxlen=100)
        self._timeout = timeout
        self._prefix = secrets.token_hex(4)  # so that another client's reply cannot pass for one of ours
        self._issued = 0
        self._pending: dict[str, asyncio.Future] = {}
        self._abandoned: set[str] = set()
        self._ended = ""

    async def handshake(self) -> None:
        if self.revision == MODERN:
            await self.request("server/discover")
            return
        hello = {"protocolVersion": self.revision, "capabilities": {}, "clientInfo": _IDENTITY}
        self.revision = (await self.request("initialize", hello))["protocolVersion"]
        await self.notify("notifications/initialized", {})

    async def start(self, method: str, params: Mapping | None = None) -> Pending:
        """Send a request. Any number can be in flight, and each ends once, through its `result`."""
        params = params or {}
        if self.revision == MODERN:
            params = {**params, "_meta": _MODERN_META | params.get("_meta", {})}
        self._issued += 1
        request_id = f"{self._prefix}-{self._issued}"
        self._pending[request_id] = result = asyncio.get_running_loop().create_future()
        try:
            await self._send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        except Disconnected as error:
            self.fail(request_id, error)
        except asyncio.CancelledError:
            self._abandon(request_id)
            raise
        return Pending(request_id, result)

    async def request(self, method: str, params: Mapping | None = None) -> dict:
        """If its caller gives up or times out, the server is told."""
        async with asyncio.timeout(self._timeout):
            pending = await self.start(method, params)
            try:
                return await pending.result
            except asyncio.CancelledError:
                if self._abandon(pending.id):
                    self.link.spawn(self._withdraw(pending.id))
                raise

    async def call(self, tool: str, /, **arguments: object) -> dict:
        return await self.request("tools/call", {"name": tool, "arguments": arguments})

    async def notify(self, method: str, params: Mapping) -> None:
        await self._send({"jsonrpc": "2.0", "method": method, "params": params})

    async def cancel(self, pending: Pending) -> None:
        """By the rules of the transport and era. Does nothing if the request has ended."""
        if self._abandon(pending.id):
            await self._withdraw(pending.id)

    async def abort(self) -> None:
        """Vanish, as a client that crashed would."""
        self.end("the client disconnected")
        await self.link.drop()

    async def close(self) -> None:
        try:
            if not self._ended:
                self.end("the client closed")
                with suppress(Disconnected, TimeoutError):
                    async with asyncio.timeout(GOODBYE_SECONDS):
                        await self.link.say_goodbye()
        finally:
            await self.link.drop()

    # The rest is for links, which see a `Receiver`.

    def deliver(self, data: bytes | str) -> None:
        try:
            message = msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            message = None
        match message:
            case {"method": _, "id": _}:
                self.link.spawn(self._answer(message))
            case {"method": _}:
                self.notifications.append(message)
            case {"result": dict()} | {"error": dict()}:
                self._settle(str(message.get("id")), message)
            case _:
                self.strays["malformed"] += 1

    def awaits(self, request_id: str) -> bool:
        return request_id in self._pending

    def fail(self, request_id: str, error: Disconnected) -> None:
        if (result := self._pending.pop(request_id, None)) is not None:
            self._abandoned.add(request_id)
            if not result.done():
                result.set_exception(error)

    def end(self, cause: str) -> None:
        self._ended = self._ended or cause
        for request_id in list(self._pending):
            self.fail(request_id, Disconnected(cause))

    def _settle(self, request_id: str, reply: dict) -> None:
        if (result := self._pending.pop(request_id, None)) is None:
            self.strays[self._kind_of_stray(request_id)] += 1
        elif result.done():  # its waiter was cancelled
            self.strays["late"] += 1
        elif "result" in reply:
            result.set_result(reply["result"])
        else:
            result.set_exception(RpcFailed(reply["error"]))

    def _kind_of_stray(self, request_id: str) -> str:
        if request_id in self._abandoned:
            self._abandoned.remove(request_id)
            return "late"
        prefix, _, number = request_id.partition("-")
        ours = prefix == self._prefix and number.isdecimal() and 0 < int(number) <= self._issued
        return "duplicate" if ours else "unknown"

    def _abandon(self, request_id: str) -> bool:
        if (result := self._pending.pop(request_id, None)) is None:
            return False
        self._abandoned.add(request_id)
        result.cancel()
        return True

    async def _withdraw(self, request_id: str) -> None:
        with suppress(Disconnected, TimeoutError):
            async with asyncio.timeout(self._timeout):
                await self.link.cancel(request_id)

    async def _answer(self, request: dict) -> None:
        refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "This client has no capabilities"}}
        answer = {"result": {}} if request["method"] == "ping" else refusal
        with suppress(Disconnected):
            await self._send({"jsonrpc": "2.0", "id": request["id"], **answer})

    async def _send(self, message: dict) -> None:
        if self._ended:
            raise Disconnected(self._ended)
        await self.link.send(message)
