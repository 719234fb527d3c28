"""Package URLs, such as `pkg:pypi/httpx@0.28.1`. Pure."""

import re
from urllib.parse import parse_qs, unquote

import msgspec

from trotline.failures import InvalidArgument

_NAMES = {
    "pypi": r"[a-z0-9][a-z0-9-]*",
    "npm": r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*",
    "cargo": r"\w[\w-]*",
}
_VERSION = r"\w[\w.+!-]*"
_LONGEST = 214
_EXAMPLES = "Give one such as pkg:pypi/httpx, pkg:npm/@scope/name or pkg:cargo/serde@1.0.200"


class Purl(msgspec.Struct, frozen=True):
    type: str
    name: str
    """It includes any scope."""
    version: str = ""
    readme: bool = False
    """Only the README is meant."""

    def __str__(self) -> str:
        return f"pkg:{self.type}/{self.name}{'@' * bool(self.version)}{self.version}{'#README' * self.readme}"

    @property
    def is_valid(self) -> bool:
        """Its parts can then stand in an address as they are."""
        return (
            max(len(self.name), len(self.version)) <= _LONGEST
            and re.fullmatch(_NAMES[self.type], self.name, re.ASCII) is not None
            and re.fullmatch(f"(?:{_VERSION})?", self.version, re.ASCII) is not None
        )


def is_package(url: str) -> bool:
    return url.strip().lower().startswith("pkg:")


def parse_purl(text: str) -> Purl:
    """Beyond the specification, a scope's `@` need not be escaped."""
    rest, _, subpath = text.strip()[len("pkg:") :].partition("#")
    rest, _, qualifiers = rest.partition("?")
    kind, _, rest = rest.strip("/").partition("/")
    if (kind := kind.lower()) not in _NAMES:
        raise InvalidArgument(
            f"packages can be of the types {', '.join(_NAMES)}, not {kind[:20]!r}",
            "Give the address of the package's docs",
        )
    if "repository_url" in parse_qs(qualifiers.lower()):  # The public package of that name may be another.
        raise InvalidArgument(
            "only the public registry can be asked", "Leave out repository_url, or give the docs' address"
        )
    if (subpath := subpath.strip("/").lower()) not in ("", "readme"):
        raise InvalidArgument("the only part of a package that can be named is #README", _EXAMPLES)
    name, _, version = rest[1:].partition("@")
    name, version = unquote(rest[:1] + name).rstrip("/"), unquote(version)
    if kind == "pypi":
        name, version = re.sub(r"[-_.]+", "-", name).lower(), version.lower()
    purl = Purl(kind, name, "" if version == "latest" else version, bool(subpath))
    if not purl.is_valid:
        raise InvalidArgument("that is not a package's name with one exact version or none", _EXAMPLES)
    return purl
