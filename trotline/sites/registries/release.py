"""What a registry says of one version of a package, and what each registry's module provides."""

from typing import Literal, Protocol

import msgspec

from trotline.extract.text import one_line
from trotline.fetch.messages import Request
from trotline.sites.registries.purl import Purl

Form = Literal["markdown", "rst", "text", "html"]
_LONGEST_REASON = 200


class Link(msgspec.Struct, frozen=True):
    url: str
    kind: Literal["built", "docs", "home"]
    """The registry's own service `built` the docs there. The others are what the publisher calls it."""


class Readme(msgspec.Struct, frozen=True):
    text: str
    form: Form


class Release(msgspec.Struct, frozen=True):
    purl: Purl
    """It has the version."""
    links: list[Link]
    """The most promising comes first."""
    readme: Readme | str
    """A string is the address of a file that holds it."""
    repository: str = ""
    warning: str = ""


class Registry(Protocol):
    """The `read_` functions run in a worker, and may raise msgspec's errors."""

    def release_request(self, purl: Purl) -> Request: ...

    def read_release(self, body: bytes, purl: Purl) -> Release | None: ...

    def versions_request(self, purl: Purl) -> Request: ...

    def read_versions(self, body: bytes) -> list[str]: ...

    def readme_address(self, purl: Purl) -> str: ...


def withdrawn(purl: Purl, how: str, reason: str | None) -> str:
    """The reason is quoted, since the publisher wrote it."""
    words = one_line((reason or "")[: 4 * _LONGEST_REASON])
    quoted = msgspec.json.encode(words[:_LONGEST_REASON] + "…" * (len(words) > _LONGEST_REASON)).decode()
    return f"Version {purl.version} is {how}." + f" Its publisher says: {quoted}" * bool(words)
