"""Opens the link to a server that has a URL."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from trotline.failures import Failure, NeedsKey, Unavailable
from trotline.fetch.streams import open_connector, server_url
from trotline.fetch.tunnels import basic_login
from trotline.gateway.entry import Entry
from trotline.gateway.oauth.authorizer import Authorizer
from trotline_protocol.client.link import Link
from trotline_transports.links.sse import SseLink, open_sse
from trotline_transports.links.stream import StreamLink
from trotline_transports.links.streamable import StreamableLink
from trotline_transports.links.websocket import open_websocket

VIA = f"1.1 trotline-{os.urandom(8).hex()}"
"""Sent to every server. If it comes back to our own port, the entry is ourselves."""


@asynccontextmanager
async def open_remote(entry: Entry, max_message: int, authorizer: Authorizer | None) -> AsyncIterator[Link]:
    socket = None

    async def explain_end() -> Failure:
        if socket and socket.met_its_size_limit:
            return Unavailable(f"a message to or from {entry.name} was too large", "Raise max_message_bytes")
        return Unavailable(f"{entry.name} closed the connection", "It connects again on the next call")

    url = server_url(entry.url)
    headers = {"via": VIA} | ({"authorization": login} if (login := basic_login(entry.url)) else {})
    headers |= {name.lower(): value for name, value in entry.headers.items()}
    if authorizer:  # or a renewal would use up the time that the first request has
        await authorizer.token()
    async with open_connector(url.origin, headers) as connector:
        exchange = partial(authorizer.exchange, connector) if authorizer else connector.exchange
        if entry.transport == "http":
            yield StreamableLink(entry.name, str(url), exchange, max_message)
        elif entry.transport == "sse":
            async with open_sse(entry.name, str(url), exchange, max_message) as events:
                yield SseLink(events, explain_end, NeedsKey)
        else:
            stream, target = await connector.open_stream(), f"{url.path}?{url.query}".removesuffix("?")
            async with open_websocket(
                entry.name, stream, str(url.origin), target, headers, max_message
            ) as socket:
                yield StreamLink(socket, explain_end)
