"""Tools that find and call other tools."""

from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict

from trotline.builtin import onboarding as server
from trotline.builtin.registry import Builtins
from trotline.cache.cache import Cache
from trotline.dispatch.call import Caller
from trotline.dispatch.filters import Filter
from trotline.dispatch.shaper import Shaper
from trotline.gateway.discovery import find_tools, instructions_for
from trotline.gateway.overview import missing_note, shown
from trotline.gateway.selection import select_within, within_budget
from trotline.gateway.signatures import signatures_within
from trotline.paging.pager import Budget
from trotline.paging.tokens import estimate_tokens
from trotline.ranking.ranker import Ranker
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import tool
from trotline.tools.read_arguments import Sql
from trotline.workers.pool import Workers
from trotline_protocol.arguments import UNLISTED, Arguments, BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.methods import Invocation, invoke, parse_params
from trotline_protocol.results import json_result, text_block

MaxTokens = Annotated[int, Meta(ge=100, le=1_000_000)]
Expression = Annotated[str, Meta(max_length=2000)]

_SHOWN = ("name", "description", "inputSchema")


class DiscoverArguments(Arguments, frozen=True):
    query: Annotated[str, Meta(max_length=2000, description="What you want to do, or tool names")] = ""
    limit: Annotated[int, Meta(ge=1, le=50)] = 5
    jsonpath: Annotated[
        str, Meta(max_length=2000, description="Instead of query, such as $.tools[*].name")
    ] = ""
    signatures: Annotated[bool, Meta(description="As Python, for run_code")] = False
    max_tokens: Annotated[MaxTokens | None, Meta(description="Default 8000"), UNLISTED] = None


@tool(DiscoverArguments, read_only=True)
async def mcp_discover(
    arguments: DiscoverArguments,
    catalogue: Catalogue,
    caller: Caller,
    ranker: Ranker,
    cache: Cache,
    workers: Workers,
    budget: Budget,
) -> Json:
    """Find unlisted tools and their schemas, for mcp_call."""
    if arguments.query and arguments.jsonpath:
        raise BadArguments("both query and jsonpath were given", "Give one of them")
    if arguments.signatures and not arguments.query:
        raise BadArguments("signatures was given without query", "Say in query which tools you want")
    max_tokens, gateway = arguments.max_tokens or budget.max_tokens, catalogue.gateway_of(caller)
    if arguments.query:
        await ranker.prepare()
        root = await catalogue.survey(caller)
        best, note = await find_tools(ranker, cache, arguments.query, root["tools"], arguments.limit)
        found = [
            {key: each.get(key, "") for key in _SHOWN}
            | ({"annotations": each["annotations"]} if "annotations" in each else {})
            for each in best
        ]
        if not best:
            note = f"No tool fits. Try other words, or see them all with jsonpath $.tool_names. {note}"
        instructions = instructions_for(best, root["servers"], max_tokens // 4)
        room = max_tokens - estimate_tokens(instructions)
        notes = f"{missing_note(gateway)} {note}".strip()
        if arguments.signatures:
            texts = await workers.run(signatures_within, best, notes, room)
        else:
            texts = within_budget(found, notes, room)
        texts += [instructions] if instructions else []
    else:
        root, path = shown(await catalogue.survey(caller)), arguments.jsonpath or "$.tools[*]"
        texts = await workers.run(select_within, path, root, missing_note(gateway), max_tokens)
    return {"content": [text_block(text) for text in texts]}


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
    return await catalogue.call(
        caller,
        name,
        given,
        max_tokens=shape.max_tokens,
        unlisted=True,
        only_reads=only_reads,
        filter=wanted,
        uncut=caller.in_program,
    )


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
