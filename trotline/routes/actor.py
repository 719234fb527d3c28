"""The actor of one route: it keeps to the rate limit, sends, has a worker parse, and cools down."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import msgspec
import trio

from trotline.browser.browser import Browser
from trotline.cache.cache import Cache, Namespace
from trotline.failures import Failure, NotFound
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.messages import Request
from trotline.fetch.redaction import without_secrets
from trotline.routes.health import REFUSALS_REMEMBERED_FOR, Cooldown, CoolingDown, Health, outcome_of
from trotline.routes.interpreting import Read, Step, Vet, advance, fall_back
from trotline.routes.route import Declined, KeyRejected, Refused, Route
from trotline.routes.throttle import Throttle
from trotline.settings.part import Part
from trotline.workers.pool import Workers
from trotline_actors.actor import Actor, Message, handles
from trotline_actors.tasks import time_limit

_COOLDOWNS = Namespace("rest", Cooldown, version=1)  # the name is part of stored keys
_MAX_REQUESTS = 8


class RouteSettings(Part, frozen=True):
    route_timeout: float
    hedge_after: float
    disabled_routes: tuple[str, ...]
    searxng_url: str
    wikimedia_contact: str


class AskRoute(Message[Any], frozen=True):
    query: Any
    vet: Callable[[Any, Any], Any] | None = None
    """Given the query and the answer, in a worker, returns the answer tidied or raises `Junk`."""

    @property
    def shared(self) -> bool:
        return True


@dataclass(frozen=True)
class RouteDependencies:
    """What every route's actor works with."""

    settings: RouteSettings
    fetcher: Fetcher
    cache: Cache
    workers: Workers
    browser: Browser


async def load_cooldown(route: Route[Any, Any], health: Health, cache: Cache) -> None:
    """An earlier run, or another server, may have been refused."""
    stored = await cache.get(_COOLDOWNS, _identity(route))
    if stored and (not health.cooldown or stored.value.until > health.cooldown.until):
        health.cooldown = stored.value


def _identity(route: Route[Any, Any]) -> object:
    """A cooldown or a rate limit belongs to a key or an address: another one is worth trying at once."""
    return route.name, dict(route.variables)


def _most_of_the_time_left() -> float:
    return round(0.85 * max(0, trio.current_effective_deadline() - trio.current_time()), 1)


