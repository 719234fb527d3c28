"""What keeps a person signed in to a site. Pure."""

import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, Protocol

import msgspec

from trotline.fetch import echoes
from trotline.fetch.echoes import Secret
from trotline.fetch.guard import has_public_name
from trotline.fetch.urls import Origin


class Cookie(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    value: str
    domain: str
    """It begins with a dot if the cookie goes to subdomains too."""
    path: str = "/"
    expires: float = 0
    """This is a time by the wall clock, or 0 for a cookie that names none."""
    secure: bool = False
    http_only: bool = False
    same_site: Literal["", "Strict", "Lax", "None"] = ""
    port: int = 0
    """A browser binds it to this port. It is 0 where that is not known."""

    def __repr__(self) -> str:
        return f"<Cookie for {self.domain}>"

    @property
    def key(self) -> tuple[str, str, str]:
        """A cookie replaces another that has the same."""
        return self.name, self.domain, self.path

    @property
    def is_live(self) -> bool:
        return not self.expires or self.expires > time.time()

    def goes_to(self, host: str) -> bool:
        return f".{host}".endswith(self.domain) if self.domain.startswith(".") else host == self.domain


class Ticket(msgspec.Struct, frozen=True, omit_defaults=True):
    """It names a sign-in and holds no secret, so it may go into a cache's key, a page or a worker."""

    owner: str
    origin: Origin
    id: str
    only_pages: bool = False
    """We chose the address ourselves, so none that seems to sign out or change something is requested."""

    def covers(self, origin: Origin) -> bool:
        """The site is the origin, its twin with or without www, and the subdomains of those."""
        return is_within(origin.host, site_name(self.origin.host)) and _is_port_of(self.origin, origin.port)

    def may_go_to(self, origin: Origin) -> bool:
        return self.covers(origin) and (origin.scheme == "https" or self.origin.scheme == "http")


class SignIn(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    id: str
    """It stays the same when the sign-in is renewed, and differs once the person has signed in again."""
    origin: Origin
    cookies: tuple[Cookie, ...] = ()
    headers: dict[str, str] = {}
    """These go to the origin alone."""
    storage: dict[str, str] = {}
    """This is the origin's `localStorage`, where many applications keep a token."""
    retired: tuple[Secret, ...] = ()
    """Its holder has seen these replaced. They are still masked, but never stored."""

    def __repr__(self) -> str:
        return f"<SignIn to {self.origin}>"

    def reaches(self, origin: Origin) -> bool:
        """Says whether a browser that holds it would send any of it there."""
        if origin.host == self.origin.host:
            return origin.port in (self.origin.port, 80, 443)
        return any(cookie.goes_to(origin.host) for cookie in self.cookies)

    def takes(self, cookie: Cookie) -> bool:
        """Says whether the cookie is the site's, or is for a host whose cookies the sign-in began with."""
        if cookie.port and not _is_port_of(self.origin, cookie.port):
            return False
        return (
            cookie.goes_to(self.origin.host)
            or is_within(cookie.domain.removeprefix("."), site_name(self.origin.host))
            or any(each.domain == cookie.domain for each in self.cookies)
        )

    def masked(self, text: str, address: str = "") -> str:
        """A page may print its own cookies or headers. `address` is the page's, if the text lacks it."""
        return echoes.masked(text, self.secrets, address)

    @cached_property
    def secrets(self) -> tuple[Secret, ...]:
        found = [
            *(echoes.in_cookie(each.name, each.value, http_only=each.http_only) for each in self.cookies),
            *map(echoes.in_header, self.headers.values()),
            *(echoes.in_storage(key, value) for key, value in self.storage.items()),
        ]
        return (*self.retired, *(secret for each in found for secret in each))


class SignedIn(Protocol):
    """This is one owner's sign-in to one site, with the way to keep it current."""

    @property
    def sign_in(self) -> SignIn: ...

    @property
    def ticket(self) -> Ticket: ...

    async def renew(self, cookies: Sequence[Cookie], storage: Mapping[str, str] | None = None) -> None:
        """A browser gives all its cookies, of any site, and the origin's storage if it knows that."""


def site_name(host: str) -> str:
    return host.removeprefix("www.") if host.count(".") > 1 else host


def _is_port_of(site: Origin, port: int) -> bool:
    """On a local host, each port is another program."""
    return port == site.port or ({port, site.port} <= {80, 443} and has_public_name(site.host))


def is_within(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
