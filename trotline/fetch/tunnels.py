"""Opens a plain stream of bytes to a host, directly or through the user's proxy."""

import base64
from typing import Any
from urllib.parse import unquote, urlsplit

import socksio
import trio
from socksio import socks5

from trotline.failures import NotFound, Unavailable
from trotline.fetch.guard import AddressGuard
from trotline.fetch.proxies import CHECK_PROXY, well_formed
from trotline.fetch.sockets import connect, tls_context
from trotline.fetch.urls import Origin

Tunnel = trio.SocketStream | trio.SSLStream[Any]

_LONGEST_ANSWER = 65536
_PORTS = {"http": 80, "https": 443, "socks5": 1080}


async def open_tunnel(origin: Origin, guard: AddressGuard | None, proxy: str | None) -> Tunnel:
    if not proxy:
        return await connect(origin.host, origin.port, guard)
    if guard:
        guard.check_host(origin.host, origin.port)
    at = urlsplit(proxy := well_formed(proxy))
    try:
        stream: Tunnel = await connect(at.hostname or "", at.port or _PORTS[at.scheme], None)
    except (NotFound, Unavailable) as failure:
        raise Unavailable(f"cannot reach the proxy: {failure.cause}", CHECK_PROXY) from None
    if at.scheme == "https":
        stream = trio.SSLStream(stream, tls_context(), server_hostname=at.hostname, https_compatible=True)
    is_open = False
    try:
        is_open = await (_by_socks if at.scheme == "socks5" else _by_connect)(stream, origin, proxy)
    except (trio.BrokenResourceError, socksio.SOCKSError):
        pass
    finally:
        if not is_open:
            await trio.aclose_forcefully(stream)
    if not is_open:
        raise Unavailable(f"the proxy would not connect to {origin}", CHECK_PROXY)
    return stream


def basic_login(url: str) -> str | None:
    """Gives the header's value for the user name and password in a URL."""
    login = _login(url)
    return login and f"Basic {base64.b64encode(b':'.join(login)).decode()}"


def _login(url: str) -> tuple[bytes, bytes] | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return unquote(parts.username).encode(), unquote(parts.password or "").encode()


async def _by_connect(stream: trio.abc.Stream, origin: Origin, proxy: str) -> bool:
    target = f"[{origin.host}]:{origin.port}" if ":" in origin.host else f"{origin.host}:{origin.port}"
    login = f"Proxy-Authorization: {value}\r\n" if (value := basic_login(proxy)) else ""
    await stream.send_all(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n".encode())
    answer = b""
    while (
        b"\r\n\r\n" not in answer and len(answer) < _LONGEST_ANSWER and (chunk := await stream.receive_some())
    ):
        answer += chunk
    return answer.split()[1:2] == [b"200"] and b"\r\n\r\n" in answer


async def _by_socks(stream: trio.abc.Stream, origin: Origin, proxy: str) -> bool:
    connection, login = socks5.SOCKS5Connection(), _login(proxy)

    async def ask(request: socks5.SOCKS5RequestType | socks5.SOCKS5UsernamePasswordRequest) -> object:
        connection.send(request)
        await stream.send_all(connection.data_to_send())
        return connection.receive_data(bytes(await stream.receive_some()))

    method = socks5.SOCKS5AuthMethod.USERNAME_PASSWORD if login else socks5.SOCKS5AuthMethod.NO_AUTH_REQUIRED
    if await ask(socks5.SOCKS5AuthMethodsRequest([method])) != socks5.SOCKS5AuthReply(method):
        return False
    welcome = socks5.SOCKS5UsernamePasswordReply(success=True)
    if login and await ask(socks5.SOCKS5UsernamePasswordRequest(*login)) != welcome:
        return False
    target = origin.host, origin.port
    reply = await ask(socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, target))
    return isinstance(reply, socks5.SOCKS5Reply) and reply.reply_code == socks5.SOCKS5ReplyCode.SUCCEEDED
