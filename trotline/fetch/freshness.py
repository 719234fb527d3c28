"""Who may reuse a response, and for how long, by its own headers (RFC 9111)."""

import re
import time
from collections.abc import Mapping

from msgspec.structs import replace

from trotline.fetch.messages import Response, parse_http_date

NO_CACHE = ("Cache-Control", "no-cache")
"""This request header makes every cache on the way ask the site."""

_DIRECTIVE = re.compile(r'([\w-]+)(?:\s*=\s*(?:"([^"]*)"|([^\s,;]*)))?')
_KEPT_HEADERS = ("cache-control", "pragma", "expires", "last-modified", "etag", "vary")
_HEURISTIC_STATUSES = (200, 203, 204, 300, 301, 308)
_HEURISTIC_SHARE = 0.1
_SETTLED_SECONDS = 2
"""A file that changed this recently can change again and keep its `Last-Modified`, which counts seconds."""


def may_store(response: Response) -> bool:
    """A redirect or a 204 holds none of the content, so its `no-store` only keeps it from being reused."""
    parts = (each for each in response.earlier if each.status != 204 and not 300 <= each.status < 400)
    return not any("no-store" in _directives(each) for each in (response, *parts))


def is_private(response: Response) -> bool:
    return any(each.is_signed or "private" in _directives(each) for each in (response, *response.earlier))


def varies(response: Response) -> bool:
    return any("vary" in each.headers for each in (response, *response.earlier))


def fresh_for(response: Response, at_most: float) -> float:
    """Gives the seconds from now for which neither the response nor any that it came by needs a check."""
    if _never_matches(response):
        return 0
    return max(0, min(at_most, *(_lifetime(each) - _age(each) for each in (response, *response.earlier))))


def checked_at(response: Response) -> float:
    """Gives the time at which the site itself last vouched for it, which `Age` puts before our request."""
    return (response.requested_at or time.time()) - _seconds(response.headers.get("age", ""))


def validators(response: Response) -> dict[str, str]:
    """Gives the request headers that ask whether this response has changed, if a 304 could be believed."""
    headers, names = response.headers, {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
    modified = parse_http_date(headers.get("last-modified", ""))
    # `Last-Modified` counts whole seconds, so it can miss a change just after the response.
    # Servers such as nginx make their `ETag` from the same time.
    if _never_matches(response) or (modified and _date(response) - modified < _SETTLED_SECONDS):
        return {}
    # A development server answers 304 for any older file, such as a backup that was moved into place.
    if not response.is_public and _stated_lifetime(response) is None:
        del names["last-modified"]
    return {asked: headers[given] for given, asked in names.items() if given in headers}


def kept_headers(response: Response) -> dict[str, str]:
    """Gives what `freshened` will need of the response."""
    return {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}


def freshened(kept: Mapping[str, str], not_modified: Response) -> Response:
    """Gives the stored response, without its body, as a 304 has updated it."""
    return replace(not_modified, status=200, headers={**kept, **not_modified.headers})


def _directives(response: Response) -> dict[str, str]:
    """The first of two with the same name counts."""
    control = response.headers.get("cache-control") or response.headers.get("pragma", "")
    return {name: quoted or bare for name, quoted, bare in reversed(_DIRECTIVE.findall(control.lower()))}


def _never_matches(response: Response) -> bool:
    """Our requests for a page are all alike, except for the cookies that the site sets on the way to it."""
    chain = (response, *response.earlier)
    names = {name.strip() for each in chain for name in each.headers.get("vary", "").lower().split(",")}
    return "*" in names or ("cookie" in names and any("set-cookie" in each.headers for each in chain[1:]))


def _lifetime(response: Response) -> float:
    directives = _directives(response)
    if "no-cache" in directives or "no-store" in directives:
        return 0
    if (lifetime := _stated_lifetime(response)) is None:
        modified = parse_http_date(response.headers.get("last-modified", ""))
        may_guess = response.is_public and response.status in _HEURISTIC_STATUSES
        lifetime = (_date(response) - modified) * _HEURISTIC_SHARE if modified and may_guess else 0
    # It binds us, since owners share the cache. A longer one is meant for a CDN, which the site can purge.
    if "s-maxage" in directives and "private" not in directives:
        return min(lifetime, _seconds(directives["s-maxage"]))
    return lifetime


def _stated_lifetime(response: Response) -> float | None:
    if (max_age := _directives(response).get("max-age")) is not None:
        return _seconds(max_age)
    if "expires" in response.headers:
        return (parse_http_date(response.headers["expires"]) or 0) - _date(response)
    return None


def _age(response: Response) -> float:
    return time.time() - min(checked_at(response), _date(response))


def _date(response: Response) -> float:
    return parse_http_date(response.headers.get("date", "")) or response.requested_at or time.time()


def _seconds(text: str) -> float:
    """The first of a list counts, and anything but a whole number counts as none."""
    digits = re.fullmatch(r"\s*([0-9]+)\s*(?:,.*)?", text)
    return min(float(digits[1]), 2.0**31) if digits else 0
