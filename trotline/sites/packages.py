"""Finds a package's docs through its registry."""

from trotline.sites.locating import Located, Locator
from trotline.sites.visiting import SiteDependencies


def is_package(url: str) -> bool:
    return url.strip().lower().startswith("pkg:")


class Packages:
    def __init__(self, using: SiteDependencies, locator: Locator) -> None:
        self._using, self._locator = using, locator

    async def locate(self, owner: str, url: str, *, fresh: bool) -> Located:
        raise NotImplementedError
