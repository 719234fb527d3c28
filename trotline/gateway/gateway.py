"""The children as one owner sees them, and which of them a tool's or prompt's name leads to."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from typing import Literal

import msgspec
import trio
from msgspec.structs import replace

from trotline.access.patterns import Item
from trotline.access.rights import Rights
from trotline.failures import Failure, NotFound, Unavailable
from trotline.gateway.child import Child, ChildDependencies
from trotline.gateway.entry import ServerFile
from trotline.gateway.files.load import load_server_file
from trotline.settings.model import Settings
from trotline.settings.part import Folders
from trotline.tool_names import BUILTIN, listed_name, may_belong_to, spellings
from trotline.workers.reaper import MARK
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RpcError

log = logging.getLogger(__name__)

Kind = Literal["tools", "prompts"]


class Offer(msgspec.Struct, frozen=True):
    """A tool or a prompt of one child."""

    child: Child
    definition: Json
    """Under the child's own name for it."""
    name: str
    item: Item

    @property
    def listed(self) -> Json:
        """We run a tool's task ourselves, so our client must not ask for one."""
        listed = self.definition | {"name": self.name}
        listed.pop("execution", None)
        return listed


def item_of(child: Child, kind: Kind, definition: Json) -> Item:
    hints = definition.get("annotations")
    read_only = kind == "prompts" or (isinstance(hints, dict) and hints.get("readOnlyHint") is True)
    return Item(child.name, definition["name"], read_only)


class _Index:
    def __init__(self, children: Iterable[Child], kind: Kind, rights: Rights) -> None:
        self.offers: list[Offer] = []
        self.qualified: dict[str, Offer] = {}
        self.bare: dict[str, list[Offer]] = {}
        for child in children:
            definitions = getattr(child.listing, kind, ())
            items = [item_of(child, kind, definition) for definition in definitions]
            for definition, item in zip(definitions, items, strict=True):
                if not (rights.has_every_tool or rights.permits(item)):
                    continue
                offer = Offer(child, definition, listed_name(child.name, definition["name"]), item)
                if offer.name not in self.qualified:
                    self.offers.append(offer)
                self.bare.setdefault(definition["name"], []).append(offer)
                for spelling in spellings(child.name, definition["name"]):
                    self.qualified.setdefault(spelling, offer)
            if kind == "tools" and not child.builtin and rights.lacks_hints(items):
                _warn_of_hints(child.name)


@lru_cache(256)
def _warn_of_hints(server: str) -> None:
    step = "List those that are in read_only_tools, in its entry"
    log.warning("a read_only rule gets no tool of %s, which marks none as read-only. %s", server, step)


