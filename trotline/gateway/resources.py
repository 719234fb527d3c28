"""Children's resources. They keep their URIs, so that links in results work, unless two share one."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote, unquote

from trotline.access.patterns import Item
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway
from trotline_protocol.jsonrpc import Json

_QUALIFIED = "trotline://servers/"
_MAX_LINKS = 4096


class Resources:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._linked = gateway.linked

    @cached_property
    def _children(self) -> dict[str, Child]:
        """These are the children whose resources the caller may have, by name."""
        permits = self._gateway.rights.permits
        return {each.name: each for each in self._gateway.children if permits(Item.resources_of(each.name))}

    async def listed(self, field: str, key: str, taken: set[str]) -> list[Json]:
        """`field` of each listing, whose items have their URI under `key`."""
        await self._load()
        items, taken = [], set(taken)
        for child, item in self._each(field):
            uri = item[key]
            items.append(item | {key: f"{_QUALIFIED}{quote(child.name, '')}/{uri}"} if uri in taken else item)
            taken.add(uri)
        return items

    def note_links(self, child: Child, result: Json) -> None:
        """A tool may link to a resource that its server does not list."""
        for block in content if isinstance(content := result.get("content"), list) else ():
            if isinstance(block, dict) and block.get("type") == "resource_link":
                self._linked[str(block.get("uri"))[:8192]] = child.name
                if len(self._linked) > _MAX_LINKS:
                    del self._linked[next(iter(self._linked))]

    async def find(self, uri: str) -> tuple[Child, str] | None:
        """The child, and its own URI for the resource or template."""
        if uri.startswith(_QUALIFIED):
            server, _, own = uri.removeprefix(_QUALIFIED).partition("/")
            return (named, own) if (named := self._children.get(unquote(server))) else None
        if linking := self._children.get(self._linked.get(uri, "")):
            return linking, uri
        await self._load()
        known = [(child, item["uri"]) for child, item in self._each("resources")]
        templates = [(child, item["uriTemplate"]) for child, item in self._each("templates")]
        owners = [child for child, own in (*known, *templates) if own == uri] or [
            child for child, template in templates if fits(template, uri)
        ]
        scheme = uri.partition(":")[0] + ":"
        same_scheme = {child for child, own in (*known, *templates) if own.startswith(scheme)}
        owners = owners or list(same_scheme if len(same_scheme) == 1 else ())
        return (owners[0], uri) if owners else None

    async def _load(self) -> None:
        await self._gateway.load(child for child in self._children.values() if not child.builtin)

    def _each(self, field: str) -> Iterator[tuple[Child, Json]]:
        return (
            (child, item) for child in self._children.values() for item in getattr(child.listing, field, ())
        )


def fits(template: str, uri: str) -> bool:
    """Whether the template's fixed parts are all there, in order. The child judges the rest."""
    first, *others = re.split(r"\{[^{}]*\}", template)
    if not (others and uri.startswith(first)):
        return False
    place = len(first)
    for part in others[:-1]:
        if (place := uri.find(part, place)) < 0:
            return False
        place += len(part)
    return uri[place:].endswith(others[-1])
