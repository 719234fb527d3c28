"""URIs that name a child's resource along with the child, since two children may use the same one."""

import re
from urllib.parse import quote, unquote

_ANY_SCHEME = "trotline://servers/"
_SCHEME = r"([A-Za-z][A-Za-z0-9+.-]*://)"
_OWN = re.compile(rf"{_SCHEME}(.*)", re.DOTALL)
_QUALIFIED = re.compile(rf"{_SCHEME}via\.trotline/([^/]+)/(.*)", re.DOTALL)


def wrapped(server: str, uri: str) -> str:
    return f"{_ANY_SCHEME}{quote(server, '')}/{uri}"


def qualified(server: str, uri: str) -> str:
    """It keeps the scheme, which an app needs, and the end of the path, which a skill needs."""
    own = _OWN.fullmatch(uri)
    return f"{own[1]}via.trotline/{quote(server, '')}/{own[2]}" if own else wrapped(server, uri)


def taken_apart(uri: str) -> tuple[str, str] | None:
    """The server and its own URI, if either function above made this one."""
    if uri.startswith(_ANY_SCHEME):
        server, _, own = uri.removeprefix(_ANY_SCHEME).partition("/")
        return unquote(server), own
    parts = _QUALIFIED.fullmatch(uri)
    return (unquote(parts[2]), parts[1] + parts[3]) if parts else None
