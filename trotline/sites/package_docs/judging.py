"""What an address says of the docs at it: whether they are a package's own, and of which version. Pure."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from trotline.fetch.urls import Url, parse_url
from trotline.sites.addresses import Site
from trotline.sites.registries.release import Link, Release

_CODE_HOST = re.compile(
    r"(?:www\.)?(?:(?:gist\.)?github\.com|raw\.githubusercontent\.com|bitbucket\.org|codeberg\.org|gitee\.com"
    r"|(?:git|gitlab|gitea|hg)\.[^/]+|sr\.ht|sourceforge\.net|launchpad\.net|code\.google\.com"
    r"|pypi\.org|pypi\.python\.org|npmjs\.(?:com|org)|crates\.io|docs\.rs/crate)/"
)
_DOCS_HOST = re.compile(r"(?:docs?|documentation)\..*")
_SUBDOMAIN = re.compile(r"(?!www\.).+\.[^.]{4,}(?:\.[^.]{2,3})?\.[^.]+")
_HOST_OF_ONE_PROJECT = re.compile(r".*\.(?:readthedocs|rtfd)\.(?:io|org)")
_DOCS_FOLDER = re.compile(r"(?i)/(?:docs?|documentation|manual|guide|reference)/")
_WHOLE_HOST = re.compile(r"/(?:[a-z]{2}(?:-\w\w)?/)?")
"""A language's folder holds everything too."""
_AFFIXES = re.compile(r"^(?:python|py|node|get)|(?:python|py|js|rs|project|docs?|lib|lang)$")
_VERSION_FOLDER = re.compile(r"latest|stable|current|dev|main|master|v\d+|v?\d+(?:\.(?:\d\w*|x))+")
_COMPANY_PAGE = re.compile(r"(?i)/(?:pricing|careers|contact-sales|investors)(?:\.html|/)?")


class Versioned(NamedTuple):
    """An address is parted at the folder that names its version."""

    before: str
    folder: str

    def at(self, folder: str) -> Url:
        return parse_url(f"{self.before}/{folder}/")


def versioned(url: Url) -> Versioned | None:
    """Any page under a version's folder, such as `/en/stable/`, stands for all of that folder."""
    names = url.path.split("/")[1:]
    for at, name in enumerate(names):
        if _VERSION_FOLDER.fullmatch(name):
            before = "/".join([f"{url.origin.scheme}://{url.origin}", *names[:at]])
            return Versioned(before, name)
    return None


def folders_for(version: str) -> dict[str, str]:
    """Gives each folder that may hold its docs, with the version that it names. Exact ones come first."""
    folders = {version.lower(): version, f"v{version.lower()}": version}
    if series := re.match(r"\d+\.\d+(?=\.\d)", version):
        folders |= dict.fromkeys([series[0], f"v{series[0]}", f"{series[0]}.x"], f"{series[0]}.x")
    return folders


def version_shown(site: Site, version: str) -> str:
    names = unquote(site.folder).lower().split("/")
    return next((shown for folder, shown in folders_for(version).items() if folder in names), "")


def is_code(url: Url, release: Release) -> bool:
    """It is on a code host or a registry, or in the package's repository wherever that is."""
    place = f"{url.origin.host}{url.path}/".lower()
    repository = re.sub(r"^[\w+]+://(?:\w+@)?|(?:\.git)?/?$", "", release.repository.lower())
    return bool(_CODE_HOST.match(place) or ("/" in repository and place.startswith(f"{repository}/")))


def is_about(site: Site, link: Link, release: Release, paths: list[str]) -> bool:
    """Says whether all of the site may be the package's docs. Its first page links to `paths`."""
    host = parse_url(site.origin).origin.host
    if _HOST_OF_ONE_PROJECT.fullmatch(host) or _DOCS_FOLDER.search(site.folder):
        return True
    names = _spellings(release.purl.name.rpartition("/")[2])
    is_named = any(names & _spellings(each) for each in [*host.split(".")[:-1], *site.folder.split("/")])
    if _WHOLE_HOST.fullmatch(site.folder) and not _DOCS_HOST.fullmatch(host):
        is_apart = link.kind == "docs" and _SUBDOMAIN.fullmatch(host) is not None
        return (is_named or is_apart) and not any(map(_COMPANY_PAGE.search, paths))
    return is_named or link.kind == "docs"


def _spellings(name: str) -> set[str]:
    letters = re.sub(r"[\W_]", "", name.lower())
    return {letters, _AFFIXES.sub("", letters)} - {""}