class Gateway:
    def __init__(
        self,
        children: list[Child],
        problems: dict[str, str],
        dependencies: ChildDependencies,
        rights: Rights,
        linked: dict[str, str],
    ) -> None:
        """`children` are those that the rights may reach. Only the `known` ones may be named."""
        self.children, self.problems, self.rights = children, problems, rights
        self.servers = [child for child in children if not child.builtin]
        """These are the user's own."""
        self.linked = linked
        """This names the server of each resource that a result has linked to, by URI."""
        self._dependencies = dependencies
        self._indexes: dict[Kind, _Index] = {}
        self._indexed_at = dependencies.generation

    @property
    def known(self) -> list[Child]:
        if self.rights.has_every_tool:
            return self.children
        offering = {offer.child for offer in (*self.offers("tools"), *self.offers("prompts"))}
        return [
            child
            for child in self.children
            if child in offering or self.rights.knows_of(child.name) or self.gives_resources(child)
        ]

    def gives_resources(self, child: Child) -> bool:
        has_any = child.listing is not None and bool(
            child.listing.resources or child.listing.templates or child.listing.has_skills
        )
        return has_any and self.rights.permits(Item.resources_of(child.name))

    def instructions_of(self, child: Child) -> str:
        """They name the server's tools, so they are only for a caller who has all of those."""
        if not child.listing:
            return ""
        items = (item_of(child, "tools", tool) for tool in (*child.listing.tools, *child.listing.app_tools))
        return child.listing.instructions if all(map(self.rights.permits, items)) else ""

    def withheld_of(self, child: Child) -> set[str]:
        """The tools that have changed since they were pinned, of those that the caller could have."""
        tools = (tool for tool in child.offered.tools if tool["name"] in child.withheld)
        return {
            tool["name"]
            for tool in tools
            if self.rights.permits(item_of(child, "tools", child.entry.with_hints(tool)))
        }

    @contextmanager
    def held(self) -> Iterator[None]:
        """No reload stops any of the children meanwhile."""
        with ExitStack() as stack:
            for child in self.children:
                stack.enter_context(child)
            yield

    async def load(self, children: Iterable[Child] | None = None, *, may_start: bool = True) -> None:
        """Get the catalogues that can be had within a few seconds."""
        with self.held():
            async with trio.open_nursery() as nursery:
                for child in self.children if children is None else children:
                    if child.listing is None or child.changed or child.withheld:
                        nursery.start_soon(partial(child.load, may_start=may_start))

    async def recheck(self, children: Iterable[Child], waited: float = 0) -> None:
        """Ask again for the catalogues that are due, within what `waited` leaves of `discovery_wait`."""
        with self.held():
            async with trio.open_nursery() as nursery:
                for child in children:
                    nursery.start_soon(child.recheck, self._dependencies.settings.discovery_wait - waited)

    def offers(self, kind: Kind) -> list[Offer]:
        """Only the catalogues that are loaded count."""
        return self._index(kind).offers

    def missing(self) -> dict[str, str]:
        """Why a server has no catalogue, by name."""
        starting = {
            each.name: each.problem or "it is still starting" for each in self.known if not each.listing
        }
        return self.problems | starting

    def current(self, tool: str) -> Offer | None:
        """The tool of that full name, if its server is running and its definition is up to date."""
        offer = self._index("tools").qualified.get(tool)
        if offer and offer.child.ready and not offer.child.changed and not self._unread_rivals(offer, tool):
            return offer
        return None

    def loaded(self, tool: str) -> Offer | None:
        """The tool that a full or bare name leads to, by the catalogues that are loaded."""
        index = self._index("tools")
        return index.qualified.get(tool) or next(iter(_preferred(index.bare.get(tool, []))), None)

    async def find(self, kind: Kind, name: str) -> Offer | None:
        """Routes by catalogue alone. Only the servers that the name could belong to are started."""
        if not (offer := self._index(kind).qualified.get(name)):
            with self.held():
                offer = await self._look_for(kind, name)
        if offer and (rivals := self._unread_rivals(offer, name)):
            await self.load(rivals)
            await self._refuse_withheld(kind, name)
            return self._index(kind).qualified.get(name, offer)
        return offer

    def _unread_rivals(self, offer: Offer, name: str) -> list[Child]:
        """A user's server outranks a built-in of the same name, so its catalogue must be read first."""
        if not offer.child.builtin or name.startswith(BUILTIN):
            return []
        return [child for child in self.servers if child.listing is None and may_belong_to(name, child.name)]

    async def _look_for(self, kind: Kind, name: str) -> Offer | None:
        await self._refuse_withheld(kind, name)
        owners = [child for child in self.children if may_belong_to(name, child.name)]
        failures: list[Failure] = []
        for ask in (False, True):
            for child in owners:
                try:
                    if ask:  # its catalogue may be older than the tool
                        await child.refresh(always=True)
                    else:
                        await child.load() if child.builtin else await child.recall()
                except Failure as failure:
                    failures += [failure] * (child in self.known)
                await self._refuse_withheld(kind, name)
                if offer := self._index(kind).qualified.get(name):
                    return offer
        if failures:
            raise failures[0]
        for server, problem in self.problems.items():
            if may_belong_to(name, server):
                raise Unavailable(f"the entry of {server} cannot be used: {problem}", "Correct it")
        began = trio.current_time()
        await self.load()
        if not owners and name not in self._index(kind).bare:
            await self.recheck(self.servers, trio.current_time() - began)
        await self._refuse_withheld(kind, name)
        return self._only(name, _preferred(self._index(kind).bare.get(name, [])))

    def named(self, server: str) -> Child:
        """One of the user's servers."""
        own = {child.name: child for child in self.servers}
        if server in self.problems:
            raise Unavailable(f"the entry of {server} cannot be used: {self.problems[server]}", "Correct it")
        if server not in own:
            step = f"Name one of {', '.join(own)}" if own else "Add it with `trotline servers add`"
            raise NotFound(f"there is no server {server!r}", step)
        return own[server]

    async def _refuse_withheld(self, kind: Kind, name: str) -> None:
        """By its bare name too, which must not pass to another server's tool instead."""
        for child in self.children if kind == "tools" else ():
            for tool in self.withheld_of(child) if child.withheld else ():
                if name == tool or name in spellings(child.name, tool):
                    await child.check_pins()
                    if tool in child.withheld:
                        raise child.refusal(tool)

    def _only(self, name: str, offers: list[Offer]) -> Offer | None:
        # Screen and tmux share names, and MCP Browser gives those to the first.
        if len({offer.child for offer in offers}) > 1 and not all(offer.child.builtin for offer in offers):
            choices = [offer.name for offer in offers]
            message = f"Several servers have {name}. Use {' or '.join(choices)}."
            raise RpcError(INVALID_PARAMS, message, {"available_tools": choices})
        return offers[0] if offers else None

    def _index(self, kind: Kind) -> _Index:
        if self._indexed_at != self._dependencies.generation:
            self._indexes, self._indexed_at = {}, self._dependencies.generation
        if kind not in self._indexes:
            self._indexes[kind] = _Index(self.children, kind, self.rights)
        return self._indexes[kind]


def _preferred(offers: list[Offer]) -> list[Offer]:
    """The user's servers outrank the built-in ones."""
    return [offer for offer in offers if not offer.child.builtin] or offers


def server_file_of(settings: Settings) -> str:
    """It is empty if no file is named and the usual one is absent. This reads the disk."""
    usual = settings.part(Folders).server_file
    return settings.servers or (str(usual) if os.path.exists(usual) else "")


def read_servers(path: str, environment: Mapping[str, str], *, may_be_empty: bool = False) -> ServerFile:
    """A Trotline that another one started opens no servers, or a wrapper script could recurse."""
    if not path or MARK in environment:
        return ServerFile()

    file = load_server_file(path, environment)
    if not (file.entries or file.problems or may_be_empty):
        log.warning(
            "the server file %s has no server, apart from any that is turned off or is Trotline", path
        )
    for name, problem in file.problems.items():
        log.warning("the server %s is left out: %s", name, problem)
    path = os.path.abspath(os.path.expanduser(path))
    return replace(file, entries=tuple(replace(entry, file=path) for entry in file.entries))
