"""The server's own state, for the health tools, `doctor` and `/healthz` alike."""

import msgspec

from trotline.browser.browser import Browser
from trotline.cache.cache import Cache
from trotline.routes.manager import RouteManager
from trotline.search.inventory import Inventory, take_inventory
from trotline.search.searcher import Searcher
from trotline.settings.part import Part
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

    async def inventory(self) -> Inventory:
        routes = await self.searcher.routes()
        return await take_inventory(routes, self.route_manager, has_browser=await self.browser.available())

    async def problems(self) -> dict[str, str]:
        """Return what is wrong inside the server, by part."""
        down = (each for each in self.supervisor.snapshots() if each.state in ("down", "restarting"))
        problems = {each.name: f"{each.name} is {each.state}: {each.last_crash}" for each in down}
        if problem := (await self.cache.status()).problem:
            store = self.settings.cache_type
            problems[store] = f"the cache is in memory, because {store} failed: {problem}"
        return problems
