"""Says in our own terms why the browser could not load an address."""

from contextlib import suppress
from copy import copy

from trotline.browser.gate import Gate
from trotline.failures import Failure, HttpError, InvalidArgument, RefusedAddress, Unavailable
from trotline.fetch.urls import Origin, parse_url

ABORTED = "net::ERR_ABORTED"
"""The page no longer wanted it, or it became a download."""
_ELSEWHERE = "Try another source"


def origin_of(url: str) -> Origin | None:
    with suppress(InvalidArgument):
        return parse_url("/".join(url.split("/", 3)[:3])).origin if url.startswith("http") else None
    return None


def failure_of(gate: Gate, url: str, error: str) -> Failure:
    origin, error = origin_of(url), error.removeprefix("net::")
    if origin and (failure := gate.failure_at(origin)):
        return copy(failure)
    if error in ("ERR_UNSAFE_REDIRECT", "ERR_UNKNOWN_URL_SCHEME", "ERR_INVALID_REDIRECT") or not origin:
        return not_the_web(origin)
    if error == "ERR_TOO_MANY_REDIRECTS":
        return HttpError(f"{origin} redirected too often, probably in a loop", _ELSEWHERE)
    if error in ("ERR_CONTENT_LENGTH_MISMATCH", "ERR_INCOMPLETE_CHUNKED_ENCODING"):
        return broke_off(origin)
    if error.startswith("ERR_CERT_"):
        step = "If your network inspects TLS, set SSL_CERT_FILE to its authority's certificate"
        return Unavailable(f"the certificate of {origin} is not trusted ({error})", step)
    return HttpError(f"the browser could not open {origin} ({error})", _ELSEWHERE)


def broke_off(origin: Origin) -> HttpError:
    return HttpError(f"{origin} broke off in the middle of its response", "Try again")


def not_the_web(origin: Origin | None) -> RefusedAddress:
    return RefusedAddress(
        f"{origin or 'the page'} redirected to something that is not a web address", _ELSEWHERE
    )
