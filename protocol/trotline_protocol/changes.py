"""Change notices. A notice that is already waiting is not queued again, so none need ever be dropped."""

import trio

from trotline_actors.tasks import start_detached
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RpcError, encode_notification
from trotline_protocol.outlet import Outlet

LISTS = ("tools", "prompts", "resources")

_MAX_SUBSCRIPTIONS = 1000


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
        self.uris: set[str] = set()
        self._outlet = outlet
        self._nursery = nursery
        self._meta = {"_meta": meta} if meta else {}
        self._pending: dict[tuple[str, str], None] = {}
        self._sending: trio.CancelScope | None = None

    def watch(self, uri: str) -> None:
        if len(self.uris) >= _MAX_SUBSCRIPTIONS or len(uri) > 8192:
            raise RpcError(
                INVALID_PARAMS, f"Invalid params: at most {_MAX_SUBSCRIPTIONS} URIs of 8 KB can be watched"
            )
        self.uris.add(uri)

    def tell(self, method: str, uri: str = "") -> None:
        self._pending[method, uri] = None
        if self._sending is None:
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

    def __init__(self) -> None:
        self._listeners: set[Listener] = set()

    def list_changed(self, kind: str, principal: str | None = None) -> None:
        for listener in self._of(principal):
            if kind in listener.lists:
                listener.tell(f"notifications/{kind}/list_changed")

    def resource_updated(self, uri: str, principal: str | None = None) -> None:
        for listener in self._of(principal):
            if uri in listener.uris:
                listener.tell("notifications/resources/updated", uri)

    def watchers(self, uri: str, principal: str | None = None) -> set[str]:
        return {listener.principal for listener in self._of(principal) if uri in listener.uris}

    def _of(self, principal: str | None) -> list[Listener]:
        return [listener for listener in self._listeners if principal in (None, listener.principal)]

    def add(self, listener: Listener) -> None:
        self._listeners.add(listener)

    def remove(self, listener: Listener) -> None:
        self._listeners.discard(listener)
        listener.close()
