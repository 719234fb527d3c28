"""Streamable HTTP in both eras, and the older pair of an event stream and posts."""

import asyncio
from collections.abc import AsyncIterator, Mapping

import aiohttp
import msgspec
from yarl import URL

from bench.clients.events import EventParser
from bench.clients.link import Disconnected, HttpRefused, Link, Receiver
from trotline_protocol import headers
from trotline_protocol.revisions import MODERN

BROKEN = (aiohttp.ClientError, OSError)

_POSTING = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
_LINGER_SECONDS = 1
"""Some servers never end the response to a cancelled request."""


class Pooled(Link):
    """Keeps connections alive. The pool has no cap, or a cancellation could wait behind its own request."""

    def __init__(self, url: str, token: str | None) -> None:
        super().__init__()
        self.url = URL(url)
        self.pool = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers={"authorization": f"Bearer {token}"} if token else None,
            skip_auto_headers=("user-agent", "accept-encoding"),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),  # the client sets the deadlines
        )

    async def drop(self) -> None:
        await super().drop()
        await self.pool.close()

    async def ask(self, method: str, url: URL, extra: Mapping[str, str], message: dict | None = None) -> None:
        """A request whose response says only whether it was accepted."""
        body = message and msgspec.json.encode(message)
        try:
            async with self.pool.request(
                method, url, data=body, headers={**_POSTING, **extra}, allow_redirects=False
            ) as response:
                await _check(response)
                await response.read()
        except BROKEN as error:
            raise Disconnected(repr(error)) from error


class Streamable(Pooled):
    """Opens no GET stream, so it hears only what belongs to its requests."""

    async def open(self, client: Receiver) -> None:
        self.client = client
        self._session: dict[str, str] = {}
        self._posts: dict[str, asyncio.Task] = {}

    async def send(self, message: dict) -> None:
        if "id" in message and "method" in message:
            self._posts[message["id"]] = task = self.spawn(self._exchange(message))
            task.add_done_callback(lambda _: self._posts.pop(message["id"]))
        else:
            await self.ask("POST", self.url, self._headers(message), message)

    async def cancel(self, request_id: str) -> None:
        post = self._posts.get(request_id)
        if self.client.revision != MODERN:
            if post:
                asyncio.get_running_loop().call_later(_LINGER_SECONDS, post.cancel)
            await super().cancel(request_id)
        elif post:
            post.cancel()  # this closes its connection, which is how that era cancels

    async def say_goodbye(self) -> None:
        if self._session:
            await self.ask("DELETE", self.url, self._headers({}))

    def _headers(self, message: dict) -> dict[str, str]:
        if self.client.revision == MODERN:
            return headers.for_request(message.get("method", ""), message.get("params", {}))
        if message.get("method") == "initialize":
            return {}
        return {headers.VERSION: self.client.revision, **self._session}

    async def _exchange(self, request: dict) -> None:
        try:
            async with self.pool.post(
                self.url,
                data=msgspec.json.encode(request),
                headers=_POSTING | self._headers(request),
                allow_redirects=False,
            ) as response:
                await self._read(request, response)
            if self.client.awaits(request["id"]):
                raise Disconnected("the response ended without the reply")
        except Disconnected as error:
            self.client.fail(request["id"], error)
        except BROKEN as error:
            self.client.fail(request["id"], Disconnected(repr(error)))

    async def _read(self, request: dict, response: aiohttp.ClientResponse) -> None:
        # The modern era gives some JSON-RPC errors an HTTP status too.
        if response.status >= 300 and request["id"].encode() not in await response.read():
            await _check(response)
        if request["method"] == "initialize" and headers.SESSION in response.headers:
            self._session = {headers.SESSION: response.headers[headers.SESSION]}
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            async for name, data in _events(response):
                if name == b"message":
                    self.client.deliver(data)
        elif body := await response.read():
            self.client.deliver(body)


class Sse(Pooled):
    async def open(self, client: Receiver) -> None:
        self.client = client
        try:
            response = await self.pool.get(
                self.url, headers={"accept": "text/event-stream"}, allow_redirects=False
            )
            await _check(response)
            name, data = await anext(events := _events(response), (b"", b""))
        except BROKEN as error:
            raise Disconnected(repr(error)) from error
        self._endpoint = self.url.join(URL(data.decode()))
        if name != b"endpoint" or self._endpoint.origin() != self.url.origin():
            raise Disconnected("the stream did not begin with an endpoint on the same server")
        self.spawn(self._read(events))

    async def send(self, message: dict) -> None:
        await self.ask("POST", self._endpoint, {}, message)

    async def _read(self, events: AsyncIterator[tuple[bytes, bytes]]) -> None:
        try:
            async for name, data in events:
                if name == b"message":
                    self.client.deliver(data)
        except BROKEN as error:
            self.client.end(repr(error))
        else:
            self.client.end("the event stream ended")


async def _check(response: aiohttp.ClientResponse) -> None:
    if response.status >= 300:
        raise HttpRefused(response.status, await response.text(errors="replace"))


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[tuple[bytes, bytes]]:
    parser = EventParser()
    async for chunk in response.content.iter_any():
        for event in parser.feed(chunk):
            yield event
