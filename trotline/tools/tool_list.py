"""What a caller is told up front: the server's instructions, and the tools that are listed."""

import logging
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial

import trio

from trotline.access.patterns import Item, matches, may_match
from trotline.access.rights import Rights
from trotline.gateway.apps import Apps
from trotline.gateway.gateway import Gateway, Offer
from trotline.gateway.owners import Gateways
from trotline.gateway.schemas import portable
from trotline.gateway.summary import some_of, summary
from trotline.paging.tokens import estimate_tokens
from trotline.settings.part import Part
from trotline.tool_names import BUILTIN
from trotline_protocol.jsonrpc import Json

log = logging.getLogger(__name__)

_SERVER_NAME_TOKENS = 70
_INSTRUCTION_TOKENS = 120
_SHELLS = (f"{BUILTIN}screen", f"{BUILTIN}tmux")
_UNREACHED = 200
"""A limit this high on a length or a budget is seldom met, and not worth its tokens in a short list."""
_WEB = (
    "Use this server for the live web: to search it or one whole site, to read pages, documents, social "
    "posts and video transcripts, to operate a page, and for answers with citations. "
)
_WEB_TOOLS = ("search", "read_url", "search_site", "browse", "ai_search")
_SOME_WEB = "Use this server for the live web. "
_UNLISTED = "mcp_discover finds unlisted tools, and mcp_call runs them. "
_ALSO = "It also has the tools of the user's servers: {}."
_DISCOVER, _CALL, _READ = (Item("", name) for name in ("mcp_discover", "mcp_call", "mcp_read"))


class ListSettings(Part, frozen=True):
    tools: str
    tool_names_tokens: int
    max_result_tokens: int
    allow_shell: bool


