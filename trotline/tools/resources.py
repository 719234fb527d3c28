"""Jiro's resources, under our name and under its own."""

from datetime import UTC, datetime

from msgspec.structs import asdict

from trotline.routes.manager import RouteManager
from trotline.search.policies import policy_links
from trotline.search.registry import plugin_routes
from trotline.search.searcher import Searcher
from trotline.settings.part import Part
from trotline.tools.declaring import resource
from trotline.tools.monitor import Monitor
from trotline.tools.social import describe_platforms


class Limits(Part, frozen=True):
    max_message_bytes: int
    max_in_flight: int
    max_download_bytes: int
    max_pdf_bytes: int
    max_redirects: int
    read_timeout: float
    route_timeout: float
    search_timeout: float
    per_host_requests: int
    parse_timeout: float
    parse_memory_bytes: int
    cache_max_bytes: int


@resource("trotline://engines", "jiro://engines")
async def engines(monitor: Monitor) -> object:
    """The search engines and their types."""
    inventory = await monitor.inventory()
    return [inventory.describe(engine) for engine in inventory.engines]


@resource("trotline://compliance", "jiro://compliance")
async def compliance(monitor: Monitor) -> object:
    """Who receives each engine's requests, and what they say of automated use. Not legal advice."""
    inventory = await monitor.inventory()
    return {
        "generated_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "engines": {
            engine: {
                **policy_links(engine),
                "routes": [
                    {
                        "name": each.route.name,
                        "operator": each.route.operator,
                        "terms": each.route.terms,
                        "forbids_automation": each.route.forbids_automation,
                        "in_use": not each.obstacle,
                    }
                    for each in inventory.of(engine)
                ],
            }
            for engine in inventory.engines
        },
    }


@resource("trotline://social_platforms", "jiro://social_platforms")
async def social_platforms(route_manager: RouteManager) -> object:
    """The social platforms that have a reader of their own."""
    return {"platforms": await describe_platforms(route_manager)}


@resource("trotline://plans", "jiro://plans")
async def plans(limits: Limits) -> object:
    """The one plan, which is free, and the limits in force."""
    return {
        "plans": [
            {
                "name": "free",
                "requests_per_minute": None,
                "requests_per_day": None,
                "max_results": 100,
                "limits": asdict(limits),
            }
        ]
    }


@resource("trotline://plugins", "jiro://plugins")
async def plugins(searcher: Searcher) -> object:
    """The engines that other packages have added."""
    await searcher.routes()
    return {
        "plugins": {"engines": [route.name for route in plugin_routes()], "search": [], "datasources": []}
    }
