"""The server's own state, for the health tools, `doctor` and `/healthz` alike."""

import msgspec

from trotline.browser.browser import Browser
from trotline.cache.cache import Cache
from trotline.gateway.gateway import Gateway
from trotline.gateway.spawning import server_of
from trotline.routes.manager import RouteManager
from trotline.search.inventory import Inventory, take_inventory
from trotline.search.searcher import Searcher
from trotline.settings.part import Part
from trotline_actors.snapshot import Snapshot
from trotline_actors.supervisor import Supervisor


class CacheDescription(Part, frozen=True):
    cache_type: str
    cache_ttl: int


class Monitor(msgspec.Struct, frozen=True):
    supervisor: Supervisor
    searcher: Searcher
    route_manager: RouteManager
    browser: Browser
    cache: Cache
    settings: CacheDescription
    edit_problems: dict[str, str] = {}
    """This says what is wrong with the latest edit of the `settings`, `servers` or `access`, if anything."""

    def actors(self, gateway: Gateway | None = None) -> list[Snapshot]:
        """With a caller's `gateway`, it leaves out the servers that the caller may not know of."""
        snapshots = self.supervisor.snapshots()
        if gateway is None:
            return snapshots
        known = {None, *(child.name for child in gateway.known)}
        return [each for each in snapshots if server_of(each.name) in known]

    async def inventory(self) -> Inventory:
        routes = await self.searcher.routes()
        return await take_inventory(routes, self.route_manager, has_browser=await self.browser.available())

    async def problems(self, gateway: Gateway | None = None) -> dict[str, str]:
        """Return what is wrong inside the server, by part."""
        down = (each for each in self.actors(gateway) if each.state in ("down", "restarting"))
        problems = {each.name: f"{each.name} is {each.state}: {each.last_crash}" for each in down}
        if problem := (await self.cache.status()).problem:
            store = self.settings.cache_type
            problems[store] = f"the cache is in memory, because {store} failed: {problem}"
        # The cause may name a token or a server, so only the log has it.
        edits = (part for part, problem in self.edit_problems.items() if problem)
        return problems | {
            part: f"the latest edit of the {part} has a fault, which the log names" for part in edits
        }
