"""Children's resources. They keep their URIs, so that links in results work, unless two share one.

An app's page always has its server in its URI, since a client keeps the page by that URI.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from trotline.access.patterns import Item
from trotline.gateway.apps import pages_of
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway
from trotline.gateway.uris import qualified, taken_apart, wrapped
from trotline_protocol import apps
from trotline_protocol.jsonrpc import Json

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
        await self._gateway.load(self._gateway.servers, may_start=False)
        for child in self._gateway.children:
            pages = pages_of(self._gateway, child)
            for item in getattr(child.listing, field, ()):
                if (uri := item[key]) in pages:
                    items.append(item | {key: qualified(child.name, uri)})
                elif child.name in self._children:
                    items.append(item | {key: wrapped(child.name, uri)} if uri in taken else item)
                    taken.add(uri)
        return items

    async def with_skills(self) -> list[Child]:
        await self._load()
        return [child for child in self._children.values() if child.listing and child.listing.has_skills]

    def missing(self) -> dict[str, str]:
        """Why a server whose resources the caller may have has no catalogue, by name."""
        missing = self._gateway.missing().items()
        return {
            name: why for name, why in missing if name in self._children and not self._children[name].builtin
        }

    def note_links(self, child: Child, result: Json) -> None:
        """A tool may link to a resource that its server does not list."""
        for block in content if isinstance(content := result.get("content"), list) else ():
            if isinstance(block, dict) and block.get("type") == "resource_link":
                self.link(child, str(block.get("uri")))

    def link(self, child: Child, uri: str) -> None:
        self._linked[uri[:8192]] = child.name
        if len(self._linked) > _MAX_LINKS:
            del self._linked[next(iter(self._linked))]

    async def find_to_read(self, uri: str) -> tuple[Child, str, Item] | None:
        """It adds what the rules know the read as. Whoever may call a tool may read that tool's page."""
        server, own = taken_apart(uri) or ("", uri)
        if server and own.startswith(apps.SCHEME) and server not in self._children:
            await self._gateway.load(named := [each for each in self._gateway.servers if each.name == server])
            item = pages_of(self._gateway, named[0]).get(own) if named else None
            return (named[0], own, item) if item else None
        found = await self.find(uri)
        return (*found, Item.resources_of(found[0].name)) if found else None

    def server_named(self, name: str) -> Child | None:
        return self._children.get(name)

    async def find(self, uri: str, *, may_guess: bool = True) -> tuple[Child, str] | None:
        """The child, and its own URI for the resource or template. A guess goes by the scheme alone."""
        if parts := taken_apart(uri):
            return (named, parts[1]) if (named := self._children.get(parts[0])) else None
        if linking := self._children.get(self._linked.get(uri, "")):
            return linking, uri
        await self._load()
        known = [(child, item["uri"]) for child, item in self._each("resources")]
        templates = [(child, item["uriTemplate"]) for child, item in self._each("templates")]
        known += [
            (child, page) for child in self._children.values() for page in pages_of(self._gateway, child)
        ]
        owners = [child for child, own in (*known, *templates) if own == uri] or [
            child for child, template in templates if fits(template, uri)
        ]
        if owners or not may_guess:
            return (owners[0], uri) if owners else None
        scheme = uri.partition(":")[0] + ":"
        same_scheme = {child for child, own in (*known, *templates) if own.startswith(scheme)}
        if scheme == "skill:":  # A server need not list its skills' files.
            same_scheme |= set(await self.with_skills())
        return (same_scheme.pop(), uri) if len(same_scheme) == 1 else None

    async def _load(self) -> None:
        await self._gateway.load(child for child in self._children.values() if not child.builtin)

    def _each(self, field: str) -> Iterator[tuple[Child, Json]]:
        return (
            (child, item) for child in self._children.values() for item in getattr(child.listing, field, ())
        )


def under(uri: str, own_uri: str, result: Json) -> Json:
    """A client looks among the contents for the URI that it asked for."""
    if uri == own_uri or not isinstance(contents := result.get("contents"), list):
        return result
    renamed = [
        each | {"uri": uri} if isinstance(each, dict) and each.get("uri") == own_uri else each
        for each in contents
    ]
    return result | {"contents": renamed}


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
