"""Every search route: one for each module of `engines`, and those that other packages add."""

import logging
import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from trotline.search import engines
from trotline.search.model import SearchRoute

log = logging.getLogger(__name__)

ENTRY_POINT = "trotline.engines"


@cache
def search_routes() -> tuple[type[SearchRoute], ...]:
    """In order of rank. The first call imports them all, so make it in a thread."""
    modules = [
        import_module(f"{engines.__name__}.{each.name}") for each in pkgutil.iter_modules(engines.__path__)
    ]
    found = [value for module in modules for value in vars(module).values() if _is_route(value)]
    by_name = {route.name: route for route in found}
    for plugin in plugin_routes():
        if by_name.setdefault(plugin.name, plugin) is not plugin:
            log.warning("an engine plugin is left out, because the route name %s is taken", plugin.name)
    return tuple(sorted(by_name.values(), key=lambda route: (route.rank, route.name)))


@cache
def plugin_routes() -> tuple[type[SearchRoute], ...]:
    return tuple(_load_plugins())


def _load_plugins() -> Iterator[type[SearchRoute]]:
    from importlib.metadata import entry_points  # It brings email and zipfile with it.

    for entry in entry_points(group=ENTRY_POINT):
        try:
            route = entry.load()
        except Exception as error:  # noqa: BLE001 - somebody else's code must not stop the server
            log.warning("the engine plugin %s could not be loaded: %r", entry.name, error)
            continue
        if _is_route(route):
            yield route
        else:
            log.warning(
                "the engine plugin %s is not a SearchRoute with name, operator and serves", entry.name
            )


def _is_route(value: object) -> bool:
    is_subclass = isinstance(value, type) and issubclass(value, SearchRoute)
    return is_subclass and all(hasattr(value, name) for name in ("name", "operator", "serves"))
