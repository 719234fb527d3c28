"""The steps that a tool call passes. `app.py` gives their order."""

from collections.abc import Awaitable
from functools import partial

from msgspec.structs import replace

from trotline.dispatch.call import ToolCall
from trotline.dispatch.dispatcher import Proceed
from trotline.dispatch.schema_check import misfit
from trotline.dispatch.shaper import Shaper
from trotline.failures import Failure
from trotline.paging.sections import client_weight
from trotline.paging.tokens import estimate_tokens
from trotline.workers.pool import Workers
from trotline_protocol.arguments import BadArguments
from trotline_protocol.jsonrpc import Json, RpcError, encode
from trotline_protocol.results import text_block

_MOST_TRIES = 3


def keep_to_budget(shaper: Shaper, proceed: Proceed, call: ToolCall) -> Awaitable[Json]:
    target = call.target
    # What a command prints of our own tools goes to a person or a file, and no cursor would outlive it.
    is_limited = not call.uncut and bool(target.server or not call.caller.is_command)
    if is_limited and shaper.limit and target.has_budget and not target.forwards:
        proceed = partial(_within_limit, shaper, proceed)
    max_tokens = shaper.budget(call.max_tokens, call.filter, limited=is_limited and not target.has_budget)
    return _shaped(shaper, max_tokens, proceed, call) if max_tokens else proceed(call)


async def _within_limit(shaper: Shaper, proceed: Proceed, call: ToolCall) -> Json:
    """The tool's own cursor then leads to the rest, which a cut by the client or by us would skip."""
    most = shaper.limit
    for _ in range(_MOST_TRIES):
        result = await proceed(replace(call, token_limit=most))
        texts = [block.get("text", "") for block in result.get("content", ())]
        # Few texts have that many bytes or lines for their tokens.
        if (weight := client_weight(texts)) <= shaper.limit or not call.target.is_read_only:
            break
        most = min(most, sum(map(estimate_tokens, texts))) * shaper.limit * 9 // (weight * 10)
    return result


async def _shaped(shaper: Shaper, max_tokens: int, proceed: Proceed, call: ToolCall) -> Json:
    owner, shrunk = call.caller.owner, False

    async def shrink(reply: bytes) -> bytes:
        nonlocal shrunk
        shrunk = True
        return await shaper.shape_reply(reply, max_tokens, call.filter, owner)

    result = await proceed(replace(call, shrink=shrink))
    return result if shrunk else await shaper.shape_result(result, max_tokens, call.filter, owner)


async def explain_bad_arguments(workers: Workers, proceed: Proceed, call: ToolCall) -> Json:
    """Add the schema, but only once a child has refused, since many accept more than their schemas say."""
    if not (call.unlisted and call.target.external):
        return await proceed(call)
    try:
        result = await proceed(call)
    except RpcError:
        if bad := await _bad_arguments(workers, call):
            raise bad from None
        raise
    if result.get("isError") and "content" in result and (bad := await _bad_arguments(workers, call)):
        return result | {"content": [text_block(str(bad)), *result["content"]]}
    return result


async def _bad_arguments(workers: Workers, call: ToolCall) -> BadArguments | None:
    schema = call.target.definition["inputSchema"]
    try:
        problem = await workers.run(misfit, schema, call.arguments)
    except Failure:
        return None
    step = f"Its arguments must fit {encode(schema).decode()}"
    return BadArguments(f"{call.target.name}: {problem}", step) if problem else None
