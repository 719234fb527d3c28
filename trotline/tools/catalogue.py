"""Everything that the server offers: our own declarations, and the gateway's children behind them."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Self

import trio

from trotline.builtin.registry import BuiltinSettings
from trotline.dispatch.call import Caller, Shrink, Target, ToolCall
from trotline.dispatch.deadline import until
from trotline.dispatch.dispatcher import Dispatcher, Proceed
from trotline.dispatch.filters import Filter
from trotline.dispatch.shaper import ResultSettings
from trotline.failures import Failure
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway, Kind, Offer
from trotline.gateway.names import BUILTIN
from trotline.gateway.overview import missing_note, overview
from trotline.gateway.owners import Gateways
from trotline.gateway.resources import Resources
from trotline.gateway.schemas import portable
from trotline.gateway.summary import some_of, summary
from trotline.paging.tokens import estimate_tokens
from trotline.settings.part import Part
from trotline.tools.declaring import Context, Declaration, Services
from trotline_protocol.call import current_call
from trotline_protocol.declarations import Tool
from trotline_protocol.jsonrpc import METHOD_NOT_FOUND, Json, RpcError, encode
from trotline_protocol.results import as_blocks, text_block
from trotline_protocol.service import DeclaredService, unknown

_SERVER_NAME_TOKENS = 70
_INSTRUCTION_TOKENS = 120
_SHELLS = (f"{BUILTIN}screen", f"{BUILTIN}tmux")
_UNREACHED = 200
"""A limit this high on a length or a budget is seldom met, and not worth its tokens in a short list."""
_PURPOSE = (
    "Use this server for the live web: to search it or one whole site, to read pages, documents, social "
    "posts and video transcripts, to operate a page, and for answers with citations. "
    "mcp_discover finds unlisted tools, and mcp_call runs them."
)
_ALSO = " It also has the tools of the user's servers: {}."
_HIDDEN = "[A secret of this server's is shown as [key]. Do not write that in place of the secret.]"
_RESTARTED = "[{} was stopped while it was idle, so it has lost any state from earlier calls.]"


class CatalogueSettings(Part, frozen=True):
    call_timeout: float
    tool_names_tokens: int


class Catalogue:
    def __init__(
        self,
        declarations: Iterable[Declaration],
        listed: Collection[str] | None,
        services: Services,
        gateways: Gateways,
        dispatcher: Dispatcher,
    ) -> None:
        """With no `listed`, every tool is listed, the children's too."""
        self._own = DeclaredService(Context(services, Caller()), declarations, listed)
        self._everything = listed is None
        self._services = services
        self._gateways = gateways
        self._settings = services[CatalogueSettings]
        self._dispatcher = dispatcher
        self._hidden = () if services[BuiltinSettings].allow_shell else _SHELLS
        self._targets: dict[str, Target] = {}
        self._given_caller: Caller | None = None
        self._shrink: Shrink | None = None
        self.tools, self.lists = self._own.tools, self._own.lists

    def acting_for(self, caller: Caller, shrink: Shrink | None) -> Self:
        """Return a view for a caller that is not the MCP request in hand, such as a program."""
        view = copy(self)
        view._given_caller, view._shrink = caller, shrink
        return view

    @property
    def _caller(self) -> Caller:
        return self._given_caller or Caller.of(current_call.get(), self._settings.call_timeout)

    @property
    def _gateway(self) -> Gateway:
        return self._gateways.of(self._caller.owner)

    @property
    def instructions(self) -> str:
        names = [child.name for child in self._gateways.local.servers]
        room = _INSTRUCTION_TOKENS - estimate_tokens(_PURPOSE + _ALSO.format(" and 1000 more")) - 2
        return _PURPOSE + _ALSO.format(some_of(names, room)) if names else _PURPOSE

    async def call(
        self,
        caller: Caller,
        name: str,
        arguments: Json,
        *,
        max_tokens: int | None = None,
        unlisted: bool = False,
        only_reads: bool = False,
        filter: Filter | None = None,
        uncut: bool = False,
    ) -> Json:
        """With `uncut`, `max_result_tokens` does not apply."""
        try:
            target = self._targets.get(name) or await self._resolve(caller, name)
        except (Failure, RpcError) as error:  # The attempt is still logged.
            target, only_reads = Target(name[:200], {}, partial(_refuse, error)), False
        return await self._dispatcher.run(
            ToolCall(caller, target, arguments, max_tokens, unlisted, only_reads, filter, uncut)
        )

    def overview(self, owner: str = "") -> Json:
        """The root of a JSONPath, from the catalogues that are loaded."""
        own = [tool.definition for tool in self.tools.values()]
        return overview(self._gateways.of(owner), own, self._hidden)

    async def survey(self, owner: str = "") -> Json:
        await self._gateways.of(owner).load()
        return self.overview(owner)

    async def list_tools(self) -> Sequence[Json]:
        gateway = self._gateway
        more = await self._about_servers(gateway)
        own = [
            tool | {"description": tool["description"] + more} if tool["name"] == "mcp_discover" else tool
            for tool in await self._own.list_tools()
        ]
        if not self._everything:
            return [_shortened(tool) for tool in own]
        await gateway.load()
        offered = [offer.listed for offer in gateway.offers("tools")]
        may_cut = bool(self._services[ResultSettings].max_result_tokens)
        return own + await trio.to_thread.run_sync(_for_clients, offered, may_cut)

    async def input_schema(self, name: str) -> Json | None:
        """Of a child's tool, if it is listed. Our own tools mirror no argument in a header."""
        if self._everything and name not in self.tools:
            with suppress(Failure, RpcError):  # the call itself will meet it, and be logged
                if (offer := await self._gateway.find("tools", name)) and offer.name == name:
                    return portable(offer.definition["inputSchema"])
        return None

    async def call_tool(self, name: str, arguments: Json) -> Json:
        return await self.call(self._caller, name, arguments)

    async def _resolve(self, caller: Caller, name: str) -> Target:
        if tool := self.tools.get(name):
            run, has_budget = partial(self._run_own, tool), "max_tokens" in tool.signature.properties
            target = Target(name, tool.definition, run, forwards=tool.relays, has_budget=has_budget)
            return self._targets.setdefault(name, target)
        gateway = self._gateways.of(caller.owner)
        if not (offer := gateway.current(name)):
            with until(caller.deadline, f"starting the server of {name}", may_write=False):
                child = (await self._offer(gateway, "tools", name)).child
                if not child.ready or child.changed:
                    # The steps must judge the tool as it is now, not as it was when its catalogue was cached.
                    await child.refresh()
                offer = await self._offer(gateway, "tools", name)
        child = offer.child
        return Target(
            offer.name,
            offer.definition,
            partial(_forward, gateway, offer),
            server=child.name,
            external=not child.builtin,
            always_confirm=child.entry.must_confirm(offer.definition["name"]),
            identity=child.entry.identity,
            configuration=child.entry.configuration,
        )

    async def _run_own(self, tool: Tool[Context], call: ToolCall) -> Json:
        arguments = call.arguments
        if call.token_limit:
            asked = tool.signature.parse(arguments).max_tokens or self._services[ResultSettings].max_tokens
            least = tool.signature.properties["max_tokens"].get("minimum", 0)
            if asked > call.token_limit:
                arguments = arguments | {"max_tokens": max(call.token_limit, least)}
        return await tool.call(Context(self._services, call.caller), arguments)

    async def _offer(self, gateway: Gateway, kind: Kind, name: str) -> Offer:
        if offer := await gateway.find(kind, name):
            return offer
        own = self.tools if kind == "tools" else self._own.prompts
        offered = (each.name for each in gateway.offers(kind) if each.child.name not in self._hidden)
        error = unknown(kind[:-1], name, [*own, *offered])
        raise RpcError(error.code, f"{error.message} {missing_note(gateway)}".rstrip(), error.data)

    async def list_prompts(self) -> Sequence[Json]:
        await self._gateway.load(self._gateway.servers)
        return [*await self._own.list_prompts(), *(offer.listed for offer in self._gateway.offers("prompts"))]

    async def get_prompt(self, name: str, arguments: Json) -> Json:
        if name in self._own.prompts:
            return await self._own.get_prompt(name, arguments)
        offer = await self._offer(self._gateway, "prompts", name)
        params = {"name": offer.definition["name"], "arguments": arguments}
        return await self._relay(offer.child, "prompts/get", params, self._shrink)

    async def list_resources(self) -> Sequence[Json]:
        own = await self._own.list_resources()
        return [*own, *await Resources(self._gateway).listed("resources", "uri", self._own.uris)]

    async def list_resource_templates(self) -> Sequence[Json]:
        return await Resources(self._gateway).listed("templates", "uriTemplate", set())

    async def read_resource(self, uri: str) -> Json:
        if uri in self._own.uris or not (found := await Resources(self._gateway).find(uri)):
            return await self._own.read_resource(uri)
        return await self._relay(found[0], "resources/read", {"uri": found[1]}, self._shrink)

    async def subscribe(self, uri: str) -> None:
        if uri in self._own.uris or not (found := await Resources(self._gateway).find(uri)):
            await self._own.subscribe(uri)
            return
        child, own_uri = found

        async def watch(call: ToolCall) -> Json:
            await child.watch(own_uri, uri)
            return {}

        await self._dispatch_method(child, "resources/subscribe", {"uri": own_uri}, watch)

    async def complete(self, ref: Json, argument: str, value: str) -> Sequence[str]:
        name = str(ref.get("name"))
        if ref.get("type") == "ref/resource" and (
            found := await Resources(self._gateway).find(str(ref.get("uri")))
        ):
            child, ref = found[0], ref | {"uri": found[1]}
        elif ref.get("type") == "ref/prompt" and name not in self._own.prompts:
            offer = await self._offer(self._gateway, "prompts", name)
            child, ref = offer.child, ref | {"name": offer.definition["name"]}
        else:
            return await self._own.complete(ref, argument, value)
        context = call.request.params.get("context") if (call := self._caller.request) else None
        params = {"ref": ref, "argument": {"name": argument, "value": value}}
        params |= {"context": context} if context else {}
        try:
            result = await self._relay(child, "completion/complete", params)
        except RpcError as error:
            if error.code != METHOD_NOT_FOUND:
                raise
            return []
        match result:
            case {"completion": {"values": list(values)}}:
                return [str(each) for each in values]
        return []

    async def _relay(self, child: Child, method: str, params: Json, shrink: Shrink | None = None) -> Json:
        async def request(call: ToolCall) -> Json:
            return await child.request(method, call.arguments, call.caller.request, shrink=shrink)

        return await self._dispatch_method(child, method, params, request)

    async def _dispatch_method(self, child: Child, method: str, params: Json, run: Proceed) -> Json:
        """A request that is no tool call passes the same steps. It is `uncut`, with no place for a cursor."""
        # The name leaves out the URI, which may hold a secret as any argument may.
        name, definition = f"{method} {child.name}", {"annotations": {"readOnlyHint": True}}
        target = Target(name, definition, run, server=child.name, external=not child.builtin)
        return await self._dispatcher.run(ToolCall(self._caller, target, params, uncut=True))

    async def _about_servers(self, gateway: Gateway) -> str:
        """What `mcp_discover`'s description says of the servers and their tools."""
        children = (child for child in gateway.children if child.name not in self._hidden)
        names = list(dict.fromkeys(child.name.removeprefix(BUILTIN) for child in children))
        text = f" Servers: {some_of(names, _SERVER_NAME_TOKENS)}." if names else ""
        if self._everything or not (gateway.servers and self._settings.tool_names_tokens):
            return text
        # Codex shows the model a tool only once its own search has matched the description.
        searches = self._caller.is_codex
        # The client started an adopted server with every session, so starting it costs the user nothing new.
        await gateway.load(child for child in gateway.servers if searches or child.entry.adopted)
        await gateway.load(gateway.servers, may_start=False)
        tools = {child.name: child.listing.tools for child in gateway.servers if child.listing}
        make = partial(summary, tools, self._settings.tool_names_tokens, with_words=searches)
        return text + await trio.to_thread.run_sync(make)


