"""The fetcher actor of one origin."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec
import trio

from trotline.failures import TooLarge
from trotline.fetch.cooldowns import Cooldowns
from trotline.fetch.decompress import Decompressor
from trotline.fetch.guard import AddressGuard
from trotline.fetch.messages import Request, Response
from trotline.fetch.proxies import proxy_for, system_proxies
from trotline.fetch.sockets import tls_context
from trotline.fetch.spacing import Spacer
from trotline.fetch.urls import Origin
from trotline.settings.part import Part
from trotline_actors.actor import Actor, Message, handles

if TYPE_CHECKING:
    from trotline.fetch.connection import Connection, Incoming

REDIRECTS = frozenset({301, 302, 303, 307, 308})


class FetchSettings(Part, frozen=True):
    max_download_bytes: int
    max_pdf_bytes: int
    max_redirects: int
    max_hosts: int


class Host(msgspec.Struct, frozen=True):
    """Trusted requests get connections of their own, which the guard never sees."""

    origin: Origin
    trusted: bool

    def __str__(self) -> str:
        return f"for {self.origin}"


class Answer(msgspec.Struct):
    """Everyone who shared an exchange gets the same one."""

    response: Response
    is_taken: bool = False


class Exchange(Message[Answer], frozen=True):
    """One request and its response. No redirect is followed."""

    request: Request
    obey_retry_after: bool
    alone: bool = False

    @property
    def shared(self) -> bool:
        return self.request.method == "GET" and not self.alone


class SharedState:
    """What all fetchers share, and what outlives any one of them."""

    def __init__(self, settings: FetchSettings, guard: AddressGuard) -> None:
        self.settings = settings
        self.guard = guard
        self.cooldowns = Cooldowns(settings.max_hosts)
        self._proxies: dict[str, str] | None = None
        self._loading = trio.Lock()

    async def proxies(self) -> dict[str, str]:
        """The first call also loads httpx and the certificates, which is too slow for the event loop."""
        async with self._loading:
            if self._proxies is None:
                self._proxies = await trio.to_thread.run_sync(_load_network, abandon_on_cancel=True)
            return self._proxies


def too_large(origin: Origin, limit: int, setting: str) -> TooLarge:
    cause = f"the response of {origin} is larger than the limit of {limit / (1 << 20):g} MiB"
    return TooLarge(cause, f"Find a smaller version of it, or raise {setting}")


def _load_network() -> dict[str, str]:
    import_module("trotline.fetch.connection")
    tls_context()
    return system_proxies()


class HostFetcher(Actor):
    def __init__(self, host: Host, shared: SharedState) -> None:
        self._origin = host.origin
        self._guard = None if host.trusted else shared.guard
        self._shared = shared
        self._proxy: str | None = None
        self._idle: list[Connection] = []
        self._spacer = Spacer()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._proxy = proxy_for(self._origin, await self._shared.proxies())
        try:
            yield
        finally:
            for connection in self._idle:
                connection.close()

    @handles(Exchange)
    async def exchange(self, message: Exchange) -> Answer:
        if not message.obey_retry_after:
            return Answer(await self._send(message.request))
        for _ in range(2):
            await self._shared.cooldowns.wait_for(self._origin)
            response = await self._send(message.request)
            if not self._shared.cooldowns.note(self._origin, response):
                break
            if response.status == 503 and not message.request.safe_to_repeat:
                break  # a proxy may say that of a request that it has passed on
        return Answer(response)

    async def _send(self, request: Request) -> Response:
        from trotline.fetch.connection import Connection, Dropped

        connection = self._idle.pop() if self._idle else Connection(self._origin, self._guard, self._proxy)
        try:
            if connection.used and request.safe_to_repeat:
                try:
                    return await self._send_on(connection, request)
                except Dropped:
                    pass  # the server closed an idle connection just as we reused it
            return await self._send_on(connection, request)
        finally:
            self._idle.append(connection)

    async def _send_on(self, connection: "Connection", request: Request) -> Response:
        requested_at = time.time()
        async with connection.exchange(request, self._spacer) as incoming:
            is_redirect = incoming.status in REDIRECTS and "location" in incoming.headers
            is_unwanted = is_redirect or not request.wants(incoming.headers)
            if is_unwanted and incoming.headers.get("content-length") != "0":
                body = b""  # never needed, and it could be endless
            else:
                body = await self._download(incoming)
        return Response(
            request.url, incoming.status, incoming.headers, body, requested_at, incoming.is_public
        )

    async def _download(self, incoming: "Incoming") -> bytes:
        settings = self._shared.settings
        decompressor = Decompressor(incoming.headers.get("content-encoding", ""))
        declared = incoming.headers.get("content-length", "")
        expected = int(declared) if declared.isdecimal() else 0
        body, received = bytearray(), 0

        def check_size() -> None:
            may_be_pdf = b"%PDF-".startswith(body[:5])
            setting = "max_pdf_bytes" if may_be_pdf else "max_download_bytes"
            limit = getattr(settings, setting)
            if max(len(body), received, expected) > limit:
                raise too_large(self._origin, limit, setting)

        check_size()
        async for chunk in incoming.chunks:
            received += len(chunk)
            for count, piece in enumerate(decompressor.feed(chunk)):
                body += piece
                check_size()
                if count:
                    await trio.lowlevel.checkpoint()
            check_size()
        decompressor.finish()
        return bytes(body)
