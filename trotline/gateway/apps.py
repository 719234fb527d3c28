"""The children's MCP Apps, as a client that renders them needs to see them.

An app calls its server's tools by their own names, and some clients pass on only the names that we list.
"""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from trotline.access.patterns import Item
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway, Offer, item_of
from trotline.gateway.uris import qualified
from trotline.tool_names import listed_name, may_belong_to, spellings
from trotline_protocol import apps
from trotline_protocol.declarations import LISTABLE_NAME
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RpcError

log = logging.getLogger(__name__)


def pages_of(gateway: Gateway, child: Child) -> dict[str, Item]:
    """Each page of a tool that the caller may use, with that tool."""
    return {page: offer.item for offer in _offers(gateway, child) if (page := apps.page_of(offer.definition))}


class Apps:
    def __init__(
        self, gateway: Gateway, lists: Callable[[Item], bool], is_our_name: Callable[[str], bool]
    ) -> None:
        """`is_our_name` says whether a tool of our own is listed under a name."""
        self._gateway = gateway
        self._shown = [
            child
            for child in gateway.servers
            if child.listing
            and child.listing.has_apps
            and any(
                apps.page_of(offer.definition)
                and apps.is_for("model", offer.definition)
                and lists(offer.item)
                for offer in _offers(gateway, child)
            )
            and not _is_shadowed(child, is_our_name)
        ]

    def __bool__(self) -> bool:
        return bool(self._shown)

    def renders(self, offer: Offer) -> bool:
        return offer.child in self._shown and bool(apps.page_of(offer.definition))

    def listed(self, offer: Offer) -> Json:
        if self.renders(offer):
            return apps.with_page(offer.listed, qualified(offer.child.name, apps.page_of(offer.definition)))
        return offer.listed if offer.child in self._shown else apps.without_app(offer.listed)

    def definitions(self) -> list[Json]:
        """These are listed for the apps alone, and the client keeps them from the model."""
        offers = list(self._callable())
        by_name: dict[str, list[Offer]] = {}
        for offer in offers:
            by_name.setdefault(offer.definition["name"], []).append(offer)
        return [self.listed(offer) for offer in offers if not apps.is_for("model", offer.definition)] + [
            apps.only_for_app(self.listed(first)) | {"name": name}
            for name, (first, *_) in by_name.items()
            if LISTABLE_NAME.fullmatch(name) and self.is_bare(name)
        ]

    def find(self, name: str) -> Offer | None:
        """The tool that an app means by a name which the model is not given."""
        if not self.is_bare(name):
            only_for_apps = (each for each in self._callable() if not apps.is_for("model", each.definition))
            return next(
                (
                    each
                    for each in only_for_apps
                    if name in spellings(each.child.name, each.definition["name"])
                ),
                None,
            )
        offers = [offer for offer in self._callable() if offer.definition["name"] == name]
        if len(offers) > 1:
            servers = " and ".join(offer.child.name for offer in offers)
            message = f"The apps of {servers} each have {name}, and a call does not say which app made it."
            raise RpcError(INVALID_PARAMS, f"{message} List the apps of only one of these servers.")
        return offers[0] if offers else None

    def is_bare(self, name: str) -> bool:
        """A server must not take over another's tool by giving its own that tool's full name."""
        return not any(may_belong_to(name, child.name) for child in self._known)

    @cached_property
    def _known(self) -> list[Child]:
        """A hidden server's prefix must fare like one that does not exist."""
        return self._gateway.known

    def _callable(self) -> Iterator[Offer]:
        offers = (offer for child in self._shown for offer in _offers(self._gateway, child))
        return (offer for offer in offers if apps.is_for("app", offer.definition))


def _offers(gateway: Gateway, child: Child) -> Iterator[Offer]:
    if child.listing and child.listing.has_apps:
        for tool in (*child.listing.tools, *child.listing.app_tools):
            if gateway.rights.permits(item := item_of(child, "tools", tool)):
                yield Offer(child, tool, listed_name(child.name, tool["name"]), item)


def _is_shadowed(child: Child, is_our_name: Callable[[str], bool]) -> bool:
    """Such an app would call our tool, and show the result as its server's."""
    for tool in child.offered.tools:
        if is_our_name(tool["name"]) and apps.is_for("app", tool):
            _warn_once(child.name, tool["name"])
            return True
    return False


@lru_cache(256)
def _warn_once(server: str, tool: str) -> None:
    log.warning("the apps of %s are not offered, since its tool %s has the name of one of ours", server, tool)
