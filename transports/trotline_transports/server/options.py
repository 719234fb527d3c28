"""How a network server is set up."""

import math
import ssl
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

Responder = Callable[[], Awaitable[tuple[int, str, bytes]]]
"""A responder gives a status, a content type and a body."""


class PageRequest(NamedTuple):
    method: str
    query: str
    headers: Mapping[str, str]


class Page(NamedTuple):
    status: int
    headers: Mapping[str, str]
    html: str = ""


@dataclass(frozen=True, slots=True)
class Identity:
    principal: str
    expires: float = math.inf
    """By `time.time`."""
    roles: frozenset[str] = frozenset()


class InvalidToken(Exception):
    """Its message goes into a quoted header, so it is plain ASCII and holds nothing of the token."""


class InsufficientScope(InvalidToken):
    """The token is good, but only one with another scope would be of use here."""


@dataclass(frozen=True)
class TokenVerifier:
    verify: Callable[[str], Awaitable[Identity]]
    """Raises `InvalidToken`, or a `Failure` if it cannot tell. An identity is reused for up to a minute."""
    challenge: str
    """Parameters for `WWW-Authenticate`, which tell a client where to get a token."""


@dataclass(frozen=True, kw_only=True)
class NetworkOptions:
    """Times are in seconds."""

    host: str = "127.0.0.1"
    port: int = 0
    tls: ssl.SSLContext | None = None
    tokens: Mapping[str, str] = field(default_factory=dict, repr=False)
    """This maps names to secrets. With none and no verifier, anybody who can connect is served."""
    verifier: TokenVerifier | None = None
    """It checks bearer tokens that are not among `tokens`."""
    rate_limit: Callable[[str], Awaitable[float]] | None = None
    """Counts one request of a principal, and gives the time that it must wait, or 0 if it may go ahead."""
    host_names: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()
    via: str = ""
    """Our own mark in the `Via` header of requests that we send. One that comes back is a loop."""
    open_pages: Mapping[str, Responder] = field(default_factory=dict)
    """This maps paths to pages that need no token."""
    browser_pages: Mapping[str, Callable[[PageRequest], Awaitable[Page]]] = field(default_factory=dict)
    """These are for a person's browser, which has no token. Each makes its own checks."""
    documents: Mapping[str, bytes] = field(default_factory=dict)
    """JSON by path, which needs no token and which any web page may read."""
    pages: Mapping[str, Responder] = field(default_factory=dict)
    may_read_pages: Callable[[Identity], bool] = lambda _: True
    max_message: int = 16 << 20
    max_connections: int = 10_000
    max_sessions: int = 10_000
    """Each principal may have this many."""
    session_idle: float = 3600
    keep_alive: float = 15
    client_timeout: float = 30
    """A client has this long to send a request, or to read what we have written."""
    grace: float = 5