class ToolList:
    def __init__(self, usual: Collection[str] | None, gateways: Gateways, settings: ListSettings) -> None:
        """With no `usual`, every tool is listed, the children's too."""
        self._usual, self._gateways, self._settings = usual, gateways, settings
        self.hidden = () if settings.allow_shell else _SHELLS
        """These servers' tools are not to be discovered."""

    def lists(self, item: Item, rights: Rights) -> bool:
        """The rights must permit the item."""
        if self._usual is None or rights.lists(item):
            return True
        if not _can_discover(rights, read_only=item.read_only):  # It has no other way to reach the tool.
            return item.server not in self.hidden
        if item == _READ:
            return not rights.permits(_CALL) or (
                self._settings.tools == "core" and self._gateways.has_servers
            )
        return not item.server and item.name in self._usual

    def tool_for_cursors(self, rights: Rights) -> str:
        return _READ.name if rights.permits(_READ) and self.lists(_READ, rights) else _CALL.name

    def instructions(self, gateway: Gateway) -> str:
        rights = gateway.rights
        web = [rights.permits(Item("", name)) for name in _WEB_TOOLS]
        text = _WEB if all(web) else _SOME_WEB * any(web)
        text += _UNLISTED * (rights.permits(_DISCOVER) and rights.permits(_CALL))
        names = [child.name for child in gateway.known if not child.builtin]
        room = _INSTRUCTION_TOKENS - estimate_tokens(text + _ALSO.format(" and 1000 more")) - 2
        return text + _ALSO.format(some_of(names, room)) if names else text.rstrip()

    async def definitions(
        self,
        own: Sequence[tuple[Item, Json]],
        gateway: Gateway,
        is_codex: bool,
        apps: Callable[[], Apps] | None,
    ) -> list[Json]:
        """Only a client that renders apps has `apps`."""
        tools = [definition for item, definition in own if self.lists(item, gateway.rights)]
        if gateway.rights.permits(_DISCOVER):
            more = await self._about_servers(gateway, is_codex)
            tools = [
                tool | {"description": tool["description"] + more} if tool["name"] == _DISCOVER.name else tool
                for tool in tools
            ]
        tools = tools if self._usual is None else [*map(_shortened, tools)]
        offers = await self._listed_offers(gateway)
        if gateway.rights.has_every_tool:
            items = [*(item for item, _ in own), *(offer.item for offer in offers)]
            for pattern in gateway.rights.listed:
                is_waiting = any(may_match(pattern, server) for server in gateway.missing())
                if not (is_waiting or any(matches(pattern, item) for item in items)):
                    _warn_once(pattern)
        if apps:
            shown = apps()
            offered = [*map(shown.listed, offers), *shown.definitions()]
        else:
            offered = [offer.listed for offer in offers]
        if offered:
            tools += await trio.to_thread.run_sync(
                _for_clients, offered, bool(self._settings.max_result_tokens)
            )
        return tools

    def may_list_children(self, rights: Rights) -> bool:
        return self._usual is None or bool(rights.listed) or not _can_discover(rights)

    async def load_listed(self, gateway: Gateway) -> None:
        rights = gateway.rights
        has_favourites_only = self._usual is not None and _can_discover(rights)
        await gateway.load(
            child
            for child in gateway.children
            if not has_favourites_only or any(may_match(pattern, child.name) for pattern in rights.listed)
        )

    async def _listed_offers(self, gateway: Gateway) -> list[Offer]:
        if not self.may_list_children(rights := gateway.rights):
            return []
        await self.load_listed(gateway)
        return [offer for offer in gateway.offers("tools") if self.lists(offer.item, rights)]

    async def _about_servers(self, gateway: Gateway, is_codex: bool) -> str:
        """What `mcp_discover`'s description says of the servers and their tools."""
        children = (child for child in gateway.known if child.name not in self.hidden)
        names = list(dict.fromkeys(child.name.removeprefix(BUILTIN) for child in children))
        text = f" Servers: {some_of(names, _SERVER_NAME_TOKENS)}." if names else ""
        if self._usual is None or not (gateway.servers and self._settings.tool_names_tokens):
            return text
        # Codex shows the model a tool only once its own search has matched the description.
        # The client started an adopted server with every session, so starting it costs the user nothing new.
        await gateway.load([child for child in gateway.servers if is_codex or child.entry.adopted])
        await gateway.load(gateway.servers, may_start=False)
        tools: dict[str, list[Json]] = {}
        for offer in gateway.offers("tools"):
            if not offer.child.builtin:
                tools.setdefault(offer.child.name, []).append(offer.definition)
        make = partial(summary, tools, self._settings.tool_names_tokens, with_words=is_codex)
        return text + await trio.to_thread.run_sync(make)


def _can_discover(rights: Rights, *, read_only: bool = False) -> bool:
    """Whether the caller can both find and call an unlisted tool of this kind."""
    return rights.permits(_DISCOVER) and (rights.permits(_CALL) or (read_only and rights.permits(_READ)))


@lru_cache(256)
def _warn_once(pattern: str) -> None:
    log.warning("%r in listed matches no tool", pattern)


def _shortened(tool: Json) -> Json:
    """A model needs no word of a limit that it would not pass, or of a default that it would assume."""
    schema = tool["inputSchema"]
    properties = {
        name: {
            key: value
            for key, value in shape.items()
            if not (key in ("maxLength", "maximum") and value >= _UNREACHED)
            and not (key == "default" and value in (False, 0, "auto", "any"))
            and not (key == "minimum" and value <= 1)
        }
        for name, shape in schema["properties"].items()
    }
    return tool | {"inputSchema": schema | {"properties": properties}}


def _for_clients(tools: list[Json], may_cut: bool) -> list[Json]:
    """A cut result has no structured content, which a client that has seen an `outputSchema` insists on."""
    return [
        {key: value for key, value in tool.items() if not (may_cut and key == "outputSchema")}
        | {"inputSchema": portable(tool["inputSchema"])}
        for tool in tools
    ]
