"""Tells which calls from a client that renders apps are an app's own, or give a result to an app."""

from collections.abc import Mapping

from trotline.access.patterns import Item
from trotline.dispatch.call import Caller
from trotline.dispatch.deadline import until
from trotline.gateway.apps import Apps
from trotline.gateway.gateway import Gateway, Offer
from trotline.tool_names import may_belong_to
from trotline.tools.tool_list import ToolList
from trotline_protocol import apps
from trotline_protocol.jsonrpc import INVALID_PARAMS, RpcError


def renders_apps(caller: Caller) -> bool:
    return caller.request is not None and bool(apps.declared_in(caller.request.request.capabilities))


class AppCalls:
    def __init__(self, tool_list: ToolList, own: Mapping[str, Item]) -> None:
        """`own` has our own tools, by name."""
        self._list, self._own = tool_list, own

    def apps_of(self, gateway: Gateway) -> Apps:
        return Apps(
            gateway,
            lambda item: self._list.lists(item, gateway.rights),
            lambda name: self._is_our_name(gateway, name),
        )

    async def find(self, gateway: Gateway, caller: Caller, name: str) -> Offer | None:
        """It is None for an ordinary call. The caller must hold the child before it next waits."""
        if offer := gateway.current(name):
            return offer if apps.page_of(offer.definition) and self.apps_of(gateway).renders(offer) else None
        if self._is_our_name(gateway, name) or not self._list.may_list_children(gateway.rights):
            return None
        with gateway.held(), until(caller.deadline, f"starting the server of {name}", may_write=False):
            if owners := [child for child in gateway.children if may_belong_to(name, child.name)]:
                await gateway.load(owners)
            else:
                await self._list.load_listed(gateway)
            offer = self._known(gateway, name)
            if offer and (not offer.child.ready or offer.child.changed):
                # The steps must judge the tool as it is now, not as it was when its catalogue was cached.
                await offer.child.refresh()
                return self._known(gateway, name)
            return offer

    def _known(self, gateway: Gateway, name: str) -> Offer | None:
        if not (shown := self.apps_of(gateway)):
            return None
        if offer := shown.find(name):
            return offer
        # An app's call must not pass to another server's tool.
        if shown.is_bare(name) and not (name in self._own and gateway.rights.permits(self._own[name])):
            raise RpcError(INVALID_PARAMS, f"Unknown tool: {name[:200]}. No listed app may call it.")
        return next(
            (each for each in gateway.offers("tools") if each.name == name and shown.renders(each)), None
        )

    def _is_our_name(self, gateway: Gateway, name: str) -> bool:
        item, rights = self._own.get(name), gateway.rights
        return item is not None and rights.permits(item) and self._list.lists(item, rights)
