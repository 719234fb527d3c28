"""Sends the requests that a registry's module builds."""

from msgspec.structs import replace

from trotline.failures import NotFound
from trotline.fetch.freshness import NO_CACHE
from trotline.fetch.messages import Request, Response
from trotline.fetch.statuses import status_failure
from trotline.sites.registries.purl import Purl
from trotline.sites.registries.reading import REGISTRIES, release_in, versions_near
from trotline.sites.registries.release import Release
from trotline.sites.visiting import SiteDependencies


async def find_release(using: SiteDependencies, purl: Purl, fresh: bool) -> Release:
    registry = REGISTRIES[purl.type]
    response = await fetch(using, registry.release_request(purl), fresh)
    if response and (release := await using.workers.run(release_in, response.body, purl)):
        return release
    package = Purl(purl.type, purl.name)
    if purl.version and (response := await fetch(using, registry.versions_request(purl), fresh)):
        near = await using.workers.run(versions_near, response.body, purl)
        step = f"Give one such as {', '.join(near)}, or none for the latest" if near else "Leave it out"
        raise NotFound(f"{package} has no version {purl.version}", step)
    raise NotFound(f"the registry has no {package}", "Check its name and type, or find it with search")


async def fetch(using: SiteDependencies, request: Request, fresh: bool) -> Response | None:
    """Gives None for what does not exist."""
    response = await using.fetcher.fetch(replace(request, headers=(*request.headers, *[NO_CACHE] * fresh)))
    if response.status in (404, 410):
        return None
    if response.status != 200:
        raise status_failure(response)
    return response
