"""HTTP requests and responses as plain values, which can be shared, compared and sent to a worker."""

import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import msgspec

from trotline.decoding import decode
from trotline.fetch.sign_in import Ticket

Fields = Mapping[str, str | int | None]


class Request(msgspec.Struct, frozen=True):
    url: str
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    trusted: bool = False
    """The user named this host, so the address guard lets it through. Redirects elsewhere are checked."""
    follow_redirects: bool = True
    metered: bool = False
    """It may be paid for, so whatever its method it is not sent again unless it was plainly refused."""
    spacing: float = 0
    """The least seconds between writing this and the last spaced request to its origin."""
    only_types: tuple[str, ...] = ()
    """If there are any, a body is downloaded only if its Content-Type holds one of them."""
    sign_in: Ticket | None = None
    """It is used if the URL is on its site, and then for each redirect that is too."""

    def wants(self, headers: Mapping[str, str]) -> bool:
        declared = headers.get("content-type", "").lower()
        return not self.only_types or any(each in declared for each in self.only_types)

    @property
    def safe_to_repeat(self) -> bool:
        return self.method in ("GET", "HEAD", "OPTIONS") and not self.metered

    def __repr__(self) -> str:
        return f"<Request {self.method}>"  # the rest may hold a key


class Response(msgspec.Struct, frozen=True):
    url: str
    """Where the last redirect led."""
    status: int
    headers: dict[str, str]
    """By lower-case name. The values of `set-cookie` are one to a line."""
    body: bytes
    requested_at: float = 0
    """The request began at this time, by the wall clock."""
    is_public: bool = True
    """It came from a public address. Behind a proxy, only the host's name can tell."""
    earlier: "tuple[Response, ...]" = ()
    """It depends on these, which have no bodies: its redirects, or what a rendered page loaded."""
    is_signed: bool = False
    """A sign-in was used for it, which makes it private whatever its headers say."""

    def __repr__(self) -> str:
        return f"<Response {self.status}, {len(self.body)} bytes>"

    @property
    def text(self) -> str:
        return decode(self.body, self.headers.get("content-type"))

    def json(self) -> Any:
        return msgspec.json.decode(self.body)

    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        value = self.headers.get("retry-after", "").strip()
        if value.isascii() and value.isdecimal():
            return float(value)
        until = parse_http_date(value)
        return None if until is None else max(0.0, until - time.time())


def get(url: str, query: Fields | None = None, *, headers: Mapping[str, str] | None = None) -> Request:
    """Fields that are None are left out."""
    return Request(_with_query(url, query), headers=tuple((headers or {}).items()))


def post_json(
    url: str,
    body: Mapping[str, object],
    *,
    query: Fields | None = None,
    headers: Mapping[str, str] | None = None,
) -> Request:
    content = msgspec.json.encode({name: value for name, value in body.items() if value is not None})
    all_headers = {"Content-Type": "application/json", **(headers or {})}
    return Request(_with_query(url, query), "POST", tuple(all_headers.items()), content)


def post_form(url: str, form: Fields, *, headers: Mapping[str, str] | None = None) -> Request:
    all_headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
    return Request(url, "POST", tuple(all_headers.items()), _encode(form).encode())


def parse_http_date(text: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parts = parsedate_tz(text)
        return float(mktime_tz(parts)) if parts else None
    except (OverflowError, ValueError):
        return None


def _with_query(url: str, query: Fields | None) -> str:
    return f"{url}?{_encode(query)}" if query else url


def _encode(fields: Fields) -> str:
    return urlencode({name: value for name, value in fields.items() if value is not None})
