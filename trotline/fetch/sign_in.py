"""What keeps a person signed in to a site. Pure."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

import msgspec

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

    def __repr__(self) -> str:
        return f"<Cookie for {self.domain}>"

    def goes_to(self, host: str) -> bool:
        return f".{host}".endswith(self.domain) if self.domain.startswith(".") else host == self.domain


class SignIn(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    """It stays the same when the sign-in is renewed, and differs once the person has signed in again."""
    origin: Origin
    cookies: tuple[Cookie, ...] = ()
    headers: dict[str, str] = {}
    """These go to the origin alone."""
    storage: dict[str, str] = {}
    """This is the origin's `localStorage`, where many applications keep a token."""

    def __repr__(self) -> str:
        return f"<SignIn to {self.origin}>"

    def reaches(self, origin: Origin) -> bool:
        """Says whether a browser that holds it would send any of it there."""
        if origin.host == self.origin.host:
            return origin.port in (self.origin.port, 80, 443)
        return any(cookie.goes_to(origin.host) for cookie in self.cookies)

    def masked(self, text: str) -> str:
        """A page may print its own cookies or headers."""
        values = [*(cookie.value for cookie in self.cookies), *self.headers.values()]
        for value in sorted((each for each in values if len(each) >= 16), key=len, reverse=True):
            text = text.replace(value, "[key]")
        return text


class SignedIn(Protocol):
    """This is one owner's sign-in to one site, with the way to keep it current."""

    @property
    def sign_in(self) -> SignIn: ...

    async def renew(self, cookies: Sequence[Cookie], storage: Mapping[str, str] | None = None) -> None:
        """A browser gives all its cookies, of any site, and the origin's storage if it knows that."""
