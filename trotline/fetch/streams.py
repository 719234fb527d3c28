"""Long-lived connections to a server in the user's settings, through the same proxies as everything else."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urljoin, urlsplit

import trio

from trotline.failures import Unavailable
from trotline.fetch.connection import Connection, Incoming
from trotline.fetch.messages import Request
from trotline.fetch.proxies import proxy_for, system_proxies
from trotline.fetch.sockets import tls_context
from trotline.fetch.tunnels import open_tunnel
from trotline.fetch.urls import Origin, Url, parse_url
from trotline.settings.certificates import certificate_failure

_MAX_IDLE = 64


class Connector:
    """Connects to one origin. The address guard does not apply, since the user named it."""

    def __init__(self, origin: Origin, headers: Mapping[str, str], proxy: str | None) -> None:
        self._origin = origin
        self._headers = {"accept-encoding": "identity", **headers}
        self._proxy = proxy
        self._idle: list[Connection] = []

    @asynccontextmanager
    async def exchange(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncIterator[Incoming]:
        """Follows one redirect within the origin, as from `/mcp` to `/mcp/`."""
        connection = self._idle.pop() if self._idle else Connection(self._origin, None, self._proxy)
        sent = tuple((self._headers | dict(headers)).items())
        try:
            async with connection.exchange(Request(url, method, sent, body)) as response:
                if not (moved := self._moved(url, response)):
                    yield response
                    return
            async with connection.exchange(Request(moved, method, sent, body)) as response:
                yield response
        finally:
            self._idle.append(connection)
            if len(self._idle) > _MAX_IDLE:
                self._idle.pop(0).close()

    async def open_stream(self) -> trio.SocketStream | trio.SSLStream[Any]:
        origin = self._origin
        socket = await open_tunnel(origin, None, self._proxy)
        if origin.scheme == "http":
            return socket
        stream = trio.SSLStream(socket, tls_context(), server_hostname=origin.host, https_compatible=True)
        try:
            await stream.do_handshake()
        except BaseException as error:
            await trio.aclose_forcefully(socket)
            if not isinstance(error, trio.BrokenResourceError):
                raise
            raise certificate_failure(str(origin), error) or Unavailable(
                f"the TLS handshake with {origin} failed", "Check the scheme and the port"
            ) from None
        return stream

    def _moved(self, url: str, response: Incoming) -> str | None:
        if response.status not in (307, 308):
            return None
        try:
            target = urljoin(url, response.headers.get("location", ""))
            return target if urlsplit(target)[:2] == urlsplit(url)[:2] else None
        except ValueError:
            return None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


@asynccontextmanager
async def open_connector(origin: Origin, headers: Mapping[str, str]) -> AsyncIterator[Connector]:
    await trio.to_thread.run_sync(tls_context, abandon_on_cancel=True)
    connector = Connector(origin, headers, proxy_for(origin, await trio.to_thread.run_sync(system_proxies)))
    try:
        yield connector
    finally:
        connector.close()


def server_url(url: str) -> Url:
    """Without its user name and password, and with a WebSocket's scheme as HTTP's."""
    return parse_url(re.sub(r"(?<=://)[^/?#]*@", "", re.sub(r"(?i)^ws", "http", url), count=1))
