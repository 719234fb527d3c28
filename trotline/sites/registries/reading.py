"""Reads a registry's response with that registry's module. It runs in a worker."""

import re
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from trotline.failures import LayoutChanged
from trotline.sites.registries import cargo, npm, pypi
from trotline.sites.registries.purl import Purl
from trotline.sites.registries.release import Registry, Release

REGISTRIES: dict[str, Registry] = {"pypi": pypi, "npm": npm, "cargo": cargo}
_EITHER_SIDE = 3
_LONGEST_LINK = 500


def release_in(body: bytes, purl: Purl) -> Release | None:
    with _understood():
        release = REGISTRIES[purl.type].read_release(body, purl)
    if release and not (release.purl.version and release.purl.is_valid):
        raise _not_understood()
    return release and replace(
        release,
        links=[each for each in release.links if len(each.url) <= _LONGEST_LINK],
        repository=release.repository[:_LONGEST_LINK],
    )


def versions_near(body: bytes, purl: Purl) -> list[str]:
    """Prereleases are given only if one was asked for, or there is nothing else."""
    with _understood():
        versions = REGISTRIES[purl.type].read_versions(body)
    versions = [each for each in versions if replace(purl, version=each).is_valid]
    if not _is_prerelease(purl.version):
        versions = [each for each in versions if not _is_prerelease(each)] or versions
    versions.sort(key=_numbers)
    at = bisect(versions, _numbers(purl.version), key=_numbers) if _numbers(purl.version) else len(versions)
    return versions[max(0, at - _EITHER_SIDE) : at + _EITHER_SIDE]


def _is_prerelease(version: str) -> bool:
    return re.match(r"v?[\d.!]+(?:-|a|b|rc|dev)", version) is not None


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", version)]


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise _not_understood() from None


def _not_understood() -> LayoutChanged:
    return LayoutChanged("the registry's answer was not understood", "Give the address of the package's docs")