class RouteActor(Actor):
    def __init__(self, route: Route[Any, Any], health: Health, dependencies: RouteDependencies) -> None:
        self._route = route
        self._health = health
        self._throttle = Throttle(
            partial(dependencies.cache.acquire, _identity(route), route.interval, route.burst)
        )
        self._dependencies = dependencies
        self._logging_in = trio.Lock()
        self._token_expires = -math.inf
        self._probe: trio.Event | None = None
        """Set when the one request that tests the route after a cooldown has ended."""

    @handles(AskRoute)
    async def ask_route(self, message: AskRoute) -> Any:
        await load_cooldown(self._route, self._health, self._dependencies.cache)
        await self._wait_for_turn()
        while self._probe is not None:
            await self._probe.wait()
            await self._wait_for_turn()
        if not self._health.refusals:
            return await self._ask(message)
        self._probe = probe = trio.Event()
        try:
            return await self._ask(message)
        finally:
            self._probe = None
            probe.set()

    async def _wait_for_turn(self) -> None:
        self._refuse_during_cooldown()
        await self._throttle.wait()
        self._refuse_during_cooldown()

    async def _ask(self, message: AskRoute) -> Any:
        started, settings = trio.current_time(), self._dependencies.settings
        try:
            with time_limit(
                settings.route_timeout, self._route.operator, "Try again, or raise route_timeout"
            ):
                answer = await self._converse(message)
        except trio.Cancelled:
            if (waited := trio.current_time() - started) >= settings.hedge_after:
                self._health.record("timeout", waited, f"{self._route.operator} was too slow")
            raise
        except Failure as failure:
            self._redact(failure)
            outcome = "empty" if isinstance(failure, NotFound) else outcome_of(failure)
            self._health.record(outcome, trio.current_time() - started, failure.cause)
            if isinstance(failure, Refused):
                await self._start_cooldown(failure)
            elif isinstance(failure, NotFound | Declined):
                await self._forget_refusals()
            raise
        self._health.record("results" if answer else "empty", trio.current_time() - started)
        await self._forget_refusals()
        if pause := self._route.pause_after(answer):
            asked = Refused(f"{self._route.operator} asked for a pause", rest=pause)
            await self._store(self._health.cooldown_after(asked, refusals=0))
        return answer

    async def _converse(self, message: AskRoute) -> Any:
        had_token = await self._log_in()
        try:
            return await self._exchange(message)
        except KeyRejected:
            if not had_token:
                raise
        self._token_expires = -math.inf  # the service may revoke a token early
        await self._log_in()
        return await self._exchange(message)

    async def _log_in(self) -> bool:
        """Get a token if the route needs one. Returns whether an earlier one is in use."""
        async with self._logging_in:
            if trio.current_time() < self._token_expires:
                return True
            if request := self._route.login():
                login = await self._step(Step[tuple[str, float]], request, self._route.read_login, None)
                token, lifetime = login.answer
                self._route = replace(self._route, token=token)
                self._token_expires = trio.current_time() + lifetime * 0.9
            return False

    async def _exchange(self, message: AskRoute) -> Any:
        route, query = self._route, message.query
        vet, kind = message.vet and partial(message.vet, query), cast(Any, Step)[route.answer_type]
        step = await self._step(kind, route.request(query), partial(route.parse, query), vet)
        for _ in range(_MAX_REQUESTS - 1):
            if step.request and step.optional:
                step = await self._optional_step(kind, step.request, step.follow_up, vet)
            elif step.request:
                step = await self._step(kind, step.request, step.follow_up, vet)
        if step.request:
            raise route.not_understood()
        return step.answer

    async def _optional_step(self, kind: Any, request: Request, follow_up: bytes, vet: Vet | None) -> Any:
        try:
            with time_limit(_most_of_the_time_left(), self._route.operator):
                return await self._step(kind, request, follow_up, vet)
        except Failure as failure:
            self._redact(failure)
            if isinstance(failure, Refused):
                await self._start_cooldown(failure)
            return await self._dependencies.workers.run_as(kind, fall_back, follow_up, failure, vet)

    async def _step(self, kind: Any, request: Request, read: Read | bytes, vet: Vet | None) -> Any:
        dependencies, finished = self._dependencies, True
        if self._route.needs_browser:
            # A page that never settles uses nearly all of its time, so some is kept for parsing.
            with time_limit(_most_of_the_time_left(), f"rendering the page of {self._route.operator}"):
                response, finished = await dependencies.browser.render(request.url)
        else:
            request = msgspec.structs.replace(request, metered=bool(self._route.secrets))
            response = await dependencies.fetcher.fetch(request, obey_retry_after=False)
        try:
            step = await dependencies.workers.run_as(
                kind, advance, self._route, read, response, vet, finished
            )
        except Failure:
            self._health.failed = response, self._route.secrets
            raise
        if not step.answer and not step.request:  # a changed layout may look like this
            self._health.failed = response, self._route.secrets
        return step

    def _refuse_during_cooldown(self) -> None:
        if (cooldown := self._health.cooldown) and (left := cooldown.remaining) > 0:
            cause = f"{cooldown.cause}, so it is cooling down for {left:.0f} s more"
            raise CoolingDown(cause, cooldown.next_step, left)

    async def _start_cooldown(self, refusal: Refused) -> None:
        health = self._health
        with trio.CancelScope(shield=True):
            # Requests that were already on their way when the first was refused count as that one.
            refusals = max(1, health.refusals) if health.cooldown_left else health.refusals + 1
            health.cooldown = health.cooldown_after(refusal, refusals, self._route.backoff)
            await load_cooldown(self._route, health, self._dependencies.cache)
            await self._store(health.cooldown)

    async def _forget_refusals(self) -> None:
        if self._health.refusals:
            await load_cooldown(self._route, self._health, self._dependencies.cache)
            if not self._health.cooldown_left:
                await self._store(Cooldown(time.time(), "", ""))

    async def _store(self, cooldown: Cooldown) -> None:
        self._health.cooldown, seconds = cooldown, cooldown.remaining
        with trio.CancelScope(shield=True):
            await self._dependencies.cache.put(
                _COOLDOWNS,
                _identity(self._route),
                cooldown,
                fresh_for=seconds,
                keep_for=seconds + REFUSALS_REMEMBERED_FOR,
            )

    def _redact(self, failure: Failure) -> None:
        """A service may quote a key back in its error."""
        failure.cause = without_secrets(failure.cause, self._route.secrets)
        failure.args = (failure.cause, failure.next_step)
