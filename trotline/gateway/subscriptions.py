"""Keeps a child subscribed to its resources, while any client wants their changes and may have them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Protocol

import trio

from trotline.failures import Busy, Failure
from trotline.gateway.messages import Address, Watch
from trotline_actors.tasks import detach, start_detached
from trotline_protocol.changes import Changes
from trotline_protocol.jsonrpc import RpcError

_MAX_WATCHED = 100


class _Source(Protocol):
    name: str
    audience: str | None
    is_retired: bool

    async def refresh(self) -> None: ...


class Subscriptions:
    def __init__(self, child: _Source, actor: Address, changes: Changes, nursery: trio.Nursery) -> None:
        self._child, self._actor, self._changes, self._nursery = child, actor, changes, nursery
        self._aliases: dict[str, set[str]] = {}
        """For each of the server's own URIs, these are the ones that clients know."""
        self._pending: dict[str, trio.Event] = {}
        """The server has yet to accept these, so nobody may count on them."""

    async def add(self, uri: str, alias: str) -> None:
        """The resource's changes are announced under `alias`."""
        if uri not in self._aliases:
            await self._child.refresh()
        await self._wait_for_answer(uri)
        if uri in self._aliases:
            self._aliases[uri].add(alias)
            return
        if len(self._aliases) >= _MAX_WATCHED:
            cause = f"{_MAX_WATCHED} resources of {self._child.name} are being watched"
            raise Busy(cause, "Unsubscribe from some")
        self._aliases[uri], self._pending[uri] = {alias}, trio.Event()
        try:
            await self._nursery.start(self._keep_watching, uri)
        finally:
            self._pending.pop(uri).set()

    async def resume(self, uri: str, alias: str, *, is_guess: bool = False) -> None:
        """This takes over a subscription whose server has gone. A guess is dropped if it is refused."""
        await self._wait_for_answer(uri)
        if uri not in self._aliases:
            self._aliases[uri] = {alias}
            start_detached(self._nursery, self._go_on_watching, uri, is_guess)
        elif alias not in self._aliases[uri]:
            self._aliases[uri].add(alias)
            self._changes.resource_updated(alias, self._child.audience, self._child.name)

    def end(self) -> None:
        """Call it before the rules change, since the new ones may say nothing of this server."""
        for uri, aliases in self._aliases.items():
            while aliases:
                self._changes.source_gone(aliases.pop(), self._child.audience, self._child.name, uri)

    def announce(self, uri: str) -> None:
        for alias in self._aliases.get(uri, ()):
            self._changes.resource_updated(alias, self._child.audience, self._child.name)

    async def _keep_watching(self, uri: str, task_status: trio.TaskStatus[None]) -> None:
        await detach()
        begun = False

        def begin() -> None:
            nonlocal begun
            begun = True
            task_status.started()

        try:
            if error := await self._watch(uri, begin):
                raise error
        except (Failure, RpcError):
            if not begun:
                raise
        finally:
            if not begun:
                del self._aliases[uri]
        await trio.sleep(1)
        await self._go_on_watching(uri)

    async def _go_on_watching(self, uri: str, is_guess: bool = False) -> None:
        """Asking again is what restarts a child that has crashed, and resumes once a denial is lifted."""
        try:
            while not self._child.is_retired and self._has_subscribers(uri):
                if self._is_wanted(uri):
                    with suppress(Failure):  # It may have changed while nothing watched it.
                        if await self._watch(uri, partial(self.announce, uri)) and is_guess:
                            return
                await trio.sleep(1)
            if self._child.is_retired:  # Somebody may have subscribed as it was replaced.
                self.end()
        finally:
            del self._aliases[uri]

    async def _wait_for_answer(self, uri: str) -> None:
        while uri in self._pending:
            await self._pending[uri].wait()

    async def _watch(self, uri: str, begun: Callable[[], None]) -> RpcError | None:
        return await self._actor.ask(Watch(uri, begun, partial(self._is_wanted, uri)))

    def _is_wanted(self, uri: str) -> bool:
        child, aliases = self._child, self._aliases.get(uri, ())
        is_heard = any(self._changes.hearers(each, child.audience, child.name) for each in aliases)
        return is_heard and not child.is_retired

    def _has_subscribers(self, uri: str) -> bool:
        return any(self._changes.subscribers(alias, self._child.audience) for alias in self._aliases[uri])
