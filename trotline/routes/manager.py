"""Knows which routes can be used, and gives each its actor."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from trotline.failures import Failure, NeedsKey, Unavailable
from trotline.routes.actor import AskRoute, RouteActor, RouteDependencies, load_cooldown
from trotline.routes.health import CoolingDown, Health
from trotline.routes.route import Answer, Declined, Query, Route
from trotline.settings.model import SettingsError
from trotline_actors.actor import Actor
from trotline_actors.ref import Ref

AnyRoute = type[Route[Any, Any]]
R = TypeVar("R", bound=Route[Any, Any])

AUTOMATION_FORBIDDEN = "automation-forbidden"
"""This name turns off every route but those that declare that their service allows automation."""


def names_of(route: AnyRoute) -> set[str]:
    """What turns a route off: its own name, or its service's, as `bing` does for `bing-news`."""
    names = {route.name, route.name.partition("-")[0], *route.other_names()}
    return names if route.forbids_automation is False else names | {AUTOMATION_FORBIDDEN}


@dataclass(frozen=True)
class _RunningRoute:
    actor: Ref
    health: Health


class RouteManager:
    def __init__(
        self,
        spawn: Callable[[str, Callable[[], Actor]], Ref],
        dependencies: RouteDependencies,
        environment: Mapping[str, str],
    ) -> None:
        self._spawn = spawn
        self._dependencies = dependencies
        self._environment = {
            **environment,
            "SEARXNG_URL": dependencies.settings.searxng_url,
            "WIKIMEDIA_CONTACT": dependencies.settings.wikimedia_contact,
        }
        self._running: dict[str, _RunningRoute] = {}

    def obstacle(self, route: AnyRoute) -> Failure | None:
        """Why the route cannot be used at all, if it cannot."""
        if names := names_of(route).intersection(self._dependencies.settings.disabled_routes):
            return Unavailable(
                "it is turned off", f"Take {' and '.join(sorted(names))} out of disabled_routes"
            )
        if missing := [names.partition("|")[0] for names in route.needs if not self._value(names)]:
            return NeedsKey("it is not set up", f"Set {' and '.join(missing)}")
        return None

    def are_off_as_a_group(self, routes: Iterable[AnyRoute]) -> bool:
        """Whether a single name turns them all off, so that the service is to be left alone."""
        shared = set(self._dependencies.settings.disabled_routes)
        return bool(shared.intersection(*map(names_of, routes)))

    def configured(self, route: type[R]) -> R:
        values = {names.partition("|")[0]: self._value(names) for names in (*route.needs, *route.accepts)}
        return route({name: value for name, value in values.items() if value})

    def health(self, route: AnyRoute) -> Health:
        return self._started(route).health

    def healths(self) -> dict[str, Health]:
        return {name: each.health for name, each in self._running.items()}

    async def stored_health(self, route: AnyRoute) -> Health:
        """The health, with any cooldown that an earlier run or another server began."""
        await load_cooldown(self.configured(route), self.health(route), self._dependencies.cache)
        return self.health(route)

    async def ask(
        self,
        route: type[Route[Query, Answer]],
        query: Query,
        vet: Callable[[Query, Answer], Answer] | None = None,
    ) -> Answer:
        if obstacle := self.obstacle(route):
            raise obstacle
        if reason := route.declines(query):
            raise Declined(reason)
        if route.needs_browser:
            await self._spare_the_browser(route)
        return cast(Answer, await self._started(route).actor.ask(AskRoute(query, vet)))

    async def _spare_the_browser(self, route: AnyRoute) -> None:
        """A render costs seconds, so after any failure the route waits until that has worn off."""
        await self._dependencies.browser.require()
        health = self.health(route)
        if health.unhealthy and not health.cooldown_left:
            raise CoolingDown(f"it failed just now ({health.last_cause})", "Try again in a few minutes")

    def _value(self, names: str) -> str:
        return next(
            (value for name in names.split("|") if (value := self._environment.get(name, "").strip())), ""
        )

    def _started(self, route: AnyRoute) -> _RunningRoute:
        if route.name not in self._running:
            health = Health()
            actor = self._spawn(
                route.name, lambda: RouteActor(self.configured(route), health, self._dependencies)
            )
            self._running[route.name] = _RunningRoute(actor, health)
        return self._running[route.name]


def check_names(disabled: Iterable[str], routes: Iterable[AnyRoute]) -> None:
    """A misspelt name would leave on a route that the user believes is off."""
    names = sorted({name for route in routes for name in names_of(route)})
    if unknown := [name for name in disabled if name not in names]:
        problem = f"disabled_routes holds {unknown[0]!r}, which is no route. Remove it, or correct it"
        raise SettingsError(f"{problem}. Valid values: {', '.join(names)}.")