async def _forward(gateway: Gateway, offer: Offer, call: ToolCall) -> Json:
    child, params = offer.child, {"name": offer.definition["name"], "arguments": call.arguments}
    schema = offer.definition["inputSchema"]
    redactions = child.redactions
    result = await child.request("tools/call", params, call.caller.request, schema, call.shrink)
    Resources(gateway).note_links(child, result)
    if not result.keys() & {"content", "structuredContent", "resultType", "task"}:
        # A client would reject it, so what the server did send becomes the text.
        members = {key: value for key, value in result.items() if key not in ("_meta", "isError")}
        result = {key: result[key] for key in result.keys() - members.keys()}
        result["content"] = [text_block(encode(members).decode())] if members else []
    if "content" not in result or call.caller.in_program:  # A note would become part of a program's value.
        return result
    notes = [_HIDDEN] * (child.redactions > redactions and b"[key]" in encode(result))
    if child.has_lost_state and child.entry.owner:
        child.has_lost_state = False
        notes.append(_RESTARTED.format(child.name))
    if notes and call.unlisted:  # A client that has seen the tool's schema insists on structured content.
        result = as_blocks(result)
    return result | {"content": [*result["content"], *map(text_block, notes)]} if notes else result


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


async def _refuse(error: Exception, call: ToolCall) -> Json:
    raise error
