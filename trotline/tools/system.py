"""Tools that report on the server itself, from its actors' own statistics."""

from typing import Annotated, get_args

import trio
from msgspec import Meta
from msgspec.structs import replace

from trotline import __version__
from trotline.dispatch.call import Caller
from trotline.failures import Failure
from trotline.gateway.spawning import is_owners_own
from trotline.search.inventory import Inventory, probe_query
from trotline.search.model import SearchType
from trotline.search.plan import AUTO
from trotline.search.registry import plugin_routes
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import tool
from trotline.tools.monitor import Monitor
from trotline_actors.tasks import fan_out, time_limit
from trotline_protocol.arguments import Arguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result

_FROM_HISTORY = (
    "From requests made so far. An engine that has not been asked is unknown; health_check with live asks."
)


@tool(Arguments, read_only=True, local=True)
async def list_engines(arguments: Arguments, monitor: Monitor) -> Json:
    """List the search engines, the types that each can answer here, and the keys that would add more."""
    inventory = await monitor.inventory()
    kinds = get_args(SearchType)
    return json_result(
        {
            "engines": [inventory.describe(engine) for engine in inventory.engines],
            "total": len(inventory.engines),
            "type_matrix": {
                kind: [name for name in inventory.engines if kind in inventory.types(name)] for kind in kinds
            },
            "default_engine": AUTO,
            "fallback_order": inventory.fallback_order(),
            "notes": "When a named engine cannot answer, another does, and search_metadata says so.",
        }
    )


@tool(Arguments, read_only=True, local=True)
async def monitor_status(
    arguments: Arguments, monitor: Monitor, catalogue: Catalogue, caller: Caller
) -> Json:
    """Show the server's state: its settings, the health of each search route, and each actor's statistics."""
    inventory, settings = await monitor.inventory(), monitor.settings
    verdicts = {
        engine: _from_history(inventory, engine) for engine in inventory.engines if inventory.types(engine)
    }
    return json_result(
        {
            "version": __version__,
            "engines": list(verdicts),
            "engines_registered": len(inventory.engines),
            "health": {engine: verdict["state"] for engine, verdict in verdicts.items()},
            "health_note": _FROM_HISTORY,
            "cache_enabled": settings.cache_ttl > 0,
            "cache_type": settings.cache_type,
            "cache_ttl": settings.cache_ttl,
            "plugins_enabled": bool(plugin_routes()),
            "default_engine": AUTO,
            "fallback_order": inventory.fallback_order(),
            "mcp_tools": len(catalogue.tools),
            "routes": {
                each.route.name: each.as_json()
                for each in inventory.statuses
                if each.health.outcomes or each.health.cooldown_left
            },
            "actors": [
                # The last words of one owner's instance are not for the others.
                replace(each, last_crash="") if is_owners_own(each.name) else each
                for each in monitor.actors(catalogue.gateway_of(caller))
                if each.state != "dormant" or each.counts.seconds
            ],
        }
    )


class HealthArguments(Arguments, frozen=True):
    live: Annotated[bool, Meta(description="Send each engine a search, which spends quota")] = False
    timeout: Annotated[int, Meta(ge=1, le=60, description="Seconds for each live search")] = 5


@tool(HealthArguments, read_only=True)
async def health_check(
    arguments: HealthArguments, monitor: Monitor, catalogue: Catalogue, caller: Caller
) -> Json:
    """Check the server's health. It spends no quota unless live is set."""

    async def ask(engine: str) -> Json:
        started = trio.current_time()
        try:
            with time_limit(arguments.timeout, engine):
                query = probe_query(engine, inventory.types(engine)[0])
                await monitor.searcher.search(query, substitute=False, fresh=True)
        except Failure as failure:
            return {"ok": False, "state": "failing", "error": str(failure)}
        return {"ok": True, "state": "ok", "latency_ms": round((trio.current_time() - started) * 1000)}

    inventory = await monitor.inventory()
    engines = [engine for engine in inventory.engines if inventory.types(engine)]
    verdicts = {engine: _from_history(inventory, engine) for engine in engines}
    if arguments.live:
        answers = await fan_out(ask, engines, limit=len(engines))
        verdicts = {
            name: each for name, each in zip(engines, answers, strict=True) if not isinstance(each, Failure)
        }
    problems = list((await monitor.problems(catalogue.gateway_of(caller))).values())
    unreachable = [engine for engine, verdict in verdicts.items() if verdict["ok"] is False]
    can_search = any(engine not in unreachable for engine in inventory.fallback_order())
    report = {
        "status": "unhealthy" if not can_search else "degraded" if unreachable or problems else "healthy",
        "mode": "live" if arguments.live else "passive",
        "reachable_engines": [engine for engine, verdict in verdicts.items() if verdict["ok"]],
        "unreachable_engines": unreachable,
        "services": verdicts,
    }
    return json_result(
        report
        | ({"problems": problems} if problems else {})
        | ({} if arguments.live else {"note": _FROM_HISTORY})
    )


def _from_history(inventory: Inventory, engine: str) -> Json:
    """`ok` is None for an engine that nobody has asked yet."""
    statuses = [status for status in inventory.of(engine) if not status.obstacle]
    if any(status.ready and status.health.last_outcome in ("results", "empty") for status in statuses):
        return {"ok": True, "state": "ok"}
    if troubled := [status for status in statuses if status.health.outcomes or not status.ready]:
        state = "failing" if any(status.ready for status in troubled) else "resting"
        return {"ok": False, "state": state, "error": "; ".join(status.reason for status in troubled)}
    return {"ok": None, "state": "unknown"}


@tool(Arguments, read_only=True, local=True)
async def cache_stats(arguments: Arguments, monitor: Monitor) -> Json:
    """Statistics of the cache: its size, and its hits and misses since this server started."""
    settings, lookups = monitor.settings, monitor.cache.lookups
    status = await monitor.cache.status()
    stats = {
        "enabled": settings.cache_ttl > 0,
        "type": "memory" if status.problem else settings.cache_type,
        "ttl": settings.cache_ttl,
        "hit_count": lookups["hit"] + lookups["revalidated"],
        "miss_count": lookups["miss"],
        "revalidated_count": lookups["revalidated"],
        "entries": status.usage.entries,
        "size_bytes": status.usage.size,
    }
    return json_result(stats | {"warning": status.problem} if status.problem else stats)
