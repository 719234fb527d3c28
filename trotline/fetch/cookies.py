"""Cookies by RFC 6265: which of them a request gets, and what a response does to them. Pure."""

import re
import time
from collections.abc import Iterable, Sequence

from trotline.fetch.guard import literal_address
from trotline.fetch.messages import parse_http_date
from trotline.fetch.sign_in import Cookie
from trotline.fetch.urls import Url

MOST_COOKIES = 300
_LARGEST = 4096
_LONGEST_LIFE = 400 * 86400
_SLACK = 0.1
"""A cookie whose life grew by less than this share is not worth a write. Many sites extend it each time."""
_CONTROLS = re.compile(r"[\x00-\x1f\x7f;]")


def header_for(cookies: Iterable[Cookie], url: Url) -> str:
    host, is_secure = url.origin.host, url.origin.scheme == "https" or _is_loopback(url.origin.host)
    sent = [
        each
        for each in cookies
        if each.is_live and each.goes_to(host) and _is_under(url.path, each.path) and is_secure >= each.secure
    ]
    sent.sort(key=lambda each: -len(each.path))
    text = "; ".join(f"{each.name}={each.value}" if each.name else each.value for each in sent)
    return text.encode(errors="replace").decode("latin-1")


def after_response(cookies: Sequence[Cookie], url: Url, set_cookie: str) -> list[Cookie]:
    """The header has one cookie to a line."""
    lines = set_cookie.encode("latin-1", "replace").decode(errors="replace").split("\n")[:MOST_COOKIES]
    given = filter(None, (_parsed(line, url) for line in lines))
    return [each for each in {each.key: each for each in (*cookies, *given)}.values() if each.is_live]


def merged(stored: Sequence[Cookie], before: Sequence[Cookie], after: Sequence[Cookie]) -> tuple[Cookie, ...]:
    """Applies what changed from `before` to `after`, except to cookies that somebody else has changed."""
    result, old, new = ({each.key: each for each in jar if each.is_live} for jar in (stored, before, after))
    for key in old | new:
        was, now, current = old.get(key), new.get(key), result.get(key)
        if now == was or (current and current.value) != (was and was.value):
            continue
        if not now:
            del result[key]
        elif not (current and _is_as_good(current, now)):
            result[key] = now
    return tuple(result.values())[:MOST_COOKIES]


def scope_of(host: str, *, with_subdomains: bool) -> str:
    """Gives a cookie's `domain`. An address, or a name such as localhost, has no subdomains to a browser."""
    return f".{host}" if with_subdomains and "." in host and not literal_address(host) else host


def is_sendable(name: str, value: str) -> bool:
    return bool(name or value) and len(name + value) <= _LARGEST and not _CONTROLS.search(name + value)


def _is_as_good(kept: Cookie, new: Cookie) -> bool:
    if kept.value != new.value or bool(kept.expires) != bool(new.expires):
        return False
    return not kept.expires or abs(new.expires - kept.expires) < (kept.expires - time.time()) * _SLACK


def _parsed(line: str, url: Url) -> Cookie | None:
    (name, equals, value), *rest = (part.partition("=") for part in line.split(";"))
    name, value = (name.strip(), value.strip()) if equals else ("", name.strip())
    said = {key.strip().lower(): text.strip() for key, _, text in rest}
    host, domain = url.origin.host, said.get("domain", "").lower().removeprefix(".")
    domain = scope_of(domain, with_subdomains=True) if domain else host
    path = said["path"] if said.get("path", "").startswith("/") else url.path.rpartition("/")[0] or "/"
    same_site = said.get("samesite", "").title()
    cookie = Cookie(
        *(name, value, domain, path, _expiry(said), "secure" in said, "httponly" in said),
        same_site if same_site in ("Strict", "Lax", "None") else "",  # type: ignore[arg-type]
    )
    return cookie if is_sendable(name, value) and cookie.goes_to(host) else None


def _expiry(said: dict[str, str]) -> float:
    now, until = time.time(), parse_http_date(said.get("expires", ""))
    if re.fullmatch(r"-?[0-9]+", said.get("max-age", "")):
        until = now + float(said["max-age"])
    return 0 if until is None else min(until, now + _LONGEST_LIFE) if until > now else 1


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder.removesuffix('/')}/")


def _is_loopback(host: str) -> bool:
    """Browsers send a `Secure` cookie there without TLS."""
    address = literal_address(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")
