"""The JSON API of the Python Package Index."""

import re

import msgspec
from msgspec.structs import replace

from trotline.fetch.messages import Request
from trotline.sites.registries.purl import Purl
from trotline.sites.registries.release import Form, Link, Readme, Release, withdrawn

_BASE = "https://pypi.org"
_FORMS: dict[str, Form] = {"text/markdown": "markdown", "text/x-rst": "rst", "": "rst"}
_DOCS = re.compile(r"(?i)\b(?:docs?|documentation)\b")
_HOME = re.compile(r"(?i)home\W?(?:page)?|web\W?site")
_SOURCE = re.compile(r"(?i)source\W?(?:code)?|repository|code")


class _Info(msgspec.Struct):
    version: str
    description: str | None = None
    description_content_type: str | None = None
    project_urls: dict[str, str | None] | None = None
    docs_url: str | None = None
    home_page: str | None = None
    yanked: bool = False
    yanked_reason: str | None = None


class _Project(msgspec.Struct):
    info: _Info
    releases: dict[str, msgspec.Raw] = {}


def release_request(purl: Purl) -> Request:
    return Request("/".join(filter(None, [_BASE, "pypi", purl.name, purl.version, "json"])))


def read_release(body: bytes, purl: Purl) -> Release:
    info = msgspec.json.decode(body, type=_Project).info
    purl, urls = replace(purl, version=info.version), info.project_urls or {}
    # "Documentation" comes before a label such as "Docs: Changelog".
    docs = [urls[label] for label in sorted(filter(_DOCS.search, urls), key=_says_more)]
    homes = [urls[label] for label in filter(_HOME.fullmatch, urls)]
    links = [Link(url, "docs") for url in map(_given, [*docs[:1], info.docs_url]) if url]
    links += [Link(url, "home") for url in map(_given, [*homes[:1], info.home_page]) if url]
    form = _FORMS.get((info.description_content_type or "").partition(";")[0].strip().lower(), "text")
    return Release(
        purl,
        links,
        Readme(_given(info.description), form),
        next((urls[label] or "" for label in filter(_SOURCE.fullmatch, urls)), ""),
        withdrawn(purl, "yanked", info.yanked_reason) if info.yanked else "",
    )


def versions_request(purl: Purl) -> Request:
    return release_request(replace(purl, version=""))


def read_versions(body: bytes) -> list[str]:
    project = msgspec.json.decode(body, type=_Project)
    return [*project.releases] or [project.info.version]


def readme_address(purl: Purl) -> str:
    return f"{_BASE}/project/{purl.name}/{purl.version}/"


def _says_more(label: str) -> int:
    return len(_DOCS.sub("", label))


def _given(value: str | None) -> str:
    """Old tools wrote UNKNOWN for a field that was left out."""
    return value if value and value.strip() != "UNKNOWN" else ""
