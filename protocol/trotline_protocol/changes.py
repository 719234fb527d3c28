"""Change notices. A notice that is already waiting is not queued again, so none need ever be dropped."""

from collections.abc import Callable

import trio

from trotline_actors.tasks import start_detached
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RpcError, encode_notification
from trotline_protocol.outlet import Outlet

LISTS = ("tools", "prompts", "resources")
UPDATED = "notifications/resources/updated"

_MAX_SUBSCRIPTIONS = 1000

MayHear = Callable[[str, frozenset[str], str], bool]
"""Says whether a principal with these roles may know of changes to this source's resources."""


class Listener:
    """One client's interest. It has a task only while there is something to send."""

    def __init__(
        self,
        outlet: Outlet,
        nursery: trio.Nursery,
        lists: tuple[str, ...],
        principal: str,
        meta: Json | None = None,
    ) -> None:
        self.lists = lists
        self.principal = principal
        self.roles: frozenset[str] = frozenset()
        self.uris: set[str] = set()
        self.adrift: dict[str, tuple[str, str]] = {}
        """These of its URIs have lost their source. Each has that source's name, and its URI there."""
        self.withheld: set[tuple[str, str]] = set()
        """These URIs changed, at these sources, while it had no right to know."""
        self._outlet = outlet
        self._nursery = nursery
        self._meta = {"_meta": meta} if meta else {}
        self._pending: dict[tuple[str, str], None] = {}
        self._sending: trio.CancelScope | None = None
        self._is_held = False

    def watch(self, uri: str) -> None:
        if len(self.uris) >= _MAX_SUBSCRIPTIONS or len(uri) > 8192:
            raise RpcError(
                INVALID_PARAMS, f"Invalid params: at most {_MAX_SUBSCRIPTIONS} URIs of 8 KB can be watched"
            )
        self.uris.add(uri)

    def tell(self, method: str, uri: str = "") -> None:
        self._pending[method, uri] = None
        self._start_sending()

    def hold(self) -> None:
        """Notices wait until `release`."""
        self._is_held = True

    def release(self) -> None:
        self._is_held = False
        self._start_sending()

    def _start_sending(self) -> None:
        if self._pending and self._sending is None and not self._is_held:
            self._sending = trio.CancelScope()
            start_detached(self._nursery, self._send_pending, self._sending)

    def close(self) -> None:
        if self._sending:
            self._sending.cancel()

    async def _send_pending(self, scope: trio.CancelScope) -> None:
        with scope:
            while self._pending and not scope.cancel_called:
                del self._pending[notice := next(iter(self._pending))]
                method, uri = notice
                await self._outlet.relay(
                    encode_notification(method, self._meta | ({"uri": uri} if uri else {}))
                )
        self._sending = None


class Changes:
    """Where a service announces that something has changed, to one principal or else to all."""

    def __init__(self, may_hear: MayHear = lambda *_: True) -> None:
        """`may_hear` is asked at each notice, since a subscription outlasts the rights that it began with."""
        self._listeners: set[Listener] = set()
        self._may_hear = may_hear
        self._stirred = trio.Event()

    def list_changed(self, kind: str, principal: str | None = None) -> None:
        """Call it when rights have changed too."""
        for listener in self._of(principal):
            if kind in listener.lists:
                listener.tell(f"notifications/{kind}/list_changed")
        if kind == "resources":
            self._stirred.set()
            for listener in self._of(principal):
                withheld, listener.withheld = listener.withheld, set()
                for uri, source in withheld:
                    self._offer(listener, uri, source)

    def resource_updated(self, uri: str, principal: str | None = None, source: str = "") -> None:
        for listener in self._of(principal):
            self._offer(listener, uri, source)

    def source_gone(self, uri: str, principal: str | None, source: str, own_uri: str) -> None:
        """It counts as a change, since a read would now give something else, or fail."""
        self.resource_updated(uri, principal, source)
        for listener in self.subscribers(uri, principal):
            listener.adrift[uri] = source, own_uri
            listener.withheld.discard((uri, source))  # Later rules may say nothing of that name.
        self._stirred.set()

    async def next_adrift(self) -> list[Listener]:
        """Waits until a source has gone or the resources have changed, and gives those who lack a source."""
        await self._stirred.wait()
        self._stirred = trio.Event()
        for listener in self._listeners:
            listener.adrift = {uri: gone for uri, gone in listener.adrift.items() if uri in listener.uris}
        return [listener for listener in self._listeners if listener.adrift]

    def subscribers(self, uri: str, principal: str | None) -> list[Listener]:
        return [listener for listener in self._of(principal) if uri in listener.uris]

    def hearers(self, uri: str, principal: str | None, source: str) -> list[Listener]:
        subscribers = self.subscribers(uri, principal)
        return [each for each in subscribers if self._may_hear(each.principal, each.roles, source)]

    def _offer(self, listener: Listener, uri: str, source: str) -> None:
        if uri not in listener.uris:
            return
        if self._may_hear(listener.principal, listener.roles, source):
            listener.tell(UPDATED, uri)
        else:
            listener.withheld.add((uri, source))

    def _of(self, principal: str | None) -> list[Listener]:
        return [listener for listener in self._listeners if principal in (None, listener.principal)]

    def add(self, listener: Listener) -> None:
        self._listeners.add(listener)

    def remove(self, listener: Listener) -> None:
        self._listeners.discard(listener)
        listener.close()
