"""URLs as people give them, reduced to the one form that is both checked and requested."""

import re
from urllib.parse import urlsplit, urlunsplit

import idna
import msgspec

from trotline.failures import InvalidArgument

MAX_URL_LENGTH = 16_384

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HAS_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_PLAIN_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-f.]*:[0-9a-f:.]+")
_SERVED_WITHOUT_TLS = re.compile(
    r"(?:localhost|\d+\.\d+\.\d+\.\d+|\[[0-9a-f:]+\])(?:[:/?#]|$)", re.IGNORECASE
)


class Origin(msgspec.Struct, frozen=True):
    scheme: str
    host: str
    """In ASCII and lower case, without brackets."""
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"


class Url(msgspec.Struct, frozen=True):
    origin: Origin
    path: str
    query: str
    fragment: str

    def __str__(self) -> str:
        """Without the fragment, which is never sent."""
        return urlunsplit((self.origin.scheme, str(self.origin), self.path, self.query, ""))


def parse_url(text: str) -> Url:
    """Read an http or https URL. One without a scheme gets the scheme that a browser would give it."""
    text = text.strip()
    if text.startswith("<") and text.endswith(">"):
        text = text[1:-1]
    if len(text) > MAX_URL_LENGTH:
        raise InvalidArgument(f"the URL is longer than {MAX_URL_LENGTH} characters", "Give a shorter one")
    if not _HAS_SCHEME.match(text):
        text = text.removeprefix("//")
        text = f"{'http' if _SERVED_WITHOUT_TLS.match(text) else 'https'}://{text}"
    try:
        parts = urlsplit(text)
        host, port = _ascii_host(parts.hostname or ""), parts.port
    except ValueError:
        raise _not_a_url("its host or port is malformed") from None
    if parts.scheme not in _DEFAULT_PORTS:
        raise _not_a_url(f"only http and https can be read, not {parts.scheme[:20]}")
    if "@" in parts.netloc:
        raise InvalidArgument("the URL holds a user name or password", "Give it without them")
    if not _PLAIN_HOST.fullmatch(host) or len(host) > 254 or port == 0:
        raise _not_a_url("it has no valid host and port")
    if re.search(r"[\x00-\x1f\x7f]", parts.path + parts.query):
        raise _not_a_url("it holds control characters")
    origin = Origin(parts.scheme, host, port or _DEFAULT_PORTS[parts.scheme])
    return Url(origin, parts.path or "/", parts.query, parts.fragment)


def route_in(url: str) -> str:
    """Gives a fragment such as `#/guide`, which is no section: it tells a script which page to build."""
    fragment = url.partition("#")[2]
    return f"#{fragment}" if fragment.startswith(("/", "!")) and fragment.strip("/!") else ""


def _ascii_host(host: str) -> str:
    if host.isascii():
        return host

    return idna.encode(host, uts46=True).decode()


def _not_a_url(reason: str) -> InvalidArgument:
    return InvalidArgument(
        f"that is not a web address: {reason}", "Give a URL such as https://example.com/page"
    )
