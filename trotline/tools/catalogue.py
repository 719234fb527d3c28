"""Everything that the server offers: our own declarations, and the gateway's children behind them."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from copy import copy
from functools import partial
from typing import Self
from weakref import WeakKeyDictionary

from trotline.access.patterns import Item
from trotline.access.rights import Rights
from trotline.access.rules import Rules
from trotline.dispatch.access import Forbidden
from trotline.dispatch.call import Caller, Shrink, Target, ToolCall
from trotline.dispatch.deadline import until
from trotline.dispatch.dispatcher import Dispatcher, Proceed
from trotline.dispatch.filters import Filter
from trotline.dispatch.shaper import ResultSettings
from trotline.failures import Failure
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway, Kind, Offer
from trotline.gateway.oauth.needs_login import NeedsLogin
from trotline.gateway.overview import missing_note, overview
from trotline.gateway.owners import Gateways
from trotline.gateway.resources import Resources, under
from trotline.gateway.schemas import portable
from trotline.settings.part import Part
from trotline.tools.app_calls import AppCalls, renders_apps
from trotline.tools.declaring import Context, Declaration, Services
from trotline.tools.forwarding import target_of, with_meta
from trotline.tools.logins import Logins, mcp_login
from trotline.tools.skills import Skills
from trotline.tools.tool_list import ToolList
from trotline_protocol.call import current_call
from trotline_protocol.declarations import Tool
from trotline_protocol.jsonrpc import METHOD_NOT_FOUND, Json, RpcError
from trotline_protocol.service import DeclaredService, unknown

_ONLY_CALL_OTHERS = ("mcp_call", "run_code")
"""A read-only owner may have these, since each call that they make is checked in its turn."""
_LOCAL_USER = Caller()


class CatalogueSettings(Part, frozen=True):
    call_timeout: float


class Catalogue:
    def __init__(self, declarations: Iterable[Declaration], services: Services) -> None:
        self._declared = [(_item_of(each), each) for each in declarations]
        self.own_items = [item for item, _ in self._declared]
        self.tools = {each.name: each for _, each in self._declared if isinstance(each, Tool)}
        """These are all of our own, whoever may call them."""
        self._services = services
        self._gateways, self._rules, self._list = services[Gateways], services[Rules], services[ToolList]
        self._settings, self._dispatcher = services[CatalogueSettings], services[Dispatcher]
        self._logins = services[Logins]
        self._permitted = WeakKeyDictionary[Rights, DeclaredService[Context]]()
        self._app_calls = AppCalls(self._list, {name: _item_of(tool) for name, tool in self.tools.items()})
        self._targets: dict[str, Target] = {}
        self._given_caller: Caller | None = None
        self._shrink: Shrink | None = None

    def acting_for(self, caller: Caller, shrink: Shrink | None) -> Self:
        """Return a view for a caller that is not the MCP request in hand, such as a program."""
        view = copy(self)
        view._given_caller, view._shrink = caller, shrink
        return view

    def gateway_of(self, caller: Caller) -> Gateway:
        """It holds nothing that the caller may not use."""
        return self._gateways.of(caller.owner, self._rules.of(caller.owner, caller.roles))

    @property
    def _caller(self) -> Caller:
        return self._given_caller or Caller.of(current_call.get(), self._settings.call_timeout)

    @property
    def _gateway(self) -> Gateway:
        return self.gateway_of(self._caller)

    @property
    def _own(self) -> DeclaredService[Context]:
        return self._own_for(self._gateway.rights)

    def _own_for(self, rights: Rights) -> DeclaredService[Context]:
        if (own := self._permitted.get(rights)) is None:
            permitted = (each for item, each in self._declared if rights.permits(item))
            own = self._permitted[rights] = DeclaredService(Context(self._services, Caller()), permitted)
        return own

    def instructions(self) -> str:
        return self._list.instructions(self._gateway)

    def has_tool(self, name: str) -> bool:
        """Whether the caller may use this tool of our own."""
        return name in self._own.tools

    def lists(self, name: str) -> bool:
        return self.has_tool(name) and self._list.lists(_item_of(self.tools[name]), self._gateway.rights)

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
        may_be_app: bool = False,
    ) -> Json:
        """With `uncut`, `max_result_tokens` does not apply. Nor does it to a result that an app reads."""
        child = unresolved = None
        try:
            if may_be_app and (offer := await self._app_calls.find(self.gateway_of(caller), caller, name)):
                target = target_of(self._logins, self.gateway_of(caller), offer)
                child, uncut = offer.child, True
            elif name in self.tools:
                target = self._targets.get(name) or self._own_target(self.tools[name])
            else:
                try:
                    target, child = await self._resolve(caller, name)
                except NeedsLogin as refusal:
                    again = partial(self._resolve, caller, name)
                    target, child = await self._logins.recover(
                        caller, self.gateway_of(caller), refusal, again
                    )
        except (Failure, RpcError) as error:  # The attempt is still logged.
            target, only_reads, unresolved = self._failed(caller, name, error), False, error
        try:
            with child or nullcontext():
                return await self._dispatcher.run(
                    ToolCall(caller, target, arguments, max_tokens, unlisted, only_reads, filter, uncut)
                )
        except Forbidden:
            if unresolved:
                raise unresolved from None
            await (gateway := self.gateway_of(caller)).load()
            raise self._unknown(gateway, "tools", name) from None

    async def definition(self, name: str) -> Json:
        """It is the tool as it is now, since a cached catalogue may be a week old."""
        if name in self._own.tools:
            return self.tools[name].definition
        await (await self._offer(self._gateway, "tools", name)).child.refresh()
        return (await self._offer(self._gateway, "tools", name)).listed

    def overview(self, caller: Caller = _LOCAL_USER) -> Json:
        """The root of a JSONPath, from the catalogues that are loaded."""
        return self._overview(self.gateway_of(caller))

    async def survey(self, caller: Caller = _LOCAL_USER) -> Json:
        await (gateway := self.gateway_of(caller)).load()
        return self._overview(gateway)

    def _overview(self, gateway: Gateway) -> Json:
        own = [tool.definition for tool in self._own_for(gateway.rights).tools.values()]
        return overview(gateway, own, self._list.hidden)

    async def list_tools(self) -> Sequence[Json]:
        own = [(_item_of(tool), tool.definition) for tool in self._own.tools.values()]
        gateway, caller = self._gateway, self._caller
        shown = partial(self._app_calls.apps_of, gateway) if renders_apps(caller) else None
        return await self._list.definitions(own, gateway, caller.is_codex, shown)

    async def input_schema(self, name: str) -> Json | None:
        """Of a child's tool, if it is listed. Our own tools mirror no argument in a header."""
        if name not in self.tools and self._list.may_list_children((gateway := self._gateway).rights):
            with suppress(Failure, RpcError):  # the call itself will meet it, and be logged
                offer = await gateway.find("tools", name)
                if offer and offer.name == name and self._list.lists(offer.item, gateway.rights):
                    return portable(offer.definition["inputSchema"])
        return None

    async def call_tool(self, name: str, arguments: Json) -> Json:
        caller = self._caller
        return await self.call(caller, name, arguments, may_be_app=renders_apps(caller))

    def _failed(self, caller: Caller, name: str, error: Failure | RpcError) -> Target:
        """A tool that the rules hide goes on to the access step, so that the log says why it did not run."""
        rights, refuse = self.gateway_of(caller).rights, partial(_refuse, error)
        if isinstance(error, RpcError) and not rights.has_every_tool:
            hidden = self._gateways.of(caller.owner).loaded(name)
            if hidden and not rights.permits(hidden.item):
                return Target(hidden.name, {"name": hidden.name}, refuse, hidden.child.name, item=hidden.item)
        return Target(name[:200], {}, refuse)

    def _own_target(self, tool: Tool[Context]) -> Target:
        run, has_budget = partial(self._run_own, tool), "max_tokens" in tool.signature.properties
        self._targets[tool.name] = Target(
            tool.name, tool.definition, run, forwards=tool.relays, has_budget=has_budget, item=_item_of(tool)
        )
        return self._targets[tool.name]

    async def _resolve(self, caller: Caller, name: str) -> tuple[Target, Child | None]:
        """The caller must hold the child before it next waits."""
        gateway = self.gateway_of(caller)
        if not (offer := gateway.current(name)):
            if name == mcp_login.name:  # It has no item, since it checks the rights to its server itself.
                return Target(name, mcp_login.definition, partial(self._run_own, mcp_login)), None
            with gateway.held(), until(caller.deadline, f"starting the server of {name}", may_write=False):
                child = (await self._offer(gateway, "tools", name)).child
                if not child.ready or child.changed:
                    # The steps must judge the tool as it is now, not as it was when its catalogue was cached.
                    await child.refresh()
                offer = await self._offer(gateway, "tools", name)
        return target_of(self._logins, gateway, offer), offer.child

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
        raise self._unknown(gateway, kind, name)

    def _unknown(self, gateway: Gateway, kind: Kind, name: str) -> RpcError:
        own = getattr(self._own_for(gateway.rights), kind)
        offered = (each.name for each in gateway.offers(kind) if each.child.name not in self._list.hidden)
        error = unknown(kind[:-1], name, [*own, *offered])
        return RpcError(error.code, f"{error.message} {missing_note(gateway)}".rstrip(), error.data)

    async def list_prompts(self) -> Sequence[Json]:
        await (gateway := self._gateway).load(gateway.servers)
        return [*await self._own.list_prompts(), *(offer.listed for offer in gateway.offers("prompts"))]

    async def get_prompt(self, name: str, arguments: Json) -> Json:
        if name in self._own.prompts:
            return await self._own.get_prompt(name, arguments)
        offer = await self._offer(self._gateway, "prompts", name)
        params = {"name": offer.definition["name"], "arguments": arguments}
        return await self._relay(offer.child, offer.item, "prompts/get", params, self._shrink)

    async def list_resources(self) -> Sequence[Json]:
        own = await self._own.list_resources()
        return [*own, *await Resources(self._gateway).listed("resources", "uri", self._own.uris)]

    async def list_resource_templates(self) -> Sequence[Json]:
        return await Resources(self._gateway).listed("templates", "uriTemplate", set())

    async def read_resource(self, uri: str) -> Json:
        if uri in self._own.uris or not (found := await Resources(self._gateway).find_to_read(uri)):
            return await self._own.read_resource(uri)
        child, own_uri, item = found
        return under(
            uri, own_uri, await self._relay(child, item, "resources/read", {"uri": own_uri}, self._shrink)
        )

    async def serve_skills(self, method: str, params: Json, page_size: int) -> Json:
        async def relay(child: Child, method: str, params: Json) -> Json:
            # It may go to every server, so it carries no `_meta`.
            async def request(call: ToolCall) -> Json:
                return await child.request(method, params, call.caller.request)

            return await self._dispatch_method(child, Item.resources_of(child.name), method, params, request)

        return await Skills(self._gateway, relay).answer(method, params, page_size)

    async def subscribe(self, uri: str) -> None:
        if uri in self._own.uris or not (found := await Resources(self._gateway).find(uri)):
            await self._own.subscribe(uri)
            return
        child, own_uri = found

        async def watch(call: ToolCall) -> Json:
            await child.subscriptions.add(own_uri, uri)
            return {}

        await self._dispatch_method(
            child, Item.resources_of(child.name), "resources/subscribe", {"uri": own_uri}, watch
        )

    async def complete(self, ref: Json, argument: str, value: str) -> Sequence[str]:
        name = str(ref.get("name"))
        if ref.get("type") == "ref/resource" and (
            found := await Resources(self._gateway).find(str(ref.get("uri")))
        ):
            child, item, ref = found[0], Item.resources_of(found[0].name), ref | {"uri": found[1]}
        elif ref.get("type") == "ref/prompt" and name not in self._own.prompts:
            offer = await self._offer(self._gateway, "prompts", name)
            child, item, ref = offer.child, offer.item, ref | {"name": offer.definition["name"]}
        else:
            return await self._own.complete(ref, argument, value)
        context = call.request.params.get("context") if (call := self._caller.request) else None
        params = {"ref": ref, "argument": {"name": argument, "value": value}}
        params |= {"context": context} if context else {}
        try:
            result = await self._relay(child, item, "completion/complete", params)
        except RpcError as error:
            if error.code != METHOD_NOT_FOUND:
                raise
            return []
        match result:
            case {"completion": {"values": list(values)}}:
                return [str(each) for each in values]
        return []

    async def _relay(
        self, child: Child, item: Item, method: str, params: Json, shrink: Shrink | None = None
    ) -> Json:
        async def request(call: ToolCall) -> Json:
            sent = with_meta(call.arguments, child, call.caller)
            send = partial(child.request, method, sent, call.caller.request, shrink=shrink)
            try:
                return await send()
            except NeedsLogin as refusal:
                return await self._logins.recover(call.caller, self.gateway_of(call.caller), refusal, send)

        return await self._dispatch_method(child, item, method, params, request)

    async def _dispatch_method(
        self, child: Child, item: Item, method: str, params: Json, run: Proceed
    ) -> Json:
        """A request that is no tool call passes the same steps. It is `uncut`, with no place for a cursor."""
        # The name leaves out the URI, which may hold a secret as any argument may.
        name, definition = f"{method} {child.name}", {"annotations": {"readOnlyHint": True}}
        target = Target(name, definition, run, server=child.name, external=not child.builtin, item=item)
        with child:
            return await self._dispatcher.run(ToolCall(self._caller, target, params, uncut=True))


def _item_of(declaration: Declaration) -> Item:
    writes = isinstance(declaration, Tool) and not declaration.annotations["readOnlyHint"]
    return Item("", declaration.name, not writes or declaration.name in _ONLY_CALL_OTHERS)


async def _refuse(error: Exception, call: ToolCall) -> Json:
    raise error
