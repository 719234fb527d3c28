"""The tool that finds other tools."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated

import trio
from msgspec import Meta

from trotline.cache.cache import Cache
from trotline.dispatch.call import Caller
from trotline.failures import NotFound, TooLarge
from trotline.gateway.answers import definition, other_names, outlines_within, worth_showing
from trotline.gateway.discovery import Found, find_tools, instructions_for
from trotline.gateway.overview import is_old, missing_note, shown, stale_note
from trotline.gateway.selection import select_within, within_budget
from trotline.gateway.signatures import signatures_within
from trotline.gateway.summary import some_of
from trotline.paging.pager import Budget
from trotline.paging.tokens import estimate_tokens
from trotline.ranking.ranker import Ranker
from trotline.tool_names import BUILTIN, server_spellings
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import tool
from trotline.tools.ignoring import ignored
from trotline.tools.meta import MaxTokens
from trotline.workers.pool import Workers
from trotline_protocol.arguments import UNLISTED, Arguments, BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import text_block

_OURSELVES = "trotline"
"""As `server`, this means the tools that have no prefix."""
_USUAL_LIMIT = 5
_SERVER_NAME_TOKENS = 200
_UNSURE_INSTRUCTION_TOKENS = 250


class DiscoverArguments(Arguments, frozen=True):
    query: Annotated[str, Meta(max_length=2000, description="What you want to do, or tool names")] = ""
    server: Annotated[str, Meta(max_length=200, description="List its tools")] = ""
    limit: Annotated[int, Meta(ge=1, le=50, extra_json_schema={"default": _USUAL_LIMIT})] | None = None
    """If it is given, every match comes with its schema, however long."""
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
    query, server = arguments.query, arguments.server.strip()
    if arguments.jsonpath and (query or server):
        raise BadArguments(
            f"both {'query' if query else 'server'} and jsonpath were given", "Give one of them"
        )
    if arguments.signatures and not (query or server):
        raise BadArguments("signatures was given without query", "Say in query which tools you want")
    max_tokens = arguments.max_tokens or budget.max_tokens
    if query:
        await ranker.prepare()
        find = partial(find_tools, ranker, cache, query, limit=arguments.limit or _USUAL_LIMIT)
        root, found = await find_afresh(catalogue, caller, find, server)
        notes = f"{_caveats(catalogue, caller, root)} {found.note}".strip()
        texts = await _matches(arguments, found, root, notes, max_tokens, workers)
    elif server:
        root = await _survey_server(catalogue, caller, server)
        unused = ignored(arguments, ["limit"], "There is no query")
        caveats = _caveats(catalogue, caller, root) or "It has no tool that you may use." * (
            not root["tools"]
        )
        notes = " ".join([caveats, *unused]).strip()
        instructions = instructions_for(root["tools"], root["servers"], max_tokens // 4)
        write = signatures_within if arguments.signatures and root["tools"] else outlines_within
        texts = await workers.run(write, root["tools"], notes, max_tokens - estimate_tokens(instructions))
        texts.append(instructions)
    else:
        root, path = shown(await catalogue.survey(caller)), arguments.jsonpath or "$.tools[*]"
        texts = await workers.run(select_within, path, root, _caveats(catalogue, caller, root), max_tokens)
    return {"content": [text_block(text) for text in texts if text]}


async def find_afresh(
    catalogue: Catalogue, caller: Caller, find: Callable[[Sequence[Json]], Awaitable[Found]], server: str = ""
) -> tuple[Json, Found]:
    """The overview and the matches, after a recheck of the catalogues that could change the answer."""
    if server:
        root = await _survey_server(catalogue, caller, server)
        return root, await find(root["tools"])
    began = trio.current_time()
    root = await catalogue.survey(caller)
    waited = trio.current_time() - began
    found, gateway = await find(root["tools"]), catalogue.gateway_of(caller)
    # A sure answer starts only a server that is likely to be called next, and only if its catalogue is old.
    matched = {each.get("_server") for each in found.best[: max(found.named, 1)]}
    doubted = [
        child
        for child in gateway.servers
        if not found.is_sure or (child.name in matched and (child.ready or is_old(child)))
    ]
    await gateway.recheck(doubted, waited)
    fresh = catalogue.overview(caller)
    return fresh, found if fresh["tools"] == root["tools"] else await find(fresh["tools"])


async def _survey_server(catalogue: Catalogue, caller: Caller, server: str) -> Json:
    """The overview of one server. A built-in server of the same name follows it, as they share a prefix."""

    def is_meant(name: str) -> bool:
        return server.casefold() in map(str.casefold, server_spellings(name))

    began, gateway = trio.current_time(), catalogue.gateway_of(caller)
    await gateway.load(meant := [child for child in gateway.children if is_meant(child.name)])
    await gateway.recheck(meant, trio.current_time() - began)
    root = catalogue.overview(caller)
    servers = {name: about for name, about in root["servers"].items() if is_meant(name)}
    if not (servers or is_meant(_OURSELVES)):
        names = [name.removeprefix(BUILTIN) for name in (await catalogue.survey(caller))["servers"]]
        choices = some_of(list(dict.fromkeys([*names, _OURSELVES])), _SERVER_NAME_TOKENS)
        raise NotFound(f"there is no server {server!r}", f"Name one of {choices}")
    tools = [each for each in root["tools"] if is_meant(each.get("_server", _OURSELVES))]
    return {"tools": tools, "servers": servers}


def _caveats(catalogue: Catalogue, caller: Caller, root: Json) -> str:
    """What may be missing from the overview, or out of date in it."""
    gateway = catalogue.gateway_of(caller)
    children = [child for child in gateway.known if child.name in root["servers"]]
    stale = stale_note(children, "Pass server to check one.")
    return f"{missing_note(gateway, root['servers'])} {stale}".strip()


async def _matches(
    arguments: DiscoverArguments, found: Found, root: Json, notes: str, max_tokens: int, workers: Workers
) -> list[str]:
    best = found.best if arguments.limit or arguments.signatures else worth_showing(found)
    if not found.best:
        notes = f"No tool matches these words. {notes}".strip()
    names = await trio.to_thread.run_sync(other_names, found, best, max_tokens // (4 if found.is_sure else 2))
    most = max_tokens // 4 if found.is_sure else min(max_tokens // 8, _UNSURE_INSTRUCTION_TOKENS)
    instructions = instructions_for(best, root["servers"], most)
    room = max_tokens - estimate_tokens(instructions) - estimate_tokens(names)
    if arguments.signatures:
        texts = await workers.run(signatures_within, best, notes, room)
    else:
        try:
            texts = within_budget([*map(definition, best)], notes, room)
        except TooLarge:
            if found.is_sure:
                raise
            # The names are worth more than the schema of a guess.
            texts = within_budget([], f"The schema of {best[0]['name']} did not fit. {notes}".strip(), room)
    return [*texts, names, instructions]
