"""The things that a rule can name, and whether a pattern names one."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from trotline.tool_names import full_name, may_belong_to, plain, server_spellings, spellings

RESOURCES = "resources"
"""A server's resources have this one name, since only the server knows which URIs are the same thing."""

_SEPARATOR = re.compile(r"(?=__|::)")
_WILDCARD = re.compile(r"[*?\[]")


class Item(NamedTuple):
    """A tool, a prompt, one of our own resources, or all of a server's."""

    server: str
    """It is empty for one of our own."""
    name: str
    read_only: bool = True
    is_resources: bool = False

    @classmethod
    def resources_of(cls, server: str) -> "Item":
        return cls(server, RESOURCES, is_resources=True)

    def folded(self) -> "Item":
        return self._replace(server=self.server.casefold(), name=self.name.casefold())


def matches(pattern: str, item: Item) -> bool:
    """`mcp_*` must not reach a server called `mcp_x`, so a pattern names a server or begins with `*`."""
    if not item.server:
        return fnmatchcase(item.name, pattern)
    # A name with unusual characters is listed with underscores in their place.
    names = {item.name, plain(item.name)}
    if _is_anywhere(pattern):
        return any(fnmatchcase(full_name(item.server, name), pattern) for name in names)
    if item.is_resources:
        return any(each in ("*", RESOURCES) for each in _names_in(pattern, item.server))
    if pattern in spellings(item.server, item.name):
        return True
    return any(fnmatchcase(name, each) for name in names for each in _names_in(pattern, item.server))


def covers(pattern: str, server: str) -> bool:
    """Whether it matches all that the server could offer."""
    return "*" in _names_in(pattern, server)


def may_match(pattern: str, server: str) -> bool:
    return _is_anywhere(pattern) or bool(_names_in(pattern, server)) or may_belong_to(pattern, server)


def spells_out(pattern: str, server: str) -> bool:
    """Whether it has the server's own name, and not only a wildcard that fits it."""
    return may_match(pattern, server) and not _WILDCARD.search(_SEPARATOR.split(pattern)[0])


def _is_anywhere(pattern: str) -> bool:
    return pattern.startswith("*") and not _SEPARATOR.search(pattern)


def _names_in(pattern: str, server: str) -> list[str]:
    """The part after the server's name. That name may hold a separator too, so each one is tried."""
    if pattern == "*":
        return ["*"]
    places = (found.start() for found in _SEPARATOR.finditer(pattern))
    return [
        pattern[place + 2 :]
        for place in places
        if any(
            name == pattern[:place] or fnmatchcase(name, pattern[:place]) for name in server_spellings(server)
        )
    ]
