"""Tools that call other tools."""

from copy import copy
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict

from trotline.builtin import onboarding as server
from trotline.builtin.registry import Builtins
from trotline.dispatch.call import Caller
from trotline.dispatch.filters import Filter
from trotline.dispatch.shaper import Shaper
from trotline.failures import Failure
from trotline.gateway.overview import shown
from trotline.gateway.signatures import argument_names
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import tool
from trotline.tools.read_arguments import Sql
from trotline_protocol.arguments import UNLISTED, Arguments, BadArguments
from trotline_protocol.jsonrpc import Json, RpcError
from trotline_protocol.methods import Invocation, invoke, parse_params
from trotline_protocol.results import json_result, with_warning

MaxTokens = Annotated[int, Meta(ge=100, le=1_000_000)]
Expression = Annotated[str, Meta(max_length=2000)]


class ReadArguments(Arguments, frozen=True):
    name: str = ""
    arguments: dict[str, Any] | None = None
    max_tokens: MaxTokens | None = None
    cursor: str = ""
    query: Expression = ""
    jsonpath: Expression = ""
    sql: Sql = ""

    def filter_for(self, caller: Caller) -> Filter | None:
        texts = self.query.strip(), self.jsonpath.strip(), self.sql.strip()
        return Filter(*texts, is_for_program=caller.in_program) if any(texts) else None


class CallArguments(ReadArguments, frozen=True):
    method: Annotated[str, Meta(description="Instead of name, such as resources/read")] = ""
    params: dict[str, Any] | None = None


@tool(CallArguments, destructive=True, relays=True)
async def mcp_call(arguments: CallArguments, caller: Caller, catalogue: Catalogue, shaper: Shaper) -> Json:
    """Call any tool. query, jsonpath or sql filters its result; max_tokens cuts it."""
    name, params, wanted = arguments.name, arguments.params or {}, arguments.filter_for(caller)
    await shaper.check(wanted)
    if arguments.cursor.strip():
        return await shaper.resume(arguments.cursor, arguments.max_tokens, wanted, caller.owner)
    if not (arguments.method or name or "name" in params):
        raise BadArguments(
            "neither name nor method was given", "Give name and arguments, or method and params"
        )
    method = arguments.method or "tools/call"
    params = {"name": name, "arguments": arguments.arguments or params} if name else params
    if method == "tools/call":
        inner = parse_params(params, Invocation)
        return await _forward(catalogue, caller, inner.name, inner.decoded_arguments(), arguments, False)
    max_tokens, was_cut = shaper.budget(arguments.max_tokens, wanted, limited=True), False

    async def shrink(reply: bytes) -> bytes:
        nonlocal was_cut
        cut = await shaper.shape_reply(reply, max_tokens, wanted, caller.owner, of_tool=False)
        was_cut = cut is not reply
        return cut

    if method == "tools/list":
        result: Json = {"tools": shown(await catalogue.survey(caller))["tools"]}
    else:
        result = await invoke(catalogue.acting_for(caller, shrink if max_tokens else None), method, params)
    if was_cut or result.get("resultType") == "input_required":
        return result
    result = json_result(result)
    return await shaper.shape_result(result, max_tokens, wanted, caller.owner) if max_tokens else result


@tool(ReadArguments, read_only=True, relays=True)
async def mcp_read(arguments: ReadArguments, caller: Caller, catalogue: Catalogue, shaper: Shaper) -> Json:
    """mcp_call for cursors and readOnlyHint tools. Prefer it."""
    await shaper.check(wanted := arguments.filter_for(caller))
    if arguments.cursor.strip():
        return await shaper.resume(arguments.cursor, arguments.max_tokens, wanted, caller.owner)
    if not arguments.name:
        raise BadArguments("neither name nor cursor was given", "Give name and arguments")
    return await _forward(catalogue, caller, arguments.name, arguments.arguments or {}, arguments, True)


async def _forward(
    catalogue: Catalogue, caller: Caller, name: str, given: Json, shape: ReadArguments, only_reads: bool
) -> Json:
    if name in ("mcp_call", "mcp_read"):
        raise BadArguments(
            f"{name} cannot call itself, or be called by the other", "Name the tool that you want"
        )
    wanted, own = shape.filter_for(caller), catalogue.tools.get(name)
    if wanted and wanted.sql and own and "sql" in own.signature.properties:
        # Its result may be cut, so only the tool itself can count over the whole document.
        passed = {
            field: value
            for field in ("query", "jsonpath", "sql", "max_tokens")
            if (value := getattr(shape, field))
        }
        return await catalogue.call(caller, name, given | passed, unlisted=True, only_reads=only_reads)
    try:
        result = await catalogue.call(
            caller,
            name,
            given,
            max_tokens=shape.max_tokens,
            unlisted=True,
            only_reads=only_reads,
            filter=wanted,
            uncut=caller.in_program,
        )
    except Failure as failure:
        if hint := _misplaced(catalogue, caller, name, given, shape):
            failure = copy(failure)
            failure.next_step = f"{failure.next_step.rstrip('.')}. {hint}".removeprefix(". ")
            raise failure from None
        raise
    except RpcError as error:
        if hint := _misplaced(catalogue, caller, name, given, shape):
            raise RpcError(error.code, f"{error.message.rstrip('.')}. {hint}", error.data) from None
        raise
    # A call that has arguments of its own and succeeds has most likely meant the filter.
    if wanted and (result.get("isError") or not given):
        hint = _misplaced(catalogue, caller, name, given, shape)
        return with_warning(result, hint, is_relayed=True) if hint else result
    return result


def _misplaced(catalogue: Catalogue, caller: Caller, name: str, given: Json, shape: ReadArguments) -> str:
    """A hint, if one of our filters has the name of an argument that the tool takes but was not given."""
    fields = [each for each in ("query", "jsonpath", "sql") if getattr(shape, each) and each not in given]
    if not fields:
        return ""
    if catalogue.acting_for(caller, None).has_tool(name):
        # Our own tools take aliases, so one that was given anything may have the argument under another name.
        signature = catalogue.tools[name].signature
        takes = [each for each in fields if not (given or signature.ignored({each: ""}))]
    else:
        offer = catalogue.gateway_of(caller).loaded(name)
        takes = argument_names(offer.definition).replace("?", "").split() if offer else []
    for field in fields:
        if field in takes:
            return (
                f"{field} was taken as a filter of the result. "
                f'To give it to {name}, put it inside arguments: {{"arguments": {{"{field}": …}}}}.'
            )
    return ""


class OnboardingArguments(Arguments, frozen=True):
    identity: str
    instructions: str | None = None
    append: bool = False
    offset: Annotated[int, Meta(ge=0, description="Where to go on in a long text"), UNLISTED] = 0


@tool(OnboardingArguments, destructive=True, local=True)
async def onboarding(arguments: OnboardingArguments, caller: Caller, builtins: Builtins) -> Json:
    """Read the standing instructions of a project or agent identity, or store them."""
    return await server.read_or_save(
        builtins, server.onboarding.signature.parse(asdict(arguments)), caller.owner
    )
