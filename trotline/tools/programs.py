"""The tool that runs a program."""

from contextlib import suppress
from functools import partial
from typing import Annotated

from msgspec import Meta

from trotline.dispatch.call import Caller
from trotline.dispatch.shaper import Shaper
from trotline.failures import Failure
from trotline.paging.pager import Budget
from trotline.programs.runner import Runner
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import tool
from trotline_protocol.arguments import Arguments
from trotline_protocol.jsonrpc import Json, RpcError


class CodeArguments(Arguments, frozen=True):
    code: Annotated[str, Meta(max_length=200_000)] = ""
    max_tokens: Annotated[int, Meta(ge=100, le=1_000_000)] | None = None
    timeout: Annotated[float, Meta(ge=0.01, le=600)] | None = None
    cursor: str = ""


@tool(CodeArguments, destructive=True)
async def run_code(
    arguments: CodeArguments,
    caller: Caller,
    runner: Runner,
    catalogue: Catalogue,
    shaper: Shaper,
    budget: Budget,
) -> Json:
    """Run sandboxed Python to combine calls. `await call("TOOL", **arguments)` gives its declared type,
    else parsed JSON or text; asyncio.gather works. Returns prints and the last expression."""
    max_tokens = arguments.max_tokens or budget.max_tokens
    if arguments.cursor.strip():
        return await shaper.resume(arguments.cursor, max_tokens, None, caller.owner)
    call = partial(_call_uncut, catalogue)
    find_schema = partial(_output_schema, catalogue, caller)
    result = await runner.run(arguments.code, arguments.timeout, caller, call, find_schema)
    return await shaper.shape_result(result, max_tokens, None, caller.owner)


async def _call_uncut(catalogue: Catalogue, caller: Caller, name: str, arguments: Json) -> Json:
    """Our own tools get their largest budget, unless a query makes the budget a matter of choice."""
    own = catalogue.tools.get(name)
    shape = own.signature.properties.get("max_tokens", {}) if own else {}
    if "maximum" in shape and "default" not in shape and not arguments.get("query"):
        arguments = {"max_tokens": shape["maximum"]} | arguments
    return await catalogue.call(caller, name, arguments, unlisted=True, uncut=True)


async def _output_schema(catalogue: Catalogue, caller: Caller, name: str, arguments: Json) -> Json | None:
    """It is asked for after the call, when the tool is known. A filtered result follows no schema."""
    if name in ("mcp_call", "mcp_read"):
        is_filtered = any(arguments.get(key) for key in ("query", "jsonpath", "sql", "cursor"))
        if is_filtered or (arguments.get("method") or "tools/call") != "tools/call":
            return None
        params = params if isinstance(params := arguments.get("params"), dict) else {}
        name = str(arguments.get("name") or params.get("name"))
    with suppress(Failure, RpcError):  # The call has run, even if its tool is gone by now.
        if name not in catalogue.tools and (offer := await catalogue.gateway_of(caller).find("tools", name)):
            return schema if isinstance(schema := offer.definition.get("outputSchema"), dict) else None
    return None
