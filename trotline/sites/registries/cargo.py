"""The API of Rust's registry, and the addresses of the docs that are built for its crates."""

from urllib.parse import quote

import msgspec

from trotline.fetch.messages import Request
from trotline.sites.registries.purl import Purl
from trotline.sites.registries.release import Link, Release, withdrawn

_DOCS = "https://docs.rs"


class _Crate(msgspec.Struct):
    name: str
    default_version: str | None = None


class _Version(msgspec.Struct):
    num: str
    yanked: bool = False
    yank_message: str | None = None
    documentation: str | None = None
    repository: str | None = None


class _Answer(msgspec.Struct):
    crate: _Crate
    versions: list[_Version]


def release_request(purl: Purl) -> Request:
    """The registry allows one request a second."""
    return Request(f"https://crates.io/api/v1/crates/{purl.name}?include=versions", spacing=1)


def read_release(body: bytes, purl: Purl) -> Release | None:
    answer = msgspec.json.decode(body, type=_Answer)
    wanted = purl.version or answer.crate.default_version
    found = next((each for each in answer.versions if wanted in (each.num, each.num.partition("+")[0])), None)
    if not found:
        return None
    purl = Purl(purl.type, answer.crate.name, found.num, purl.readme)
    # The pages under a version's number may be marked `noindex`, which those under `latest` are not.
    folders = [found.num, *["latest"] * (found.num == answer.crate.default_version)]
    links = [Link(f"{_DOCS}/{purl.name}/{folder}/", "built") for folder in folders]
    if found.documentation and "//docs.rs/" not in found.documentation:
        links.append(Link(found.documentation, "docs"))
    warning = withdrawn(purl, "yanked", found.yank_message) if found.yanked else ""
    return Release(purl, links, readme_address(purl), found.repository or "", warning)


def versions_request(purl: Purl) -> Request:
    return release_request(purl)


def read_versions(body: bytes) -> list[str]:
    return [each.num for each in msgspec.json.decode(body, type=_Answer).versions]


def readme_address(purl: Purl) -> str:
    return f"https://static.crates.io/readmes/{purl.name}/{purl.name}-{quote(purl.version)}.html"
