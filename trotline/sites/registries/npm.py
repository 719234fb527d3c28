"""The API of the npm registry."""

from typing import Any

import msgspec
from msgspec.structs import replace

from trotline.fetch.messages import Request, get
from trotline.sites.registries.purl import Purl
from trotline.sites.registries.release import Link, Release, withdrawn


class _Dist(msgspec.Struct):
    tarball: str


class _Version(msgspec.Struct):
    """The publisher's own fields may be of any type."""

    version: str
    dist: _Dist
    homepage: Any = None
    repository: Any = None
    deprecated: Any = None


class _Package(msgspec.Struct):
    versions: dict[str, msgspec.Raw] = {}


def release_request(purl: Purl) -> Request:
    return Request(f"{_address(purl)}/{purl.version or 'latest'}")


def read_release(body: bytes, purl: Purl) -> Release:
    """The README comes from the tarball, since the metadata's may be cut, or be another version's."""
    found = msgspec.json.decode(body, type=_Version)
    purl = replace(purl, version=found.version)
    return Release(
        purl,
        [Link(found.homepage, "home")] if _text(found.homepage) else [],
        found.dist.tarball,
        _text(found.repository.get("url") if isinstance(found.repository, dict) else found.repository),
        withdrawn(purl, "deprecated", _text(found.deprecated)) if found.deprecated else "",
    )


def versions_request(purl: Purl) -> Request:
    return get(_address(purl), headers={"Accept": "application/vnd.npm.install-v1+json"})


def read_versions(body: bytes) -> list[str]:
    return [*msgspec.json.decode(body, type=_Package).versions]


def readme_address(purl: Purl) -> str:
    return f"https://www.npmjs.com/package/{purl.name}/v/{purl.version}"


def _address(purl: Purl) -> str:
    return f"https://registry.npmjs.org/{purl.name.replace('/', '%2f')}"


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
